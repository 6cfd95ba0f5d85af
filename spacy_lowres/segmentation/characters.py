"""What Unicode says about each character, as arrays that compiled loops can read.

A *unit* is a character with the marks that follow it, or a run of whitespace. No boundary falls
inside one, and composed and decomposed text have the same units.
"""

import re
import sys
import unicodedata
import zlib
from collections.abc import Sequence

import numpy as np

from ..core.compiled import compiled
from ..core.hashing import mix
from ..core.spelling import plain_punctuation
from ..core.words import offsets_of

# The columns of a character's description. FOLDED is the character in lowercase, with all digits as
# 0. For a letter, SYMBOL is its script and SHAPE its case; for others, both are the character.
FLAGS, FOLDED, SYMBOL, SHAPE = range(4)

SPACE, MARK, LETTER, DIGIT, PUNCTUATION = 1, 2, 4, 8, 16
UNSPACED = 32  # A letter of a script that is written without spaces between words.
IN_WORDS, IN_NUMBERS = 64, 128  # Punctuation that usually joins what stands on both sides of it.
OPENING, CLOSING = 256, 512  # A straight quote is both.
TERMINAL = 1024
DOT = 2048  # It may end an abbreviation as well as a sentence.
PAUSE = 4096  # A comma or the like, with which no sentence starts.
ALPHANUMERIC = LETTER | DIGIT

# The blank line between paragraphs, which no word and no sentence crosses.
PARAGRAPH_BREAK = re.compile(r"\n[^\S\n]*\n|\r[^\S\r\n]*\r|\u2029")

_UNSPACED_SCRIPTS = {
    *("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "YI", "THAI", "LAO", "KHMER", "MYANMAR"),
    *("TIBETAN", "TAI", "JAVANESE", "BALINESE"),
}
# Not marks by category, though they compose with the character before them or modify it.
_MARK_NAMES = ("HANGUL JUNGSEONG", "HANGUL JONGSEONG", "KIRAT RAI VOWEL", "EMOJI MODIFIER")
_TERMINAL_NAME = re.compile(
    "(?<!INVERTED )(FULL STOP|QUESTION MARK|EXCLAMATION MARK|DANDA|MARK SHAD|SIGN KHAN"
    "|SIGN SECTION|PARAGRAPH SEPARATOR|HORIZONTAL ELLIPSIS|INTERROBANG|END OF (TEXT MARK|PARAGRAPH)"
    "|PHILIPPINE DOUBLE|SIGN (SAT)?KAAN|CARIK PAREREN|TA-ROL|MUCAAD|SIGN SHYA|PADA LUNGSI"
    "|CHEIKHEI|AHANG KHUDAM)"
)
_PAUSE_NAME = re.compile(r"\b(COMMA|SEMICOLON|COLON)$")
# Symbols and punctuation that Unicode's rules for words count as letters: Armenian's marks of
# intonation, which stand on the stressed syllable, and phoneticians' marks of tone and length.
_SPELLING_MARK = re.compile(
    "[\u055a-\u055c\u055e\u055f\u02c2-\u02d7\u02de-\u02ff\ua708-\ua721\ua789\ua78a]"
)
# These share a SYMBOL with their ASCII form, so that what is learned about one carries over.
_LOOK_ALIKES = {"‐": "-", "‑": "-", "–": "-", "’": "'"}
_IRREGULAR_SPACE = re.compile(r"\s{2,}|[^\S ]")
_ZERO_WIDTH_JOINER = 0x200D

# Filled as characters are met. Rows that are never touched take no memory.
_TABLE = np.zeros((sys.maxunicode + 1, 4), dtype=np.int32)


def _description(character: str) -> tuple[int, int, int, int]:
    category, name = unicodedata.category(character), unicodedata.name(character, "")
    code = ord(character) or 1  # A zero would read as a row that is not filled yet.
    if character.isspace():
        return SPACE, ord(" "), ord("\n" if character == "\n" else " "), ord(" ")
    if category[0] == "M" or category == "Cf" or name.startswith(_MARK_NAMES):
        return MARK | LETTER, code, ord("x"), ord("x")
    if category == "Nd":
        return DIGIT, ord("0"), ord("0"), ord("0")
    if _SPELLING_MARK.match(character) and category != "Lm":
        return LETTER, code, code, ord("x")
    # Private-use and unassigned characters are most often the letters of a rare script.
    if category[0] in "LN" or category in ("Co", "Cn"):
        script = re.split("[ -]", name.removeprefix("HALFWIDTH ").removeprefix("FULLWIDTH "))[0]
        flags = LETTER | UNSPACED * (script in _UNSPACED_SCRIPTS)
        shape = "A" if character.istitle() else "a" if character.islower() else "x"
        return flags, ord(character.lower()[0]), -1 - zlib.crc32(script.encode()) // 2, ord(shape)
    flags = (
        PUNCTUATION
        | IN_WORDS * (plain_punctuation(character) in "-'._@&·־׳״་֊‧⸗")
        | IN_NUMBERS * (character in ",:/٫٬")
        | OPENING * (category in ("Ps", "Pi") or character in "\"'¿¡")
        | CLOSING * (category in ("Pe", "Pf") or character in "\"'")
        | TERMINAL * bool(_TERMINAL_NAME.search(name))
        | DOT * (character in ".．…")
        | PAUSE * bool(_PAUSE_NAME.search(name))
    )
    if name.startswith("REGIONAL INDICATOR"):  # Two of these make a flag.
        return flags, code, 0x1F1E6, code
    symbol = ord(_LOOK_ALIKES.get(character, character)) or 1
    return flags, code, symbol, symbol


def describe(text: str) -> np.ndarray:
    """(characters, 4) the FLAGS, FOLDED, SYMBOL and SHAPE of each character."""
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype=np.uint32)
    rows, is_complete = _look_up(_TABLE, codes)
    if is_complete:
        return rows
    for code in np.unique(codes[~rows.all(1)]).tolist():
        _TABLE[code] = _description(chr(code))
    return _TABLE[codes]


def flags_of(character: str) -> int:
    return int(_TABLE[ord(character), FLAGS]) or int(describe(character)[0, FLAGS])


@compiled
def _look_up(table: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, bool]:
    rows = np.empty((len(codes), 4), dtype=np.int32)
    is_complete = True
    for i in range(len(codes)):
        for column in range(4):
            rows[i, column] = table[codes[i], column]
            is_complete &= rows[i, column] != 0
    return rows, is_complete


@compiled
def unit_offsets(characters: np.ndarray) -> np.ndarray:
    """(units + 1,) where each unit starts, and where the last one ends."""
    offsets = np.empty(len(characters) + 1, dtype=np.int64)
    count = 0
    for i in range(len(characters)):
        flags = characters[i, FLAGS]
        if i == 0:
            continues = False
        elif characters[i - 1, FLAGS] & SPACE:
            continues = flags & SPACE != 0
        elif characters[i - 1, FOLDED] == _ZERO_WIDTH_JOINER and characters[i, FOLDED] > 0x25FF:
            continues = flags & (MARK | PUNCTUATION) != 0  # The next part of an emoji.
        else:
            continues = flags & MARK != 0
        if not continues:
            offsets[count] = i
            count += 1
    offsets[count] = len(characters)
    return offsets[: count + 1]


@compiled
def describe_units(characters: np.ndarray, offsets: np.ndarray, margin: int) -> np.ndarray:
    """(margin + units + margin, 4) the units' descriptions, between margins of whitespace."""
    units = np.empty((len(offsets) - 1 + 2 * margin, 4), dtype=np.int64)
    for row in range(len(units)):
        unit = row - margin
        if 0 <= unit < len(offsets) - 1:
            for column in range(4):
                units[row, column] = characters[offsets[unit], column]
            for i in range(offsets[unit] + 1, offsets[unit + 1]):
                units[row, FOLDED] = mix(units[row, FOLDED], characters[i, FOLDED])
        else:
            units[row, FLAGS] = SPACE
            units[row, FOLDED] = units[row, SYMBOL] = units[row, SHAPE] = ord(" ")
    return units


def canonical(text: str) -> str:
    """Normalize to NFC, with each run of whitespace as a space, or a newline between paragraphs."""
    if not text.isprintable() or "  " in text:
        text = _IRREGULAR_SPACE.sub(lambda run: " \n"[bool(PARAGRAPH_BREAK.search(run[0]))], text)
    return unicodedata.normalize("NFC", text)


def encode_folded(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Return the texts' FOLDED characters in one array, and the offsets (texts + 1,) of each."""
    return describe("".join(texts))[:, FOLDED].astype(np.int64), offsets_of(list(map(len, texts)))
