"""A digest of a sentence's cells, by which `merge` tells whether its source has changed since."""

import hashlib
from unicodedata import normalize

from ..core.layers import PREDICTED
from .sentence import Sentence

# The key in a sentence's `source` for the digest that it had in the file that is being corrected.
SOURCE_DIGEST = "source_digest"


def digest_of(sentence: Sentence) -> str:
    """It starts with a letter, so that no spreadsheet takes it for a number."""
    layers = [sentence.forms, *map(sentence.values, PREDICTED), [sentence.value("translation")]]
    text = normalize("NFC", "\n".join("\t".join(cells) for cells in layers))
    return "d" + hashlib.blake2b(text.encode(), digest_size=5).hexdigest()
