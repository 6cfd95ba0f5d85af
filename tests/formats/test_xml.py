import pytest

from spacy_lowres import CorpusError, LowresError, read, write

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
FLEX = """\
<document version="2"><interlinear-text><!-- a comment -->
<paragraphs><paragraph><phrases><phrase guid="g">
<item type="txt" lang="id">Dibaca ia.</item>
<words>
<word><item type="txt" lang="id">Dibaca</item><morphemes>
<morph><item type="txt">di-</item><item type="gls">PASS</item><item type="msa">pfx</item></morph>
<morph><item type="txt">baca</item><item type="gls">read</item><item type="msa">v</item></morph>
</morphemes></word>
<word><item type="txt" lang="id">ia</item>{}</word>
<word><item type="punct" lang="id">.</item></word>
</words><item type="gls" lang="fr">Il lit.</item></phrase>
<phrase><words><word><item type="txt">ya</item>
<morphemes><morph><item type="msa">x</item></morph></morphemes><item type="pos">intj</item>
</word></words></phrase></phrases></paragraph></paragraphs>
<languages><language lang="id" vernacular="true"/><language lang="fr"/></languages>
</interlinear-text></document>
"""
TEI = """\
<?xml-model href="tei.rng"?><TEI xmlns="http://www.tei-c.org/ns/1.0">
<teiHeader><title><w>Title</w></title></teiHeader><text><body><!-- a comment -->
<p><s xml:id="a"><name><w pos="N">I<hi>bu</hi></w></name> <w{0}>ti
<lb break="no"/>dur</w><pc pos="P">.</pc><note><w pos="X">sic</w></note></s></p>
<l><choice><sic><w>ayh</w></sic><corr><w{0}>ayah</w></corr></choice> <w><m pos="p">di</m>\
<m pos="V">baca</m></w> </l>
</body></text></TEI>
"""


def test_a_flex_word_has_its_own_tag_or_its_morphemes(saved, tagged, tmp_path):
    source = saved("a.flextext", FLEX.format(""))
    assert tagged(source) == [["Dibaca/pfx-v", "ia/", "./"], ["ya/intj"]]
    write(read(source), tmp_path / "out.conllu")
    written = (tmp_path / "out.conllu").read_text("utf-8")
    assert written.startswith("# text_fr = Il lit.\n# sent_id = 1\n# text = Dibaca ia.\n")
    assert "\tGloss=PASS-read|MSeg=di-baca\n" in written


def test_flextext_gains_only_the_new_tags(saved, filled):
    output = filled(saved("a.flextext", FLEX.format("")), "a<b")
    item = '<item type="pos" lang="fr">a&lt;b</item>'
    assert output.read_text("utf-8") == DECLARATION + FLEX.format(item)


def test_chosen_phrases_keep_their_analyses(saved, tagged, tmp_path):
    write(next(read(saved("a.flextext", FLEX.format("")))), output := tmp_path / "out.flextext")
    assert tagged(output) == [["Dibaca/pfx-v", "ia/", "./"]]
    assert '<phrase guid="g">' in output.read_text("utf-8")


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


@pytest.mark.parametrize(("name", "text"), [("a.xml", TEI), ("a.flextext", FLEX)])
def test_a_changed_source_is_not_patched(saved, tmp_path, name, text):
    docs = list(read(saved(name, text.format(""))))
    saved(name, text.format("").replace("a comment", "another"))
    with pytest.raises(LowresError, match="changed or gone"):
        write(docs, tmp_path / name)


def test_entities_are_taken_from_the_file_alone(saved, tagged):
    text = '<!DOCTYPE TEI [<!ENTITY e {}>]>\n<TEI><w pos="N">caf&e;</w></TEI>'
    assert tagged(saved("a.xml", text.format('"é"'))) == [["café/N"]]
    other = saved("other.txt", "secret")
    with pytest.raises(CorpusError, match="line 2"):
        tagged(saved("a.xml", text.format(f'SYSTEM "{other.as_uri()}"')))


def test_a_folder_is_read_without_its_other_xml(saved, tagged):
    saved("stats.xml", "<treebank><size>1</size></treebank>")
    assert tagged(saved("a.xml", '<TEI><w pos="N">a</w></TEI>').parent) == [["a/N"]]
