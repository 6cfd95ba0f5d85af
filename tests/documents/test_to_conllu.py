import pytest
import spacy
from spacy.tokens import Doc

from spacy_lowres import LowresError, read, to_conllu, write


def test_a_file_comes_back_as_it_was(sample):
    path = sample / "test.conllu"
    assert to_conllu(read(path)) == path.read_text("utf-8")


def test_several_files_are_joined_as_write_joins_them(sample, tmp_path):
    write(read(sample), tmp_path / "all.conllu")
    assert to_conllu(read(sample)) == (tmp_path / "all.conllu").read_text("utf-8")


def test_a_doc_from_any_pipeline_gives_a_block_for_each_sentence():
    doc = Doc(
        spacy.blank("xx").vocab,
        words=["Ibu", "tidur", "Ya"],
        pos=["NOUN", "VERB", "INTJ"],
        heads=[1, 1, 2],
        deps=["nsubj", "ROOT", "ROOT"],
    )
    assert to_conllu(doc).split("\n") == [
        "# sent_id = 1",
        "# text = Ibu tidur",
        "1\tIbu\t_\tNOUN\t_\t_\t2\tnsubj\t_\t_",
        "2\ttidur\t_\tVERB\t_\t_\t0\troot\t_\t_",
        "",
        "# sent_id = 2",
        "# text = Ya",
        "1\tYa\t_\tINTJ\t_\t_\t0\troot\t_\t_",
        "",
        "",
    ]
    assert to_conllu([]) == ""
    with pytest.raises(LowresError, match="takes Docs, not Spans"):
        to_conllu(doc.sents)
