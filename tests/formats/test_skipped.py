import pytest

from spacy_lowres import CorpusError, annotate, check, read

WORD = "1\tIbu\t_\t_\t_\t_\t_\t_\t_\t_\n\n"
# For each format: what stands above the sentences, a sound one, and a faulty one.
FILES = {
    "a.conllu": ("", WORD, "# sent_id = s\n1\tkalo\t_\tNOUN\t_\t_\t7\tnsubj\t_\t_\n\n"),
    "a.conllx": ("", WORD, "1\tkalo\t_\tNOUN\t_\t_\t7\tnsubj\t_\t_\n\n"),
    "a.tsv": ("", "Ibu\t_\ntidur\tVERB\n\n", "kalo\tNOUN\tno chunk\n\n"),
    "a.csv": ("word,tag\n", "Ibu,\ntidur,VERB\n\n", "kalo,ask the speaker about it\n\n"),
    "a.sfm": ("", "\\ref 1\n\\tx Ibu\n\n", "\\ref 2\n\\tx kalo re tena\n\\ps n v\n\n"),
    "a.ssf": (
        "",
        "<Sentence id='1'>\n1\tIbu\n</Sentence>\n",
        "<Sentence id='2'>\n1\t((\tNP\n1.1\tkalo\tNN\n</Sentence>\n",
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_faulty_records_pass_through_annotation_in_their_places(nlp, saved, tmp_path, name):
    top, sound, faulty = FILES[name]
    source = saved(name, top + faulty + sound + faulty + sound + faulty)
    annotate(nlp, source, output := tmp_path / f"out-{name}", skip_invalid=True)
    first, *middle, last = output.read_text("utf-8").split(faulty)
    assert ["Ibu" in part for part in (first, *middle, last)] == [False, True, True, False]
    assert [bool(doc[0]._.lowres_coarse) for doc in read(output, skip_invalid=True)] == [True] * 2


def test_a_file_of_only_faulty_records_is_not_emptied(nlp, cases, tmp_path):
    with pytest.raises(CorpusError, match="cycle"):
        annotate(nlp, cases / "work/cycle.conllu", tmp_path / "out.conllu", skip_invalid=True)


def test_a_fault_gives_its_sentences_id(cases):
    [fault] = check(cases / "work/cycle.conllu").faults
    assert (fault.line, fault.cause.endswith("(sentence story-7)")) == (2, True)
