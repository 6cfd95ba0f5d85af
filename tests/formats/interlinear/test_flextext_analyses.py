"""Analyses in FieldWorks' files, held to what its importer takes."""

from copy import deepcopy

import pytest
from lxml import etree

from spacy_lowres.core.layers import TIERS
from spacy_lowres.formats.registry import read_sentences, write_sentences


def sentences(path):
    return list(read_sentences(path, {}))


def found(path, xpath):
    return etree.parse(path).xpath(xpath)


def morph(kind, txt, gls, **others):
    items = "".join(item(name, text) for name, text in ({"txt": txt, "gls": gls} | others).items())
    return f'<morph type="{kind}">{items}</morph>'


def item(kind, text):
    return f'<item type="{kind}" lang="{"xyz" if kind in ("txt", "cf") else "en"}">{text}</item>'


def word(form, *morphs, **items):
    analysis = f"<morphemes>{''.join(morphs)}</morphemes>" if morphs else ""
    own = "".join(item(*pair) for pair in items.items())
    return f'<word guid="{form}">{item("txt", form)}{analysis}{own}</word>'


@pytest.fixture
def text(saved):
    frame = (
        "<document><interlinear-text><paragraphs><paragraph><phrases><phrase><words>{}</words>"
        "</phrase></phrases></paragraph></paragraphs></interlinear-text></document>"
    )
    return lambda *words: saved("a.flextext", frame.format("".join(words)))


def change(path, tags=None, **tiers):
    [sentence] = sentences(path)
    sentence.tags = tags or sentence.tags
    sentence.set_tiers(tiers)
    write_sentences([sentence], path, "flextext")
    return sentences(path)[0]


RUN = morph("stem", "mira", "run", cf="mirak", msa="v", glsAppend=".ind")
PAST = morph("suffix", "-ta", "PST", cf="-ta", msa="tns")
HE = morph("clitic", "ia", "he")


@pytest.mark.parametrize(
    ("form", "morphs", "morphemes", "glosses"),
    [
        ("mirataia", [RUN, PAST, HE], "mira-ta=ia", "run-PST=he"),
        ("iamira", [HE, RUN], "ia=mira", "he=run"),
        ("mumira", [morph("infix", "-um-", "AV"), RUN], "m<um>ira", "<AV>run"),
        ("mumirata", [RUN, morph("infix", "-um-", "AV"), PAST], "m<um>ira-ta", "run<AV>-PST"),
        ("mumiri", [morph("infix", "-um-", "AV"), RUN], "m<um>ira", "<AV>run"),
        ("omra", [morph("infix", "-o-", "PL"), RUN], "o-mira", "PL-run"),
        ("mora", [RUN, morph("infix", "-o-", "PL")], "mira-o", "run-PL"),
        ("iparta", [morph("bound root", "*ipar", "in-law"), PAST], "ipar-ta", "in\u2011law-PST"),
        ("ipar", [morph("stem", "i-par", "in-law")], "i\u2011par", "in\u2011law"),
        ("ia", [morph("enclitic", "=ia", "he")], "=ia", "he"),
        ("iata", [morph("enclitic", "=ia", "he"), PAST], "=ia-ta", "he-PST"),
        ("tamira", [morph("prefix", "ta-", "go on"), RUN], "ta-mira", "go on-run"),
    ],
)
def test_morphs_become_tiers_and_come_back_as_they_were(text, form, morphs, morphemes, glosses):
    [given] = sentences(path := text(word(form, *morphs)))
    assert (given.value("morphemes"), given.value("morpheme_glosses")) == (morphemes, glosses)
    assert not given.has("gloss")
    xpath = "//morph/@type | //morph/item[@type='txt' or @type='gls']/text()"
    expected, citations = found(path, xpath), found(path, "//item[@type='cf']/text()")
    again = change(path := text(word(form)), **{name: given.values(name) for name in TIERS})
    assert found(path, xpath) == expected
    assert found(path, "//item[@type='cf'][@lang='xyz']/text()") == citations
    assert again.values("morpheme_entries") == given.values("morpheme_entries")


def test_a_word_gets_a_gloss_only_if_it_is_complete_and_no_gap_is_written(text):
    path = text(word("mirata"), word("kalota"), word("tu"))
    change(
        path,
        morphemes=["mira-ta", "kalo-ta", "tu"],
        morpheme_glosses=["run-PST", "***-PST", "***"],
        gloss=["", "***-PST", "***"],
    )
    assert found(path, "//word/item[@type='gls']/text()") == ["run-PST"]
    assert " ".join(found(path, "//morph/item/text()")) == "mira run -ta PST kalo -ta PST tu"


def test_only_the_corrected_morph_changes_and_loses_its_entry(text):
    path = text(word("mirata", RUN, PAST, gls="ran", pos="v"), word("mira", RUN, pos="v"))
    change(path, morpheme_glosses=["run-PRF", "run"])
    expected = word("mirata", RUN, morph("suffix", "-ta", "PRF", msa="tns"), gls="ran", pos="v")
    assert expected.replace(' guid="mirata"', "") + word("mira", RUN, pos="v") in path.read_text()


def test_a_word_that_is_cut_anew_keeps_the_morphs_that_remain(text):
    path = text(word("mirata", RUN, PAST, gls="ran"))
    change(path, morphemes=["mira-t-a"], morpheme_glosses=["run-PST-3"])
    assert RUN in path.read_text()
    assert found(path, "//morph/item[@type='txt']/text()") == ["mira", "-t", "-a"]


def test_a_category_is_never_the_morphemes_tags(cases):
    second = sentences(cases / "interlinear/mixed.flextext")[1]
    assert second.tags == ["n", "", ""]
    assert second.values("morpheme_tags") == ["n", "v-v:Tense", ""]


@pytest.mark.parametrize("pos", [{}, {"pos": "own"}])
def test_joined_tags_are_written_under_the_morphemes(text, caplog, pos):
    bare = morph("stem", "mira", "run"), morph("suffix", "-ta", "PST")
    path = text(word("mirata", *bare), word("mira", bare[0]), word("a", *bare), word("b", **pos))
    change(path, ["v-tns", "v", "a-b-c", pos.get("pos", "")])
    assert found(path, "//item[@type='msa']/text()") == ["v", "tns", "v"]
    assert found(path, "//item[@type='pos']/text()") == list(pos.values())
    assert "a part for each" in caplog.text


def test_a_partly_tagged_word_keeps_its_parts(text):
    path = text(word("mirata", RUN, morph("suffix", "-ta", "PST", msa="&lt;Not Sure&gt;")))
    assert change(path, ["n-tns"]).tags == ["v-tns"]


def test_categories_leave_the_given_tags_of_morphemes_where_they_are(text):
    path = text(word("mirata", RUN, PAST), word("kalota"))
    tiers = {"morphemes": ["mira-ta", "kalo-ta"], "morpheme_tags": ["x-y", "n-tns"]}
    sentence = change(path, ["v-tns", "N"], **tiers)
    assert (sentence.tags, sentence.values("morpheme_tags")) == (["", "N"], ["v-tns", "n-tns"])


def test_a_new_analysis_replaces_a_guess(cases, saved):
    path = saved("a.flextext", (cases / "interlinear/guess.flextext").read_text("utf-8"))
    change(path, morphemes=["kolo", "mira", ""], morpheme_glosses=["dog", "run", ""])
    assert found(path, "//word[2]//item/text()") == ["mira", "mira", "run", "run"]
    assert not found(path, "//@analysisStatus")


def test_a_real_text_is_analysed_again_and_stays_valid(shared_data, tmp_path):
    tree = etree.parse(shared_data / "formats/vatlongos.flextext")
    for phrase in tree.iterfind(".//phrases/word"):
        phrase.tag = "phrase"
    tree.write(whole := tmp_path / "whole.flextext")
    bare = deepcopy(tree)
    for element in bare.xpath("//words/word/*[not(@type='txt' or @type='punct')]"):
        element.getparent().remove(element)
    bare.write(path := tmp_path / "bare.flextext")
    gold, corpus = sentences(whole), sentences(path)
    for sentence, answer in zip(corpus, gold, strict=True):
        sentence.tags = answer.tags
        sentence.set_tiers({name: answer.values(name) for name in TIERS})
    write_sentences(corpus, path, "flextext")
    for sentence, answer in zip(sentences(path), gold, strict=True):
        assert sentence.tags == answer.tags
        assert all(sentence.values(name) == answer.values(name) for name in TIERS[1:])
    xpath = "//morph/@type | //morph/item[@type='txt' or @type='cf' or @type='hn']/text()"
    assert found(path, xpath) == found(whole, xpath)
    schema = etree.XMLSchema(etree.parse(shared_data / "formats/schemas/FlexInterlinear.xsd"))
    schema.assertValid(etree.parse(path))
