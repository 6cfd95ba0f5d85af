"""Numbers, punctuation and symbols, in corpora that show few of them or none."""

import pytest
import spacy
from spacy.tokens import Doc

from spacy_lowres import LowresError, annotate, read, suggest, train
from spacy_lowres.documents.corpus import as_examples
from spacy_lowres.documents.records import to_sentences
from spacy_lowres.tagging.form_classes import NUMBER, PUNCTUATION, SYMBOL, WORD, class_of

STEPS = {"@misc": "spacy_lowres.Schedule.v1", "min_steps": 20, "max_steps": 20}
TAGGERS = {
    "crf_tagger": {},
    "fine_tagger": {"schedule": STEPS, "crf": {"@misc": "spacy_lowres.CRF.v1"}},
}
NUMBERS = ["2500", "٢٥", "౧౨", "3,5", "፲፪"]
BRIEF = {f"components.lowres_encoder.schedule.{end}_steps": 20 for end in ("min", "max")}


@pytest.fixture
def tagger(tmp_path):
    """Train on sentences of `form/tag` or `form/upos/xpos/feats`, and load the model again."""

    def tagger(*sentences, name="crf_tagger", config=None):
        is_conllu = sentences[0].split()[0].count("/") > 1
        lines = []
        for sentence in sentences * 3:
            for i, word in enumerate(sentence.split(), 1):
                form, *tags = word.split("/")
                cells = [str(i), form, "_", *tags, *"_" * 6][:10] if is_conllu else [form, *tags]
                lines.append("\t".join(cells))
            lines.append("")
        path = tmp_path / ("train.conllu" if is_conllu else "train.tsv")
        path.write_text("\n".join([*lines, ""]), encoding="utf-8")
        nlp = spacy.blank("xx")
        nlp.add_pipe(name, config=config or TAGGERS[name])
        nlp.initialize(lambda: as_examples(read(path, nlp.vocab), nlp.vocab))
        return spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())

    return tagger


def tagged(nlp, *words, **given):
    return nlp(Doc(nlp.vocab, words=list(words), **given))


def tags(nlp, *words):
    """The tags of words that follow a known one."""
    return [token.tag_ for token in tagged(nlp, "kalo", *words)[1:]]


@pytest.mark.parametrize(
    ("form_class", "forms"),
    [
        (NUMBER, [*NUMBERS, "12:30", "½", "Ⅻ", "\u200f12"]),
        (PUNCTUATION, [".", "?!", "«", "።", "؟", "``", "—"]),
        (SYMBOL, ["%", "$", "€", "&", "+", ":-|"]),
        (WORD, ["a", "3rd", "3.", "B52", "a.", "\u02bc", "कि"]),
    ],
)
def test_unicode_tells_the_classes(form_class, forms):
    assert [class_of(form) for form in forms] == [form_class] * len(forms)


@pytest.mark.parametrize("name", TAGGERS)
def test_digits_are_tagged_as_a_treebanks_numerals(tagger, cases, name):
    nlp = tagger(
        "iki/NUM/Card/NumType=Card asker/NOUN/N/Case=Nom geldi/VERB/V/_ ./PUNCT/Stop/_",
        "bin/NUM/Card/NumType=Card at/NOUN/N/Case=Nom ikinci/NUM/Ord/NumType=Ord ./PUNCT/Stop/_",
        name=name,
    )
    words = [*(cases / "spelling" / "digits.txt").read_text("utf-8").split(), *NUMBERS]
    numbers = [token for token in tagged(nlp, *words) if not token.is_alpha]
    assert len(numbers) == 8
    assert {(t.pos_, t.tag_, str(t.morph)) for t in numbers} == {("NUM", "Card", "NumType=Card")}
    # Only 6 of the corpus's 9 numerals have those features.
    assert max(token._.lowres_tag_prob for token in numbers) <= 0.7


@pytest.mark.parametrize("numeral", ["num", "CD", "QT_QTC", "cardnum", "NU"])
def test_digits_get_the_tag_that_is_named_for_numerals(tagger, numeral):
    nlp = tagger(f"kalo/n-num re/v dua/{numeral} ./stop", "kalo/n-num kedua/num.ord re/v ./stop")
    assert set(tags(nlp, *NUMBERS)) == {numeral}


def test_digits_get_the_tag_of_words_that_unicode_knows_for_numbers(tagger):
    assert set(tags(tagger("kalo/n 三/m re/v ./w"), *NUMBERS)) == {"m"}


def test_digits_follow_a_corpus_that_tags_them_otherwise(tagger):
    nlp = tagger("kalo/n dua/num 12/fig re/v", "7/fig kalo/n dua/num re/v")
    assert set(tags(nlp, *NUMBERS)) == {"fig"}


def test_digits_are_never_punctuation_in_a_corpus_without_numerals(tagger):
    assert set(tags(tagger("kalo/n ,/p re/v ./p", "kalo/n ;/p !/p"), *NUMBERS)) <= {"n", "v"}


@pytest.mark.parametrize("name", TAGGERS)
def test_a_ud_tagset_has_tags_for_all_classes_though_its_corpus_lacks_them(tagger, name):
    doc = tagged(tagger("kalo/NOUN re/VERB", name=name), "12", ",", "%")
    assert [t.pos_ for t in doc] == [t.tag_ for t in doc] == ["NUM", "PUNCT", "SYM"]


@pytest.mark.parametrize("name", TAGGERS)
def test_unseen_marks_get_a_tag_of_the_corpuss_punctuation(tagger, name):
    nlp = tagger("kalo/n re/v ./stop", "kalo/n sa/conj -/conj re/v ./stop", name=name)
    assert set(tags(nlp, "?", "«", "።", "%")) == {"stop"}


def test_unseen_symbols_get_the_tag_that_is_named_for_them(tagger):
    assert set(tags(tagger("kalo/NN Rp/SYM re/VB ./stop"), "%", "$")) == {"SYM"}


def test_xpos_of_marks_is_blank_where_the_corpus_leaves_it_so(tagger):
    token = tagged(tagger("kalo/NOUN/n re/VERB/v ./PUNCT/_"), "kalo", "?")[1]
    assert (token.pos_, token.tag_) == ("PUNCT", "")


def test_marks_and_symbols_that_the_corpus_has_as_words_follow_it(tagger):
    nlp = tagger("kalo/n %/n re/v ./_", "kalo/n '/v sa/conj re/v ./_", "kalo/n $/n re/v ,/_")
    assert tags(nlp, "%", "re", ".") + tags(nlp, "'", "sa", "?") == ["n", "v", "", "v", "conj", ""]
    assert tags(nlp, "€", "re") == ["n", "v"]


def test_given_tags_win(tagger):
    nlp = tagger("dua/NUM/num/NumType=Card kalo/NOUN/n/Case=Nom re/VERB/v/_")
    doc = tagged(nlp, "12", "?", "13", "!", pos=["NOUN", "VERB", "", ""], tags=["", "", "n", "v"])
    assert [(token.pos_, token.tag_) for token in doc] == [("NOUN", "n"), ("VERB", "v")] * 2


def test_a_coarse_tagger_has_the_classes_too(tagger):
    nlp = tagger("kalo/n-pl re/v dua/num", name="coarse_tagger", config={"schedule": STEPS})
    assert [token._.lowres_coarse for token in tagged(nlp, "12", ".")] == ["num", ""]


def test_untagged_punctuation_stays_blank_and_needs_no_annotator(cases, tmp_path):
    corpus = cases / "interlinear" / "punctuation.flextext"
    nlp = train(corpus, overrides=BRIEF)
    annotate(nlp, cases / "interlinear" / "story.txt", tmp_path / "story.conllu")
    (sentence,) = to_sentences(read(tmp_path / "story.conllu"))
    assert sentence.forms == ["kalo", "re", ",", "sa", "tena", "."]
    assert sentence.cells["xpos"] == ["n", "v", "", "conj", "v", ""]
    mark = nlp("kalo re?")[-1]
    assert (mark.pos_, mark._.lowres_coarse, mark._.lowres_tag_prob) == ("", "", 0.95)
    with pytest.raises(LowresError, match="Nothing is left to pick"):
        suggest(nlp, corpus)


def test_punct_for_untagged_marks_does_not_make_a_sentence_unfinished(tagger, tmp_path):
    nlp = tagger("kalo/NOUN re/VERB ./_")
    with pytest.raises(LowresError, match="Nothing is left to pick"):
        suggest(nlp, tmp_path / "train.tsv")


def test_the_other_components_work_around_blank_tags(tmp_path):
    rows = [
        "kalo\tkal\t_\tn\t_\t2\tnsubj\t_\tChunk=B-NP",
        "re\tre\t_\tv\t_\t0\troot\t_\tChunk=B-VG",
    ]
    rows.append(".\t.\t_\t_\t_\t2\tpunct\t_\tChunk=O")
    text = "".join(f"{i}\t{row}\n" for i, row in enumerate(rows, 1)) + "\n"
    (tmp_path / "train.conllu").write_text(text * 6, encoding="utf-8")
    nlp = spacy.blank("xx")
    for name in ("crf_tagger", "tbl_corrector", "lowres_lemmatizer", "crf_chunker"):
        nlp.add_pipe(name)
    nlp.add_pipe("ensemble_parser", config={"members": ["graph"]})
    nlp.initialize(lambda: as_examples(read(tmp_path / "train.conllu", nlp.vocab), nlp.vocab))
    doc = tagged(nlp, "kalo", "re", ".")
    assert [(t.tag_, t.lemma_, t.dep_) for t in doc] == [
        ("n", "kal", "nsubj"),
        ("v", "re", "ROOT"),
        ("", ".", "punct"),
    ]
    assert [span.label_ for span in doc.spans["chunks"]] == ["NP", "VG"]


@pytest.mark.parametrize("model", ["neural", "papers"])
def test_a_model_of_format_1_goes_by_its_tags_names(saved, model):
    doc = tagged(spacy.load(saved / model), "Ibu", "؟", "tidur", "።")
    assert [doc[1].pos_, doc[3].pos_] == ["PUNCT", "PUNCT"]


def test_a_state_without_classes_leaves_marks_blank_and_finds_the_numerals(tagger):
    nlp = tagger("kalo/n re/v dua/num ./_")
    state = (pipe := nlp.get_pipe("crf_tagger")).state()
    del state["form_classes"]
    pipe.load_state(state)
    assert tags(nlp, "12", ".") == ["num", ""]
