"""A first look through the sentences, so that a writer knows what is to come."""

import pickle
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ..core.errors import LowresError
from ..core.layers import LAYERS
from ..tagging.tag_columns import UPOS
from .losses import Losses
from .sentence import Sentence

_BYTES_IN_MEMORY = 1 << 22


class SpooledCorpus:
    """The sentences, to go through any number of times.

    layers: those that any sentence has.
    losses: where the writer notes what it leaves out.
    """

    def __init__(self, sentences: Iterable[Sentence], losses: Losses, spool: Any) -> None:
        self._spool, self._size, self.losses = spool, 0, losses
        self.layers: set[str] = set()
        self.first: Sentence | None = None
        # For each source file, the words whose XPOS is no UD tag, less the other tagged words.
        self._xpos_lead: Counter[str] = Counter()
        # The same for words of one-tag files on which a model's two tags differ.
        self._two_tags_lead, self._has_two_columns = 0, False
        for sentence in sentences:
            self.first = self.first or sentence
            self.layers.update(filter(sentence.has, LAYERS.keys() - self.layers))
            self._count_tags(sentence)
            pickle.dump(sentence, spool)
            self._size += 1

    def _count_tags(self, sentence: Sentence) -> None:
        pairs = list(filter(any, zip(sentence.cells["upos"], sentence.cells["xpos"], strict=True)))
        n_differing = sum(bool(upos and xpos) and upos != xpos for upos, xpos in pairs)
        if sentence.tags:
            self._two_tags_lead += 2 * n_differing - len(pairs)
        else:
            self._has_two_columns |= n_differing > 0
            n_own = sum(bool(xpos) and xpos not in UPOS for _, xpos in pairs)
            self._xpos_lead[sentence.path] += 2 * n_own - len(pairs)

    def __iter__(self) -> Iterator[Sentence]:
        self._spool.seek(0)
        return (pickle.load(self._spool) for _ in range(self._size))

    @property
    def has_two_tags(self) -> bool:
        """Whether UPOS and XPOS each need a place. A model of one tag gives the same in both."""
        return self._has_two_columns or self._two_tags_lead > 0

    def tags(self, sentence: Sentence) -> list[str]:
        """The tags for a file with one a word. Where a word has two, the other is noted as lost.

        They are XPOS if most words of the source have one that is no UD tag, and otherwise UPOS.
        """
        if sentence.tags:
            return sentence.tags
        upos, xpos = sentence.cells["upos"], sentence.cells["xpos"]
        tags = xpos
        if self._xpos_lead[sentence.path] <= 0:
            tags = [coarse or fine for coarse, fine in zip(upos, xpos, strict=True)]
        for name, cells in (("upos", upos), ("xpos", xpos)):
            if any(cell and cell != tag for cell, tag in zip(cells, tags, strict=True)):
                self.losses.add(name)
        return tags


@contextmanager
def spool_corpus(sentences: Iterable[Sentence], losses: Losses) -> Iterator[SpooledCorpus]:
    """A large corpus waits on disk, so that memory stays flat."""
    with tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY) as spool:
        yield SpooledCorpus(sentences, losses, spool)


def check_same_words(sentence: Sentence, forms: Sequence[str]) -> None:
    """A source's other columns, tiers and markup belong to the words that it had."""
    if sentence.forms != list(forms):
        raise LowresError(
            f"The words of the sentence at {sentence.path}, line {sentence.lines[0]} have changed "
            "since it was read, so the rest of its source no longer fits. Write CoNLL-U instead."
        )
