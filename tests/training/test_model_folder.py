"""Training replaces the earlier model's files, and nothing else in its folder."""

import json
import shutil
from itertools import count
from pathlib import Path

import pytest
import spacy

from spacy_lowres import LowresError
from spacy_lowres.training import train as training
from spacy_lowres.training.model_folder import replacing_model

NOTES = ["notes.txt", "vocab/words.csv", "crf_chunker/why.txt", "old/model.npz", "my/rules.txt"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("corpus.tsv").write_text("a\tN\nb\tV\n", encoding="utf-8")


@pytest.fixture
def train(run, crf_config):
    return lambda *more: run("train", "corpus.tsv", "--config", crf_config, "-o", "model", *more)


@pytest.fixture
def model(saved):
    return Path(shutil.copytree(saved / "papers", "model"))


@pytest.fixture
def meanwhile(monkeypatch):
    """Have a person save a file during training."""
    real = training.train

    def arrange(name):
        def train(*arguments, **settings):
            save(name)
            return real(*arguments, **settings)

        monkeypatch.setattr(training, "train", train)

    return arrange


def save(name):
    Path("model", name).parent.mkdir(parents=True, exist_ok=True)
    Path("model", name).write_bytes(b"mine\n")


def contents():
    return {
        path.relative_to("model").as_posix(): path.is_file() and path.read_bytes()
        for path in Path("model").rglob("*")
    }


@pytest.mark.parametrize("flags", [[], ["--force"]])
@pytest.mark.parametrize("name", ["neural", "papers"])
def test_notes_stay_and_stale_components_go(train, saved, name, flags):
    shutil.copytree(saved / name, "model")
    for note in NOTES:
        save(note)
    result = train(*flags)
    assert result.exit_code == 0, result.output
    after = contents()
    assert [after[note] for note in NOTES] == [b"mine\n"] * len(NOTES)
    assert {name for name in after if name.endswith(".npz")} == {
        "crf_tagger/model.npz",
        "old/model.npz",
    }
    assert not {"ensemble_parser", "tbl_corrector"} & after.keys()
    assert spacy.load("model").pipe_names == ["crf_tagger"]


@pytest.mark.parametrize("flags", [[], ["--force"]])
def test_backups_of_components_and_rules_stay(train, model, flags):
    for name in ("tbl_corrector.bak", "tbl_corrector.1", "tbl_corrector copy"):
        shutil.copytree(model / "tbl_corrector", model / name)
    for name in ("crf_tagger/rules.txt", "crf_chunker/rules.txt", "crf_tagger.txt"):
        save(name)
    shutil.copy(model / "tbl_corrector/rules.txt", model / "tbl_corrector/rules.bak")
    mine = {
        name: data
        for name, data in contents().items()
        if data == b"mine\n" or name.startswith(("tbl_corrector.", "tbl_corrector "))
    }
    result = train(*flags)
    assert result.exit_code == 0, result.output
    assert mine.items() <= contents().items()
    assert [file.name for file in (model / "tbl_corrector").iterdir()] == ["rules.bak"]


def test_notes_saved_during_training_stay(train, meanwhile):
    meanwhile("notes.txt")
    for _ in range(2):
        assert train().exit_code == 0
        assert contents()["notes.txt"] == b"mine\n"
    assert [token.tag_ for token in spacy.load("model")("a b")] == ["N", "V"]


def test_a_file_saved_under_one_of_the_models_names_stays(train, meanwhile):
    meanwhile("config.cfg")
    assert "during this run" in train("--force").output
    assert contents() == {"config.cfg": b"mine\n"}


def test_edited_rules_are_replaced_only_by_force(train, model):
    save("tbl_corrector/rules.txt")
    assert "has been edited" in train().output
    assert train("--force").exit_code == 0
    assert not (model / "tbl_corrector").exists()


@pytest.mark.parametrize("flags", [[], ["--force"]])
def test_rules_edited_during_training_stay(train, model, meanwhile, flags):
    before = contents()
    meanwhile("tbl_corrector/rules.txt")
    assert "during this run" in train(*flags).output
    assert contents() == before | {"tbl_corrector/rules.txt": b"mine\n"}


def test_a_damaged_model_can_be_trained_again(train, model):
    save("tbl_corrector/model.npz")
    save("crf_tagger/model.npz")
    assert train("--force").exit_code == 0
    assert spacy.load(model).pipe_names == ["crf_tagger"]


def test_another_folder_is_used_only_by_force_and_loses_nothing(train, saved):
    shutil.copytree(saved / "papers", "model/papers")
    save("thesis.txt")
    before = contents()
    assert "--force" in train().output
    assert train("--force").exit_code == 0
    assert before.items() < contents().items()


def test_a_file_is_never_replaced_by_a_model(train):
    Path("model").write_bytes(b"mine")
    assert "needs a folder" in train("--force").output
    assert Path("model").read_bytes() == b"mine"


def test_inputs_may_be_kept_in_the_folder_but_are_never_replaced(train, run, crf_config):
    train()
    own = run("train", "corpus.tsv", "--config", "model/config.cfg", "-o", "model", "--force")
    assert "would lose" in own.output
    Path("model/lexicon.tsv").write_bytes(b"a\ta\tn\n")
    assert train("--lexicon", "model/lexicon.tsv").exit_code == 0
    Path("model/lexicon.tsv").unlink()
    assert run("train", ".", "--config", crf_config, "-o", "model").exit_code == 0


def test_a_model_cannot_name_files_outside_its_folder(train, model):
    shutil.copytree(model / "crf_tagger", "other")
    meta = json.loads((model / "meta.json").read_bytes())
    meta["components"].append("../other")
    (model / "meta.json").write_text(json.dumps(meta), encoding="utf-8")
    assert train().exit_code == 0
    assert Path("other/model.npz").exists()


def test_ctrl_c_at_any_rename_leaves_the_earlier_model(model, saved, monkeypatch):
    save("notes.txt")
    before, rename = contents(), Path.rename
    for fatal in count():
        calls = count()

        def interrupted(source, target, calls=calls, fatal=fatal):
            rename(source, target)
            if next(calls) == fatal:
                raise KeyboardInterrupt

        monkeypatch.setattr(Path, "rename", interrupted)
        try:
            with replacing_model(model, [], force=False) as draft:
                shutil.copytree(saved / "neural", draft)
        except KeyboardInterrupt:
            assert contents() == before
        else:
            break
    assert fatal > 20
    assert "fine_tagger/model.npz" in contents()


def test_a_folder_under_one_of_the_models_names_is_refused_on_entry():
    save("tokenizer/notes.txt")
    with pytest.raises(LowresError, match="is in the way"):
        replacing_model(Path("model"), [], force=True).__enter__()
