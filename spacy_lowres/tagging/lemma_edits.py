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
from ..core.hashing import build_table, code_points, encode, extend, find, mix, text_keys
from ..core.storage import BuiltFromState, State, are_indices, check_arrays
from ..core.words import offsets_of

# The columns of a candidate: the stem's bounds, what is added on each side, and the lemma's key.
START, END, FRONT, BACK, LEMMA = range(5)
N_TEMPLATES = 27
MAX_CANDIDATES = 256

_MAX_PREFIX, _MAX_ENDING = 8, 16
# The kinds of count: of forms with a lemma, with a lemma and a tag, and with an edit of the ending.
_LEMMA, _TAGGED_LEMMA, _RULE = range(3)
# The contexts of an addition: the prefix or ending that it replaces, or that ending's first letter.
_PREFIX, _ENDING, _JOINT = range(3)
# An edit may propose an unknown lemma if it has this many uses, and this share of its context's.
_MIN_USES, _MIN_RATE = 2, 0.03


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

    def apply(self, form: str) -> str:
        return self.front + form[self.start : self.end] + self.back


class EditExample(NamedTuple):
    """A training example in lowercase, with the key of its tag."""

    form: str
    lemma: str
    tag: int
    edit: Edit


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
    """What a corpus's edits add and where, and how many forms each lemma and each edit has."""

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
    def collect(cls, entries: Sequence[EditExample]) -> "Edits":
        additions = sorted({"", *(text for entry in entries for text in entry.edit[2:])})
        number = {text: i for i, text in enumerate(additions)}
        seen: dict[tuple[int, str], Counter[int]] = defaultdict(Counter)
        chances: Counter[tuple[int, str]] = Counter()  # How often each context occurs at all.
        forms: dict[int, set[str]] = defaultdict(set)
        seen[_PREFIX, ""][0] = len(entries) + _MIN_USES
        for form, lemma, tag, (start, end, front, back) in entries:
            chances.update((_PREFIX, form[:size]) for size in range(_MAX_PREFIX + 1))
            chances.update((_JOINT, letter) for letter in {"", *form})
            seen[_PREFIX, form[:start]][number[front]] += 1
            if back:
                seen[_ENDING, form[end:][::-1]][number[back]] += 1
                seen[_JOINT, form[end : end + 1]][number[back]] += 1
            for key in _count_keys(_key(lemma), tag, _key(form[end:][::-1]), number[back]):
                forms[key].add(form)
        options = [
            (addition, count >= max(_MIN_USES, _MIN_RATE * chances[context]))
            for context, counts in seen.items()
            for addition, count in counts.most_common()
        ]
        stems = {entry.lemma[:size] for entry in entries for size in range(len(entry.lemma) + 1)}
        return cls(
            {
                "additions": additions,
                "contexts": np.array([mix(_key(text), kind) for kind, text in seen]),
                "n_options": np.array([len(counts) for counts in seen.values()]),
                "options": np.array(options, dtype=np.int32),
                "stems": text_keys(*encode(sorted(stems))),
                "counted": np.array(list(forms), dtype=np.int64),
                "counts": np.array([len(group) for group in forms.values()], dtype=np.int32),
            }
        )


def _key(text: str) -> int:
    return extend(0, code_points(text), 0, len(text))


@compiled
def _count_keys(lemma: int, tag: int, ending: int, back: int) -> tuple[int, int, int]:
    return mix(lemma, _LEMMA), mix(mix(lemma, tag), _TAGGED_LEMMA), mix(mix(ending, back), _RULE)


@inlined
def _options(contexts: np.ndarray, offsets: np.ndarray, key: int) -> tuple[int, int]:
    """Return the range of rows in `Tables.options` that holds a context's additions."""
    index = find(contexts, key)
    return (offsets[index], offsets[index + 1]) if index >= 0 else (0, 0)


@inlined
def find_candidates(form: np.ndarray, tables: Tables, out: np.ndarray) -> int:
    """Write a form's candidate lemmas into `out` (MAX_CANDIDATES, 5), and return their number."""
    codes, offsets, contexts, option_offsets, options, stems, counted, _ = tables
    count = prefix = 0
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
                whole = _options(contexts, option_offsets, mix(_ending(form, end), _ENDING))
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
                        if is_free or find(counted, mix(lemma, _LEMMA)) >= 0:
                            row = min(count, MAX_CANDIDATES - 1)
                            out[row, START], out[row, END], out[row, LEMMA] = start, end, lemma
                            out[row, FRONT], out[row, BACK] = front, back
                            count = row + 1
    return count


@inlined
def _ending(form: np.ndarray, start: int) -> int:
    """Hash `form[start:]`, reading backwards."""
    key = 0
    for i in range(len(form) - 1, start - 1, -1):
        key = mix(key, form[i])
    return key


@inlined
def _count(counted: np.ndarray, counts: np.ndarray, key: int, own: int) -> int:
    """Look up a count less `own`, and return 0, 1, 2 or 3 for none, one, a few or many."""
    index = find(counted, key)
    count = counts[index] - own if index >= 0 else 0
    return max(count, 0) if count < 2 else 2 if count < 5 else 3


@inlined
def fill_keys(
    keys: np.ndarray,
    form: np.ndarray,
    context: np.ndarray,
    candidate: np.ndarray,
    own: int,
    tables: Tables,
) -> None:
    """Write a candidate's features into `keys` (N_TEMPLATES,).

    context: the keys of the word's tag, its fine tag and its shape.
    own: 1 if the counts include this form with this lemma, which they would not for a new form.
    """
    tag, fine_tag, shape = context[0], context[1], context[2]
    start, end, back, size = candidate[START], candidate[END], candidate[BACK], len(form)
    front = extend(candidate[FRONT], form, 0, start)
    ending = _ending(form, end)
    rule = mix(ending, back)
    lemma_key, tagged_key, rule_key = _count_keys(candidate[LEMMA], tag, ending, back)
    known = _count(tables.counted, tables.counts, lemma_key, own)
    tagged = min(_count(tables.counted, tables.counts, tagged_key, own), 1) if known else 0
    usual = _count(tables.counted, tables.counts, rule_key, own)
    added = tables.addition_offsets[back + 1] - tables.addition_offsets[back]
    length, removed = min(end - start + added, 9), min(size - end, 9)
    stem1, stem2 = form[end - 1], extend(0, form, max(end - 2, start), end)
    cut1 = extend(back, form, end, min(end + 1, size))
    cut2 = extend(back, form, end, min(end + 2, size))
    changes = (start + candidate[FRONT] > 0) + 2 * (back > 0) + 4 * (end < size)
    values = (
        mix(front, tag),
        mix(front, fine_tag),
        mix(front, form[start]),
        extend(front, form, start, min(start + 2, end)),
        mix(front, rule),
        rule,
        mix(rule, tag),
        mix(rule, fine_tag),
        mix(rule, stem1),
        mix(cut1, fine_tag),
        mix(cut2, tag),
        extend(back, form, end, min(end + 3, size)),
        extend(back, form, end, min(end + 4, size)),
        mix(cut1, stem1),
        mix(cut2, stem1),
        mix(cut2, stem2),
        mix(mix(stem1, back), tag),
        mix(mix(stem2, back), tag),
        extend(back, form, max(end - 3, start), end),
        mix(removed, fine_tag),
        mix(length, tag),
        mix(min(known, 1), length),
        mix(mix(known, tagged), changes),
        mix(mix(usual, min(known, 1)), min(removed, 4)),
        mix(mix(changes, shape), tag),
        mix(usual, changes),
        candidate[LEMMA],
    )
    for template in range(N_TEMPLATES):
        keys[template] = mix(mix(0, template), values[template])
