"""The lexicon, from its file to each kind of tagger."""

import pickle

import pytest
import spacy
from typer.testing import CliRunner

from spacy_lowres import CorpusError, LowresError, read, train
from spacy_lowres.cli import app
from spacy_lowres.documents.corpus import as_examples
from spacy_lowres.formats.resources.lexicon import read_lexicon
from spacy_lowres.tagging.lexicon import Lexicon

# Only the lexicon tells which is which: the tag follows the parity of a word's ones.
WORDS = {f"w{i:07b}": "NV"[i.bit_count() % 2] for i in range(128)}
SEEN, UNSEEN = list(WORDS)[:96], list(WORDS)[96:]
STEPS = {"schedule": {"@misc": "spacy_lowres.Schedule.v1", "min_steps": 60, "max_steps": 60}}
SMALL = {"word_width": 32, "char_width": 4, "hidden_width": 16}
GRU = STEPS | {"encoder": {"@architectures": "spacy_lowres.CharWordGRU.v1", **SMALL}}


def analyse(form):
    return (form, [WORDS[form].lower()]) if form in WORDS else None


spacy.registry.misc.register("tests.analyser.v1", func=lambda: analyse)


@pytest.fixture
def files(tmp_path):
    corpus, lexicon = tmp_path / "train.tsv", tmp_path / "lexicon.tsv"
    corpus.write_text("".join(f"{w}\t{WORDS[w]}\n\n" for w in SEEN), encoding="utf-8")
    lexicon.write_text("".join(f"{w}\t{w}\t{t.lower()}\n" for w, t in WORDS.items()), "utf-8")
    return corpus, lexicon


def accuracy(nlp):
    return sum(doc[0].tag_ == WORDS[doc.text] for doc in nlp.pipe(UNSEEN)) / len(UNSEEN)


def pipelines(lexicon):
    setting = {"lexicon": lexicon}
    lstm = {"model": {"@architectures": "spacy_lowres.AffixLSTM.v1", **SMALL}}
    return {
        "crf": {"crf_tagger": setting},
        "shared": {"lowres_encoder": STEPS | lstm | setting, "fine_tagger": {}},
        "private": {"coarse_tagger": GRU | setting, "fine_tagger": GRU | setting},
        "blended": {
            "fine_tagger": GRU
            | setting
            | {"crf": {"@misc": "spacy_lowres.CRF.v1"}, "crf_weight": 1}
        },
    }


@pytest.mark.parametrize(
    ("pipeline", "source"),
    [*((name, "file") for name in pipelines(None)), ("crf", "function"), ("shared", "function")],
)
def test_each_tagger_uses_it_and_needs_no_file_afterwards(files, tmp_path, pipeline, source):
    corpus, lexicon = files
    nlp = spacy.blank("xx")
    setting = str(lexicon) if source == "file" else {"@misc": "tests.analyser.v1"}
    for name, config in pipelines(setting)[pipeline].items():
        nlp.add_pipe(name, config=config)
    nlp.initialize(lambda: as_examples(read(corpus, nlp.vocab), nlp.vocab))
    nlp.to_disk(tmp_path / "model")
    lexicon.unlink()
    assert accuracy(spacy.load(tmp_path / "model")) == accuracy(nlp) > 0.9
    assert nlp("unlisted")[0].tag_ in "NV"
    if source == "file":
        assert accuracy(pickle.loads(pickle.dumps(nlp))) == accuracy(nlp)


def test_the_option_of_the_train_command(files, tmp_path):
    corpus, lexicon = files
    options = ["-o", tmp_path / "model", "--preset", "avinesh2007", "--lexicon", lexicon]
    assert CliRunner().invoke(app, list(map(str, ["train", corpus, *options]))).exit_code == 0
    assert accuracy(spacy.load(tmp_path / "model")) == 1
    assert accuracy(train(corpus, "avinesh2007")) < 0.75


def test_a_file_as_people_write_it(tmp_path):
    text = (
        "# A comment\n\nsaw\tsee\tv\nsaw \tsaw\tn v\tadj x\n#\t_\tpunc\ncafe\u0301\tcafé\t_\n\t\t\n"
    )
    (tmp_path / "lexicon").write_text(text, encoding="utf-8-sig", newline="\r\n")
    lexicon = Lexicon(read_lexicon(tmp_path / "lexicon"))
    assert [lexicon[form] for form in ("Saw", "#", "café", "other")] == [
        ("see", ("v", "n", "adj")),
        ("", ("punc",)),
        ("café", ()),
        ("", ()),
    ]


def test_cells_that_a_spreadsheet_has_quoted(tmp_path):
    (tmp_path / "lexicon").write_text('"a b"\t""\t"n v"\n""""\t"\tpunc\n', encoding="utf-8")
    assert read_lexicon(tmp_path / "lexicon") == {"a b": ("", ("n", "v")), '"': ('"', ("punc",))}


def test_a_lexicon_of_other_words_gets_a_warning(files, caplog):
    corpus, lexicon = files
    lexicon.write_text("n\tw0000000\n", encoding="utf-8")
    train(corpus, "avinesh2007", lexicon=lexicon)
    assert "covers 0%" in caplog.text


def test_a_bad_file_is_refused_before_training(files):
    corpus, lexicon = files
    lexicon.write_text("a\ta\tn\nb,b,n\n", encoding="utf-8")
    with pytest.raises(CorpusError, match=r"lexicon\.tsv, line 2: expected a form"):
        train(corpus, lexicon=lexicon)


@pytest.mark.parametrize("analysis", ["root", ("root", "noun"), ("root", [1])])
def test_an_analyser_that_returns_something_else_is_refused(analysis):
    with pytest.raises(LowresError, match="must return a root and a list of tags"):
        Lexicon(lambda form: analysis)["word"]
