"""One test for each rule of FieldWorks' importer, on what `train` and `annotate` write."""

from itertools import count

import pytest
from lxml import etree

from spacy_lowres import LowresError, annotate, convert, suggest, train, write

GLOSSER_CONFIG = """
[nlp]
lang = "xx"
pipeline = ["crf_tagger", "lowres_glosser"]
[components]
[components.crf_tagger]
factory = "crf_tagger"
coarse_crf = null
[components.lowres_glosser]
factory = "lowres_glosser"
"""
LIFT = """<lift><entry id="a" order="3">
<lexical-unit><form lang="xyz"><text>wezu</text></form></lexical-unit>
<trait name="morph-type" value="bound root"/>
<sense><gloss lang="en"><text>swim</text></gloss></sense></entry></lift>"""
VERBS = {"mira": "run", "suna": "sleep", "bedo": "eat", "lupi": "go", "gane": "sing", "rofu": "sit"}
NOUNS = {"kolo": "dog", "dasi": "cat", "nemu": "pig", "fiba": "hen", "hogi": "cow", "vule": "rat"}
RECORD = "\\tx kolo mirata\n\\mb kolo mira -ta\n\\ps n    v    -tns\n\n"


def items(**texts):
    return "".join(
        f'<item type="{kind}" lang="{"xyz" if kind in ("txt", "cf", "hn", "punct") else "en"}">'
        f"{text}</item>"
        for kind, text in texts.items()
    )


def morph(kind, **texts):
    return f'<morph type="{kind}">{items(**texts)}</morph>'


def word(form, *morphs, **texts):
    analysis = f"<morphemes>{''.join(morphs)}</morphemes>" if morphs else ""
    return f"<word>{items(txt=form)}{analysis}{items(**texts)}</word>"


def document(*phrases):
    inside = "".join(f"<phrase><words>{words}</words></phrase>" for words in phrases)
    return (
        f"<document><interlinear-text><paragraphs><paragraph><phrases>{inside}</phrases>"
        '</paragraph></paragraphs><languages><language lang="bi"/><language lang="en"/>'
        '<language lang="xyz" vernacular="true"/></languages></interlinear-text></document>'
    )


PAST = morph("suffix", txt="-ta", cf="-tak", hn="2", gls="past", msa="v:Tense")
NEAR = morph("suffix", txt="-ak", cf="-ak", gls="-prox2", msa="n:Any")


def analysed(stem, gloss, tag, affix, ending):
    root = morph("root", txt=stem, cf=stem, hn="1", gls=gloss, msa=tag)
    return word(stem + ending, root, affix, gls=f"{gloss}.{ending}", pos=tag)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fieldworks")
    pairs = list(zip(NOUNS.items(), VERBS.items(), strict=True))
    phrases = [
        analysed(*noun, "n", NEAR, "ak") + analysed(*verb, "v", PAST, "ta")
        for noun, verb in pairs + pairs[:3]
    ]
    files = {"a.flextext": document(*phrases), "a.lift": LIFT, "a.cfg": GLOSSER_CONFIG}
    for name, text in files.items():
        (folder / name).write_text(text, "utf-8")
    nlp = train(folder / "a.flextext", config=folder / "a.cfg", lexicon=folder / "a.lift")
    nlp.to_disk(folder / "model")
    return folder / "model"


@pytest.fixture
def annotated(saved, tmp_path):
    """Annotate a text, and return the function that runs an XPath on the result."""
    numbers = count()

    def run(model, text, **options):
        output = tmp_path / f"{next(numbers)}.flextext"
        annotate(model, saved("in.flextext", text), output, **options)
        return etree.parse(output).xpath

    return run


def plain(text):
    return document("".join(map(word, text.split())))


def test_a_word_gets_its_gloss_and_category(model, annotated):
    found = annotated(model, plain("koloak mirata"))
    assert found("//word/item[@type='gls']/text()") == ["dog.ak", "run.ta"]
    assert found("//word/item[@type='pos']/text()") == ["n", "v"]


def test_morphemes_have_the_entries_of_the_training_texts(model, annotated):
    found = annotated(model, plain("koloak mirata"))
    assert found("//word[2]//morph/@type") == ["root", "suffix"]
    assert (
        " ".join(found("//word[2]//morph/item/text()"))
        == "mira mira 1 run v -ta -tak 2 past v:Tense"
    )


def test_a_stem_of_the_dictionary_has_its_entry_and_the_marks_of_its_type(model, annotated):
    found = annotated(model, plain("koloak wezuta"))
    assert found("//word[2]//morph[1]/@type") == ["bound root"]
    assert found("//word[2]//morph[1]/item/text()")[:4] == ["*wezu", "*wezu", "3", "swim"]


def test_a_gloss_keeps_the_mark_that_the_lexicon_gives_it(model, annotated):
    found = annotated(model, plain("koloak mirata"))
    assert found("//word[1]//morph/item[@type='gls']/text()") == ["dog", "-prox2"]


def test_a_new_stem_is_no_affix_and_claims_no_entry(model, annotated):
    found = annotated(model, plain("koloak pilota"))
    assert found("//word[2]//morph/item[@type='txt']/text()") == ["pilo", "-ta"]
    assert found("//word[2]//morph/@type") == ["stem", "suffix"]
    assert found("//word[2]//item[@type='cf']/text()") == ["-tak"]


def test_nothing_unknown_is_written(model, annotated):
    found = annotated(model, plain("qqq pilota"))
    assert not found("//item[contains(., '***') or contains(., '_') or not(text())]")


def test_joined_tags_are_never_categories(saved, crf_settings, annotated, tmp_path, caplog):
    tagger = train(saved("a.sfm", RECORD * 4), config=crf_settings)
    assert not annotated(tagger, plain("kolo mirata"))("//item[@type='pos' or @type='msa']")
    assert "not words' own categories" in caplog.text
    cut = word("mirata", morph("root", txt="mira"), morph("suffix", txt="-ta"))
    found = annotated(tagger, document(word("kolo", pos="noun") + cut))
    assert found("//item[@type='pos']/text()") == ["noun"]
    assert found("//item[@type='msa']/text()") == ["v", "tns"]
    raw = saved("raw.txt", "kolo mirata")
    annotate(tagger, raw, tmp_path / "all.flextext", format="lines")
    write(suggest(tagger, raw, format="lines"), tmp_path / "picks.flextext")
    for name in ("all", "picks"):
        assert not etree.parse(tmp_path / f"{name}.flextext").xpath("//item[@type='pos']")


def test_only_the_categories_of_a_mixed_corpus_are_predicted_as_such(
    saved, crf_settings, annotated
):
    own = saved("a.flextext", document(*[word("ia", pos="pro-form")] * 4))
    tagger = train([own, saved("a.sfm", RECORD * 4)], config=crf_settings)
    found = annotated(tagger, document(word("ia"), word("kolo") + word("mirata")))
    assert found("//item[@type='pos']/text()") == ["pro-form"]


def test_a_persons_own_categories_are_written(model, saved, tmp_path):
    source = saved("a.sfm", "\\tx koloak mirata\n\\wps name ***\n")
    annotate(model, source, output := tmp_path / "a.flextext")
    assert etree.parse(output).xpath("//item[@type='pos']/text()") == ["name", "v"]


def test_categories_without_a_gloss_are_written_with_a_warning(
    model, crf_settings, annotated, caplog
):
    annotated(model, plain("koloak mirata"))
    assert "only if the word has a gloss" not in caplog.text
    tagger = train(model.with_name("a.flextext"), config=crf_settings)
    found = annotated(tagger, document(word("koloak", gls="this dog") + word("mirata")))
    assert found("//item[@type='pos']/text()") == ["n", "v"]
    assert "written without one: 1." in caplog.text


def test_a_guess_is_replaced_whole_and_nothing_is_marked_as_one(model, annotated):
    guess = word("mirata", morph("stem", txt="mirata", gls="mirror"), gls="mirror", pos="n")
    guess = guess.replace("<morphemes>", '<morphemes analysisStatus="guess">')
    found = annotated(model, document(word("koloak") + guess))
    assert not found("//@analysisStatus | //item[.='mirror']")
    assert found("//word[2]/item/text()") == ["mirata", "run.ta", "v"]


def test_phrases_keep_their_media_files(model, annotated, cases):
    found = annotated(model, (cases / "interlinear/media.flextext").read_text("utf-8"))
    assert found("//phrase/@media-file") == found("//media/@guid") * 2
    assert found("//phrase/@begin-time-offset") == ["1000", "2000"]


def test_punctuation_has_no_analysis(model, annotated):
    found = annotated(model, document(f"{word('mirata')}<word>{items(punct='.')}</word>"))
    assert found("//word[2]//*/@type") == ["punct"]


def test_predictions_go_in_the_chosen_writing_system(model, annotated):
    other = '<item type="gls" lang="bi">dog ia</item></word>'
    text = document(word("koloak").replace("</word>", other) + word("mirata"))
    assert annotated(model, text)("//word/item[@type='gls']/@lang") == ["bi", "bi"]
    found = annotated(model, text, writing_systems="gloss=en")
    assert found("//word/item[@type='gls'][@lang='en']/text()") == ["dog.ak", "run.ta"]
    assert found("//item[@lang='bi']/text()") == ["dog ia"]


def test_the_chosen_writing_systems_are_read(cases, run, tmp_path):
    source, output = cases / "convert/two-scripts.flextext", tmp_path / "a.conllu"
    choice = "word=xyz-fonipa,gloss=en,tag=en,translation=en"
    assert not run("convert", source, "-o", output, "--writing-systems", choice).exit_code
    written = output.read_text("utf-8")
    assert "# text_en = The dog.\n# text_es = El perro.\n" in written
    assert "1\tkɔlɔ\t_\t_\tn\t_\t_\t_\t_\tGloss=dog\n" in written


@pytest.mark.parametrize("choice", ["gloss=fr", "word=en", "gloss=xyz"])
def test_a_wrong_choice_is_told_the_files_own(cases, tmp_path, choice):
    with pytest.raises(LowresError, match=r"it has: xyz, xyz-fonipa\. .* it has: en, es\."):
        convert(cases / "convert/two-scripts.flextext", tmp_path / "a.csv", writing_systems=choice)
