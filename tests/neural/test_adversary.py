import numpy as np
import pytest
import torch

from spacy_lowres.core.words import Words
from spacy_lowres.neural.adversary import Adversary


def test_words_are_moved_the_way_that_raised_their_loss_last_time():
    adversary, slopes = Adversary(2, 0.1), torch.tensor([[4.0, 0], [0, -1]])
    moves = adversary.moves(Words.from_sentences(["a", "b"]), [3, 1])
    assert not moves.any()
    (moves * slopes).sum().backward()
    adversary.learn()
    moves = adversary.moves(Words.from_sentences(["a", "b", "c"]), [3, 1, 0]).detach().numpy()
    assert np.sign(moves).tolist() == [[1, 0], [0, -1], [0, 0]]
    assert np.sqrt(np.square(moves[:2]).mean()) == pytest.approx(0.1, abs=1e-3)
    assert moves[0, 0] == pytest.approx(-2 * moves[1, 1], abs=1e-3)
