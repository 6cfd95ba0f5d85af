import numpy as np
import pytest

from spacy_lowres.core.linear import LinearModel


@pytest.mark.parametrize("n_classes", [0, 1, 16, 37])
@pytest.mark.parametrize("n_examples", [0, 1, 50])
def test_a_multiclass_score_is_the_sum_of_the_known_keys_weights(n_classes, n_examples):
    random = np.random.default_rng(0)
    known = random.integers(-(2**62), 2**62, 30)
    weights = random.normal(size=(30, n_classes)).astype(np.float16)
    model = LinearModel({"keys": known[:20], "weights": weights[:20], "classes": range(n_classes)})
    rows = random.integers(0, 30, (n_examples, 7))
    expected = (weights[rows] * (rows < 20)[..., None]).sum(1, dtype=np.float32)
    assert model.scores(known[rows]) == pytest.approx(expected, abs=1e-5)
    assert np.array_equal(model.state()["weights"], weights[:20])
