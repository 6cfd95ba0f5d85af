"""Markup in files of words and tags, and files that only look like them."""

import pytest

from spacy_lowres import LowresError, annotate, check, convert, read, write

TWO = [["kalo/N", "re/V"], ["miru/N", "tena/V"]]


@pytest.mark.parametrize(
    "text",
    [
        "<s> kalo/N re/V </s>\n<s> miru/N tena/V </s>\n",
        '<doc id="d">\n<s id="1">kalo_N re_V</s>\n<s id="2">miru_N\ntena_V</s>\n</doc>\n',
        "<s>/<s> kalo/N re/V </s>/</s>\n<s>/<s> miru/N tena/V </s>/</s>\n",
        "<s>\nkalo_N\nre_V\n</s>\n<s>\nmiru_N\ntena_V\n</s>\n",
        "<s>\nkalo\tN\nre\tV\n</s>\n<s>\n<name>\nmiru\tN\n</name>\ntena\tV\n</s>\n",
        "<s>\nkalo N\nre V\n<s>\nmiru N\ntena V\n",
        "<s>\t<s>\nkalo\tN\nre\tV\n</s>\t</s>\n<s>\t<s>\nmiru\tN\ntena\tV\n</s>\t</s>\n",
        "<Sentence id=1>\nkalo\tN\nre\tV\n</Sentence>\n"
        "<Sentence id=2>\nmiru\tN\ntena\tV\n</Sentence>\n",
        "-DOCSTART- -X- O\n\nkalo N B-NP\nre V B-VP\n\n-DOCSTART- -X- O\n\nmiru N B-NP\ntena V O\n",
        '<?xml version="1.0"?>\n<p>\nkalo\tN\tkal\nre\tV\tre\n</p><p>\n'
        "miru\tN\tmir\ntena\tV\tten\n</p>\n",
        "word\ttag\n<s>\nkalo\tN\nre\tV\n</s>\n<s>\nmiru\tN\ntena\tV\n</s>\n",
    ],
)
def test_markup_is_never_a_word(saved, tagged, tmp_path, text):
    source = saved("a.txt", text)
    assert tagged(source) == TWO
    write(read(source), tmp_path / "b.txt")
    assert (tmp_path / "b.txt").read_text("utf-8") == text


def test_a_word_in_angle_brackets_is_one_if_it_has_a_tag(saved, tagged):
    assert tagged(saved("a.txt", "<unk>/X ya/I </P >/P\n")) == [["<unk>/X", "ya/I", "</P", ">/P"]]
    assert tagged(saved("a.txt", "<s>\n<unk>\tX\n&lt;\tP\n</s>\n")) == [["<unk>/X", "</P"]]


@pytest.mark.parametrize("options", [{}, {"format": "tagged"}])
def test_sentences_of_tagged_text_may_be_marked(cases, tagged, options):
    assert tagged(cases / "markup/sentences.pos", **options) == [
        ["kalo/NN", "re/VM", "./SYM"],
        ["miru/NN", "tena/VM", "./SYM"],
    ]


@pytest.mark.parametrize("options", [{}, {"format": "tsv", "columns": "word,lemma,tag"}])
def test_a_vertical_file_has_lemmas_and_spacing(cases, options):
    first, second = read(cases / "markup/vertical.vert", **options)
    assert (first.text, second.text) == ("Kalo re.", "Miru tena.")
    assert [(word.lemma_, word.tag_) for word in first] == [("kalo", "N"), ("re", "V"), (".", "Z")]


def test_a_vertical_file_is_filled_in_place(saved, filled):
    text = '<s id="a">\nKalo\tkalo\t{}\tnote\n<g/>\n&amp;\t&amp;\tC\nre\tre\tV\n</s>\n'
    output = filled(saved("a.vert", text.format("_")))
    assert output.read_text("utf-8") == text.format("NEW")
    output = filled(saved("b.vert", "<s>\nKalo\nre\n</s>\n"))
    assert output.read_text("utf-8") == "<s>\nKalo\tNEW\nre\tNEW\n</s>\n"


def test_two_likely_tags_need_a_choice(saved):
    with pytest.raises(LowresError, match="--columns"):
        list(read(saved("a.vert", "<s>\nKalo\tNOUN\tN\nre\tVERB\tV\n</s>\n")))


def test_punctuation_ends_sentences_where_nothing_else_does(cases, saved, tagged, filled):
    expected = [["Kalo/N", "re/V", "./."], ["Miru/N", "tena/V", "./."]]
    text = (cases / "meaning/word-a-line.txt").read_text("utf-8")
    assert (
        tagged(saved("a.txt", text)) == tagged(saved("b.txt", text.replace("_", "\t"))) == expected
    )
    assert filled(saved("c.txt", text)).read_text("utf-8") == text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<html><body><p>Ibu tidur.</p></body></html>\n", "a web page"),
        ('<?xml version="1.0"?>\n<a>\n<b id="1">Ibu tidur.</b>\n</a>\n', "XML"),
        ("{\\rtf1\\ansi Ibu tidur.}\n", "RTF"),
        ("<s> a/N b/V </s> <s> c/N d/V </s>\n", "middle of this line"),
        ("<p>\nIbu pergi ke pasar pagi ini.\n</p>\n", "markup"),
        ("1\tIbu tidur.\n2\tAyah pergi.\n3\tKami makan.\n", "a sentence a line"),
        ("Ibu tidur.\tMother sleeps.\nAyah pergi.\tFather goes.\n", "a sentence a line"),
    ],
)
def test_other_files_are_refused_with_the_cause(nlp, saved, tmp_path, text, cause):
    with pytest.raises(LowresError, match=cause):
        annotate(nlp, saved("a.txt", text), tmp_path / "out.conllu")


def test_numbered_lines_are_refused(nlp, cases, tmp_path):
    with pytest.raises(LowresError, match="--format lines"):
        annotate(nlp, cases / "meaning/numbered-lines.txt", f"{tmp_path}/out/")


def test_a_folders_other_files_are_named(saved, tmp_path, caplog):
    saved("a.txt", "kalo/N re/V\n"), saved("b.ods", "PK"), saved("c.wav", "<a/>")
    assert [
        (warning.path[-5:], "xlsx" in warning.cause) for warning in check(tmp_path).warnings
    ] == [
        ("b.ods", True),
        ("c.wav", False),
    ]
    convert(tmp_path, tmp_path / "out.conllu")
    assert "b.ods: we do not read this kind of sheet" in caplog.text


def test_declared_columns_are_followed(cases, tmp_path):
    convert(cases / "meaning/plus.conllu", tmp_path / "out.conllu")
    row = "1\tIbu\tibu\tNOUN\tN\t_\t0\troot\t_\t_"
    assert (tmp_path / "out.conllu").read_text("utf-8") == f"# sent_id = 1\n{row}\n\n"


def test_conllu_plus_keeps_its_own_columns(saved, filled, tmp_path):
    text = (
        "# global.columns = ID FORM UPOS PARSEME:MWE{0}\n1\tIbu\tNOUN\t*{1}\n2\tya\t_\t1:VID{1}\n\n"
    )
    write(read(source := saved("a.cupt", text.format("", ""))), tmp_path / "b.cupt")
    assert (tmp_path / "b.cupt").read_bytes() == source.read_bytes()
    assert filled(source).read_text("utf-8") == text.format(" XPOS", "\tNEW")
    with pytest.raises(LowresError, match="line 2: expected the 4 columns"):
        list(read(saved("c.cupt", text.format("", "\t_" * 6))))


def test_ids_in_a_tag_column_give_a_warning(cases, sample):
    [warning] = check(cases / "meaning/id-as-xpos.conllu").warnings
    assert "may hold their ids" in warning.cause
    assert not check(sample / "train.conllu").warnings


@pytest.mark.parametrize("format", ["columns", "tsv", "tagged", "vertical"])
def test_a_word_that_looks_like_markup_reads_back(saved, tagged, tmp_path, format):
    source = saved("a.csv", "word,tag\nuse,V\n<s>,SYM\nhere,A\n\na,N\n-DOCSTART-,SYM\nb,N\n")
    write(read(source), tmp_path / "out.txt", format=format)
    assert tagged(tmp_path / "out.txt") == tagged(source)


@pytest.mark.parametrize("mark", "།។…。")
def test_any_scripts_final_mark_ends_a_sentence(saved, tagged, mark):
    assert len(tagged(saved("a.tsv", f"ka\tN\nre\tV\n{mark}\tP\n" * 3))) == 3


def test_a_rebuilt_tagged_sentence_names_its_losses(saved, tmp_path, caplog):
    sources = [saved("a.txt", "a/N b/V\n"), saved("b.txt", "# a note\nc_N d_V\n")]
    convert(sources, tmp_path / "out.txt")
    assert "comments" in caplog.text
