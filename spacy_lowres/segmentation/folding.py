"""One spelling for the characters that differ only in how a word was typed."""

from collections.abc import Iterable

from ..core.memo import Memo
from ..core.spelling import spelling_key
from .characters import fold_case


class Folding:
    """Gives a text in lowercase, with one character for all that share a spelling key.

    Every character keeps its offset.

    alphabet: the characters that a model's features are spelled with. These stay as they are,
        and stand for the others with their key.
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
