import csv

import pytest

from spacy_lowres import CorpusError, LowresError, read, write
from spacy_lowres.documents.user_data import RECORD

EXPECTED = [["Ibu/N", "tidur/V", "./P"], ["Ayah/N", "pergi/V"]]
ODD_WORDS = ["#", "_", '"', "NA", "007", "1/2", "New York", ",", ";", "=CZR", "-ACC", "'=x", "+"]


def cells(path, delimiter=","):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))


@pytest.mark.parametrize(("suffix", "separator"), [(".csv", ","), (".csv", ";"), (".tsv", "\t")])
@pytest.mark.parametrize(
    "text",
    [
        "Ibu|N\ntidur|V\n.|P\n\nAyah|N\npergi|V\n",
        "word|tag\nIbu|N\ntidur|V\n.|P\n|\nAyah|N\npergi|V\n",
        "My field notes\n\n POS |FORM\nN|Ibu \nV|tidur\nP|.\n\n\n\nN|Ayah\nV|pergi",
        "Field notes\n\nIbu|N\ntidur|V\n.|P\n\nAyah|N\npergi|V\n",
        "1|Ibu|N\n1|tidur|V\n1|.|P\n2|Ayah|N\n2|pergi|V\n",
        "1|Ibu|N\n2|tidur|V\n3|.|P\n1|Ayah|N\n2|pergi|V\n",
        "Sentence #|Word|POS\ns1|Ibu|N\n|tidur|V\n|.|P\ns2|Ayah|N\n|pergi|V\n",
        "id|token|note|tag\n7|Ibu||N\n7|tidur|x y|V\n\n7|.||P\n8|Ayah||N\n8|pergi||V\n",
        "|word|tag\n0|Ibu|N\n1|tidur|V\n2|.|P\n3|Ayah|N\n4|pergi|V\n",
        '"word"|"tag"\n"Ibu"|"N"\n"tidur"|"V"\n"."|"P"\n\n"Ayah"|"N"\n"pergi"|"V"\n',
    ],
)
def test_layouts_give_the_same_sentences(saved, tagged, text, suffix, separator):
    assert tagged(saved("a" + suffix, text.replace("|", separator))) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_sheet_comes_back_as_it_was_saved(saved, filled, encoding):
    text = 'Títle\r\nRef;Word;Tag;Note\r\n1;a;N;"two\r\nlines"\r\n1;b;{};x\r\n;;;\r\n2;c;V;\r\n'
    output = filled(saved("a.csv", text.format(""), encoding))
    assert output.read_bytes() == text.format("NEW").encode(encoding)


def test_a_tag_column_is_added_beyond_every_other(saved, filled, tagged):
    output = filled(saved("a.csv", "word,note,\na,,\nb,x,aside\n"))
    assert cells(output) == [
        ["word", "note", "", "tag"],
        ["a", "", "", "NEW"],
        ["b", "x", "aside", "NEW"],
    ]
    assert tagged(filled(saved("b.csv", "a\nb\n\nc\n"))) == [["a/NEW", "b/NEW"], ["c/NEW"]]


def test_marks_in_misc_get_a_column(saved, tmp_path):
    (doc,) = read(saved("a.csv", "word,gloss,tag\na,one,N\n"))
    doc.user_data[RECORD]["misc"][0] += "|Sure=0.9"
    write(doc, tmp_path / "out.csv")
    assert cells(tmp_path / "out.csv")[1] == ["a", "one", "N", "Sure=0.9"]


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.xlsx"])
def test_odd_words_stay_words(saved, tagged, tmp_path, name):
    source = saved("a.conllu", "".join(f"1\t{w}\t_\t_\t-ACC\t_\t_\t_\t_\t_\n\n" for w in ODD_WORDS))
    write(read(source), output := tmp_path / name)
    assert tagged(output) == [[word + "/-ACC"] for word in ODD_WORDS]
    if name != "out.xlsx":
        rows = cells(output, "\t" if name == "out.tsv" else ",")
        assert {"'=CZR", "'-ACC", '"', "007"} <= {cell for row in rows for cell in row}


@pytest.mark.parametrize(("name", "separator"), [("a.csv", ","), ("a.tsv", "\t")])
def test_a_typed_quotation_mark_is_a_word(saved, tagged, name, separator):
    text = 'word|tag\n"|P\nya|I\n"|P\n'.replace("|", separator)
    assert tagged(saved(name, text)) == [['"/P', "ya/I", '"/P']]


def test_a_treebank_goes_through_a_sheet(sample, tmp_path):
    def layers(path):
        return [
            [(t.text, t.lemma_, t.pos_, str(t.morph), t.head.i, t.dep_) for t in doc]
            for doc in read(path)
        ]

    write(read(sample / "test.conllu"), tmp_path / "a.csv")
    assert layers(tmp_path / "a.csv") == layers(sample / "test.conllu")


def test_glosses_and_translations_reach_conllu(saved, tmp_path):
    text = "sentence,word,gloss,translation\nA 1,Ibu,mother|mum,Mother sleeps.\nA 1,tidur,sleep,\n"
    write(read(saved("a.csv", text)), tmp_path / "out.conllu")
    written = (tmp_path / "out.conllu").read_text("utf-8")
    assert written.startswith("# sent_id = A_1\n# translation = Mother sleeps.\n")
    assert "Gloss=mother\\pmum\n" in written


def test_chosen_sentences_keep_their_header_and_columns(saved, tmp_path):
    source = saved("a.csv", "word,tag,note\na,N,x\n\nb,V,y\n\nc,N,z\n")
    first, _, last = read(source)
    source.unlink()
    write([last, first], source)
    assert source.read_text("utf-8") == "word,tag,note\nc,N,z\n\na,N,x\n\n"


def test_retokenized_words_are_not_put_in_the_old_rows(saved, tmp_path):
    (doc,) = read(saved("a.csv", "word,tag\nNew,A\nYork,N\n"))
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:])
    with pytest.raises(LowresError, match="line 2 have changed"):
        write(doc, tmp_path / "out.csv")


@pytest.mark.parametrize(
    ("text", "cause", "reading"),
    [
        ("Ibu,ibu,N\ntidur,tidur,V\n", "no header.*--columns", {"columns": "word,-,tag"}),
        ("word,pos,tag\nIbu,x,N\ntidur,y,V\n", "'pos' and 'tag'.*--columns", {"columns": "tag=C"}),
        ("Kata,Kelas\nIbu,N\ntidur,V\n", "header.*--columns", {"columns": "word=kata,tag=Kelas"}),
        ("Ibu;N;a,b\ntidur;V;c,d\n", "--separator", {"separator": ";", "columns": "word,tag"}),
    ],
)
def test_doubt_names_the_option_that_settles_it(saved, tagged, text, cause, reading):
    with pytest.raises(LowresError, match=rf"a\.csv: .*{cause}"):
        tagged(saved("a.csv", text))
    assert tagged(saved("a.csv", text), **reading) == [["Ibu/N", "tidur/V"]]


def test_every_faulty_row_is_reported_or_skipped(saved, tagged, caplog):
    source = saved("a.csv", "word,tag,head\n,,P,0\n,N,\n\na,N,0\n\nb,N,2\nc,N,1\n")
    with pytest.raises(CorpusError) as error:
        tagged(source)
    causes = [(fault.line, fault.cause[:18]) for fault in error.value.faults]
    assert causes == [
        (2, "expected 3 columns"),
        (3, "the word is empty"),
        (7, "the heads form a c"),
    ]
    assert tagged(source, skip_invalid=True) == [["a/N"]]
    assert "Skipped 2 faulty sentences" in caplog.text


@pytest.mark.parametrize("header", ["Word", "word\ttag"])
def test_a_header_above_bare_words_is_no_word(saved, tagged, header):
    assert tagged(saved("a.tsv", f"{header}\nIbu\ntidur\nya\n")) == [["Ibu/", "tidur/", "ya/"]]


@pytest.mark.parametrize("text", ["word\tNOUN\nis\tVERB\n", "a\tNN\nword\tPOS\nb\tNN\n"])
def test_the_english_word_is_no_header(saved, tagged, text):
    assert tagged(saved("a.tsv", text)) == [text.replace("\t", "/").split()]


def test_a_model_with_only_upos_fills_the_tag_column(saved, tagged, tmp_path):
    (doc,) = read(saved("a.csv", "word,tag\nIbu,N\ntidur,\n"))
    doc[0].pos_, doc[1].pos_ = "NOUN", "VERB"
    write(doc, tmp_path / "out.csv")
    assert tagged(tmp_path / "out.csv") == [["Ibu/N", "tidur/VERB"]]


def test_a_code_fence_around_a_sheet_is_no_word(saved, tagged):
    assert tagged(saved("a.csv", "```csv\nword,tag\nIbu,N\ntidur,V\n```\n")) == [
        ["Ibu/N", "tidur/V"]
    ]


def test_backticks_are_a_word_in_a_sheet_that_has_no_fence(saved, tagged):
    assert tagged(saved("a.csv", "word,tag\nType,V\n```,\nhere,A\n")) == [
        ["Type/V", "```/", "here/A"]
    ]


def test_a_corpus_with_only_upos_comes_back_with_only_upos(sample, tmp_path):
    write(read(sample / "test.conllu"), tmp_path / "a.csv")
    assert {(bool(w.pos_), w.tag_) for doc in read(tmp_path / "a.csv") for w in doc} == {(True, "")}
