"""`ensemble_parser`: combines the trees of several member parsers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from spacy.tokens import Doc
from spacy.vocab import Vocab
from thinc.api import Model

from ..core.errors import LowresError, check_choice
from ..core.progress import logger
from ..core.storage import State
from ..core.words import BLANK, NO_HEAD, blanks, strings
from ..documents.batch import Batch, Column
from ..documents.cells import DOC_ROOT
from ..documents.extra_data import ExtraData
from ..neural.architectures import biaffine_head
from ..neural.biaffine import TreeTargets
from ..neural.schedule import Schedule
from ..neural.training_loop import HeldOutPredictions
from ..parsing.biaffine_member import BiaffineMember
from ..parsing.confidence import allow_for_given
from ..parsing.ensemble import Ensemble, Tuning
from ..parsing.graph_member import GraphMember, ReviserMember
from ..parsing.malt_member import MaltMember
from ..parsing.member import Member, Proposal, Sentences, Treebank
from ..parsing.relations import Relations
from ..parsing.transition_member import VARIANTS, TransitionMember
from ..parsing.transitions import SYSTEMS
from ..tagging.fallback_tagger import FallbackTagger
from ..tagging.tagset import Tags
from .base import FITTED, FittedPipe, has_trees
from .listener import Listener
from .neural_pipe import NeuralPipe
from .senter import Senter
from .training_run import TrainingRun

# How much of their trust the other members keep beside a network that has learned from more.
_TRUST_BESIDE_STRONG_NETWORK = 0.4
# With a transformer or a teacher, a network grows surer after the held-out trees are scored, by
# about this much in log-odds, but hardly more often right.
_STRONG_NETWORK_OPTIMISM = 0.3


def create_members(members: Sequence[str] | Mapping[str, Member | str]) -> dict[str, Member]:
    """The `members` setting: built-in names, or named blocks that each give a `Member`."""
    built_in: dict[str, Callable[[], Member]] = {
        "biaffine": lambda: BiaffineMember(biaffine_head()),
        "graph": GraphMember,
        "reviser": ReviserMember,
        **{system: partial(TransitionMember, system) for system in SYSTEMS},
        **VARIANTS,
        **{f"malt:{system}": partial(MaltMember, system) for system in SYSTEMS},
    }
    named: dict = dict(members) if isinstance(members, Mapping) else {m: m for m in members}
    for name, member in named.items():
        if not isinstance(member, Member):
            check_choice("parser member", member, built_in)
            named[name] = built_in[member]()
    return named


class EnsembleParser(NeuralPipe):
    """Sets each sentence's tree: one root, and crossing arcs where they score best.

    Members read the main tag (UPOS, or the corpus's one tag column) from the Doc. The parser has
    a small CRF of its own. That supplies jackknifed tags to train on, so that the members expect
    a tagger's errors, and tags any word that reaches the parser without one.
    """

    layer = "heads"
    gold_columns = ("head", "deprel")

    def __init__(
        self,
        vocab: Vocab,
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
        check_choice("train_tags", train_tags, ("both", "predicted", "gold"))
        self.ensemble = ensemble
        self.labelled, self.train_tags = labelled, train_tags
        networks = [member for member in ensemble.members if isinstance(member, BiaffineMember)]
        if len(networks) > 1:
            raise LowresError("An ensemble takes at most one biaffine member.")
        self._biaffine = networks[0] if networks else None
        listener = Listener(self._biaffine.model, encoder, schedule) if self._biaffine else None
        super().__init__(vocab, name, listener, overwrite=overwrite, scorer=scorer)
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
        self.ensemble.earlier_confidence, sentences = None, self._as_annotated(corpus)
        others = [label for member in self.ensemble.members for label in member.prepare(sentences)]
        self.ensemble.relations = Relations.of_corpus(
            corpus.sentences, corpus.heads(), self._labels(corpus), others if self.labelled else []
        )

    def extend_labels(self, batch: Batch) -> None:
        assert self._biaffine is not None
        trees = batch.sentences, batch.heads(), self._labels(batch)
        self.ensemble.relations = self.ensemble.relations.extended(*trees)
        self._biaffine.extend_tagset(batch.tags())

    def include_label(self, label: str) -> None:
        if not self.labelled:
            raise LowresError(f"{self.name!r} has labelled = false, so it takes no labels.")
        relations = self.ensemble.relations
        if label != DOC_ROOT and relations.root_sides(strings([label]))[0] <= 0:
            self.ensemble.relations = relations.with_labels([], [label])

    def _labels(self, batch: Batch) -> np.ndarray:
        return batch.read("deprel") if self.labelled else blanks(len(batch.words))

    def _as_annotated(self, batch: Batch) -> Sentences:
        tags = batch.tags()
        main_tags = getattr(tags, tags.main_column)
        return Sentences(batch.words, main_tags, tags, cells=self._cells(batch))

    def _trees(self, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        """The gold heads within the batch's windows, and the numbers of their labels."""
        relations = self.ensemble.relations
        heads, labels = relations.number(batch.sentences, batch.heads(), self._labels(batch))
        return batch.words.renumber(heads, batch.sentences), labels

    def start_from(self, earlier: "EnsembleParser") -> None:
        self.ensemble.start_from(earlier.ensemble)

    def head_spec(self) -> State:
        assert self._biaffine is not None
        return {"parts": self._biaffine.parts, "labels": self.ensemble.relations.names}

    def targets(self, batch: Batch) -> TreeTargets:
        assert self._biaffine is not None
        return TreeTargets(*self._trees(batch), self._biaffine.evidence(batch.tags()))

    def held_out(self, corpus: Batch, run: TrainingRun) -> np.ndarray:
        return self.ensemble.hold_out(corpus.words, corpus.heads(), seed=run.seed)

    def fit_beside_head(
        self, corpus: Batch, run: TrainingRun, predictions: HeldOutPredictions | None
    ) -> None:
        relations, seed = self.ensemble.relations, run.seed
        root_label = int(relations.on_root.argmax())
        treebank = Treebank(
            self._as_annotated(corpus), *self._trees(corpus), relations.names, root_label
        )
        taggings = self._taggings(treebank.sentences, seed=seed)
        held_out = self.held_out(corpus, run)
        if self._biaffine:
            held_out = np.intersect1d(
                held_out, predictions.sentences if predictions else held_out[:0]
            )
        tuning = treebank.select(held_out)
        rows = corpus.words.select(held_out)[1]
        # Tune on what we will meet in use: predicted tags, unless people are going to give them.
        known = tuning.sentences.known if self.train_tags == "gold" else Tags.blank(len(rows))
        unseen = replace(tuning.sentences, tags=taggings[0][rows], known=known)
        ready: dict[Member, Proposal] = {}
        if self._biaffine and predictions and len(rows):
            encoded = replace(unseen, vectors=predictions.vectors_at(rows))
            ready[self._biaffine] = self._biaffine.parse_with(predictions.head, encoded)
        scores = self.ensemble.fit(
            treebank,
            taggings,
            Tuning(held_out, replace(tuning, sentences=unseen), ready, self._trust(predictions)),
            self._raw_sentences(run),
            seed=seed,
        )
        if predictions and predictions.knows_more:
            self.ensemble.confidence = self.ensemble.confidence.lowered(_STRONG_NETWORK_OPTIMISM)
        run.report(**{name: x for name, x in scores.items() if self.labelled or name != "dep_las"})

    def _trust(self, predictions: HeldOutPredictions | None) -> np.ndarray:
        """(members,) their weights. A network that has read more text than the rest gains."""
        is_network = np.array([member is self._biaffine for member in self.ensemble.members])
        strong = predictions and (predictions.precedes_self_training or predictions.knows_more)
        others = _TRUST_BESIDE_STRONG_NETWORK if strong else 1.0
        return self.ensemble.trust * np.where(is_network, 1, others)

    def _raw_sentences(self, run: TrainingRun) -> Sentences | None:
        """A sample of raw sentences for self-training, annotated by the earlier components."""
        self_training = self.ensemble.self_training
        if not self_training or not (docs := ExtraData.of(run.nlp).raw_docs(run.nlp)):
            return None
        order = np.random.default_rng(run.seed).permutation(len(docs))
        docs = [docs[i] for i in order[: self_training.n_sentences]]
        shared = self.listener and self.listener.source and self.listener.shared
        for pipe in run.before(self)[::-1]:
            is_ready = isinstance(pipe, FittedPipe) and (pipe.status == FITTED or pipe is shared)
            if is_ready and not isinstance(pipe, Senter):
                pipe.set_annotations(docs, pipe.predict_batch(Batch(docs, pipe.orthography)))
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
        parse = self.ensemble.parse(batch.sentences, sentences, heads, labels, self.updates)
        # A parser that was calibrated on gold tags already allows for given tags.
        has_tag = getattr(sentences.known, self._tag_column) != BLANK
        has_tag &= self.train_tags != "gold"
        given = batch.sentences, has_tag, heads != NO_HEAD
        return {
            "head": Column(parse.heads, allow_for_given("head", parse.head_probs, *given)),
            "deprel": Column(parse.labels, allow_for_given("deprel", parse.label_probs, *given)),
        }

    def likeliest(self, doc: Doc, layer: str, word: int) -> list[str]:
        if layer != "deprel":
            return []
        batch = self.batch_of([doc])
        given = batch.heads(given_only=True), batch.read("deprel", given_only=True)
        parse = self.ensemble.parse(batch.sentences, self.sentences(batch), *given, self.updates)
        scores = parse.label_scores[word]
        order = np.argsort(-scores, kind="stable")[: np.isfinite(scores).sum()]
        return self.ensemble.relations.file_labels[order].tolist()

    def member_heads(self, docs: Sequence[Doc]) -> dict[str, np.ndarray]:
        """Each member's own heads for the Docs' words, numbered as in a file."""
        batch = self.batch_of(docs)
        heads = self.ensemble.member_heads(self.sentences(batch))
        return {name: batch.sentences.renumber(own, batch.words) for name, own in heads.items()}

    def state(self) -> State:
        return {
            "ensemble": self.ensemble.state(),
            "network": self.network_state(),
            "tag_column": self._tag_column,
            **self._tagger.state(),
        }

    def load_state(self, state: State) -> None:
        self.ensemble.load_state(state["ensemble"])
        self.load_network(state["network"])
        self._tag_column = state["tag_column"]
        self._tagger.load_state(state)
