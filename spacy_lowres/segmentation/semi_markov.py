"""A semi-Markov CRF (Sarawagi and Cohen 2004), which scores whole words as well as their joints."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..core.hashing import build_table, find_all
from ..core.linear import LinearModel
from ..core.storage import State, check_arrays
from ..core.words import offsets_of
from .characters import encode_folded
from .lattice import IS_CERTAIN, N_MEASURES, NO_FEATURE, RULE, Additions, best_joints, word_edges
from .likelihood import Paths, maximize_likelihood
from .word_list import WordList, fit_word_list, load_word_list

N_FOLDS = 10
NO_ADDITIONS = encode_folded(["", ""])

# A feature must occur twice. Those that occur once overlap, and would spell out the corpus.
_MIN_COUNT = 2
_MIN_WEIGHT = 0.005
# Few examples leave the CRF too slow to cut, so in training each joint must overcome this margin.
_MARGIN = 0.3
# The share of the corpus's words that need no bridge.
_WITHIN_REACH = 0.998
# No further fold is read after this many edges. That bounds the time and the memory.
_MAX_EDGES = 1_500_000


class LabelledText(NamedTuple):
    """A training text with J joints.

    characters: as `describe` gives them.
    joints: (J, 4) as in `lattice`.
    keys: (J, templates) the joints' features, and `NO_FEATURE` for the certain ones.
    signs, priors: (J,) a joint's score is its sign times the sum of its weights, plus its prior.
    is_right: (J,) whether the corpus has each joint.
    """

    characters: np.ndarray
    joints: np.ndarray
    keys: np.ndarray
    signs: np.ndarray
    priors: np.ndarray
    is_right: np.ndarray


class Fold(NamedTuple):
    """A part of the corpus.

    tokens: the words of each of its tokens.
    revealed: those tokens with only the words that it may look up itself, and "" for the others.
    """

    texts: Sequence[LabelledText]
    tokens: Sequence[Sequence[str]]
    revealed: Sequence[Sequence[str]] = ()


class SemiMarkovCRF:
    """Chooses among the joints of a text. With no weights for words, it judges each joint alone.

    scorer: the weights of the features, of both joints and words.
    """

    def __init__(self, state: State, additions: Additions = NO_ADDITIONS) -> None:
        self.scorer = LinearModel(state.get("scorer"))
        slopes, reach = state.get("slopes", np.zeros(N_MEASURES)), int(state.get("reach", 1))
        check_arrays(slopes.shape == (N_MEASURES,), reach > 0)
        word_list = load_word_list(state.get("words") or fit_word_list([]))
        self._model = additions, word_list, reach, self.scorer.table, self.scorer.weights, slopes

    def __call__(
        self, characters: np.ndarray, joints: np.ndarray, scores: np.ndarray
    ) -> np.ndarray:
        """(J,) whether each joint is chosen, given the joints' own scores (J,)."""
        return best_joints(characters, joints, scores, *self._model)


def fit_crf(folds: Sequence[Fold], additions: Additions = NO_ADDITIONS) -> State:
    """Return the state of a `SemiMarkovCRF`.

    New text has unknown words, so each fold sees only the word list of the others.
    """
    reach = _reach(text for fold in folds for text in fold.texts)
    texts: list[LabelledText] = []
    parts: list[tuple[np.ndarray, ...]] = []
    for fold in filter(lambda fold: fold.texts, folds):
        others = (token for other in folds if other is not fold for token in other.tokens)
        word_list = load_word_list(fit_word_list([*others, *fold.revealed]))
        texts += (own := list(map(_without_settled, fold.texts)))
        edges = (_edges_of(text, additions, word_list, reach) for text in own)
        parts.append(tuple(map(np.concatenate, zip(*edges, strict=True))))
        if sum(len(steps) for _, steps, _, _ in parts) > _MAX_EDGES:
            break
    counts, steps, keys, measures = zip(*parts, strict=True)
    _, _, joint_keys, signs, priors, is_right = map(np.concatenate, zip(*texts, strict=True))
    features = np.concatenate([_recurring([joint_keys]), _recurring(keys)])
    joints = _one_hot([joint_keys], features).multiply(signs[:, None]).tocsr()
    words = _one_hot(keys, features)
    del parts, keys, joint_keys  # They take more memory than all the rest.
    paths = Paths(offsets_of(np.concatenate(counts)), np.concatenate(steps))
    weights, slopes = maximize_likelihood(
        paths, joints, priors - _MARGIN, words, np.concatenate(measures), is_right
    )
    used = np.abs(weights) > _MIN_WEIGHT
    return {
        "scorer": {"keys": features[used], "weights": weights[used].astype(np.float16)},
        "slopes": slopes,
        "reach": reach,
        "words": fit_word_list(token for fold in folds for token in fold.tokens),
    }


def _reach(texts: Iterable[LabelledText]) -> int:
    spans = [np.diff(np.cumsum(text.joints[:, RULE] == 0)[text.is_right]) for text in texts]
    return int(np.quantile(np.concatenate(spans), _WITHIN_REACH)) + 1


def _without_settled(text: LabelledText) -> LabelledText:
    """Drop the joints that have only certain ones around them, as most do in spaced text."""
    is_certain = text.joints[:, IS_CERTAIN] == 1
    is_kept = np.ones_like(is_certain)
    is_kept[1:-1] = ~(is_certain[:-2] & is_certain[1:-1] & is_certain[2:])
    return LabelledText(text.characters, *(column[is_kept] for column in text[1:]))


def _edges_of(
    text: LabelledText, additions: Additions, word_list: WordList, reach: int
) -> tuple[np.ndarray, ...]:
    counts, (targets, *rest) = word_edges(text.characters, text.joints, additions, word_list, reach)
    return counts, targets - 2 * np.repeat(np.arange(len(counts)), counts), *rest


def _recurring(parts: Sequence[np.ndarray]) -> np.ndarray:
    """The keys that occur often enough. No two columns share a key, so each is counted alone."""
    kept = []
    for columns in zip(*(keys.T for keys in parts), strict=True):
        keys, counts = np.unique(np.concatenate(columns), return_counts=True)
        kept.append(keys[(counts >= _MIN_COUNT) & (keys != NO_FEATURE)])
    return np.concatenate(kept)


def _one_hot(parts: Sequence[np.ndarray], features: np.ndarray) -> Any:
    """Stack keys (rows, templates) as one sparse matrix over the features, without other keys."""
    from scipy.sparse import csr_array  # Slow to import, and only training needs it.

    table = build_table(features)
    columns = np.concatenate(
        [find_all(table, keys.ravel()).astype(np.int32).reshape(keys.shape) for keys in parts]
    )
    is_kept = columns >= 0
    rows = offsets_of(is_kept.sum(1)).astype(np.int32)
    return csr_array((np.ones(rows[-1]), columns[is_kept], rows), (len(columns), len(features)))
