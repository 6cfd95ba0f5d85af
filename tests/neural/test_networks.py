import numpy as np
import pytest
import torch
from torch import nn

from spacy_lowres.neural.architectures import affix_lstm, char_word_gru
from spacy_lowres.neural.modules import BiRNN, Dropout, Padding
from spacy_lowres.neural.tag_head import partial_label_loss
from spacy_lowres.words import Words


def test_padded_birnn_equals_pytorchs_on_each_sentence():
    torch.manual_seed(0)
    ours, theirs = BiRNN(nn.LSTM, 3, 4), nn.LSTM(3, 4, bidirectional=True)
    reverse = {f"{name}_reverse": value for name, value in ours.leftward.state_dict().items()}
    theirs.load_state_dict(ours.rightward.state_dict() | reverse)
    flat, lengths = torch.randn(9, 3), [2, 6, 1]
    expected = torch.cat([theirs(sentence)[0] for sentence in flat.split(lengths)])
    torch.testing.assert_close(ours(flat, Padding(np.array(lengths))), expected)


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = Dropout(0.4)(torch.ones(301, 333))
    assert (dropped == 0).float().mean() == pytest.approx(0.4, abs=0.01)
    assert dropped.mean() == pytest.approx(1, abs=0.02)


def test_blank_cells_give_no_loss_and_partial_ones_share_it():
    logits = torch.zeros(3, 4)
    allowed = torch.tensor([[1, 1, 1, 1], [1, 1, 0, 0], [1, 0, 0, 0]], dtype=torch.bool)
    assert partial_label_loss(logits[:1], allowed[:1], 0.1) == 0
    assert partial_label_loss(logits, allowed, 0) == pytest.approx(np.log(2) + np.log(4))


@pytest.mark.parametrize("architecture", [affix_lstm, lambda: char_word_gru(depth=2)])
def test_a_sentences_vectors_do_not_depend_on_its_batch(architecture):
    model = architecture()
    network = model.attrs["network"]
    words = Words.from_sentences([["a", "Bé"], ["unheard-of" * 50, "a", "c", "d"]])
    network.build(network.describe_corpus(words, [], {}))
    network.eval()
    alone = model.predict((Words.from_sentences([["a", "Bé"]]),))
    np.testing.assert_allclose(model.predict((words,))[:2], alone, atol=1e-5)
