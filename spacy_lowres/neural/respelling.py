"""Drop the diacritics that keep a corpus's words apart from those that a donor or an encoder has.

Scholarly transcriptions mark distinctions that a modern spelling has lost.
"""

import unicodedata
from collections import Counter
from collections.abc import Callable

from ..core.words import Words

# A letter belongs to one text alone if it is this many times commoner there.
_LOPSIDED = 20
# A tokenizer does not know a letter if, each time, doing without it saves this many pieces.
_PIECES_SAVED = 0.5
_DIACRITICS, _MODIFIER_LETTERS = range(0x300, 0x370), range(0x2B0, 0x300)


def plain(letter: str) -> str:
    parts = unicodedata.normalize("NFD", letter)
    kept = (p for p in parts if ord(p) not in _DIACRITICS and ord(p) not in _MODIFIER_LETTERS)
    return unicodedata.normalize("NFC", "".join(kept))


def familiar_spelling(corpus: Words, count_pieces: Callable[[list[str]], int]) -> dict[str, str]:
    """The plain letter for each that a subword tokenizer has to cut its words up for."""
    table: dict[str, str] = {}
    forms = corpus.forms.tolist()
    for letter, count in Counter("".join(forms).lower()).most_common():
        if plain(letter) != letter:
            some = respell([form for form in forms if letter in form.lower()], table)
            saved = count_pieces(some) - count_pieces(respell(some, {letter: plain(letter)}))
            if saved > _PIECES_SAVED * count:
                table[letter] = plain(letter)
    return table


def common_spelling(corpus: Words, donor: Words) -> dict[str, str]:
    """The plain letter for each with diacritics that one text uses and the other does not."""
    ours, theirs = (Counter("".join(words.forms).lower()) for words in (corpus, donor))
    table = {}
    for letter in sorted(ours | theirs):
        low, high = sorted(counts[letter] / counts.total() for counts in (ours, theirs))
        if high > _LOPSIDED * low and plain(letter) != letter:
            table[letter] = plain(letter)
    return table


def respell(forms: list[str], table: dict[str, str]) -> list[str]:
    if not table:
        return forms
    capitals = {a.upper(): b.upper() for a, b in table.items() if len(a.upper()) == 1}
    letters = str.maketrans(capitals | table)
    return [form.translate(letters) or form for form in forms]
