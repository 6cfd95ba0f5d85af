"""Some of a sheet's rows, written as a table of their own."""

import csv

from spacy.vocab import Vocab

from spacy_lowres.documents.corpus import read_all, write

TABLE = """ID,Language_ID,Primary_Text,Analyzed_Word,Gloss,Translated_Text,Text_ID
1,abc,ka,ka,go,Go.,fox
2,abc,mi,mi,come,Come.,fox
3,abc,tu,tu,sit,Sit.,crow
4,abc,lo,lo,eat,Eat.,crow
"""


def test_selected_rows_keep_their_own_text_ids(tmp_path):
    source, selection = tmp_path / "examples.csv", tmp_path / "selection.csv"
    source.write_text(TABLE, encoding="utf-8")
    docs = list(read_all(source, Vocab()))
    write([docs[0], docs[3], docs[1]], selection, format="cldf")
    with selection.open(encoding="utf-8-sig", newline="") as file:
        rows = [(row["ID"], row["Text_ID"]) for row in csv.DictReader(file)]
    assert rows == [("1", "fox"), ("4", "crow"), ("2", "fox")]
