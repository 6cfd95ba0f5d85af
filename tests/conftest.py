import shutil
from pathlib import Path

import pytest
from spacy.cli import app
from typer.testing import CliRunner

import spacy_lowres
import spacy_lowres.cli

ROOT = Path(__file__).parent.parent
CRF_CONFIG = """
[nlp]
lang = "xx"
pipeline = ["crf_tagger"]
[components]
[components.crf_tagger]
factory = "crf_tagger"
coarse_crf = null
"""


@pytest.fixture(scope="session")
def sample():
    """The folder of the Indonesian sample: train.conllu and test.conllu."""
    return ROOT / "corpus"


@pytest.fixture(scope="session")
def cases():
    """The folder of small invented files, each of a kind that is easy to lose or misread."""
    return ROOT / "tests" / "cases"


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public corpora, which is no part of the project."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public corpora are not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def brief():
    """Overrides that cut the default preset's training to a few seconds."""
    return {
        "components.lowres_encoder.schedule.min_steps": 80,
        "components.lowres_encoder.schedule.max_steps": 80,
    }


@pytest.fixture(scope="session")
def nlp(sample, brief):
    """The default preset, briefly trained on the sample. Tests must not change it."""
    return spacy_lowres.train(sample / "train.conllu", overrides=brief)


@pytest.fixture(scope="session")
def model_folder(nlp, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "model"
    nlp.to_disk(folder)
    return folder


@pytest.fixture(scope="session")
def saved():
    """The folder of tiny saved models and other files, which scripts/make_fixtures.py writes."""
    return ROOT / "tests" / "saved"


@pytest.fixture(scope="session")
def run():
    """Run `spacy lowres` in this process."""

    def run(*arguments):
        return CliRunner().invoke(app, ["lowres", *map(str, arguments)], catch_exceptions=False)

    return run


@pytest.fixture(scope="session")
def crf_settings(tmp_path_factory):
    """A config that trains in no time. Tests must not change it."""
    path = tmp_path_factory.mktemp("config") / "crf.cfg"
    path.write_text(CRF_CONFIG, encoding="utf-8")
    return path


@pytest.fixture
def crf_config(tmp_path):
    """The same, in the test's own folder."""
    (tmp_path / "crf.cfg").write_text(CRF_CONFIG, encoding="utf-8")
    return tmp_path / "crf.cfg"


@pytest.fixture
def small_folder(saved, sample, crf_config, tmp_path, monkeypatch):
    """Work among `model`, `crf.cfg`, `story.txt` and three copies of six sentences."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(saved / "papers", "model")
    sentences = (sample / "test.conllu").read_bytes().split(b"\n\n")[:6]
    for name in "abc":
        Path(f"{name}.conllu").write_bytes(b"\n\n".join([*sentences, b""]))
    Path("story.txt").write_text("Ibu membeli ikan di pasar.", encoding="utf-8")


@pytest.fixture
def cluster(tmp_path):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=2,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address=None,
        local_directory=tmp_path,
    ) as cluster:
        yield cluster


@pytest.fixture
def conllu(tmp_path):
    """Save sentences whose words are `form/upos/head/label`, or any first part of that."""

    def save(name, *sentences):
        lines = []
        for sentence in sentences:
            for number, word in enumerate(sentence.split(), 1):
                form, upos, head, label = [*word.split("/"), *"___"][:4]
                lines.append(f"{number}\t{form}\t_\t{upos}\t_\t_\t{head}\t{label}\t_\t_")
            lines.append("")
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join([*lines, ""]), encoding="utf-8")
        return path

    return save
