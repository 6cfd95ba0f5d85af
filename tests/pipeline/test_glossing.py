"""`lowres_glosser` on an invented language, and through the commands."""

import json
import random

import pytest
import spacy
from spacy.matcher import Matcher
from spacy.tokens import Doc, DocBin

from spacy_lowres import (
    LowresError,
    annotate,
    audit,
    check,
    cross_validate,
    evaluate,
    read,
    suggest,
    to_conllu,
    to_html,
    to_json,
    to_text,
    train,
    write,
)
from spacy_lowres.glossing.tiers import split_tier

NOUNS = {"kano": "dog", "pelu": "bird", "doru": "goat", "wesi": "cat"}
VERBS = {"mira": ("run", "ran"), "suna": ("sleep", "slept"), "lopa": ("sing", "sang")}
GLOSSER_ALONE = {"nlp.pipeline": ["lowres_senter", "lowres_glosser"]}
LIFT = """<lift version="0.13">
<entry id="a" order="2"><lexical-unit><form lang="xyz"><text>fendo</text></form></lexical-unit>
<trait name="morph-type" value="stem"/>
<variant><form lang="xyz"><text>fento</text></form></variant>
<sense><grammatical-info value="Noun"/>
<gloss lang="tpi"><text>ota</text></gloss><gloss lang="en"><text>sea-otter</text></gloss></sense>
</entry>
<entry id="b"><lexical-unit><form lang="xyz"><text>kano</text></form></lexical-unit>
<sense><grammatical-info value="Noun"/>
<gloss lang="tpi"><text>dok</text></gloss><gloss lang="en"><text>dog</text></gloss></sense></entry>
<entry id="c"><lexical-unit><form lang="xyz"><text>-ni</text></form></lexical-unit>
<trait name="morph-type" value="suffix"/>
<sense><gloss lang="en"><text>PL</text></gloss></sense></entry>
<entry id="d" dateDeleted="2020-01-01">
<lexical-unit><form lang="xyz"><text>zulu</text></form></lexical-unit>
<sense><gloss lang="en"><text>gone</text></gloss></sense></entry>
</lift>"""


def invent_sentences():
    """Words as (form, morphemes, gloss, tags, own gloss, category). `tavi` has two senses."""
    rng = random.Random(0)
    for i in range(120):
        stem, noun = rng.choice([*NOUNS.items(), ("tavi", "bow"), ("tavi", "ribbon")])
        if i % 6 == 0:
            stem = "".join(rng.choice("bdfhjlprvz") + rng.choice("aeiou") for _ in range(3))
            noun = "".join(rng.choice("bcdfgklmnp") + rng.choice("aeiou") for _ in range(4))
        subject = stem, stem, noun, "n", noun, "N"
        if stem != "wesi" and rng.random() < 0.5:
            subject = f"{stem}ni", f"{stem}-ni", f"{noun}-PL", "n-num", f"{noun}s", "N"
        root, (verb, past) = rng.choice(list(VERBS.items()))
        action = f"{root}ta", f"{root}-ta", f"{verb}-PST", "v-tns", past, "V"
        yield [subject, action], f"The {subject[4]} {past}."


def toolbox(path, markers="mb ge"):
    places = {"mb": 1, "ge": 2, "ps": 3, "wg": 4, "wps": 5}
    records = []
    for i, (words, translation) in enumerate(invent_sentences(), 1):
        columns = [" ".join(cells) for cells in zip(*words, strict=True)]
        lines = "".join(f"\\{marker} {columns[places[marker]]}\n" for marker in markers.split())
        records.append(f"\\ref {i}\n\\tx {columns[0]}.\n{lines}\\ft {translation}\n")
    path.write_text("\n".join(records), encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return toolbox(tmp_path_factory.mktemp("glossed") / "corpus.sfm")


@pytest.fixture(scope="module")
def glosser(corpus):
    return train(corpus)


@pytest.fixture(scope="module")
def joined(tmp_path_factory, brief):
    path = toolbox(tmp_path_factory.mktemp("joined") / "corpus.sfm", "mb ge ps")
    return train(path, overrides=brief)


@pytest.fixture(scope="module")
def everything(tmp_path_factory, brief):
    folder = tmp_path_factory.mktemp("everything")
    (folder / "words.lift").write_text(LIFT, encoding="utf-8")
    path = toolbox(folder / "corpus.sfm", "mb ge ps wg wps")
    return train(path, "fast", lexicon=folder / "words.lift", overrides=brief)


def tiers(token):
    return token._.lowres_morphemes, token._.lowres_gloss


def translated(nlp, text, translation):
    doc = nlp.make_doc(text)
    doc[:]._.lowres_translation = translation
    return nlp(doc)


def test_a_corpus_of_glosses_alone_trains_the_glosser(glosser):
    assert glosser.pipe_names == ["lowres_senter", "lowres_glosser"]
    doc = glosser("wesini mirata.")
    assert list(map(tiers, doc)) == [("wesi-ni", "cat-PL"), ("mira-ta", "run-PST"), ("", "")]
    assert [token._.lowres_word_gloss for token in doc] == ["", "", ""]
    assert 0.9 < doc[1]._.lowres_gloss_prob < 1


def test_stray_glosses_only_pass_through(sample, crf_config, tmp_path):
    docs = list(read(sample / "test.conllu"))
    for doc in docs:
        doc[0]._.lowres_word_gloss = "stray"
    overrides = {
        "nlp.pipeline": ["crf_tagger", "lowres_glosser"],
        "components.lowres_glosser": {"factory": "lowres_glosser"},
    }
    nlp = train(docs, config=crf_config, overrides=overrides)
    assert nlp.pipe_names == ["crf_tagger"]
    assert to_conllu(nlp.pipe(docs)).count("Gloss=stray") == len(docs)


@pytest.mark.parametrize("sense", ["bow", "ribbon"])
def test_a_translation_that_is_set_chooses_the_sense_and_is_written(glosser, sense):
    doc = translated(glosser, "tavi mirata.", f"The {sense} ran.")
    assert doc[0]._.lowres_gloss == sense
    assert next(doc.sents)._.lowres_translation == f"The {sense} ran."
    assert f"# translation = The {sense} ran.\n" in to_conllu(doc)


def test_each_sentence_has_its_own_translation(glosser):
    doc = glosser.make_doc("tavi mirata. tavi mirata.")
    doc[:3]._.lowres_translation, doc[3:]._.lowres_translation = "The bow ran.", "The ribbon ran."
    assert [token._.lowres_gloss for token in glosser(doc)][::3] == ["bow", "ribbon"]


def test_a_files_translation_can_be_read_and_changed(cases):
    doc = next(read(cases / "convert" / "rich.conllu"))
    assert doc[:]._.lowres_translation == "His book is lost."
    doc[:]._.lowres_translation = "Her book is lost."
    assert "# text_en = Her book is lost.\n" in to_conllu(doc)


def test_an_unknown_stem_is_marked_and_is_blank_when_read_back(glosser, tmp_path):
    doc = glosser("vozaluni mirata. vozalu mirata.")
    assert [(doc[i]._.lowres_gloss, doc[i]._.lowres_gloss_prob) for i in (0, 3)] == [
        ("***-PL", 0),
        ("***", 0),
    ]
    write([doc], tmp_path / "out.conllu")
    docs = list(read(tmp_path / "out.conllu"))
    assert [doc[0]._.lowres_gloss for doc in docs] == ["_-PL", ""]
    assert to_conllu(docs) == (tmp_path / "out.conllu").read_text("utf-8")


@pytest.mark.parametrize(
    ("morphemes", "gloss", "expected"),
    [
        ("", "hound-_", ("kano-ni", "hound-PL")),
        ("", "hound-***", ("kano-ni", "hound-PL")),
        ("kano=ni", "", ("kano=ni", "dog=PL")),
        ("kano-ni", "dogs", ("kano-ni", "dogs")),
        ("kano-ni", "a-b-_", ("kano-ni", "a-b-_")),
    ],
)
def test_what_is_given_is_kept_however_often_it_is_run(glosser, morphemes, gloss, expected):
    doc = glosser.make_doc("kanoni mirata.")
    doc[0]._.lowres_morphemes, doc[0]._.lowres_gloss = morphemes, gloss
    assert tiers(glosser(doc)[0]) == expected
    assert tiers(glosser(doc)[0]) == expected


def test_a_files_only_glosses_get_morphemes_to_fit(glosser, tmp_path):
    (tmp_path / "in.sfm").write_text("\\ref 1\n\\tx kanoni mirata.\n\\ge hound-PL ***\n", "utf-8")
    annotate(glosser, tmp_path / "in.sfm", tmp_path / "out.sfm")
    doc = next(read(tmp_path / "out.sfm"))
    assert list(map(tiers, doc[:2])) == [("kano-ni", "hound-PL"), ("mira-ta", "run-PST")]
    assert "\\wg" not in (tmp_path / "out.sfm").read_text("utf-8")


def test_replacing_annotations_replaces_glosses(glosser, tmp_path):
    (tmp_path / "in.sfm").write_text("\\ref 1\n\\tx kanoni\n\\mb kanon-i\n\\ge a-b\n", "utf-8")
    annotate(glosser, tmp_path / "in.sfm", tmp_path / "out.sfm", replace_annotations=True)
    assert tiers(next(read(tmp_path / "out.sfm"))[0]) == ("kano-ni", "dog-PL")


def test_the_likeliest_analyses_are_offered_for_each_token(glosser):
    doc = glosser.make_doc("tavini  mirata.")
    found = glosser.get_pipe("lowres_glosser").analyses(doc, 2)
    assert [bool(own) for own in found] == [True, False, True, False]
    assert {analysis.gloss for analysis in found[0]} == {"bow-PL", "ribbon-PL"}
    assert doc[0]._.lowres_gloss == ""
    assert glosser(doc)[0]._.lowres_gloss_prob == pytest.approx(found[0][0].prob)
    with pytest.raises(LowresError, match="1 or more"):
        glosser.get_pipe("lowres_glosser").analyses(doc, 0)


def test_joined_tags_have_a_part_for_each_morpheme(joined):
    doc = joined.make_doc("wesini vozaluni mirata.")
    doc[2]._.lowres_morphemes = "mira-ta-ni"
    assert [token.tag_ for token in joined(doc)] == ["n-num", "n-num", "v-tns-num", ""]
    assert [token._.lowres_morpheme_tags for token in doc] == [token.tag_ for token in doc]
    assert "MTag" not in to_conllu(doc)


def test_a_given_tag_is_kept_and_the_morphemes_fit_it(joined):
    doc = joined.make_doc("kanoni mirata.")
    doc[0].tag_ = "n"
    assert (joined(doc)[0].tag_, doc[0]._.lowres_morphemes) == ("n", "kanoni")


def test_a_words_own_gloss_and_category_are_other_layers(everything):
    word = everything("kanoni sunata.")[1]
    assert (word._.lowres_gloss, word._.lowres_word_gloss) == ("sleep-PST", "slept")
    assert (word._.lowres_morpheme_tags, word.tag_) == ("v-tns", "V")


@pytest.mark.parametrize("sense", ["bow", "ribbon"])
def test_a_words_own_gloss_follows_its_morphemes(everything, sense):
    doc = everything.make_doc("tavini sunata.")
    doc[0]._.lowres_gloss = f"{sense}-PL"
    assert everything(doc)[0]._.lowres_word_gloss == f"{sense}s"


def test_a_corpus_may_have_only_words_glosses(tmp_path):
    nlp = train(toolbox(tmp_path / "corpus.sfm", "wg"))
    doc = nlp("kanoni sunata.")
    assert [token._.lowres_word_gloss for token in doc] == ["dogs", "slept", ""]
    assert tiers(doc[0]) == ("", "")
    assert nlp.get_pipe("lowres_glosser").analyses(doc, 1)[1][0].word_gloss == "slept"
    assert list(evaluate(nlp, tmp_path / "corpus.sfm")) == ["word_gloss_acc"]


def test_a_dictionary_gives_stems_with_the_corpuss_tags_and_their_entries(everything):
    word = everything("fentoni sunata.")[0]
    assert (*tiers(word), word._.lowres_morpheme_tags) == ("fento-ni", "sea\u2011otter-PL", "n-num")
    assert word._.lowres_morpheme_entries == "fento,sea\u2011otter,fendo,2,stem;ni,PL,-ni,,suffix"
    assert everything("zulu sunata.")[0]._.lowres_gloss == "***"


def test_a_dictionary_carries_over_to_the_next_model(everything, corpus, tmp_path):
    everything.to_disk(tmp_path / "model")
    assert tiers(train(corpus, init_from=tmp_path / "model")("fendo")[0]) == (
        "fendo",
        "sea\u2011otter",
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [("<lift><entry>", "line 1"), ("<html/>", "not a LIFT"), ("<lift/>", "no entries")],
)
def test_a_bad_dictionary_is_refused(corpus, tmp_path, text, cause):
    (tmp_path / "words.lift").write_text(text, encoding="utf-8")
    with pytest.raises(LowresError, match=cause):
        train(corpus, lexicon=tmp_path / "words.lift")


def test_glosses_survive_saving_cutting_joining_and_merging(everything, tmp_path):
    everything.to_disk(tmp_path / "model")
    doc = spacy.load(tmp_path / "model")("kanoni fendo sunata.")
    expected = [(*tiers(token), token._.lowres_gloss_prob) for token in doc]
    assert expected[1][1] == "sea\u2011otter"
    data = DocBin(docs=[doc], store_user_data=True).to_bytes()
    [restored] = DocBin().from_bytes(data).get_docs(doc.vocab)
    both = Doc.from_docs([doc, doc], exclude=["tensor"])
    for tokens in (restored, both[4:]):
        assert [(*tiers(token), token._.lowres_gloss_prob) for token in tokens] == expected
    both[4]._.lowres_gloss = "hound-PL"
    assert [both[i]._.lowres_gloss for i in (0, 4, 5)] == ["dog-PL", "hound-PL", "sea\u2011otter"]
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:2])
    assert [token._.lowres_gloss for token in doc] == ["", "sleep-PST", ""]


def test_a_matcher_can_test_the_probability_of_any_token(glosser):
    matcher = Matcher(glosser.vocab)
    matcher.add("doubtful", [[{"_": {"lowres_gloss_prob": {"<": 0.2}}}]])
    assert [start for _, start, _ in matcher(glosser("kano  vozalu mirata."))] == [2]


def test_a_docbin_of_format_1_shows_its_glosses(saved):
    source = saved / "sources" / "toolbox.sfm"
    old, new = (
        [tiers(token) for doc in read(path) for token in doc if any(tiers(token))]
        for path in (source.with_suffix(".sfm.spacy"), source)
    )
    assert old == new != []


@pytest.mark.parametrize(
    "suffix", ["conllu", "csv", "xlsx", "sfm", "flextext", "eaf", "xml", "spacy"]
)
def test_annotating_into_each_format_and_training_from_it(everything, tmp_path, suffix):
    (tmp_path / "story.txt").write_text("kanoni mirata. wesi sunata.", encoding="utf-8")
    output = tmp_path / f"out.{suffix}"
    annotate(everything, tmp_path / "story.txt", output)
    words = [token for doc in read(output) for token in doc if token.text.isalpha()]
    assert [(*tiers(t), t._.lowres_morpheme_tags, t._.lowres_word_gloss) for t in words] == [
        ("kano-ni", "dog-PL", "n-num", "dogs"),
        ("mira-ta", "run-PST", "v-tns", "ran"),
        ("wesi", "cat", "n", "cat"),
        ("suna-ta", "sleep-PST", "v-tns", "slept"),
    ]
    assert tiers(train(output, overrides=GLOSSER_ALONE)("mirata")[0]) == ("mira-ta", "run-PST")


def test_marks_name_the_predicted_tiers(glosser, tmp_path):
    text = "1\tkanoni\t_\t_\t_\t_\t_\t_\t_\tMSeg=kano-ni\n2\tvozaluni" + "\t_" * 8 + "\n\n"
    (tmp_path / "in.conllu").write_text(text, encoding="utf-8")
    annotate(glosser, tmp_path / "in.conllu", tmp_path / "out.conllu", mark=True)
    first, second = (tmp_path / "out.conllu").read_text("utf-8").strip().split("\n")[-2:]
    assert "Gloss=dog-PL|MSeg=kano-ni|Predicted=morpheme_glosses:" in first
    assert "Predicted=morphemes:" in second
    assert second.endswith("morpheme_glosses:0.00")


def test_scores_count_words_that_are_wholly_right_and_skip_gaps(glosser, tmp_path):
    tiers = "\\mb kano-ni mira-ta pelu-ni tavi\n\\ge dog-PL go-PST ***-PL ribbon\n"
    text = f"\\ref 1\n\\tx kanoni mirata peluni tavi.\n{tiers}\\ft The ribbon ran.\n"
    (tmp_path / "gold.sfm").write_text(text, encoding="utf-8")
    scores = evaluate(glosser, tmp_path / "gold.sfm")
    assert scores == {"morphemes_acc": 1, "gloss_acc": pytest.approx(2 / 3)}


def test_cross_validation_reports_glosses(corpus, tmp_path):
    text = corpus.read_text("utf-8").replace("sing-PST", "sing-PAST", 1)
    (tmp_path / "slip.sfm").write_text(text, encoding="utf-8")
    result = cross_validate(tmp_path / "slip.sfm", "fast", folds=2)
    assert 0.8 < result.scores["gloss_acc"].mean < 1
    assert json.loads(to_json(result))["mistakes"]["gloss_confusions"]
    assert "Commonest gloss confusions" in to_text(result)
    assert "-PST</text>" in to_html(result)


def test_suggest_picks_the_sentence_with_a_new_stem(glosser, corpus, tmp_path):
    (tmp_path / "pool.txt").write_text("kano kano mirata.\nvozaluni vozalu mirata.\n", "utf-8")
    picks = suggest(glosser, tmp_path / "pool.txt", 2, format="lines")
    assert [doc[0]._.lowres_gloss for doc in picks] == ["***-PL", "dog"]
    with pytest.raises(LowresError, match="Nothing is left"):
        suggest(glosser, corpus)


def test_audit_puts_a_morpheme_that_is_glossed_two_ways_first(corpus, tmp_path):
    text = corpus.read_text("utf-8").replace("sing-PST", "sing-PAST", 1)
    (tmp_path / "slip.sfm").write_text(text, encoding="utf-8")
    first = audit(tmp_path / "slip.sfm")[0]
    assert (first.column, first.given, first.proposed) == (
        "morpheme_glosses",
        "sing-PAST",
        "sing-PST",
    )


@pytest.mark.parametrize("suffix", ["sfm", "csv", "conllu"])
def test_check_finds_unequal_numbers_of_morphemes_and_glosses(corpus, tmp_path, suffix):
    path = tmp_path / f"slip.{suffix}"
    write(read(corpus), path)
    assert not [w for w in check(path).warnings if "unequal numbers" in w.cause]
    text = path.read_text("utf-8")
    at = text.index("-PST")
    path.write_text(f"{text[:at]}    {text[at + 4 :]}".replace("    |", "|"), encoding="utf-8")
    [warning] = [w for w in check(path).warnings if "unequal numbers" in w.cause]
    assert "-ta has 2" in warning.cause


@pytest.mark.parametrize("word", ["vok-vokni", "Vozalu-kano", "a=b~c", "vo--zani", "vozalu-ni"])
def test_the_tiers_of_a_word_with_marks_line_up(glosser, word):
    for translation in ("", "The vok-vok ran."):
        doc = Doc(glosser.vocab, [word, "mirata"])
        doc[:]._.lowres_translation = translation
        morphemes, gloss = tiers(glosser(doc)[0])
        assert len(split_tier(morphemes)) == len(split_tier(gloss))
        assert "--" not in morphemes


@pytest.mark.parametrize(("given", "completed"), [("hound-_", "hound-PL"), ("otters", "otters")])
def test_a_lone_gloss_becomes_the_morphemes_and_is_written_once(
    glosser, tmp_path, given, completed
):
    (tmp_path / "in.csv").write_text(f"word,gloss\nvozaluni,{given}\nmirata,\n", "utf-8")
    doc = glosser(glosser(next(read(tmp_path / "in.csv", glosser.vocab))))
    assert (doc[0]._.lowres_gloss, doc[0]._.lowres_word_gloss) == (completed, "")
    assert "MGloss" not in to_conllu(doc)


def test_a_gloss_that_the_file_calls_the_words_own_stays_so(glosser, tmp_path):
    (tmp_path / "in.sfm").write_text("\\ref 1\n\\tx mirata\n\\wg ran\n", "utf-8")
    word = glosser(next(read(tmp_path / "in.sfm", glosser.vocab)))[0]
    assert (word._.lowres_gloss, word._.lowres_word_gloss) == ("run-PST", "ran")


def test_words_glosses_that_repeat_the_morphemes_are_no_second_layer(corpus, tmp_path):
    docs = list(read(corpus))
    for token in (token for doc in docs for token in doc):
        token._.lowres_word_gloss = token._.lowres_gloss
    assert train(docs)("mirata")[0]._.lowres_word_gloss == ""


def test_a_words_own_gloss_is_not_cut_at_its_hyphens(tmp_path):
    rows = "kayin,brother-in-law\nevde,in-the-house\nkoyde,in-the-village\nev,house\n\n" * 5
    (tmp_path / "corpus.csv").write_text(f"word,gloss\n{rows}", "utf-8")
    glosses = [
        token._.lowres_word_gloss for token in train(tmp_path / "corpus.csv")("kayin kayinde")
    ]
    assert glosses[0] == "brother-in-law"
    assert glosses[1] in ("brother-in-law", "***")


def test_joined_docs_keep_each_sentences_translation(corpus):
    docs = list(read(corpus))[:3]
    expected = [doc[:]._.lowres_translation for doc in docs]
    assert len(set(expected)) > 1
    assert [span._.lowres_translation for span in Doc.from_docs(docs).sents] == expected


def test_an_unfinished_gloss_is_not_sure_and_an_uneven_one_is_offered_as_given(glosser):
    doc = glosser.make_doc("kanoni kanoni")
    doc[0]._.lowres_gloss = "***-PL"
    doc[1]._.lowres_morphemes, doc[1]._.lowres_gloss = "kano-ni", "hounds"
    assert [token._.lowres_gloss_prob for token in doc] == [0, 1]
    assert glosser.get_pipe("lowres_glosser").analyses(doc, 1)[1][0].gloss == "hounds"


def test_a_written_hyphen_is_no_morpheme(glosser):
    doc = glosser(Doc(glosser.vocab, ["kano-ni", "Pelu-pelu", "mira-ta"]))
    assert [token._.lowres_gloss for token in doc] == ["dog-PL", "bird-bird", "run-PST"]


def test_one_glossed_sentence_does_not_spoil_the_tags(tmp_path, brief):
    docs = list(read(toolbox(tmp_path / "corpus.sfm", "mb ge ps")))
    for token in (token for doc in docs[1:] for token in doc):
        token._.lowres_morphemes = token._.lowres_gloss = ""
    nlp = train(docs, "fast", overrides=brief)
    assert evaluate(nlp, tmp_path / "corpus.sfm")["tag_acc"] > 0.95
    word = nlp("peluni mirata.")[0]
    assert (word.tag_, len(split_tier(word._.lowres_gloss))) == ("n-num", 2)


def test_a_gloss_with_a_gap_is_still_to_be_done(glosser, tmp_path):
    text = "\\ref 1\n\\tx vozaluni\n\\mb vozalu-ni\n\\ge ***-PL\n"
    (tmp_path / "draft.sfm").write_text(text, encoding="utf-8")
    assert len(suggest(glosser, tmp_path / "draft.sfm")) == 1
    assert check(tmp_path / "draft.sfm").layers["morpheme_glosses"].sentences == 0


def test_check_names_a_short_line_and_a_mistyped_label(corpus, tmp_path, caplog):
    text = corpus.read_text("utf-8").replace("-PST", "-Pst", 1)
    short = "\n\\ref 0\n\\tx kano pelu mirata\n\\mb kano pelu mira-ta\n\\ge dog run-PST\n"
    (tmp_path / "slips.sfm").write_text(text + short, encoding="utf-8")
    assert ("Pst", "PST") in [
        (typo.text, typo.usual) for typo in check(tmp_path / "slips.sfm").typos
    ]
    assert f"line {len((text + short).splitlines())}: the line's items do not" in caplog.text
