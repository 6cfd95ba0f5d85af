"""Separate typed words from the punctuation that touches them.

Practical orthographies use some marks as letters: an apostrophe or `?` for a glottal stop, `:` for
length and `!` for a click. Only the sentence and its morphemes decide which is meant, so no record
affects how another is read. When in doubt the mark stays on, since cutting off a letter is worse.
"""

import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby

from .morphemes import BOUNDARIES, GAP, split_morphemes

_APOSTROPHES = "'‘’"
_MAY_BE_LETTERS = "?:!"
# Hyphens, transcribers' signs, and the marks that Hebrew, Tibetan and Armenian spell words with.
_PART_OF_WORDS = "-‐‑_*#@&%/\\·־׳״་՚՛՜՞"
_BEFORE_LETTER = re.compile(r"[?:!](?=[^\W\d_])")
_OPENING_MARKS = {"?": "¿", "!": "¡"}
_CLOSING_QUOTES = tuple('"”“»«')
_ZERO_MORPHEMES = ("0", "Ø", "ø", "∅")
_ABBREVIATION = re.compile(r"([^\W\d_]{1,2}\.){2,}")


def _is_mark(character: str) -> bool:
    return unicodedata.category(character)[0] == "P" and character not in _PART_OF_WORDS


def _core(word: str) -> tuple[int, int]:
    """The span of a word without the marks at its edges. It is empty if there are only marks."""
    start, end = 0, len(word)
    while start < end and _is_mark(word[start]):
        start += 1
    while start < end and _is_mark(word[end - 1]):
        end -= 1
    return start, end


def _count(marks: str, text: str) -> int:
    return sum(map(text.count, marks))


def _open_brackets(text: str) -> int:
    categories = list(map(unicodedata.category, text))
    return categories.count("Ps") - categories.count("Pe")


def word_spans(words: Sequence[str], morphemes: Sequence[str]) -> list[tuple[int, int]]:
    """The span of each word without its punctuation. A word's `morphemes` may be blank."""
    cores = [(0, len(word)) if word.isalnum() else _core(word) for word in words]
    if all(core == (0, len(word)) for core, word in zip(cores, words, strict=True)):
        return cores
    # Placeholders such as `???` do not count as an analysis.
    morphemes = [own.replace("???", "") if any(map(str.isalnum, own)) else "" for own in morphemes]
    letters = set(_BEFORE_LETTER.findall(" ".join([*words, *morphemes])))
    openers, closers = _quotations(words, cores, morphemes)
    spans = []
    opened: set[str] = set()
    for i, (word, (start, end), own) in enumerate(zip(words, cores, morphemes, strict=True)):
        opened.update(mark for mark, first in _OPENING_MARKS.items() if first in word)
        if start == end:
            spans.append((0, len(word)))
            continue
        while start and _starts_word(word[start - 1 : end], is_quoted=i in openers):
            start -= 1
        last = max(map(word.rfind, _APOSTROPHES)) if i in closers else len(word)
        is_last = i + 1 == len(words)
        while end < last:
            text, rest = word[start : end + 1], word[end + 1 :]
            if (mark := text[-1]) in _MAY_BE_LETTERS:
                is_expected = mark in opened or _ends_sentence(mark, rest, is_last=is_last)
                is_letter = mark in letters and text[-2] != mark
                if _is_punctuation(text, own, is_likely=is_expected and not is_letter):
                    break
            elif not _ends_word(text, rest, own, is_last=is_last):
                break
            end += 1
        opened.difference_update(word[end:])
        spans.append((start, end))
    return spans


def _starts_word(text: str, *, is_quoted: bool) -> bool:
    """Whether the mark at the start of `text` is part of the word."""
    mark = text[0]
    if mark in _APOSTROPHES:
        return not is_quoted
    if mark in _MAY_BE_LETTERS:
        return True  # As punctuation this mark never starts a word, so here it is a letter.
    return unicodedata.category(mark) == "Ps" and _open_brackets(text) <= 0


def _ends_sentence(mark: str, rest: str, *, is_last: bool) -> bool:
    """Whether a `?` or `!` stands where a sentence or a quotation ends. `rest` comes after it."""
    if mark == ":" or rest in (".", ",", ";"):
        return False
    return is_last or rest.lstrip("?!").startswith(_CLOSING_QUOTES)


def _spelling(text: str) -> str:
    """The letters of a word or of its morphemes, with the marks that may be letters."""
    parts = (part for part in split_morphemes(text)[0] if part not in _ZERO_MORPHEMES)
    return "".join(
        letter
        for letter in unicodedata.normalize("NFD", "".join(parts).casefold())
        if letter in _APOSTROPHES + _MAY_BE_LETTERS or not (_is_mark(letter) or letter in "-=")
    )


def _is_punctuation(text: str, morphemes: str, *, is_likely: bool) -> bool:
    """Whether the final `?`, `:` or `!` is punctuation. Its position suggests `is_likely`."""
    if text.count(text[-1]) <= morphemes.count(text[-1]):
        return False
    if not any(map(str.isalpha, text)):
        return True
    if not morphemes or morphemes.endswith((GAP, *BOUNDARIES)):  # The word's end is not analysed.
        return is_likely
    word, spelled = _spelling(text[:-1]), _spelling(morphemes)
    if word == spelled:
        return True
    # The morphemes may spell the same sound otherwise: `ma:` is `ma-a`, and `ka?` is `kaq`.
    if spelled.startswith(word) or spelled[:-1].endswith(word[-2:]):
        return False
    return is_likely or word[-3:] == spelled[-3:]


def _ends_word(text: str, rest: str, morphemes: str, *, is_last: bool) -> bool:
    """Whether the mark at the end of `text` is part of the word. `rest` comes after it."""
    mark = text[-1]
    if mark in _APOSTROPHES:
        return True
    if mark == ".":
        is_analysed_so = morphemes.endswith(".") and not is_last and not rest.startswith(".")
        return is_analysed_so or bool(_ABBREVIATION.fullmatch(text))
    return unicodedata.category(mark) == "Pe" and _open_brackets(text) >= 0


def _quotations(
    words: Sequence[str], cores: Sequence[tuple[int, int]], morphemes: Sequence[str]
) -> tuple[set[int], set[int]]:
    """The indices of the words whose apostrophe opens a quotation, and of those closing one.

    Quotation marks come in pairs, and are absent from the morphemes. If there are no morphemes, the
    pair must be `‘` and `’`, or the closing mark must follow other punctuation.
    """
    openers, closers, opened = set(), set(), None
    for i, (word, (start, end), own) in enumerate(zip(words, cores, morphemes, strict=True)):
        if start == end or _count(_APOSTROPHES, word) <= _count(_APOSTROPHES, own):
            continue
        if opened is None and start and word[start - 1] in _APOSTROPHES:
            opened = i, word[start - 1]
        marks = word[end:]
        if opened and _count(_APOSTROPHES, marks):
            is_outside = marks[-1] in _APOSTROPHES and marks.strip(_APOSTROPHES + _MAY_BE_LETTERS)
            if is_outside or (own and morphemes[opened[0]]) or (opened[1] == "‘" and "’" in marks):
                openers.add(opened[0])
                closers.add(i)
                opened = None
    return openers, closers


def listed_span(word: str, span: tuple[int, int], listed: Sequence[str]) -> tuple[int, int]:
    """The span of the longest listed word that differs from `word` only by marks, or `span`."""
    start, end = _core(word)
    for whole in sorted(listed, key=len, reverse=True) if start < end else ():
        if 0 <= (at := word.find(whole)) <= start and at + len(whole) >= end:
            return at, at + len(whole)
    return span


def parted(word: str, span: tuple[int, int]) -> tuple[list[str], int]:
    """Split a word into itself and the marks around it. Also return its index among them."""
    start, end = span
    if end - start == len(word):
        return [word], 0
    before = ["".join(run) for _, run in groupby(word[:start])]
    after = ["".join(run) for _, run in groupby(word[end:])]
    return [*before, word[start:end], *after], len(before)


def can_touch(pieces: Sequence[str], place: int) -> bool:
    """Whether a word and its marks, written without spaces, would be split the same again."""
    text, word = "".join(pieces), pieces[place]
    return len(pieces) == 1 or parted(text, word_spans([text], [word])[0]) == (list(pieces), place)


def split_text(text: str) -> list[str]:
    """The words and punctuation of a sentence that has no analysis."""
    words = text.split()
    spans = word_spans(words, [""] * len(words))
    return [form for pieces, _ in map(parted, words, spans) for form in pieces]


def touches_next(text: str, forms: list[str]) -> list[bool]:
    """Whether each word touches the next in the running text. None does if they misspell it."""
    end, touches = 0, []
    for form in forms:
        end += text[end : end + 1] == " "
        if not text.startswith(form, end):
            return [False] * len(forms)
        end += len(form)
        touches.append(text[end : end + 1] not in (" ", ""))
    return touches
