import numpy as np
import pytest
import torch

from spacy_lowres.core.words import Words
from spacy_lowres.neural.architectures import affix_lstm, biaffine_head, char_word_gru
from spacy_lowres.neural.biaffine import TagEvidence
from spacy_lowres.neural.tag_head import partial_label_loss


def test_blank_cells_give_no_loss_and_partial_ones_share_it():
    logits = torch.zeros(3, 4)
    allowed = torch.tensor([[1, 1, 1, 1], [1, 1, 0, 0], [1, 0, 0, 0]], dtype=torch.bool)
    assert partial_label_loss(logits[:1], allowed[:1], 0.1) == 0
    assert partial_label_loss(logits, allowed, 0) == pytest.approx(np.log(2) + np.log(4))


@pytest.mark.parametrize("architecture", [affix_lstm, lambda: char_word_gru(depth=2)])
def test_a_sentences_vectors_do_not_depend_on_its_batch(architecture):
    model = architecture()
    network = model.shims[0].network
    words = Words.from_sentences([["a", "Bé"], ["unheard-of" * 50, "a", "c", "d"]])
    network.build(network.describe_corpus(words, words.forms, [], {}))
    network.finish_training()
    alone = model.predict((Words.from_sentences([["a", "Bé"]]),))
    np.testing.assert_allclose(model.predict((words,))[:2], alone, atol=1e-5)


def test_frozen_networks_give_on_arrays_what_they_gave_on_tensors():
    torch.manual_seed(0)
    words = Words.from_sentences([["a"], list("bcdefgh"), ["Bé", "unseen", "a"]] * 7)
    encoder = affix_lstm(word_width=5, char_width=6, hidden_width=7).shims[0].network
    corpus, _ = words.select(np.arange(2))
    encoder.build(encoder.describe_corpus(corpus, corpus.forms, [], {}))
    head = biaffine_head(hidden_width=6, arc_width=5, label_width=3).shims[0].network
    head.build({"width": encoder.width, "parts": list("xy"), "labels": list("abc")})
    for weights in (*encoder.parameters(), *head.parameters()):
        weights.data = torch.randn_like(weights).half().float() / 2
    tags = TagEvidence(*np.random.default_rng(0).random((2, len(words), 2)) < 0.5)

    def outputs():
        vectors = encoder(words)
        tag_logits, arcs, label_vectors = head(vectors, words, tags)
        return vectors, tag_logits, arcs, head.score_labels(label_vectors, words, words.positions)

    encoder.eval(), head.eval()
    expected = outputs()
    encoder.finish_training(), head.finish_training()
    for array, tensor in zip(outputs(), expected, strict=True):
        assert type(array) is np.ndarray
        assert array.dtype == np.float32
        # On arrays, products are rounded to about four digits, and these scores reach 10 or 20.
        np.testing.assert_allclose(array, tensor.detach(), rtol=1e-4, atol=1e-2)
