"""`tbl_corrector`: corrects a tagger's errors by transformation-based learning."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from spacy.language import Language

from ..core.errors import LowresError
from ..core.progress import logger
from ..core.storage import State, read_saved, state_from_bytes
from ..core.words import BLANK, blanks, strings
from ..documents.batch import Batch, Column
from ..documents.records import batches, words_only
from ..formats.resources.rules import format_rule, format_rules, parse_rules
from ..formats.text_files import read_lines
from ..tagging.crf import CRF
from ..tagging.rule_learner import RuleLearner
from ..tagging.rules import Rule, TaggedWords
from ..tagging.tagset import Tags, Tagset
from .base import FITTED, STATE_FILE, FittedPipe, has_tags
from .tag_notes import origin_of
from .tagger import Tagger
from .training_run import TrainingRun

RULES_FILE = "rules.txt"
# With less than this share of its words from the fit, a network makes other errors than it did.
_OUTGROWN = 0.5


class Corrector(FittedPipe):
    """Rewrites the fine tags of the tagger before it by learned rules (Avinesh and Karthik 2007).

    A tagger makes almost no errors on its own training data. So the rules learn from its
    jackknifed or held-out tags, unless the corpus is new to it.

    rules: in the order in which they apply. They are saved as `rules.txt`, and loaded from it.
    """

    layer = "tags"
    corrects_tags = True
    tagset: Tagset

    def __init__(self, name: str, learner: RuleLearner, **settings: Any) -> None:
        super().__init__(name, **settings)
        self.learner = learner
        self.rules: list[Rule] = []
        # Kept as it was written, so that saving again keeps a linguist's comments.
        self._text = self._learned_text = ""
        self._precisions: dict[str, float] = {}
        self._rule_probs = np.empty(0)
        self._xpos_is_copy = False

    def can_learn(self, corpus: Batch) -> bool:
        return has_tags(corpus)

    def fit(self, corpus: Batch, run: TrainingRun) -> None:
        before = run.before(self)
        tagger = next((p for p in before if isinstance(p, Tagger) and p.status == FITTED), None)
        if not tagger and not self.overwrite:
            logger.warning(
                "%s follows no tagger of ours. The tags of any other count as given, so it will "
                "change them only with overwrite = true.",
                self.name,
            )
        predicted = None
        if tagger and _has_seen(tagger, corpus):
            predicted = tagger.held_out_tags(corpus, run)
        elif run.nlp:
            predicted = _run(before[::-1], corpus, run.nlp)
        if predicted is None or not _is_informative(predicted, corpus.tags()):
            logger.warning(
                "%s has no held-out tags from a trained tagger, so it learns from the errors of a "
                "CRF instead. Better, train it apart from the tagger, on other sentences.",
                self.name,
            )
            predicted = _jackknifed(corpus, predicted, seed=run.seed)

        gold = _only_columns_of(predicted, corpus.tags())
        self.tagset = _tagset_of(gold, predicted, tagger)
        self._xpos_is_copy = bool(tagger and tagger.tagset.xpos_is_copy)
        guesses, answers = self.tagset.identify(predicted), self.tagset.identify(gold)
        learned = self.learner.learn(TaggedWords(corpus.sentences, self.tagset, guesses), answers)
        logger.info("  Rules learned: %d", len(learned))
        tagging = TaggedWords(corpus.sentences, self.tagset, guesses)
        self._precisions = _precisions([rule for rule, _ in learned], tagging, answers)
        self._learned_text = format_rules(learned)
        self.set_rules(self._learned_text)

    def set_rules(self, text: str, source: str = "The rules") -> None:
        """Replace the rules with those of a text like `rules.txt`. `source` names it in errors."""
        self.rules = parse_rules(enumerate(text.split("\n"), 1), source, self.tagset)
        self._text = text
        # A rule that a person wrote is taken on trust.
        self._rule_probs = np.array([self._precisions.get(format_rule(r), 1.0) for r in self.rules])

    def analyse(self, batch: Batch) -> Mapping[str, Column]:
        tagset = self.tagset
        rules, rule_probs = self.rules, self._rule_probs
        origins = filter(None, map(origin_of, batch.docs))
        if any(origin.updates.fitted_share < _OUTGROWN for origin in origins):
            # Only a person's rules still apply.
            rules = [rule for rule in rules if format_rule(rule) not in self._precisions]
            rule_probs = np.ones(len(rules))
        if not rules or not len(batch.words):
            return {}
        before = tagset.identify(batch.tags())
        options = None if self.overwrite else tagset.fine_options(batch.tags(given_only=True))
        tagging = TaggedWords(batch.sentences, tagset, before, options)
        changed_by = tagging.apply(rules)
        rows = np.flatnonzero(tagging.labels != before)
        if not len(rows):
            return {}
        sides = {tagset.column: tagset.main}
        if self._xpos_is_copy:
            sides["xpos"] = tagset.main
        if any(tagset.feats):
            sides["feats"] = tagset.feats
        if tagset.column == "xpos" and any(batch.read("coarse")):
            sides["coarse"] = tagset.coarse
        columns = {name: batch.column(name) for name in sides}
        for name, (values, probs) in columns.items():
            new = strings(sides[name])[tagging.labels[rows]]
            differs = new != strings(sides[name])[before[rows]]
            values[rows[differs]] = new[differs]
            probs[rows[differs]] = rule_probs[changed_by[rows[differs]]]
        return columns

    def state(self) -> State:
        return {
            "tagset": self.tagset.state(),
            "rules": self._text,
            "learned": self._learned_text,
            "precisions": list(self._precisions.items()),
            "xpos_is_copy": self._xpos_is_copy,
        }

    def load_state(self, state: State) -> None:
        self.tagset, self._precisions = Tagset(**state["tagset"]), dict(state["precisions"])
        self._learned_text, self._xpos_is_copy = state["learned"], state.get("xpos_is_copy", False)
        self.set_rules(state["rules"])

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        super().to_disk(path)
        if self.status == FITTED:
            Path(path, RULES_FILE).write_text(self._text, encoding="utf-8", newline="\n")

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        super().from_disk(path)
        if self.status == FITTED:
            file = Path(path, RULES_FILE)
            if _is_cut_short(read_saved(file), self._text.encode()):
                raise LowresError(
                    f"{file} stops in the middle of a line. Copy the model again or, if you cut it "
                    "on purpose, end it with a line break."
                )
            self.set_rules("".join(text + "\n" for _, text in read_lines(file, "utf-8")), str(file))
        return self


def _precisions(rules: list[Rule], tagging: TaggedWords, gold: np.ndarray) -> dict[str, float]:
    """The share of each rule's changes that come out right, as the rules apply in turn.

    A change from one wrong tag to another counts against it. The share is smoothed by adding one
    right and one wrong change, since the rule was chosen for having looked good.
    """
    precisions = {}
    for rule in rules:
        answers, target = gold[tagging.matches(rule)], tagging.tagset.label_ids[rule.target]
        n_right, n_known = (answers == target).sum(), (answers >= 0).sum()
        precisions[format_rule(rule)] = float((n_right + 1) / (n_known + 2))
        tagging.apply([rule])
    return precisions


def _is_cut_short(found: bytes, saved: bytes) -> bool:
    """Whether the file is the saved text cut in mid-line, which may leave a rule too general."""
    rest = saved[len(found) :]
    return saved.startswith(found) and not found.endswith(b"\n") and rest[:1] not in b"\n"


def edited_rules(model: Path) -> list[Path]:
    """The files of rules in a model's folder that have changed since they were learned."""
    edited = []
    for file in model.glob(f"*/{RULES_FILE}"):
        saved = file.with_name(STATE_FILE)
        state = state_from_bytes(saved.read_bytes(), str(saved)) if saved.is_file() else {}
        learned = (state.get("fitted") or {}).get("learned", "")
        if file.read_bytes().splitlines() != learned.encode().splitlines():
            edited.append(file)
    return edited


def _has_seen(tagger: Tagger, corpus: Batch) -> bool:
    """Whether the tagger knows every tagged word, and so was probably trained on this corpus."""
    is_tagged = corpus.read(tagger.tagset.column) != BLANK
    return set(tagger.known_words) >= set(corpus.words.forms[is_tagged])


def _run(pipes: Iterable[Callable], corpus: Batch, nlp: Language) -> Tags:
    """The tags that some components give to the corpus's bare words."""
    ready = [pipe for pipe in pipes if not isinstance(pipe, FittedPipe) or pipe.status == FITTED]
    parts = []
    for group in batches(words_only(doc, nlp.vocab) for doc in corpus.docs):
        for pipe in ready:
            group = list(pipe.pipe(group) if hasattr(pipe, "pipe") else map(pipe, group))
        parts.append(Batch(group).tags())
    return Tags(*map(np.concatenate, zip(*parts, strict=True)))


def _only_columns_of(predicted: Tags, gold: Tags) -> Tags:
    """The gold tags, blank in each column that has no predictions."""
    sides = zip(predicted, gold, strict=True)
    return Tags(*(cells if any(guesses) else blanks(len(cells)) for guesses, cells in sides))


def _is_informative(predicted: Tags, gold: Tags) -> bool:
    """Whether the tags vary. One of spaCy's taggers is still untrained, and gives just one."""
    column = predicted.main_column
    tags, right = (set(getattr(side, column)) - {BLANK} for side in (predicted, gold))
    return len(tags) >= min(len(right), 2) > 0


def _jackknifed(corpus: Batch, like: Tags | None, *, seed: int) -> Tags:
    """A default CRF's jackknifed tags, in the columns that `like` fills, if it fills any."""
    gold = corpus.tags()
    if like and any(getattr(shared := _only_columns_of(like, gold), shared.main_column)):
        gold = shared
    tagset = Tagset.from_corpus(gold)
    labels = tagset.fine_options(gold).labels()
    return tagset.cells(CRF().jackknife(corpus.words, labels, tagset.parts, seed=seed))


def _tagset_of(gold: Tags, predicted: Tags, tagger: Tagger | None) -> Tagset:
    """The gold and the predicted tags, with the tagger's coarse tags if it derived them."""
    tagset = Tagset.from_corpus(Tags(*map(np.concatenate, zip(gold, predicted, strict=True))))
    if not tagger or tagger.tagset.column != "xpos" or tagset.column != "xpos":
        return tagset
    theirs = dict(zip(tagger.tagset.main, tagger.tagset.coarse, strict=True))
    return replace(tagset, coarse=list(map(theirs.get, tagset.main, tagset.coarse)))
