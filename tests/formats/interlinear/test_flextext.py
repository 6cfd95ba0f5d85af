import random

import pytest
import spacy
from lxml import etree

from spacy_lowres import LowresError, annotate, convert, read, suggest, train, write
from spacy_lowres.formats.registry import read_sentences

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
JOINED = FLEX.format("").replace('<item type="pos">intj</item>', "")


def test_a_flex_word_has_its_own_tag_or_its_morphemes(saved, tagged, tmp_path):
    assert tagged(saved("a.flextext", FLEX.format(""))) == [["Dibaca/", "ia/", "./"], ["ya/intj"]]
    source = saved("a.flextext", JOINED)
    assert tagged(source) == [["Dibaca/pfx-v", "ia/", "./"], ["ya/x"]]
    write(read(source), tmp_path / "out.conllu")
    written = (tmp_path / "out.conllu").read_text("utf-8")
    assert written.startswith("# text_fr = Il lit.\n# sent_id = 1\n# text = Dibaca ia.\n")
    assert "\tGloss=PASS-read|MSeg=di-baca\n" in written


def test_flextext_gains_only_the_new_tags(saved, filled):
    output = filled(saved("a.flextext", FLEX.format("")), "a<b")
    item = '<item type="pos" lang="fr">a&lt;b</item>'
    expected = FLEX.format(item).replace("</morphemes></word>", f"</morphemes>{item}</word>")
    assert output.read_text("utf-8") == DECLARATION + expected


def test_chosen_phrases_keep_their_analyses(saved, tagged, tmp_path):
    write(next(read(saved("a.flextext", JOINED))), output := tmp_path / "out.flextext")
    assert tagged(output) == [["Dibaca/pfx-v", "ia/", "./"]]
    assert '<phrase guid="g">' in output.read_text("utf-8")


def test_a_changed_source_is_not_patched(saved, tmp_path):
    docs = list(read(saved("a.flextext", FLEX.format(""))))
    saved("a.flextext", FLEX.format("").replace("a comment", "another"))
    with pytest.raises(LowresError, match="changed or gone"):
        write(docs, tmp_path / "a.flextext")


def sentences(path):
    return list(read_sentences(path, {}))


def found(path, xpath):
    return etree.parse(path).xpath(xpath)


@pytest.fixture
def case(cases, saved):
    """A copy of one of the cases, with any replacements."""

    def copy(name, *replacements):
        text = next(cases.glob(f"*/{name}.flextext")).read_text("utf-8")
        for old, new in replacements:
            text = text.replace(old, new)
        return saved(f"{name}.flextext", text)

    return copy


@pytest.fixture(scope="module")
def tagger(cases, crf_settings):
    return train(cases / "interlinear/punctuation.flextext", config=crf_settings, lang="apy")


@pytest.mark.parametrize("marks", ["on all", "on the morphemes"])
def test_guesses_are_blank_and_never_become_approved(case, filled, tagged, marks):
    unmark = ('"en" analysisStatus="guessByStatisticalAnalysis"', '"en"')
    source = case("guess", *[unmark] * (marks != "on all"))
    assert tagged(source) == [["kolo/n", "mira/", "./"]]
    assert sentences(source)[0].cells["misc"][1] == ""
    write(read(source), unchanged := source.with_name("same.flextext"))
    assert "mirror" in unchanged.read_text("utf-8")
    assert tagged(output := filled(source, "n")) == [["kolo/n", "mira/n", "./"]]
    assert found(output, "//word[2]//item/text()") == ["mira", "n"]


def test_a_word_with_an_uncategorized_morpheme_has_no_tag(saved, tagged):
    source = saved("a.flextext", JOINED.replace(">pfx<", ">&lt;Not Sure&gt;<"))
    assert tagged(source)[0][0] == "Dibaca/"


@pytest.mark.parametrize("words", ["<words>\n</words>", ""])
def test_a_phrase_with_only_text_is_tokenized_and_annotated(case, tagger, tagged, tmp_path, words):
    source = case("no-words", ("<words>\n</words>", words))
    annotate(tagger, source, output := tmp_path / "out.flextext")
    assert found(output, "(//phrase)[1]//word/item[1]/text()") == ["kolo", "mirata", "."]
    assert found(output, "(//phrase)[1]//word/item[1]/@lang") == ["xyz"] * 3
    assert [words[0] for words in tagged(output)] == ["kolo/n"] * 2


def test_the_model_finds_the_words_of_a_phrase_with_only_text(case, saved, crf_config, tmp_path):
    corpus = saved(
        "a.conllu", "1\tka fe\t_\t_\tn\t_\t_\t_\t_\t_\n2\tre\t_\t_\tv\t_\t_\t_\t_\t_\n\n" * 6
    )
    tokenizer = {"nlp.tokenizer": {"@tokenizers": "spacy_lowres.Tokenizer.v1"}}
    nlp = train(corpus, config=crf_config, overrides=tokenizer)
    annotate(nlp, case("no-words", ("kolo mirata.", "ka fe re")), tmp_path / "out.flextext")
    assert found(tmp_path / "out.flextext", "(//phrase)[1]//word/item[1]/text()") == ["ka fe", "re"]


def test_suggestions_keep_what_their_phrases_point_into(case, tagger, tmp_path):
    source = case("media", ("<interlinear-text>", '<interlinear-text guid="t">'))
    write(suggest(tagger, source, 1), output := tmp_path / "out.flextext")
    assert found(output, "//phrase/@media-file") == found(output, "//media/@guid") != []
    assert found(output, "//item[@type='title']/text()") == ["Test"]
    assert found(output, "//language/@lang") == ["xyz", "en"]
    assert found(output, "//interlinear-text/@guid") == []


def test_joined_files_keep_their_texts_apart(case, tmp_path):
    convert([case("media"), case("guess", ("Test", "Other"))], output := tmp_path / "o.flextext")
    assert [each.value("document") for each in sentences(output)] == ["Test", "", "Other"]
    assert len({each.value("sent_id") for each in sentences(output)}) == 3


def test_toolbox_morphemes_arrive_with_their_glosses(cases, tmp_path):
    convert(cases / "convert/morphemes.sfm", output := tmp_path / "a.flextext")
    assert found(output, "//morph/item[@type='txt']/text()") == ["kolo", "mira", "-ta"]
    assert found(output, "//morph/item[@type='gls']/text()") == ["dog", "run", "PST"]
    assert found(output, "//phrase/item[@type='note']/text()")[-1] == "a note"


def test_other_writing_systems_arrive_or_are_named(case, tmp_path, caplog):
    convert(case("two-scripts"), output := tmp_path / "a.conllu")
    written = output.read_text("utf-8")
    assert "# text_es = El perro.\n# text_en = The dog.\n# note_en = a note\n" in written
    assert "kolo\t_\t_\tsus\t_\t_\t_\t_\tGloss=perro\n" in written
    for kind, language in (("txt", "xyz-fonipa"), ("gls", "en"), ("pos", "en")):
        assert f"the words' {kind} in the writing system {language}" in caplog.text


def test_times_speakers_and_guesses_are_named(case):
    assert {"times", "speakers", "media files"} <= set(sentences(case("media"))[0].unread)
    assert sentences(case("guess"))[0].unread == ["FieldWorks' unapproved guesses"]


def bilingual(words):
    """A text with a phrase for each word, whose items are (type, language, text)."""
    items = ("".join('<item type="{}" lang="{}">{}</item>'.format(*i) for i in w) for w in words)
    phrases = "".join(f"<phrase><words><word>{own}</word></words></phrase>" for own in items)
    return f"<document><interlinear-text><phrases>{phrases}</phrases></interlinear-text></document>"


def test_each_line_is_read_in_its_best_filled_writing_system(saved):
    rng = random.Random(0)
    lines = [(kind, language) for kind in ("gls", "pos") for language in ("es", "en")]
    for _ in range(20):
        words = [
            [("txt", "xyz", f"w{i}"), *((*line, f"{line[1]}{i}") for line in lines)]
            for i in range(rng.randint(3, 6))
        ]
        expected = [{"gls": f"es{i}", "pos": f"es{i}"} for i in range(len(words))]
        i = rng.randrange(len(words))
        kind, language, _ = words[i].pop(rng.randint(1, 4))
        for j, cells in enumerate(expected):
            cells |= {kind: f"en{j}"} if language == "es" else {}
        read_back = sentences(saved("a.flextext", bilingual(words)))
        assert [{"gls": s.value("gloss"), "pos": s.value("xpos")} for s in read_back] == expected


def test_a_new_tag_leaves_that_of_another_writing_system(saved, tagged, tmp_path):
    word = [("txt", "xyz", "a"), ("pos", "es", "sus"), ("pos", "en", "n")]
    docs = list(
        read(saved("a.flextext", bilingual([word, word, word[::2]])), writing_systems="tag=es")
    )
    docs[2][0].tag_ = "adj"
    write(docs[2], output := tmp_path / "out.flextext")
    assert tagged(output) == [["a/adj"]]
    assert found(output, "//item[@lang='en']/text()") == ["n"]


def test_a_new_file_has_the_models_language(cases, tagger, tmp_path):
    story = cases / "interlinear/story.txt"
    annotate(tagger, story, tmp_path / "all.flextext", format="lines")
    write(suggest(tagger, story, format="lines"), tmp_path / "picks.flextext")
    write(spacy.blank("id")("Ibu tidur."), tmp_path / "doc.flextext")
    for name, language in (("all", "apy"), ("picks", "apy"), ("doc", "id")):
        codes = "//item[@type='txt']/@lang | //language[@vernacular]/@lang"
        assert set(found(tmp_path / f"{name}.flextext", codes)) == {language}
