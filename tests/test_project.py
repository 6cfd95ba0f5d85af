import json
import re
import shutil
import subprocess
import sys
import zipfile

import pytest


def python(*arguments, cwd):
    command = [sys.executable, *map(str, arguments)]
    result = subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture
def project(sample, tmp_path):
    shutil.copy(sample.parent / "project.yml", tmp_path)
    for folder in ("configs", "scripts"):
        shutil.copytree(sample.parent / folder, tmp_path / folder)
    return tmp_path


def test_all_runs_on_a_users_files_and_builds_a_model_that_loads_by_name(project, sample):
    shutil.copytree(sample, project / "my corpus")
    variables = ["--vars.preset", "avinesh2007", "--vars.lang", "btk"]
    variables += [f"--vars.{part}=my corpus/{part}.conllu" for part in ("train", "test")]

    output = python("-m", "spacy", "project", "run", "all", ".", *variables, cwd=project)

    assert "PUNCT" in output
    assert re.search(r"crf_tagger +alone +\d\d", output)
    score = json.loads((project / "metrics/scores.json").read_text("utf-8"))["pos_acc"]
    assert score > 0.7
    (wheel,) = project.glob("packages/*.whl")
    zipfile.ZipFile(wheel).extractall(project / "site")
    script = (
        "import spacy; nlp = spacy.load('btk_lowres')\n"
        "print(nlp('Ibu membeli ikan.')[1].pos_, nlp.meta['performance']['pos_acc'])"
    )
    tag, performance = python("-c", script, cwd=project / "site").split()
    assert (tag, float(performance)) == ("VERB", pytest.approx(score))


@pytest.mark.parametrize(("folder", "language"), [("corpus", "id"), ("mine", "xx")])
def test_only_the_sample_is_taken_to_be_indonesian(project, sample, folder, language):
    shutil.copytree(sample, project / folder)
    source = f"{folder}/train.conllu"
    python("scripts/to_docbin.py", source, "train.spacy", "--lang", "auto", cwd=project)
    assert (project / "train.lang").read_text("utf-8") == language


def test_download_fetches_a_treebank_by_its_name(project, sample):
    release = project / "mirror" / "UD_Test-Sample" / "r2.15"
    release.mkdir(parents=True)
    for part in ("train", "test"):
        shutil.copy(sample / f"{part}.conllu", release / f"wo_sample-ud-{part}.conllu")
    variables = {
        "ud_url": (project / "mirror").as_uri(),
        "treebank": "UD_Test-Sample",
        "prefix": "wo_sample",
    }

    options = (f"--vars.{name}={value}" for name, value in variables.items())
    command = ["-m", "spacy", "project", "run", "download", ".", *options]
    (project / "data").mkdir()
    (project / "data/test.spacy").write_bytes(b"an earlier run's")
    python(*command, cwd=project)

    assert sorted(file.name for file in project.glob("data/*.spacy")) == [
        "test.spacy",
        "train.spacy",
    ]
    assert (project / "data/train.lang").read_text("utf-8") == "wo"


def test_the_sample_is_valid_ud_to_level_3(sample):
    python(
        "-m",
        "udtools.cli",
        "--lang",
        "id",
        "--level",
        "3",
        "train.conllu",
        "test.conllu",
        cwd=sample,
    )
