import re
import shlex
import shutil
from functools import partial
from pathlib import Path

import pytest
import spacy
from typer.main import get_command
from typer.testing import CliRunner

import spacy_lowres
from spacy_lowres import read, write
from spacy_lowres.cli import app
from spacy_lowres.training import train as training

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("name", ["README.md", "docs/raw-text.md", "docs/spelling.md"])
def test_an_example_prints_what_its_page_shows(name, model_folder, monkeypatch, capsys):
    monkeypatch.chdir(model_folder.parent)
    exec(blocks(ROOT / name, "python")[0], {})
    assert capsys.readouterr().out == blocks(ROOT / name, "text")[0]


@pytest.mark.parametrize("name", ["components"])
def test_an_example_that_loads_the_model_runs(name, model_folder, monkeypatch):
    monkeypatch.chdir(model_folder.parent)
    exec(blocks(ROOT / "docs" / f"{name}.md", "python")[0], {})


@pytest.mark.parametrize("name", ["probabilities", "raw-text"])
def test_a_pages_examples_run_one_after_another(name, model_folder, monkeypatch):
    monkeypatch.chdir(model_folder.parent)
    exec("".join(blocks(ROOT / "docs" / f"{name}.md", "python")), {})


def test_the_developers_page_runs(sample, few_steps, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(sample, "corpus")
    shutil.copytree(ROOT / "configs", "configs")
    spacy_lowres.train("corpus/test.conllu", lang="id").to_disk("model")
    config = Path("configs/fast.cfg")
    config.write_text(
        re.sub(r"(?m)^(m.._steps) = \d{4}", r"\1 = 10", config.read_text("utf-8")), "utf-8"
    )
    page = ROOT / "docs" / "spacy.md"
    exec("".join(blocks(page, "python")), {})
    assert "(Bogor,)" in capsys.readouterr().out
    Path("sourced.cfg").write_text(blocks(page, "ini")[0], encoding="utf-8")
    for line in "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines():
        result = CliRunner().invoke(spacy.cli.app, shlex.split(line)[3:], catch_exceptions=False)
        assert result.exit_code == 0, (line, result.output)
    for name in ("updated", "finetuned/model-best", "training/model-best", "sourced/model-best"):
        assert spacy.load(name)("Ibu tidur.").has_annotation("DEP")
    assert "spacy-lowres" in next(Path().glob("id_lowres-*/meta.json")).read_text("utf-8")


def test_the_readme_has_a_row_for_each_page():
    rows = re.findall(r"^\| \[.*?\]\((.*?)\)", PAGES[0].read_text("utf-8"), re.MULTILINE)
    assert sorted(ROOT / row for row in rows) == PAGES[1:]


def test_ci_runs_the_readmes_test_command():
    assert blocks(PAGES[0], "sh")[1].strip() in (ROOT / ".ci" / "run").read_text(encoding="utf-8")


def commands(page):
    """The arguments of each `spacy lowres` command that a page shows."""
    return commands_in("".join(blocks(page, "sh")))


def commands_in(script):
    for line in script.replace("\\\n", " ").splitlines():
        if match := re.match(r"(python -m )?spacy lowres (.*)", line):
            yield shlex.split(match[2], comments=True)


@pytest.fixture
def few_steps(monkeypatch):
    load = training.load_config_from_str

    def load_shortened(text, overrides):
        config = load(text, overrides=overrides)
        for block in config["components"].values():
            if block.get("schedule"):
                block["schedule"].update(min_steps=10, max_steps=10)
        return config

    monkeypatch.setattr(training, "load_config_from_str", load_shortened)


@pytest.fixture
def workspace(sample, few_steps, crf_config, tmp_path, monkeypatch):
    """A few sentences under each name that the examples use."""
    monkeypatch.chdir(tmp_path)
    docs = list(read(sample / "test.conllu"))[:12]
    for name in (
        *("corpus/train.conllu", "corpus/test.conllu", "unfinished.conllu", "train.tsv"),
        *("sentences.tsv", "lines.tsv", "gold.conllu", "a.conllu", "b.conllu", "c.conllu"),
        *("gold.conll", "a.conll", "b.conll", "a.gold.conll", "b.gold.conll", "c.gold.conllu"),
        *("a2.conll", "b2.conll", "c2.conllu"),
    ):
        write(docs, name)
    for name in ("story.txt", "pool.txt"):
        Path(name).write_text("Ibu membeli ikan. Ayah tidur di rumah.", encoding="utf-8")
    Path("lexicon.tsv").write_text("membeli\tbeli\tv\n", encoding="utf-8")
    crf_config.rename("my.cfg")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_shown_has_those_options(page):
    for name, *arguments in commands(page):
        get_command(app).commands[name].make_context(name, arguments)


@pytest.mark.parametrize(
    "name", ["commands", "raw-text", "rules-and-chunks", "experiments", "maltparser"]
)
def test_the_manuals_commands_run(name, run, workspace):
    for arguments in commands(ROOT / "docs" / f"{name}.md"):
        # Other tests have a cluster and MaltParser.
        if "--scheduler" in arguments or "malt" in arguments:
            continue
        if arguments[0] == "compare" and "--predictions" not in arguments:
            arguments += ["--samples", "2", *["--split", "60-20-20"] * ("--split" not in arguments)]
        if arguments[0] == "cross-validate":
            arguments += ["--folds", "2"]
        result = run(*arguments)
        assert result.exit_code == 0, (arguments, result.output)


@pytest.mark.parametrize("name", ["formats", "sheets", "tagged-text", "interlinear", "tei"])
def test_a_formats_examples_give_the_files_shown(
    name, run, sample, model_folder, tmp_path, monkeypatch
):
    """A block that follows a file's name and a colon is that file: an input, or else an output."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(sample, "corpus")
    shutil.copytree(model_folder, "model")
    page = (ROOT / "docs" / f"{name}.md").read_text("utf-8")
    pattern = r"(?:`(\w+\.\w+)`:\n\n)?```(\w+)\n(.*?)```"
    for file, language, content in re.findall(pattern, page, re.DOTALL):
        if file and Path(file).exists():
            assert Path(file).read_text("utf-8").strip() == content.strip()
        elif file:
            Path(file).write_text(content, encoding="utf-8")
        elif language == "sh":
            for arguments in commands_in(content):
                result = run(*arguments)
                assert result.exit_code == 0, (arguments, result.output)


@pytest.mark.parametrize(
    "name", ["architecture", "commands", "experiments", "formats", "rules-and-chunks"]
)
def test_the_manuals_python_runs(name, workspace, monkeypatch):
    monkeypatch.setattr(spacy_lowres, "compare", partial(spacy_lowres.compare, samples=2))
    monkeypatch.setattr(
        spacy_lowres, "cross_validate", partial(spacy_lowres.cross_validate, folds=2)
    )
    exec("".join(blocks(ROOT / "docs" / f"{name}.md", "python")), {})


def test_the_manuals_config_trains(run, workspace):
    config = blocks(ROOT / "docs" / "raw-text.md", "ini")[-1]
    Path("my.cfg").write_text(config, encoding="utf-8")
    assert run("train", "corpus", "--config", "my.cfg", "-o", "model").exit_code == 0


def test_every_option_is_in_the_manual():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    for command in get_command(app).commands.values():
        options = (param for param in command.params if param.opts[0].startswith("-"))
        for flags in (option.opts + option.secondary_opts for option in options):
            assert any(re.search(rf"[` ]{flag}[` ]", manual) for flag in flags), flags


def test_the_tutorials_commands_run(run, sample, few_steps, tmp_path, monkeypatch):
    shutil.copytree(sample, tmp_path / "corpus")
    monkeypatch.chdir(shutil.copytree(ROOT / "docs/tutorial", tmp_path / "docs/tutorial"))
    for arguments in commands(ROOT / "docs/tutorial.md"):
        result = run(*arguments)
        assert result.exit_code == 0, (arguments, result.output)
    sheets = {path: path.read_bytes() for path in Path().rglob("*.xlsx")}
    for arguments in commands(ROOT / "docs/tutorial.md"):
        writes_a_sheet = arguments[0] in ("suggest", "annotate")
        assert run(*arguments).exit_code == writes_a_sheet, arguments
    assert {path: path.read_bytes() for path in sheets} == sheets
    assert len({doc.text for doc in read("rounds")}) == 40
    assert [doc.has_annotation("POS") for doc in read("pool.xlsx")] == [True] * 70


def test_the_glossing_tutorial_gives_what_it_shows(run, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(ROOT / "docs/tutorial", tmp_path / "tutorial"))
    page = ROOT / "docs/glossing.md"
    for arguments in commands(page):
        result = run(*arguments)
        assert result.exit_code == 0, (arguments, result.output)
    for record, file in zip(blocks(page, "text"), ("glossed.sfm", "drafted.sfm"), strict=True):
        assert record in Path(file).read_text("utf-8")
    exec(blocks(page, "python")[0], {})
    assert capsys.readouterr().out.startswith("Yedi yedi seven")


@pytest.mark.parametrize(
    "page",
    [*PAGES, ROOT / "CHANGELOG.md", ROOT / "corpus" / "README.md"],
    ids=lambda page: page.relative_to(ROOT).as_posix(),
)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            # A comment in a code block also starts with `#`.
            prose = re.sub(r"```.*?```", "", target.read_text("utf-8"), flags=re.DOTALL)
            headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_files_that_the_architecture_names_exist():
    names = set(re.findall(r"`([\w/]+\.py)`", (ROOT / "docs/architecture.md").read_text("utf-8")))
    assert len(names) > 20
    assert not [
        n for n in names if not (ROOT / n).exists() and not (ROOT / "spacy_lowres" / n).exists()
    ]
