"""How a sentence's layers go into formats that have one tag a word, and come out of them."""

import pickle
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ..errors import LowresError
from ..words import BLANK, NO_FEATURES, NO_HEAD
from .sentence import Sentence

UPOS = frozenset(
    {
        *("ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM"),
        *("PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X"),
    }
)
_BYTES_IN_MEMORY = 1 << 22


def are_upos(tags: Iterable[str]) -> bool:
    """Such tags are UPOS as well, so that their file goes with UD corpora and models."""
    found = False
    for tag in filter(None, tags):
        if not (found := tag in UPOS):
            break
    return found


def tagged_sentence(forms: list[str], tags: list[str], *, upos: bool, **fields: Any) -> Sentence:
    """A sentence of a file that has one tag a word. `upos` is whether they all `are_upos`."""
    has_one_tag = "upos" not in fields.get("cells", ())
    sentence = Sentence(forms, tags_are_upos=upos, **fields)
    sentence.source["has_one_tag"] = has_one_tag
    sentence.cells["xpos"] = tags
    if upos:
        sentence.cells["upos"], sentence.source["tags"] = list(tags), list(tags)
    return sentence


def known_features(feats: Sequence[str], tags: Sequence[str]) -> list[str]:
    """In a file that has FEATS at all, a blank beside a tag means that there are none."""
    return [own or (NO_FEATURES if tag else BLANK) for own, tag in zip(feats, tags, strict=True)]


def filled_layers(sentence: Sentence) -> set[str]:
    layers = {name for name, cells in sentence.cells.items() if any(cells)}
    if set(sentence.cells["feats"]) <= {BLANK, NO_FEATURES}:
        layers.discard("feats")
    return layers | {"head"} if max(sentence.heads) > NO_HEAD else layers


class Survey:
    """Sentences that have been looked through, so that a writer knows what is to come."""

    def __init__(self, sentences: Iterable[Sentence], spool: Any) -> None:
        self._spool, self._size = spool, 0
        self._layers: dict[str, set[str]] = defaultdict(set)
        self.first: Sentence | None = None
        for sentence in sentences:
            self.first = self.first or sentence
            self._layers[sentence.path] |= filled_layers(sentence)
            pickle.dump(sentence, spool)
            self._size += 1
        self.layers: set[str] = set().union(*self._layers.values())

    def __iter__(self) -> Iterator[Sentence]:
        self._spool.seek(0)
        return (pickle.load(self._spool) for _ in range(self._size))

    def tags(self, sentence: Sentence) -> list[str]:
        """The one tag of each word: XPOS, or UPOS for a source that has no XPOS."""
        upos, xpos = sentence.cells["upos"], sentence.cells["xpos"]
        if not sentence.tags_are_upos:
            if sentence.source.get("has_one_tag"):  # Any UPOS is a model's, for the blanks.
                return [fine or coarse for coarse, fine in zip(upos, xpos, strict=True)]
            return xpos if "xpos" in self._layers[sentence.path] else upos
        # The file's tag went into both, and either may have been changed since.
        read = sentence.source["tags"] if len(sentence.source["tags"]) == len(xpos) else xpos
        return [
            fine if fine != old and fine in UPOS else coarse or fine
            for old, coarse, fine in zip(read, upos, xpos, strict=True)
        ]


@contextmanager
def surveying(sentences: Iterable[Sentence]) -> Iterator[Survey]:
    """A large corpus waits on disk, so that memory stays flat."""
    with tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY) as spool:
        yield Survey(sentences, spool)


def check_same_words(sentence: Sentence, forms: Sequence[str]) -> None:
    """A source's other columns, tiers and markup belong to the words that it had."""
    if sentence.forms != list(forms):
        raise LowresError(
            f"The words of the sentence at {sentence.path}, line {sentence.lines[0]} have changed "
            "since it was read, so the rest of its source no longer fits. Write CoNLL-U instead."
        )
