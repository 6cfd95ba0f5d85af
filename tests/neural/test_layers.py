import numpy as np
import pytest
import torch
from torch import nn

from spacy_lowres.core.words import Words, offsets_of
from spacy_lowres.neural.layers import (
    BiLSTM,
    Dropout,
    Linear,
    log_softmax_runs,
    pair_products,
    pool_sums,
)

both_kinds = pytest.mark.parametrize("kind", [torch.as_tensor, np.asarray])


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def frozen(layer):
    layer.requires_grad_(False).freeze()
    return layer


@both_kinds
@pytest.mark.parametrize("lengths", [[1], [2, 6, 1], [9, 1, 1, 30, 2, 3, 1, 17, 4]])
@pytest.mark.parametrize("scale", [1, 100])
def test_bilstm_equals_pytorchs_on_each_sentence(kind, lengths, scale):
    ours, theirs = frozen(BiLSTM(3, 19)), nn.LSTM(3, 19, bidirectional=True).requires_grad_(False)
    reverse = {f"{name}_reverse": value for name, value in ours.leftward.state_dict().items()}
    theirs.load_state_dict(ours.rightward.state_dict() | reverse)
    flat = scale * torch.randn(sum(lengths), 3)
    expected = torch.cat([theirs(sentence)[0] for sentence in flat.split(lengths)])
    states = ours(kind(flat), offsets_of(lengths))
    np.testing.assert_allclose(states, expected, atol=2e-5 * scale)


@pytest.mark.parametrize("n_rows", [0, 1, 4, 7, 256, 301])
@pytest.mark.parametrize("bias", [True, False])
def test_linear_is_the_same_on_arrays(n_rows, bias):
    layer, rows = frozen(Linear(7, 21, bias=bias)), torch.randn(n_rows, 9)[:, 1:8]
    lengths = torch.outer(rows.norm(dim=1), layer.weight.norm(dim=1)).numpy()
    assert (abs(layer(rows.numpy()) - layer(rows).numpy()) < 1e-4 * lengths).all()


@pytest.mark.parametrize("size", [0, 1e-6, 1, 1e6])
def test_a_rounded_product_cannot_overflow(size):
    layer = Linear(1000, 2, bias=False).requires_grad_(False)
    layer.weight[:] = torch.tensor([[3.0], [-3.0]])
    products = frozen(layer)(np.full((1, 1000), size, dtype=np.float32))
    np.testing.assert_allclose(products, [[3000 * size, -3000 * size]], rtol=1e-3)


def test_a_rounded_product_does_not_depend_on_the_other_rows():
    layer, rows = frozen(Linear(7, 21)), (torch.randn(9, 7) * torch.rand(9, 1) ** 4).numpy()
    assert layer(rows).tolist() == [layer(row[None])[0].tolist() for row in rows]


@both_kinds
def test_pooled_sums_leave_out_row_zero(kind):
    table = kind(torch.tensor([[9.0, 9], [1, -5], [-2, -1]]))
    ids = np.array([[1, 2], [0, 2], [0, 0], [1, 1]])
    assert pool_sums(table, ids).tolist() == [[-1, -6], [-2, -1], [0, 0], [2, -10]]
    assert pool_sums(table, ids, np.array([0, 2, 4])).tolist() == [[-1, -1], [2, 0]]


@both_kinds
def test_pair_products(kind):
    words, (left, right) = Words.from_sentences(["ab", "cde"]), torch.randn(2, 5, 3)
    firsts, seconds = np.array([[0, 1, 4, 2, 3], [1, 1, 2, 4, 3]])
    products = pair_products(kind(left), kind(right), words, firsts, seconds)
    np.testing.assert_allclose(products, (left[firsts] * right[seconds]).sum(1), atol=1e-6)


@both_kinds
def test_each_run_is_normalized_alone(kind):
    scores = torch.randn(9)
    expected = torch.cat([run.log_softmax(0) for run in scores.split([2, 6, 1])])
    log_probs = log_softmax_runs(kind(scores), offsets_of([2, 6, 1]))
    np.testing.assert_allclose(log_probs, expected, atol=1e-6)


def test_dropout_drops_its_share_and_keeps_the_mean():
    dropped = Dropout(0.4)(torch.ones(301, 333))
    assert (dropped == 0).float().mean() == pytest.approx(0.4, abs=0.01)
    assert dropped.mean() == pytest.approx(1, abs=0.02)
