import csv
import shutil
import tempfile
from itertools import islice
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import DocBin, Span

from spacy_lowres import LowresError, convert, merge, read, suggest, write
from spacy_lowres.documents.records import to_sentences

GLOSSED = """\\ref a
\\tx kolo mirata.
\\mb kolo mira-ta
\\ge dog run-PST
\\ps n v-tns
\\nt asked twice
\\ft The dog ran.

\\ref b
\\tx kolo sunata.
\\mb kolo suna-ta
\\ge dog ***-PST
\\ps n v-tns
\\ft The dog slept.

\\ref c
\\tx kolo mirata.
\\ft The dog ran.
"""
# For each format of source: whether it is made from the glossed text, and the columns to edit.
TREEBANK = False, ("lemma", "upos", "feats", "deprel")
INTERLINEAR = True, ("morphemes", "gloss", "tag")
SOURCES = {
    **dict.fromkeys(
        ("conllu", "conllup", "conllx", "csv", "xlsx", "xml", "vert", "spacy"), TREEBANK
    ),
    **dict.fromkeys(("tsv", "pos"), (False, ("tag",))),
    "ssf": (False, ("tag", "lemma")),
    **dict.fromkeys(
        ("sfm", "flextext", "eaf", "cldf.csv", "glossed.conllu", "glossed.csv", "glossed.xml"),
        INTERLINEAR,
    ),
}
NEW_CELLS = {"upos": ["X", "SYM"], "feats": ["Case=Abl"], "deprel": ["orphan"], "tag": ["X", "SYM"]}


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def save(rows, path, without=()):
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        names = [name for name in rows[0] if name not in without]
        writer = csv.DictWriter(file, names, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)
    return path


def sheet_rows(source, folder):
    """The rows of a new sheet, also for a source that is itself a sheet."""
    convert(source, folder / "docs.spacy", force=True)
    is_sheet = source.suffix in (".csv", ".xlsx") and "cldf" not in source.name
    convert(
        folder / "docs.spacy" if is_sheet else source,
        folder / "sheet.csv",
        output_format="csv",
        force=True,
    )
    return rows_of(folder / "sheet.csv")


@pytest.fixture
def text(tmp_path):
    (tmp_path / "text.sfm").write_text(GLOSSED, encoding="utf-8")
    return tmp_path / "text.sfm"


@pytest.fixture(scope="module", params=SOURCES)
def any_source(request, sample, tmp_path_factory):
    folder, (is_glossed, columns) = tmp_path_factory.mktemp("source"), SOURCES[request.param]
    (folder / "glossed.txt").write_text(GLOSSED.partition("\\ref c")[0], encoding="utf-8")
    docs = read(folder / "glossed.txt") if is_glossed else islice(read(sample / "test.conllu"), 3)
    format = "cldf" if "cldf" in request.param else None
    write(docs, folder / f"source.{request.param}", format=format)
    return folder / f"source.{request.param}", columns


@settings(max_examples=6, deadline=None, derandomize=True)
@given(st.data())
def test_exactly_the_edited_cells_change(any_source, data):
    source, columns = any_source
    with tempfile.TemporaryDirectory() as name:
        rows = sheet_rows(source, folder := Path(name))
        cells = [
            (i, column)
            for i, row in enumerate(rows)
            for column in columns
            if row["id"].isdigit() and row.get(column) and row[column] != "root"
        ]
        chosen = data.draw(st.lists(st.sampled_from(cells), min_size=1, max_size=4, unique=True))
        for i, column in chosen:
            _, hyphen, affixes = rows[i][column].partition("-")
            new = data.draw(st.sampled_from(NEW_CELLS.get(column, ["zulu", "élan"])))
            rows[i][column] = new + (hyphen + affixes) * (columns is INTERLINEAR[1])
        result = merge(source, save(rows, folder / "edited.csv"), folder / source.name)
        assert (len(result.changes), result.unmerged) == (len(chosen), [])
        merged = sheet_rows(folder / source.name, folder)
        for row in (*rows, *merged):
            del row["source digest"]
        assert merged == rows


def test_an_unchanged_sheet_changes_no_byte(any_source, tmp_path):
    source, _ = any_source
    sheet = save(sheet_rows(source, tmp_path), tmp_path / "same.csv")
    result = merge(source, sheet, tmp_path / source.name)
    assert (result.changes, result.unmerged) == ([], [])
    assert (tmp_path / source.name).read_bytes() == source.read_bytes()


def test_a_cleared_cell_clears_and_an_absent_column_changes_nothing(text, tmp_path):
    rows = sheet_rows(text, tmp_path)
    rows[0]["gloss"] = ""
    result = merge(
        text, save(rows, tmp_path / "a.csv", ["tag", "translation"]), tmp_path / "out.sfm"
    )
    assert [change[1:] for change in result.changes] == [(2, "kolo", "morpheme_glosses", "dog", "")]
    assert (tmp_path / "out.sfm").read_text("utf-8") == GLOSSED.replace("dog run", "*** run")


def test_copies_are_told_apart_by_their_ids(text, tmp_path):
    rows = [row for row in sheet_rows(text, tmp_path) if row["sentence"] == "c"]
    rows[0]["tag"] = "n"
    result = merge(text, save(rows, tmp_path / "a.csv"), tmp_path / "out.sfm")
    assert [change.line for change in result.changes] == [17]


def test_a_sentence_changed_on_both_sides_is_left_and_reported(text, tmp_path, run):
    rows = sheet_rows(text, tmp_path)
    rows[0]["gloss"], rows[4]["gloss"] = "hound", "sleep-PST"
    text.write_text(GLOSSED.replace("dog run", "dog flee"), encoding="utf-8")
    result = run("merge", text, save(rows, tmp_path / "a.csv"), "-o", text, "--force")
    assert result.exit_code == 1
    assert "sunata morpheme_glosses _-PST -> sleep-PST" in result.output
    assert "a.csv, line 2: it was changed both here and in the source" in result.output
    assert text.read_text("utf-8") == GLOSSED.replace("dog run", "dog flee").replace("***", "sleep")


def test_a_change_in_the_source_alone_stands(text, tmp_path):
    sheet = save(sheet_rows(text, tmp_path), tmp_path / "a.csv")
    text.write_text(GLOSSED.replace("dog run", "dog flee"), encoding="utf-8")
    result = merge(text, sheet, tmp_path / "out.sfm")
    assert (result.changes, result.unmerged) == ([], [])


def test_without_a_digest_only_blanks_are_filled_unless_forced(text, tmp_path):
    rows = sheet_rows(text, tmp_path)[:6]
    rows[0]["gloss"], rows[4]["gloss"] = "hound", "sleep-PST"
    sheet = save(rows, tmp_path / "a.csv", ["source digest"])
    result = merge(text, sheet, tmp_path / "out.sfm")
    assert [change.new for change in result.changes] == ["sleep-PST"]
    assert "Add --force" in result.unmerged[0].cause
    result = merge(text, sheet, tmp_path / "out.sfm", force=True)
    assert ([change.new for change in result.changes], result.unmerged) == (
        ["hound", "sleep-PST"],
        [],
    )


def test_two_corrections_are_joined_unless_they_disagree(text, tmp_path):
    first, second = sheet_rows(text, tmp_path), sheet_rows(text, tmp_path)
    first[0]["gloss"], second[1]["gloss"] = "hound", "flee-PST"
    first[4]["gloss"], second[4]["gloss"] = "sleep-PST", "doze-PST"
    sheets = [save(first, tmp_path / "a.csv"), save(second, tmp_path / "b.csv")]
    result = merge(text, sheets, tmp_path / "out.sfm")
    assert [change.new for change in result.changes] == ["hound", "flee-PST"]
    assert "'doze-PST' here, but 'sleep-PST'" in result.unmerged[0].cause


def test_what_cannot_be_placed_or_held_is_reported(text, tmp_path):
    rows = [row | {"lemma": ""} for row in sheet_rows(text, tmp_path)]
    rows[0]["lemma"], rows[3]["word"] = "kolo", "kolu"
    causes = [
        f.cause for f in merge(text, save(rows, tmp_path / "a.csv"), tmp_path / "o.sfm").unmerged
    ]
    assert causes == [
        "the source cannot hold lemmas (sentence a)",
        "its words were changed, which only an edit to the source itself can do (sentence b)",
    ]


def test_a_folder_is_merged_file_by_file(text, sample, tmp_path):
    (folder := tmp_path / "texts" / "old").mkdir(parents=True)
    for name in ("one.sfm", "two.sfm"):
        shutil.copy(text, folder / name)
    rows = sheet_rows(tmp_path / "texts", tmp_path)
    rows[9]["gloss"] = "hound"
    merge(tmp_path / "texts", save(rows[9:12], tmp_path / "a.csv"), tmp_path / "out")
    assert (tmp_path / "out/old/one.sfm").read_text("utf-8") == GLOSSED
    assert (tmp_path / "out/old/two.sfm").read_text("utf-8") == GLOSSED.replace(
        "dog run", "hound run"
    )


def test_suggested_sentences_go_back_into_their_pool(nlp, sample, tmp_path):
    lines = (sample / "test.conllu").read_text("utf-8").splitlines()
    cells = (line.split("\t") for line in lines if not line.startswith("#"))
    pool = tmp_path / "pool.conllu"
    pool.write_text("\n".join("\t".join(c[:2] + ["_"] * len(c[2:])) for c in cells) + "\n", "utf-8")
    picks = suggest(nlp, pool, 3, mark=True)
    write(picks, tmp_path / "next.xlsx")
    assert not merge(pool, tmp_path / "next.xlsx", tmp_path / "out.conllu").unmerged
    done = [s for s in to_sentences(read(tmp_path / "out.conllu")) if s.has("head")]
    assert sorted(s.heads for s in done) == sorted(s.heads for s in to_sentences(picks))
    assert "Predicted" not in (tmp_path / "out.conllu").read_text("utf-8")


def test_a_docbin_keeps_what_no_sentence_holds(sample, tmp_path):
    doc = next(read(sample / "test.conllu"))
    doc.ents = [Span(doc, 0, 1, "WHO")]
    write([doc], tmp_path / "docs.spacy")
    rows = sheet_rows(shutil.copy(tmp_path / "docs.spacy", tmp_path / "source.spacy"), tmp_path)
    rows[0]["lemma"] = "zulu"
    merge(tmp_path / "source.spacy", save(rows, tmp_path / "a.csv"), tmp_path / "out.spacy")
    [merged] = DocBin().from_disk(tmp_path / "out.spacy").get_docs(doc.vocab)
    assert (merged[0].lemma_, merged[0].ent_type_) == ("zulu", "WHO")


def test_no_output_replaces_work_or_changes_the_format(text, tmp_path):
    sheet = save(sheet_rows(text, tmp_path), tmp_path / "a.csv")
    with pytest.raises(LowresError, match="also an input"):
        merge(text, sheet, text)
    with pytest.raises(LowresError, match=r"end its name with \.sfm"):
        merge(text, sheet, tmp_path / "out.conllu")


CONLLU = "# sent_id = a\n1\tniño\t_\tNOUN\t_\t_\t0\troot\t_\tNote=old\n\n"


def test_newer_misc_in_the_source_is_not_undone(tmp_path):
    (source := tmp_path / "a.conllu").write_text(CONLLU, encoding="utf-8")
    rows = sheet_rows(source, tmp_path)
    source.write_text(CONLLU.replace("old", "new"), encoding="utf-8")
    result = merge(source, save(rows, tmp_path / "a.csv"), tmp_path / "out.conllu")
    assert (result.changes, result.unmerged) == ([], [])
    rows[0]["misc"] = "Note=mine"
    result = merge(source, save(rows, tmp_path / "a.csv"), tmp_path / "other.conllu")
    assert (result.changes, len(result.unmerged)) == ([], 1)


def test_the_output_has_the_sources_encoding_and_line_breaks(tmp_path):
    (tmp_path / "plain.conllu").write_text(CONLLU, encoding="utf-8")
    (source := tmp_path / "a.conllu").write_text(CONLLU, encoding="cp1252", newline="\r\n")
    rows = [row | {"lemma": "Á"} for row in sheet_rows(tmp_path / "plain.conllu", tmp_path)]
    merge(source, save(rows, tmp_path / "a.csv"), tmp_path / "out.conllu", encoding="cp1252")
    expected = source.read_bytes().replace(b"o\t_", "o\tÁ".encode("cp1252"))
    assert (tmp_path / "out.conllu").read_bytes() == expected


def test_a_correction_never_lands_in_another_copy(text, tmp_path):
    rows = [row for row in sheet_rows(text, tmp_path) if row["sentence"] == "c"]
    rows[0]["gloss"] = "dog"
    text.write_text(GLOSSED.replace("c\n\\tx kolo", "c\n\\tx kolu"), encoding="utf-8")
    result = merge(text, save(rows, tmp_path / "a.csv"), tmp_path / "out.sfm")
    assert (result.changes, len(result.unmerged)) == ([], 1)
    assert "now has other words" in result.unmerged[0].cause


def test_a_sheet_of_a_sheet_merges_into_either_source(text, tmp_path):
    rows = sheet_rows(text, tmp_path)
    rows[0]["gloss"] = "hound"
    (tmp_path / "other.conllu").write_text(CONLLU.replace("= a", "= z"), encoding="utf-8")
    convert(
        [save(rows, tmp_path / "first.csv"), tmp_path / "other.conllu"], tmp_path / "second.csv"
    )
    rows = rows_of(tmp_path / "second.csv")[:3]
    rows[1]["gloss"] = "flee-PST"
    save(rows, tmp_path / "second.csv", ["upos"])
    for source, expected in {"first.csv": ["flee-PST"], "text.sfm": ["hound", "flee-PST"]}.items():
        result = merge(tmp_path / source, tmp_path / "second.csv", tmp_path / f"out-{source}")
        assert ([change.new for change in result.changes], result.unmerged) == (expected, [])


@pytest.mark.parametrize("suffix", ["flextext", "eaf"])
def test_one_misfitting_tag_does_not_untag_a_file_of_joined_tags(tmp_path, suffix):
    (tmp_path / "many.sfm").write_text(GLOSSED.partition("\\ref c")[0] * 3, encoding="utf-8")
    write(read(tmp_path / "many.sfm"), source := tmp_path / f"a.{suffix}")
    rows = sheet_rows(source, tmp_path)
    rows[1]["tag"] = "v"
    result = merge(source, save(rows, tmp_path / "a.csv"), output := tmp_path / f"out.{suffix}")
    assert len(result.unmerged) == 1
    assert [doc[0].tag_ for doc in read(output)] == ["n"] * 6


def test_deleting_one_kind_of_gloss_leaves_both_as_they_are(tmp_path):
    text = GLOSSED.partition("\\ref b")[0].replace("\\ps", "\\wg hound go-PST\n\\ps")
    (source := tmp_path / "a.sfm").write_text(text, encoding="utf-8")
    rows = sheet_rows(source, tmp_path)
    for column in ("morpheme glosses", "gloss"):
        assert rows[0][column]
        result = merge(source, save(rows, tmp_path / "a.csv", [column]), tmp_path / f"{column}.sfm")
        assert (result.changes, result.unmerged) == ([], [])


@pytest.mark.parametrize("suffix", ["flextext", "eaf"])
def test_morphemes_that_no_longer_fit_their_glosses_are_reported(text, tmp_path, suffix):
    write(read(text), source := tmp_path / f"a.{suffix}")
    rows = sheet_rows(source, tmp_path)
    rows[1]["morphemes"] = "mi-ra-ta"
    result = merge(source, save(rows, tmp_path / "a.csv"), tmp_path / f"out.{suffix}")
    assert (result.changes, [fault.line for fault in result.unmerged]) == ([], [3])
    assert "'run-PST' does not fit 'mi-ra-ta'" in result.unmerged[0].cause


def test_files_with_the_same_ids_and_words_get_their_own_corrections(text, tmp_path):
    (folder := tmp_path / "texts").mkdir()
    for name in ("one.sfm", "two.sfm"):
        shutil.copy(text, folder / name)
    rows = sheet_rows(folder, tmp_path)
    rows[0]["gloss"], rows[9]["gloss"] = "first", "second"
    result = merge(folder, save(rows[9:] + rows[:9], tmp_path / "a.csv"), tmp_path / "out")
    changes = [(Path(change.path).name, change.new) for change in result.changes]
    assert (changes, result.unmerged) == ([("one.sfm", "first"), ("two.sfm", "second")], [])
    sheet = save(rows[9:12], tmp_path / "b.csv")
    assert not merge(folder / "one.sfm", sheet, tmp_path / "one.sfm").changes
    assert merge(folder / "two.sfm", sheet, tmp_path / "two.sfm").changes


def test_picks_from_several_files_have_distinct_ids(nlp, tmp_path):
    (folder := tmp_path / "texts").mkdir()
    for word in ("ibu", "tidur"):
        text = f"# sent_id = a\n1\t{word}" + "\t_" * 8 + "\n\n"
        (folder / f"{word}.conllu").write_text(text, encoding="utf-8")
    write(suggest(nlp, folder), tmp_path / "next.csv")
    assert {row["sentence"] for row in rows_of(tmp_path / "next.csv")} == {"ibu-a", "tidur-a"}
    result = merge(folder, tmp_path / "next.csv", tmp_path / "out")
    assert ({change.word for change in result.changes}, result.unmerged) == ({"ibu", "tidur"}, [])


def test_an_added_comment_is_reported_and_a_new_tag_is_named(text, tmp_path, caplog):
    rows = sheet_rows(text, tmp_path)
    rows[0] |= {"comments": "asked thrice", "tag": "nuon"}
    result = merge(text, save(rows, tmp_path / "a.csv"), tmp_path / "out.sfm")
    assert [fault.cause for fault in result.unmerged] == ["comments are not merged (sentence a)"]
    assert "These tags are new to the source: nuon" in caplog.text
