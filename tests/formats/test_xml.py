import pytest

from spacy_lowres import LowresError, read, write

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


def test_a_changed_source_is_not_patched(saved, tmp_path):
    docs = list(read(saved("a.flextext", FLEX.format(""))))
    saved("a.flextext", FLEX.format("").replace("a comment", "another"))
    with pytest.raises(LowresError, match="changed or gone"):
        write(docs, tmp_path / "a.flextext")
