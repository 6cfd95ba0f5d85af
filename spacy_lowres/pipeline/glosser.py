"""`lowres_glosser`: splits words into morphemes, and glosses those and the whole words."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from spacy.tokens import Doc, Span

from ..core.errors import LowresError
from ..core.progress import logger
from ..core.storage import State
from ..core.words import BLANK, blanks, strings
from ..documents.batch import Batch, Column
from ..documents.given_tiers import completing, given_tier, keeping, unnamed_glosses
from ..documents.gold_tiers import gold_tiers, is_glossed, joined_tag_columns
from ..documents.translations import translations_of
from ..formats.entries import MorphemeEntry, read_entries
from ..formats.morphemes import is_complete, with_gaps
from ..formats.resources.lexicon_setting import LexiconSetting, open_lexicon
from ..formats.resources.morpheme_lexicon import MorphemeLexicon
from ..glossing.dictionary import glossed_senses, stems_of
from ..glossing.glosser import Analysis, Glosser, Tiers
from ..glossing.word_glosses import WordGloss, WordGlosser
from ..tagging.lexicon import Lexicon, Sense
from .base import FITTED, SKIPPED, FittedPipe
from .joined_tags import JoinedTags
from .tagger import Tagger
from .training_run import TrainingRun

# What punctuation gets, where the corpus leaves it blank.
_NO_ANALYSIS = Analysis(BLANK, BLANK, BLANK, 1.0, 1.0, 1.0)
_NO_GLOSS = WordGloss(BLANK, 1.0)
# Each layer's field in a `WordAnalysis`.
_FIELDS = {
    "morphemes": "morphemes",
    "morpheme_glosses": "gloss",
    "morpheme_tags": "tags",
    "gloss": "word_gloss",
}
_ANALYSES_OFFERED = 10


class WordAnalysis(NamedTuple):
    """One way to analyse a word. A layer that the model lacks is blank.

    prob: the chance that `gloss` is right. In a model without that layer, it is the chance for
        `morphemes`, or else for `word_gloss`.
    """

    morphemes: str
    gloss: str
    tags: str
    word_gloss: str
    entries: list[MorphemeEntry]
    prob: float


class InterlinearGlosser(FittedPipe):
    """Sets each word's morphemes, their glosses, tags and lexicon entries, and its own gloss.

    It belongs after the taggers. Where the corpus's tags are those of its morphemes joined, the
    two are made to agree: whichever is surer of a word's tag decides.
    """

    layer = "morphemes or glosses"

    def __init__(self, name: str, *, lexicon: LexiconSetting, **settings: Any) -> None:
        super().__init__(name, **settings)
        self.lexicon_setting = lexicon
        self.glosser: Glosser | None = None
        self.word_glosser: WordGlosser | None = None
        self._senses: Sequence[Sense] = ()
        self._morphemes = MorphemeLexicon()
        self._joined: JoinedTags | None = None

    @property
    def _tag_column(self) -> str:
        return self._joined.columns[0] if self._joined else "morpheme_tags"

    @property
    def lexicon(self) -> Lexicon | None:
        return Lexicon.of_senses(self._senses) if self._senses else None

    def can_learn(self, corpus: Batch) -> bool:
        return is_glossed(corpus)

    def fit(self, corpus: Batch, run: TrainingRun) -> None:
        gold, words, translations = gold_tiers(corpus), corpus.words, _translations(corpus)
        self._joined = _joined_tags(joined_tag_columns(corpus, gold), run.before(self))
        tiers = Tiers(gold["morphemes"], gold["morpheme_glosses"], corpus.read(self._tag_column))
        morphs = dict.fromkeys(chain.from_iterable(tiers.read(len(words))))
        lexicon = open_lexicon(self.lexicon_setting)
        self._senses = lexicon.senses if lexicon else ()
        senses = glossed_senses(self._senses, {*(m.gloss for m in morphs), *gold["gloss"]})
        self._morphemes = MorphemeLexicon.of(
            corpus.read("morpheme_entries"), senses if morphs else (), morphs
        )
        self.glosser = self.word_glosser = None
        stems = stems_of(senses, morphs)
        if senses:
            logger.info("  The dictionary has %d glossed stems", sum(bool(s.gloss) for s in stems))
        if morphs:
            self.glosser = Glosser.fit(words, tiers, translations, dictionary=stems, seed=run.seed)
        if any(gold["gloss"]):
            glosses = gold["gloss"], gold["morpheme_glosses"]
            self.word_glosser = WordGlosser.fit(
                words, *glosses, translations, dictionary=stems, seed=run.seed
            )

    def _given(self, batch: Batch) -> dict[str, np.ndarray]:
        """(N,) what is given of each layer that we predict."""
        names, size = ("morphemes", "morpheme_glosses", "gloss", self._tag_column), len(batch.words)
        given = {
            name: blanks(size) if self.overwrite else given_tier(batch, name) for name in names
        }
        if (
            self.glosser
            and self.glosser.has_glosses
            and not self.word_glosser
            and any(given["gloss"])
        ):
            # Our corpus has one kind of gloss, so we take these for that kind.
            rows = unnamed_glosses(batch, given)
            given["morpheme_glosses"][rows], given["gloss"][rows] = given["gloss"][rows], BLANK
        return given

    def _morpheme_analyses(
        self, batch: Batch, given: Mapping[str, np.ndarray], translations: list[str], n: int
    ) -> list[list[Analysis]]:
        if not self.glosser:
            return [[] for _ in batch.rows]
        tiers = Tiers(given["morphemes"], given["morpheme_glosses"], given[self._tag_column])
        likely_tags = self._joined.predicted(batch) if self._joined else None
        return self.glosser.analyses(
            batch.words, translations, given=tiers, likely_tags=likely_tags, n=n
        )

    def analyse(self, batch: Batch) -> Mapping[str, Column]:
        if not len(batch.words):
            return {}
        given, translations = self._given(batch), _translations(batch)
        found = self._morpheme_analyses(batch, given, translations, 1)
        best = [own[0] if own else _NO_ANALYSIS for own in found]
        morphemes, glosses, tags, probs, morphemes_probs, tags_probs = zip(*best, strict=True)
        columns, tag_column = (
            self._entries(best, given),
            Column(strings(tags), np.array(tags_probs)),
        )
        tiers = {}
        if self.glosser and self.glosser.has_morphemes:
            tiers["morphemes"] = Column(
                strings(map(with_gaps, morphemes)), np.array(morphemes_probs)
            )
        if self.glosser and self.glosser.has_glosses:
            tiers["morpheme_glosses"] = Column(strings(glosses), np.array(probs))
        if self._joined:
            columns |= self._joined.replaced(batch, tag_column, given[self._tag_column])
        elif self.glosser and self.glosser.has_tags:
            tiers["morpheme_tags"] = tag_column
        if self.word_glosser:
            own = self.word_glosser.glosses(batch.words, best, translations, given["gloss"])
            texts, chances = zip(*(each[0] if each else _NO_GLOSS for each in own), strict=True)
            tiers["gloss"] = Column(strings(texts), np.array(chances))
        elif (
            not self.overwrite and (was_taken := given_tier(batch, "gloss") != given["gloss"]).any()
        ):
            batch.read_as("gloss", np.where(was_taken, BLANK, batch.read("gloss")))
            columns["gloss"] = batch.column("gloss")
        for name, column in tiers.items():
            columns |= completing(batch, name, column, given[name])
        return columns

    def _entries(
        self, best: Sequence[Analysis], given: Mapping[str, np.ndarray]
    ) -> dict[str, Column]:
        """The morphemes' lexicon entries. A word that a person has finished gains none."""
        if not self._morphemes.entries:
            return {}
        cells = strings(self._morphemes.cells[own.morphemes, own.gloss] for own in best)
        pairs = zip(given["morphemes"], given["morpheme_glosses"], strict=True)
        cells[[all(map(is_complete, pair)) for pair in pairs]] = BLANK
        return {"morpheme_entries": Column(cells, np.ones(len(cells)))}

    def analyses(self, doc: Doc | Span, n: int = 5) -> list[list[WordAnalysis]]:
        """Return up to `n` analyses for each token, the likeliest first, that keep what is given.

        The Doc does not change. Whitespace has none, nor has punctuation if the corpus leaves it
        blank.
        """
        if n < 1:
            raise LowresError(f"The number of analyses must be 1 or more, not {n}.")
        if isinstance(doc, Span):
            return self.analyses(doc.doc, n)[doc.start : doc.end]
        by_token: list[list[WordAnalysis]] = [[] for _ in doc]
        if self.status != SKIPPED:
            self.require_fitted()
            batch = self.batch_of([doc])
            found = self._word_analyses(batch, n) if len(batch.words) else []
            for token, own in zip(batch.rows.tolist(), found, strict=True):
                by_token[token] = own
        return by_token

    def likeliest(self, doc: Doc, layer: str, word: int) -> list[str]:
        if layer not in _FIELDS:
            return []
        analyses = self._word_analyses(self.batch_of([doc]), _ANALYSES_OFFERED)[word]
        return list(filter(with_gaps, (getattr(own, _FIELDS[layer]) for own in analyses)))

    def _word_analyses(self, batch: Batch, n: int) -> list[list[WordAnalysis]]:
        given, translations = self._given(batch), _translations(batch)
        found = self._morpheme_analyses(batch, given, translations, n)
        # A word's own gloss depends on its morphemes, so it is found once for each rank of those.
        by_rank: list[list[list[WordGloss]]] = []
        for rank in range(max(*map(len, found), 1)) if self.word_glosser else ():
            assert self.word_glosser
            ranked = [own[rank] if rank < len(own) else _NO_ANALYSIS for own in found]
            by_rank.append(
                self.word_glosser.glosses(batch.words, ranked, translations, given["gloss"])
            )
        if not self.glosser:
            return [
                [WordAnalysis(BLANK, BLANK, BLANK, g, [], p) for g, p in own[:n]]
                for own in by_rank[0]
            ]

        def whole(word: int, rank: int, analysis: Analysis) -> WordAnalysis:
            names = "morphemes", "morpheme_glosses", self._tag_column
            morphemes, gloss, tags = (
                keeping(given[name][word], cell)
                for name, cell in zip(names, analysis[:3], strict=True)
            )
            own = next(iter(by_rank[rank][word] if by_rank else ()), _NO_GLOSS)
            entries = read_entries(self._morphemes.cells[morphemes, gloss])
            prob = analysis.prob if gloss == analysis.gloss else float(is_complete(gloss))
            return WordAnalysis(with_gaps(morphemes), gloss, tags, own.gloss, entries, prob)

        return [[whole(i, *each) for each in enumerate(own)] for i, own in enumerate(found)]

    def state(self) -> State:
        return {
            "glosser": self.glosser.state() if self.glosser else None,
            "word_glosser": self.word_glosser.state() if self.word_glosser else None,
            "senses": list(self._senses),
            "entries": self._morphemes.state(),
            "entries_are_whole": self._morphemes.is_whole,
            "joined_tags": self._joined.state() if self._joined else None,
        }

    def load_state(self, state: State) -> None:
        self.glosser = Glosser(state["glosser"]) if state["glosser"] else None
        self.word_glosser = WordGlosser(state["word_glosser"]) if state["word_glosser"] else None
        self._senses = [Sense(*sense) for sense in state["senses"]]
        self._morphemes = MorphemeLexicon(
            state["entries"], is_whole=state.get("entries_are_whole", False)
        )
        self._joined = JoinedTags(**state["joined_tags"]) if state["joined_tags"] else None


def _joined_tags(columns: list[str], earlier: Sequence[Any]) -> JoinedTags | None:
    """`earlier` has the components before the glosser, the nearest first."""
    tagsets = [
        pipe.tagset for pipe in earlier if isinstance(pipe, Tagger) and pipe.status == FITTED
    ]
    is_derived = tagsets and tagsets[0].column == "xpos"
    coarse = dict(zip(tagsets[0].main, tagsets[0].coarse, strict=True)) if is_derived else {}
    return JoinedTags(columns, coarse) if columns else None


def _translations(batch: Batch) -> list[str]:
    """The translation of each sentence, or window of a long one."""
    return translations_of(batch, batch.words.offsets[:-1].tolist())
