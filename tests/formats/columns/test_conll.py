import pytest
from typer.testing import CliRunner

from spacy_lowres import CorpusError, read, write
from spacy_lowres.cli import app

CONLLU = """\
# newdoc
# sent_id = a
# text = Vino del mar.
0.1	ya	_	_	_	_	_	_	1:advmod	_
1	Vino	venir	VERB	v	Number=Sing|NumType=Card	0	root	0:root	Gloss=came
2-3	del	_	_	_	_	_	_	_	Note=x
2	de	de	ADP	_	_	4	case	_	_
3	el	el	DET	d	_	4	det	_	_
4	mar	_	NOUN	n	_	1	obl:loc	_	SpaceAfter=No
4.1	vino	venir	VERB	_	_	_	_	1:conj	_
5	.	.	PUNCT	_	_	1	punct	_	_

1	100 000	_	_	_	_	_	nummod	_	_
2	#	_	sym	_	cat-n|gen-	3	_	_	_
3	_	_	_	_	_	_	_	_	_

1	"	_	PUNCT	_	_	0	punct	_	_
2	Ya	_	INTJ	_	_	0	PRED	_	_
3	.	_	PUNCT	_	_	0	_	_	_

"""


def row(number, head, form="w"):
    return f"{number}\t{form}\t_\tX\t_\t_\t{head}\tdep\t_\t_\n"


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "source.conllu"
    path.write_text(CONLLU, encoding="utf-8")
    return path


def rewritten(path, edit=lambda docs: None, suffix=".conllu"):
    docs = list(read(path))
    edit(docs)
    write(docs, path.with_name("out" + suffix))
    return path.with_name("out" + suffix).read_text(encoding="utf-8")


def test_comes_back_unchanged_also_through_docbin(source, tmp_path):
    assert rewritten(source) == CONLLU
    write(read(source), tmp_path / "docs.spacy")
    assert rewritten(tmp_path / "docs.spacy") == CONLLU


def test_docs_show_what_spacy_can_hold(source):
    whole, half, several_roots = read(source)
    assert [token.dep_ for token in whole] == ["ROOT", "case", "det", "obl:loc", "punct"]
    assert whole[0].morph.get("Number") == ["Sing"]
    assert not half.has_annotation("DEP")
    assert (half[1].pos_, half[1]._.lowres_coarse) == ("", "sym")
    assert [token.head.i for token in several_roots] == [1, 1, 1]
    assert [token.dep_ for token in several_roots] == ["ROOT:punct", "ROOT", "ROOT:root"]
    assert [len(list(doc.sents)) for doc in (whole, half, several_roots)] == [1, 1, 1]


def test_edits_to_tokens_patch_only_their_cells(source):
    def edit(docs):
        docs[0][3].lemma_ = "mar"
        docs[0][3].set_morph("NumType=Ord|Number=Plur")
        docs[0][4].head = docs[0][3]

    expected = CONLLU.replace("mar\t_\tNOUN\tn\t_", "mar\tmar\tNOUN\tn\tNumber=Plur|NumType=Ord")
    assert rewritten(source, edit) == expected.replace("_\t1\tpunct", "_\t4\tpunct")


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CONLLU,
        CONLLU.replace("\n", "\r\n"),
        CONLLU.replace("\n\n", "\n \n\n\n"),
        CONLLU.replace("\n\n", "\n"),
        CONLLU.replace("_\n", "_ \t\n"),
        CONLLU.rstrip(),
    ],
)
def test_the_way_a_file_was_saved_makes_no_difference(source, saved):
    source.write_bytes(saved.encode("utf-8"))
    assert rewritten(source) == CONLLU


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (row(1, 0) + "2\tw\t_\n", 2, "expected 10 columns, found 3"),
        (row(1, 0).replace("\t", " "), 1, "tabs, not spaces"),
        (row(1, 0) + row(2, 3), 2, "head must be _ or 0 to 2"),
        (row(1, 0) + row(2, -1), 2, "found '-1'"),
        (row(1, "x"), 1, "head must be"),
        (row(1, 0) + row(2, 3) + row(3, 2), 2, "cycle: 2 -> 3 -> 2"),
        (row(1, 1), 1, "cycle"),
        (row(1, 0) + row(3, 1), 2, "expected the word number 2"),
        (row(1, 0, form=""), 1, "empty"),
        (row("1-3", "_") + row(1, 0) + row(2, 1), 1, "range ends after"),
    ],
)
def test_faults_name_the_file_the_line_and_the_cause(source, text, line, cause):
    source.write_text(text, encoding="utf-8")
    with pytest.raises(CorpusError, match=rf"source\.conllu, line {line}: .*{cause}"):
        list(read(source))


def test_every_faulty_sentence_is_reported(source):
    source.write_text("\n".join([row(1, 5), row(1, 0), row(1, 1)]), encoding="utf-8")
    with pytest.raises(CorpusError) as error:
        list(read(source))
    assert [fault.line for fault in error.value.faults] == [1, 5]


def test_other_encodings_are_named_not_guessed(source):
    source.write_text(row(1, 0) + row(2, 1, "café"), encoding="cp1252")
    with pytest.raises(CorpusError, match=r"line 2: .*--encoding"):
        list(read(source))
    assert next(read(source, encoding="cp1252"))[1].text == "café"


def test_conllx_keeps_its_own_columns(tmp_path):
    text = "1\ta\ta\tavy\tQT\tcat-avy|gen-\t2\tnmod\t2\tnmod\n"
    text += "2\tx\t_\tn\tNN\t_\t0\tmain\t_\t_\n\n"
    source = tmp_path / "source.conll"
    source.write_text(text, encoding="utf-8")
    assert rewritten(source, suffix=".conll") == text
    assert "nmod\t_\tPHead=2|PDeprel=nmod\n" in rewritten(source)


def test_conllu_under_a_conll_name_loses_nothing(source):
    assert rewritten(source.rename(source.with_suffix(".conll")), suffix=".conll") == CONLLU


def test_public_files_come_back_byte_for_byte(shared_data, tmp_path):
    files = [
        *shared_data.glob("treebanks/*/train-100.conllu"),
        shared_data / "formats/telugu.conll",
    ]
    files += shared_data.glob("formats/ud-validator/valid/*")
    for file in files:
        write(read(file), tmp_path / file.name)
        assert (tmp_path / file.name).read_bytes() == file.read_bytes(), file


def test_feats_are_unknown_only_on_a_word_with_no_tag(source):
    source.write_text("1\tw\t_\t_\tn\t_\t_\t_\t_\t_\n2\tw" + "\t_" * 8, encoding="utf-8")
    assert [token.has_morph() for token in next(read(source))] == [True, False]


def test_a_folder_is_read_without_its_licence(source):
    source.with_name("LICENSE.txt").write_text("You may use this treebank freely.\n", "utf-8")
    assert len(list(read(source.parent))) == 3


def test_the_faults_of_every_line_and_file_come_at_once(source):
    source.write_text(row(1, 5) + row(2, 7), encoding="utf-8")
    source.with_name("z.conllu").write_text("1\tw\n2\tw\n", encoding="utf-8")
    with pytest.raises(CorpusError) as error:
        list(read(source.parent))
    assert [fault.line for fault in error.value.faults] == [1, 2, 1, 2]


def test_faulty_sentences_are_skipped_and_counted(source, tmp_path):
    source.write_text("\n".join([row(1, 5), row(1, 0, "kept"), row(1, 1)]), encoding="utf-8")
    output = tmp_path / "out.conllu"
    result = CliRunner().invoke(app, ["convert", str(source), "-o", str(output), "--skip-invalid"])
    assert "Skipped 2 faulty sentences" in result.output
    assert output.read_text(encoding="utf-8") == row(1, 0, "kept") + "\n"
