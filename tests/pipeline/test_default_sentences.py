"""Sentences in a pipeline that has no senter."""

import pytest
import spacy
from spacy.tokens import Doc

from spacy_lowres import read
from spacy_lowres.documents.batch import Batch
from spacy_lowres.documents.sentence_starts import split_unmarked
from spacy_lowres.pipeline.tokenizer import Tokenizer

WORDS = ["Ibu", "tidur", ".", "Ayah", "makan", ".", "Adik", "main"]


@pytest.fixture(scope="module")
def tokenizer():
    return Tokenizer(spacy.blank("xx").vocab)


def sentences(*docs):
    before = [doc.to_bytes() for doc in docs]
    batch = Batch(docs)
    split_unmarked(batch)
    assert [doc.to_bytes() for doc in docs] == before
    return [" ".join(batch.sentences.forms[span]) for span in batch.sentences.spans()]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ibu tidur. Ayah makan? Ya", ["Ibu tidur .", "Ayah makan ?", "Ya"]),
        ("  Judul\n\nIbu\ntidur", ["Judul", "Ibu tidur"]),
        ('"Why?" she asked. Pears etc. and', ['" Why ? " she asked .', "Pears etc . and"]),
        ("Ask J. Smith", ["Ask J . Smith"]),
        ("كەلدىڭمۇ؟ كەلدىم.", ["كەلدىڭمۇ ؟", "كەلدىم ."]),
        ("", []),
        (" ", []),
    ],
)
def test_text_is_split_by_the_default_rule(tokenizer, text, expected):
    assert sentences(tokenizer(text)) == expected


def test_each_doc_keeps_the_boundaries_that_it_has(tokenizer, conllu):
    def doc(**annotation):
        return Doc(tokenizer.vocab, words=WORDS, **annotation)

    whole, partly, joined = " ".join(WORDS), doc(), doc()
    partly[1].is_sent_start, joined[3].is_sent_start = True, False
    cases = [
        (doc(), ["Ibu tidur .", "Ayah makan .", "Adik main"]),
        (doc(sent_starts=[True] + [False] * 7), [whole]),
        (doc(heads=[1] * 8, deps=["dep"] * 8), [whole]),
        (next(read(conllu("a.conllu", whole), tokenizer.vocab)), [whole]),
        (partly, ["Ibu", whole.removeprefix("Ibu ")]),
        (joined, ["Ibu tidur . Ayah makan .", "Adik main"]),
    ]
    docs, expected = zip(*cases, strict=True)
    assert sentences(*docs) == [sentence for own in expected for sentence in own]


def test_the_parser_gives_each_sentence_its_tree(saved):
    nlp = spacy.load(saved / "format2" / "neural", exclude=["lowres_senter"])
    parser = nlp.get_pipe("ensemble_parser")
    doc = nlp("Ibu membeli ikan. Ayah tidur.", disable=["ensemble_parser"])
    batch = Batch([doc], parser.orthography)
    split_unmarked(batch)
    batch.write(parser.analyse(batch), overwrite=False)
    assert [sentence.text for sentence in doc.sents] == ["Ibu membeli ikan.", "Ayah tidur."]
