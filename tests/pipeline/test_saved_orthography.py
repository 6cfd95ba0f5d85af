"""A model in format 1 restores words to the spelling of its tagger's known words."""

import pickle
import shutil

import pytest
import spacy
from spacy.util import load_model_from_config

from spacy_lowres.core.storage import state_to_bytes

TEXT = "PETANI ITU MENJUAL BERASNYA DI PASAR."


def digests(nlp):
    return {
        name: pipe.orthography and pipe.orthography.digest
        for name, pipe in nlp.pipeline
        if getattr(pipe, "status", None) == "fitted" and not pipe.reads_typed_words
    }


@pytest.mark.parametrize("name", ["neural", "papers"])
def test_bytes_and_pickles_keep_it(saved, name):
    nlp = spacy.load(saved / name)
    assert all(digests(nlp).values())
    from_bytes = load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    for copy in (from_bytes, pickle.loads(pickle.dumps(nlp))):
        assert digests(copy) == digests(nlp)
        assert copy(TEXT).to_json() == nlp(TEXT).to_json()


def test_a_tagger_needs_no_folder(saved):
    tagger = spacy.load(saved / "papers").get_pipe("crf_tagger")
    expected = tagger.orthography.digest
    tagger.from_bytes((saved / "papers/crf_tagger/model.npz").read_bytes())
    assert tagger.orthography.digest == expected


def test_backups_and_excluded_components_change_nothing(saved, tmp_path):
    model = shutil.copytree(saved / "papers", tmp_path / "model")
    excluded = ["coarse_tagger", "crf_tagger", "crf_chunker"]
    expected = digests(spacy.load(model))["ensemble_parser"]
    (model / "crf_chunker/model.npz").write_bytes(b"damaged")
    (model / "backup").mkdir()
    (model / "backup/model.npz").write_bytes(state_to_bytes({"fitted": {"known_words": ["a"]}}))
    assert digests(spacy.load(model, exclude=excluded))["ensemble_parser"] == expected
