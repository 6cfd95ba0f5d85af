"""What a corpus's word list says about a string: whether it is a word, or is spelled like one."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from ..core.compiled import inlined
from ..core.hashing import build_table, find, mix, text_keys
from ..core.storage import State, check_arrays
from ..core.words import offsets_of
from .characters import FOLDED, describe

# The columns that describe a word: how often it occurs, and how often it does so before and after
# another word of its token. Each is the number of binary digits in that count.
COUNT, BEFORE_OTHERS, AFTER_OTHERS = range(3)
_MAX_DIGITS = (5, 3, 3)

# An n-gram is one integer, with 21 bits for each character and the last one lowest.
_BITS = 21
ONE_CHARACTER = (1 << _BITS) - 1
_TWO_CHARACTERS = (1 << 2 * _BITS) - 1
# This stands twice before a word and once after it.
EDGE = 1
START = EDGE << _BITS | EDGE
_UNSEEN_LOG_PROBABILITY = -5.0

# The table of words and their counts (W + 1, 3), and that of n-grams and their logs (G + 1,).
Lexicon = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


def encode_folded(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Return the texts' FOLDED characters in one array, and the offsets (texts + 1,) of each."""
    return describe("".join(texts))[:, FOLDED].astype(np.int64), offsets_of(list(map(len, texts)))


def fit_lexicon(tokens: Iterable[Sequence[str]]) -> State:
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
    return {"words": keys, "counts": digits, **_fit_trigrams([forms[i] for i in first])}


def _fit_trigrams(words: Sequence[str]) -> State:
    """Fit a character trigram model with the smoothing of Witten and Bell (1991).

    Each word counts once, since new words are like the rare ones. The result has the log
    probability of each n-gram that was seen, and the log weight with which each context backs off.
    """
    edge = chr(EDGE)
    codes, _ = encode_folded([2 * edge + word for word in words] + [edge])
    trigrams = codes[:-2] << 2 * _BITS | codes[1:-1] << _BITS | codes[2:]
    trigrams = trigrams[trigrams & _TWO_CHARACTERS != START]
    probabilities = np.full(len(trigrams), np.exp(_UNSEEN_LOG_PROBABILITY))
    entries, values = [], []
    for order in (1, 2, 3):
        grams = trigrams & (1 << order * _BITS) - 1
        grams, first, rows, counts = np.unique(
            grams, return_index=True, return_inverse=True, return_counts=True
        )
        contexts, context_of, varieties = np.unique(
            grams >> _BITS, return_inverse=True, return_counts=True
        )
        totals = np.bincount(context_of, counts) + varieties
        smoothed = (counts + varieties[context_of] * probabilities[first]) / totals[context_of]
        probabilities = smoothed[rows]
        entries += [grams, ~contexts]
        values += [smoothed, varieties / totals]
    packed = np.concatenate(entries)
    return {
        "grams": text_keys(packed, np.arange(len(packed) + 1)),
        "log_probabilities": np.log(np.concatenate(values)).astype(np.float16),
    }


def load_lexicon(state: State) -> Lexicon:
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


@inlined
def next_history(history: int, code: int) -> int:
    """The last two characters of a word, once `code` is added. An empty word has `START`."""
    return (history << _BITS | code) & _TWO_CHARACTERS


@inlined
def log_probability(grams: np.ndarray, values: np.ndarray, history: int, code: int) -> float:
    """The log probability that a word goes on with `code`, or ends if that is `EDGE`."""
    total = 0.0
    for length in (2, 1, 0):
        context = history & (1 << length * _BITS) - 1
        row = find(grams, mix(0, context << _BITS | code))
        if row >= 0:
            return total + values[row]
        total += values[find(grams, mix(0, ~context))]
    return total + _UNSEEN_LOG_PROBABILITY
