"""A digest of a sentence's cells, by which `merge` tells whether its source has changed since."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import Any
from unicodedata import normalize

from ..core.layers import PREDICTED
from .sentence import Sentence

# The key in a sentence's `source` for the digest that it had in the file that is being corrected.
SOURCE_DIGEST = "source_digest"
# The key for its number in that file, counted from 1, which stands in for an id that it lacks.
SOURCE_NUMBER = "source_number"
# The key that marks a sentence as picked out of its file, so that it will have to be merged back.
IS_PICKED = "is_picked"


def digest_of(sentence: Sentence) -> str:
    """It starts with a letter, so that no spreadsheet takes it for a number."""
    layers = [sentence.forms, *map(sentence.values, PREDICTED), [sentence.value("translation")]]
    text = normalize("NFC", "\n".join("\t".join(cells) for cells in layers))
    return "d" + hashlib.blake2b(text.encode(), digest_size=5).hexdigest()


def source_with_digest(sentence: Sentence, number: int) -> dict[str, Any]:
    """Its `source`, with its digest and number. A digest from an earlier source is kept."""
    digest = sentence.source.get(SOURCE_DIGEST) or digest_of(sentence)
    return sentence.source | {SOURCE_DIGEST: digest, SOURCE_NUMBER: number}


def with_digests(sentences: Iterable[Sentence]) -> Iterator[Sentence]:
    """Note in each of a file's sentences what `merge` needs to carry corrections back to it."""
    for number, sentence in enumerate(sentences, 1):
        sentence.source = source_with_digest(sentence, number)
        yield sentence
