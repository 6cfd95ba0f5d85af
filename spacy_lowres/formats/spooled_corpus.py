"""A corpus that a writer can go through several times, without holding it in memory."""

import pickle
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ..core.errors import LowresError
from ..core.layers import LAYERS
from ..core.words import BLANK
from ..tagging.tag_columns import UPOS
from .losses import Losses
from .morphemes import with_gaps
from .sentence import Sentence
from .tag_cells import ONLY_UPOS_IS_GIVEN

_BYTES_IN_MEMORY = 1 << 22


class SpooledSentences:
    """Sentences kept in a temporary file."""

    def __init__(self, sentences: Iterable[Sentence], spool: Any) -> None:
        self._spool, self._size = spool, 0
        for sentence in sentences:
            pickle.dump(sentence, spool)
            self._size += 1

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[Sentence]:
        offset = 0  # Each pass keeps its own place, so passes may overlap.
        for _ in range(self._size):
            self._spool.seek(offset)
            sentence, offset = pickle.load(self._spool), self._spool.tell()
            yield sentence


class SpooledCorpus(SpooledSentences):
    """Spooled sentences, with a summary of what they hold.

    layers: the layers that at least one sentence has.
    has_two_glosses: whether some word's own gloss differs from its morphemes', so that the output
        needs a tier for each.
    losses: where the writer notes what it leaves out.
    """

    def __init__(self, sentences: Iterable[Sentence], losses: Losses, spool: Any) -> None:
        self.losses = losses
        self.layers: set[str] = set()
        self.first: Sentence | None = None
        # Per source file: the words whose XPOS is not a UD tag, minus the other tagged words.
        self._xpos_lead: Counter[str] = Counter()
        self._with_given_upos: set[str] = set()
        # In single-tag files: the words whose UPOS and XPOS differ, minus the other tagged words.
        self._two_tags_lead, self._has_two_columns = 0, False
        self.has_two_glosses = False
        super().__init__(map(self._summarised, sentences), spool)

    def _summarised(self, sentence: Sentence) -> Sentence:
        self.first = self.first or sentence
        self.layers.update(filter(sentence.has, LAYERS.keys() - self.layers))
        self._count_tags(sentence)
        if not self.has_two_glosses and {"gloss", "morpheme_glosses"} <= self.layers:
            self.has_two_glosses = _has_two_glosses(sentence)
        return sentence

    def _count_tags(self, sentence: Sentence) -> None:
        pairs = list(filter(any, zip(sentence.cells["upos"], sentence.cells["xpos"], strict=True)))
        n_differing = sum(bool(upos and xpos) and upos != xpos for upos, xpos in pairs)
        if sentence.tags:
            self._two_tags_lead += 2 * n_differing - len(pairs)
        else:
            self._has_two_columns |= n_differing > 0
            n_own = sum(bool(xpos) and xpos not in UPOS for _, xpos in pairs)
            self._xpos_lead[sentence.path] += 2 * n_own - len(pairs)
            if n_own and sentence.source.get(ONLY_UPOS_IS_GIVEN):
                self._with_given_upos.add(sentence.path)

    @property
    def has_two_tags(self) -> bool:
        """Whether UPOS and XPOS differ, so that the output needs a column for each."""
        return self._has_two_columns or self._two_tags_lead > 0

    def tags(self, sentence: Sentence) -> list[str]:
        """The tags for an output with a single tag per word. A second tag is noted as lost.

        XPOS is chosen if most of the source's words have one that is not a UD tag, otherwise UPOS.
        A model's XPOS never displaces a person's UPOS.
        """
        if sentence.tags:
            return sentence.tags
        upos, xpos = sentence.cells["upos"], sentence.cells["xpos"]
        tags = xpos
        if self._xpos_lead[sentence.path] <= 0 or sentence.path in self._with_given_upos:
            tags = [coarse or fine for coarse, fine in zip(upos, xpos, strict=True)]
        for name, cells in (("upos", upos), ("xpos", xpos)):
            if any(cell and cell != tag for cell, tag in zip(cells, tags, strict=True)):
                self.losses.add(name)
        return tags

    def glosses(self, sentence: Sentence) -> list[str]:
        """The glosses for an output with one tier of them, which `has_two_glosses` rules out."""
        pairs = zip(sentence.values("morpheme_glosses"), sentence.values("gloss"), strict=True)
        return [glosses or own for glosses, own in pairs]


def _has_two_glosses(sentence: Sentence) -> bool:
    if not sentence.has("morpheme_glosses"):
        return False
    tiers = map(sentence.values, ("gloss", "morpheme_glosses", "morphemes"))
    return any(
        with_gaps(own) not in (BLANK, with_gaps(glosses)) and (glosses or morphemes)
        for own, glosses, morphemes in zip(*tiers, strict=True)
    )


@contextmanager
def spool_sentences(sentences: Iterable[Sentence]) -> Iterator[SpooledSentences]:
    """Read all the sentences. A large corpus spills to disk, so that memory use stays flat."""
    with tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY) as spool:
        yield SpooledSentences(sentences, spool)


@contextmanager
def spool_corpus(sentences: Iterable[Sentence], losses: Losses) -> Iterator[SpooledCorpus]:
    """As `spool_sentences`, for a writer."""
    with tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY) as spool:
        yield SpooledCorpus(sentences, losses, spool)


def check_same_words(sentence: Sentence, forms: Sequence[str]) -> None:
    """Refuse changed words, since the source's other columns and markup would no longer fit."""
    if sentence.forms != list(forms):
        raise LowresError(
            f"The words of the sentence at {sentence.path}, line {sentence.lines[0]} have changed "
            "since it was read, so the rest of its source no longer fits. Write CoNLL-U instead."
        )
