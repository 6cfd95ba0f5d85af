import pytest

from spacy_lowres import read
from spacy_lowres.formats.detection import input_format


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ibu membeli ikan di pasar pagi ini\ndan memasaknya.\n", "text"),
        ("Ibu tidur.\nAyah pergi.\n", "text"),
        ("ġayrı fikr itmesün\nmevc urdı\n", "text"),
        ("ఆమె వచ్చింది .\nవాడు వెళ్ళాడు .\n", "text"),
        ("我喜欢茶。\n他要书。\n", "text"),
        ("Halo", "text"),
        ("\tIbu membeli ikan di pasar.\n\tAyah pergi.\n", "text"),
        ("Ibu\ntidur\n.\n\nAyah\npergi\n.\n", "columns"),
        ("Ibu\tNOUN\ntidur\tVERB\n", "columns"),
        ("వాడు\nవెళ్ళాడు\n", "columns"),
        ("Ibu\t_\n", "columns"),
        ("Ibu NN B-NP\ntidur VB B-VP\n. . O\n", "columns"),
        ("Ibu n\ntidur v\nAyah n\npergi v\n", "columns"),
        ("Ibu NN\ntidur VB x y z\nAyah NN\npergi VB\n", "columns"),
    ],
)
def test_text_is_told_from_columns(tmp_path, text, expected):
    path = tmp_path / "input.txt"
    path.write_text(text, encoding="utf-8")
    assert input_format(path, {}, may_be_raw=True) == expected


@pytest.mark.parametrize("separator", ",;")
def test_a_csv_file_is_not_taken_for_a_list_of_words(tmp_path, separator):
    path = tmp_path / "input.tsv"
    path.write_text("Ibu|NOUN\ntidur|VERB\n".replace("|", separator), encoding="utf-8")
    (doc,) = read(path)
    assert [(token.text, token.tag_) for token in doc] == [("Ibu", "NOUN"), ("tidur", "VERB")]
