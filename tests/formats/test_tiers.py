"""Interlinear tiers that are set on sentences go into their source, and read back."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_lowres.core.layers import TIERS
from spacy_lowres.formats.morphemes import with_gaps
from spacy_lowres.formats.registry import read_sentences, write_sentences
from spacy_lowres.formats.sentence import Sentence

FORMATS = {
    "toolbox": "a.sfm",
    "flextext": "a.flextext",
    "elan": "a.eaf",
    "tei": "a.xml",
    "csv": "a.csv",
    "xlsx": "a.xlsx",
    "cldf": "a.csv",
    "conllu": "a.conllu",
}
# A morpheme's form, gloss and tag.
STEMS = [
    ("kalo", "dog", "n"),
    ("é", "sleep.long", "v"),
    ("кӀвал", "***", "n"),
    ("ka'", "go", "v>n"),
]
AFFIXES = [("mi", "PL", "sfx"), ("n", "3SG.POSS", "x"), ("ği", "***", "v:Tense")]
LAYERS = ("morphemes", "morpheme_glosses", "morpheme_tags", "gloss")
seeded = settings(max_examples=60, derandomize=True, database=None, deadline=None)


def sentences(path):
    return list(read_sentences(path, {}))


def tiers_of(corpus, names=TIERS):
    return [{name: list(map(with_gaps, each.values(name))) for name in names} for each in corpus]


@st.composite
def analyses(draw):
    """A word's cells. It has its own gloss, since FieldWorks would otherwise be given one."""
    if draw(st.integers(0, 5)) == 0:
        return dict.fromkeys(LAYERS, "")
    affixes = st.lists(st.sampled_from(AFFIXES), max_size=2)
    morphs = [*draw(affixes)[:1], draw(st.sampled_from(STEMS)), *draw(affixes)]
    marks = ["", *(draw(st.sampled_from("--=~")) for _ in morphs[1:])]
    cells = ["".join(map(str.__add__, marks, parts)) for parts in zip(*morphs, strict=True)]
    return dict(zip(LAYERS, [*cells, draw(st.sampled_from(["dogs", "slept"]))], strict=True))


def analyse(data, corpus):
    """Give some of the words a new analysis, and every word a category."""
    for sentence in corpus:
        tiers = {name: sentence.values(name) for name in LAYERS}
        for i in range(len(sentence)):
            if data.draw(st.booleans()):
                for name, cell in data.draw(analyses()).items():
                    tiers[name][i] = cell
        sentence.set_tiers(tiers)


@pytest.mark.parametrize("format", FORMATS)
@seeded
@given(data=st.data())
def test_tiers_read_back_when_they_are_new_and_when_they_change(format, data):
    words = st.lists(st.sampled_from(["a", "kalomi", "кӀвалар", "tu"]), min_size=1, max_size=4)
    corpus = [
        Sentence(forms, cells={"xpos": ["w"] * len(forms)})
        for forms in data.draw(st.lists(words, min_size=1, max_size=3))
    ]
    with tempfile.TemporaryDirectory() as folder:
        for step in "123":
            analyse(data, corpus)
            write_sentences(corpus, path := Path(folder, step + FORMATS[format]), format)
            found = sentences(path)
            expected = tiers_of(corpus)
            if format in ("csv", "xlsx") and not any(any(s["morpheme_glosses"]) for s in expected):
                return  # A lone column of glosses may be taken for the morphemes'.
            assert tiers_of(found) == expected
            assert [(s.forms, s.cells["xpos"]) for s in found] == [
                (s.forms, s.cells["xpos"]) for s in corpus
            ]
            write_sentences(found, again := Path(folder, FORMATS[format]), format)
            assert format == "xlsx" or again.read_bytes() == path.read_bytes()
            corpus = found


@pytest.mark.parametrize(
    "text",
    [
        "\\t kalomi tu a\n\\g \n\\l Dogs.\n\n\\t кӀвалар\n",
        "\\tx kalomi    tu  a\n\\mb kalo -mi  tu  a\n\\gn x    -y   z   q\n\\ge dog  -PL  one a\n",
        "\\tx кӀвалар  tu\n\\mb кӀвал -ар tu\n\\ps n     -x  y\n\\wp N        Q\n",
        "\\ref 1\n\\tx kalomi tu\n\\mb kalo -mi tu\n\\ge dog -PL one\n\n\\tx a\n\\ft One.\n",
    ],
)
@seeded
@given(data=st.data())
def test_tiers_read_back_however_a_toolbox_file_is_laid_out(text, data):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "a.sfm")).write_text(text, "utf-8")
        analyse(data, corpus := sentences(path))
        write_sentences(corpus, path, "toolbox")
        assert tiers_of(sentences(path)) == tiers_of(corpus)


@pytest.mark.parametrize("format", ["conllx", "tagged", "ssf", "columns"])
def test_a_format_that_has_no_tiers_names_them(format, tmp_path, caplog):
    write_sentences([Sentence(["a"], cells={"xpos": ["N"]})], path := tmp_path / "a", format)
    [sentence] = read_sentences(path, {"format": format})
    sentence.set_tiers(
        {"morphemes": ["a-b"], "morpheme_glosses": ["x-Y"], "morpheme_tags": ["n-s"]}
    )
    write_sentences([sentence], path, format)
    assert "morphemes, morphemes' glosses, morphemes' tags" in caplog.text


@pytest.fixture
def patched(saved):
    """A one-sentence file's text after these tiers are set."""

    def patch(name, text, **tiers):
        [sentence] = sentences(path := saved(name, text))
        sentence.set_tiers({name: cells.split("|") for name, cells in tiers.items()})
        write_sentences([sentence], path, sentence.format)
        return path.read_text("utf-8-sig")

    return patch


GLOSSED = {"morphemes": "di-baca|mira-ta", "morpheme_glosses": "PASS-read|***-PST"}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "\\t dibaca mirata.\n\\g\n\\l Read.\n",
            "\\t dibaca mirata.\n\\m di-baca mira-ta\n\\g PASS-read ***-PST\n\\l Read.\n",
        ),
        (
            "\\_sh v3.0\n\n\\tx dibaca mirata.\n\\ps v      v\n\\xx a      b\n",
            "\\_sh v3.0\n\n\\tx dibaca     mirata.\n\\mb di-   baca mira -ta\n"
            "\\ge PASS- read ***  -PST\n\\ps v          v\n\\xx a          b\n",
        ),
    ],
)
def test_toolbox_tiers_follow_the_files_markers_and_layout(patched, before, after):
    assert patched("a.sfm", before, **{k: v + "|" for k, v in GLOSSED.items()}) == after


def test_toolbox_glosses_stay_on_one_tier_until_a_word_has_two(patched):
    text, tiers = "\\t mirata\n\\g run-PST\n", {"morphemes": "mira-ta"}
    one = patched("a.sfm", text, **tiers, morpheme_glosses="run-PST")
    assert one == "\\t mirata\n\\m mira-ta\n\\g run-PST\n"
    assert patched("a.sfm", one, gloss="ran") == one + "\\wg ran\n"
    assert patched("a.sfm", text, **tiers).endswith("\\g ***\n\\wg run-PST\n")


def test_a_toolbox_tier_that_fits_no_words_is_never_replaced(patched, caplog):
    text = "\\t a b\n\\m a b\n\\g long gloss here\n"
    assert patched("a.sfm", text, morpheme_glosses="p|q") == text
    assert "do not line up" in caplog.text


def test_a_marker_that_is_not_read_is_not_taken(saved):
    [sentence] = read_sentences(path := saved("a.sfm", "\\t a\n\\g x\n"), {"columns": "gloss=-"})
    sentence.set_tiers({"gloss": ["y"]})
    write_sentences([sentence], path, "toolbox")
    assert path.read_text("utf-8") == "\\t a\n\\ge y\n\\g x\n"


def test_new_morphemes_do_not_change_which_marks_are_letters(patched, saved):
    text = patched("a.sfm", "\\t ka? re\n", morphemes="ka|re")
    assert sentences(saved("a.sfm", text))[0].forms == ["ka?", "re"]


def test_typed_tags_of_morphemes_stay_when_words_gain_their_own(saved):
    [sentence] = sentences(path := saved("a.sfm", "\\t ab cd\n\\m a-b c-d\n\\p v-x ***\n"))
    sentence.tags[1] = "N"
    sentence.set_tiers({"morpheme_tags": ["n-y", "n-y"]})
    write_sentences([sentence], path, "toolbox")
    assert path.read_text("utf-8").endswith("\\p v-x n-y\n\\wp *** N\n")


@pytest.mark.parametrize(
    ("tag", "line"), [("v-a-b-c", "v    -a  -b   -c  n"), ("v-a-b", "***  -*** -*** -*** n")]
)
def test_each_given_morpheme_gets_one_tag(cases, tmp_path, caplog, tag, line):
    [sentence] = sentences(cases / "interlinear/given-morphemes.sfm")
    sentence.tags = [tag, "n", ""]
    write_sentences([sentence], path := tmp_path / "a.sfm", "toolbox")
    assert path.read_text("utf-8").splitlines()[-1].split()[1:] == line.split()
    assert ("a part for each" in caplog.text) == ("***" in line)


@pytest.mark.parametrize(
    ("before", "tiers", "after"),
    [
        (
            "word,morphemes,gloss\nmirata,mira-ta,\n",
            {"morpheme_glosses": "***-PST"},
            "word,morphemes,gloss\nmirata,mira-ta,***-PST\n",
        ),
        (
            "word,gloss\nmirata,run-PST\n",
            {"morphemes": "mira-ta", "morpheme_glosses": "run-PST"},
            "word,gloss,morphemes\nmirata,run-PST,mira-ta\n",
        ),
        (
            "word,gloss\nmirata,ran\n",
            {"morphemes": "mira-ta", "morpheme_glosses": "run-PST"},
            "word,gloss,morphemes,morpheme glosses\nmirata,ran,mira-ta,run-PST\n",
        ),
        (
            "word,morphemes,gloss\nmirata,mira-ta,run-PST\n",
            {"gloss": "ran", "morpheme_tags": "v-x"},
            "word,morphemes,gloss,word gloss,morpheme tags\nmirata,mira-ta,run-PST,ran,v-x\n",
        ),
        (
            "word,morpheme glosses,misc\nia,,Gloss=he\n",
            {"morphemes": "=ia", "morpheme_glosses": "=3SG"},
            "word,morpheme glosses,misc\nia,'=3SG,MSeg==ia|Gloss=he\n",
        ),
        (
            "word,gloss,misc\nmirata,ran,MGloss=run-_\n",
            {"morpheme_glosses": "run-PST"},
            "word,gloss,misc\nmirata,ran,MGloss=run-PST\n",
        ),
    ],
)
def test_a_sheet_gains_a_column_only_for_what_its_own_cannot_hold(patched, before, tiers, after):
    assert patched("a.csv", before, **tiers) == after
    assert patched("a.csv", after) == after


def test_a_sheets_headers_may_say_whose_the_glosses_are(saved):
    for header, expected in (
        ("gloss,notes", ["", "run-PST"]),
        ("word gloss,notes", ["run-PST", ""]),
        ("gloss,word gloss", ["ran", "run-PST"]),
    ):
        text = f"word,morphemes,{header}\nmirata,mira-ta,run-PST,ran\n"
        [sentence] = sentences(saved("a.csv", text))
        assert [sentence.value("gloss"), sentence.value("morpheme_glosses")] == expected


def test_toolbox_glosses_convert_as_one_line(cases, tmp_path):
    corpus = sentences(cases / "convert/morphemes.sfm")
    write_sentences(corpus, path := tmp_path / "a.csv", "csv")
    assert path.read_text("utf-8-sig").startswith("sentence,id,word,tag,morphemes,gloss,")


def test_tei_gains_spans_and_keeps_its_markup(patched, saved):
    word = '<w gloss="ran"><m>mira</m><m>ta</m></w>'
    text = f'<TEI xmlns="http://www.tei-c.org/ns/1.0"><text><s>{word} tu</s></text></TEI>'
    tiers = {"gloss": "fled|", "morphemes": "mira-ta|tu", "morpheme_glosses": "run-PST|one"}
    written = patched("a.xml", text, **tiers)
    assert '<w gloss="fled" xml:id="lowres-2"><m>mira</m><m>ta</m></w>' in written
    [found] = tiers_of(sentences(saved("a.xml", written)), tiers)
    assert found == {name: cells.split("|") for name, cells in tiers.items()}


def test_the_glossed_corpora_read_back_with_their_tiers_set_again(shared_data, tmp_path):
    for source in shared_data.glob("glossed/*/dev.txt"):
        text = "\n\n".join(source.read_text("utf-8").split("\n\n")[:100]) + "\n"
        (path := tmp_path / "a.txt").write_text(text, "utf-8")
        gold = sentences(path)
        kept = (line for line in text.splitlines(True) if not line.startswith(("\\m", "\\g")))
        path.write_text("".join(kept), "utf-8")
        corpus = sentences(path)
        pairs = [(a, b) for a, b in zip(corpus, gold, strict=True) if a.forms == b.forms]
        for sentence, answer in pairs:
            sentence.set_tiers({name: answer.values(name) for name in TIERS})
        write_sentences(corpus, path, "toolbox")
        assert tiers_of(sentences(path)) == tiers_of(corpus), source
        for record in path.read_text("utf-8").split("\n\n"):
            lines = [line for line in record.splitlines() if line[:2] in ("\\t", "\\m", "\\g")]
            assert len({len(line.split()) for line in lines}) <= 1, record
