"""Files that an earlier state of the code saved, whole and damaged.

If a change to what is saved is meant, run scripts/make_fixtures.py.
"""

import io
import json
import pickle
import random
import shutil
import zipfile
from importlib.metadata import distribution
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import spacy
from spacy.tokens import Doc

from spacy_lowres import LowresError, read, train, write
from spacy_lowres.core import storage
from spacy_lowres.core.loading import load_model
from spacy_lowres.documents.user_data import RECORD

MODELS = ["neural", "papers"]
NEWEST_MODELS = [*MODELS, "glosser"]
# Each format's folder within tests/saved.
FORMATS = {1: ".", 2: "format2"}


@pytest.fixture(params=NEWEST_MODELS)
def model(request, saved, tmp_path):
    return shutil.copytree(saved / FORMATS[2] / request.param, tmp_path / request.param)


@pytest.fixture(params=FORMATS)
def any_format(request, saved):
    return saved / FORMATS[request.param]


def parts(model):
    """Each component and the tokenizer, with the file or folder that it loads from and its file."""
    nlp = spacy.load(model)
    yield nlp.tokenizer, model / "tokenizer", model / "tokenizer"
    for name, pipe in nlp.pipeline:
        yield pipe, model / name, model / name / "model.npz"


@pytest.mark.parametrize(
    ("version", "name"), [*((1, name) for name in MODELS), *((2, name) for name in NEWEST_MODELS)]
)
def test_they_give_what_they_gave_when_saved(saved, version, name, tmp_path):
    any_format = saved / FORMATS[version]
    expected = json.loads((any_format / f"{name}.json").read_text("utf-8"))
    nlp = spacy.load(any_format / name)
    doc = nlp.make_doc(expected["text"])
    if version == 1 and not nlp.has_pipe("lowres_senter"):
        # Format 1's expected output has the text as one sentence.
        for token in doc[1:]:
            token.is_sent_start = False
    write([doc := nlp(doc)], tmp_path / "out.conllu")
    assert (tmp_path / "out.conllu").read_bytes() == (any_format / f"{name}.conllu").read_bytes()
    for key, probabilities in expected["probabilities"].items():
        assert [token._.get(key) for token in doc] == pytest.approx(probabilities, abs=1e-3)


def test_they_have_every_component(saved):
    points = distribution("spacy-lowres").entry_points.select(group="spacy_factories")
    models = (spacy.load(saved / FORMATS[2] / name) for name in NEWEST_MODELS)
    assert {pipe for nlp in models for pipe in nlp.pipe_names} == points.names


def test_they_name_no_place_on_the_machine_that_made_them(saved):
    for file in filter(Path.is_file, saved.rglob("*")):
        data = file.read_bytes()
        if file.parent.name == "sources" and file.suffix != ".spacy":
            continue
        if zipfile.is_zipfile(file):
            data = np.load(file)["json"].tobytes()
        assert b'"/' not in data.replace(b'"/"', b""), file
    assert next(read(saved / "test.spacy")).user_data[RECORD]["path"] == "corpus/test.conllu"


def test_the_docbin_gives_back_its_source(any_format, sample, tmp_path):
    write(read(any_format / "test.spacy"), tmp_path / "out.conllu")
    sentences = (sample / "test.conllu").read_bytes().split(b"\n\n")[:10]
    assert (tmp_path / "out.conllu").read_bytes() == b"\n\n".join([*sentences, b""])


@pytest.mark.parametrize(
    "name",
    [
        *("sheet.csv", "columns.tsv", "tagged.txt", "chunks.ssf"),
        *("toolbox.sfm", "text.flextext", "edition.xml"),
    ],
)
def test_a_docbin_of_any_format_gives_back_its_source(saved, tmp_path, monkeypatch, name):
    monkeypatch.chdir(saved.parent.parent)  # XML is patched from the path that it was read from.
    docs = list(read(saved / "sources" / f"{name}.spacy"))
    write(docs, tmp_path / name)
    assert (tmp_path / name).read_bytes() == (saved / "sources" / name).read_bytes()
    next(token for token in docs[0] if not token.tag_).tag_ = "NEW"
    write(docs, tmp_path / name)
    assert [token.tag_ for token in next(read(tmp_path / name))].count("NEW") == 1


def test_the_edited_rules_apply(any_format, tmp_path):
    model = shutil.copytree(any_format / "papers", tmp_path / "model")
    shutil.copy(any_format / "rules.txt", model / "tbl_corrector")
    corrector = spacy.load(model).get_pipe("tbl_corrector")
    corrector.overwrite = True
    doc = Doc(
        spacy.blank("xx").vocab,
        words=["di", "Bogor"],
        pos=["ADP", "NOUN"],
        morphs=["_", "Number=Sing"],
    )
    assert corrector(doc)[1].pos_ == "PROPN"


@pytest.mark.parametrize("cut", [b"", b" if", b" and"])
def test_rules_that_are_cut_short_are_refused(saved, tmp_path, cut):
    corrector = spacy.load(saved / "papers").get_pipe("tbl_corrector")
    corrector.set_rules(text := (saved / "rules.txt").read_text("utf-8"))
    corrector.to_disk(tmp_path)
    (tmp_path / "rules.txt").write_bytes(cut and text.encode().rpartition(cut)[0])
    with pytest.raises(LowresError, match=r"rules\.txt stops in the middle"):
        corrector.from_disk(tmp_path)


def test_a_missing_or_truncated_file_is_refused_or_is_not_needed(model):
    text = "Petani itu menjual berasnya di pasar."
    expected = spacy.load(model)(text).to_json()
    for file in filter(Path.is_file, sorted(model.rglob("*"))):
        data = file.read_bytes()
        for size in (None, 0, len(data) // 2 + 1):
            file.unlink() if size is None else file.write_bytes(data[:size])
            try:
                analysis = load_model(model)(text).to_json()
            except LowresError:
                continue
            assert file.parent.name == "vocab" or file.name in ("config.cfg", "rules.txt"), file
            assert analysis == expected, file
        file.write_bytes(data)


def test_a_flipped_bit_is_noticed_or_changes_nothing(model):
    rng = random.Random(0)
    for part, _, file in parts(model):
        sound = part.to_bytes()
        for _ in range(20):
            data = bytearray(file.read_bytes())
            # The zip's directory is at its end.
            data[rng.randrange(rng.choice([0, len(data) - 200]), len(data))] ^= 1 << rng.randrange(
                8
            )
            try:
                assert part.from_bytes(bytes(data)).to_bytes() == sound
            except LowresError:
                continue


def test_an_edited_array_is_refused(model):
    for part, path, file in parts(model):
        arrays = dict(np.load(file))
        name = max(arrays.keys() - {"json"}, key=lambda name: arrays[name].size)
        with file.open("wb") as stream:
            np.savez(stream, **arrays | {name: arrays[name] + 1})
        with pytest.raises(LowresError, match="damaged"):
            part.from_disk(path)


def arrays_in(state):
    for key, value in state.items():
        if isinstance(value, np.ndarray):
            yield state, key
        elif isinstance(value, dict):
            yield from arrays_in(value)


def test_arrays_that_would_mislead_a_compiled_loop_are_refused(model):
    """Whoever makes such a file on purpose can also give it the right checksum."""
    indices = {"weight_counts", "weight_labels", "factors", "options", "n_options"}
    indices |= {"stem_sizes", "stem_tags"}
    others = {"keys", "classes", "seen", "entries", "length_scores", "contexts", "counts"}
    tried = set()
    for part, _, file in parts(model):
        state = storage.state_from_bytes(file.read_bytes(), "")
        for holder, key in arrays_in(state):
            sound = holder[key]
            # The encoder's `seen` and the combiners' `weights` are for NumPy, which checks.
            if key not in indices | others and not (key == "weights" and "labeller" in holder):
                continue
            if "words" in holder or not len(sound):
                continue
            shifts = [np.int64(10**6), np.int64(-(10**6))] if key in indices else []
            for wrong in [sound[:-1], *(sound + shift for shift in shifts)]:
                holder[key] = wrong
                with pytest.raises(LowresError, match="do not fit"):
                    part.from_bytes(storage.state_to_bytes(state))
            holder[key] = sound
            tried.add(key)
    assert tried >= ({"keys"} if model.name == "glosser" else {"weight_labels", "keys", "classes"})


def test_another_components_file_is_refused(model):
    loaded = list(parts(model))
    for (part, _, _), (_, _, file) in zip(loaded, [*loaded[1:], loaded[0]], strict=True):
        with pytest.raises(LowresError, match="holds a"):
            part.from_bytes(file.read_bytes())


@pytest.mark.parametrize("name", ["lowres_encoder", "fine_tagger", "ensemble_parser"])
def test_a_network_from_another_training_is_refused(saved, sample, tmp_path, name):
    model = shutil.copytree(saved / "neural", tmp_path / "model")
    steps = {f"components.lowres_encoder.schedule.{end}_steps": 1 for end in ("min", "max")}
    other = train(
        islice(read(sample / "test.conllu"), 2), config=model / "config.cfg", overrides=steps
    )
    other.get_pipe(name).to_disk(model / name)
    with pytest.raises(LowresError, match="that it was trained with"):
        spacy.load(model)("Ibu tidur.")


@pytest.mark.parametrize(
    ("name", "setting", "value"),
    [
        ("neural", "lowres_encoder.model.hidden_width", 16),
        ("papers", "crf_tagger.coarse_crf", None),
        ("papers", "ensemble_parser.members", ["stacklazy", "planar"]),
        ("papers", "ensemble_parser.combiner", {"@misc": "spacy_lowres.ArcSVM.v1"}),
        ("papers", "crf_tagger.crf.features.suffix_length", 2),
        ("papers", "crf_chunker.templates", ["boundary[0]", "tag[0]"]),
        ("neural", "fine_tagger.crf.features", {"@misc": "spacy_lowres.SteimelFeatures.v1"}),
        ("neural", "ensemble_parser.members.eager.system", "planar"),
    ],
)
def test_another_config_is_refused(saved, name, setting, value):
    with pytest.raises(LowresError, match="config"):
        spacy.load(saved / name, config={f"components.{setting}": value})


def test_a_newer_format_is_refused_with_advice(model, monkeypatch):
    for part, _, _ in parts(model):
        with monkeypatch.context() as patch:
            patch.setattr(storage, "FORMAT_VERSION", storage.FORMAT_VERSION + 1)
            data = part.to_bytes()
        with pytest.raises(LowresError, match="Upgrade"):
            part.from_bytes(data)


def test_a_pickle_is_never_opened(model, tmp_path):
    class Marker:
        def __reduce__(self):
            return Path.touch, (tmp_path / "opened",)

    for part, _, file in parts(model):
        np.savez(packed := io.BytesIO(), **dict(np.load(file)) | {"0": np.array([Marker()])})
        for data in (packed.getvalue(), pickle.dumps(Marker())):
            with pytest.raises(LowresError, match="damaged"):
                part.from_bytes(data)
    assert not (tmp_path / "opened").exists()


def test_large_weights_are_not_deflated(monkeypatch):
    state = {"weights": np.zeros(10_000, np.float16), "counts": {"$array": 2}}
    assert len(storage.state_to_bytes(state)) < 2000
    monkeypatch.setattr(storage, "_MAX_DEFLATED_BYTES", 10_000)
    assert len(data := storage.state_to_bytes(state)) > 20_000
    assert storage.state_from_bytes(data, "")["counts"] == state["counts"]


def test_a_folder_comes_before_a_package_of_its_name(saved, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(saved / "papers", tmp_path / "numpy").parent)
    assert load_model("numpy").has_pipe("tbl_corrector")
