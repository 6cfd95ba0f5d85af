"""Find URLs, email addresses and HTML entities by rule, since a small corpus has too few."""

import re
from collections.abc import Iterator

import numpy as np

from .characters import ALPHANUMERIC, UNSPACED, flags_of

# An address that starts with neither a scheme nor `www.` is known by one of these.
_DOMAIN = r"(?:com|org|net|edu|gov|info|(?:ac|co|go|or)\.[a-z]{2})"
_HOST = rf"[a-z0-9-]+(?:\.[a-z0-9-]+)*?\.{_DOMAIN}"
_START = re.compile(
    rf"(?<![\w.+-])(?:(?P<web>(?:https?|ftp)://|www\.(?=\S)|{_HOST}(?:\.[a-z]{{2}})?(?![\w@+-]|\.\w))"
    r"|[\w.+-]+@[\w-]+(?:\.[\w-]+)+)|&(?:[a-z]{2,6}|#[0-9]{2,6});",
    re.ASCII | re.IGNORECASE,
)
# Every address has one of these, and they are much quicker to look for.
_SIGN = re.compile(rf"[.:@&](?:(?<=[@&])|//|(?i:{_DOMAIN}|(?<=www\.)))")
_IN_PATH, _AT_END = frozenset("_.~:/?#@!$&*+,;=%-"), frozenset("_/=#")


def is_address(token: str) -> bool:
    return next(_addresses(token), None) is not None


def join_addresses(text: str, spans: np.ndarray) -> np.ndarray:
    """Merge the tokens of each address. `spans` (2, tokens) holds their starts and ends."""
    if not _SIGN.search(text):
        return spans
    joined = np.zeros(spans.shape[1] + 1, dtype=bool)
    for start, end in _addresses(text):
        first, after = np.searchsorted(spans[0], [start + 1, end])
        joined[first:after] = True
    return np.stack([spans[0, ~joined[:-1]], spans[1, ~joined[1:]]])


def _addresses(text: str) -> Iterator[tuple[int, int]]:
    end = 0
    while match := _START.search(text, end):
        has_path = match["web"] and (match[0][-1] in "./" or text.startswith("/", match.end()))
        end = _end_of_path(text, match.end()) if has_path else match.end()
        yield match.start(), end


def _end_of_path(text: str, start: int) -> int:
    """Find where a URL's path ends, leaving final punctuation to the sentence.

    A path may hold brackets in pairs, and letters of any script that is written with spaces.
    """
    end, is_open = start, False
    for i in range(start, len(text)):
        character, flags = text[i], flags_of(text[i])
        if character == "()"[is_open]:
            is_open = not is_open
        elif (not flags & ALPHANUMERIC or flags & UNSPACED) and character not in _IN_PATH:
            break
        if not is_open and (flags & ALPHANUMERIC or character in _AT_END or character == ")"):
            end = i + 1
    return end
