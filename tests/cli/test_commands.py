import json
import shutil

import pytest
import spacy

from spacy_lowres import evaluate, read
from spacy_lowres.training import train as training


@pytest.fixture
def train(run, crf_config, tmp_path):
    (tmp_path / "corpus.tsv").write_text("a\tN-ACC\nb\tVt\n", encoding="utf-8")
    return lambda *more: run("train", tmp_path / "corpus.tsv", "--config", crf_config, *more)


def test_train_then_retrain_in_place(train, tmp_path):
    (tmp_path / "map.tsv").write_text("N\tNOUN\nVt\tVERB\n", encoding="utf-8")
    assert "Training crf_tagger on 1 sentence" in train("-o", tmp_path / "model").output
    assert train("-o", tmp_path / "model", "--coarse-map", tmp_path / "map.tsv").exit_code == 0
    assert [token.pos_ for token in spacy.load(tmp_path / "model")("a b")] == ["NOUN", "VERB"]


def test_train_selects_units(train, tmp_path):
    (tmp_path / "corpus.tsv").write_text("a\tN\n\n# unit = line\nb\tV\n", encoding="utf-8")
    assert train("-o", tmp_path / "model", "--train-unit", "line").exit_code == 0
    assert spacy.load(tmp_path / "model").get_pipe("crf_tagger").labels == ("V",)


def test_a_malformed_corpus_is_refused_before_training(train, tmp_path):
    assert train("-o", tmp_path / "model").exit_code == 0
    before = sorted(tmp_path.rglob("*"))
    (tmp_path / "corpus.tsv").write_text("a\tN\nb V\n", encoding="utf-8")
    result = train("-o", tmp_path / "model")
    assert result.exit_code == 1
    assert "corpus.tsv, line 2" in result.output
    assert "Training" not in result.output
    assert sorted(tmp_path.rglob("*")) == before


def test_annotate_keeps_given_cells_unless_told(run, model_folder, sample, tmp_path):
    gold, output = sample / "test.conllu", tmp_path / "out.conllu"
    assert run("annotate", model_folder, gold, "-o", output).exit_code == 0
    assert output.read_bytes() == gold.read_bytes()
    output = tmp_path / "replaced.conllu"
    assert run("annotate", model_folder, gold, "-o", output, "--replace-annotations").exit_code == 0
    assert output.read_bytes() != gold.read_bytes()
    assert evaluate(model_folder, output)["dep_las"] == 1


def test_no_command_overwrites_its_input_unasked(run, model_folder, sample, tmp_path):
    corpus = tmp_path / "corpus.conllu"
    corpus.write_bytes((sample / "test.conllu").read_bytes())
    for command in (
        ["annotate", model_folder, corpus, "-o", corpus],
        ["convert", tmp_path, "-o", corpus],
        ["evaluate", model_folder, corpus, "--json", corpus],
    ):
        result = run(*command)
        assert (result.exit_code, "--force" in result.output) == (1, True)
    assert run("convert", corpus, "-o", corpus, "--force").exit_code == 0
    assert corpus.read_bytes() == (sample / "test.conllu").read_bytes()


def test_evaluate_prints_and_saves_the_scores(run, model_folder, sample, tmp_path):
    result = run("evaluate", model_folder, sample / "test.conllu", "--json", tmp_path / "s.json")
    scores = json.loads((tmp_path / "s.json").read_text(encoding="utf-8"))
    assert scores == evaluate(model_folder, sample / "test.conllu")
    assert f"{100 * scores['dep_las']:.2f}" in result.output.partition("LAS")[2]


def test_convert_joins_its_inputs(run, sample, tmp_path):
    files = sample / "train.conllu", sample / "test.conllu"
    assert run("convert", *files, "-o", tmp_path / "all.spacy").exit_code == 0
    assert len(list(read(tmp_path / "all.spacy"))) == 150


def test_mistakes_end_in_a_message(run, model_folder, sample, tmp_path):
    gold = sample / "test.conllu"
    for arguments, message in [
        (["evaluate", tmp_path, gold], "neither a model"),
        (["evaluate", model_folder, tmp_path / "none.conllu"], "does not exist"),
        (["convert", gold, "-o", tmp_path / "out.xyz"], "--output-format"),
        (["train", gold, "-o", tmp_path / "m", "--preset", "best"], "accurate"),
        (["train", gold, "-o", tmp_path / "m", "--config", gold], "not a usable config"),
        (["convert", gold, "-o", tmp_path / "o.conllu", "--encoding", "utf-16"], "not utf-16"),
        (["evaluate", model_folder, gold, "--json", model_folder / "meta.json"], "--force"),
    ]:
        result = run(*arguments)
        assert (result.exit_code, message in result.output) == (1, True), result.output


def test_a_model_may_be_replaced_by_one_that_starts_from_it(run, saved, sample, tmp_path):
    model = shutil.copytree(saved / "neural", tmp_path / "model")
    before = spacy.load(model).get_pipe("fine_tagger").labels
    result = run("train", sample / "test.conllu", "--init-from", model, "-o", model)
    assert result.exit_code == 0, result.output
    assert len(spacy.load(model).get_pipe("fine_tagger").labels) > len(before)


def test_a_bad_output_fails_before_any_work(train, run, tmp_path):
    corpus = tmp_path / "corpus.tsv"
    for result in (
        train("-o", corpus / "model"),
        run("evaluate", "no-model", corpus, "--json", corpus / "a" / "scores.json"),
    ):
        assert result.output.startswith(f"Error: Cannot write {corpus}")


@pytest.mark.parametrize(
    "options",
    [
        "--raw a b --donor c d",
        "--raw a --donor c --raw b --donor d",
        "--raw=a b --seed 1 --donor c d",
    ],
)
def test_one_flag_takes_several_files(train, tmp_path, monkeypatch, options):
    given = {}

    def record(corpus, preset, *, raw, donor, **settings):
        given.update(corpus=len(corpus), raw=list(map(str, raw)), donor=list(map(str, donor)))
        return spacy.blank("xx")

    monkeypatch.setattr(training, "train", record)
    assert train(*options.split(), "-o", tmp_path / "model", tmp_path / "corpus.tsv").exit_code == 0
    assert given == {"corpus": 2, "raw": ["a", "b"], "donor": ["c", "d"]}


def test_the_faults_of_all_files_come_at_once(train, tmp_path):
    for name in ("corpus.tsv", "more.tsv"):
        (tmp_path / name).write_text("a\tN\nb V\n", encoding="utf-8")
    output = train(tmp_path / "more.tsv", "-o", tmp_path / "model").output
    assert ("corpus.tsv, line 2" in output, "more.tsv, line 2" in output) == (True, True)
