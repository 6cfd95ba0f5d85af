"""Drop the diacritics that keep a corpus's words from matching a donor's or a transformer's.

Scholarly transcriptions mark distinctions that a modern spelling has lost.
"""

import unicodedata
from collections import Counter
from collections.abc import Callable

from ..core.words import Words

# A letter counts as used by one text alone if it is this many times commoner there.
_MAX_FREQUENCY_RATIO = 20
# A letter counts as unknown to a tokenizer if dropping its diacritics saves this many pieces a use.
_PIECES_SAVED = 0.5
_DIACRITICS, _MODIFIER_LETTERS = range(0x300, 0x370), range(0x2B0, 0x300)


def _strip_diacritics(letter: str) -> str:
    parts = unicodedata.normalize("NFD", letter)
    kept = (p for p in parts if ord(p) not in _DIACRITICS and ord(p) not in _MODIFIER_LETTERS)
    return unicodedata.normalize("NFC", "".join(kept))


def familiar_spelling(corpus: Words, count_pieces: Callable[[list[str]], int]) -> dict[str, str]:
    """Map each letter whose diacritics make a subword tokenizer split words to its plain form."""
    table: dict[str, str] = {}
    forms = corpus.forms.tolist()
    for letter, count in Counter("".join(forms).lower()).most_common():
        if (plain := _strip_diacritics(letter)) != letter:
            some = respell([form for form in forms if letter in form.lower()], table)
            saved = count_pieces(some) - count_pieces(respell(some, {letter: plain}))
            if saved > _PIECES_SAVED * count:
                table[letter] = plain
    return table


def common_spelling(corpus: Words, donor: Words) -> dict[str, str]:
    """Map each letter with diacritics that only one of the two texts uses to its plain form."""
    ours, theirs = (Counter("".join(words.forms).lower()) for words in (corpus, donor))
    table = {}
    for letter in sorted(ours | theirs):
        low, high = sorted(counts[letter] / counts.total() for counts in (ours, theirs))
        if high > _MAX_FREQUENCY_RATIO * low and _strip_diacritics(letter) != letter:
            table[letter] = _strip_diacritics(letter)
    return table


def respell(forms: list[str], table: dict[str, str]) -> list[str]:
    if not table:
        return forms
    capitals = {a.upper(): b.upper() for a, b in table.items() if len(a.upper()) == 1}
    letters = str.maketrans(capitals | table)
    return [form.translate(letters) or form for form in forms]
