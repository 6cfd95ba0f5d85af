"""The ways in which one word can be typed: capitals, look-alike marks and invisible characters."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

# This separates words as a space does, so it never belongs to a word.
ZERO_WIDTH_SPACE = "\u200b"
# Joiners are invisible too, but they shape the letters around them. Persian, Mongolian and the
# scripts of India spell with them, so a word keeps them unless a corpus has it without.
JOINERS = "\u200c\u200d\u180b\u180c\u180d\u180e\u180f"
# Characters that say how to break lines, which way text runs or which glyph to show. They are
# Unicode's default ignorable code points, less those above and the Hangul fillers.
INVISIBLE = re.compile(
    "[\u00ad\u034f\u061c\u17b4\u17b5\u200e\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff"
    "\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)

# Punctuation that keyboards and word processors substitute for one another, with its ASCII form.
LOOK_ALIKES = {
    **dict.fromkeys("\u2018\u2019\u201b\u2032\u00b4`\uff07\u05f3", "'"),
    **dict.fromkeys("\u201c\u201d\u201e\u201f\u2033\u00ab\u00bb\uff02\u05f4", '"'),
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2212\ufe63\uff0d\u05be", "-"),
}
_TO_ASCII = str.maketrans(LOOK_ALIKES)
# The further variants are safe to replace only after tokenization: a letter that looks like an
# apostrophe never ends a word, and a long dash never joins one. A tatweel only stretches letters.
VARIANTS = (
    LOOK_ALIKES
    | dict.fromkeys("\u02b9\u02bb\u02bc\ua78c", "'")
    | dict.fromkeys("\u2014\u2015", "-")
    | dict.fromkeys(JOINERS + "\u0640", "")
    | dict.fromkeys("\u00a0\u2009\u202f", " ")
    | {"\u2026": "..."}
)
_WITHOUT_VARIANTS = str.maketrans(VARIANTS)
# An alphabet is dotless above this ratio of `ı` and `İ` to `i`, which a few names cannot reach.
_DOTLESS_SHARE = 0.03


def visible(word: str) -> str:
    """The word in NFC, without its invisible characters. It may be empty."""
    if word.isascii():
        return word
    return unicodedata.normalize("NFC", INVISIBLE.sub("", word).replace(ZERO_WIDTH_SPACE, ""))


def plain_punctuation(text: str) -> str:
    """The text with each look-alike in its ASCII form. Every character keeps its offset."""
    return text.translate(_TO_ASCII)


def cased_key(word: str) -> str:
    """A string that is the same for all ways of typing the word that agree on its capitals."""
    return word.replace("`", "'") if word.isascii() else visible(word).translate(_WITHOUT_VARIANTS)


def spelling_key(word: str) -> str:
    """A string that is the same for every way of typing the word.

    `I` is the capital of `i` in some languages and of dotless `ı` in others, so these meet. Two
    different words may therefore share a key.
    """
    folded = cased_key(word.casefold()).replace("ı", "i").replace("i\u0307", "i")
    return unicodedata.normalize("NFC", folded)


class Casing(NamedTuple):
    """How an alphabet pairs its small and capital letters.

    dotless: whether `I` goes with `ı` and `İ` with `i`.
    """

    dotless: bool = False

    @classmethod
    def of(cls, words: Iterable[str]) -> "Casing":
        text = "".join(words)
        return cls(text.count("ı") + text.count("İ") > _DOTLESS_SHARE * text.count("i"))

    def lower(self, word: str) -> str:
        """Lowercase a word and keep its length, which `str.lower` does not always do."""
        return (word.replace("I", "ı") if self.dotless else word).replace("İ", "i").lower()

    def upper(self, word: str) -> str:
        return (word.replace("i", "İ") if self.dotless else word).upper()

    def capitalize(self, word: str) -> str:
        """The word with a capital first letter, and the rest as it is."""
        for i, character in enumerate(word):
            if character.isupper() or character.islower():
                return word[:i] + self.upper(character).title() + word[i + 1 :]
        return word
