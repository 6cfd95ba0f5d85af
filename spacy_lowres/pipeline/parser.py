"""`ensemble_parser`: combines the trees of several member parsers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from thinc.api import Model

from ..core.errors import LowresError, check_choice
from ..core.progress import logger
from ..core.storage import State
from ..core.words import BLANK, NO_HEAD, blanks, strings
from ..documents.batch import Batch, Column
from ..documents.cells import DOC_ROOT
from ..documents.extra_data import ExtraData
from ..neural.architectures import biaffine_head
from ..neural.schedule import Schedule
from ..neural.training_loop import HeldOutPredictions, Task
from ..parsing.biaffine_member import BiaffineMember
from ..parsing.confidence import allow_for_given
from ..parsing.ensemble import Ensemble
from ..parsing.graph_member import GraphMember, ReviserMember
from ..parsing.malt_member import MaltMember
from ..parsing.member import Member, Sentences, Treebank
from ..parsing.relations import Relations
from ..parsing.transition_member import TransitionMember
from ..parsing.transitions import SYSTEMS
from ..tagging.fallback_tagger import FallbackTagger
from ..tagging.tagset import Tags
from .base import FITTED, UNFITTED, FittedPipe, has_trees
from .listener import Listener, components_before
from .senter import Senter

# How much of their trust the other members keep beside a pretrained or self-trained network.
_TRUST_BESIDE_STRONG_NETWORK = 0.4


def create_members(members: Sequence[str] | Mapping[str, Member | str]) -> dict[str, Member]:
    """The `members` setting: built-in names, or named blocks that each give a `Member`."""
    built_in: dict[str, Callable[[], Member]] = {
        "biaffine": lambda: BiaffineMember(biaffine_head()),
        "graph": GraphMember,
        "reviser": ReviserMember,
        **{system: partial(TransitionMember, system) for system in SYSTEMS},
        **{f"malt:{system}": partial(MaltMember, system) for system in SYSTEMS},
    }
    named: dict = dict(members) if isinstance(members, Mapping) else {m: m for m in members}
    for name, member in named.items():
        if not isinstance(member, Member):
            check_choice("parser member", member, built_in)
            named[name] = built_in[member]()
    return named


class EnsembleParser(FittedPipe):
    """Sets each sentence's tree: one root, and crossing arcs where they score best.

    Members read the main tag (UPOS, or the corpus's one tag column) from the Doc. The parser has
    a small CRF of its own. That supplies jackknifed tags to train on, so that the members expect
    a tagger's errors, and tags any word that reaches the parser without one.
    """

    layer = "heads"

    def __init__(
        self,
        name: str,
        ensemble: Ensemble,
        *,
        labelled: bool,
        train_tags: str,
        encoder: Model | None,
        schedule: Schedule | None,
        overwrite: bool,
        scorer: Callable | None,
    ) -> None:
        super().__init__(name, overwrite=overwrite, scorer=scorer)
        check_choice("train_tags", train_tags, ("both", "predicted", "gold"))
        self.ensemble = ensemble
        self.labelled, self.train_tags = labelled, train_tags
        networks = [member for member in ensemble.members if isinstance(member, BiaffineMember)]
        if len(networks) > 1:
            raise LowresError("An ensemble takes at most one biaffine member.")
        self._biaffine = networks[0] if networks else None
        if self._biaffine:
            self.listener = Listener(self._biaffine.model, encoder, schedule)
        self._reads_tags = len(networks) < len(ensemble.members)
        self._tagger, self._tag_column = FallbackTagger(), "upos"

    @property
    def labels(self) -> tuple[str, ...]:
        if self.status != FITTED:
            return ()
        relations = self.ensemble.relations
        inner = strings(relations.names)[(relations.elsewhere > 0) | relations.is_extra_root]
        return (DOC_ROOT, *inner)

    def can_learn(self, corpus: Batch) -> bool:
        is_ready = all(member.is_pretrained for member in self.ensemble.members)
        return has_trees(corpus) or (is_ready and self.status != FITTED)

    def _cells(self, batch: Batch) -> dict[str, np.ndarray]:
        columns = {column for member in self.ensemble.members for column in member.columns}
        cells = {column: batch.read(column) for column in columns}
        # A pretrained member knows the spelling of some other corpus.
        if "form" in cells and not any(member.is_pretrained for member in self.ensemble.members):
            cells["form"] = batch.restored_forms()
        return cells

    def learn_labels(self, corpus: Batch) -> None:
        sentences = self._as_annotated(corpus)
        others = [label for member in self.ensemble.members for label in member.prepare(sentences)]
        self.ensemble.relations = Relations.of_corpus(
            corpus.sentences, corpus.heads(), self._labels(corpus), others if self.labelled else []
        )

    def _labels(self, batch: Batch) -> np.ndarray:
        return batch.read("deprel") if self.labelled else blanks(len(batch.words))

    def _as_annotated(self, batch: Batch) -> Sentences:
        tags = batch.tags()
        main_tags = getattr(tags, tags.main_column)
        return Sentences(batch.words, main_tags, tags, cells=self._cells(batch))

    def _treebank(self, batch: Batch) -> Treebank:
        relations = self.ensemble.relations
        heads, labels = relations.number(batch.sentences, batch.heads(), self._labels(batch))
        return Treebank(
            self._as_annotated(batch),
            batch.words.renumber(heads, batch.sentences),
            labels,
            relations.names,
            int(relations.on_root.argmax()),
        )

    def start_from(self, earlier: "EnsembleParser") -> None:
        self.ensemble.start_from(earlier.ensemble)

    def neural_task(self, batch: Batch) -> Task:
        assert self._biaffine is not None
        return self._biaffine.task(self._treebank(batch))

    def held_out(self, corpus: Batch, nlp: Language | None, *, seed: int) -> np.ndarray:
        return self.ensemble.hold_out(self._treebank(corpus), seed=seed)

    def fit(self, corpus: Batch, nlp: Language | None, *, seed: int) -> None:
        predictions = self.listener.train(self, corpus, nlp, seed=seed) if self.listener else None
        if not self.listener:
            self.learn_labels(corpus)
        treebank = self._treebank(corpus)
        taggings = self._taggings(treebank.sentences, seed=seed)
        held_out = self.ensemble.hold_out(treebank, seed=seed)
        if self._biaffine:
            unlearned = predictions.sentences if predictions else held_out[:0]
            held_out = np.intersect1d(held_out, unlearned)
            self._biaffine.held_out_head = predictions and predictions.head
        tuning = treebank.select(held_out)
        rows = corpus.words.select(held_out)[1]
        # Tune on what we will meet in use: predicted tags, unless people are going to give them.
        known = tuning.sentences.known if self.train_tags == "gold" else Tags.blank(len(rows))
        vectors = predictions.vectors[predictions.rows.searchsorted(rows)] if predictions else None
        unseen = replace(tuning.sentences, tags=taggings[0][rows], known=known, vectors=vectors)
        self.ensemble.fit(
            treebank,
            taggings,
            held_out,
            replace(tuning, sentences=unseen),
            self._raw_sentences(nlp, seed=seed),
            trust=self._trust(predictions),
            seed=seed,
        )
        if self._biaffine:
            self._biaffine.held_out_head = None

    def _trust(self, predictions: HeldOutPredictions | None) -> np.ndarray:
        """(members,) their weights. A network that has read more text than the rest gains."""
        is_network = np.array([member is self._biaffine for member in self.ensemble.members])
        strong = predictions and (predictions.precedes_self_training or predictions.is_pretrained)
        others = _TRUST_BESIDE_STRONG_NETWORK if strong else 1.0
        return self.ensemble.trust * np.where(is_network, 1, others)

    def _raw_sentences(self, nlp: Language | None, *, seed: int) -> Sentences | None:
        """A sample of raw sentences for self-training, annotated by the earlier components."""
        self_training = self.ensemble.self_training
        before = [
            pipe
            for pipe in components_before(nlp, self)[::-1]
            if isinstance(pipe, FittedPipe) and not isinstance(pipe, Senter)
        ]
        # An encoder that self-trains fits us early, and we are fitted again once it is done.
        if not self_training or any(pipe.status == UNFITTED for pipe in before):
            return None
        if not (docs := ExtraData.of(nlp).raw_docs(nlp)):
            return None
        chosen = np.random.default_rng(seed).permutation(len(docs))[: self_training.n_sentences]
        docs = [docs[i] for i in chosen]
        for pipe in before:
            docs = list(pipe.pipe(docs))
        return self.sentences(Batch(docs, self.orthography))

    def _taggings(self, sentences: Sentences, *, seed: int) -> list[np.ndarray]:
        """Fit our own tagger, and return the taggings that the members learn from."""
        words = sentences.words
        gold = sentences.tags if self._reads_tags else blanks(len(words))
        self._tag_column = sentences.known.main_column
        self._tagger.fit(words, gold, seed=seed)
        if self.train_tags == "gold" or not any(gold):
            return [self._tagger.fill(words, gold)]
        logger.info("  Jackknifing tags")
        predicted = self._tagger.jackknife(words, gold, seed=seed)
        gold = np.where(gold == BLANK, predicted, gold)
        return [predicted, gold] if self.train_tags == "both" else [predicted]

    def sentences(self, batch: Batch) -> Sentences:
        """The batch as the members take it: its words, tags, vectors and other cells."""
        known = batch.tags(given_only=True)
        vectors = self.listener.vectors(batch, self.name) if self.listener else None
        tags = blanks(len(batch.words))
        if self._tagger.knows_tags:
            tags = self._tagger.fill(batch.words, batch.read(self._tag_column))
        return Sentences(batch.words, tags, known, vectors, self._cells(batch))

    def analyse(self, batch: Batch) -> Mapping[str, Column]:
        heads, labels = batch.heads(given_only=True), batch.read("deprel", given_only=True)
        if self.overwrite:
            heads[:], labels[:] = NO_HEAD, BLANK
        sentences = self.sentences(batch)
        parse = self.ensemble.parse(batch.sentences, sentences, heads, labels)
        # A parser that was calibrated on gold tags already allows for given tags.
        has_tag = getattr(sentences.known, self._tag_column) != BLANK
        has_tag &= self.train_tags != "gold"
        given = batch.sentences, has_tag, heads != NO_HEAD
        return {
            "head": Column(parse.heads, allow_for_given("head", parse.head_probs, *given)),
            "deprel": Column(parse.labels, allow_for_given("deprel", parse.label_probs, *given)),
        }

    def member_heads(self, docs: Sequence[Doc]) -> dict[str, np.ndarray]:
        """Each member's own heads for the Docs' words, numbered as in a file."""
        batch = Batch(docs, self.orthography)
        heads = self.ensemble.member_heads(self.sentences(batch))
        return {name: batch.sentences.renumber(own, batch.words) for name, own in heads.items()}

    def state(self) -> State:
        return {
            "ensemble": self.ensemble.state(),
            "network": self.listener.state() if self.listener else None,
            "tag_column": self._tag_column,
            **self._tagger.state(),
        }

    def load_state(self, state: State) -> None:
        self.ensemble.load_state(state["ensemble"])
        if self.listener:
            self.listener.load_state(state["network"])
        self._tag_column = state["tag_column"]
        self._tagger.load_state(state)
