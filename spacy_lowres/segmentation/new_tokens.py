"""Find the words of a token that the corpus lacks, however many there are."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from ..core.compiled import compiled
from ..core.hashing import mix
from ..core.storage import State
from .characters import describe, unit_offsets
from .folding import fold
from .joint_rules import MAX_CLITIC_LENGTH, Joint, JointRules, common_rules, find_joints
from .lattice import IS_CERTAIN, LEFT, NO_FEATURE, RIGHT, RULE, code_pair
from .semi_markov import N_FOLDS, Fold, LabelledText, SemiMarkovCRF, fit_crf

WordParts = tuple[str, ...]

_N_TEMPLATES = 13
# If more of the multiword tokens than this lack a clitic, any token may hold several words.
_MAX_COMPOUND_SHARE = 0.2
_NO_MATCHES = np.empty((0, 3), dtype=np.int64)


class NewTokenSplitter:
    """Cuts a token between any two units, or where a rule respells it, as a CRF finds best."""

    def __init__(self, state: State) -> None:
        self._rules = JointRules(state["rules"])
        self._crf = SemiMarkovCRF(state, self._rules.additions)
        self._openings, self._endings = tuple(state["openings"]), tuple(state["endings"])

    def __call__(self, token: str) -> WordParts:
        folded = fold(token)
        if not (folded.endswith(self._endings) or folded.startswith(self._openings)):
            return (token,)
        characters, joints, keys = _lattice_of(folded, self._rules)
        is_chosen = self._crf(characters, joints, self._crf.scorer.scores(keys))
        inner = joints[is_chosen].tolist()[1:-1]
        return self._rules.words(token, inner) if inner else (token,)


def fit_new_tokens(analyses: Mapping[str, WordParts]) -> State | None:
    """Return the state of a `NewTokenSplitter`, given the words of each distinct folded token.

    None if every multiword token is a contraction that says nothing about other tokens.
    """
    tokens = sorted(token for token, words in analyses.items() if " " not in token + "".join(words))
    joints = {token: find_joints(token, analyses[token]) for token in tokens}
    rules = JointRules(common_rules(rule for found in joints.values() for *_, rule in found))
    folds = []
    for i in range(N_FOLDS):
        texts = [_labelled(token, joints[token], rules) for token in tokens[i::N_FOLDS]]
        words = [tuple(map(fold, analyses[token])) for token in tokens[i::N_FOLDS]]
        folds.append(Fold(list(filter(None, texts)), words, list(map(_clitics, words))))
    if not any(text.is_right[1:-1].any() for part in folds for text in part.texts):
        return None
    return {"rules": rules.rules[1:], **_token_edges(joints), **fit_crf(folds, rules.additions)}


def _token_edges(joints: Mapping[str, list[Joint]]) -> State:
    """List the openings and the endings of which a token must have one to be worth a search.

    Each multiword token gives the shorter of its first and last word, as it spells them. If those
    are often long and unique, the corpus joins words of any kind, and the empty opening admits all.
    """
    edges: Counter[tuple[bool, str]] = Counter()
    for token, found in joints.items():
        if found:
            opening, ending = token[: found[0][1]], token[found[-1][0] :]
            edges[(True, opening) if len(opening) < len(ending) else (False, ending)] += 1
    n_compounds = sum(n == 1 and len(text) > MAX_CLITIC_LENGTH for (_, text), n in edges.items())
    if n_compounds > _MAX_COMPOUND_SHARE * edges.total():
        return {"openings": [""], "endings": []}
    return {
        "openings": sorted(text for is_opening, text in edges if is_opening),
        "endings": sorted(text for is_opening, text in edges if not is_opening),
    }


def _clitics(words: WordParts) -> WordParts:
    """Blank all but a token's short words, and blank its longest too.

    Clitics are a closed class, so new text has few unknown ones. If training hid them as it
    hides other words, a clitic that the corpus has once would teach nothing.
    """
    host = max(words, key=len)
    return tuple("" if word == host or len(word) > MAX_CLITIC_LENGTH else word for word in words)


def _labelled(token: str, right: list[Joint], rules: JointRules) -> LabelledText | None:
    """Make a training text of a token. None if no path through its lattice is right."""
    characters, joints, keys = _lattice_of(token, rules)
    offered = [(start, end, rules.rules[number]) for start, end, number, _ in joints.tolist()]
    is_right = np.array([True, *(joint in right for joint in offered[1:-1]), True])
    path = joints[is_right]
    if len(path) != len(right) + 2 or (path[1:, LEFT] < path[:-1, RIGHT]).any():
        return None
    ones = np.ones(len(joints))
    return LabelledText(characters, joints, keys, ones, 0 * ones, is_right)


def _lattice_of(token: str, rules: JointRules) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    characters, matches = describe(token), rules.matches(token)
    return characters, *_joints(characters, np.array(matches) if matches else _NO_MATCHES)


@compiled
def _joints(characters: np.ndarray, matches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a token's joints (J, 4) and their features (J, templates).

    matches: (M, 3) the offsets and the number of each rule that fits, in order.
    """
    offsets = unit_offsets(characters)
    joints = np.empty((len(offsets) + len(matches), 4), dtype=np.int64)
    keys = np.empty((len(joints), _N_TEMPLATES), dtype=np.int64)
    unit = match = 0
    for j in range(len(joints)):
        if match < len(matches) and matches[match, 0] < offsets[unit]:
            left, right, rule = matches[match, 0], matches[match, 1], matches[match, 2]
            match += 1
        else:
            left, right, rule = offsets[unit], offsets[unit], 0
            unit += 1
        is_certain = j == 0 or j == len(joints) - 1
        joints[j, LEFT], joints[j, RIGHT], joints[j, RULE] = left, right, rule
        joints[j, IS_CERTAIN] = is_certain
        (l1, l2), (r1, r2) = code_pair(characters, left - 1, -1), code_pair(characters, right, 1)
        l3, r3 = code_pair(characters, left - 2, -1)[1], code_pair(characters, right + 1, 1)[1]
        before, after = mix(mix(0, l2), l1), mix(mix(0, r1), r2)
        values = (
            0,
            l1,
            r1,
            l2,
            r2,
            before,
            after,
            mix(mix(0, l1), r1),
            mix(before, l3),
            mix(before, r1),
            mix(after, l1),
            mix(after, r3),
            mix(before, after),
        )
        for template in range(_N_TEMPLATES):
            key = mix(mix(mix(0, rule), template), values[template])
            keys[j, template] = NO_FEATURE if is_certain else key
    return joints, keys
