"""Whatever stops a command, its earlier output stays as it was."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from spacy_lowres import LowresError
from spacy_lowres.core import outputs

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.usefixtures("small_folder")

PARSES = "b.conllu c.conllu"
COMMANDS = [
    "train a.conllu --config crf.cfg -o out/model",
    "annotate model a.conllu -o out/a.conllu",
    "annotate model a.conllu -o out/a.spacy",
    "annotate model a.conllu -o out/folder/",
    "suggest model story.txt -o out/a.conllu",
    "evaluate model a.conllu --json out/scores.json",
    "audit a.conllu --config crf.cfg -o out/findings.csv",
    "audit a.conllu --config crf.cfg -o out/findings.xlsx",
    "cross-validate a.conllu --config crf.cfg --folds 2 --json out/a.json --report out/a.html",
    f"compare a.conllu --predictions {PARSES} --json out/a.json --report out/a.html",
    f"combine {PARSES} --gold a.conllu --tuning {PARSES} --save-svm out/svm -o out/a.conllu",
    "convert a.conllu b.conllu c.conllu -o out/large.xlsx",
    *(
        f"convert a.conllu -o out/a.{extension}"
        for extension in ("conllx", "tsv", "csv", "xlsx", "ssf", "sfm", "flextext", "tei", "spacy")
    ),
]


@pytest.fixture(autouse=True)
def ctrl_c_interrupts():
    """A shell's background jobs ignore Ctrl-C, and the tests may be one."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)


def snapshot():
    """With the inodes, since a replaced file would often have the same bytes."""
    paths = Path("out").rglob("*")
    return {path: (path.stat().st_ino, path.is_file() and path.read_bytes()) for path in paths}


@pytest.mark.parametrize("command", COMMANDS)
def test_a_full_disk_or_ctrl_c(run, command, monkeypatch):
    command += " --force"
    assert run(*command.split()).exit_code == 0
    before, limits = snapshot(), resource.getrlimit(resource.RLIMIT_FSIZE)

    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        result = run(*command.split())
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert result.exit_code == 1
    assert re.search("Error: .*(File too large|disk full)", result.output), result.output
    assert snapshot() == before

    monkeypatch.setattr(os, "fsync", lambda file: signal.raise_signal(signal.SIGINT))
    assert run(*command.split()).exit_code != 0
    assert snapshot() == before


def test_a_kill_leaves_a_draft_that_nothing_reads(run):
    Path("out").mkdir()
    shutil.copy("a.conllu", "out")
    script = (
        "import os, pathlib, signal\n"
        "from spacy_lowres.core.outputs import replacing\n"
        "with replacing(pathlib.Path('out/a.conllu')) as draft:\n"
        "    draft.write_text('1\\thalf')\n"
        "    os.kill(os.getpid(), signal.SIGKILL)\n"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert run("convert", "out", "-o", "all.conllu").exit_code == 0
    assert Path("all.conllu").read_bytes() == Path("a.conllu").read_bytes()


def test_a_read_only_file_is_not_replaced(monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: False)  # Tests may run as root.
    with pytest.raises(LowresError, match="read-only"), outputs.replacing(Path("a.conllu")):
        pass
