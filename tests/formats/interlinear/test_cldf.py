"""CLDF example tables, held against pycldf."""

import shutil

import pycldf
import pytest

from spacy_lowres import convert, read, write
from spacy_lowres.formats.registry import read_sentences

AWKWARD = """\
# newdoc id = story
# sent_id = s.1
# translation = The dog, it ran.
1	Kolo	_	_	n	_	_	_	_	MSeg=kolo|MGloss=dog|Gloss=the dog|SpaceAfter=No
2	,	_	_	punct	_	_	_	_	_
3	tu	_	_	_	_	_	_	_	_
4	mirata	_	_	v	_	_	_	_	MSeg=mira-ta|MGloss=run-PST|Gloss=ran

# sent_id = s.1
1	New York	_	_	n	_	_	_	_	_
2	…	_	_	_	_	_	_	_	_
3	ka	_	_	_	_	_	_	_	MSeg=ka|MGloss=go|SpaceAfter=No
4	mi	_	_	_	_	_	_	_	_

"""


def examples(path):
    """The table's rows as pycldf reads them, once it has found them valid."""
    dataset = pycldf.Generic.in_dir(path.with_name(path.stem + "-dataset"))
    table = dataset.add_component("ExampleTable")
    header = path.read_text("utf-8").partition("\n")[0].split(",")
    dataset.add_columns(table, *(name for name in header if not table.get_column(name)))
    dataset.remove_columns(
        table, *(c.name for c in table.tableSchema.columns if c.name not in header)
    )
    dataset.write_metadata()
    shutil.copyfile(path, dataset.directory / "examples.csv")
    assert dataset.validate()
    return list(dataset["ExampleTable"])


def test_a_published_table_is_read_as_pycldf_reads_it(shared_data, tmp_path):
    path = tmp_path / "tsez.csv"
    shutil.copyfile(shared_data / "formats" / "tsez.cldf.csv", path)
    rows = [row for row in examples(path) if not row["Main_Example_ID"]]
    corpus = list(read_sentences(path, {}))
    for name, column in (("morphemes", "Analyzed_Word"), ("morpheme_glosses", "Gloss")):
        assert [list(filter(None, s.values(name))) for s in corpus] == [r[column] for r in rows]
    assert [s.text().split() for s in corpus] == [row["Primary_Text"].split() for row in rows]
    write(read(path), output := tmp_path / "out.csv")
    assert output.read_bytes() == path.read_bytes()


def test_any_corpus_becomes_a_valid_table(saved, tmp_path, caplog):
    convert(source := saved("a.conllu", AWKWARD), path := tmp_path / "a.csv", output_format="cldf")
    first, second = examples(path)
    assert (first["ID"], second["ID"]) == ("s_1", "s_1-2")
    assert "sentence ids" in caplog.text
    assert first["Primary_Text"] == "Kolo, tu mirata"
    assert first["Gloss"] == ["dog", "…", "…", "run-PST"]
    for old, new in zip(read_sentences(source, {}), read_sentences(path, {}), strict=True):
        assert new.forms == old.forms
        for name in ("xpos", "morphemes", "morpheme_glosses", "gloss", "spacing", "document"):
            assert new.values(name) == old.values(name)


@pytest.mark.parametrize("name", ["sentence-a-row.csv", "touching.sfm", "mixed.flextext"])
def test_other_interlinear_texts_become_valid_tables(cases, tmp_path, name):
    convert(
        source := cases / "interlinear" / name, path := tmp_path / "a.csv", output_format="cldf"
    )
    assert [row["Primary_Text"] for row in examples(path)] == [
        sentence.text() for sentence in read_sentences(source, {})
    ]


def test_a_table_stays_valid_when_it_is_filled(saved, tmp_path):
    docs = list(read(saved("a.csv", "ID,Language_ID,Primary_Text\n1,x,Kolo mirata.\n")))
    docs[0][1]._.lowres_morphemes, docs[0][1]._.lowres_gloss = "mira-ta", "run-PST"
    write(docs, path := tmp_path / "out.csv")
    [row] = examples(path)
    assert (row["Analyzed_Word"], row["Gloss"]) == (["…", "mira-ta"], ["…", "run-PST"])
