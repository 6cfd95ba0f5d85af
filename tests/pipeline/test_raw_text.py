"""The tokenizer, the senter and the lemmatizer in a pipeline, from text to files."""

import json
import pickle
import subprocess
import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy
from spacy import displacy
from spacy.cli.train import train as spacy_train
from spacy.matcher import DependencyMatcher, Matcher
from spacy.tokens import Doc, DocBin, Span
from spacy.util import load_config_from_str
from typer.testing import CliRunner

from spacy_lowres import CorpusError, LowresError, annotate, evaluate, read, train, write
from spacy_lowres.cli import app
from spacy_lowres.documents import raw_text
from spacy_lowres.documents.records import to_sentences

CONFIG = """
[nlp]
lang = "xx"
pipeline = ["lowres_senter", "crf_tagger", "lowres_lemmatizer", "ensemble_parser"]

[nlp.tokenizer]
@tokenizers = "spacy_lowres.Tokenizer.v1"

[components]

[components.lowres_senter]
factory = "lowres_senter"

[components.crf_tagger]
factory = "crf_tagger"
coarse_crf = null

[components.lowres_lemmatizer]
factory = "lowres_lemmatizer"

[components.ensemble_parser]
factory = "ensemble_parser"
members = ["nivreeager"]
train_tags = "gold"

[components.ensemble_parser.combiner]
@misc = "spacy_lowres.Vote.v1"
"""
CONTRACTION = """\
1	Vengo	venir	VERB	_	Mood=Ind	0	root	_	_
2-3	del	_	_	_	_	_	_	_	_
2	de	de	ADP	_	_	4	case	_	_
3	el	el	DET	_	_	4	det	_	_
4	café	café	NOUN	_	_	1	obl	_	SpaceAfter=No
5	.	.	PUNCT	_	_	1	punct	_	_

"""
TEXT = "Ibu membeli sepedanya, lalu pergi. Vengo del café. Anak-anak tidur."


def saved(folder, name, text):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("raw")


@pytest.fixture(scope="module")
def config(folder):
    return saved(folder, "config.cfg", CONFIG)


@pytest.fixture(scope="module")
def small(folder):
    return saved(folder, "small.conllu", CONTRACTION * 4)


@pytest.fixture(scope="module")
def model(sample, small, config, folder):
    train([sample / "train.conllu", small], config=config).to_disk(folder / "model")
    return folder / "model"


@pytest.fixture(scope="module")
def nlp(model):
    return spacy.load(model)


def analysis(doc):
    """Everything but the whitespace and the normal form."""
    (*sentences,) = to_sentences([doc])
    rows = [(s.forms, s.heads, s.cells, s.multiwords) for s in sentences]
    return unicodedata.normalize("NFC", repr(rows))


def sentence_texts(path):
    return [sentence.text() for sentence in to_sentences(read(path))]


def test_text_gives_words_sentences_and_lemmas(nlp):
    doc = nlp(TEXT)
    assert doc.text == TEXT
    assert [[token._.lowres_form for token in sentence] for sentence in doc.sents] == [
        ["Ibu", "membeli", "sepeda", "nya", ",", "lalu", "pergi", "."],
        ["Vengo", "de", "el", "café", "."],
        ["Anak-anak", "tidur", "."],
    ]
    assert doc[1].lemma_ == "beli"
    assert (doc[10].text, doc[10].lemma_, doc[10].pos_, doc[10].dep_) == ("l", "el", "DET", "det")


def test_whitespace_and_decomposition_change_nothing(nlp):
    expected = analysis(nlp(TEXT))
    spaced = [f"\n {TEXT.replace(' ', gap)}\t" for gap in ("  ", "\n", "\xa0", " \r\n")]
    for text in [unicodedata.normalize("NFD", TEXT), *spaced]:
        doc = nlp(text)
        assert (doc.text, analysis(doc)) == (text, expected)
        assert len(list(doc.sents)) == 3


def test_a_blank_line_ends_a_sentence(nlp):
    sentences = [sentence.text for sentence in nlp("Kabar pagi\n\nibu\nmembeli ikan").sents]
    assert sentences == ["Kabar pagi\n\n", "ibu\nmembeli ikan"]


@pytest.mark.parametrize("text", ["", " ", "\n\n", "ibu membeli ikan di pasar " * 1000])
def test_empty_and_endless_texts(nlp, text):
    doc = nlp(text)
    assert doc.text == text
    assert sum(map(len, to_sentences([doc]))) == len(text.split())
    assert all(token.lemma_ and token.dep_ for token in doc)


def test_given_boundaries_are_binding(nlp):
    words = ["Ibu", "tidur", ".", "Ayah", "pergi", ".", "Adik", "makan", "."]

    def starts(given):
        return [s.start for s in nlp(Doc(nlp.vocab, words=words, sent_starts=given)).sents]

    assert starts(None) == [0, 3, 6]
    assert starts([1, 1, *[-1] * 7]) == [0, 1]
    assert starts([1, 1, 0, -1, 0, 0, 0, 0, 0]) == [0, 1, 6]


def test_a_files_sentence_and_lemmas_stay_unless_lemmas_are_replaced(nlp, tmp_path):
    words = ["Ibu", "membeli", ".", "Ayah", "pergi", "."]
    rows = [f"{i}\t{w}\t{'X' if i == 2 else '_'}" + "\t_" * 7 for i, w in enumerate(words, 1)]
    source = saved(tmp_path, "in.conllu", "\n".join(rows))
    for replace, lemma in ((False, "X"), (True, "beli")):
        annotate(nlp, source, tmp_path / "out.conllu", replace_annotations=replace, force=True)
        (doc,) = read(tmp_path / "out.conllu")
        assert (doc[1].lemma_, doc[4].lemma_, len(list(doc.sents))) == (lemma, "pergi", 1)


def test_same_analysis_however_it_is_saved_or_called(nlp):
    expected = analysis(nlp(TEXT))
    rebuilt = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    rebuilt.initialize()
    docs = [rebuilt(TEXT), pickle.loads(pickle.dumps(nlp))(TEXT)]
    docs += nlp.pipe([TEXT] * 2, n_process=2, batch_size=1)
    with ThreadPoolExecutor(4) as pool:
        docs += pool.map(nlp, [TEXT] * 8)
    data = DocBin(docs=docs[:1], store_user_data=True).to_bytes()
    docs += DocBin().from_bytes(data).get_docs(spacy.blank("xx").vocab)
    assert set(map(analysis, docs)) == {expected}
    for _ in range(2):
        with rebuilt.memory_zone():
            assert analysis(rebuilt(TEXT)) == expected


def test_multiword_tokens_follow_their_words_until_those_change(nlp):
    def ranges(doc):
        return [row[:2] for sentence in to_sentences([doc]) for row in sentence.multiwords]

    part = nlp.make_doc(TEXT)[8:13].as_doc(copy_user_data=True)
    assert ranges(part) == [["2-3", "del"]]
    joined = Doc.from_docs([nlp.make_doc("Ya"), part])
    assert (ranges(joined), joined[3]._.lowres_form) == ([["3-4", "del"]], "el")
    with joined.retokenize() as retokenizer:
        retokenizer.merge(joined[2:4])
    assert (ranges(joined), joined[2]._.lowres_form) == ([], "del")


def test_a_form_that_the_caller_sets_is_analysed(nlp):
    doc = nlp.make_doc("Ibu mmbl ikan.")
    doc[1]._.lowres_form = "membeli"
    assert nlp(doc)[1].lemma_ == "beli"
    with pytest.raises(LowresError, match="blank"):
        doc[1]._.lowres_form = ""


def test_it_is_an_ordinary_doc(nlp):
    doc = nlp(TEXT)
    matcher, tree_matcher = Matcher(nlp.vocab), DependencyMatcher(nlp.vocab)
    matcher.add("buy", [[{"LEMMA": "beli"}, {"POS": "NOUN"}]])
    head = {"RIGHT_ID": "head", "RIGHT_ATTRS": {"LEMMA": "venir"}}
    child = {"LEFT_ID": "head", "REL_OP": ">", "RIGHT_ID": "child", "RIGHT_ATTRS": {"DEP": "obl"}}
    tree_matcher.add("from", [[head, child]])
    assert [doc[start:end].text for _, start, end in matcher(doc)] == ["membeli sepeda"]
    assert [tokens for _, tokens in tree_matcher(doc)] == [[8, 11]]
    assert displacy.render(list(doc.sents)).count("<svg") == 3


def test_files_from_raw_text_are_valid(nlp, tmp_path):
    odd = "\ufeff # _ 1-2\t|a=b\xa0\u2028(del)\u200f \x85x\x0c\u0301 del\n\n\n…\n"
    source = saved(tmp_path, "in.txt", f"{unicodedata.normalize('NFD', TEXT)}\n \n{odd}")
    output = tmp_path / "out.conllu"
    annotate(nlp, [source, source], output)
    text = output.read_text(encoding="utf-8")
    assert "# text = Vengo del café.\n1\tVengo" in text
    assert "\n2-3\tdel\t_" in text
    assert "\n3\tel\tel\tDET" in text
    command = [sys.executable, "-c", "from udtools.cli import main; exit(main())"]
    options = ["--lang", "ud", "--level", "2", output]
    result = subprocess.run([*command, *options], capture_output=True, text=True)
    assert "PASSED" in result.stderr + result.stdout


def test_running_text_or_a_sentence_a_line(nlp, tmp_path):
    source = saved(tmp_path, "in.txt", "Ibu tidur. Ayah pergi\nke pasar.\n")
    annotate(nlp, source, tmp_path / "out.conllu")
    assert sentence_texts(tmp_path / "out.conllu") == ["Ibu tidur.", "Ayah pergi ke pasar."]
    annotate(nlp, source, tmp_path / "out.conllu", format="lines", force=True)
    assert sentence_texts(tmp_path / "out.conllu") == ["Ibu tidur. Ayah pergi", "ke pasar."]


@pytest.mark.parametrize("unit", ["Ibu membeli ikan di pasar. ", "ikan ", "x", " ", "a,"])
def test_a_long_paragraph_is_cut_without_loss(nlp, monkeypatch, unit):
    monkeypatch.setattr(raw_text, "MAX_DOC_CHARACTERS", 200)
    monkeypatch.setattr(raw_text, "_CUT_WINDOW", 100)
    texts = list(raw_text.paragraphs(nlp, [unit * 500]))
    assert "".join(texts) == unit * 500
    assert max(map(len, texts)) <= 200
    assert unit == "a," or not any(text.replace(unit, "") for text in texts)


def test_bad_raw_input_is_refused(nlp, tmp_path):
    source = tmp_path / "in.txt"
    source.write_bytes("Ibu tidur.\nVengo del café.\n".encode("cp1252"))
    with pytest.raises(CorpusError, match=r"in\.txt, line 2: .*--encoding"):
        annotate(nlp, source, tmp_path / "out.conllu", format="text")
    with pytest.raises(LowresError, match="annotate"):
        list(read(source, format="text"))


def test_evaluate_from_raw_text(model, sample, tmp_path):
    gold, report = sample / "test.conllu", tmp_path / "scores.json"
    arguments = ["evaluate", str(model), str(gold), "--raw-text", "--json", str(report)]
    assert "Sentences" in CliRunner().invoke(app, arguments).output
    scores = json.loads(report.read_text())
    assert min(scores[name] for name in ("token_f", "word_f", "sents_f", "lemma_acc")) > 0.8
    assert "token_f" not in evaluate(model, gold)


@pytest.mark.parametrize(
    ("code", "in_config", "in_meta", "stop_word"),
    [("id-ID", "id", "id", "yang"), ("zh", "zh", "zh", "的"), ("ug", "xx", "ug", None)],
)
def test_any_language_code(small, config, tmp_path, code, in_config, in_meta, stop_word):
    train(small, config=config, lang=code).to_disk(tmp_path / "model")
    nlp = spacy.load(tmp_path / "model")
    assert (nlp.lang, nlp.meta["lang"]) == (in_config, in_meta)
    stop_words = [token.text for token in nlp("del yang 的") if token.is_stop]
    assert stop_words == ([stop_word] if stop_word else [])


def test_a_bad_language_code_is_refused(small, config):
    with pytest.raises(LowresError, match="not a language code"):
        train(small, config=config, lang="../x")


def test_one_tagged_sentence_trains_what_it_can(config, tmp_path, caplog):
    nlp = train(saved(tmp_path, "one.tsv", "Dr.\tN\ntidur\tV\n.\tP\n"), config=config)
    assert nlp.pipe_names == ["crf_tagger"]
    assert "Skipping lowres_senter" in caplog.text
    assert "Skipping lowres_lemmatizer" in caplog.text
    assert [token.text for token in nlp("Dr. Ani, tidur.")] == ["Dr.", "Ani", ",", "tidur", "."]


def test_spacy_train_fits_them_beside_a_stock_ner(small, tmp_path):
    docs = list(read(small))
    for doc in docs:
        doc.ents = [Span(doc, 3, 4, "PLACE")]
    write(docs, tmp_path / "train.spacy")
    reader = {"@readers": "spacy_lowres.Corpus.v1", "path": str(tmp_path / "train.spacy")}
    settings = load_config_from_str(CONFIG)
    settings["nlp"]["pipeline"].append("ner")
    settings["components"]["ner"] = {"factory": "ner"}
    settings["corpora"] = {"train": reader, "dev": reader}
    settings["training"] = {"max_steps": 30, "eval_frequency": 30}
    spacy.util.load_model_from_config(settings, auto_fill=True).config.to_disk(tmp_path / "ner.cfg")
    spacy_train(tmp_path / "ner.cfg", tmp_path / "out")
    doc = spacy.load(tmp_path / "out" / "model-last")("Vengo del café.")
    assert [token.lemma_ for token in doc] == ["venir", "de", "el", "café", "."]
    assert [(entity.text, entity.label_) for entity in doc.ents] == [("café", "PLACE")]
