import pytest
from spacy.tokens import Span

from spacy_lowres import CorpusError, read, write

SSF = """\
<document id="d">
<head>
Some notes
</head>
<Sentence id="s1">
1	((	NP	<fs drel='k1:VGF' name='NP'>
1.1	((	NEP
1.1.1	Ibu	NNP	<fs af='ibu,n,f,sg,,,,' name='Ibu'>
	))
1.2	,	SYM	<fs af=',,punc,,,,,,'>
	))
2	((	VGF	<fs name='VGF'>
2.1	tidur{}
	))
3	.	SYM
</Sentence>

</document>
"""


def test_words_have_tags_roots_and_outermost_chunks(saved):
    (doc,) = read(saved("a.ssf", SSF.format("")))
    assert [(t.text, t.tag_, t.lemma_) for t in doc] == [
        ("Ibu", "NNP", "ibu"),
        (",", "SYM", ","),
        ("tidur", "", ""),
        (".", "SYM", ""),
    ]
    assert [(s.start, s.end, s.label_) for s in doc.spans["chunks"]] == [
        (0, 2, "NP"),
        (2, 3, "VGF"),
    ]


def test_only_new_cells_change_the_file(saved, tmp_path):
    (doc,) = read(saved("a.txt", SSF.format("")))
    doc[2].tag_, doc[2].lemma_ = "VM", "tidur"
    write(doc, tmp_path / "out.txt")
    expected = SSF.format("\tVM\t<fs af='tidur,,,,,,,'>")
    assert (tmp_path / "out.txt").read_text("utf-8") == expected


def test_new_chunks_leave_the_others_as_they_were(saved, tmp_path):
    (doc,) = read(saved("a.ssf", SSF.format("")))
    doc.spans["chunks"] = [*doc.spans["chunks"], Span(doc, 3, 4, "BLK")]
    write(doc, tmp_path / "out.ssf")
    expected = SSF.format("").replace("3\t.\tSYM\n", "3\t((\tBLK\n3.1\t.\tSYM\n\t))\n")
    assert (tmp_path / "out.ssf").read_text("utf-8") == expected


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("\t))\n3", "3", "line 12: .*never closed"),
        ("3\t.\tSYM", "\t))", "line 15: .*closes no chunk"),
        ("3\t.\tSYM", "x", "line 15: expected an address"),
    ],
)
def test_faults_name_the_line(saved, old, new, fault):
    with pytest.raises(CorpusError, match=fault):
        list(read(saved("a.ssf", SSF.format("").replace(old, new))))
