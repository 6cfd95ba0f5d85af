import json
from pathlib import Path

import pytest
from spacy.cli import app
from typer.testing import CliRunner

import spacy_lowres.cli  # noqa: F401

CROSS_VALIDATE = "cross-validate corpus.tsv --config crf.cfg --folds 2"


@pytest.fixture(autouse=True)
def folder(tmp_path, crf_config, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("corpus.tsv").write_text(
        "".join(f"a{i}\tN\nb\tV\n\n" for i in range(10)), encoding="utf-8"
    )
    Path("lines.tsv").write_text("".join(f"a{i}\tV\nb\tV\n\n" for i in range(10)), encoding="utf-8")


def run(command):
    return CliRunner().invoke(app, f"lowres {command}", catch_exceptions=False)


def saved():
    return json.loads(Path("out.json").read_text(encoding="utf-8"))


def test_cross_validate_prints_saves_and_resumes():
    output = run(f"{CROSS_VALIDATE} --json out.json --report new/out.html").output
    assert "Fine tag" in output
    assert saved()["scores"]["fine_acc"]["values"] == [1, 1]
    assert "Fine tag" in Path("new/out.html").read_text(encoding="utf-8")
    again = run(CROSS_VALIDATE).output
    assert "Found" in again
    assert "Training" not in again


def test_training_on_lines_and_testing_on_sentences():
    Path("lines.tsv").write_text("a\tV\nb\tV\n\n" * 10, encoding="utf-8")
    units = "lines.tsv --unit line=lines.tsv --train-unit line --test-unit sentence --max-units 7"
    run(f"{CROSS_VALIDATE} {units} --json out.json")
    assert saved()["train_sentences"] == 7
    assert saved()["mistakes"]["confusions"] == [{"gold": "N", "predicted": "V", "count": 10}]


def test_compare_tells_apart_configs_of_one_name():
    Path("other").mkdir()
    Path("other/crf.cfg").write_bytes(Path("crf.cfg").read_bytes())
    configs = "--config crf.cfg --config other/crf.cfg"
    run(f"compare corpus.tsv {configs} --split 80-0-20 --samples 2 --json out.json")
    assert saved()["systems"] == ["crf.cfg", str(Path("other/crf.cfg"))]
    assert saved()["splits"][0]["scores"]["crf.cfg"]["fine_acc"]["values"] == [1, 1]


def test_compare_takes_finished_files():
    result = run("compare corpus.tsv --predictions lines.tsv corpus.tsv")
    assert "+50.00*" in result.output


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"{CROSS_VALIDATE} --json corpus.tsv", "also an input"),
        (f"{CROSS_VALIDATE} --report crf.cfg", "also an input"),
        (f"{CROSS_VALIDATE} --report .", "is a folder"),
        (f"{CROSS_VALIDATE} --report lines.tsv/out.html", "lines.tsv"),
        (f"{CROSS_VALIDATE} --json out --report out", "a file each"),
        (f"{CROSS_VALIDATE} --json out --work out", "both a file and the folder"),
        (f"{CROSS_VALIDATE} --unit line", "KIND=PATH"),
        (f"{CROSS_VALIDATE} --test-unit line", "Unknown unit 'line'"),
        ("compare corpus.tsv", "Say what to compare"),
        ("compare corpus.tsv --config crf.cfg --split 70-30", "70-20-10"),
        ("compare corpus.tsv --preset fast --predictions lines.tsv", "trains nothing"),
        ("compare corpus.tsv --predictions lines.tsv --json lines.tsv", "also an input"),
    ],
)
def test_mistakes_end_in_a_message_before_any_work(command, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = run(command)
    assert (result.exit_code, message in result.output) == (1, True), result.output
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
