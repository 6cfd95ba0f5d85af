"""The real MaltParser, checked against its own command line."""

import gc
import os
import pickle
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import spacy
from spacy.cli.train import train as spacy_train
from spacy.tokens import Doc

import spacy_lowres
from spacy_lowres import LowresError
from spacy_lowres.documents.batch import Batch
from spacy_lowres.documents.corpus import as_examples
from spacy_lowres.parsing.malt_java import JAR_VARIABLE, MaltError
from spacy_lowres.parsing.transitions import SYSTEMS

JAR = os.environ.get(JAR_VARIABLE)
pytestmark = pytest.mark.skipif(not JAR, reason=f"{JAR_VARIABLE} does not name MaltParser's jar")
needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="finds processes through /proc")

CONFIGS = Path(__file__).parents[2] / "configs"
TEXTS = ["Mereka berharap harga beras tidak naik lagi .", "Harga jagung naik di pasar itu ."]
FEATURES = """<featuremodels><featuremodel name="mine">
<feature>InputColumn(CPOSTAG, Stack[0])</feature><feature>InputColumn(CPOSTAG, Input[0])</feature>
<feature>InputColumn(POSTAG, Stack[0])</feature><feature>InputColumn(POSTAG, Input[1])</feature>
<feature>InputColumn(LEMMA, Stack[0])</feature><feature>InputColumn(LEMMA, Input[0])</feature>
<feature>Split(InputColumn(FEATS, Input[0]), \\|)</feature>
<feature>InputColumn(FORM, Input[0])</feature>
</featuremodel></featuremodels>"""


def rewrite(source, target, change=lambda row: row, sentences=None):
    """Save the word lines of a file, each through `change`."""
    blocks = source.read_text(encoding="utf-8").strip().split("\n\n")
    with target.open("w", encoding="utf-8") as file:
        for block in blocks if sentences is None else [blocks[i] for i in sentences]:
            rows = [line.split("\t") for line in block.split("\n")]
            file.writelines("\t".join(change(row)) + "\n" for row in rows if row[0].isdigit())
            file.write("\n")
    return target


def upos_as_postag(row):
    return [*row[:4], row[3], *row[5:]]


def every_column(row):
    """An XPOS unlike UPOS, a form that is not in NFC, and labels of another scheme."""
    form = row[1].replace("e", "e\u0301")
    label = "Pred" if row[7] == "root" else row[7].title()
    return [row[0], form, row[2], row[3], row[3][0] + row[1][-1], row[5], row[6], label, *row[8:]]


def malt(folder, name, mode, *arguments):
    flags = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
    command = ["java", *flags, "-jar", JAR, "-w", folder, "-c", name, "-m", mode, "-v", "error"]
    subprocess.run([str(part) for part in [*command, *arguments]], check=True)


def parse_by_hand(folder, name, source, *arguments):
    output = folder / f"{name}.{source.stem}.conll"
    malt(folder, name, "parse", "-i", source, "-o", output, *arguments)
    return output


def trees(docs):
    batch = Batch(list(docs))
    return batch.heads().tolist(), batch.read("deprel").tolist()


def heads_in(path):
    return trees(spacy_lowres.read(path))[0]


def member(**settings):
    settings = {key: str(value) for key, value in settings.items()}
    return {"malt": {"@misc": "spacy_lowres.MaltMember.v1", **settings}}


def fit(members, corpus=None, **settings):
    nlp = spacy.blank("xx")
    config = {"members": members, "train_tags": "gold", "overwrite": True, **settings}
    nlp.add_pipe("ensemble_parser", config=config)
    examples = corpus and list(as_examples(spacy_lowres.read(corpus, nlp.vocab), nlp.vocab))
    nlp.initialize(corpus and (lambda: examples))
    return nlp


def member_heads(nlp, path, name="malt"):
    docs = list(spacy_lowres.read(path, nlp.vocab))
    return nlp.get_pipe("ensemble_parser").member_heads(docs)[name].tolist()


def parse_file(nlp, path):
    return trees(nlp.pipe(spacy_lowres.read(path, nlp.vocab)))


def process_of(nlp):
    return nlp.get_pipe("ensemble_parser").ensemble.members[0].process


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@pytest.fixture(scope="module")
def mixed(sample):
    return fit(["malt:nivreeager", "stacklazy", "planar"], sample / "train.conllu", refit=False)


@pytest.fixture(scope="module")
def saved(mixed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "a model"
    mixed.to_disk(folder)
    return folder


@pytest.fixture(scope="module")
def own(sample, tmp_path_factory):
    """A folder with files that fill every column, and a model trained by hand that reads them."""
    folder = tmp_path_factory.mktemp("own") / "my files"
    folder.mkdir()
    for part in ("train", "test"):
        rewrite(sample / f"{part}.conllu", folder / f"{part}.conll", every_column)
    (folder / "mine.xml").write_text(FEATURES)
    learn = ["-i", folder / "train.conll", "-F", folder / "mine.xml", "-pp", "head"]
    malt(folder, "own", "learn", *learn, "-lo", "-s_4_-c_0.5")
    return folder


def test_the_seven_members_and_combine_equal_maltparser_by_hand(sample, tmp_path):
    corpus, test = sample / "train.conllu", sample / "test.conllu"
    overrides = {"components.ensemble_parser.labelled": True}
    nlp = spacy_lowres.train(corpus, "malt", overrides=overrides)
    parser = nlp.get_pipe("ensemble_parser")
    parser.overwrite = True
    batch = Batch(list(spacy_lowres.read(corpus)))
    held_out = parser.ensemble.hold_out(batch.words, batch.heads(), seed=0).tolist()
    rest = sorted(set(range(batch.words.n_sentences)) - set(held_out))
    train = rewrite(corpus, tmp_path / "train.conll", upos_as_postag, rest)
    gold = rewrite(corpus, tmp_path / "gold.conll", upos_as_postag, held_out)
    plain = rewrite(test, tmp_path / "test.conll", upos_as_postag)
    inputs, tuning = [], []
    assert len(parser.ensemble.names) == len(SYSTEMS)
    for name in parser.ensemble.names:
        system = name.removeprefix("malt:")
        malt(tmp_path, system, "learn", "-a", system, "-grl", "root", "-i", train)
        inputs.append(parse_by_hand(tmp_path, system, plain))
        tuning.append(parse_by_hand(tmp_path, system, gold))
        assert member_heads(nlp, test, name) == heads_in(inputs[-1])
    spacy_lowres.combine(inputs, tmp_path / "combined.conll", gold=gold, tuning=tuning)
    assert trees(spacy_lowres.read(tmp_path / "combined.conll")) == parse_file(nlp, test)


def test_own_options_and_features_matter_at_training_only(own, tmp_path):
    features = shutil.copy(own / "mine.xml", tmp_path / "gone.xml")
    options = "-pp head -lo -s_4_-c_0.5 -nt true"
    fit(member(features=features, options=options), own / "train.conll").to_disk(tmp_path / "nlp")
    features.unlink()
    by_hand = heads_in(parse_by_hand(own, "own", own / "test.conll", "-nt", "true"))
    assert member_heads(spacy.load(tmp_path / "nlp"), own / "test.conll") == by_hand
    assert by_hand != heads_in(parse_by_hand(own, "own", own / "test.conll"))


def test_an_existing_model_needs_no_corpus_and_keeps_its_labels(own, tmp_path, caplog):
    path = shutil.copy(own / "own.mco", tmp_path / "renamed.mco")
    fit(member(model=path)).to_disk(tmp_path / "nlp")
    path.unlink()
    nlp = spacy.load(tmp_path / "nlp")
    nlp.initialize()
    heads, labels = trees(spacy_lowres.read(parse_by_hand(own, "own", own / "test.conll")))
    assert member_heads(nlp, own / "test.conll") == heads
    rows = zip(heads, labels, *parse_file(nlp, own / "test.conll"), strict=True)
    kept = [(theirs, ours) for head, theirs, our_head, ours in rows if head == our_head]
    assert len(kept) > 0.8 * len(heads)
    assert all(theirs == ours for theirs, ours in kept)
    assert {"Pred", "Nsubj"} <= {ours for _, ours in kept}
    assert not caplog.messages
    assert sum(token.dep_ == "ROOT" for token in nlp(TEXTS[0])) == 1
    assert "reads the column LEMMA, which is empty" in caplog.text


@pytest.mark.parametrize(
    ("change", "arguments"),
    [
        (upos_as_postag, ["-gds", "T.TRANS,A.DEPREL"]),
        (upos_as_postag, ["-d", "POSTAG", "-s", "Input[0]", "-l", "libsvm"]),
        (list, ["-if", "conllu", "-a", "covnonproj"]),
    ],
)
def test_an_existing_model_finds_its_tags_among_other_members(sample, tmp_path, change, arguments):
    corpus, test = sample / "train.conllu", sample / "test.conllu"
    train = rewrite(corpus, tmp_path / "train.conll", change, range(40))
    malt(tmp_path, "old", "learn", "-i", train, *arguments)
    nlp = fit({**member(model=tmp_path / "old.mco"), "embedded": "stackproj"}, test)
    by_hand = parse_by_hand(tmp_path, "old", rewrite(test, tmp_path / "test.conll", change))
    assert member_heads(nlp, test) == heads_in(by_hand)
    heads, labels = parse_file(nlp, test)
    assert [head == 0 for head in heads] == [label == "root" for label in labels]


def test_a_corpus_with_punctuation_on_the_root(sample, tmp_path):
    def change(row):
        return upos_as_postag([*row[:6], "0", "AuxK", *row[8:]] if row[1] == "." else row)

    train = rewrite(sample / "train.conllu", tmp_path / "train.conll", change)
    test = rewrite(sample / "test.conllu", tmp_path / "test.conll", change)
    malt(tmp_path, "old", "learn", "-a", "stacklazy", "-grl", "root", "-i", train)
    nlp = fit(member(system="stacklazy"), train)
    assert member_heads(nlp, test) == heads_in(parse_by_hand(tmp_path, "old", test))
    docs = [doc for doc in nlp.pipe(spacy_lowres.read(test, nlp.vocab)) if doc[-1].text == "."]
    assert {doc[-1].dep_ for doc in docs} == {"ROOT:AuxK"}


def test_spacy_train(sample, tmp_path):
    overrides = {
        "paths.train": str(sample / "test.conllu"),
        "components.ensemble_parser.members": ["malt:2planar"],
    }
    spacy_train(CONFIGS / "malt.cfg", tmp_path, overrides=overrides)
    doc = spacy.load(tmp_path / "model-last")(TEXTS[0])
    assert sorted(token.dep_ for token in doc) == ["ROOT", *["dep"] * 7]


def test_saving_and_pickling(mixed, saved, sample):
    expected = parse_file(mixed, sample / "test.conllu")
    for copy in (spacy.load(saved), pickle.loads(pickle.dumps(mixed))):
        assert parse_file(copy, sample / "test.conllu") == expected
        assert process_of(copy).pid != process_of(mixed).pid
    content = b"".join(process_of(mixed).model.files.values()) + (saved / "config.cfg").read_bytes()
    assert Path(JAR).name.encode() not in content
    assert b"spacy-lowres-malt" not in content


def test_training_twice_gives_the_same_bytes(sample):
    first, second = (fit(member(), sample / "test.conllu").components[0][1] for _ in range(2))
    assert first.to_bytes() == second.to_bytes()


def test_loading_needs_the_jar(saved, monkeypatch):
    monkeypatch.delenv(JAR_VARIABLE)
    with pytest.raises(MaltError, match=JAR_VARIABLE):
        spacy.load(saved)


def test_a_jar_without_its_libraries(tmp_path, monkeypatch):
    monkeypatch.setenv(JAR_VARIABLE, str(shutil.copy(JAR, tmp_path)))
    with pytest.raises(MaltError, match=r"(?s)log4j.*folder `lib` beside the jar"):
        fit(member())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"options": "-xyz 1"}, r"(?s)failed to train.*xyz"),
        ({"train_timeout": 0.01}, r"failed to train within 0\.01 seconds"),
        ({"features": "none.xml"}, r"feature file none\.xml does not exist"),
        ({"model": "none.mco"}, r"model none\.mco does not exist"),
    ],
)
def test_failures_in_training(sample, settings, message):
    block = {"@misc": "spacy_lowres.MaltMember.v1", **settings}
    with pytest.raises(LowresError, match=message):
        fit({"malt": block}, sample / "test.conllu")


def test_a_model_may_hold_only_maltparsers_classes(own, tmp_path):
    # A java.util.Date, as Java serialises it.
    date = bytes.fromhex(
        "aced00057372000e6a6176612e7574696c2e44617465686a81014b5974190300007870"
        "7708000000000000000078"
    )
    with zipfile.ZipFile(own / "own.mco") as old, zipfile.ZipFile(tmp_path / "a.mco", "w") as new:
        for name in old.namelist():
            new.writestr(name, date if name.endswith(".moo") else old.read(name))
    # Had Java built the object, the error would be that it cannot be cast.
    with pytest.raises(MaltError, match="Could not load object"):
        fit(member(model=tmp_path / "a.mco"))


def test_with_no_complete_tree_it_abstains(sample, tmp_path):
    def change(row):
        return [*row[:6], "_", "_", *row[8:]] if row[0] == "1" else row

    corpus = rewrite(sample / "test.conllu", tmp_path / "partial.conll", change)
    nlp = fit(member(), corpus)
    nlp.from_bytes(nlp.to_bytes())
    assert set(member_heads(nlp, corpus)) == {-1}


@pytest.mark.parametrize(
    "words",
    [
        [],
        [" "],
        ["\n\n", "Harga", "\t", "naik", " ", ".", "\n"],
        ["a\tb", "c\r\nd", "#", "_", "e f", "g\u2028h", "\0", "1-2", "😀"],
        ["harga", "naik"] * 250,
    ],
)
def test_empty_whitespace_and_odd_input(mixed, words):
    mixed(TEXTS[0])
    pid = process_of(mixed).pid
    doc = mixed(Doc(mixed.vocab, words=words))
    assert [token.text for token in doc] == words
    assert sum(token.dep_ == "ROOT" for token in doc) == min(len(words), 1)
    assert process_of(mixed).pid == pid


def test_a_killed_process_is_restarted(mixed):
    expected = trees(mixed.pipe(TEXTS))
    pid = process_of(mixed).pid
    os.kill(pid, getattr(signal, "SIGKILL", signal.SIGTERM))
    assert trees(mixed.pipe(TEXTS)) == expected
    assert process_of(mixed).pid not in (pid, None)


def test_threads_take_turns(mixed):
    expected = [trees([mixed(text)]) for text in TEXTS]
    docs = [mixed.make_doc(text) for text in TEXTS * 30]
    with ThreadPoolExecutor(4) as pool:
        assert [trees([doc]) for doc in pool.map(mixed, docs)] == expected * 30


@needs_proc
def test_java_ends_with_the_pipeline(saved):
    nlp = spacy.load(saved)
    nlp(TEXTS[0])
    pid = process_of(nlp).pid
    assert is_running(pid)
    del nlp
    gc.collect()
    assert not is_running(pid)


OWNER = """
import multiprocessing, os, sys
import spacy

if __name__ == "__main__":
    folder, method, ending = sys.argv[1:]
    multiprocessing.set_start_method(method)
    nlp = spacy.load(folder)
    process = nlp.get_pipe("ensemble_parser").ensemble.members[0].process

    def parse(**settings):
        texts = ["Harga jagung naik di pasar itu .", "Mereka berharap ."] * 4
        return [[t.head.i for t in doc] for doc in nlp.pipe(texts, batch_size=2, **settings)]

    expected, pid = parse(), process.pid
    assert parse(n_process=2) == expected == parse()
    assert process.pid == pid
    print("parsed", flush=True)
    if ending == "killed":
        os.kill(os.getpid(), 9)
"""


def processes_using(folder):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found += [path.parent.name] * (bytes(folder) in path.read_bytes())
        except OSError:
            continue
    return found


@needs_proc
@pytest.mark.parametrize(("method", "ending"), [("fork", "killed"), ("spawn", "normal")])
def test_n_process_leaves_nothing_behind(saved, tmp_path, method, ending):
    scratch, script = tmp_path / "scratch", tmp_path / "owner.py"
    scratch.mkdir()
    script.write_text(OWNER)
    result = subprocess.run(
        [sys.executable, script, saved, method, ending],
        env=os.environ | {"TMPDIR": str(scratch)},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert result.stdout == "parsed\n", result.stderr
    for _ in range(300):  # An orphaned Java takes a moment to see the end of its input.
        if not processes_using(scratch):
            break
        time.sleep(0.1)
    assert not processes_using(scratch)
    assert not list(scratch.glob("spacy-lowres-*"))
