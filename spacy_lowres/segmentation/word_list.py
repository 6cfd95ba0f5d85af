"""What a corpus's word list says about a string: whether it is a word, or is spelled like one."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from ..core.hashing import build_table, text_keys
from ..core.storage import State, check_arrays
from .characters import encode_folded
from .trigrams import fit_trigrams

# The columns that describe a word: how often it occurs, and how often it does so before and after
# another word of its token. Each is the number of binary digits in that count.
COUNT, BEFORE_OTHERS, AFTER_OTHERS = range(3)
_MAX_DIGITS = (5, 3, 3)

# The table of words and their counts (W + 1, 3), and that of n-grams and their logs (G + 1,).
WordList = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


def fit_word_list(tokens: Iterable[Sequence[str]]) -> State:
    """Count the words of some tokens, and learn how they are spelled. Empty words are skipped."""
    counts: list[Counter[str]] = [Counter(), Counter(), Counter()]
    for words, count in Counter(map(tuple, tokens)).items():
        for column, some in enumerate((words, words[:-1], words[1:])):
            for word in filter(None, some):
                counts[column][word] += count
    forms = list(counts[COUNT])
    keys, first, rows = np.unique(
        text_keys(*encode_folded(forms)), return_index=True, return_inverse=True
    )
    totals = [np.bincount(rows, [column[form] for form in forms]) for column in counts]
    digits = np.minimum(np.frexp(np.stack(totals, 1))[1], _MAX_DIGITS).astype(np.int8)
    return {"words": keys, "counts": digits, **fit_trigrams([forms[i] for i in first])}


def load_word_list(state: State) -> WordList:
    """Return the arrays that compiled loops read. An unknown key finds zeros at index -1."""
    counts, log_probabilities = state["counts"], state["log_probabilities"]
    check_arrays(
        counts.shape == (len(state["words"]), len(_MAX_DIGITS)),
        log_probabilities.shape == state["grams"].shape,
    )
    return (
        build_table(state["words"]),
        np.pad(counts, [(0, 1), (0, 0)]).astype(np.int8),
        build_table(state["grams"]),
        np.append(log_probabilities, 0).astype(np.float32),
    )
