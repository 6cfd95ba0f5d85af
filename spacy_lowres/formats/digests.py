"""A digest of a sentence's cells, by which `merge` tells whether its source has changed since."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import Any
from unicodedata import normalize

from ..core.layers import PREDICTED, TIERS
from ..core.words import BLANK, NO_FEATURES
from .morphemes import with_gaps
from .sentence import Sentence

# What `merge` carries, and so what a digest covers.
MERGED_LAYERS = (*PREDICTED, "deps", "spacing", "misc", "translation")
# The start of the item in MISC that names a word's predicted cells.
MARK_KEY = "Predicted="
# The key in a sentence's `source` for the digest that it had in the file that is being corrected.
SOURCE_DIGEST = "source_digest"
# The key for its number in that file, counted from 1, which stands in for an id that it lacks.
SOURCE_NUMBER = "source_number"
# The key that marks a sentence as picked out of its file, so that it will have to be merged back.
IS_PICKED = "is_picked"


def merged_cells(sentence: Sentence, name: str) -> list[str]:
    """A layer's cells in a form that is the same in any format. A translation is one cell."""
    if name == "translation":
        cells = [sentence.value(name)]
    elif name == "misc":  # Marks say who filled a cell, and are no annotation.
        items = (cell.split("|") for cell in sentence.values(name))
        cells = ["|".join(item for item in own if not item.startswith(MARK_KEY)) for own in items]
    elif name == "feats":
        cells = [BLANK if cell == NO_FEATURES else cell for cell in sentence.values(name)]
    else:
        cells = sentence.values(name)
    return [normalize("NFC", with_gaps(cell) if name in TIERS else cell) for cell in cells]


def source_digests(corrected: Sentence) -> list[str]:
    """The digests that a sheet's sentence has had in the files that it came from."""
    return corrected.source.get(SOURCE_DIGEST, BLANK).split()


def digest_of(sentence: Sentence) -> str:
    """It starts with a letter, so that no spreadsheet takes it for a number."""
    layers = [sentence.forms, *(merged_cells(sentence, name) for name in MERGED_LAYERS)]
    text = normalize("NFC", "\n".join(map("\t".join, layers)))
    return "d" + hashlib.blake2b(text.encode(), digest_size=5).hexdigest()


def source_with_digest(sentence: Sentence, number: int) -> dict[str, Any]:
    """Its `source`, with its digest and number. That from its first source is kept as well."""
    digest = " ".join(dict.fromkeys([*source_digests(sentence)[:1], digest_of(sentence)]))
    return sentence.source | {SOURCE_DIGEST: digest, SOURCE_NUMBER: number}


def with_digests(sentences: Iterable[Sentence]) -> Iterator[Sentence]:
    """Note in each of a file's sentences what `merge` needs to carry corrections back to it."""
    for number, sentence in enumerate(sentences, 1):
        sentence.source = source_with_digest(sentence, number)
        yield sentence
