"""The biaffine network as a member of the ensemble."""

from functools import partial
from typing import Any

import numpy as np
from thinc.api import Model

from ..core.storage import State
from ..neural.biaffine import TagEvidence
from ..neural.shim import shim_of
from ..tagging.tag_columns import in_columns_of
from ..tagging.tagset import Tags, Tagset
from .member import Member, Proposal, Sentences, Treebank
from .spanning_tree import best_trees


class BiaffineMember(Member):
    """Parses with a `spacy_lowres.BiaffineHead.v1`, which is its `model`.

    The head is trained along with the encoder, before the other members are.

    parts: the parts of the corpus's tags, which the head guesses where they are not given.
    """

    trust = 1.0
    is_trainable = True

    def __init__(self, model: Model) -> None:
        self.model = model

    def prepare(self, corpus: Sentences) -> list[str]:
        tags = corpus.known
        self._set_tagset(Tagset.from_corpus(tags) if any(tags.upos) or any(tags.xpos) else None)
        return []

    def extend_tagset(self, tags: Tags) -> None:
        """Add the tags that are new, so that they too inform the head where they are given."""
        old = self._tagset
        if old and (new := old.extended(in_columns_of(old, tags))) is not old:
            self._set_tagset(new)

    def _set_tagset(self, tagset: Tagset | None) -> None:
        self._tagset = tagset
        parts = tagset.parts if tagset else [frozenset("?")]
        self.parts = sorted(frozenset().union(*parts))
        self._has_part = np.array(
            [[name in tag for name in self.parts] for tag in parts], dtype=np.float32
        )

    def evidence(self, tags: Tags) -> TagEvidence:
        """Flag the tags' parts. A part is known if all tags that fit a word's cells agree on it."""
        if self._tagset is None or tags.are_blank:
            nothing = np.zeros((len(tags.upos), len(self.parts)), dtype=bool)
            return TagEvidence(nothing, nothing)
        kinds, allowed = self._tagset.fine_options(tags)
        with_part = allowed @ self._has_part
        has_part = with_part == allowed.sum(1, keepdims=True)
        return TagEvidence(has_part[kinds], (has_part | (with_part == 0))[kinds])

    def fit(self, treebank: Treebank, *, seed: int) -> None:
        """Do nothing, since the head was trained with the encoder."""

    def parse(self, sentences: Sentences) -> Proposal:
        return self.parse_with(shim_of(self.model).network, sentences)

    def parse_with(self, head: Any, sentences: Sentences) -> Proposal:
        words = sentences.words
        _, arcs, label_vectors = head(sentences.vectors, words, self.evidence(sentences.known))
        score_labels = partial(head.score_labels, label_vectors, words)
        return Proposal(best_trees(words, arcs), arcs=arcs, score_labels=score_labels)

    def state(self) -> State:
        return {"tagset": self._tagset.state() if self._tagset else None}

    def load_state(self, state: State) -> None:
        self._set_tagset(Tagset(**state["tagset"]) if state["tagset"] else None)
