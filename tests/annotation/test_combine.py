import random

import networkx as nx
import pytest
from spacy.cli import app
from typer.testing import CliRunner

import spacy_lowres
from spacy_lowres import LowresError, combine
from spacy_lowres.cli import app as lowres_app
from spacy_lowres.core.storage import state_to_bytes
from spacy_lowres.documents.batch import Batch


def save(path, *trees, forms="abcdefgh", labels=None):
    """A CoNLL-X file. Each tree is a list of heads."""
    with path.open("w", encoding="utf-8") as file:
        for heads in trees:
            for i, head in enumerate(heads):
                label = labels[i] if labels else "root" if head == 0 else "obj"
                file.write(f"{i + 1}\t{forms[i]}\t_\tX\tX\t_\t{head}\t{label}\t_\t_\n")
            file.write("\n")
    return path


def parsers(folder, *trees, name="parser", repeats=1, **settings):
    return [
        save(folder / f"{name}{i}.conll", *[heads] * repeats, **settings)
        for i, heads in enumerate(trees)
    ]


def column(path, number):
    rows = [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()]
    return [row[number] for row in rows if row[0].isdigit()]


def heads_in(path):
    return list(map(int, column(path, 6)))


def run(*arguments):
    assert any(group.typer_instance is lowres_app for group in app.registered_groups)
    return CliRunner().invoke(app, ["lowres", "combine", *map(str, arguments)])


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.conll"


@pytest.fixture
def lone_voice(tmp_path):
    """Three parsers, of which the last is right whenever the other two agree against it."""
    trees = [2, 0, 1], [2, 0, 1], [2, 0, 2]
    gold = save(tmp_path / "gold.conll", *[trees[2]] * 20)
    return parsers(tmp_path, *trees), gold, parsers(tmp_path, *trees, name="tune", repeats=20)


@pytest.mark.parametrize(
    ("trees", "expected"),
    [
        ([[2, 0, 1], [2, 0, 2], [3, 0, 2]], [2, 0, 2]),
        ([[2, 0, 1], [2, 0, 2]], [2, 0, 1]),
        ([[2, 0, 2], [2, 0, 1]], [2, 0, 2]),
        ([["_", "_", 2], [2, 0, 1]], [2, 0, 2]),
        # A cycle's arcs are votes too.
        ([[2, 0, 2], [2, 3, 1], [0, 3, 1], [2, 3, 0], [3, 3, 0], [2, 1, 0]], [2, 3, 0]),
        ([[1, 9, 1], [2, 0, 1], [2, 2, -1]], [2, 0, 1]),
        # All agree on two roots, and the second joins the first, not just any word.
        ([[2, 0, 2, 0], [2, 0, 2, 0]], [2, 0, 2, 2]),
    ],
)
def test_the_majority_wins_and_then_the_earlier_parser(tmp_path, out, trees, expected):
    combine(parsers(tmp_path, *trees), out)
    assert heads_in(out) == expected


def test_punctuation_on_the_root_does_not_head_the_tree(tmp_path, out):
    files = parsers(tmp_path, [2, 0, 0], [2, 0, 0], [0, 1, 0], forms="ab.", labels=["_"] * 3)
    combine(files, out)
    assert heads_in(out) == [2, 0, 2]
    assert column(out, 7) == ["dep", "root", "dep"]


def test_labels_come_from_the_parsers_that_chose_the_head(tmp_path, out):
    files = [
        save(tmp_path / "a.conll", [3, 0, 2], labels=["Pnom", "Pred", "Obj"]),
        save(tmp_path / "b.conll", [2, 0, 2], labels=["Sb", "Pred", "Adv"]),
        save(tmp_path / "c.conll", [2, 0, 2], labels=["Atr", "Pred", "Adv"]),
    ]
    combine(files, out)
    assert column(out, 7) == ["Sb", "Pred", "Adv"]


def test_a_root_may_be_its_own_head(tmp_path, out):
    own = save(tmp_path / "own.conll", [2, 2], labels=["nsubj", "ROOT"])
    combine([own, own, save(tmp_path / "other.conll", [0, 1])], out)
    assert heads_in(out) == [2, 0]


def test_the_svm_takes_cycles_in_all_but_the_gold(tmp_path, out):
    files = parsers(tmp_path, [2, 1, 2], [2, 1, 2], [2, 0, 2], repeats=20)
    combine(files, out, gold=files[2], tuning=files)
    assert heads_in(out) == [2, 0, 2] * 20
    with pytest.raises(LowresError, match="line 1: the heads form a cycle"):
        combine(files, out, gold=files[0], tuning=files, force=True)


def test_a_head_that_is_no_number_is_a_fault(tmp_path, out):
    with pytest.raises(LowresError, match="line 2: the head must be"):
        combine(parsers(tmp_path, [0, 1], [0, "obj"]), out)


@pytest.mark.parametrize("are_forests", [True, False])
def test_any_heads_give_trees(tmp_path, out, are_forests):
    rng = random.Random(0)
    lengths = [rng.randint(1, 12) for _ in range(60)] + [260]

    def forest(length):
        order, heads = rng.sample(range(1, length + 1), length), [0] * length
        for i, word in enumerate(order):
            heads[word - 1] = rng.choice([0, *order[:i]] if are_forests else range(-1, length + 2))
        return heads

    forms = "ab,c" * 65
    files = [save(tmp_path / f"{i}.conll", *map(forest, lengths), forms=forms) for i in range(4)]
    combine(files, out)
    batch = Batch(list(spacy_lowres.read(out)))
    assert batch.sentences.lengths.tolist() == lengths
    assert ((batch.heads() == 0) == (batch.read("deprel") == "root")).all()
    for span in batch.sentences.spans():
        graph = nx.DiGraph((head, i) for i, head in enumerate(batch.heads()[span].tolist(), 1))
        assert nx.is_arborescence(graph)
        assert graph.out_degree(0) == 1


def test_a_long_sentence_keeps_its_long_arcs(tmp_path, out):
    heads = [450] * 449 + [0]
    combine(parsers(tmp_path, heads, heads, forms="a" * 450), out)
    assert heads_in(out) == heads


def test_everything_else_in_the_first_file_is_kept(tmp_path):
    text = (
        "# sent_id = 7\n# text = del mar.\n"
        "1-2\tdel\t_\t_\t_\t_\t_\t_\t_\tNote=x\n"
        "1\tde\tde\tADP\ts\t_\t{}\t3:case\t_\n"
        "2\tel\tel\tDET\td\tNumType=Card|Number=Sing\t3\tdet\t3:det\tGloss=the\n"
        "2.1\tgran\t_\t_\t_\t_\t_\t_\t3:amod\t_\n"
        "3\tmar\tmar\tNOUN\tn\t_\t0\troot\t0:root\tSpaceAfter=No\n"
        "4\t.\t.\tPUNCT\tf\t_\t3\tpunct\t3:punct\t_\n\n"
    )
    first = tmp_path / "first.conllu"
    first.write_text(text.format("2\tfixed"))
    labels = ["case", "det", "root", "punct"]
    others = parsers(tmp_path, *[[3, 3, 0, 3]] * 2, forms=["de", "el", "mar", "."], labels=labels)
    combine([first, *others], tmp_path / "out.conllu")
    assert (tmp_path / "out.conllu").read_text() == text.format("3\tcase")


def test_the_svm_learns_whom_to_follow_and_is_reused(tmp_path, out, lone_voice):
    files, gold, tuning = lone_voice
    combine(files, out)
    assert heads_in(out) == [2, 0, 1]
    svm, again = tmp_path / "svm.npz", tmp_path / "again.conll"
    options = ["--force", "--tuning", *tuning]
    assert run(*files, "-o", out, "--gold", gold, *options, "--save-svm", svm).exit_code == 0
    assert heads_in(out) == [2, 0, 2]
    assert run(*files, "-o", again, "--svm", svm).exit_code == 0
    assert again.read_bytes() == out.read_bytes()
    with pytest.raises(LowresError, match="fitted for 3 parsers, but 2 files"):
        combine(files[:2], out, svm=svm, force=True)


def test_the_component_gives_the_same_trees(sample, tmp_path, out):
    corpus, test = sample / "train.conllu", sample / "test.conllu"
    nlp = spacy_lowres.train(corpus, "green2012")
    parser = nlp.get_pipe("ensemble_parser")
    parser.overwrite = True
    docs = list(spacy_lowres.read(corpus, nlp.vocab))
    batch = Batch(docs)
    held_out = [docs[i] for i in parser.ensemble.hold_out(batch.words, batch.heads(), seed=0)]
    spacy_lowres.write(held_out, tmp_path / "gold.conllu")
    docs = list(spacy_lowres.read(test, nlp.vocab))

    def outputs(part, docs):
        words = Batch(docs).sentences
        for name, heads in parser.member_heads(docs).items():
            path = tmp_path / f"{name}.{part}.conll"
            blocks = [
                save(path, heads[span], forms=words.forms[span]).read_text(encoding="utf-8")
                for span in words.spans()
            ]
            path.write_text("".join(blocks), encoding="utf-8")
            yield path

    inputs, tuning = list(outputs("test", docs)), list(outputs("tune", held_out))
    combine(inputs, out, gold=tmp_path / "gold.conllu", tuning=tuning)
    assert heads_in(out) == Batch(list(parser.pipe(docs))).heads().tolist()


@pytest.mark.parametrize(
    ("trees", "forms", "first", "other"),
    [
        ([[0, 1], [0, 1, 1]], "abx", "line 6: 'c'", "line 6: 'x'"),
        ([[0, 1], [0, 1]], "abc", "line 6: 'c'", "line 5: the sentence ends after this word"),
        ([[0, 1, 1]], "abc", "line 2: the sentence ends after this word", "line 3: 'c'"),
        ([[0, 1]], "abc", "line 4: 'a'", "line 2: the file ends after this word"),
        ([[0, 1], [0, 1, 1], [0]], "abc", "line 6: the file ends after this word", "line 8: 'a'"),
    ],
)
def test_the_first_difference_is_named(tmp_path, out, trees, forms, first, other):
    files = [save(tmp_path / f"{name}.conll", [0, 1], [0, 1, 1]) for name in "ab"]
    files.append(save(tmp_path / "c.conll", *trees, forms=forms))
    result = run(*files, "-o", out)
    assert result.exit_code == 1
    assert f"{files[0]}, {first}\n  {files[2]}, {other}" in result.output
    assert not out.exists()


def test_words_may_differ_in_unicode_form(tmp_path, out):
    files = [save(tmp_path / f"{i}.conll", [0], forms=[e]) for i, e in enumerate(["e\u0301", "é"])]
    combine(files, out)
    assert column(out, 1) == ["e\u0301"]


def test_bad_arguments(tmp_path, out, lone_voice):
    files, gold, tuning = lone_voice
    (tmp_path / "model.npz").write_bytes(state_to_bytes({"kind": "EnsembleParser"}))
    cases = {
        "at least two": {"inputs": files[:1]},
        "has no heads": {"inputs": [*files, save(tmp_path / "blank.conll", "___")]},
        "the file is empty": {"inputs": [*files, save(tmp_path / "empty.conll")]},
        "give the gold": {"tuning": tuning},
        "3 parsers, but 2 outputs": {"gold": gold, "tuning": tuning[:2]},
        r"gold\.conll, line 5": {"gold": gold, "tuning": files},
        "not both": {"gold": gold, "tuning": tuning, "svm": gold},
        "cannot both be saved": {"gold": gold, "tuning": tuning, "save_svm": out},
        "damaged": {"svm": gold},
        "not an SVM": {"svm": tmp_path / "model.npz"},
        "does not exist": {"svm": tmp_path / "none.npz"},
    }
    for message, arguments in cases.items():
        with pytest.raises(LowresError, match=message):
            combine(**{"inputs": files, "output": out, **arguments})
    assert not out.exists()


def test_inputs_are_protected(out, lone_voice):
    files, gold, tuning = lone_voice
    arguments = [*files, "--gold", gold, *(part for path in tuning for part in ("--tuning", path))]
    for path in (files[0], gold, tuning[1]):
        before = path.read_bytes()
        for targets in (["-o", path], ["-o", out, "--save-svm", path]):
            assert "is also an input" in run(*arguments, *targets).output
        assert path.read_bytes() == before
    assert run(*arguments, "-o", files[0], "--force").exit_code == 0
    assert heads_in(files[0]) == [2, 0, 2]
