"""What every component promises: saving, loading, and the same output however it is called."""

import gc
import logging
import os
import pickle
import random
import string
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from importlib.metadata import distribution
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import spacy
import torch
from spacy.tokens import Doc, DocBin

from spacy_lowres import LowresError, annotate, cross_validate, read, train
from spacy_lowres.core import memo

ENTRY_POINTS = distribution("spacy-lowres").entry_points
COMPONENTS = sorted(ENTRY_POINTS.select(group="spacy_factories").names)


def analysis(docs):
    docs = list(docs)
    tokens = [token for doc in docs for token in doc]
    cells = [(t.text, t.lemma_, t.pos_, t.tag_, str(t.morph), t.head.i, t.dep_) for t in tokens]
    cells += [(s.start, s.end, s.label_) for doc in docs for s in doc.spans.get("chunks", ())]
    names = ("lowres_tag_prob", "lowres_head_prob", "lowres_dep_prob")
    return cells, pytest.approx([t._.get(name) for t in tokens for name in names], abs=1e-4)


def assert_same(docs, expected):
    cells, probabilities = analysis(docs)
    assert cells == expected[0]
    assert probabilities.expected == expected[1]


@pytest.fixture(scope="module", params=["default", "neural", "papers"])
def any_nlp(request, saved):
    """Between them, these have every component."""
    name = request.param
    return request.getfixturevalue("nlp") if name == "default" else spacy.load(saved / name)


@pytest.fixture(scope="module")
def texts(sample):
    return [doc.text for doc in read(sample / "test.conllu")]


@pytest.fixture(scope="module")
def expected(any_nlp, texts):
    return analysis(any_nlp.pipe(texts))


def test_every_entry_point_resolves():
    assert len(COMPONENTS) == 10
    assert all(point.load() for point in ENTRY_POINTS)


def test_loads_without_an_import_and_imports_little_otherwise(model_folder):
    script = (
        "import spacy, sys\n"
        "spacy.blank('en')\n"
        "assert not {'numba', 'sklearn', 'spacy_lowres.pipeline'} & set(sys.modules)\n"
        "print(spacy.load(sys.argv[1])('Ibu membeli ikan.')[1].dep_)"
    )
    output = subprocess.check_output([sys.executable, "-c", script, model_folder], text=True)
    assert output.strip() == "ROOT"


def test_saving_changes_no_output(nlp, model_folder, texts):
    assert_same(spacy.load(model_folder).pipe(texts), analysis(nlp.pipe(texts)))


def test_same_output_after_bytes_and_pickle(any_nlp, texts, expected):
    rebuilt = spacy.util.load_model_from_config(any_nlp.config).from_bytes(any_nlp.to_bytes())
    for copy in (rebuilt, pickle.loads(pickle.dumps(any_nlp))):
        assert_same(copy.pipe(texts), expected)


def test_same_output_however_it_is_called(any_nlp, texts, expected):
    assert_same(map(any_nlp, texts), expected)
    assert_same(any_nlp.pipe(texts, batch_size=7), expected)


def test_same_output_from_eight_threads(any_nlp, texts, expected):
    fresh = pickle.loads(pickle.dumps(any_nlp))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            assert_same(list(pool.map(fresh, texts)), expected)
    finally:
        sys.setswitchinterval(interval)


@pytest.mark.parametrize("method", ["spawn"] + ["fork"] * (sys.platform == "linux"))
def test_two_processes_give_the_same_and_leave_nothing(saved, texts, tmp_path, method):
    script = (
        "import multiprocessing, spacy, sys, torch\n"
        "from spacy.tokens import DocBin\n"
        "method, model, output, *texts = sys.argv[1:]\n"
        "multiprocessing.set_start_method(method)\n"
        # A fork inherits the pool of threads that this starts, without its threads.
        "torch.set_num_threads(2)\n"
        "torch.ones(1 << 20).exp()\n"
        "docs = spacy.load(model).pipe(texts, batch_size=7, n_process=2)\n"
        "DocBin(docs=docs, store_user_data=True).to_disk(output)\n"
    )
    output = tmp_path / "out.spacy"
    command = [sys.executable, "-c", script, method, saved / "neural", output, *texts]
    subprocess.run(command, check=True, timeout=300, env=os.environ | {"TMPDIR": str(tmp_path)})
    assert list(tmp_path.iterdir()) == [output]
    assert_same(read(output), analysis(spacy.load(saved / "neural").pipe(texts)))


def test_same_output_in_memory_zones(any_nlp, texts, expected):
    fresh = spacy.util.load_model_from_config(any_nlp.config).from_bytes(any_nlp.to_bytes())
    for _ in range(2):
        with fresh.memory_zone():
            assert_same(fresh.pipe(texts), expected)


@pytest.mark.parametrize("name", ["neural", "papers"])
def test_memory_is_flat_over_new_words_in_zones(saved, name, monkeypatch):
    monkeypatch.setattr(memo, "MAX_ENTRIES", 10)
    nlp, rng = spacy.load(saved / name), random.Random(0)

    def objects_after(n_zones):
        for _ in range(n_zones):
            words = ["".join(rng.choices(string.ascii_lowercase, k=8)) for _ in range(1000)]
            with nlp.memory_zone():
                list(nlp.pipe(" ".join(words[i::50]) for i in range(50)))
        gc.collect()
        return sys.getallocatedblocks(), len(nlp.vocab.strings)

    before, after = objects_after(2), objects_after(5)
    assert max(np.subtract(after, before)) < 1000  # Anything kept for each word would take 5,000.


def test_training_and_use_leave_the_host_as_it_was(saved, sample, tmp_path, monkeypatch):
    def host():
        loggers = [logging.getLogger(name) for name in (None, "spacy", "spacy_lowres")]
        return (
            random.getstate(),
            np.random.get_state()[1].tobytes(),  # noqa: NPY002
            torch.get_rng_state().tolist(),
            (torch.get_num_threads(), torch.is_grad_enabled(), torch.get_default_dtype()),
            [(logger.level, logger.handlers[:], logger.propagate) for logger in loggers],
            (np.geterr(), gc.isenabled(), Path.cwd()),
        )

    import_module("rich.style")  # Libraries of ours import it, and that draws a random number.
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    before, corpus = host(), list(islice(read(sample / "test.conllu"), 6))
    train(corpus, config=saved / "neural" / "config.cfg").to_disk(tmp_path / "model")
    annotate(tmp_path / "model", corpus, tmp_path / "out.xlsx", replace_annotations=True)
    cross_validate(corpus, "avinesh2007", folds=2)
    assert host() == before
    # PyTorch's optimizers make it an empty cache folder.
    assert set(temporary.rglob("*")) == set(temporary.glob("torchinductor_*"))


def test_probabilities_survive_docbin(any_nlp, texts, expected):
    data = DocBin(docs=any_nlp.pipe(texts), store_user_data=True).to_bytes()
    assert_same(DocBin().from_bytes(data).get_docs(spacy.blank("xx").vocab), expected)


def test_excluding_one_listener_leaves_the_other_working(model_folder):
    tagged = spacy.load(model_folder, exclude=["ensemble_parser"])("Ibu membeli ikan.")
    parsed = spacy.load(model_folder, exclude=["coarse_tagger", "crf_tagger", "fine_tagger"])(
        "Ibu membeli ikan."
    )
    assert (tagged[1].pos_, tagged[1].dep_) == ("VERB", "")
    assert (parsed[1].pos_, parsed[1].dep_) == ("", "ROOT")


def test_a_listener_without_its_encoder_says_so(model_folder):
    with pytest.raises(LowresError, match="lowres_encoder"):
        spacy.load(model_folder, exclude=["lowres_encoder"])("Ibu membeli ikan.")


@pytest.mark.parametrize("name", COMPONENTS)
def test_an_untrained_component_raises(name):
    nlp = spacy.blank("xx")
    nlp.add_pipe(name)
    nlp.initialize()
    with pytest.raises(LowresError, match="not trained"):
        nlp("a b")


def test_bare_initialize_wipes_nothing(any_nlp, texts, expected):
    nlp = pickle.loads(pickle.dumps(any_nlp))
    nlp.initialize()
    assert_same(nlp.pipe(texts), expected)


def test_predict_leaves_the_doc_alone(nlp):
    doc = nlp.get_pipe("lowres_encoder")(Doc(nlp.vocab, words=["Ibu", "tidur"]))
    before = doc.to_bytes()
    for name in ("fine_tagger", "ensemble_parser"):
        nlp.get_pipe(name).predict([doc])
    assert doc.to_bytes() == before
