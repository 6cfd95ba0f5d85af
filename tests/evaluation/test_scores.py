import json

import pytest
import spacy
from spacy.cli.evaluate import evaluate as spacy_evaluate
from spacy.tokens import Doc
from spacy.training import Example
from udtools import udeval

from spacy_lowres import evaluate, read, write
from spacy_lowres.documents.batch import Batch
from spacy_lowres.documents.corpus import as_examples
from spacy_lowres.documents.records import words_only
from spacy_lowres.evaluation.scores import score_sentences
from spacy_lowres.evaluation.spacy_scorer import score_examples
from spacy_lowres.formats.sentence import Sentence


def test_scores_equal_the_official_scorers(nlp, sample, tmp_path):
    gold, system = sample / "test.conllu", tmp_path / "system.conllu"
    lines = [line.split("\t") for line in gold.read_text(encoding="utf-8").split("\n")]
    blanked = [[*row[:2], *"_" * 7, row[9]] if len(row) == 10 else row for row in lines]
    system.write_text("\n".join(map("\t".join, blanked)), encoding="utf-8")
    write(nlp.pipe(read(system, nlp.vocab)), system)

    official = udeval.evaluate(*(udeval.load_conllu_file(str(path)) for path in (gold, system)))
    ours = evaluate(nlp, gold)

    for name, metric in {"pos_acc": "UPOS", "dep_uas": "UAS", "dep_las": "LAS"}.items():
        assert 0.5 < ours[name] < 1
        assert ours[name] == pytest.approx(official[metric].f1)
    assert ours["unknown_acc"] < ours["fine_acc"] < ours["known_acc"]


def test_blank_gold_is_not_scored_and_subtypes_are_ignored():
    forms = ["a", "b", "c"]
    gold = Sentence(forms, [2, 0, -1], {"upos": ["X", "", "X"], "deprel": ["obl:a", "root", ""]})
    system = Sentence(forms, [2, 0, 1], {"upos": ["X", "X", "Y"], "deprel": ["obl:b", "dep", "x"]})
    expected = {"pos_acc": 0.5, "fine_acc": 0.5, "dep_uas": 1.0, "dep_las": 0.5}
    assert score_sentences([gold], [system]) == expected


def test_lemmas_are_scored_apart_on_known_and_unknown_words():
    forms = ["as", "bs", "cs", "ds", "es", "fs"]
    gold = Sentence(forms, cells={"lemma": ["a", "b", "c", "d", "e", ""]})
    system = Sentence(forms, cells={"lemma": ["a", "bs", "c", "ds", "es", "f"]})
    assert score_sentences([gold], [system], {"as", "bs"}) == pytest.approx(
        {"lemma_acc": 3 / 6, "known_lemma_acc": 1 / 2, "unknown_lemma_acc": 1 / 3}
    )


def test_a_lemmatizer_without_a_tagger_knows_its_words():
    nlp = spacy.blank("xx")
    nlp.add_pipe("lowres_lemmatizer")
    train = Doc(nlp.vocab, words=["went", "dog"], lemmas=["go", "dog"])
    nlp.initialize(lambda: [Example(train, train)])
    gold = Doc(nlp.vocab, words=["went", "cat", "was"], lemmas=["go", "cat", "be"])
    assert evaluate(nlp, [gold]) == pytest.approx(
        {"lemma_acc": 2 / 3, "known_lemma_acc": 1, "unknown_lemma_acc": 1 / 2}
    )


def test_each_label_gets_its_precision_and_recall():
    forms = ["a", "b", "c", "d"]
    gold = {
        "feats": ["Case=Nom|Number=Sing", "Number=Plur", "_", ""],
        "deprel": ["obl:a", "root", "obl", ""],
        "chunk": ["B-NP", "B-VP", "B-NP", "I-NP"],
    }
    system = {
        "feats": ["Case=Nom|Number=Plur", "Number=Plur", "Case=Acc", "Case=Dat"],
        "deprel": ["obl:b", "root", "obl", "obj"],
        "chunk": ["B-NP", "B-VP", "B-NP", "B-NP"],
    }
    found = {}
    sides = [Sentence(forms, [2, 0, 2, -1], gold)], [Sentence(forms, [2, 0, 1, 2], system)]
    score_sentences(*sides, per_label=found)

    def prf(p, r):
        return pytest.approx({"p": p, "r": r, "f": 2 * p * r / (p + r)})

    assert found["morph_per_feat"] == {"Case": prf(1 / 2, 1), "Number": prf(1 / 2, 1 / 2)}
    assert (found["morph_micro_p"], found["morph_micro_r"]) == (2 / 4, 2 / 3)
    assert found["dep_las_per_type"] == {"obl": prf(1 / 2, 1 / 2), "root": prf(1, 1)}
    assert found["chunk_per_type"] == {"NP": prf(1 / 3, 1 / 2), "VP": prf(1, 1)}


@pytest.fixture(scope="module")
def papers(saved):
    """Two taggers, a corrector, a chunker and a parser."""
    return spacy.load(saved / "papers")


def test_spacy_evaluate_prints_tokens_sentences_and_labels(saved, sample, tmp_path, capsys):
    write(read(sample / "test.conllu"), tmp_path / "test.spacy")
    model = str(saved / "format2" / "neural")
    found = spacy_evaluate(model, tmp_path / "test.spacy", silent=False, spans_key="chunks")
    printed = capsys.readouterr().out
    for title in ("TOK", "SENT F", "MORPH (per feat)", "LAS (per type)", "nsubj"):
        assert title in printed
    assert all(0.5 < found[key] <= 1 for key in ("token_acc", "token_f", "sents_p", "sents_f"))


def test_sentences_are_scored_only_where_the_gold_has_them(papers):
    def example(predicted, gold):
        docs = (Doc(papers.vocab, list("abcd"), sent_starts=own) for own in (predicted, gold))
        return Example(*docs)

    unsplit = example([1, 1, 1, 1], None)
    assert "sents_f" not in score_examples([unsplit])
    found = score_examples([unsplit, example([1, -1, 1, 1], [1, -1, 1, -1])])
    assert (found["sents_p"], found["sents_r"], found["sents_f"]) == (1 / 3, 1 / 2, 2 / 5)


def test_all_components_share_one_scoring_until_a_doc_changes(papers, sample, monkeypatch):
    calls = []
    monkeypatch.setattr(
        "spacy_lowres.evaluation.spacy_scorer.score_sentences",
        lambda *sides, **how: calls.append(1) or score_sentences(*sides, **how),
    )
    examples = list(as_examples(read(sample / "test.conllu", papers.vocab), papers.vocab))
    found = papers.evaluate(examples)
    assert len(calls) == 1
    assert found["dep_las"] == evaluate(papers, sample / "test.conllu")["dep_las"]

    examples = [Example(example.reference.copy(), example.reference) for example in examples]
    assert score_examples(examples)["pos_acc"] == 1
    examples[-1].predicted[0].pos_ = "SYM"
    assert score_examples(examples)["pos_acc"] < 1


@pytest.mark.parametrize("raw_text", [False, True])
def test_parts_score_as_the_pipeline_does_without_the_others(papers, saved, sample, raw_text):
    gold = sample / "test.conllu"

    def only(*names):
        return evaluate(spacy.load(saved / "papers", enable=names), gold, raw_text=raw_text)

    found = evaluate(papers, gold, raw_text=raw_text, parts=True)
    whole = evaluate(papers, gold, raw_text=raw_text)
    assert found.items() > whole.items()
    assert found["coarse_tagger/alone/pos_acc"] == only("coarse_tagger")["pos_acc"]
    assert found["crf_tagger/alone/fine_acc"] == only("crf_tagger")["fine_acc"]
    assert found["crf_tagger/combined/fine_acc"] == only("coarse_tagger", "crf_tagger")["fine_acc"]
    assert found["tbl_corrector/combined/fine_acc"] == whole["fine_acc"]
    assert found["ensemble_parser/vote/dep_uas"] == whole["dep_uas"]
    assert not any(key.startswith(("tbl_corrector/alone", "coarse_tagger/comb")) for key in found)


def test_a_members_score_is_the_share_of_its_heads_that_are_right(papers, sample):
    gold = list(read(sample / "test.conllu", papers.vocab))
    found = evaluate(papers, gold, parts=True)
    docs = list(papers.pipe(words_only(doc, papers.vocab) for doc in gold))
    members = papers.get_pipe("ensemble_parser").member_heads(docs)
    assert len(members) > 1
    for name, heads in members.items():
        right = (heads == Batch(gold).heads()).mean()
        assert found[f"ensemble_parser/member {name}/dep_uas"] == pytest.approx(right)


def test_the_command_prints_the_parts_and_replaces_its_own_report(run, saved, sample, tmp_path):
    arguments = saved / "papers", sample / "test.conllu", "--parts", "--json", tmp_path / "s.json"
    for _ in range(2):
        result = run("evaluate", *arguments)
        assert result.exit_code == 0, result.output
    vote = json.loads((tmp_path / "s.json").read_text("utf-8"))["ensemble_parser/vote/dep_uas"]
    assert result.output.splitlines()[-1].split() == [
        "ensemble_parser",
        "vote",
        f"{100 * vote:.2f}",
    ]


def test_a_tagger_of_upos_alone_gets_no_score_for_the_fine_tag(nlp, sample):
    scores = evaluate(nlp, sample / "test.conllu", parts=True)
    assert {"coarse_tagger/alone/pos_acc", "fine_tagger/alone/fine_acc"} < scores.keys()
    assert "coarse_tagger/alone/fine_acc" not in scores
