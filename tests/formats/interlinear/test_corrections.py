"""Cells and translations that were changed are written back, and nothing else changes."""

import re

import pytest

from spacy_lowres import annotate, train
from spacy_lowres.documents.translations import with_translation
from spacy_lowres.formats.registry import read_sentences, write_sentences

RECORD = """\
\\ref 1
\\tx kolo mirata
\\mb kolo mira -ta
\\ge dog  run  -PST
\\ps n    v    -tns
\\xx a    b    c
{}\\nt A note.

\\ref 2
\\ft No words.
"""
PHRASE = """\
<?xml version="1.0" encoding="UTF-8"?>
<document><interlinear-text><phrases><phrase><words><word><item type="txt" lang="xyz">mirata</item>\
<morphemes><morph><item type="txt" lang="xyz">mira</item><item type="gls" lang="en">run</item>\
<item type="msa" lang="en">v</item></morph><morph><item type="txt" lang="xyz">-ta</item>\
<item type="gls" lang="en">PST</item><item type="msa" lang="en">tns</item></morph></morphemes>\
<item type="pos" lang="en">verb</item></word></words>\
<item type="gls" lang="bi">I ron.</item>{}</phrase></phrases></interlinear-text></document>
"""
ENGLISH = '<item type="gls" lang="en">{}</item>'.format


def corrected(path, *, translation=None, tags=None, **tiers):
    [sentence] = read_sentences(path, {"writing_systems": "translation=en"})
    if translation is not None:
        sentence.comments = with_translation(sentence.comments, translation)
    sentence.tags = tags or sentence.tags
    sentence.set_tiers(tiers)
    write_sentences([sentence], path, sentence.format)
    return path.read_text("utf-8")


@pytest.mark.parametrize(
    ("old", "text", "new"),
    [
        ("\\ft It\n  ran.\n", "It ran.", "\\ft It\n  ran.\n"),
        ("\\ft It\nran.\n\\fn I ron.\n", "Ran.", "\\ft Ran.\n\\fn I ron.\n"),
        ("\\ft It ran.\n\\fn I ron.\n", "", "\\ft\n\\fn I ron.\n"),
        ("\\ft\n", "Ran.", "\\ft Ran.\n"),
        ("", "Ran.", "\\ft Ran.\n"),
        ("\\nt # text_en = It ran.\n", "Ran.", "\\nt # text_en = Ran.\n"),
    ],
)
def test_a_toolbox_translation(saved, old, text, new):
    assert corrected(saved("a.sfm", RECORD.format(old)), translation=text) == RECORD.format(new)


@pytest.mark.parametrize(
    ("old", "text", "new"),
    [
        (ENGLISH(" It  ran."), "It ran.", ENGLISH(" It  ran.")),
        (ENGLISH("It ran."), "Ran.", ENGLISH("Ran.")),
        (ENGLISH("It ran."), "", ""),
        (ENGLISH(""), "Ran.", ENGLISH("Ran.")),
        ("", "Ran.", ENGLISH("Ran.")),
    ],
)
def test_a_fieldworks_translation(saved, old, text, new):
    path = saved("a.flextext", PHRASE.format(old))
    assert corrected(path, translation=text) == PHRASE.format(new)
    [sentence] = read_sentences(path, {"writing_systems": "translation=en"})
    assert sentence.value("translation") == text


@pytest.mark.parametrize(
    ("change", "old", "new"),
    [
        ({"tags": ["v-tr"]}, ">verb<", ">v-tr<"),
        ({"tags": [""]}, '<item type="pos" lang="en">verb</item>', ""),
        ({"morpheme_glosses": ["run-PRF"]}, "PST", "PRF"),
        ({"morpheme_glosses": [""]}, ENGLISH("(run|PST)"), ""),
        ({"morpheme_tags": [""]}, '<item type="msa" lang="en">\\w+</item>', ""),
    ],
)
def test_a_fieldworks_cell(saved, change, old, new):
    text = PHRASE.format("")
    assert corrected(saved("a.flextext", text), **change) == re.sub(old, new, text)


@pytest.mark.parametrize("layer", ["morphemes", "morpheme_glosses"])
@pytest.mark.parametrize(("name", "text"), [("a.sfm", RECORD), ("a.flextext", PHRASE)])
def test_a_cleared_cell_clears_alone(saved, name, text, layer):
    [before] = read_sentences(path := saved(name, text.format("")), {})
    cells = {each: before.values(each) for each in ("morphemes", "morpheme_glosses", "gloss")}
    cells[layer][-1] = ""
    corrected(path, **cells)
    [after] = read_sentences(path, {})
    assert ({each: after.values(each) for each in cells}, after.tags) == (cells, before.tags)


@pytest.mark.parametrize("start", ["", "\ufeff"])
def test_predicted_tiers_stand_in_toolboxs_columns_under_the_files_markers(
    saved, crf_config, tmp_path, start
):
    record = "\\tx ŋé   miraté\n\\mb ŋé   mira -té\n\\ge dog  run  -PST\n\\ps n    v    -tns\n\n"
    config = crf_config.read_text("utf-8").replace('"crf_tagger"]', '"crf_tagger", "glosser"]')
    config = saved("a.cfg", config + '[components.glosser]\nfactory = "lowres_glosser"\n')
    nlp = train(saved("a.sfm", record * 4), config=config)
    header = start + "\\_sh v3.0  400  Text\n\n\\ref 1\n"
    source, output = saved("b.sfm", header + "\\kata ŋé miraté ŋé\n"), tmp_path / "out.sfm"
    annotate(nlp, source, output, columns="word=kata,morphemes=morf,gloss=arti,tag=k")
    assert output.read_text("utf-8") == header + (
        "\\kata ŋé miraté   ŋé\n"
        "\\morf ŋé mira -té ŋé\n"
        "\\arti dog  run  -PST dog\n"
        "\\k n    v    -tns n\n"
    )
