"""No cell decides how another is read, learned or scored."""

import csv
import random
from dataclasses import replace

import numpy as np
import pytest
from spacy.vocab import Vocab

from spacy_lowres import annotate, evaluate, read, suggest, train, write
from spacy_lowres.core.words import strings
from spacy_lowres.documents.batch import Batch, Column
from spacy_lowres.documents.gold import gold_batch
from spacy_lowres.documents.records import to_docs, to_sentences
from spacy_lowres.formats.registry import write_sentences
from spacy_lowres.formats.sentence import Sentence

NAMES = {
    "conllu": "a.conllu",
    "conllx": "a.conllx",
    "columns": "a.tsv",
    "csv": "a.csv",
    "xlsx": "a.xlsx",
    "tagged": "a.txt",
    "ssf": "a.ssf",
    "toolbox": "a.sfm",
    "cldf": "a.csv",
    "flextext": "a.flextext",
    "elan": "a.eaf",
    "tei": "a.xml",
}
TAGSETS = [["NOUN", "VERB", "DET"], ["N", "V", "NUM"], ["NOUN", "VERB", "CLF", ""]]


def random_corpus(rng):
    tagset = rng.choice(TAGSETS)
    return [
        [(rng.choice(["kalo", "re", "miru", "tena"]), rng.choice(tagset)) for _ in range(size)]
        for size in rng.choices(range(2, 7), k=rng.randint(2, 5))
    ]


def reading_of(corpus, folder, format):
    """Each word as a Doc has it, after the corpus was saved in that format."""
    sentences = (
        Sentence([form for form, _ in words], cells={"xpos": [tag for _, tag in words]})
        for words in corpus
    )
    write_sentences(sentences, folder / NAMES[format], format)
    return [
        [(word.text, word.tag_, word.pos_, word.has_morph(), word._.lowres_coarse) for word in doc]
        for doc in read(folder / NAMES[format], format=format)
    ]


@pytest.mark.parametrize("format", NAMES)
def test_changing_a_cell_changes_the_reading_of_that_cell_alone(format, tmp_path):
    rng = random.Random(0)
    for _ in range(15):
        corpus = random_corpus(rng)
        before = reading_of(corpus, tmp_path, format)
        i = rng.randrange(len(corpus))
        j = rng.randrange(len(corpus[i]))
        corpus[i][j] = corpus[i][j][0], (tag := rng.choice(["Noun", "NUON", "ADJ", "a=b", ""]))
        after = reading_of(corpus, tmp_path, format)
        assert after[i].pop(j)[1] == tag
        del before[i][j]
        assert after == before


@pytest.mark.parametrize("format", NAMES)
def test_joining_two_files_changes_the_reading_of_neither(format, tmp_path):
    rng = random.Random(1)
    for _ in range(15):
        first, second = random_corpus(rng), random_corpus(rng)
        apart = reading_of(first, tmp_path, format) + reading_of(second, tmp_path, format)
        assert reading_of(first + second, tmp_path, format) == apart


def column(path, name):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [row[name] for row in csv.DictReader(file)]


def test_one_mistyped_tag_is_one_wrong_word(nlp, cases, tmp_path):
    doc = nlp(" ".join(column(cases / "meaning/gold.csv", "word")))
    rows = [f"1,{word.text},{word.pos_}" for word in doc]
    for name, score in (("NOUN", 1), ("Noun", 0.8), ("NN", 0.8)):
        own = [*rows[:3], rows[3] if name == "NOUN" else f"1,saham,{name}", rows[4]]
        (tmp_path / "gold.csv").write_text("\n".join(["sentence,word,tag", *own]), "utf-8")
        scores = evaluate(nlp, tmp_path / "gold.csv")
        assert (scores["fine_acc"], scores["pos_acc"]) == (score, score)


@pytest.fixture(scope="module")
def two_tagsets(sample, crf_settings):
    """A model with UPOS, and with XPOS of another kind."""
    sentences = (
        replace(each, cells=each.cells | {"xpos": [tag[:2].lower() for tag in each.cells["upos"]]})
        for each in to_sentences(read(sample / "train.conllu"))
    )
    return train(list(to_docs(sentences, Vocab())), config=crf_settings)


def test_a_sheet_is_filled_with_the_kind_of_tag_that_it_has(two_tagsets, cases, tmp_path):
    annotate(two_tagsets, cases / "meaning/half-typo.csv", tmp_path / "ud.csv")
    assert column(tmp_path / "ud.csv", "tag") == ["Noun", "DET", "VERB", "NOUN", "PUNCT"]
    (tmp_path / "own.csv").write_text("word,tag\nBank,no\nitu,de\nmenjual,\n.,\n", "utf-8")
    annotate(two_tagsets, tmp_path / "own.csv", tmp_path / "filled.csv")
    assert column(tmp_path / "filled.csv", "tag") == ["no", "de", "ve", "pu"]


def test_sheets_of_either_tagset_teach_their_own_column(tmp_path):
    (tmp_path / "a.conllu").write_text("1\tibu\t_\tNOUN\tNN\t_\t_\t_\t_\t_\n", "utf-8")
    (tmp_path / "b.txt").write_text("a/NOUN b/VERB c/Noun d/DET e/ADJ f/ADP g/X\n", "utf-8")
    (tmp_path / "c.txt").write_text("a/NN b/VB c/NUM d/DT e/JJ f/IN g/NN\n", "utf-8")
    tags = gold_batch(list(read(tmp_path))).tags()
    assert " ".join(tags.upos).split() == ["NOUN", "NOUN", "VERB", "Noun", "DET", "ADJ", "ADP", "X"]
    assert " ".join(tags.xpos).split() == ["NN", "NN", "VB", "NUM", "DT", "JJ", "IN", "NN"]


def test_a_stray_upos_does_not_become_the_main_tag():
    sentences = [Sentence(["a", "b"], cells={"xpos": ["N", "V"]}) for _ in range(30)]
    sentences[0].cells["upos"][0] = "NOUN"
    assert gold_batch(list(to_docs(sentences, Vocab()))).tags().main_column == "xpos"


def test_a_tag_of_ones_own_among_ud_tags_is_learned(cases, crf_settings, tmp_path):
    sheets = [cases / "meaning/ud-tags.csv", cases / "meaning/own-tag.csv"]
    nlp = train(sheets, config=crf_settings)
    annotate(nlp, cases / "meaning/own-tag-half.csv", tmp_path / "out.csv")
    assert column(tmp_path / "out.csv", "tag") == ["PRON", "VERB", "NUM", "CLF", "NOUN"]


def test_a_model_of_one_tag_gives_one_column_whose_corrections_are_learned(
    cases, crf_settings, tmp_path
):
    corpus, pool, sheet = cases / "work/one-tag.csv", cases / "work/pool.txt", tmp_path / "1.csv"
    write(suggest(train(corpus, config=crf_settings), pool, format="lines"), sheet)
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert [name for name in header if name in ("tag", "upos", "xpos")] == ["tag"]
    for row in rows:
        row[header.index("tag")] = "ADJ" if "zib" in row else row[header.index("tag")]
    with sheet.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    annotate(train([corpus, sheet], config=crf_settings), pool, tmp_path / "out.sfm")
    words = [word for doc in read(tmp_path / "out.sfm") for word in doc]
    assert [word.tag_ for word in words if word.text == "zib"] == ["ADJ"] * 3


def test_only_the_layers_that_a_model_has_are_scored(sample, crf_settings, tmp_path):
    write(read(sample / "train.conllu"), tmp_path / "tags.txt", format="tagged")
    scores = evaluate(train(tmp_path / "tags.txt", config=crf_settings), sample / "test.conllu")
    assert scores["fine_acc"] == scores["pos_acc"] > 0.8
    assert not scores.keys() & {"morph_acc", "tag_acc"}


def test_features_are_filled_whatever_another_sentence_has(two_tagsets, cases, tmp_path):
    annotate(two_tagsets, cases / "meaning/some-feats.conllu", tmp_path / "out.conllu")
    first, second = read(tmp_path / "out.conllu")
    assert [bool(word.morph) for word in first] == [True] * 3
    assert str(second[0].morph) == "Person=1"


def test_sentences_without_features_do_not_teach_that_there_are_none(sample, crf_settings):
    sentences = list(to_sentences(read(sample / "train.conllu")))
    bare = [replace(each, cells=each.cells | {"feats": ["_"] * len(each)}) for each in sentences]
    alone, merged = (
        evaluate(train(list(to_docs(own, Vocab())), config=crf_settings), sample / "test.conllu")
        for own in (sentences[:15], sentences[:15] + bare[15:60])
    )
    assert merged["fine_acc"] > alone["fine_acc"] - 0.02


def test_a_language_with_few_features_keeps_its_empty_cells():
    def sentence(*words):
        upos, feats = zip(*words, strict=True)
        return Sentence(list(upos), cells={"upos": list(upos), "feats": list(feats)})

    plain = [sentence(("NOUN", "_"), ("VERB", "_")) for _ in range(50)]
    counted = [sentence(("NUM", "NumType=Card"), ("NOUN", "_"))]
    assert all(gold_batch(list(to_docs(plain + counted, Vocab()))).read("feats"))


def test_gold_sentences_without_features_are_scored_by_their_tags(two_tagsets, sample):
    sentences = list(to_sentences(read(sample / "test.conllu")))
    bare = [replace(each, cells=each.cells | {"feats": ["_"] * len(each)}) for each in sentences]
    whole, half = (
        evaluate(two_tagsets, list(to_docs(own, two_tagsets.vocab)))["fine_acc"]
        for own in (sentences, sentences[:1] + bare[1:])
    )
    assert half >= whole - 0.02


@pytest.mark.parametrize("n_own", [3, 12, 100])
def test_joined_files_of_two_tagsets_teach_upos_only_the_ud_tags(n_own):
    def sentences(n, *tags):
        return [Sentence(["a", "b"], cells={"xpos": list(tags)}) for _ in range(n)]

    corpus = sentences(30, "NOUN", "VERB") + sentences(n_own, "n", "v")
    tags = gold_batch(list(to_docs(corpus, Vocab()))).tags()
    assert tags.upos.tolist() == ["NOUN", "VERB"] * 30 + [""] * 2 * n_own


def test_a_finished_sentence_keeps_an_empty_cell_that_few_examples_speak_against(crf_settings):
    def docs(vocab, n, particle):
        cells = {"upos": ["NOUN", "NOUN", "PART"], "feats": ["Case=Nom", "Case=Acc", particle]}
        return to_docs((Sentence(["a", "b", "c"], cells=dict(cells)) for _ in range(n)), vocab)

    nlp = train(list(docs(Vocab(), 5, "Polarity=Neg")), config=crf_settings)
    [doc] = nlp.pipe(docs(nlp.vocab, 1, "_"))
    assert not doc[2].morph


def test_a_models_xpos_does_not_displace_a_persons_upos_in_a_file_with_one_tag(tmp_path):
    (tmp_path / "in.conllu").write_text("1\tIbu\t_\tNOUN" + "\t_" * 6 + "\n\n", encoding="utf-8")
    docs = list(read(tmp_path / "in.conllu"))
    Batch(docs).write({"xpos": Column(strings(["NSD"]), np.array([0.9]))}, overwrite=False)
    write(docs, tmp_path / "out.flextext")
    assert next(read(tmp_path / "out.flextext"))[0].tag_ == "NOUN"
