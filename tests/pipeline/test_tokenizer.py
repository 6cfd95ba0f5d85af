"""The tokenizer as spaCy's users meet it: special cases, training again, and the script."""

import pickle

import pytest
import spacy
from spacy import displacy
from spacy.attrs import NORM, ORTH
from spacy.cli.train import train as spacy_train
from spacy.tokens import Doc, DocBin, Span
from spacy.training import Example
from spacy.util import load_config_from_str

from spacy_lowres import LowresError, read
from spacy_lowres.core.storage import state_from_bytes, state_to_bytes
from spacy_lowres.documents.corpus import as_examples

TOKENIZER = {"nlp": {"tokenizer": {"@tokenizers": "spacy_lowres.Tokenizer.v1"}}}
TEXTS = ["Pak Budi menjual berasnya. Ibu tidur.", "Anak-anak pergi ke Bogor. Ayah makan."]
UYGHUR = ["مەن/PRON كەلدىم/VERB ./PUNCT", "ئۇ/PRON CD/NOUN ئالدى/VERB ./PUNCT"]
NER_CONFIG = """
[nlp]
lang = "xx"
pipeline = ["lowres_senter", "ner"]

[nlp.tokenizer]
@tokenizers = "spacy_lowres.Tokenizer.v1"

[components]

[components.lowres_senter]
source = "base"

[components.ner]
factory = "ner"

[paths]
train = "ner.spacy"
dev = "ner.spacy"

[training]
seed = 0
gpu_allocator = null
max_steps = 1

[initialize]

[initialize.before_init]
@callbacks = "spacy.copy_from_base_model.v1"
tokenizer = "base"
"""


def trained_on(path, lang="xx"):
    nlp = spacy.blank(lang, config=TOKENIZER)
    nlp.add_pipe("lowres_senter")
    nlp.initialize(lambda: as_examples(read(path, nlp.vocab), nlp.vocab))
    return nlp


@pytest.fixture(scope="module")
def base(sample, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tokenizer") / "base"
    trained_on(sample / "train.conllu").to_disk(folder)
    return folder


@pytest.fixture
def trained(base):
    return spacy.load(base)


@pytest.fixture
def treebank(trained, sample):
    return list(as_examples(read(sample / "test.conllu", trained.vocab), trained.vocab))


def texts(doc):
    return [token.text for token in doc]


def learned(nlp):
    return nlp.tokenizer.to_bytes(), nlp.get_pipe("lowres_senter").to_bytes()


def test_a_special_case_is_one_token_that_ends_no_sentence(trained):
    text = "Kami melihat (Prof. Budi) dan Prof. Siti di pasar. Profesor tidur."
    untrained = spacy.blank("xx", config=TOKENIZER)
    assert texts(untrained("Prof. Siti")) == ["Prof", ".", "Siti"]
    trained.tokenizer = untrained.tokenizer
    trained.tokenizer.add_special_case("Prof.", [{ORTH: "Prof."}])
    assert [texts(sentence) for sentence in trained(text).sents] == [
        ["Kami", "melihat", "(", "Prof.", "Budi", ")", "dan", "Prof.", "Siti", "di", "pasar", "."],
        ["Profesor", "tidur", "."],
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("gimme, gimmer agimme", "gim|me|,|gimmer|agimme"),
        ("a.n. a.n.d. a.n.d", "a.n.|a.n.d.|a.n.d"),
        ("bukunya berasnya gimme", "bukunya|beras|nya|gim|me"),
        (" ke  New\u00a0York\n", " |ke| |New\u00a0York|\n"),
        ("cafe\u0301s gim\u00adme", "cafe\u0301|s|gim\u00ad|me"),
    ],
)
def test_special_cases_match_whole_tokens_however_they_are_typed(trained, text, expected):
    for case in ("gim|me", "a.n.", "a.n.d.", "bukunya", "New York", "café|s"):
        pieces = [{"ORTH": piece} for piece in case.split("|")]
        trained.tokenizer.add_special_case(case.replace("|", ""), pieces)
    doc = trained.make_doc(text)
    assert (doc.text, texts(doc)) == (text, expected.split("|"))


def test_special_cases_survive_saving_and_training(trained, treebank, tmp_path):
    trained.tokenizer.add_special_case("gimme", [{"orth": "gim", "norm": "give"}, {"orth": "me"}])
    trained.initialize(lambda: treebank)
    trained.to_disk(tmp_path)
    for nlp in (trained, spacy.load(tmp_path), pickle.loads(pickle.dumps(trained))):
        assert nlp.tokenizer.rules == {"gimme": [{ORTH: "gim", NORM: "give"}, {ORTH: "me"}]}
        assert [token.norm_ for token in nlp("berasnya  gimme")] == [
            "beras",
            "nya",
            " ",
            "give",
            "me",
        ]
    trained.tokenizer.rules = {}
    assert texts(trained("gimme")) == ["gimme"]


@pytest.mark.parametrize(
    ("string", "tokens", "message"),
    [
        ("ab", [{ORTH: "a"}], "spell 'a'"),
        ("ab", [{ORTH: "ab", "POS": "X"}], "only NORM"),
        ("ab", [{NORM: "ab"}], "must set ORTH"),
        ("a b", [{ORTH: "a "}, {ORTH: "b"}], "whitespace"),
        ("", [], "blank"),
        ("e\u0301", [{ORTH: "e"}, {ORTH: "\u0301"}], "from its mark"),
    ],
)
def test_a_faulty_special_case_is_refused(trained, string, tokens, message):
    with pytest.raises(LowresError, match=message):
        trained.tokenizer.add_special_case(string, tokens)
    assert not trained.tokenizer.rules


def with_entity(doc):
    doc.ents = [Span(doc, 0, 2, "PER")]
    return doc


def with_category(doc):
    doc.cats = {"farm": 1.0}
    return doc


def with_span(doc):
    doc.spans["sc"] = [Span(doc, 0, 2, "PER")]
    return doc


@pytest.mark.parametrize("annotate", [with_entity, with_category, with_span])
@pytest.mark.parametrize("maker", ["ours", "split", "stock", "stock split", "tagged", "file"])
def test_examples_for_another_task_change_nothing(trained, annotate, maker, saved, conllu):
    stock = spacy.blank("xx")
    makers = {
        "ours": lambda: map(trained.make_doc, TEXTS),
        "split": lambda: trained.pipe(TEXTS),
        "stock": lambda: stock.pipe(TEXTS),
        "stock split": lambda: stock.add_pipe("sentencizer").pipe(stock.pipe(TEXTS)),
        "tagged": lambda: spacy.load(saved / "papers").pipe(TEXTS),
        "file": lambda: read(conllu("words.conllu", *TEXTS)),
    }
    examples = [Example(trained.make_doc(doc.text), annotate(doc)) for doc in makers[maker]()]
    before = learned(trained)
    trained.initialize(lambda: examples)
    trained.update(examples)
    assert learned(trained) == before


def test_bare_text_changes_nothing(trained):
    before = learned(trained)
    trained.initialize()
    trained.initialize(lambda: [Example.from_dict(trained.make_doc(text), {}) for text in TEXTS])
    assert learned(trained) == before


def test_a_corpus_trains_both_again(trained, treebank, conllu):
    for examples in (treebank, list(as_examples(read(conllu("a.conllu", *TEXTS)), trained.vocab))):
        before = learned(trained)
        trained.initialize(lambda examples=examples: examples)
        assert all(new != old for new, old in zip(learned(trained), before, strict=True))


def test_sentences_alone_train_only_the_senter_again(trained):
    tokenizer, senter = learned(trained)
    doc = Doc(trained.vocab, words=list("abcd"), sent_starts=[True, False, True, False])
    trained.initialize(lambda: [Example(doc, doc)])
    assert learned(trained)[0] == tokenizer
    assert learned(trained)[1] != senter


@pytest.mark.parametrize("added", ["morphologizer", "crf_tagger"])
def test_the_tokenizer_stays_while_a_component_that_it_serves_does(trained, treebank, added):
    before = learned(trained)
    trained.add_pipe(added)
    with trained.select_pipes(enable=added):
        trained.initialize(lambda: treebank)
    assert learned(trained) == before


@pytest.mark.parametrize(
    "training", [{}, {"frozen_components": ["lowres_senter"]}, {"max_epochs": -1}]
)
def test_spacy_train_keeps_a_copied_tokenizer(base, treebank, training, monkeypatch, tmp_path):
    monkeypatch.chdir(base.parent)
    DocBin(docs=[with_entity(example.reference) for example in treebank]).to_disk("ner.spacy")
    config = load_config_from_str(NER_CONFIG)
    config["training"].update(training)
    filled = spacy.util.load_config(spacy.language.DEFAULT_CONFIG_PATH).merge(config)
    filled.to_disk(tmp_path / "ner.cfg", interpolate=False)
    spacy_train(tmp_path / "ner.cfg", tmp_path)
    assert learned(spacy.load(tmp_path / "model-best")) == learned(spacy.load(base))


def test_a_streamed_corpus_is_refused_only_if_it_would_be_learned(treebank):
    nlp = spacy.blank("xx", config=TOKENIZER | {"training": {"max_epochs": -1}})
    nlp.initialize()
    with pytest.raises(LowresError, match="max_epochs"):
        nlp.initialize(lambda: treebank)


def test_tokens_are_scored_where_the_gold_spells_the_text(trained):
    def example(text, *words):
        spaces = [False] * len(words)
        return Example(trained.make_doc(text), Doc(trained.vocab, words=words, spaces=spaces))

    examples = [example("del", "de", "el"), example("ibu,ab", "ibu", ",", "a", "b")]
    found = trained.tokenizer.score(examples)
    assert (found["token_p"], found["token_r"]) == pytest.approx((2 / 3, 2 / 4))


def direction(nlp):
    return displacy.parse_deps(Doc(nlp.vocab, ["a"], heads=[0], deps=["ROOT"]))["settings"][
        "direction"
    ]


def test_displacy_follows_the_corpuss_script(conllu, trained, tmp_path):
    nlp = trained_on(conllu("ug.conllu", *UYGHUR))
    nlp.to_disk(tmp_path / "model")
    copies = spacy.load(tmp_path / "model"), pickle.loads(pickle.dumps(nlp))
    assert [direction(each) for each in (nlp, *copies)] == ["rtl"] * 3
    assert [direction(each) for each in (trained, spacy.blank("xx"))] == ["ltr"] * 2


def test_a_transliterated_corpus_runs_left_to_right(conllu):
    nlp = trained_on(conllu("fa.conllu", "man/PRON amadam/VERB", "u/PRON raft/VERB"), "fa")
    assert (direction(nlp), direction(spacy.blank("fa"))) == ("ltr", "rtl")


def test_a_model_that_saved_no_direction_gets_that_of_its_words(conllu, saved, tmp_path):
    trained_on(conllu("ug.conllu", *UYGHUR)).to_disk(tmp_path / "model")
    file = tmp_path / "model" / "tokenizer"
    state = state_from_bytes(file.read_bytes(), "tokenizer")
    del state["direction"]
    file.write_bytes(state_to_bytes(state))
    assert direction(spacy.load(tmp_path / "model")) == "rtl"
    assert direction(spacy.load(saved / "papers")) == "ltr"
