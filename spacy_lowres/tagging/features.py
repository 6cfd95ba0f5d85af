"""What a CRF sees of a word and its neighbours."""

import unicodedata
from collections.abc import Sequence
from itertools import groupby

from ..memo import Memo
from .lexicon import Entry, Lexicon, entry_features


class FeatureSet:
    """Subclass this and register it under `spacy.registry.misc` to use features of your own.

    Most features depend on one word's spelling, and `describe` is called once for each distinct
    word and offset. Keep `combine` for the rest: it is called for every sentence.
    """

    offsets: Sequence[int] = (0,)

    def describe(self, form: str, offset: int) -> list[str]:
        """The features that `form` gives to the word `offset` places before it."""
        raise NotImplementedError

    def combine(self, forms: Sequence[str]) -> list[list[str]] | None:
        """For each word of a sentence, the features that depend on several words."""
        return None

    def describe_entry(self, entry: Entry, offset: int) -> list[str]:
        """As `describe`, from the lexicon if there is one: a word's own root and expected tags."""
        return [] if offset else entry_features(entry)


class WithLexicon(FeatureSet):
    """Another feature set, and what that makes of each word's entry in a lexicon."""

    def __init__(self, features: FeatureSet, lexicon: Lexicon) -> None:
        self.features, self.lexicon = features, lexicon
        self.offsets = features.offsets

    def describe(self, form: str, offset: int) -> list[str]:
        listed = self.features.describe_entry(self.lexicon[form], offset)
        return [*self.features.describe(form, offset), *listed]

    def combine(self, forms: Sequence[str]) -> list[list[str]] | None:
        return self.features.combine(forms)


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
    """Steimel et al. (2020), section 4.2.1.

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
    """Avinesh and Karthik (2007). The settings give each step of their ladder of features.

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
    """Our best: affixes, inner character n-grams and shape, and the neighbours' endings."""

    offsets = (-2, -1, 0, 1, 2)

    def describe(self, form: str, offset: int) -> list[str]:
        lower = form.lower()
        if abs(offset) == 2:
            return ["w=" + lower]
        if offset:
            return ["w=" + lower, "s=" + lower[-2:], "shape=" + shape(form)]
        inner = lower[1:-1][:20]
        return [
            "bias",
            "w=" + lower,
            "stem=" + lower[:6],
            "shape=" + shape(form),
            f"length={min(len(form), 10)}",
            *prefixes(lower, 5),
            *suffixes(lower, 6),
            *dict.fromkeys(
                "i=" + inner[i : i + n] for n in (2, 3) for i in range(len(inner) - n + 1)
            ),
        ]

    def describe_entry(self, entry: Entry, offset: int) -> list[str]:
        if abs(offset) == 2:
            return []
        together = "expected=" + " ".join(entry.tags)
        return [together] if offset else [together, *entry_features(entry)]
