import itertools
import json
import pickle
import shutil
import sys

import pytest
import sentencepiece
import spacy
import torch
from spacy.training import Example
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
from transformers import AutoConfig, AutoModel, BertConfig, BertModel, PreTrainedTokenizerFast

import spacy_lowres
from spacy_lowres import LowresError
from spacy_lowres.core.words import Words
from spacy_lowres.neural import lexical
from spacy_lowres.neural.architectures import affix_lstm
from spacy_lowres.neural.transformer import Transformer
from spacy_lowres.neural.transformer_input import TransformerInput, attention_columns

SCHEDULE = "components.lowres_encoder.schedule"
INSTANT = {f"{SCHEDULE}.min_steps": 6, f"{SCHEDULE}.max_steps": 6}
WINDOW = 40
WORDS = Words.from_sentences([["ab", "c"]])
TINY = {
    "vocab_size": 300,
    "hidden_size": 16,
    "num_hidden_layers": 6,
    "num_attention_heads": 2,
    "intermediate_size": 16,
    "initializer_range": 0.3,
    "pad_token_id": 0,
}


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
    torch.testing.assert_close(transformer(WORDS).vectors, expected, atol=5e-3, rtol=0)


def test_attention_is_pooled_from_pieces_to_words_with_the_special_ones_as_the_root(
    folder, transformer
):
    model = BertModel.from_pretrained(folder, attn_implementation="eager")
    maps = torch.cat(model(torch.tensor([[2, 4, 31, 6, 3]]), output_attentions=True).attentions, 1)
    paid = [maps[0, :, pieces].mean(1) for pieces in ([1, 2], [3])]
    expected = [own[:, head].sum(1) for own in paid for head in ([0, 4], [1, 2], [3])]
    attention = transformer(WORDS).attention.square()
    torch.testing.assert_close(attention, torch.stack(expected), atol=1e-3, rtol=0)


def test_each_word_of_a_sentence_read_in_parts_attends_to_its_own_part(transformer):
    attention = transformer(Words.from_sentences([["abc"] * 30])).attention.square()
    by_head = attention.unflatten(0, (30, 31))
    torch.testing.assert_close(by_head.sum(1), torch.ones(30, 6), atol=1e-3, rtol=0)
    assert by_head[0, 1].min() > 0 == by_head[0, 30].max() == by_head[29, 1].max()


def test_an_arc_is_scored_by_the_attention_between_its_own_two_words(transformer):
    words = Words.from_sentences([["ab"], ["a", "b", "cd", "e"]])
    layer = TransformerInput(transformer, 4)
    layer.attention_weights.data[0] = torch.tensor([1.0, 10.0])
    scores = layer(words)[1].detach().numpy()
    paid = transformer(words).attention[2:, 0].view(4, 5).numpy() * 2.5 / 6**0.5
    for word, head in itertools.permutations(range(4), 2):
        expected = paid[word, head + 1] + 10 * paid[head, word + 1]
        assert scores[1 + word, attention_columns(word, head)] == pytest.approx(expected, rel=1e-4)
    assert scores[1, 0] == pytest.approx(paid[0, 0] + 10 * paid[0, 1], rel=1e-4)
    assert (scores != 0).sum(1).tolist() == [1, 4, 4, 4, 4]


@pytest.mark.parametrize("tuning_steps", [0, 3])
def test_tuning_moves_the_adapters_and_leaves_the_transformer_alone(
    folder, transformer, sample, tuning_steps
):
    overrides = INSTANT | {f"{SCHEDULE}.tuning_steps": tuning_steps}
    nlp = spacy_lowres.train(sample / "test.conllu", "fast", encoder=folder, overrides=overrides)
    encoder = nlp.get_pipe("lowres_encoder").own_encoder
    plain = encoder.transformer(WORDS).vectors
    adapted = encoder.transformer(WORDS, encoder.projection.adapters).vectors
    assert torch.equal(plain, transformer(WORDS).vectors)
    assert torch.equal(plain, adapted) == (tuning_steps == 0)
    assert encoder.projection.attention_weights.any()


def test_a_pipeline_with_an_encoder_can_be_updated(folder, sample):
    nlp = spacy_lowres.train(sample / "test.conllu", "fast", encoder=folder, overrides=INSTANT)
    docs = list(spacy_lowres.read(sample / "train.conllu", nlp.vocab))[:10]
    docs[0][0].pos_, docs[0][0].dep_ = "SYM", "brand-new"
    losses = [nlp.update([Example(doc, doc) for doc in docs])["ensemble_parser"] for _ in range(8)]
    assert losses[-1] < losses[0]
    assert nlp(docs[0].text).has_annotation("DEP")


def test_a_distilled_model_needs_no_transformers_package(folder, sample, tmp_path, monkeypatch):
    corpus = sample / "test.conllu"
    given = {"encoder": folder, "raw": sample / "train.conllu", "overrides": INSTANT}
    spacy_lowres.train(corpus, "fast", distill=True, **given).to_disk(tmp_path / "model")
    monkeypatch.setitem(sys.modules, "transformers", None)
    nlp = spacy.load(tmp_path / "model")
    assert nlp.get_pipe("lowres_encoder").own_encoder.transformer is None
    assert nlp("Ibu membeli ikan.").has_annotation("DEP")


def test_long_sentences_long_words_and_words_of_no_pieces_get_vectors(transformer):
    short = ["a", "\u200b", "z" * 90]
    vectors = transformer(Words.from_sentences([["abc", "defghijklmnopqrs", "t"] * 30, short]))[0]
    assert vectors.shape == (93, 3, 16)
    assert vectors.norm(dim=2).min() > 1
    torch.testing.assert_close(vectors[-3:], transformer(Words.from_sentences([short])).vectors)


def test_a_saved_config_cannot_name_code_to_fetch(transformer):
    state = transformer.state()
    config = json.loads(state["config"]) | {"_attn_implementation": "nobody/no-such-kernel"}
    loaded = Transformer.from_state(state | {"config": json.dumps(config)})
    assert all(map(torch.equal, loaded(WORDS), transformer(WORDS)))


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
    encoder, sizes = affix_lstm().shims[0].network, []
    encoder.transformer = transformer
    words = Words.from_sentences([["ab", "c"]] * 50)
    encoder.build(encoder.describe_corpus(words, words.forms, [], {}))
    monkeypatch.setattr(lexical, "_MAX_MEASURED_WORDS", 20)
    monkeypatch.setattr(encoder.projection, "measure", lambda sample: sizes.append(len(sample)))
    encoder.measure(words)
    assert sizes == [20]


def test_a_folder_that_is_no_encoder_is_refused(tmp_path):
    with pytest.raises(LowresError, match="as an encoder"):
        Transformer.from_name(str(tmp_path), WORDS)


def save_encoder(path, kind, tokenizer_folder=None, **settings):
    """Six layers with random weights."""
    if tokenizer_folder:
        shutil.copytree(tokenizer_folder, path, dirs_exist_ok=True)
    torch.manual_seed(0)
    model = AutoModel.from_config(AutoConfig.for_model(kind, **TINY | settings))
    model.half().float().eval().save_pretrained(path)
    return model


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("deberta-v2", {"conv_kernel_size": 3}),
        ("convbert", {"conv_kernel_size": 5, "embedding_size": 16}),
        ("xlnet", {"d_model": 16, "n_head": 2, "d_head": 8, "d_inner": 16}),
        ("xmod", {"languages": ["en_XX", "id_ID"], "default_language": "id_ID"}),
        ("longformer", {"attention_window": [8] * 6}),
        ("modernbert", {}),
    ],
)
def test_an_architecture_gives_its_own_states_in_any_batch_and_after_saving(
    folder, tmp_path, kind, settings
):
    model = save_encoder(tmp_path, kind, folder, **settings)
    states = model(torch.tensor([[2, 4, 6, 3]]), output_hidden_states=True).hidden_states
    expected = torch.stack(states[3:6], 2)[0, 1:3]
    transformer = Transformer.from_name(str(tmp_path), WORDS)
    words = Words.from_sentences([["a", "c"], ["abc", "de"] * 9, ["f"] * 600])
    vectors = transformer(words).vectors
    # ModernBERT normalizes the last layer that it runs.
    torch.testing.assert_close(vectors[:2, :2], expected[:, :2], atol=1e-3, rtol=1e-3)
    assert torch.equal(Transformer.from_state(transformer.state())(words).vectors, vectors)


@pytest.mark.parametrize(
    ("kind", "settings", "cause"),
    [
        ("xmod", {"languages": ["en_XX", "id_ID"]}, "default_language .* en_XX, id_ID"),
        ("t5", {"d_kv": 8, "d_ff": 16}, "it has a decoder"),
        ("vit", {"image_size": 16}, ""),
        ("bert", {"vocab_size": 20}, "56 pieces, but its weights are for 20"),
    ],
)
def test_what_we_cannot_serve_is_refused_by_name(folder, tmp_path, kind, settings, cause):
    save_encoder(tmp_path, kind, folder, **settings)
    with pytest.raises(LowresError, match=rf"\({kind}\) as an encoder: .*{cause}"):
        Transformer.from_name(str(tmp_path), WORDS)


def test_missing_weights_are_not_made_up(folder, tmp_path):
    save_encoder(tmp_path, "bert", folder, num_hidden_layers=2)
    AutoConfig.for_model("bert", **TINY).save_pretrained(tmp_path)
    with pytest.raises(LowresError, match=r"lack 48 of its weights, such as encoder\.layer\.2"):
        Transformer.from_name(str(tmp_path), WORDS)


@pytest.mark.parametrize("kind", ["bert", "roberta", "xlm-roberta", "deberta-v2", "modernbert"])
def test_a_folder_with_no_tokenizer_files_is_refused(tmp_path, kind):
    save_encoder(tmp_path, kind)
    with pytest.raises(LowresError, match="no tokenizer files"):
        Transformer.from_name(str(tmp_path), WORDS)


def pieces_of(transformer, *forms):
    tokenizer = Transformer.from_state(transformer.state()).tokenizer
    return tokenizer.encode(forms, is_pretokenized=True, add_special_tokens=False).tokens


@pytest.mark.parametrize(
    ("kind", "file"),
    [
        ("xlm-roberta", "sentencepiece.bpe.model"),
        ("deberta-v2", "spm.model"),
        ("albert", "spiece.model"),
    ],
)
def test_a_sentencepiece_file_is_enough(tmp_path, kind, file, monkeypatch):
    save_encoder(tmp_path, kind)
    with (tmp_path / file).open("wb") as writer:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(["ibu membeli ikan", "ikan itu dibeli ibu"] * 9),
            model_writer=writer,
            vocab_size=30,
            control_symbols=["[CLS]", "[SEP]", "[MASK]"],
            hard_vocab_limit=False,
            minloglevel=2,
        )
    expected = sentencepiece.SentencePieceProcessor(str(tmp_path / file)).encode_as_pieces(
        "ibu makan"
    )
    assert pieces_of(Transformer.from_name(str(tmp_path), WORDS), "ibu", "makan") == expected

    monkeypatch.setitem(sys.modules, "sentencepiece", None)
    with pytest.raises(LowresError, match=r"pip install .*\[transformers\]"):
        Transformer.from_name(str(tmp_path), WORDS)


@pytest.mark.parametrize("kind", ["modernbert", "roberta"])
@pytest.mark.parametrize("adds_space", [False, True])
def test_byte_level_words_keep_the_mark_of_the_space_before_them(tmp_path, kind, adds_space):
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "Ġ", "a", "b", "c", "Ġb"]
    tokenizer = Tokenizer(models.BPE({p: i for i, p in enumerate(pieces)}, [("Ġ", "b")]))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=adds_space)
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(tmp_path)
    if kind == "roberta":  # Its own class of tokenizer then reads the file.
        (tmp_path / "tokenizer_config.json").unlink()
    save_encoder(tmp_path, kind)
    transformer = Transformer.from_name(str(tmp_path), WORDS)
    assert pieces_of(transformer, "ba", "b", "c") == ["Ġb", "a", "Ġb", "Ġ", "c"]


def test_nested_settings_cannot_name_code_either(transformer):
    state = transformer.state()
    inner = {"_attn_implementation": "nobody/kernel", "use_kernels": True, "kernel_sizes": [3, 5]}
    config = json.loads(state["config"]) | {"parts": [{"text_config": inner}]}
    loaded = Transformer.from_state(state | {"config": json.dumps(config)})
    assert loaded.model.config.parts == [{"text_config": {"kernel_sizes": [3, 5]}}]
