"""The ways in which one word can be typed: capitals, look-alike marks and invisible characters."""

import re
import unicodedata

# It parts words as a space does, so it is no part of a word.
ZERO_WIDTH_SPACE = "\u200b"
# They cannot be seen either, but they shape the letters around them. Persian, Mongolian and the
# scripts of India spell with them, so a word keeps them unless a corpus has it without.
JOINERS = "\u200c\u200d\u180b\u180c\u180d\u180e\u180f"
# Characters that say how to break lines, which way text runs or which glyph to show. They are
# Unicode's default ignorable code points, less those above and the Hangul fillers.
INVISIBLE = re.compile(
    "[\u00ad\u034f\u061c\u17b4\u17b5\u200e\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff"
    "\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)

# Punctuation that keyboards and word processors put for one another, with its ASCII form.
LOOK_ALIKES = {
    **dict.fromkeys("\u2018\u2019\u201b\u2032\u00b4`\uff07", "'"),
    **dict.fromkeys("\u201c\u201d\u201e\u201f\u2033\u00ab\u00bb\uff02", '"'),
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2212\ufe63\uff0d", "-"),
}
_TO_ASCII = str.maketrans(LOOK_ALIKES)
# These stand for one another only once words are cut: the letters that look like an apostrophe
# never end a word, and a long dash never joins one.
_TO_KEY = str.maketrans(
    LOOK_ALIKES
    | dict.fromkeys("\u02b9\u02bb\u02bc\ua78c", "'")
    | dict.fromkeys("\u2014\u2015", "-")
    | dict.fromkeys(JOINERS + "\u0640", "")  # The last stretches Arabic letters to fill a line.
    | {"\u2026": "...", "\u0131": "i"}
)


def visible(word: str) -> str:
    """The word in NFC, without its invisible characters. It may be empty."""
    if word.isascii():
        return word
    return unicodedata.normalize("NFC", INVISIBLE.sub("", word).replace(ZERO_WIDTH_SPACE, ""))


def plain_punctuation(text: str) -> str:
    """The text with each look-alike in its ASCII form. Every character keeps its offset."""
    return text.translate(_TO_ASCII)


def spelling_key(word: str) -> str:
    """A string that is the same for every way of typing the word.

    `I` is the capital of `i` in some languages and of dotless `ı` in others, so these meet. Two
    different words may therefore share a key.
    """
    if word.isascii():
        return word.lower().replace("`", "'")
    folded = visible(word).casefold().translate(_TO_KEY).replace("i\u0307", "i")
    return unicodedata.normalize("NFC", folded)
