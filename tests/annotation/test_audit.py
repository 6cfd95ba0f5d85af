import csv
from itertools import product

import openpyxl
import pytest

from spacy_lowres import audit, load_system
from spacy_lowres.annotation.analyses import Analysis
from spacy_lowres.annotation.error_ranking import rank
from spacy_lowres.formats.sentence import Sentence

CRF = '[nlp]\nlang = "xx"\npipeline = ["t"]\n[components]\n[components.t]\nfactory = "crf_tagger"\n'
PARSER = CRF.replace('"crf_tagger"', '"ensemble_parser"\nmembers = ["graph"]')


@pytest.fixture
def config(tmp_path):
    (tmp_path / "crf.cfg").write_text(CRF, encoding="utf-8")
    return tmp_path / "crf.cfg"


@pytest.fixture
def corpus(tmp_path):
    """Line 22 has a wrong tag."""
    sentences = [f"{noun}\tN\n=czr\t-ACC\n{verb}\tV\n" for noun, verb in product("abcde", "vwxyz")]
    sentences[5] = sentences[5].replace("-ACC", "V")
    (tmp_path / "corpus.tsv").write_text("\n".join(sentences), encoding="utf-8")
    return tmp_path / "corpus.tsv"


def test_a_wrong_tag_comes_first(corpus, config):
    first = audit(corpus, load_system(config=config))[0]
    assert first[:6] == (str(corpus), 22, "=czr", "xpos", "V", "-ACC")
    assert first.context == "b [=czr] v"


def test_wrong_heads_and_labels_come_first(conllu, config):
    config.write_text(PARSER, encoding="utf-8")
    sentences = [
        f"the/DET/2/det {noun}/NOUN/3/nsubj {verb}/VERB/0/root"
        for noun, verb in product("abcde", "vwxyz")
    ]
    sentences[1] = sentences[1].replace("2/det", "3/det")
    sentences[2] = sentences[2].replace("nsubj", "det")
    findings = audit(conllu("a.conllu", *sentences), load_system(config=config))
    assert {finding[1:6] for finding in findings[:2]} == {
        (5, "the", "head", "3 w", "2 a"),
        (10, "a", "deprel", "det", "nsubj"),
    }


def test_a_tag_that_the_word_often_has_is_less_suspect():
    tags = ["A", "A", "A", "B", "C", "C", "C"]
    corpus = [Sentence(["word"], cells={"upos": [tag]}) for tag in tags]
    analysis = Analysis(Sentence(["word"], cells={"upos": ["C"]}), {"upos": [0.9]})
    assert [found.given for _, found in rank(corpus, [analysis] * 7)] == ["B", "A", "A", "A"]


def test_the_command_prints_or_saves_findings_as_text(run, corpus, config, tmp_path):
    command = "audit", corpus, "--config", config, "--work", tmp_path / "work", "-n", 1
    assert "corpus.tsv, line 22: xpos V -> -ACC" in run(*command).output
    assert "Found 3 of 3 runs" in run(*command, "-o", tmp_path / "a.csv").output
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        [row] = csv.DictReader(file)
    assert (row["line"], row["word"], row["proposed"]) == ("22", "'=czr", "'-ACC")
    run(*command, "-o", tmp_path / "a.xlsx")
    cell = openpyxl.load_workbook(tmp_path / "a.xlsx").active["C2"]
    assert (cell.value, cell.data_type) == ("=czr", "s")
    assert "0 most suspect" in run(*command, "--layer", "heads").output
    assert "also an input" in run(*command, "-o", corpus).output
    assert ".xlsx" in run(*command, "-o", tmp_path / "a.pdf").output
