"""What every component promises: saving, loading, and the same output however it is called."""

import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import distribution

import pytest
import spacy
from spacy.tokens import Doc, DocBin

from spacy_lowres import LowresError, read, storage

COMPONENTS = ["lowres_encoder", "coarse_tagger", "fine_tagger", "crf_tagger", "ensemble_parser"]


def analysis(docs):
    tokens = [token for doc in docs for token in doc]
    cells = [(t.text, t.pos_, t.tag_, str(t.morph), t.head.i, t.dep_) for t in tokens]
    names = ("lowres_tag_prob", "lowres_head_prob", "lowres_dep_prob")
    return cells, pytest.approx([t._.get(name) for t in tokens for name in names], abs=1e-4)


def assert_same(docs, expected):
    cells, probabilities = analysis(docs)
    assert cells == expected[0]
    assert probabilities.expected == expected[1]


@pytest.fixture(scope="module")
def texts(sample):
    return [doc.text for doc in read(sample / "test.conllu")]


@pytest.fixture(scope="module")
def expected(nlp, texts):
    return analysis(nlp.pipe(texts))


def test_every_entry_point_resolves():
    points = distribution("spacy-lowres").entry_points
    assert set(COMPONENTS) <= points.select(group="spacy_factories").names
    assert all(point.load() for point in points)


def test_loads_without_an_import_and_imports_little_otherwise(model_folder):
    script = (
        "import spacy, sys\n"
        "spacy.blank('en')\n"
        "assert not {'numba', 'sklearn', 'spacy_lowres.pipeline'} & set(sys.modules)\n"
        "print(spacy.load(sys.argv[1])('Ibu membeli ikan.')[1].dep_)"
    )
    output = subprocess.check_output([sys.executable, "-c", script, model_folder], text=True)
    assert output.strip() == "ROOT"


def test_same_output_after_disk_bytes_and_pickle(nlp, model_folder, texts, expected):
    rebuilt = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    for copy in (spacy.load(model_folder), rebuilt, pickle.loads(pickle.dumps(nlp))):
        assert_same(copy.pipe(texts), expected)


def test_same_output_however_it_is_called(nlp, texts, expected):
    assert_same(map(nlp, texts), expected)
    assert_same(nlp.pipe(texts, batch_size=7), expected)
    assert_same(nlp.pipe(texts, batch_size=7, n_process=2), expected)
    with ThreadPoolExecutor(4) as pool:
        assert_same(pool.map(nlp, texts), expected)


def test_same_output_in_memory_zones(model_folder, texts, expected):
    nlp = spacy.load(model_folder)
    for _ in range(2):
        with nlp.memory_zone():
            assert_same(nlp.pipe(texts), expected)


def test_probabilities_survive_docbin(nlp, texts, expected):
    data = DocBin(docs=nlp.pipe(texts), store_user_data=True).to_bytes()
    assert_same(DocBin().from_bytes(data).get_docs(spacy.blank("xx").vocab), expected)


def test_excluding_one_listener_leaves_the_other_working(model_folder):
    tagged = spacy.load(model_folder, exclude=["ensemble_parser"])("Ibu membeli ikan.")
    parsed = spacy.load(model_folder, exclude=["fine_tagger"])("Ibu membeli ikan.")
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


def test_bare_initialize_wipes_nothing(model_folder, texts, expected):
    nlp = spacy.load(model_folder)
    nlp.initialize()
    assert_same(nlp.pipe(texts), expected)


def test_predict_leaves_the_doc_alone(nlp):
    doc = nlp.get_pipe("lowres_encoder")(Doc(nlp.vocab, words=["Ibu", "tidur"]))
    before = doc.to_bytes()
    for name in ("fine_tagger", "ensemble_parser"):
        nlp.get_pipe(name).predict([doc])
    assert doc.to_bytes() == before


@pytest.mark.parametrize("kept", [0, 0.5, 0.999])
def test_a_truncated_model_is_refused(model_folder, tmp_path, kept):
    folder = shutil.copytree(model_folder, tmp_path / "model")
    file = folder / "fine_tagger" / "model.npz"
    file.write_bytes(file.read_bytes()[: int(kept * file.stat().st_size)])
    with pytest.raises(LowresError, match="damaged"):
        spacy.load(folder)


def test_a_newer_format_is_refused(nlp, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(storage, "FORMAT_VERSION", storage.FORMAT_VERSION + 1)
        data = nlp.get_pipe("fine_tagger").to_bytes()
    with pytest.raises(LowresError, match="Upgrade"):
        spacy.blank("xx").add_pipe("fine_tagger").from_bytes(data)
