import pickle
from itertools import product

import pytest
import spacy
from spacy.cli.train import train as spacy_train
from spacy.tokens import Doc, DocBin, Span

from spacy_lowres import LowresError, annotate, evaluate, read, train, write
from spacy_lowres.documents.corpus import as_examples

SENTENCE = "the\tD\tB-NP\n{}\tN\tI-NP\nhas\tX\tB-VG\n{}\tV\tI-VG\n{}\tN\tB-NP\n.\tP\tO\n\n"
CORPUS = "".join(
    SENTENCE.format(*words)
    for words in product(["cat", "dog", "hen"], ["seen", "eaten"], ["rice", "fish"])
)
TEXT = "the hen has eaten fish ."
CHUNKS = [("the hen", "NP"), ("has eaten", "VG"), ("fish", "NP")]
BRIEF = {f"components.lowres_encoder.schedule.{end}_steps": 30 for end in ("min", "max")}


def chunks(doc):
    return [(span.text, span.label_) for span in doc.spans["chunks"]]


def saved(folder, name, text):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return saved(tmp_path_factory.mktemp("chunks"), "train.tsv", CORPUS)


@pytest.fixture(scope="module", params=["accurate", "avinesh2007"])
def chunking(request, corpus):
    return train(corpus, request.param, overrides=BRIEF if request.param == "accurate" else {})


def test_chunks_and_noun_chunks_however_the_model_is_copied(chunking, tmp_path):
    chunking.to_disk(tmp_path)
    rebuilt = spacy.util.load_model_from_config(chunking.config).from_bytes(chunking.to_bytes())
    copies = chunking, spacy.load(tmp_path), rebuilt, pickle.loads(pickle.dumps(chunking))
    for doc in (*(copy(TEXT) for copy in copies), *chunking.pipe([TEXT] * 2, n_process=2)):
        assert chunks(doc) == CHUNKS
        assert [span.text for span in doc.noun_chunks] == ["the hen", "fish"]
    assert chunking.get_pipe("crf_chunker").labels == ("NP", "VG")


def test_whitespace_and_empty_docs(chunking):
    docs = list(chunking.pipe(["", " the  hen has eaten  fish .", "\n"]))
    assert list(map(chunks, docs)) == [[], [("the  hen", "NP"), *CHUNKS[1:]], []]
    assert chunks(chunking("")) == list(chunking("").noun_chunks) == []


def test_it_needs_no_tagger(chunking):
    with chunking.select_pipes(enable=["lowres_encoder", "crf_chunker"]):
        assert chunks(chunking(TEXT)) == CHUNKS


def test_given_labels_are_kept_and_the_rest_fits_them(chunking, tmp_path):
    source = saved(tmp_path, "in.tsv", "the\t_\t_\nhen\t_\tI-VG\nfish\t_\tB-ODD\n.\t_\t_\n")
    annotate(chunking, source, tmp_path / "out.tsv")
    assert chunks(next(read(tmp_path / "out.tsv"))) == [("the hen", "VG"), ("fish", "ODD")]
    assert (tmp_path / "out.tsv").read_text("utf-8").split()[2::3][:2] == ["B-VG", "I-VG"]
    annotate(chunking, source, tmp_path / "out.tsv", replace_annotations=True, force=True)
    assert chunks(next(read(tmp_path / "out.tsv")))[0] == ("the hen", "NP")


def test_an_edited_span_outlives_the_next_run(chunking):
    doc = chunking(TEXT)
    doc.spans["chunks"] = [*list(doc.spans["chunks"])[:2], Span(doc, 4, 5, "VG")]
    assert chunks(chunking(doc)) == [*CHUNKS[:2], ("fish", "VG")]


def test_evaluate_blanks_the_gold_chunks(chunking, tmp_path):
    gold = saved(
        tmp_path, "gold.tsv", SENTENCE.format("cat", "seen", "rice").replace("I-NP", "B-NP")
    )
    scores = evaluate(chunking, gold)
    assert [scores[f"chunk_{name}"] for name in ("p", "r", "f", "acc")] == pytest.approx(
        [2 / 3, 2 / 4, 4 / 7, 5 / 6]
    )


def test_gold_reaches_spacy_train_through_docbin(corpus, sample, tmp_path):
    write(read(corpus), tmp_path / "train.spacy")
    paths = {f"paths.{name}": str(tmp_path / "train.spacy") for name in ("train", "dev")}
    spacy_train(sample.parent / "configs" / "avinesh2007.cfg", tmp_path, overrides=paths)
    nlp = spacy.load(tmp_path / "model-best")
    assert chunks(nlp(TEXT)) == CHUNKS
    assert nlp.meta["performance"]["chunk_f"] == 1


def test_it_learns_from_plain_spans_without_tags_in_any_language():
    nlp = spacy.blank("en")
    nlp.add_pipe("crf_chunker", config={"noun_types": ["N"]})
    doc = nlp.make_doc("big dogs bark")
    doc.spans["chunks"] = [Span(doc, 0, 2, "N")]
    docs = list(DocBin(docs=[doc]).get_docs(nlp.vocab))
    nlp.initialize(lambda: as_examples(docs, nlp.vocab))
    assert [span.text for span in nlp("big dogs bark").noun_chunks] == ["big dogs"]


@pytest.mark.parametrize("through", ["a.tsv", "a.spacy", "a.conllu"])
def test_partial_bare_and_iob1_labels_are_written_back_as_they_were(tmp_path, through):
    text = "a\tD\tI-NP\nb\tN\tI-NP\nc\tV\t_\nd\tP\tO\n\ne\tN\t_\n\nf\tN\tB\ng\tN\tI\n\n"
    write(read(saved(tmp_path, "in.tsv", text)), tmp_path / through)
    docs = list(read(tmp_path / through))
    assert (chunks(docs[0]), "chunks" in docs[1].spans) == ([("a b", "NP")], False)
    assert chunks(docs[2]) == [("f g", "")]
    write(docs, tmp_path / "out.tsv")
    lines = (tmp_path / "out.tsv").read_text("utf-8").splitlines(keepends=True)
    assert "".join(line for line in lines if not line.startswith("#")) == text


def test_a_chunk_in_misc_is_changed_in_its_place(tmp_path):
    line = "1\ta\t_\tX\t_\t_\t_\t_\t_\tA=1|{}ChunkId=NP\n\n"
    (doc,) = read(saved(tmp_path, "in.conllu", line.format("Chunk=B-NP|")))
    doc.spans["chunks"] = [Span(doc, 0, 1, "VG")]
    write([doc], tmp_path / "out.conllu")
    assert (tmp_path / "out.conllu").read_text("utf-8") == line.format("Chunk=B-VG|")
    del doc.spans["chunks"]
    write([doc], tmp_path / "out.conllu")
    assert (tmp_path / "out.conllu").read_text("utf-8") == line.format("")


def test_overlapping_spans_are_refused(tmp_path):
    doc = spacy.blank("xx")("a b c")
    doc.spans["chunks"] = [doc[:2], doc[1:]]
    with pytest.raises(LowresError, match="overlap at 'b c'"):
        write([doc], tmp_path / "out.tsv")


def test_a_bad_template_is_refused():
    with pytest.raises(LowresError, match=r"'pos\[0\]' must be like"):
        spacy.blank("xx").add_pipe("crf_chunker", config={"templates": ["pos[0]"]})


WORDS = ["the", "very", "old", "dog", "of", "Ann", "Lee", "bit", "me"]
HEADS = [3, 2, 3, 7, 5, 3, 5, 7, 7]
DEPS = ["det", "advmod", "amod", "nsubj", "case", "nmod", "flat:name", "ROOT", "obj"]
POS = ["DET", "ADV", "ADJ", "NOUN", "ADP", "PROPN", "PROPN", "VERB", "PRON"]


@pytest.mark.parametrize("pos", [POS, None])
@pytest.mark.parametrize("lang", ["xx", "tr"])
def test_noun_chunks_from_the_parse_after_reloading(lang, pos, tmp_path):
    nlp = spacy.blank(lang)
    nlp.add_pipe("ensemble_parser", config={"members": ["graph"]})
    nlp.to_disk(tmp_path)
    doc = Doc(spacy.load(tmp_path).vocab, words=WORDS, heads=HEADS, deps=DEPS, pos=pos)
    assert [span.text for span in doc.noun_chunks] == ["the very old dog", "Ann Lee", "me"]
    assert [span.text for span in doc[4:].noun_chunks] == ["Ann Lee", "me"]
    with pytest.raises(LowresError, match="needs chunks or a parse"):
        list(Doc(doc.vocab, words=WORDS).noun_chunks)
