"""Tokens and sentences in text as people type it, from the file to the CoNLL-U that we write."""

import pytest
import spacy

from spacy_lowres import annotate, read, train
from spacy_lowres.documents.batch import Batch
from spacy_lowres.documents.records import to_sentences
from spacy_lowres.pipeline.tokenizer import surface_tokens


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    config = tmp_path_factory.mktemp("typed") / "config.cfg"
    tokenizer = {"@tokenizers": "spacy_lowres.Tokenizer.v1"}
    blank = spacy.blank("xx", config={"nlp": {"tokenizer": tokenizer}})
    blank.add_pipe("lowres_senter")
    blank.add_pipe("crf_tagger", config={"coarse_crf": None})
    blank.config.to_disk(config)
    return lambda corpus: train(corpus, config=config)


@pytest.fixture(scope="module")
def statements(trained, sample):
    """A model whose corpus has no question, exclamation or quotation."""
    docs = read(sample / "train.conllu")
    return trained([doc for doc in docs if not set(doc.text) & set('?!"')])


@pytest.fixture(scope="module")
def toy(trained, cases):
    return trained(cases / "spelling" / "toy.conllu")


@pytest.fixture
def written(tmp_path):
    """The sentences that a file or a text is written as. They must spell it."""

    def written(model, source, format="text"):
        if isinstance(source, str):
            (tmp_path / "in.txt").write_text(source, encoding="utf-8")
            source = tmp_path / "in.txt"
        output = tmp_path / f"{len(list(tmp_path.iterdir()))}.conllu"
        annotate(model, source, output, format=format)
        sentences = list(to_sentences(read(output)))
        assert all(f"# text = {s.text()}" in s.comments for s in sentences)
        spelled = "".join(sentence.text() for sentence in sentences)
        assert "".join(spelled.split()) == "".join(source.read_text("utf-8").split())
        return [sentence.forms for sentence in sentences]

    return written


def test_marks_that_the_corpus_lacks_end_sentences(statements, cases, written):
    sentences = written(statements, cases / "text" / "questions.txt")
    assert [forms[-1] for forms in sentences] == ["?", "!", ".", '"', "."]


def test_a_model_of_format_1_needs_no_training_for_marks(saved, cases, written):
    text = (cases / "text" / "questions.txt").read_text("utf-8")
    typed = text.replace('"K', "“K").replace('."', ".”\u200f").replace("?", "?\u200f")
    for source in (text, typed):
        sentences = written(saved / "neural", source)
        assert [forms[1] for forms in sentences] == ["sudah", "akan", "tidak", "Kami", "itu"]


def test_direction_marks_hide_no_full_stop(statements, cases, written):
    sentences = written(statements, cases / "text" / "direction-marks.txt")
    assert [forms[-1] for forms in sentences] == [".\u200f"] * 3


def test_addresses_lose_no_clitic(statements, cases, written):
    addresses = ["https://example.org/beritanya", "https://example.org/tanya"]
    (forms,) = written(statements, cases / "text" / "address.txt")
    assert forms[1:4:2] == addresses
    assert [token.text for token in statements("beritanya")] == ["berita", "nya"]


def test_an_editors_brackets_stay_in_their_words(statements, cases, written):
    (forms,) = written(statements, cases / "text" / "edition.txt")
    assert forms[:3] == ["Mame", "[kai]kuxi", "toy(to)se"]


def test_a_curly_apostrophe_is_the_straight_one(toy, cases, written):
    expected = ["Mira", "vede", "de", "el", "pan", "."]
    assert written(toy, cases / "spelling" / "curly.txt", "lines") == [expected] * 2


def test_a_word_that_the_corpus_has_with_a_space_is_whole(toy, cases, written):
    expected = ["Mira", "toma", "ka fe", "."]
    assert written(toy, cases / "spelling" / "spaced-word.txt", "lines") == [expected]


def test_a_mark_inside_a_word_ends_nothing(trained, cases, written):
    model = trained(cases / "spelling" / "armenian.conllu")
    assert written(model, cases / "spelling" / "armenian.txt") == [
        ["Արամը", "կարդա՞ց", "գիրքը", "։"]
    ]


def test_soft_hyphens_cut_nothing(statements, cases, written):
    (forms,) = written(statements, cases / "spelling" / "soft-hyphen.txt", "lines")
    assert forms == ["Pemerintah", "akan", "men\xadju\xadal", "sa\xadham", "itu", "."]


def test_capitals_cut_nothing(statements, cases, written):
    ordinary, capitals = written(statements, cases / "spelling" / "all-caps.txt")
    assert [form.upper() for form in ordinary] == capitals


def test_a_zero_width_space_parts_words_and_sentences(statements, written):
    text = 'Ibu tidur. "Ayah pergi." Adik makan.'
    found = written(statements, text.replace(" ", "\u200b"))
    assert [[form.strip("\u200b") for form in forms] for forms in found] == written(
        statements, text
    )


def test_a_line_of_invisible_characters_is_blank(statements, written):
    text = "\u200f Kabar pagi\n\u200f\nibu \u200e membeli ikan"
    expected = [["\u200fKabar", "pagi\u200f"], ["ibu\u200e", "membeli", "ikan"]]
    assert written(statements, text) == expected
    assert statements(text).text == text


def test_such_a_line_is_no_sentence(statements, tmp_path):
    (tmp_path / "in.txt").write_text("Ibu tidur\n\u200f\n \u200b \nAyah pergi\n", encoding="utf-8")
    annotate(statements, tmp_path / "in.txt", tmp_path / "out.conllu", format="lines")
    assert [doc.text for doc in read(tmp_path / "out.conllu")] == ["Ibu tidur", "Ayah pergi"]


def test_a_corpus_teaches_its_words_as_they_were_meant(tmp_path):
    rows = [
        ("ca\xadsa", 0, "root", "_"),
        ("mento", 1, "goeswith", "SpaceAfter=No"),
        ("\u200f", 1, "dep", "_"),
        ("ya\u200b", 1, "dep", "SpaceAfter=No"),
        ("va", 1, "dep", "_"),
    ]
    lines = [
        f"{i}\t{form}\t_\t_\t_\t_\t{head}\t{label}\t_\t{misc}\n"
        for i, (form, head, label, misc) in enumerate(rows, 1)
    ]
    (tmp_path / "in.conllu").write_text("".join(lines), encoding="utf-8")
    (tokens,) = surface_tokens(Batch(list(read(tmp_path / "in.conllu"))))
    assert tokens == [(form, (form,), True) for form in ("casamento", "ya", "va")]


def test_what_a_corpus_splits_at_brackets_is_saved(trained, tmp_path):
    rows = [
        f"{i}\t{form}\t_\tX\t_\t_\t_\t_\t_\tSpaceAfter=No\n" for i, form in enumerate("k[a]", 1)
    ]
    (tmp_path / "in.conllu").write_text(("".join(rows) + "\n") * 2, encoding="utf-8")
    trained(tmp_path / "in.conllu").to_disk(tmp_path / "model")
    assert len(spacy.load(tmp_path / "model")("[kai]kuxi")) == 4
