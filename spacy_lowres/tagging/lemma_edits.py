"""The edits that turn forms into lemmas, and the candidates that they offer for a new form.

An edit keeps a stretch of the form, its stem, and replaces what stands before and after it:
`menulis` is `men|ulis|` and gives `t|ulis|`. The two sides combine freely, and any ending may be
cut off, so a chain of suffixes that the corpus never showed still has its lemma as a candidate.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np

from ..core.compiled import compiled, inlined
from ..core.hashing import build_table, code_points, encode, extend, find, find_all, mix, text_keys
from ..core.storage import BuiltFromState, State, are_indices, check_arrays
from ..core.words import offsets_of
from .lemma_letters import ORDER, add_ngram_keys

# The columns of a candidate: the stem's bounds, what is added on each side, and the lemma's key.
START, END, FRONT, BACK, LEMMA = range(5)
MAX_CANDIDATES = 256

_MAX_PREFIX, _MAX_ENDING = 8, 16
# The kinds of count: of examples with a lemma, with a lemma and a tag, and with an ending's edit.
_LEMMA, _TAGGED_LEMMA, _RULE = range(3)
# The count of examples that begin with certain letters.
_BEGINNING = 3
# An edit of the front is counted with up to this many of the letters that follow it.
LOOKAHEAD = 2
# The letter models: of lemmas, and of the endings that edits remove, read backwards.
LEMMA_MODEL, ENDING_MODEL = range(2)
# The contexts of an addition: the prefix or ending that it replaces, or that ending's first letter.
_PREFIX, _ENDING, _JOINT = range(3)
# An edit may propose an unknown lemma if it has this many uses, and this share of its context's.
_MIN_USES, _MIN_RATE = 2, 0.03


# An `Edit` as a bare tuple, which is quicker to make.
PlainEdit = tuple[int, int, str, str]


class Edit(NamedTuple):
    """Keeps `form[start:end]`, and adds `front` before it and `back` after it."""

    start: int
    end: int
    front: str
    back: str

    @classmethod
    def between(cls, form: str, lemma: str) -> "Edit | None":
        """Find the edit from a form to its lemma, or None if they have no letter in common."""
        if form.startswith(lemma):
            return cls(0, len(lemma), "", "")
        start, at, size = SequenceMatcher(None, form, lemma, False).find_longest_match()
        return cls(start, start + size, lemma[:at], lemma[at + size :]) if size else None


def apply_edit(edit: PlainEdit, form: str) -> str:
    start, end, front, back = edit
    return front + form[start:end] + back


class EditExample(NamedTuple):
    """A training example in lowercase, with the key of its tag."""

    form: str
    lemma: str
    tag: int
    edit: Edit


class Examples(NamedTuple):
    """E training examples as arrays. Those of one form are next to each other.

    codes, offsets: the forms, as `encode` packs them.
    lemmas: (E,) the key of each lemma.
    counted, counted_offsets: the rows of `Tables.counts` to which each example adds one.
    """

    codes: np.ndarray
    offsets: np.ndarray
    lemmas: np.ndarray
    counted: np.ndarray
    counted_offsets: np.ndarray


class Tables(NamedTuple):
    """The state of `Edits` as arrays and hash tables, for compiled loops."""

    addition_codes: np.ndarray
    addition_offsets: np.ndarray
    contexts: np.ndarray
    option_offsets: np.ndarray
    options: np.ndarray
    stems: np.ndarray
    counted: np.ndarray
    counts: np.ndarray


class Edits(BuiltFromState):
    """What a corpus's edits add and where, and the counts of its lemmas, edits and n-grams."""

    def __init__(self, state: State) -> None:
        self._state = state
        self.additions: list[str] = state["additions"]
        options, n_options = state["options"], state["n_options"]
        check_arrays(
            n_options.shape == state["contexts"].shape,
            are_indices(n_options, len(options) + 1),
            options.shape == (n_options.sum(), 2),
            are_indices(options[:, 0], len(self.additions)),
            state["counts"].shape == state["counted"].shape,
        )
        self.tables = Tables(
            *encode(self.additions),
            build_table(state["contexts"]),
            offsets_of(state["n_options"]),
            state["options"],
            build_table(state["stems"]),
            build_table(state["counted"]),
            state["counts"],
        )

    @classmethod
    def collect(cls, entries: Sequence[EditExample]) -> tuple["Edits", Examples]:
        additions = sorted({"", *(text for entry in entries for text in entry.edit[2:])})
        number = {text: i for i, text in enumerate(additions)}
        seen: dict[tuple[int, str], Counter[int]] = defaultdict(Counter)
        chances: Counter[tuple[int, str]] = Counter()  # How often each context occurs at all.
        seen[_PREFIX, ""][0] = len(entries) + _MIN_USES
        for form, _, _, (start, end, front, back) in entries:
            chances.update((_PREFIX, form[:size]) for size in range(_MAX_PREFIX + 1))
            chances.update((_JOINT, letter) for letter in {"", *form})
            seen[_PREFIX, form[:start]][number[front]] += 1
            if back:
                seen[_ENDING, form[end:][::-1]][number[back]] += 1
                seen[_JOINT, form[end : end + 1]][number[back]] += 1
        options = [
            (addition, count >= max(_MIN_USES, _MIN_RATE * chances[context]))
            for context, uses in seen.items()
            for addition, count in uses.most_common()
        ]
        stems = {entry.lemma[:size] for entry in entries for size in range(len(entry.lemma) + 1)}
        forms = encode([entry.form for entry in entries])
        lemmas = encode([entry.lemma for entry in entries])
        cuts = [
            (tag, *edit[:2], number[edit.front], number[edit.back]) for *_, tag, edit in entries
        ]
        contexts = np.array([mix(_key(text), kind) for kind, text in seen])
        keys, offsets = _counted_keys(
            *forms, *lemmas, np.array(cuts, np.int64).reshape(-1, 5), build_table(contexts)
        )
        counted, counts = np.unique(keys, return_counts=True)
        edits = cls(
            {
                "additions": additions,
                "contexts": contexts,
                "n_options": np.array([len(uses) for uses in seen.values()]),
                "options": np.array(options, dtype=np.int32),
                "stems": text_keys(*encode(sorted(stems))),
                "counted": counted,
                "counts": counts.astype(np.int32),
            }
        )
        rows = find_all(edits.tables.counted, keys)
        return edits, Examples(*forms, text_keys(*lemmas), rows, offsets)


def _key(text: str) -> int:
    return extend(0, code_points(text), 0, len(text))


@inlined
def count_keys(lemma: int, tag: int, ending: int, back: int) -> tuple[int, int, int]:
    return mix(lemma, _LEMMA), mix(mix(lemma, tag), _TAGGED_LEMMA), mix(mix(ending, back), _RULE)


@inlined
def front_keys(form: np.ndarray, size: int, start: int, front: int) -> tuple[int, int]:
    """Return the keys that count forms with this `form[:size]`, and those with this edit too."""
    beginning = mix(extend(0, form, 0, size), _BEGINNING)
    return beginning, mix(mix(beginning, start), front)


@compiled
def _counted_keys(
    form_codes: np.ndarray,
    form_offsets: np.ndarray,
    lemma_codes: np.ndarray,
    lemma_offsets: np.ndarray,
    cuts: np.ndarray,
    contexts: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the keys that E examples add to the counts, and each example's offset (E + 1,).

    cuts: (E, 5) the key of each tag, the stem's bounds, and what is added on each side.
    contexts: as in `Tables`.
    """
    n_letters = len(form_codes) + len(lemma_codes) + 3 * len(cuts)
    keys = np.empty((ORDER + 3) * n_letters, np.int64)
    offsets = np.zeros(len(cuts) + 1, np.int64)
    for i in range(len(cuts)):
        (tag, start, end, front, back), n = cuts[i], offsets[i]
        form = form_codes[form_offsets[i] : form_offsets[i + 1]]
        ending = form[end:]
        last_prefix = 0
        for size in range(min(len(form), _MAX_PREFIX + LOOKAHEAD) + 1):
            if find(contexts, mix(extend(0, form, 0, size), _PREFIX)) >= 0:
                last_prefix = size
            if size <= last_prefix + LOOKAHEAD:  # No candidate asks about other beginnings.
                keys[n], keys[n + 1] = front_keys(form, size, start, front)
                n += 1 + (start <= size <= start + LOOKAHEAD)
        lemma = lemma_codes[lemma_offsets[i] : lemma_offsets[i + 1]]
        lemma_key = extend(0, lemma, 0, len(lemma))
        keys[n], keys[n + 1], keys[n + 2] = count_keys(lemma_key, tag, ending_key(ending, 0), back)
        n = add_ngram_keys(keys, n + 3, LEMMA_MODEL, lemma)
        offsets[i + 1] = add_ngram_keys(keys, n, ENDING_MODEL, ending[::-1])
    return keys[: offsets[-1]], offsets


@inlined
def _options(contexts: np.ndarray, offsets: np.ndarray, key: int) -> tuple[int, int]:
    """Return the range of rows in `Tables.options` that holds a context's additions."""
    index = find(contexts, key)
    return (offsets[index], offsets[index + 1]) if index >= 0 else (0, 0)


@inlined
def find_candidates(form: np.ndarray, tables: Tables, out: np.ndarray) -> int:
    """Write a form's candidate lemmas into `out` (MAX_CANDIDATES, 5), and return their number.

    The form itself is always one: the last row is saved for it.
    """
    codes, offsets, contexts, option_offsets, options, stems, counted, _ = tables
    count, prefix, unchanged = 0, 0, extend(0, form, 0, len(form))
    for start in range(min(len(form), _MAX_PREFIX + 1)):
        first, last = _options(contexts, option_offsets, mix(prefix, _PREFIX))
        prefix = mix(prefix, form[start])
        for option in range(first, last):
            front, is_open = options[option, 0], options[option, 1] == 1
            stem = extend(0, codes, offsets[front], offsets[front + 1])
            for end in range(start + 1, len(form) + 1):
                stem = mix(stem, form[end - 1])
                may_be_known = find(stems, stem) >= 0
                if not may_be_known and not is_open:
                    break
                if len(form) - end > _MAX_ENDING:
                    continue
                joint = extend(0, form, end, min(end + 1, len(form)))
                whole = _options(contexts, option_offsets, mix(ending_key(form, end), _ENDING))
                partial = _options(contexts, option_offsets, mix(joint, _JOINT))
                for source in range(partial[0] - 1, partial[1]):  # First, add nothing.
                    back, is_free = 0, is_open
                    if source >= partial[0]:
                        back, is_attested = options[source, 0], options[source, 1] == 1
                        for seen in range(whole[0], whole[1]):
                            is_attested |= options[seen, 0] == back
                        is_free &= is_attested
                    if is_free or may_be_known:
                        lemma = extend(stem, codes, offsets[back], offsets[back + 1])
                        has_room = count + (lemma != unchanged) < MAX_CANDIDATES
                        if has_room and (is_free or find(counted, mix(lemma, _LEMMA)) >= 0):
                            row, count = count, count + 1
                            out[row, START], out[row, END], out[row, LEMMA] = start, end, lemma
                            out[row, FRONT], out[row, BACK] = front, back
    return count


@inlined
def ending_key(form: np.ndarray, start: int) -> int:
    """Hash `form[start:]`, reading backwards."""
    key = 0
    for i in range(len(form) - 1, start - 1, -1):
        key = mix(key, form[i])
    return key
