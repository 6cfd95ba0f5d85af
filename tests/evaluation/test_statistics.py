import pytest

from spacy_lowres.evaluation.statistics import Spread, difference, expected_gain, spreads


def test_a_run_without_a_score_is_left_out_of_its_spread():
    result = spreads([{"a": 0.25}, {"a": 0.5, "b": 1.0}, {"a": 0.75}])
    assert result["a"] == Spread(0.5, 0.25, [0.25, 0.5, 0.75])
    assert result["b"] == Spread(1.0, None, [None, 1.0, None])


def test_eight_wins_in_eight_are_just_significant():
    ours = [0.5 + i / 100 for i in range(1, 9)]
    lead = difference([*ours, None], [0.5] * 9)
    assert (lead.wins, lead.losses, lead.pairs) == (8, 0, 8)
    assert (lead.mean, lead.p) == pytest.approx((0.045, 2 / 2**8))
    assert lead.is_significant
    assert not difference(ours[1:], [0.5] * 7).is_significant


def test_equal_sides_do_not_differ():
    lead = difference([0.1 + 0.2] * 20, [0.3] * 20)
    assert (lead.mean, lead.wins, lead.p) == (0, 0, 1)


def test_the_gain_follows_a_power_law():
    def score(size):
        return 1 - 2 * size**-0.4

    sizes = [25, 50, 100, 200]
    gain = expected_gain(sizes, list(map(score, sizes)), 100)
    assert gain == pytest.approx(score(300) - score(200))
    assert expected_gain(sizes, [0.9, 0.8, 0.7, 0.6], 100) == 0
    assert expected_gain(sizes, [0.9, 1, 1, 1], 100) == 0
