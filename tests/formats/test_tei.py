import pytest

from spacy_lowres import CorpusError, LowresError, read, write

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
TEI = """\
<?xml-model href="tei.rng"?><TEI xmlns="http://www.tei-c.org/ns/1.0">
<teiHeader><title><w>Title</w></title></teiHeader><text><body><!-- a comment -->
<p><s xml:id="a"><name><w pos="N">I<hi>bu</hi></w></name> <w{0}>ti
<lb break="no"/>dur</w><pc pos="P">.</pc><note><w pos="X">sic</w></note></s></p>
<l><choice><sic><w>ayh</w></sic><corr><w{0}>ayah</w></corr></choice> <w><m pos="p">di</m>\
<m pos="V">baca</m></w> </l>
</body></text></TEI>
"""


def test_tei_words_are_found_under_any_markup(saved, tagged):
    assert tagged(saved("a.xml", TEI.format(""))) == [
        ["Ibu/N", "tidur/", "./P"],
        ["sic/X"],
        ["ayah/", "dibaca/p-V"],
    ]


def test_tei_gains_only_the_new_attributes(saved, filled):
    output = filled(saved("a.xml", TEI.format("")))
    assert output.read_text("utf-8") == DECLARATION + TEI.format(' pos="NEW"')


def test_tei_holds_lemmas_features_and_both_tags(saved, tmp_path):
    rows = (
        "1\tIbu\tibu\tNOUN\tn\tNumber=Sing\t_\t_\t_\tSpaceAfter=No\n2\t!\t!\tPUNCT\tz" + "\t_" * 5
    )
    write(read(saved("a.conllu", rows)), tmp_path / "a.xml")
    write(read(tmp_path / "a.xml"), tmp_path / "out.conllu")
    assert rows in (tmp_path / "out.conllu").read_text("utf-8")


def test_two_likely_attributes_need_a_choice(saved, tagged):
    source = saved("a.xml", '<TEI><s><w ana="#N" type="x">a</w></s></TEI>')
    with pytest.raises(LowresError, match=r"ana and type.*--columns"):
        tagged(source)
    assert tagged(source, columns="tag=ana") == [["a/N"]]


def test_a_changed_source_is_not_patched(saved, tmp_path):
    docs = list(read(saved("a.xml", TEI.format(""))))
    saved("a.xml", TEI.format("").replace("a comment", "another"))
    with pytest.raises(LowresError, match="changed or gone"):
        write(docs, tmp_path / "a.xml")


def test_entities_are_taken_from_the_file_alone(saved, tagged):
    text = '<!DOCTYPE TEI [<!ENTITY e {}>]>\n<TEI><w pos="N">caf&e;</w></TEI>'
    assert tagged(saved("a.xml", text.format('"é"'))) == [["café/N"]]
    other = saved("other.txt", "secret")
    with pytest.raises(CorpusError, match="line 2"):
        tagged(saved("a.xml", text.format(f'SYSTEM "{other.as_uri()}"')))


def test_a_folder_is_read_without_its_other_xml(saved, tagged):
    saved("stats.xml", "<treebank><size>1</size></treebank>")
    assert tagged(saved("a.xml", '<TEI><w pos="N">a</w></TEI>').parent) == [["a/N"]]
