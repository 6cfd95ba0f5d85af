"""What holds for every reader and writer."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_lowres import LowresError, read, write
from spacy_lowres.core.words import is_punctuation
from spacy_lowres.formats.registry import read_sentences, write_sentences
from spacy_lowres.formats.sentence import Sentence

NAMES = {
    "conllu": "a.conllu",
    "conllx": "a.conllx",
    "columns": "a.tsv",
    "csv": "a.csv",
    "tsv": "a.tsv",
    "xlsx": "a.xlsx",
    "tagged": "a.txt",
    "ssf": "a.ssf",
    "toolbox": "a.sfm",
    "cldf": "a.csv",
    "flextext": "a.flextext",
    "elan": "a.eaf",
    "tei": "a.xml",
}
ODD = ["#", "_", '"', "NA", "007", "1/2", "=CZR", "-ACC", "'-a", "<&>", ",", ";", "word", "TRUE"]
TAGS = st.sampled_from(["", "N", "NOUN", "Vt-3=CZR", "-ACC", "Vt-", "N_NN", '"', "é.ğ"])
seeded = settings(max_examples=40, derandomize=True, database=None, deadline=None)
every_format = pytest.mark.parametrize("format", NAMES)


@st.composite
def corpora(draw, format):
    spaced = [] if format in ("tagged", "toolbox") else ["New York"]
    forms = st.sampled_from(ODD + spaced) | st.text(
        "aé\u0301ఆ我\"'=-,;/_#\\", min_size=1, max_size=5
    )
    words = st.lists(st.tuples(forms, TAGS), min_size=1, max_size=6)
    return draw(st.lists(words, min_size=1, max_size=4))


def save(corpus, path, format):
    sentences = [
        Sentence([form for form, _ in words], cells={"xpos": [tag for _, tag in words]})
        for words in corpus
    ]
    write_sentences(sentences, path, format)


def load(path, format):
    reading = {"format": format} | ({"separator": "/"} if format == "tagged" else {})
    return list(read_sentences(path, reading))


def pairs(sentences):
    return [list(zip(each.forms, each.cells["xpos"], strict=True)) for each in sentences]


def as_held(corpus, format):
    """FieldWorks has no tags on punctuation, and CoNLL-U composes new words' accents."""
    compose = format == "conllu"
    return [
        [
            (
                form.replace("a\u0301", "á") if compose else form,
                "" if format == "flextext" and is_punctuation(form) else tag,
            )
            for form, tag in words
        ]
        for words in corpus
    ]


@every_format
@seeded
@given(data=st.data())
def test_what_is_written_reads_back_and_can_be_retagged(format, data):
    corpus = data.draw(corpora(format))
    with tempfile.TemporaryDirectory() as folder:
        path, second = Path(folder, NAMES[format]), Path(folder, "b" + NAMES[format])
        save(corpus, path, format)
        sentences = load(path, format)
        assert pairs(sentences) == as_held(corpus, format)
        write_sentences(sentences, second, format)
        assert format == "xlsx" or second.read_bytes() == path.read_bytes()
        for sentence in sentences:
            sentence.cells["xpos"] = [data.draw(TAGS) for _ in sentence.forms]
            sentence.cells["upos"] = [""] * len(sentence)
            sentence.tags = sentence.tags and sentence.cells["xpos"]
        write_sentences(sentences, second, format)
        assert pairs(load(second, format)) == as_held(pairs(sentences), format)


@pytest.mark.parametrize("format", [name for name in NAMES if name != "xlsx"])
@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: ("\ufeff" + text).encode("utf-16-be"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("\n", "  \n").encode(),
        lambda text: text.replace("\n\n", "\n\n\n \n").encode() + b"\n\n",
        lambda text: text.rstrip("\n").encode(),
    ],
)
def test_the_way_a_file_was_saved_makes_no_difference(format, resave, tmp_path):
    corpus = [[("Ibú", "N"), ("007", "NUM"), ("NA", "V")], [("1/2", "NUM"), ("ya", "N")]]
    save(corpus, path := tmp_path / NAMES[format], format)
    path.write_bytes(resave(path.read_text("utf-8-sig")))
    assert pairs(read_sentences(path, {})) == corpus


@every_format
@seeded
@given(data=st.data())
def test_a_damaged_file_gives_a_message_and_no_traceback(format, data):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, NAMES[format])
        save([[("Ibu", "N"), ("tidur", "V")], [('"', "P"), ("ya", "")]], path, format)
        content = bytearray(path.read_bytes())
        for _ in range(data.draw(st.integers(1, 3))):
            at = data.draw(st.integers(0, 10_000)) % (len(content) + 1)
            new = data.draw(st.sampled_from([b"", b"\n", b"\t", b'"', b"\xff", b",", b"\\", b"1"]))
            content[at : at + data.draw(st.integers(0, 12))] = new
        path.write_bytes(content)
        try:
            sentences = load(path, format)
        except LowresError as error:
            message = str(error)
        else:
            message = str(path)
            assert all(all(sentence.forms) and sentence.lines for sentence in sentences)
        assert str(path) in message


def test_the_specimens_come_back_unchanged(shared_data, tmp_path):
    from lxml import etree

    suffixes = (".txt", ".conll", ".ssf", ".flextext", ".xml")
    for file in (file for file in shared_data.glob("formats/*.*") if file.suffix in suffixes):
        write(read(file), output := tmp_path / file.name)
        if file.suffix in (".flextext", ".xml"):
            written, source = (etree.tostring(etree.parse(path)) for path in (output, file))
            assert written == source, file
        else:
            assert output.read_bytes() == file.read_bytes(), file


def test_the_validators_invalid_cases_are_read_or_refused(shared_data, tmp_path):
    refused = []
    for file in shared_data.glob("formats/ud-validator/invalid*/*.conllu"):
        try:
            write(read(file), tmp_path / file.name)
        except LowresError:
            refused.append(file.stem)
        write(read(file, skip_invalid=True), tmp_path / file.name)
    assert {"invalid-head", "self-cycle-head", "extra-field", "duplicate-id"} <= set(refused)
