"""Characters that the tokenizer ignores: invisible ones, and an editor's brackets in a word.

They are taken out before tokens are found. Each then goes back to the token that it touches.
"""

import re
from collections.abc import Collection, Iterator

from ..core.memo import Memo
from ..core.spelling import INVISIBLE, JOINERS, ZERO_WIDTH_SPACE
from .characters import LETTER, MARK, PUNCTUATION, UNSPACED, flags_of

# Editors mark restored, damaged and deleted letters with these. Such a stretch may span words.
_EDITORS_OPENING, _EDITORS_CLOSING = "[{⟦〚⟨〈〈⸢⸤⌈⌊˹", "]}⟧〛⟩〉〉⸣⸥⌉⌋˺"
# These have other uses too, so they count only as a pair within one word.
_COMMON_OPENING, _COMMON_CLOSING = "(<", ")>"
OPENING_BRACKETS = _EDITORS_OPENING + _COMMON_OPENING
_CLOSING_BRACKETS = _EDITORS_CLOSING + _COMMON_CLOSING

# One class of characters is much quicker to search for than two.
_UNSEEN = re.compile(INVISIBLE.pattern.replace("[", f"[{JOINERS}", 1))
_JOINERS = re.compile(f"[{JOINERS}]+")
_BLANK = re.compile(rf"(?:{INVISIBLE.pattern}|[\s{JOINERS}{ZERO_WIDTH_SPACE}])*+")
_TOUCHING_BRACKET = re.compile(
    rf"[{re.escape(OPENING_BRACKETS + _CLOSING_BRACKETS)}]"
    rf"(?:(?<=\S[{re.escape(OPENING_BRACKETS)}])|(?<=[{re.escape(_CLOSING_BRACKETS)}])[^\s.,;:])"
)
# These match a text's outline (see `_outline`). A lacuna such as `[...]` counts as one piece.
_LACUNA = r"\[[.-]{1,40}\]"
_WORD = re.compile(rf"(?:{_LACUNA}|\(a+\)|[a\[\]-])+")
_BRACKET = re.compile(rf"{_LACUNA}|[()\[\]]")
# How many marks may stand between a joiner and its letter.
_MAX_MARKS = 16
_NON_JOINER, _JOINER = "\u200c\u200d"


def _outline(code: int) -> str:
    """Reduce a character to its role: `a` for a letter, an ASCII mark, or else a space."""
    character = chr(code)
    roles = {
        "[": _EDITORS_OPENING,
        "]": _EDITORS_CLOSING,
        "(": _COMMON_OPENING,
        ")": _COMMON_CLOSING,
        ".": ".…",
        "-": "-‐‑–'’",
    }
    is_letter = flags_of(character) & (LETTER | UNSPACED) == LETTER
    return next((role for role in roles if character in roles[role]), " a"[is_letter])


_OUTLINE = Memo(_outline)


def invisible_offsets(text: str) -> list[int]:
    """Find the invisible characters that are no part of spelling, except zero-width spaces."""
    if text.isascii() or not _UNSEEN.search(text):
        return []
    offsets = [match.start() for match in INVISIBLE.finditer(text)]
    for match in _JOINERS.finditer(text):
        if not _joins(text, *match.span()):
            offsets += range(*match.span())
    return sorted(offsets)


def _joins(text: str, start: int, end: int) -> bool:
    """Whether the joiners at `start:end` are spelling, as in emoji and scripts without case."""
    previous = reversed(text[max(start - _MAX_MARKS, 0) : start].rpartition(ZERO_WIDTH_SPACE)[2])
    before = next((character for character in previous if not flags_of(character) & MARK), " ")
    after = text[end : end + 1] or " "
    if flags_of(after) & PUNCTUATION and after > "\u25ff" and text[start:end] == _JOINER:
        return before > "\u25ff"
    is_at_end = not flags_of(after) & LETTER
    is_letter = flags_of(before) & LETTER and before.lower() == before.upper()
    return bool(is_letter) and not (is_at_end and text[start] == _NON_JOINER)


def as_seen(text: str) -> str:
    """The text without its invisible characters, and with a space for each zero-width one."""
    return without(text, invisible_offsets(text)).replace(ZERO_WIDTH_SPACE, " ")


def is_blank(text: str) -> bool:
    """Whether a text has only whitespace and invisible characters."""
    return _BLANK.fullmatch(text) is not None


def has_unseen_space(word: str) -> bool:
    """Whether a word ends in a zero-width space that stands for an ordinary one.

    In a script without spaces it does not: there an ordinary space is a stronger break.
    """
    return word.endswith(ZERO_WIDTH_SPACE) and not flags_of(word[0]) & UNSPACED


def without(text: str, offsets: list[int]) -> str:
    """The text less the characters at those offsets, which are in order."""
    bounds = zip([-1, *offsets], [*offsets, len(text)], strict=True)
    return "".join([text[before + 1 : after] for before, after in bounds])


def bracket_offsets(text: str, split_off: Collection[str]) -> list[int]:
    """Find the brackets in words such as `[kai]kuxi`, except the kinds that are `split_off`."""
    if not _TOUCHING_BRACKET.search(text):
        return []
    return sorted(
        offset
        for name, offsets in inner_brackets(text)
        if name not in split_off
        for offset in offsets
    )


def inner_brackets(text: str) -> Iterator[tuple[str, list[int]]]:
    """Yield the opening bracket and the offsets of each pair that has a bracket inside a word.

    A pair around a whole word is ordinary punctuation. One that spans words has one offset.
    """
    for word in _WORD.finditer(text.translate(_OUTLINE)):
        if word[0].strip("a-") and "a" in word[0]:
            for offsets in _inner_pairs(word[0]):
                first = text[word.start() + offsets[0]]
                closes = _CLOSING_BRACKETS.find(first)
                name = first if closes < 0 else OPENING_BRACKETS[closes]
                yield name, [word.start() + offset for offset in offsets]


def _inner_pairs(word: str) -> Iterator[list[int]]:
    """Yield the offsets of each inner pair and of each lacuna in a word's outline."""
    pairs: list[list[int]] = []
    unclosed: list[list[int]] = []
    first, last = word.index("a"), word.rindex("a")
    for match in _BRACKET.finditer(word):
        if len(match[0]) > 1:
            first, last = min(first, match.start()), max(last, match.end())
            yield list(range(*match.span()))
        elif match[0] in "])" and unclosed:
            unclosed.pop().append(match.start())
        else:
            pairs.append([match.start()])
            if match[0] in "[(":
                unclosed.append(pairs[-1])
    for pair in pairs:
        # Beside a hyphen, round brackets hold a word of their own: `(BI)-nya`.
        is_common = word[pair[0]] == "("
        if any(
            first < at < last and not (is_common and "-" in word[at - 1 : at + 2]) for at in pair
        ):
            yield pair
