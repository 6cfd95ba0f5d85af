"""Calibrate the probability of a lemma, allowing for the chance that the word's tag is wrong."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..core.calibration import MAX_HELD_OUT_WORDS, Calibration
from ..core.words import BLANK
from .lemma_casing import Word
from .lemmas import Lemmas, Lemmatizer

_N_FOLDS = 5
# Typical values for small corpora, for known and for new forms under a right and a wrong tag.
DEFAULT_CALIBRATIONS = {
    "known, right tag": Calibration(0.5, 0.1),
    "known, wrong tag": Calibration(0.25, 0.0),
    "new, right tag": Calibration(0.9, 0.35),
    "new, wrong tag": Calibration(0.65, -0.5),
}
# Format 1 saved no calibrations, and its ranker was trained in another way.
FORMAT_1_CALIBRATIONS = DEFAULT_CALIBRATIONS | {
    "new, right tag": Calibration(0.95, 0.35),
    "new, wrong tag": Calibration(0.65, 0.0),
}


def calibrated(
    lemmas: Lemmas, tag_probs: np.ndarray, calibrations: Mapping[str, Calibration]
) -> np.ndarray:
    """(N,) P(right tag) × P(right lemma | right tag) + the same for a wrong tag."""
    right, wrong = (
        np.where(
            lemmas.are_known,
            calibrations[f"known, {tag}"](lemmas.probs),
            calibrations[f"new, {tag}"](lemmas.probs),
        )
        for tag in ("right tag", "wrong tag")
    )
    return tag_probs * right + (1 - tag_probs) * wrong


def fit_calibrations(
    words: Sequence[Word], gold: np.ndarray, sentence_ids: np.ndarray, *, seed: int
) -> dict[str, Calibration]:
    """Fit the calibrations by cross-validation, stopping once enough words have been held out.

    Each held-out word is lemmatized with its own tag, and with another word's.
    gold, sentence_ids: (N,) each word's lemma, which may be blank, and its sentence.
    """
    rng = np.random.default_rng(seed)
    rows = np.flatnonzero(gold != BLANK)
    sentences, numbers = np.unique(sentence_ids[rows], return_inverse=True)
    if len(sentences) < _N_FOLDS:
        return dict(DEFAULT_CALIBRATIONS)
    folds = rng.permutation(len(sentences))[numbers] % _N_FOLDS
    outcomes: dict[str, list[tuple[float, bool]]] = {name: [] for name in DEFAULT_CALIBRATIONS}
    for fold in range(_N_FOLDS):
        n_wanted = MAX_HELD_OUT_WORDS - np.count_nonzero(folds < fold)
        if n_wanted <= 0:
            break
        seen, unseen = rows[folds != fold], rng.permutation(rows[folds == fold])[:n_wanted]
        lemmatizer = Lemmatizer.fit([words[i] for i in seen], gold[seen].tolist(), seed=seed)
        for tag, donors in (("right tag", unseen), ("wrong tag", rng.choice(seen, len(unseen)))):
            tagged = [
                (words[i][0], *words[donor][1:3], words[i][3])
                for i, donor in zip(unseen, donors, strict=True)
            ]
            found = lemmatizer(tagged)
            are_right = found.values == gold[unseen]
            results = zip(found.probs, are_right, found.are_known, strict=True)
            for prob, is_right, is_known in results:
                outcomes[f"{'known' if is_known else 'new'}, {tag}"].append((prob, is_right))
    return {
        name: default.fitted(*map(np.array, zip(*outcomes[name], strict=True)))
        if outcomes[name]
        else default
        for name, default in DEFAULT_CALIBRATIONS.items()
    }
