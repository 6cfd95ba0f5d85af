"""Convert between a file's trees, which may have several roots, and trees with a single root."""

import numpy as np

from ..core.words import NO_HEAD, Words, is_punctuation

# A file's further roots hang from the main one, under this prefix and their own label.
EXTRA_ROOT = "ROOT:"
ROOT_LABEL = "root"
# The label of an arc that has none.
PLAIN_LABEL = "dep"


def single_rooted(words: Words, heads: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Hang further roots from the first that is not punctuation.

    Returns the new heads and a mask of the words that were moved, both (N,).
    """
    single, roots = heads.copy(), np.flatnonzero(heads == 0)
    owners = words.sentence_ids[roots]
    repeats = owners[1:] == owners[:-1]
    if repeats.any():
        roots = roots[np.append(repeats, False) | np.append(False, repeats)]
        owners = words.sentence_ids[roots]
        are_marks = np.fromiter(map(is_punctuation, words.forms[roots]), bool, len(roots))
        roots = roots[np.lexsort((are_marks, owners))]
        mains = roots[owners.searchsorted(owners)]
        single[roots] = np.where(roots == mains, 0, words.positions[mains] + 1)
    return single, single != heads


def mark_extra_roots(labels: np.ndarray, moved: np.ndarray) -> np.ndarray:
    marked = labels.copy()
    marked[moved] = [EXTRA_ROOT + (label or ROOT_LABEL) for label in labels[moved]]
    return marked


def join_windows(
    sentences: Words, windows: Words, heads: np.ndarray, given: np.ndarray
) -> np.ndarray:
    """Join the windows' trees into one for each sentence, keeping the sentences' `given` heads."""
    heads = sentences.renumber(heads, windows)
    if windows is sentences:
        return heads
    for sentence in np.flatnonzero(sentences.count(windows.positions == 0) > 1):
        span = slice(*sentences.offsets[sentence : sentence + 2])
        heads[span] = _connect(heads[span].tolist(), given[span].tolist())
    return heads


def _connect(predicted: list[int], given: list[int]) -> list[int]:
    """Take the given arcs, then each predicted one that closes no cycle; the rest join the root."""
    heads = [NO_HEAD] * len(predicted)
    group = list(range(len(predicted) + 1))

    def find(word: int) -> int:
        while group[word] != word:
            group[word] = group[group[word]]
            word = group[word]
        return word

    root = None
    for arcs in (given, predicted):
        for word, head in enumerate(arcs, 1):
            is_open = heads[word - 1] == NO_HEAD and head != NO_HEAD
            if is_open and (head or root is None) and find(word) != find(head):
                heads[word - 1], group[find(word)] = head, find(head)
                root = root if head else word
    if root is None:
        root = heads.index(NO_HEAD) + 1
        heads[root - 1] = 0
    return [root if head == NO_HEAD else head for head in heads]
