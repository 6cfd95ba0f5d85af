import pytest

from spacy_lowres import CorpusError, LowresError, read, write

# Toolbox counts bytes, so `é` takes two columns.
TEXT = """\
\\_sh v3.0  400  Text

\\id Story
\\ref s 1
\\tx méné      ia dibaca
\\mb mé-  né   ia di-   baca
\\ge A-    sit   he PASS- read aloud
\\ps p-    v
\\xx a           b  c

\\tx rumahsakit  .
\\mb rumah sakit
\\ps n     adj
\\ft He sat
and read.
\\nt A note.

\\ref s 2
\\tx ya
\\ps intj
"""


def test_tiers_align_by_column(saved, tagged, tmp_path):
    source = saved("a.txt", TEXT)
    assert tagged(source) == [["méné/p-v", "ia/", "dibaca/", "rumahsakit/n-adj", "./"], ["ya/intj"]]
    write(read(source), tmp_path / "out.conllu")
    written = (tmp_path / "out.conllu").read_text("utf-8")
    assert written.startswith("# sent_id = s_1\n# translation = He sat and read.\n")
    assert "\tGloss=PASS-read aloud|MSeg=di-baca\n" in written


def test_new_tags_widen_every_aligned_tier(saved, tmp_path):
    docs = list(read(saved("a.txt", TEXT)))
    docs[0][1].tag_, docs[0][2].tag_ = "pron", "pfx-v"
    write(docs, tmp_path / "out.txt")
    old, new = TEXT.splitlines(), (tmp_path / "out.txt").read_text("utf-8").splitlines()
    assert new[4:9] == [
        "\\tx méné      ia   dibaca",
        "\\mb mé-  né   ia   di-   baca",
        "\\ge A-    sit   he   PASS- read aloud",
        "\\ps p-    v     pron pfx-  v",
        "\\xx a           b    c",
    ]
    assert new[:4] + new[9:] == old[:4] + old[9:]


def test_tiers_with_single_spaces_go_by_order(saved, filled, tagged):
    text = "\\t tinbij ya.\n\\m t-in-bij ya\n{}\\l I say.\n\n\\t a\n{}"
    output = filled(saved("a.txt", text.format("", "")), "-ACC")
    assert output.read_text("utf-8") == text.format("\\p -ACC -ACC\n", "\\p -ACC\n")
    assert tagged(output) == [["tinbij/-ACC", "ya./-ACC"], ["a/-ACC"]]


def test_a_words_own_tag_comes_before_its_morphemes(saved, tagged):
    text = "\\tx ab   cd\n\\mb a -b c -d\n\\ps n -x v -y\n\\wp N    ***\n"
    assert tagged(saved("a.sfm", text)) == [["ab/N", "cd/v-y"]]


def test_tags_that_fit_no_words_are_a_fault(saved, tagged):
    with pytest.raises(CorpusError, match=r"line 2: the 2 items of \\p do not line up"):
        tagged(saved("a.sfm", "\\t alpha beta gamma\n\\p N V\n"))


def test_other_markers_are_named(saved, tagged):
    source = saved("a.sfm", "\\kata a b\n\\kelas N V\n")
    with pytest.raises(LowresError, match=r"\\kata, \\kelas.*--columns"):
        tagged(source)
    assert tagged(source, columns="word=kata,tag=kelas") == [["a/N", "b/V"]]
