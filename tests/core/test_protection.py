"""No command or function replaces a file that may hold a person's work."""

import io
import os
import shutil
import stat
import sys
from pathlib import Path

import pytest

import spacy_lowres
from spacy_lowres import LowresError
from spacy_lowres.cli import app
from spacy_lowres.core import outputs

AUDIT = "audit a.conllu --config crf.cfg --folds 2"
FOLDS = "cross-validate a.conllu --config crf.cfg --folds 2"
FIT = "combine a.conllu b.conllu --gold a.conllu --tuning a.conllu b.conllu"
# Each is followed by its output.
WRITERS = [
    "annotate model story.txt -o",
    "suggest model story.txt -o",
    "convert a.conllu -o",
    "combine a.conllu b.conllu -o",
    f"{AUDIT} -o",
]
REPORTERS = [
    "evaluate model a.conllu --json",
    f"{FOLDS} --json",
    f"{FOLDS} --report",
    "compare a.conllu --config crf.cfg --split 50-0-50 --samples 1 --json",
    "compare a.conllu --predictions a.conllu b.conllu --json",
    "compare a.conllu --predictions a.conllu b.conllu --report",
    f"{FIT} -o trees.conllu --save-svm",
]
MINE = b"word,tag\nkata,N\n"

pytestmark = pytest.mark.usefixtures("small_folder")


@pytest.fixture
def lowres(run):
    def lowres(command):
        Path("trees.conllu").unlink(missing_ok=True)
        return run(*command.split())

    return lowres


@pytest.mark.parametrize("command", WRITERS)
def test_an_earlier_output_is_replaced_only_by_force(lowres, command):
    assert lowres(f"{command} out.csv").exit_code == 0
    Path("out.csv").write_bytes(MINE)
    result = lowres(f"{command} out.csv")
    assert (result.exit_code, "--force" in result.output) == (1, True)
    assert Path("out.csv").read_bytes() == MINE
    assert lowres(f"{command} out.csv --force").exit_code == 0
    assert Path("out.csv").read_bytes() != MINE


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("annotate", ["model", "a.conllu"]),
        ("convert", ["a.conllu"]),
        ("combine", [["a.conllu", "b.conllu"]]),
    ],
)
def test_the_functions_are_as_safe(name, arguments):
    Path("out.csv").write_bytes(MINE)
    with pytest.raises(LowresError, match="may hold corrections"):
        getattr(spacy_lowres, name)(*arguments, "out.csv")
    assert Path("out.csv").read_bytes() == MINE
    getattr(spacy_lowres, name)(*arguments, "out.csv", force=True)
    assert len(list(spacy_lowres.read("out.csv"))) == 6


def test_write_replaces_the_path_that_it_is_given():
    Path("out.conllu").write_bytes(MINE)
    spacy_lowres.write(spacy_lowres.read("a.conllu"), "out.conllu")
    assert Path("out.conllu").read_bytes() == Path("a.conllu").read_bytes()


def test_convert_takes_docs_and_an_empty_file_holds_no_work():
    Path("out.conllu").touch()
    spacy_lowres.convert(spacy_lowres.read("a.conllu"), "out.conllu")
    assert Path("out.conllu").read_bytes() == Path("a.conllu").read_bytes()


@pytest.mark.parametrize("exists", [False, True])
@pytest.mark.parametrize("command", WRITERS + REPORTERS[:2] + REPORTERS[-1:])
def test_what_is_saved_during_a_run_stays(lowres, command, exists, monkeypatch):
    if exists:
        Path("out.csv").write_bytes(b"earlier")
    monkeypatch.setattr(os, "fsync", lambda file: Path("out.csv").write_bytes(MINE))
    result = lowres(f"{command} out.csv" + " --force" * exists)
    assert (result.exit_code, "during this run" in result.output) == (1, True)
    assert Path("out.csv").read_bytes() == MINE
    assert not Path("trees.conllu").exists()


@pytest.mark.parametrize("command", REPORTERS)
def test_a_report_replaces_only_a_report(lowres, command):
    assert [lowres(f"{command} out").exit_code for _ in range(2)] == [0, 0]
    similar = b'{"words": 1}', b'{"pos_acc": 1.0, "by": "me"}', b'{"my_acc": 0.5}', b"{}"
    for mine in (MINE, *similar, b"{", b"<!doctype html>"):
        Path("out").write_bytes(mine)
        assert "--force" in lowres(f"{command} out").output
        assert Path("out").read_bytes() == mine
    assert lowres(f"{command} out --force").exit_code == 0
    assert "also an input" in lowres(f"{command} a.conllu --force").output
    assert Path("a.conllu").read_bytes() == Path("b.conllu").read_bytes()


def test_findings_never_replace_or_join_the_corpus(lowres):
    lowres("convert a.conllu -o corpus/a.csv")
    assert "also an input" in lowres("audit corpus/a.csv -o corpus/a.csv --force").output
    assert "part of the corpus" in lowres("audit corpus -o corpus/b.csv --force").output


@pytest.mark.parametrize(
    "command",
    [
        "convert in/c.conllu",
        "convert in",
        "convert link.conllu",
        "annotate model in/c.conllu",
        "suggest model in/c.conllu",
        "combine in/c.conllu in/c.conllu",
    ],
)
def test_skipping_never_deletes_sentences_from_their_source(lowres, cases, command):
    Path("in").mkdir()
    shutil.copy(cases / "work/cycle.conllu", "in/c.conllu")
    os.link("in/c.conllu", "link.conllu")
    result = lowres(f"{command} -o in/c.conllu --force --skip-invalid")
    assert (result.exit_code, "--skip-invalid" in result.output) == (1, True)
    assert Path("in/c.conllu").read_bytes() == (cases / "work/cycle.conllu").read_bytes()


def test_the_folder_of_runs_keeps_other_files(lowres):
    Path("runs").mkdir()
    Path("runs/notes.json").write_bytes(MINE)
    assert [lowres(f"{FOLDS} --work runs").exit_code for _ in range(2)] == [0, 0]
    assert Path("runs/notes.json").read_bytes() == MINE


def test_a_file_that_excel_has_open_fails_before_any_work(lowres, monkeypatch):
    Path("out.xlsx").write_bytes(MINE)
    real = Path.open

    def open_as_on_windows(path, mode="r", *arguments, **settings):
        if path.name == "out.xlsx" and mode not in ("r", "rb"):
            raise PermissionError(13, "Permission denied")
        return real(path, mode, *arguments, **settings)

    monkeypatch.setattr(Path, "open", open_as_on_windows)
    assert "Excel" in lowres("annotate no-such-model a.conllu -o out.xlsx --force").output


def test_a_draft_is_private_but_not_in_the_way_that_windows_keeps(monkeypatch):
    modes, mkdir = [], os.mkdir
    monkeypatch.setattr(os, "mkdir", lambda path, mode: modes.append(mode) or mkdir(path, mode))
    with outputs.replacing(Path("out")) as draft:
        draft.touch()
    [mode] = modes
    assert mode != 0o700
    assert not mode & (stat.S_IXGRP | stat.S_IXOTH)
    assert Path("out").stat().st_mode == Path("story.txt").stat().st_mode


@pytest.mark.parametrize(
    "command",
    [
        "check ŋ.tsv",
        "audit ŋ.tsv --config crf.cfg --folds 2",
        "cross-validate ŋ.tsv --config crf.cfg --folds 2",
        "compare ŋ.tsv --predictions ŋ.tsv ./c.tsv",
        "convert ŋ.tsv -o ŋ.conllu",
        "annotate model ŋ.tsv -o ŋ.conllu",
        "suggest model story.txt -o ŋ.conllu",
        "combine a.conllu b.conllu -o ŋ.conllu",
        "train ŋ.tsv --config crf.cfg -o ŋ",
        "evaluate ŋ ŋ.tsv",
    ],
)
def test_piped_output_keeps_letters_outside_the_code_page(command, monkeypatch):
    for name in ("ŋ.tsv", "c.tsv"):
        Path(name).write_text("".join(f"ŋa{i}\tŋ{i % 3}\nb\tV\n\n" for i in range(4)), "utf-8")
    pipe = io.TextIOWrapper(io.BytesIO(), encoding="cp1252")
    monkeypatch.setattr(sys, "stdout", pipe)
    monkeypatch.setattr(sys, "stderr", pipe)
    app(command.split(), standalone_mode=False)
    assert "ŋ" in pipe.buffer.getvalue().decode("utf-8")
