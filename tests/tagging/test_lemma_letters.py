import math
from collections import Counter

import numpy as np
import pytest

from spacy_lowres.core.compiled import compiled
from spacy_lowres.core.hashing import build_table, code_points
from spacy_lowres.tagging import lemma_letters as model

WORDS = ["banana", "band", "ban", "nab", "", "anna", "ban"]


def by_the_formula(text):
    """The score of each letter of `text`, and of its stopping."""
    counts, histories = Counter(), Counter()

    def ngrams(word):
        padded = f"^{word}$"
        for i in range(1, len(padded)):
            yield [padded[i - size : i + 1] for size in range(min(model.ORDER, i + 1))]

    for ngram in (ngram for word in WORDS for own in ngrams(word) for ngram in own):
        counts[ngram] += 1
        histories[ngram[:-1]] += 1
    for own in ngrams(text):
        prob = model._BASE_PROB
        for ngram in own:
            total = histories[ngram[:-1]] + model._SMOOTHING
            prob = (counts[ngram] + model._SMOOTHING * prob) / total
        yield math.log(prob) + model._LETTER_COST


def test_scores_follow_the_formula_whatever_was_scored_before():
    add_keys, score = compiled(model.add_ngram_keys), compiled(model.score_spelling)
    keys, n_keys = np.empty(1000, np.int64), 0
    for number, word in [*((0, word) for word in WORDS), (1, "another model's")]:
        n_keys = add_keys(keys, n_keys, number, code_points(word))
    counted, counts = np.unique(keys[:n_keys], return_counts=True)
    table, spelling = build_table(counted), model.new_spelling(10)
    compiled(model.restart)(table, counts, 0, spelling)
    for text in ["banana", "ban", "bandana", "bandana", "", "axna", "anna", "nanab"]:
        spelling.letters[: len(text)] = code_points(text)
        *letters, stop = by_the_formula(text)
        assert score(table, counts, 0, spelling, len(text)) == pytest.approx((sum(letters), stop))
