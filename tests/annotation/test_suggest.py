from pathlib import Path

import pytest

from spacy_lowres import LowresError, read, suggest
from spacy_lowres.annotation.analyses import Analysis
from spacy_lowres.annotation.selection import STRATEGIES, Shortlist
from spacy_lowres.formats.sentence import Sentence, multiword_row


def ranking(strategy, doubts, size=100, seed=0):
    shortlist = Shortlist(strategy, size, seed=seed)
    for text, doubt in doubts.items():
        forms = text.split()
        shortlist.offer(Analysis(Sentence(forms), {"head": [1 - doubt] * len(forms)}))
    return [" ".join(analysis.sentence.forms) for analysis in shortlist.ranked()]


def test_each_strategy_has_its_own_order():
    doubts = {"a b c": 0.9, "c b a": 0.8, "d e f": 0.7, "x y z": 0.5}
    doubts |= {f"x y z {i}": 0.01 for i in range(20)}
    assert ranking("uncertain", doubts)[:4] == ["a b c", "c b a", "d e f", "x y z"]
    assert ranking("diverse", doubts)[:4] == ["a b c", "d e f", "x y z", "c b a"]
    assert ranking("common", doubts)[:2] == ["x y z", "a b c"]
    assert ranking("random", doubts) == ranking("random", dict(reversed(doubts.items())))
    assert ranking("random", doubts) != ranking("random", doubts, seed=1)


def test_a_short_list_keeps_the_best_of_a_long_stream():
    doubts = {f"w{i}": i * 37 % 100 / 100 for i in range(100)}
    assert ranking("uncertain", doubts, size=4) == ranking("uncertain", doubts)[:4]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_copies_and_finished_sentences_are_not_picked(nlp, conllu, strategy):
    pool = conllu(
        "pool.conllu",
        *("Ibu pergi", "ibu pergi", "Kami makan", "Dia tidur", "Ayah/NOUN datang/VERB"),
        "Kami/PRON/2/nsubj makan/VERB/0/root",
    )
    text = pool.read_text(encoding="utf-8").replace("PRON\t_\t_", "PRON\t_\tPerson=1")
    pool.write_text(text.replace("VERB\t_\t_\t0", "VERB\t_\tVoice=Act\t0"), encoding="utf-8")
    picks = suggest(nlp, pool, exclude=conllu("done.conllu", "Dia tidur"), strategy=strategy)
    assert sorted(doc.text for doc in picks) == ["Ayah datang", "Ibu pergi"]
    assert all(token.pos_ and token._.lowres_head_prob < 1 for doc in picks for token in doc)


def test_limits_on_sentences_and_words(nlp, sample):
    pool = [nlp.make_doc(doc.text) for doc in read(sample / "test.conllu")]
    assert len(suggest(nlp, pool, 7)) == 7
    assert 55 < sum(map(len, suggest(nlp, pool, words=60))) <= 60
    with pytest.raises(LowresError, match="1 or more"):
        suggest(nlp, pool, 0)
    with pytest.raises(LowresError, match="Nothing is left"):
        suggest(nlp, sample / "test.conllu")


def test_the_command_never_replaces_earlier_picks(run, model_folder, sample, tmp_path):
    pool, picks = tmp_path / "pool.txt", tmp_path / "picks.conllu"
    pool.write_text("\n".join(doc.text for doc in read(sample / "test.conllu")), encoding="utf-8")
    command = "suggest", model_folder, pool, "--format", "lines", "-n", 5, "-o"
    assert run(*command, picks).exit_code == 0
    first = picks.read_text(encoding="utf-8")
    assert (first.count("# text"), "Predicted=" in first) == (5, True)
    assert "--force" in run(*command, picks).output
    assert "also an input" in run(*command, pool).output
    assert run(*command, tmp_path / "next.xlsx", "--exclude", picks).exit_code == 0
    assert len({doc.text for path in (picks, tmp_path / "next.xlsx") for doc in read(path)}) == 10


def test_a_sentence_is_excluded_by_a_copy_that_lost_its_multiword_token():
    whole = Sentence(["de", "el"], multiwords=[multiword_row("del", 0, 1, space_after=True)])
    shortlist = Shortlist("common", 5, seed=0)
    for sentence in (whole, Sentence(["Del"]), Sentence(["otro"])):
        sentence.cells["upos"] = ["X"] * len(sentence)
        shortlist.offer(Analysis(sentence, {"upos": [0.5] * len(sentence)}))
    assert len(list(shortlist.ranked())) == 2
    shortlist.exclude(Sentence(["de", "el"]))
    assert [pick.sentence.forms for pick in shortlist.ranked()] == [["otro"]]


def test_picks_keep_the_pools_layout(run, model_folder, tmp_path):
    pool = tmp_path / "pool.tsv"
    pool.write_text("word\ttag\tnote\nIbu\t\tx\n\nAyah\t\tx\n", encoding="utf-8")
    assert run("suggest", model_folder, pool, "-n", 1, "-o", tmp_path / "a.tsv").exit_code == 0
    header, row = (tmp_path / "a.tsv").read_text(encoding="utf-8").strip().splitlines()
    assert (header.split("\t")[2], row.split("\t")[2]) == ("note", "x")


@pytest.mark.parametrize(
    ("name", "options", "is_marked"),
    [("x.conllu", [], True), ("x.conllu", ["--no-mark"], False), ("x.sfm", [], False)],
)
def test_picks_are_marked_wherever_the_format_can(run, small_folder, name, options, is_marked):
    result = run("suggest", "model", "story.txt", "-o", name, *options)
    assert result.exit_code == 0
    assert "MISC" not in result.output
    assert ("Predicted=" in Path(name).read_text("utf-8")) == is_marked
