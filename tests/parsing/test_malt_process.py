"""Model files, finding Java, and a process that misbehaves. None of this needs Java."""

import io
import sys
import tempfile
import zipfile

import pytest
import spacy

import spacy_lowres
from spacy_lowres import LowresError
from spacy_lowres.core.words import Words
from spacy_lowres.parsing import malt_process
from spacy_lowres.parsing.malt_java import JAR_VARIABLE, MaltError
from spacy_lowres.parsing.malt_member import MaltMember
from spacy_lowres.parsing.malt_model import MaltModel
from spacy_lowres.parsing.malt_process import MaltProcess, MaltTimeout
from spacy_lowres.pipeline.crf_tagger import CRFTagger

LAYOUT = {
    **dict.fromkeys(["ID", "FORM", "LEMMA", "CPOSTAG", "POSTAG", "FEATS"], "INPUT"),
    "HEAD": "HEAD",
    "DEPREL": "DEPENDENCY_EDGE_LABEL",
}
# Attaches each word to the one before, unless the first word names a fault.
STAND_IN = r"""
import sys, time
rows = []
for line in sys.stdin.buffer:
    if line.strip():
        rows.append(line.decode().split("\t"))
        continue
    fault = rows[0][1]
    if fault == "hang":
        time.sleep(600)
    if fault == "crash":
        sys.exit("Out of cheese")
    if fault == "quit":
        sys.exit(0)
    for i, row in enumerate(rows[:-1] if fault == "drop" else rows):
        head = "99" if fault == "stray" else str(i)
        sys.stdout.buffer.write(("\t".join([*row[:6], head, row[1]]) + "\r\n").encode())
    sys.stdout.buffer.write(b"\r\n")
    sys.stdout.flush()
    rows = []
"""


def data_format(layout):
    columns = "".join(f'<column name="{n}" category="{c}"/>' for n, c in layout.items())
    return f"<dataformat>{columns}</dataformat>".encode()


def model_files(option=""):
    options = "0\tinput\tformat\tconllx.xml\n0\tguide\tfeatures\tmine.xml\n" + option
    return {
        "savedoptions.sop": options.encode(),
        "conllx.xml": data_format(LAYOUT),
        "mine.xml": b"<featuremodels>InputColumn(CPOSTAG, Stack[0])</featuremodels>",
        "symboltables.sym": b"\tDEPREL\t3\t1\tone\n\nLEMMA\n\nDEPREL\n1\tSb\n2\tPred\n\n",
        "model_singlemalt.info": b"infile /home/ana/train.conll\nVersion:    1.9.0\n",
    }


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    folder = tmp_path / "scratch"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def process(monkeypatch, scratch):
    monkeypatch.setattr(malt_process, "malt_command", lambda: (sys.executable, "-c", STAND_IN))
    process = MaltProcess(MaltModel(model_files(), "test"), timeout=60)
    yield process
    process.close()
    assert not list(scratch.iterdir())


def parse(process, *sentences):
    words = Words.from_sentences([sentence.split(" ") for sentence in sentences])
    heads, labels = process.parse(words, [words.forms])
    return heads.tolist(), labels.tolist()


def test_a_batch_larger_than_the_pipes(process):
    assert parse(process, *["ئا b"] * 20_000) == ([0, 1] * 20_000, ["ئا", "b"] * 20_000)


def test_no_sentences_start_nothing(process):
    assert parse(process) == ([], [])
    assert process.pid is None


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("crash", "returned 1 of 3 sentences. It said:\n  Out of cheese"),
        ("quit", "returned 1 of 3 sentences.$"),
        ("drop", "given 3 words and returned 2"),
        ("stray", "without a valid head"),
    ],
)
def test_a_bad_reply_is_an_error_and_spoils_no_later_batch(process, fault, message):
    with pytest.raises(MaltError, match=message):
        parse(process, "a b", f"{fault} b c", "d")
    assert process.pid is None
    assert parse(process, "x y") == ([0, 1], ["x", "y"])


def test_silence_times_out(process):
    process.timeout = 0.3
    with pytest.raises(MaltTimeout, match=r"within 0\.3 seconds"):
        parse(process, "hang")
    process.timeout = 60
    assert parse(process, "x y")[0] == [0, 1]


def test_a_model_knows_its_columns_and_forgets_its_origin():
    model = MaltModel(model_files(), "test")
    assert model.symbols("DEPREL") == {"Sb", "Pred"}
    assert model.symbols("LEMMA") == set()
    assert [column for column in model.columns if model.reads(column)] == ["CPOSTAG"]
    assert b"/home/ana" not in b"".join(model.files.values())


def test_names_inside_a_model_are_not_used_as_paths(tmp_path):
    with zipfile.ZipFile(tmp_path / "renamed.mco", "w") as archive:
        for name, data in model_files().items():
            archive.writestr("../old/" + name.replace("model_", "old_"), data)
    MaltModel.read(tmp_path / "renamed.mco").write(tmp_path)
    with zipfile.ZipFile(tmp_path / "model.mco") as archive:
        assert sorted(archive.namelist()) == sorted(f"model/{name}" for name in model_files())


@pytest.mark.parametrize(
    "option",
    [
        "output\toutfile\tnotes.txt",
        "config\tlogfile\tnotes.txt",
        "config\tworkingdir\t..",
        "lib\texternal\tlearner",
        "guide\tfeatures\t../features.xml",
        "singlemalt\tpropagation\tfile:features.xml",
        "guide\tlearner\tclass java.io.File",
        "graph\troot_label\troot\r0\toutput\toutfile\tnotes.txt",
    ],
)
def test_a_model_may_not_reach_outside_itself(option):
    with pytest.raises(MaltError, match="may reach outside the model"):
        MaltModel(model_files(f"0\t{option}\n"), "test")


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("mine.xml", '<!DOCTYPE a SYSTEM "a.dtd"><a/>'.encode("utf-16"), "DOCTYPE"),
        ("conllx.xml", data_format({"FORM": "INPUT", "HEAD": "HEAD"}), "columns of CoNLL-X"),
        ("savedoptions.sop", None, "lacks 'savedoptions.sop'"),
        ("symboltables.sym", None, "incomplete"),
    ],
)
def test_an_unusable_model_is_refused(name, data, message):
    files = {name: data for name, data in (model_files() | {name: data}).items() if data}
    with pytest.raises(MaltError, match=message):
        MaltModel(files, "test")


def test_a_model_that_is_cut_short(tmp_path):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("a/savedoptions.sop", "")
    (tmp_path / "a.mco").write_bytes(buffer.getvalue()[:-30])
    with pytest.raises(MaltError, match=r"a\.mco is not a MaltParser model, or is damaged"):
        MaltModel.read(tmp_path / "a.mco")


@pytest.mark.parametrize("missing", ["variable", "jar", "java"])
def test_what_is_missing_is_named_before_any_training(sample, tmp_path, monkeypatch, missing):
    monkeypatch.setattr(CRFTagger, "fit", lambda *_, **__: pytest.fail("training has begun"))
    monkeypatch.setenv(JAR_VARIABLE, str(tmp_path / "malt.jar"))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("JAVA_HOME", raising=False)
    if missing == "variable":
        monkeypatch.delenv(JAR_VARIABLE)
    if missing == "java":
        (tmp_path / "malt.jar").touch()
    with pytest.raises(MaltError, match=r"maltparser\.org.*Maven Central") as error:
        spacy_lowres.train(sample / "train.conllu", "malt")
    assert ("Install Java" if missing == "java" else JAR_VARIABLE) in str(error.value)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"system": "eager"}, "Unknown transition system"),
        ({"postag": "tag"}, "Unknown postag"),
        ({"timeout": 0}, "above 0"),
        ({"options": "-o out.conll"}, "option -o cannot"),
        ({"options": ["--lib-external", "learner"]}, "option --lib-external cannot"),
        ({"system": "planar", "options": "-a stacklazy"}, "option -a cannot"),
        ({"options": "-nt maybe"}, "value of -nt"),
        ({"options": "-lo 'open"}, "Cannot read"),
        ({"model": "a.mco", "options": "-pp head"}, "trained already"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(LowresError, match=message):
        MaltMember(**settings)


@pytest.mark.parametrize("setting", ["jar", "java", "jvm_flags"])
def test_a_config_cannot_name_what_runs(setting):
    member = {"@misc": "spacy_lowres.MaltMember.v1", setting: "elsewhere"}
    with pytest.raises(ValueError, match=setting):
        spacy.blank("xx").add_pipe("ensemble_parser", config={"members": {"malt": member}})
