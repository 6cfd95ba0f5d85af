"""Give a lemma the capitals that the corpus gives the lemmas of such words."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set

from ..core.memo import Memo
from ..core.spelling import Casing
from .lemma_edits import PlainEdit, apply_edit

# The corpus has a firm habit if this share of such words get the same case.
_FIRM_SHARE = 0.9

# A form in NFC, its main tag, its features, and whether it is the first word of its sentence.
# The tag and the features may be blank.
Word = tuple[str, str, str, bool]


def shape_of(form: str) -> str:
    case = "a" if form.islower() else "AA" if form.isupper() else "Aa" if form[0].isupper() else ""
    return case if form.isalpha() else case + ("0" if form[0].isdigit() else "-")


def _first_key(shape: str, tag: str) -> str:
    """Return the key under which the casing of a sentence's first word is counted."""
    return f"first {shape} {tag}"


def _case(form: str, lemma: str) -> str:
    if lemma == lemma.lower():
        return "lower"
    return "kept" if lemma[:2] == form[:2] or not lemma.istitle() else "title"


def usual_values(pairs: Iterable[tuple[str, str]]) -> dict[str, tuple[str, float]]:
    """Each key's most frequent value, and that value's share."""
    seen: dict[str, Counter[str]] = defaultdict(Counter)
    for key, value in pairs:
        seen[key][value] += 1
    tops = ((key, *counts.most_common(1)[0], counts.total()) for key, counts in seen.items())
    return {key: (value, round(count / total, 2)) for key, value, count, total in tops}


def find_habits(pairs: Sequence[tuple[Word, str]]) -> dict[str, tuple[str, float]]:
    """The usual case of lemmas by their forms' shape, and by shape and tag.

    The capital of a sentence's first word says little, so those words are also counted apart.
    A name keeps its capital there as it does elsewhere.
    """
    inner = usual_values(
        (tag, shape_of(form)[:1]) for (form, tag, _, first), _ in pairs if not first
    )
    names = {tag for tag, (initial, _) in inner.items() if initial == "A"}
    uses = []
    for (form, tag, _, is_first), lemma in pairs:
        shape = shape_of(form)
        keys = [_first_key(shape, tag)] * (is_first != (tag in names))
        uses += [(key, _case(form, lemma)) for key in (*keys, f"{shape} {tag}", shape)]
    return usual_values(uses)


class LemmaCasing:
    """Applies edits that were found in lowercase to words as they are typed.

    habits: what `find_habits` returned.
    lemmas: those of the corpus.
    """

    def __init__(
        self, habits: Mapping[str, tuple[str, float]], casing: Casing, lemmas: Set[str]
    ) -> None:
        self._habits, self._casing, self._lemmas = habits, casing, lemmas
        self._habit_of = Memo(self._find_habit)

    def has_first_habit(self, shape: str, tag: str) -> bool:
        """Whether the corpus shows what becomes of such a word at the start of a sentence."""
        return _first_key(shape, tag) in self._habits

    def _find_habit(self, kind: tuple[str, str, bool]) -> tuple[str, float]:
        shape, tag, is_first = kind
        keys = [_first_key(shape, tag)] * is_first + [f"{shape} {tag}", shape]
        return next((self._habits[key] for key in keys if key in self._habits), ("kept", 1.0))

    def lemma(self, word: Word, shape: str, lower: str, edit: PlainEdit) -> str:
        """Apply an edit to a word, given its shape and its form in lowercase."""
        form, tag, _, is_first = word
        (habit, share), lemma = self._habit_of[shape, tag, is_first], apply_edit(edit, lower)
        if habit == "lower":
            return lemma
        if habit == "title":
            cased = self._casing.capitalize(lemma)
        elif form[0].isupper():
            cased = self._casing.capitalize(apply_edit(edit, form))
        else:
            cased = apply_edit(edit, form)
        # An unsure capital should not turn a known lemma into a new one.
        is_unsure = share < _FIRM_SHARE and lemma != lower and cased not in self._lemmas
        return lemma if is_unsure and lemma in self._lemmas else cased
