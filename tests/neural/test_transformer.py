import json
import pickle
import shutil

import pytest
import spacy
import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

import spacy_lowres
from spacy_lowres import LowresError
from spacy_lowres.neural import lexical
from spacy_lowres.neural.architectures import affix_lstm
from spacy_lowres.neural.transformer import Transformer
from spacy_lowres.words import Words

WINDOW = 40
WORDS = Words.from_sentences([["ab", "c"]])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A tiny BERT with random weights, whose pieces are letters."""
    letters = "abcdefghijklmnopqrstuvwxyz"
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *letters, *(f"##{letter}" for letter in letters)]
    tokenizer = Tokenizer(models.WordPiece({p: i for i, p in enumerate(pieces)}, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    config = BertConfig(
        vocab_size=len(pieces),
        hidden_size=16,
        num_hidden_layers=3,
        num_attention_heads=2,
        intermediate_size=16,
        max_position_embeddings=WINDOW,
    )
    folder = tmp_path_factory.mktemp("encoders") / "tiny"
    BertModel(config).save_pretrained(folder)
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, unk_token="[UNK]").save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def transformer(folder):
    return Transformer.from_name(str(folder), WORDS)


def test_a_word_is_the_mean_of_its_pieces_in_the_upper_layers(folder, transformer):
    states = BertModel.from_pretrained(folder)(
        torch.tensor([[2, 4, 31, 6, 3]]), output_hidden_states=True
    ).hidden_states
    states = torch.stack(states[2:], 2)[0]
    expected = torch.stack([states[1:3].mean(0), states[3]])
    expected = torch.cat([expected, states[2:4].mean(1, keepdim=True)], 1)
    torch.testing.assert_close(transformer(WORDS), expected, atol=5e-3, rtol=0)


def test_long_sentences_long_words_and_words_of_no_pieces_get_vectors(transformer):
    short = ["a", "\u200b", "z" * 90]
    vectors = transformer(Words.from_sentences([["abc", "defghijklmnopqrs", "t"] * 30, short]))
    assert vectors.shape == (93, 3, 16)
    assert vectors.norm(dim=2).min() > 1
    torch.testing.assert_close(vectors[-3:], transformer(Words.from_sentences([short])))


def test_a_saved_config_cannot_name_code_to_fetch(transformer):
    state = transformer.state()
    config = json.loads(state["config"]) | {"_attn_implementation": "nobody/no-such-kernel"}
    loaded = Transformer.from_state(state | {"config": json.dumps(config)})
    assert torch.equal(loaded(WORDS), transformer(WORDS))


def test_a_pipeline_holds_its_encoder_and_runs_it_once(folder, sample, brief, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "tiny")
    nlp = spacy_lowres.train(sample / "test.conllu", "fast", encoder=copy, overrides=brief)
    nlp.to_disk(tmp_path / "model")
    shutil.rmtree(copy)
    loaded, text, calls = spacy.load(tmp_path / "model"), "Ibu membeli ikan.", []
    assert (pickle.loads(pickle.dumps(loaded))(text).tensor == nlp(text).tensor).all()
    model = loaded.get_pipe("lowres_encoder").own_encoder.transformer.model
    model.register_forward_hook(lambda *_: calls.append(1))
    assert loaded(text)[1].dep_ == "ROOT"
    assert len(calls) == 1

    retrained = spacy_lowres.train(sample / "test.conllu", init_from=tmp_path / "model")
    assert retrained.get_pipe("lowres_encoder").own_encoder.transformer


def test_a_large_corpus_is_measured_on_a_sample(transformer, monkeypatch):
    encoder, sizes = affix_lstm().attrs["network"], []
    encoder.transformer = transformer
    words = Words.from_sentences([["ab", "c"]] * 50)
    encoder.build(encoder.describe_corpus(words, words.forms, [], {}))
    monkeypatch.setattr(lexical, "_MAX_MEASURED_WORDS", 20)
    monkeypatch.setattr(encoder.projection, "measure", lambda vectors: sizes.append(len(vectors)))
    encoder.measure(words)
    assert sizes == [20]


def test_a_folder_that_is_no_encoder_is_refused(tmp_path):
    with pytest.raises(LowresError, match="as an encoder"):
        Transformer.from_name(str(tmp_path), WORDS)
