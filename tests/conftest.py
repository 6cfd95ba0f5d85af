from pathlib import Path

import pytest

import spacy_lowres

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def sample():
    """The folder of the Indonesian sample: train.conllu and test.conllu."""
    return ROOT / "corpus"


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
