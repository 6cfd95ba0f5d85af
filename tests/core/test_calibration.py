import numpy as np
import pytest

from spacy_lowres.core.calibration import Calibration, hold_out


def test_an_overconfident_model_is_brought_to_its_accuracy():
    random = np.random.default_rng(0)
    chances = random.uniform(0.3, 0.99, 20_000)
    claimed = Calibration(slope=2.5, shift=1)(chances)
    calibration = Calibration().fitted(claimed, random.random(len(chances)) < chances)
    assert np.abs(claimed - chances).mean() > 0.1
    assert np.abs(calibration(claimed) - chances).mean() < 0.01


def test_a_few_words_move_it_little_and_none_not_at_all():
    prior = Calibration(0.8, -0.2)
    assert prior.fitted(np.empty(0), np.empty(0)) == pytest.approx(prior)
    assert prior.fitted(np.full(3, 0.6), np.zeros(3)) == pytest.approx(prior, abs=0.1)


def test_layers_hold_out_the_same_annotated_sentences():
    trees, tags = np.tile([5, 0], 50), np.full(100, 5)
    for_trees, for_tags = (hold_out(n, 0.2, seed=1, max_words=1000) for n in (trees, tags))
    assert (len(for_trees), len(for_tags)) == (10, 20)
    assert trees[for_trees].all()
    assert len(np.intersect1d(for_trees, for_tags)) >= 6
    assert len(hold_out(tags, 0.2, seed=1, max_words=50)) == 10
