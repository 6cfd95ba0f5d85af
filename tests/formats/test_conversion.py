"""What both formats can hold arrives, and all else that the source had is named."""

import re
import zlib

import pytest

from spacy_lowres import annotate, convert, read, write
from spacy_lowres.core.layers import LAYERS
from spacy_lowres.documents.records import to_sentences
from spacy_lowres.formats.registry import FORMATS, read_sentences

EVERYTHING = """\
# newdoc id = story
# sent_id = s1
# text = bukunya hilang.
# translation = His book is lost.
# note = checked with the speaker
1-2	bukunya	_	_	_	_	_	_	_	_
1	buku	buku	NOUN	NSD	Number=Sing	3	nsubj	3:nsubj	Gloss=books|MSeg=bu-ku|MGloss=book-PL|MTag=n-sfx|MEntry=bu,book,bu,2,stem|Chunk=B-NP
2	nya	dia	PRON	PS3	Person=3	1	nmod	1:nmod	Gloss=his|MSeg=nya|MGloss=3SG|Translit=ña|Chunk=I-NP
3	hilang	hilang	VERB	VSA	_	0	root	0:root	Gloss=lost|MSeg=hilang|MGloss=lose|SpaceAfter=No|Chunk=B-VP
3.1	ada	ada	VERB	_	_	_	_	3:conj	_
4	.	.	PUNCT	Z	_	3	punct	3:punct	Chunk=O

"""  # noqa: E501


def layers_of(path, format):
    """Each layer that the file's one sentence has, less what formats rightly differ in."""
    [sentence] = to_sentences(read(path, format=format))
    layers = {name: sentence.values(name) for name in LAYERS if sentence.has(name)}
    views = {
        "upos": lambda cells: cells[:3],  # FieldWorks has no tags on punctuation.
        "xpos": lambda cells: cells[:3],
        "spacing": lambda cells: cells[1:],  # A multiword token's words touch once it is gone.
        "comments": lambda lines: [line.replace("note_en", "note") for line in lines],
    }
    return {name: views.get(name, list)(values) for name, values in layers.items()}


@pytest.mark.parametrize("source_format", FORMATS)
def test_each_layer_arrives_or_is_named(source_format, saved, tmp_path, caplog):
    everything = saved("everything.conllu", EVERYTHING)
    assert layers_of(everything, "conllu").keys() == LAYERS.keys()
    convert(everything, source := tmp_path / "source", output_format=source_format)
    had = layers_of(source, source_format)
    for format in FORMATS:
        convert(everything, direct := tmp_path / f"direct-{format}", output_format=format)
        held = layers_of(direct, format)
        caplog.clear()
        convert(source, output := tmp_path / format, output_format=format, format=source_format)
        arrived = layers_of(output, format)
        for name, values in had.items():
            is_named = LAYERS[name].title in re.split(r"[:,.]\s", caplog.text)
            assert arrived.get(name) == values or is_named, (format, name, caplog.text)
            if held.get(name) == values and name != "spacing":  # Its first cell may be lost.
                assert not is_named, (format, name)


@pytest.mark.parametrize("name", ["all.conllu", "all.csv", "all.vert", "all.xml", "all.sfm"])
@pytest.mark.parametrize("suffix", [".conllu", ".csv", ".vert", ".sfm", ".spacy"])
def test_a_folders_texts_keep_their_boundaries_and_get_distinct_ids(saved, tmp_path, suffix, name):
    one = saved("one.txt", "<s id=1> Ibu/N tidur/V </s>\n<s id=2> Ayah/N pergi/V </s>\n")
    for text in ("a", "b"):
        convert(one, tmp_path / "texts" / (text + suffix))
    convert(tmp_path / "texts", tmp_path / name)
    sentences = list(read_sentences(tmp_path / name, {}))
    assert [each.value("document") for each in sentences] == ["a", "", "b", ""]
    assert [each.value("sent_id") for each in sentences] == ["1", "2", "b-1", "b-2"]


def test_raw_texts_in_one_output_keep_their_boundaries(nlp, saved, tmp_path):
    texts = [saved(f"{name}.txt", "Ibu pergi ke pasar pagi ini.\n") for name in "ab"]
    annotate(nlp, texts, output := tmp_path / "all.conllu")
    assert [each.value("document") for each in read_sentences(output, {})] == ["a", "b"]


@pytest.mark.parametrize("command", ["convert", "annotate", "write"])
def test_a_docbin_holds_neither_the_path_nor_unread_columns(nlp, cases, tmp_path, caplog, command):
    source, output = cases / "work/speaker.csv", tmp_path / "c.spacy"
    docs = list(read(source))
    {
        "convert": lambda: convert(source, output),
        "annotate": lambda: annotate(nlp, source, output),
        "write": lambda: write(docs, output),
    }[command]()
    content = zlib.decompress(output.read_bytes())
    assert (b"Ibu" in content, b"speaker" in content.lower()) == (True, False)
    assert "speaker" in caplog.text
    write(docs, tmp_path / "back.csv")
    assert (tmp_path / "back.csv").read_bytes() == source.read_bytes()


def test_a_docbin_keeps_its_source_when_asked(run, cases, tmp_path):
    source = cases / "work/speaker.csv"
    run("convert", source, "-o", tmp_path / "c.spacy", "--keep-source")
    convert(tmp_path / "c.spacy", tmp_path / "back.csv")
    assert (tmp_path / "back.csv").read_bytes() == source.read_bytes()


@pytest.mark.parametrize("suffix", [".sfm", ".flextext", ".xml", ".csv"])
def test_another_spelling_of_the_text_is_no_translation(saved, tmp_path, suffix):
    source = saved("a.conllu", "# text_ipa = ibu\n# text_en = Mother\n1\tIbu" + "\t_" * 8)
    convert(source, output := tmp_path / f"out{suffix}")
    [sentence] = read_sentences(output, {})
    assert (sentence.value("translation"), sentence.values("comments")) == (
        "Mother",
        ["# text_ipa = ibu"],
    )
