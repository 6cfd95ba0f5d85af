"""Give a word the apostrophes, quotes, hyphens and joiners that a corpus writes."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cached_property
from itertools import chain, permutations

from ..spelling import INVISIBLE, VARIANTS, ZERO_WIDTH_SPACE, cased_key, visible
from ..words import has_alphanumeric

_OPENING, _CLOSING = "Pi", "Pf"
_MARKS = "".join(VARIANTS) + "'\"- "
_MARK = re.compile(f"[{re.escape(_MARKS)}]")
# Pairs of letters that differ from one keyboard to another: yeh, kaf, and comma or cedilla.
_TWIN_LETTERS = ("\u064a\u06cc", "\u0643\u06a9", "şș", "ŞȘ", "ţț", "ŢȚ")
# Ligatures, the shaped forms of Arabic letters and wide letters, as text copied from a PDF has.
_GLYPHS = "\ufb00-\ufb17\ufb50-\ufdc7\ufe80-\ufefc\uff10-\uff19\uff21-\uff3a\uff41-\uff5a"
_GLYPH = re.compile(f"[{_GLYPHS}]")


class Marks:
    """Learns from a corpus's word counts which of several look-alike marks it writes.

    Inside words, all look-alikes become the commonest one. A token of punctuation that the corpus
    has stays as it is, since a corpus may tell opening quotes from closing ones, or two dashes.
    """

    def __init__(self, counts: Mapping[str, int]) -> None:
        in_words: Counter[str] = Counter()
        self._punctuation: dict[str, list[str]] = defaultdict(list)
        self._joined: dict[str, str] = {}
        for form, count in Counter(counts).most_common():
            if not has_alphanumeric(form):
                self._punctuation[cased_key(form)].append(form)
            elif marks := _MARK.findall(form):
                in_words.update(dict.fromkeys(marks, count))
        usual = {VARIANTS.get(mark, mark): mark for mark, _ in in_words.most_common()[::-1]}
        table = {}
        for mark in _MARKS:
            plain = VARIANTS.get(mark, mark)
            if not plain:
                table[mark] = mark if mark in in_words else ""
            elif mark.isalpha():  # An alphabet may have two such letters, for different sounds.
                table[mark] = mark if mark in in_words else usual.get(plain, mark)
            else:
                table[mark] = usual.get(plain, plain)
        self._alphabet = set("".join(counts))
        absent = ""
        for letter, twin in chain.from_iterable(map(permutations, _TWIN_LETTERS)):
            if letter not in self._alphabet and twin in self._alphabet:
                table[letter], absent = twin, absent + letter
        self._table = str.maketrans(table)
        self._doubtful = re.compile(
            f"[{re.escape(_MARKS)}{absent}{_GLYPHS}{ZERO_WIDTH_SPACE}]|{INVISIBLE.pattern}"
        )
        self._joiners = str.maketrans({mark: "" for mark in in_words if VARIANTS.get(mark) == ""})
        if self._joiners:
            for form, _ in Counter(counts).most_common():
                word = visible(form).translate(self._table)
                self._joined.setdefault(word.translate(self._joiners), word)

    def restore(self, form: str) -> str:
        """Return the form in NFC, with the corpus's marks and nothing invisible. Never empty."""
        if not has_alphanumeric(form):
            return self._restore_punctuation(form)
        if not self._doubtful.search(form):
            return self._joined.get(form, form)
        word = _GLYPH.sub(self._letters, visible(form)).translate(self._table)
        word = self._joined.get(word.translate(self._joiners), word)
        return unicodedata.normalize("NFC", word) or form

    def _letters(self, glyph: re.Match[str]) -> str:
        return glyph[0] if glyph[0] in self._alphabet else unicodedata.normalize("NFKC", glyph[0])

    def _restore_punctuation(self, form: str) -> str:
        known = self._punctuation.get(cased_key(form), [])
        if form in known:
            return form
        form = visible(form) or form
        if form in known or not known:
            return form
        side = unicodedata.category(form[0])
        return next((other for other in known if unicodedata.category(other[0]) == side), known[0])

    @cached_property
    def kept_apart(self) -> frozenset[str]:
        """The punctuation tokens that the corpus distinguishes from a look-alike."""
        groups = self._punctuation.values()
        return frozenset(form for forms in groups if len(forms) > 1 for form in forms)

    @cached_property
    def quotes(self) -> tuple[str, str] | None:
        """The opening and closing quotes, if the corpus has those and no straight ones."""
        known = self._punctuation.get('"', [])
        sides = {unicodedata.category(form[0]): form for form in reversed(known)}
        if '"' in known or not {_OPENING, _CLOSING} <= sides.keys():
            return None
        return sides[_OPENING], sides[_CLOSING]
