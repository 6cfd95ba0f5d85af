"""Find the copies of a sentence, however they are spaced, capitalized or converted."""

import hashlib
from collections.abc import Iterable, Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..core.spelling import spelling_key
from ..formats.sentence import Sentence


def fingerprints(sentence: Sentence) -> tuple[bytes, bytes]:
    """Digests of a sentence's text and of its words. Copies share at least one.

    The two differ where the token `del` is the words `de el`. Some formats keep only the words.
    """
    words = _digest(sentence.forms)
    text = _digest(token.form for token in sentence.tokens()) if sentence.multiwords else words
    return text, words


def _digest(forms: Iterable[str]) -> bytes:
    # Some formats write a space inside a word as an underscore.
    text = "".join("".join(forms).replace("_", "").split())
    return hashlib.blake2b(spelling_key(text).encode(), digest_size=12).digest()


def copy_groups(sentences: Sequence[Sentence]) -> np.ndarray:
    """(sentences,) a group number for each sentence, which is the same for its copies."""
    numbers: dict[bytes, int] = {}
    texts, words = np.array(
        [[numbers.setdefault(key, len(numbers)) for key in fingerprints(s)] for s in sentences]
    ).T
    links = coo_array((np.ones(len(texts)), (texts, words)), shape=(len(numbers), len(numbers)))
    return connected_components(links, directed=False)[1][texts]
