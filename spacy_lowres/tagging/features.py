"""Feature sets: what a CRF sees of a word and its neighbours."""

import json
import unicodedata
import zlib
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from ..core.compiled import compiled, inlined
from ..core.hashing import encode
from ..core.memo import Memo
from .feature_names import FeatureNames
from .lexicon import Entry, Lexicon, entry_features

_PROBE = ("Pneumonoultramicroscopic-silicovolcanoconiosis", "7", "a", ".", "Bc", "d")


class FeatureSet:
    """Subclass this and register it under `spacy.registry.misc` to use features of your own.

    Most features depend on one word's spelling, and `describe` is called once for each distinct
    word of a batch and each offset. Keep `combine` for the rest: it sees every sentence.
    """

    offsets: Sequence[int] = (0,)

    def describe(self, form: str, offset: int) -> list[str]:
        """The features that `form` gives to the word `offset` places before it."""
        raise NotImplementedError

    def describe_all(self, forms: Sequence[str]) -> list[FeatureNames]:
        """`describe` for each form at each offset, in one part or several. Override for speed."""
        describe = self.describe
        return [
            FeatureNames.of([describe(form, offset) for form in forms for offset in self.offsets])
        ]

    def combine(self, forms: Sequence[str]) -> list[list[str]] | None:
        """For each word of a sentence, the features that depend on several words."""
        return None

    def describe_entry(self, entry: Entry, offset: int) -> list[str]:
        """Return the features that a word's lexicon entry gives, as `describe` does for a form."""
        return [] if offset else entry_features(entry)

    def signature(self) -> int:
        """Hash the features of some fixed words, to tell this set and its settings from others."""
        bundles = [bundle for names in self.describe_all(_PROBE) for bundle in names.bundles()]
        bundles += self.combine(_PROBE) or ()
        return zlib.crc32(json.dumps([*self.offsets, *map(sorted, bundles)]).encode())


class WithLexicon(FeatureSet):
    """Extends a feature set with the features of each word's entry in a lexicon."""

    def __init__(self, features: FeatureSet, lexicon: Lexicon) -> None:
        self.features, self.lexicon = features, lexicon
        self.offsets = features.offsets

    def describe_all(self, forms: Sequence[str]) -> list[FeatureNames]:
        describe, entries = self.features.describe_entry, [self.lexicon[form] for form in forms]
        listed = [describe(entry, offset) for entry in entries for offset in self.offsets]
        return [*self.features.describe_all(forms), FeatureNames.of(listed)]

    def combine(self, forms: Sequence[str]) -> list[list[str]] | None:
        return self.features.combine(forms)

    def signature(self) -> int:
        return self.features.signature()


def _category(code: int) -> str:
    category = unicodedata.category(chr(code))
    return "" if category[0] == "M" else category + " "


_CATEGORIES = Memo(_category)
_MERGED: Memo[str, str] = Memo(lambda names: "".join(name for name, _ in groupby(names.split())))


def shape(form: str) -> str:
    """The Unicode categories of a word's characters, runs merged: `Ab-12` is `LuLlPdNd`."""
    return _MERGED[form.translate(_CATEGORIES)]


def prefixes(form: str, longest: int) -> list[str]:
    return ["p=" + form[:n] for n in range(1, min(longest, len(form)) + 1)]


def suffixes(form: str, longest: int) -> list[str]:
    return ["s=" + form[-n:] for n in range(1, min(longest, len(form)) + 1)]


class SteimelFeatures(FeatureSet):
    """The features of Steimel et al. (2020), section 4.2.1.

    The lowercase word, each of its first and last ten characters, and the words beside it.
    """

    offsets = (-1, 0, 1)

    def describe(self, form: str, offset: int) -> list[str]:
        if offset:
            return ["w=" + form]
        first = [f"first{i}={character}" for i, character in enumerate(form[:10])]
        last = [f"last{i}={character}" for i, character in enumerate(form[:-11:-1])]
        return ["w=" + form.lower(), *first, *last]


class AvineshFeatures(FeatureSet):
    """The features of Avinesh and Karthik (2007). The settings give each set that they compare.

    window: how many neighbours, half on each side: singly, and each adjacent pair joined.
    suffix_length, prefix_length: the longest affixes.
    word_length: whether to tell words of up to three characters from longer ones.
    """

    def __init__(
        self,
        window: int = 4,
        suffix_length: int = 4,
        prefix_length: int = 7,
        word_length: bool = True,
    ) -> None:
        self.offsets = range(-(window // 2), window // 2 + 1)
        self.suffix_length = suffix_length
        self.prefix_length = prefix_length
        self.word_length = word_length

    def describe(self, form: str, offset: int) -> list[str]:
        features = ["w=" + form]
        if offset == 0:
            features += suffixes(form, self.suffix_length) + prefixes(form, self.prefix_length)
            if self.word_length:
                features.append("short" if len(form) <= 3 else "long")
        return features

    def combine(self, forms: Sequence[str]) -> list[list[str]]:
        return [
            [
                f"{offset}:{forms[i + offset]}\t{forms[i + offset + 1]}"
                for offset in self.offsets[:-1]
                if 0 <= i + offset < len(forms) - 1
            ]
            for i in range(len(forms))
        ]


class RichFeatures(FeatureSet):
    """The default features: affixes, inner character n-grams, shape and the neighbours' endings."""

    offsets = (-2, -1, 0, 1, 2)

    def describe_all(self, forms: Sequence[str]) -> list[FeatureNames]:
        lengths = [_LENGTHS[min(len(form), 10)] for form in forms]
        codes, offsets = encode([*_KINDS, *map(str.lower, forms), *map(shape, forms), *lengths])
        return [FeatureNames(codes, *_rich_features(codes, offsets))]

    def describe_entry(self, entry: Entry, offset: int) -> list[str]:
        if abs(offset) == 2:
            return []
        together = "expected=" + " ".join(entry.tags)
        return [together] if offset else [together, *entry_features(entry)]


_KINDS = ("bias", "w=", "stem=", "shape=", "length=", "p=", "s=", "i=")
_BIAS, _WORD, _STEM, _SHAPE, _LENGTH, _PREFIX, _SUFFIX, _INNER, _N_KINDS = range(len(_KINDS) + 1)
_LENGTHS = [str(length) for length in range(11)]
_MAX_INNER = 20


@compiled
def _rich_features(codes: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the `bounds` and `starts` of `FeatureNames`, with a bundle for each form and offset.

    The text holds `_KINDS`, then the lowercase forms, then their shapes, then their lengths.
    """
    n_forms = (len(offsets) - 1 - _N_KINDS) // 3
    forms, shapes = offsets[_N_KINDS:], offsets[_N_KINDS + n_forms :]
    lengths = offsets[_N_KINDS + 2 * n_forms :]
    bounds = np.empty((24 * n_forms + 2 * (forms[n_forms] - forms[0]), 4), dtype=np.int64)
    starts = np.zeros(5 * n_forms + 1, dtype=np.int64)

    def add(row: int, kind: int, start: int, end: int) -> int:
        bounds[row, 0], bounds[row, 1] = offsets[kind], offsets[kind + 1]
        bounds[row, 2], bounds[row, 3] = start, end
        return row + 1

    row = 0
    for form in range(n_forms):
        start, end = forms[form], forms[form + 1]
        for offset in range(-2, 3):
            row = add(row, _WORD, start, end)
            if abs(offset) < 2:
                row = add(row, _SHAPE, shapes[form], shapes[form + 1])
            if abs(offset) == 1:
                row = add(row, _SUFFIX, max(end - 2, start), end)
            elif offset == 0:
                row = add(row, _BIAS, 0, 0)
                row = add(row, _STEM, start, min(start + 6, end))
                row = add(row, _LENGTH, lengths[form], lengths[form + 1])
                for size in range(1, min(end - start, 5) + 1):
                    row = add(row, _PREFIX, start, start + size)
                for size in range(1, min(end - start, 6) + 1):
                    row = add(row, _SUFFIX, end - size, end)
                for size in (2, 3):
                    for i in range(start + 1, min(end - 1, start + 1 + _MAX_INNER) - size + 1):
                        if not _occurs_before(codes, start + 1, i, size):
                            row = add(row, _INNER, i, i + size)
            starts[5 * form + offset + 3] = row
    return bounds[:row], starts


@inlined
def _occurs_before(codes: np.ndarray, first: int, start: int, size: int) -> bool:
    for earlier in range(first, start):
        same = 0
        while same < size and codes[earlier + same] == codes[start + same]:
            same += 1
        if same == size:
            return True
    return False
