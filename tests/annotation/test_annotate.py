import random
import re

import pytest
import spacy

from spacy_lowres import CorpusError, LowresError, annotate, read, train
from spacy_lowres.annotation import inputs
from spacy_lowres.core import memory_zones
from spacy_lowres.documents import raw_text, records
from spacy_lowres.documents.records import to_sentences


def word_rows(path):
    lines = path.read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines if re.match(r"\d+\t", line)]


@pytest.fixture
def unfinished(sample, tmp_path):
    """The test sample with most of its lemmas, tags, heads and labels blanked."""
    chance, lines = random.Random(0), []
    for line in (sample / "test.conllu").read_text(encoding="utf-8").split("\n"):
        row = line.split("\t")
        for columns in ((2,), (3, 5), (6,), (7,)) if row[0].isdigit() else ():
            if chance.random() > 0.3:
                for column in columns:
                    row[column] = "_"
        lines.append("\t".join(row))
    path = tmp_path / "unfinished.conllu"
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def test_given_cells_are_kept_and_each_sentence_gets_one_tree(nlp, unfinished, tmp_path):
    [output] = annotate(nlp, unfinished, tmp_path / "out.conllu")
    for before, after in zip(word_rows(unfinished), word_rows(output), strict=True):
        assert all(old in ("_", new) for old, new in zip(before, after, strict=True))
        assert "_" not in (after[2], after[3], after[6], after[7])
        assert (after[6] == "0") == (after[7] == "root")
    assert all(sentence.heads.count(0) == 1 for sentence in to_sentences(read(output)))


def test_an_unlikely_root_and_an_unknown_tag_are_obeyed(nlp, conllu, tmp_path):
    source = conllu("in.conllu", "Ibu/NEW memasak/_/_/new nasi/_/_/root .")
    rows = word_rows(annotate(nlp, source, tmp_path / "out.conllu")[0])
    assert (rows[0][3], rows[1][7]) == ("NEW", "new")
    assert [row[6] == "0" for row in rows] == [False, False, True, False]


CONTRADICTIONS = [
    ("a/_/2 b/_/1 c", 1, "cycle"),
    ("a/_/2/root b c", 1, "its head is 2"),
    ("a/_/_/root b c/_/_/root", 3, "so is word 1"),
    ("a/_/0 b/_/0 c", 2, "so is word 1"),
    ("a b/_/0/nsubj c", 2, "its head is 0"),
    ("a/_/_/nsubj b/_/_/obj c/_/1", 1, "no other word can be the root"),
]


def test_contradictions_in_all_files_are_reported_at_once(nlp, conllu, tmp_path):
    files = [conllu(f"in/{i}.conllu", "x y", case[0]) for i, case in enumerate(CONTRADICTIONS)]
    conllu("in/-fine.conllu", "x y")
    with pytest.raises(CorpusError) as error:
        annotate(nlp, tmp_path / "in", tmp_path / "out")
    for fault, file, (_, line, cause) in zip(
        error.value.faults, files, CONTRADICTIONS, strict=True
    ):
        assert (fault.path, fault.line, cause in fault.cause) == (str(file), 3 + line, True)
    assert not list((tmp_path / "out").iterdir())


def test_contradictions_can_be_skipped_or_replaced(nlp, conllu, tmp_path, caplog):
    source, output = conllu("in.conllu", "x y", "a/_/0 b/_/0 c"), tmp_path / "out.conllu"
    annotate(nlp, source, output, skip_invalid=True)
    assert (word_rows(output)[2:], "line 5" in caplog.text) == (word_rows(source)[2:], True)
    assert word_rows(output)[:2] != word_rows(source)[:2]
    annotate(nlp, source, output, replace_annotations=True, force=True)
    assert len(word_rows(output)) == 5
    with pytest.raises(LowresError, match="would lose"):
        annotate(nlp, source, source, skip_invalid=True, force=True)


def test_a_finished_tree_may_have_several_roots(nlp, conllu, tmp_path):
    source = conllu("in.conllu", "Pergi/_/0/root ./_/0/punct")
    assert [row[6] for row in word_rows(annotate(nlp, source, tmp_path / "o.conllu")[0])] == [
        "0"
    ] * 2


def test_a_folder_is_mirrored_in_each_files_own_format(run, model_folder, conllu, tmp_path):
    conllu("in/a.conllu", "Ibu memasak")
    conllu("in/old/a.conllu")
    (tmp_path / "in/old/b.csv").write_text("word,tag,note\nIbu,,x\n=CZR,X,y\n", encoding="utf-8")
    (tmp_path / "in/c.txt").write_text("Ibu memasak nasi di dapur.", encoding="utf-8")
    command = "annotate", model_folder, tmp_path / "in", "-o", tmp_path / "out"
    assert "4 files" in run(*command).output
    out = tmp_path / "out"
    names = sorted(file.relative_to(out).as_posix() for file in out.rglob("*.*"))
    assert names == ["a.conllu", "c.conllu", "old/a.conllu", "old/b.csv"]
    assert re.search(r"Ibu,[A-Z]+,x", (out / "old/b.csv").read_text(encoding="utf-8"))
    assert len(word_rows(out / "c.conllu")) == 6

    (out / "a.conllu").write_text("corrected", encoding="utf-8")
    assert "--force" in run(*command).output
    assert (out / "a.conllu").read_text(encoding="utf-8") == "corrected"
    assert run(*command, "--force").exit_code == 0
    assert run(*command[:-1], f"{tmp_path}/v1.0/", "--output-format", "docbin").exit_code == 0
    assert next(read(tmp_path / "v1.0/a.spacy"))[0]._.lowres_head_prob < 1


def test_bad_outputs_fail_before_the_model_is_loaded(conllu, tmp_path):
    one, other = conllu("one/a.conllu", "x"), conllu("other/a.conllu", "y")
    for source, output, settings, message in [
        ([one, other], tmp_path / "out", {}, "would both be written"),
        (one, one, {}, "also an input"),
        (one.parent, one.parent, {}, "--force"),
        (one, tmp_path / "a.pdf", {}, "--output-format"),
        (one, tmp_path / "a.conllx", {"mark": True}, "MISC"),
        (one, one / "a.conllu", {}, "a.conllu"),
    ]:
        with pytest.raises((LowresError, OSError), match=message):
            annotate("no such model", source, output, **settings)


def marks_in(path):
    return [re.findall(r"(\w+):[01]\.\d\d", row[9]) for row in word_rows(path)]


def test_marks_name_the_cells_that_the_last_run_filled(nlp, unfinished, tmp_path):
    [first] = annotate(nlp, unfinished, tmp_path / "first.conllu", mark=True)
    [plain] = annotate(nlp, unfinished, tmp_path / "plain.conllu")
    columns = {"lemma": 2, "upos": 3, "feats": 3, "head": 6, "deprel": 7}
    blanks = [[key for key, i in columns.items() if row[i] == "_"] for row in word_rows(unfinished)]
    assert marks_in(first) == blanks
    tokens = [token for doc in nlp.pipe(read(unfinished, nlp.vocab)) for token in doc]
    for token, row in zip(tokens, word_rows(first), strict=True):
        for prob in re.findall(r"head:([\d.]+)", row[9]):
            assert float(prob) == pytest.approx(token._.lowres_head_prob, abs=0.006)

    assert annotate(nlp, first, tmp_path / "again.conllu")[0].read_bytes() == plain.read_bytes()
    text = re.sub(r"(?m)^(1\t[^\t]+\t)[^\t]+", r"\1_", first.read_text("utf-8"), count=1)
    first.write_text(text, encoding="utf-8")
    [second] = annotate(nlp, first, tmp_path / "second.conllu", mark=True)
    assert list(filter(None, marks_in(second))) == [["lemma"]]


def test_marks_do_not_change_what_is_learned(nlp, unfinished, tmp_path):
    steps = {f"components.lowres_encoder.schedule.{end}_steps": 3 for end in ("min", "max")}
    files = [annotate(nlp, unfinished, tmp_path / f"{m}.conllu", mark=m)[0] for m in (True, False)]
    marked, plain = (train(file, "fast", overrides=steps) for file in files)
    assert marked.to_bytes(exclude=["vocab"]) == plain.to_bytes(exclude=["vocab"])


@pytest.fixture
def mixed(unfinished, nlp, tmp_path, monkeypatch):
    """A corpus, a DocBin and raw text, each of several pieces."""
    monkeypatch.setattr(records, "_BATCH_TOKENS", 100)
    monkeypatch.setattr(inputs, "_BATCH_CHARACTERS", 300)
    text = tmp_path / "raw.txt"
    text.write_text("\n\n".join(doc.text for doc in read(unfinished)), encoding="utf-8")
    return [unfinished, text, *annotate(nlp, text, tmp_path / "parsed.spacy")]


def test_two_jobs_write_what_one_does(nlp, mixed, tmp_path):
    one, two = (annotate(nlp, mixed, tmp_path / f"{n}.conllu", jobs=n, mark=True) for n in (1, 2))
    assert one[0].read_bytes() == two[0].read_bytes()
    assert len(word_rows(two[0])) > 900


def test_a_dask_cluster_writes_what_one_job_does(nlp, mixed, tmp_path, cluster):
    remote = annotate(nlp, mixed, tmp_path / "remote", scheduler=cluster.scheduler_address)
    assert sum(worker.state.executed_count for worker in cluster.workers.values()) > 3
    for theirs, ours in zip(remote, annotate(nlp, mixed, tmp_path / "local"), strict=True):
        assert list(to_sentences(read(theirs))) != []
        assert [(s.heads, s.cells) for s in to_sentences(read(theirs))] == [
            (s.heads, s.cells) for s in to_sentences(read(ours))
        ]


def test_the_vocabulary_stops_growing(nlp, model_folder, mixed, tmp_path, monkeypatch):
    [expected] = annotate(nlp, mixed, tmp_path / "expected.conllu")
    monkeypatch.setattr(memory_zones, "_MAX_LEXEMES", -1)
    fresh = spacy.load(model_folder)
    size = len(fresh.vocab.strings)
    assert annotate(fresh, mixed, tmp_path / "o.conllu")[0].read_bytes() == expected.read_bytes()
    assert len(fresh.vocab.strings) == size
    with fresh.memory_zone():
        callers = fresh("Zxqv")
        annotate(fresh, mixed, tmp_path / "again.conllu")
        assert "Zxqv" in fresh.vocab.strings
        assert callers.text == "Zxqv"
    assert fresh("Mereka berharap.").to_json() == nlp("Mereka berharap.").to_json()


@pytest.mark.parametrize("text", ["Ibu memasak nasi di dapur. " * 40, "a" * 1000, "a b\n" * 300])
def test_a_long_paragraph_is_cut_between_sentences_if_it_has_any(nlp, text, tmp_path, monkeypatch):
    monkeypatch.setattr(raw_text, "MAX_DOC_CHARACTERS", 200)
    monkeypatch.setattr(raw_text, "_CUT_WINDOW", 100)
    (tmp_path / "a.txt").write_text(text, encoding="utf-8")
    [output] = annotate(nlp, tmp_path / "a.txt", tmp_path / "a.spacy", format="text")
    texts = [doc.text for doc in read(output)]
    assert "".join(texts).strip() == text.strip()
    assert max(map(len, texts)) <= 200
    assert "." not in text or all(part.startswith("Ibu") for part in texts)


def test_raw_text_is_written_as_columns_under_its_own_extension(nlp, tmp_path):
    (tmp_path / "a.txt").write_text("Ibu memasak nasi di dapur.", encoding="utf-8")
    [output] = annotate(nlp, tmp_path / "a.txt", tmp_path / "b.txt")
    assert output.read_text(encoding="utf-8").startswith("Ibu\t")


def test_marks_that_a_sheet_has_no_place_for_are_not_dropped_in_silence(nlp, tmp_path, caplog):
    (tmp_path / "a.csv").write_text("Ibu,NOUN\ntidur,\n.,PUNCT\n", encoding="utf-8")
    annotate(nlp, tmp_path / "a.csv", tmp_path / "b.csv", mark=True)
    assert "misc. Give the sheet a header" in caplog.text
