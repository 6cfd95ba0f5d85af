import re
import shlex
import shutil
from pathlib import Path

import pytest
from spacy.cli import app
from typer.testing import CliRunner

import spacy_lowres.cli  # noqa: F401
from spacy_lowres import read, training

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def test_the_readmes_example_prints_its_words(model_folder, monkeypatch, capsys):
    monkeypatch.chdir(model_folder.parent)
    exec(blocks(PAGES[0], "python")[0], {})
    printed, shown = capsys.readouterr().out, blocks(PAGES[0], "text")[0]
    assert printed.split()[::5] == shown.split()[::5]


def test_ci_runs_the_readmes_test_command():
    assert blocks(PAGES[0], "sh")[1].strip() in (ROOT / ".ci" / "run").read_text(encoding="utf-8")


def test_the_tutorials_commands_run(sample, brief, tmp_path, monkeypatch):
    shutil.copytree(sample, tmp_path / "corpus")
    monkeypatch.chdir(shutil.copytree(ROOT / "docs/tutorial", tmp_path / "docs/tutorial"))
    load = training.load_config_from_str
    few_steps = dict.fromkeys(brief, 10)
    monkeypatch.setattr(
        training,
        "load_config_from_str",
        lambda text, overrides: load(text, overrides=overrides | few_steps),
    )
    for command in "".join(blocks(ROOT / "docs/tutorial.md", "sh")).splitlines():
        arguments = shlex.split(command.removeprefix("python -m spacy "))
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == 0, (command, result.output)
    assert len({doc.text for doc in read("rounds")}) == 40
    assert [doc.has_annotation("POS") for doc in read("pool.xlsx")] == [True] * 70


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
