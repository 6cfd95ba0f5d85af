"""Map the characters that differ only in how a text was typed to those that a model knows.

`core.orthography` does the same for whole words. Here the words are not yet known, so each
character is replaced by exactly one, and offsets in the text stay valid.
"""

import re
from collections.abc import Iterable

import numpy as np

from ..core.compiled import compiled
from ..core.hashing import build_table, find, mix
from ..core.memo import Memo
from ..core.spelling import LOOK_ALIKES, VARIANTS, Casing, spelling_key
from .characters import LETTER, flags_of

_APOSTROPHE_LETTERS = [mark for mark, plain in VARIANTS.items() if plain == "'" and mark.isalpha()]
# The ASCII forms come first, so they are chosen where the corpus has no mark of that sort.
_MARKS = [*dict.fromkeys(LOOK_ALIKES.values()), *LOOK_ALIKES, *_APOSTROPHE_LETTERS]

# Unlike `str.lower`, this keeps the length of the text.
fold_case = Casing().lower


class Folding:
    """Lowercases a text, and writes one character for all those that share a spelling key.

    alphabet: the characters in a model's features. These stay, and replace others with their key.
    """

    def __init__(self, alphabet: Iterable[str] = ()) -> None:
        self._alphabet = set(alphabet)
        self._usual = {spelling_key(letter): letter for letter in sorted(self._alphabet)[::-1]}
        self._table = Memo(self._fold)

    def __call__(self, text: str) -> str:
        return fold_case(text).translate(self._table)

    def _fold(self, code: int) -> str:
        character = chr(code)
        key = spelling_key(character)
        if character in self._alphabet or len(key) != 1:
            return character
        return self._usual.get(key, key)


fold = Folding()


class LookAlikes:
    """Replaces each apostrophe, quote or hyphen that a corpus lacks with its usual look-alike.

    A mark that the corpus has is left alone, since a corpus may distinguish two that look alike.

    lexicon: the keys of the corpus's tokens and of all their prefixes.
    """

    def __init__(self, lexicon: np.ndarray) -> None:
        table = build_table(lexicon)
        uses = {mark: _count_uses(lexicon, table, ord(mark)) for mark in _MARKS}
        ranked = sorted(_MARKS, key=lambda mark: -uses[mark])
        usual = {spelling_key(mark): mark for mark in reversed(ranked)}
        lacking = [mark for mark in _MARKS if not uses[mark] and mark not in usual.values()]
        self._usual = {mark: usual[spelling_key(mark)] for mark in lacking}
        self._lacking = re.compile(f"[{re.escape(''.join(lacking))}]" if lacking else "(?!)")

    def as_in_corpus(self, text: str) -> str:
        """Return the text with the corpus's marks."""
        return self._lacking.sub(self._replacement, text)

    def _replacement(self, match: re.Match[str]) -> str:
        mark, usual = match[0], self._usual[match[0]]
        beside = match.string[max(match.start() - 1, 0) : match.end() + 1]
        n_letters = sum(bool(flags_of(character) & LETTER) for character in beside)
        if mark in _APOSTROPHE_LETTERS:  # As punctuation, it would drop off the end of its word.
            return usual if usual in _APOSTROPHE_LETTERS or n_letters == 3 else mark
        return usual if usual not in _APOSTROPHE_LETTERS or n_letters else mark


@compiled
def _count_uses(lexicon: np.ndarray, table: np.ndarray, code: int) -> int:
    """Count the prefixes that end in a character. Those longer than one character count twice."""
    count = 1 if find(table, mix(0, code)) >= 0 else 0
    for key in lexicon:
        count += 2 if find(table, mix(key, code)) >= 0 else 0
    return count
