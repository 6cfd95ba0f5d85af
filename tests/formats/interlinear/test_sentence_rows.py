"""Sheets with a sentence a row are told from others, read, and patched cell by cell."""

import csv
import io

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_lowres import annotate, convert, read, train, write
from spacy_lowres.core.errors import CorpusError, LowresError
from spacy_lowres.formats.detection import input_format
from spacy_lowres.formats.registry import read_sentences, write_sentences
from spacy_lowres.formats.sentence import comments_of

HEADER = "Ref,Text,Morphemes,Gloss,POS,Translation\n"
ROW = "1,kolo mirata,kolo mira-ta,dog run-PST,n v,The dog ran.\n"
CLDF = "ID,Language_ID,Primary_Text,Analyzed_Word,Gloss,Translated_Text,Main_Example_ID\n"


def sentences(path, **reading):
    return list(read_sentences(path, reading))


def patched(path, change, **reading):
    """The text of the file once `change` has been applied to its first sentence."""
    corpus = sentences(path, **reading)
    change(corpus[0])
    write_sentences(corpus, output := path.with_stem("out"), corpus[0].format)
    return output.read_bytes().decode()


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, text in sheets.items():
        page = book.create_sheet(name)
        for row in csv.reader(io.StringIO(text)):
            page.append(row)
    book.save(path)
    return path


def test_the_case_needs_no_option(cases, tagged):
    path = cases / "interlinear" / "sentence-a-row.csv"
    assert tagged(path) == [["kolo/n", "mirata/v"], ["kolo/n", "sunata/v"]]
    first = sentences(path)[0]
    assert first.values("morphemes") == ["kolo", "mira-ta"]
    assert first.values("morpheme_glosses") == ["dog", "run-PST"]
    assert (first.value("sent_id"), first.value("translation")) == ("1", "The dog ran.")


@pytest.mark.parametrize(
    ("name", "text", "options"),
    [
        ("a.tsv", (HEADER + ROW).replace(",", "\t"), {}),
        ("a.txt", (HEADER + ROW).replace(",", "\t"), {}),
        ("a.csv", "sep=;\nMy texts\n\n" + (HEADER + ROW).replace(",", ";") + ";;;\n", {}),
        ("a.csv", "\ufeff" + (HEADER + ROW).replace("\n", "\r\n").rstrip(), {}),
        ("a.csv", (HEADER + ROW).replace(",", "|"), {"separator": "|"}),
        ("a.csv", HEADER + ROW + HEADER, {}),
        ("a.csv", HEADER + ROW.replace("mira-ta", "mira  -ta").replace("run-", "run -"), {}),
        ("a.csv", HEADER.replace("Text", "Words") + ROW, {}),
        ("a.csv", HEADER.replace("Text", "Sentence") + ROW, {}),
        ("a.csv", HEADER.replace("Text", "Kalimat") + ROW, {"columns": "text=Kalimat"}),
        ("a.csv", ROW, {"columns": "sentence,text,morphemes,gloss"}),
        ("a.csv", "Morphemes,Gloss\nkolo mira-ta,dog run-PST\n", {}),
        ("a.csv", CLDF + "1,x,kolo mirata,kolo\tmira-ta,dog\trun-PST,,\n", {}),
        ("a.csv", CLDF + "1,x,kolo mirata,kolo\\tmira-ta,dog\\trun-PST,,\n", {}),
        ("a.tsv", 'Text\tMorphemes\tGloss\nkolo mirata\t"kolo\tmira-ta"\t"dog\trun-PST"\n', {}),
        ("a.csv", HEADER + ROW.replace("kolo mirata", ""), {}),
        ("a.dat", HEADER + ROW, {"format": "cldf"}),
    ],
)
def test_each_way_to_save_it_is_read_and_given_back(saved, name, text, options):
    [sentence] = sentences(path := saved(name, text), **options)
    assert sentence.forms == ["kolo", "mirata"]
    assert sentence.values("morpheme_glosses") == ["dog", "run-PST"]
    write(read(path, **options), output := path.with_stem("out"))
    assert output.read_bytes() == path.read_bytes()


@pytest.mark.parametrize(
    "text",
    [
        "word,tag,gloss\nhọc sinh,N,school pupil\nđi học,V,go study\n",
        "Text,Word,Gloss\nkolo mirata,kolo,dog\nkolo mirata,mirata,ran\n",
        "Primary_Text,Word,Gloss\nkolo mirata,kolo,dog\nkolo mirata,mirata,ran\n",
        "Sentence,Morphemes,Gloss\nkolo mirata,kolo,dog\nkolo mirata,mira-ta,run-PST\n",
        "ID,Sentence,Kata\n1,a b c,a\n2,a b c,b\n3,a b c,c\n",
        "Text,Morphemes,Gloss\nmirata,mira -ta,run -PST\n",
        "text,pos\nkolo,n\nmirata,v\n",
    ],
)
def test_a_sheet_with_a_word_a_row_is_not_taken_for_one(saved, text):
    assert input_format(saved("a.csv", text), {}) == "csv"


def test_the_sheet_of_words_wins_in_a_workbook(tmp_path):
    path = workbook(tmp_path / "a.xlsx", texts=HEADER + ROW, words="word,tag\nkolo,n\n")
    assert input_format(path, {}) == "xlsx"
    assert sentences(path, sheet="texts")[0].forms == ["kolo", "mirata"]
    with pytest.raises(LowresError, match="--sheet"):
        sentences(workbook(path, one=HEADER + ROW, two=HEADER + ROW))


@pytest.mark.parametrize(
    ("morphemes", "glosses"),
    [("kolo\tmira-ta", "dog\trun-PST"), ("kolo\t,\tmira-ta\t.", "dog\t…\trun-PST\t")],
)
def test_touching_punctuation_is_parted(saved, morphemes, glosses):
    [sentence] = sentences(saved("a.csv", f'{CLDF}1,x,"Kolo, mirata.","{morphemes}",{glosses},,\n'))
    assert sentence.forms == ["Kolo", ",", "mirata", "."]
    assert sentence.text() == "Kolo, mirata."
    assert sentence.values("morpheme_glosses") == ["dog", "", "run-PST", ""]


def test_a_mark_that_the_morphemes_have_is_a_letter(saved):
    [sentence] = sentences(saved("a.csv", "Text,Morphemes\nkolo ka?,kolo ka?\n"))
    assert sentence.forms == ["kolo", "ka?"]


def test_a_text_with_no_spaces_gets_its_words_from_the_morphemes(saved, caplog):
    [sentence] = sentences(saved("a.csv", HEADER + ROW.replace("kolo mirata", "kolomirata")))
    assert (sentence.forms, sentence.text()) == (["kolo", "mirata"], "kolomirata")
    assert not caplog.text


def test_a_text_that_does_not_line_up_is_named_and_kept(saved, caplog):
    [sentence] = sentences(saved("a.csv", HEADER + ROW.replace("kolo mirata", "kolo mirata tu")))
    assert sentence.forms == ["kolo", "mirata"]
    assert "# primary_text = kolo mirata tu" in sentence.comments
    assert "a.csv, line 2: the words of the text do not line up" in caplog.text


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("2,a b c,a b c,x y,,\n", "the 2 items of the gloss column do not line up with the 3"),
        ("2,a b c,,,n v,\n", "the 2 items of the tag column"),
        ("2,,,x y,,\n", "no words"),
        ("2,a b,,,,Well, no.\n", "expected 6 columns, found 7"),
    ],
)
def test_a_faulty_row_is_named_and_never_overwritten(saved, row, cause):
    path = saved("a.csv", HEADER + ROW.replace("The dog ran.", '"The dog\nran."') + row)
    with pytest.raises(CorpusError, match=f"line 4: .*{cause}"):
        sentences(path)
    text = patched(path, lambda s: s.set_tiers({"morphemes": ["k", "m-t"]}), skip_invalid=True)
    assert text == path.read_text().replace("kolo mira-ta", "k m-t")


def test_the_header_id_wins_over_other_numbers(saved):
    [sentence] = sentences(saved("a.csv", "Position,ID,Primary_Text\n7,a1,kolo\n"))
    assert sentence.value("sent_id") == "a1"


def test_two_columns_for_a_tier_are_refused(saved):
    path = saved("a.csv", "Text,POS,Tag\na b,n v,N V\n")
    with pytest.raises(LowresError, match=r"a\.csv: both 'POS' and 'Tag'"):
        sentences(path)
    assert sentences(path, columns="tag=Tag")[0].tags == ["N", "V"]


def test_rows_with_no_analysis_or_only_a_translation_are_kept(saved, caplog):
    rows = "1-ru,x,a b,,,Да.,1\n1,x,a b,a\tb,x\ty,Yes.,\n2,x,c d.,,,No.,\n3,x,,,,Lost.,\n"
    first, second = sentences(path := saved("a.csv", CLDF + rows))
    assert first.value("translation") == "Yes."
    assert "# translation_other = Да." in first.comments
    assert second.forms == ["c", "d", "."]
    assert "line 5: the row is filled but has no words" in caplog.text
    text = patched(path, lambda s: s.set_tiers({"morpheme_glosses": ["", "go out"]}))
    assert text == CLDF + rows.replace("x\ty", "…\tgo out")


def test_only_the_changed_cells_are_written_anew(saved):
    def change(sentence):
        sentence.set_tiers({"morpheme_glosses": ["=DEF", "run-PST"]})
        sentence.comments = comments_of({"translation": "It ran, fast."})

    row = '"1", kolo mirata ,"kolo  mira-ta",dog run -PST,,Old,"-- a\nb"\r\n'
    text = patched(saved("a.csv", HEADER[:-1] + ",Other\r\n" + row), change)
    assert text.endswith(row.replace("dog", "'=DEF").replace("Old", '"It ran, fast."'))


def test_a_cleared_cell_clears(saved):
    path = saved("a.csv", HEADER + ROW)
    text = patched(path, lambda s: s.set_tiers({"morpheme_glosses": ["", "run-PST"]}))
    assert text == HEADER + ROW.replace("dog run", "_ run")
    text = patched(path, lambda s: s.set_tiers({"morpheme_glosses": ["", ""]}))
    assert text == HEADER + ROW.replace("dog run-PST", "")
    assert patched(path, lambda s: s.comments.clear()) == HEADER + ROW.replace("The dog ran.", "")


def test_typed_glosses_keep_their_column_when_the_other_kind_is_added(saved):
    tiers = {"morphemes": ["kolo", "mira-ta"], "morpheme_glosses": ["dog", "run-PST"]}
    path = saved("a.csv", "Text,Gloss\nkolo mirata,dog ran\n")
    assert patched(path, lambda s: s.set_tiers(tiers)) == (
        "Text,Gloss,Morphemes,Morpheme_Glosses\nkolo mirata,dog ran,kolo mira-ta,dog run-PST\n"
    )
    text = patched(saved("a.csv", HEADER + ROW), lambda s: s.set_tiers({"gloss": ["dog", "ran"]}))
    assert text == f"{HEADER[:-1]},Word_Gloss\n{ROW[:-1]},dog ran\n"


def test_a_workbook_is_patched_and_gains_columns(tmp_path, filled):
    path = workbook(tmp_path / "a.xlsx", texts="Ref,Text\n1,kolo mirata\n", notes="Keep,this\n")
    book = openpyxl.load_workbook(filled(path, "=X"))
    assert list(book["texts"].values) == [("Ref", "Text", "POS"), ("1", "kolo mirata", "=X =X")]
    assert book["texts"]["C2"].data_type == "s"
    assert list(book["notes"].values) == [("Keep", "this")]


def test_a_sheet_with_no_header_names_the_column_that_it_cannot_gain(saved, filled, caplog):
    path = saved("a.csv", "1,kolo mirata\n")
    assert filled(path, columns="sentence,text").read_text() == path.read_text()
    assert "the tag column, which needs a header row" in caplog.text


def test_a_model_fills_the_rows_that_are_not_done(saved, brief, tmp_path):
    nlp = train(saved("train.csv", HEADER + ROW * 2 + "2,kolo,kolo,dog,n,\n"), overrides=brief)
    annotate(nlp, saved("a.csv", "Ref,Text\n7,kolo mirata\n"), output := tmp_path / "out.csv")
    [row] = csv.DictReader(io.StringIO(output.read_text()))
    assert (row["Morphemes"], row["Gloss"], row["POS"]) == ("kolo mira-ta", "dog run-PST", "n v")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("rows")


@settings(max_examples=50, derandomize=True, database=None, deadline=None)
@given(data=st.data(), separator=st.sampled_from([" ", "\t", "\\t"]))
def test_changed_items_read_back_and_the_others_stay(folder, data, separator):
    tiers = ",".join(separator.join(t.split()) for t in ("kolo mira-ta", "dog run-PST", "n v"))
    (path := folder / "a.csv").write_text(f"{HEADER}1,Kolo mirata.,{tiers},\n2,tu tu,,,,\n")
    corpus = sentences(path)
    for sentence in corpus:
        glosses = sentence.values("morpheme_glosses" if sentence.has("morphemes") else "gloss")
        for cells in (sentence.tags, glosses):
            place = data.draw(st.integers(0, 1))
            cells[place] = data.draw(st.sampled_from(["", "=a", 'x-"y', "p,-q", cells[place]]))
        sentence.set_tiers({"morpheme_glosses" if sentence.has("morphemes") else "gloss": glosses})

    def view(corpus):
        glosses = (zip(*map(s.values, ("gloss", "morpheme_glosses")), strict=True) for s in corpus)
        others = [(s.forms, s.tags, s.values("morphemes")) for s in corpus]
        return others, [list(map("".join, own)) for own in glosses]

    write_sentences(corpus, output := folder / "out.csv", "rows")
    assert view(sentences(output)) == view(corpus)


def test_a_sheet_becomes_one_with_a_word_a_row_on_request(saved, tmp_path):
    path = saved("a.csv", HEADER + ROW)
    convert(path, tmp_path / "b.xlsx")
    convert(path, tmp_path / "b.csv", output_format="csv")
    assert [input_format(tmp_path / name, {}) for name in ("b.xlsx", "b.csv")] == ["xlsx", "csv"]
