import unicodedata

import networkx as nx
import numpy as np
import pytest
import spacy
from spacy.tokens import Doc

from spacy_lowres import LowresError, evaluate, read, write
from spacy_lowres.core.words import MAX_WINDOW
from spacy_lowres.documents.corpus import as_examples
from spacy_lowres.parsing.member import Member, Proposal
from spacy_lowres.parsing.transitions import SYSTEMS


def trained(path, **config):
    nlp = spacy.blank("xx")
    nlp.add_pipe("ensemble_parser", config=config)
    nlp.initialize(lambda: as_examples(read(path, nlp.vocab), nlp.vocab))
    return nlp


def rows_of(path):
    lines = path.read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines if line.split("\t")[0].isdigit()]


def edited(source, target, edit):
    lines = [line.split("\t") for line in source.read_text(encoding="utf-8").split("\n")]
    for row in lines:
        if row[0].isdigit():
            edit(row)
    target.write_text("\n".join(map("\t".join, lines)), encoding="utf-8")
    return target


def assert_one_tree(doc):
    arcs = [(-1 if token.head == token else token.head.i, token.i) for token in doc]
    assert nx.is_arborescence(nx.DiGraph(arcs))
    assert [token.dep_ for token in doc if token.head == token] == ["ROOT"]
    assert len(list(doc.sents)) == 1


@pytest.mark.parametrize("member", [*SYSTEMS, "graph"])
def test_each_member_parses_alone(sample, member):
    nlp = trained(sample / "train.conllu", members=[member], train_tags="gold")
    assert evaluate(nlp, sample / "train.conllu")["dep_las"] > 0.85
    assert evaluate(nlp, sample / "test.conllu")["dep_las"] > 0.5
    for doc in read(sample / "test.conllu"):
        assert_one_tree(nlp(Doc(nlp.vocab, words=[token.text for token in doc])))


def test_the_network_parses_alone_with_a_private_encoder(sample):
    schedule = {"@misc": "spacy_lowres.Schedule.v1", "min_steps": 150, "max_steps": 150}
    nlp = trained(sample / "train.conllu", members=["biaffine"], schedule=schedule)
    assert evaluate(nlp, sample / "test.conllu")["dep_las"] > 0.5


def test_crossing_arcs_are_learned(tmp_path):
    heads = [3, 4, 0, 3]
    rows = [f"{i}\t{'abcd'[i - 1]}\t_\tX\t_\t_\t{h}\tdep\t_\t_\n" for i, h in enumerate(heads, 1)]
    (tmp_path / "train.conllu").write_text(("".join(rows) + "\n") * 10, encoding="utf-8")
    nlp = trained(tmp_path / "train.conllu", members=["graph", "stacklazy", "2planar"])
    assert [token.head.i for token in nlp("a b c d")] == [2, 3, 2, 2]


def test_unlabelled_trees_train(sample, tmp_path):
    corpus = edited(
        sample / "train.conllu", tmp_path / "t.conllu", lambda row: row.__setitem__(7, "_")
    )
    from_blanks = trained(corpus, members=["graph"])
    by_setting = trained(sample / "train.conllu", members=["graph"], labelled=False)
    for nlp in (from_blanks, by_setting):
        assert nlp.get_pipe("ensemble_parser").labels == ("ROOT", "dep")
        assert evaluate(nlp, corpus)["dep_uas"] > 0.9


def test_further_roots_are_learned_and_written_as_roots(sample, tmp_path):
    def raise_full_stops(row):
        row[6] = "0" if row[1] == "." else row[6]

    nlp = trained(
        edited(sample / "train.conllu", tmp_path / "t.conllu", raise_full_stops), members=["graph"]
    )
    doc = nlp("Ibu membeli ikan .")
    assert_one_tree(doc)
    write([doc], tmp_path / "out.conllu")
    rows = rows_of(tmp_path / "out.conllu")
    assert [rows[1][6:8], rows[3][6:8]] == [["0", "root"], ["0", "punct"]]


def test_given_cells_are_kept_and_the_rest_makes_one_tree(nlp, sample, tmp_path):
    random = np.random.default_rng(0)

    def blank_most(row):
        row[3:8] = [cell if random.random() < 0.3 else "_" for cell in row[3:8]]

    partial = edited(sample / "test.conllu", tmp_path / "partial.conllu", blank_most)
    docs = list(nlp.pipe(read(partial, nlp.vocab)))
    write(docs, tmp_path / "out.conllu")
    for before, after in zip(rows_of(partial), rows_of(tmp_path / "out.conllu"), strict=True):
        assert all(cell in ("_", new) for cell, new in zip(before, after, strict=True))
        assert "_" not in (after[3], after[6], after[7])
    for doc in docs:
        assert_one_tree(doc)


def test_a_very_long_sentence_is_one_tree_around_its_given_heads(nlp, tmp_path):
    n = 3 * MAX_WINDOW
    given = {1: n, n - 1: 2, n // 2: 0}
    forms = ["Ibu", "membeli", "ikan"] * MAX_WINDOW
    rows = [f"{i}\t{w}\t_\t_\t_\t_\t{given.get(i, '_')}\t_\t_\t_\n" for i, w in enumerate(forms, 1)]
    (tmp_path / "long.conllu").write_text("".join(rows), encoding="utf-8")
    doc = nlp(next(read(tmp_path / "long.conllu", nlp.vocab)))
    assert_one_tree(doc)
    assert (doc[0].head.i, doc[-2].head.i, doc[n // 2 - 1].dep_) == (n - 1, 1, "ROOT")


def test_given_sentence_boundaries_are_kept(nlp):
    words = ["Ibu", "membeli", "ikan", "di", "pasar", "."]
    doc = nlp(Doc(nlp.vocab, words=words, sent_starts=[True, False, False, False, True, False]))
    assert [len(sentence) for sentence in doc.sents] == [4, 2]


def test_whitespace_and_normalization_disturb_nothing(nlp):
    def analyse(words):
        starts = [True] + [False] * (len(words) - 1)
        doc = nlp(Doc(nlp.vocab, words=words, sent_starts=starts))
        assert_one_tree(doc)
        return [(t.pos_, t.dep_, t.head.pos_, t._.lowres_head_prob) for t in doc if not t.is_space]

    decomposed = unicodedata.normalize("NFD", "saté")
    assert analyse(["\n", "Ibu", " ", "membeli", decomposed, "\n"]) == analyse(
        ["Ibu", "membeli", "saté"]
    )
    assert [len(doc) for doc in nlp.pipe(["", " ", ""])] == [0, 1, 0]


class Chain(Member):
    """Hangs each word from the one before, and notes the tags that it was trained on."""

    def fit(self, treebank, *, seed):
        self.tags = treebank.sentences.tags

    def parse(self, sentences):
        return Proposal(sentences.words.positions)


@pytest.mark.parametrize(
    ("train_tags", "copies"), [("gold", [1]), ("predicted", [0]), ("both", [0, 1])]
)
def test_a_users_member_is_trained_on_the_tags_asked_for(sample, train_tags, copies):
    spacy.registry.misc.register("tests.Chain.v1", func=lambda: Chain())
    members = {"chain": {"@misc": "tests.Chain.v1"}}
    nlp = trained(sample / "test.conllu", members=members, train_tags=train_tags)
    gold = [row[3] for row in rows_of(sample / "test.conllu")]
    seen = nlp.get_pipe("ensemble_parser").ensemble.members[0].tags.reshape(-1, len(gold))
    assert (seen == np.array(gold)).all(1).tolist() == copies
    assert [token.head.i for token in nlp("a b c")] == [0, 0, 1]


@pytest.mark.parametrize(("train_tags", "tags_count"), [("predicted", True), ("gold", False)])
def test_given_cells_raise_the_probabilities_of_their_own_sentence(
    sample, tmp_path, train_tags, tags_count
):
    # This member's scores are the same whatever is given.
    spacy.registry.misc.register("tests.Chain.v1", func=lambda: Chain())
    members = {"chain": {"@misc": "tests.Chain.v1"}}
    nlp = trained(sample / "test.conllu", members=members, train_tags=train_tags)

    def last_probs(*sentences):
        text = "".join(
            f"1\ta\t_\t{tag}\t_\t_\t_\t_\t_\t_\n"
            f"2\tb\t_\t{other_tag}\t_\t_\t{head}\t_\t_\t_\n"
            "3\tc\t_\t_\t_\t_\t_\t_\t_\t_\n\n"
            for tag, other_tag, head in sentences
        )
        (tmp_path / "given.conllu").write_text(text, encoding="utf-8")
        docs = nlp.pipe(read(tmp_path / "given.conllu", nlp.vocab))
        return np.array([(doc[-1]._.lowres_head_prob, doc[-1]._.lowres_dep_prob) for doc in docs])

    alone, one_tag, two_tags, head = last_probs(
        ("_", "_", "_"), ("NOUN", "_", "_"), ("NOUN", "VERB", "_"), ("_", "_", "1")
    )
    assert (last_probs(("_", "_", "_")) == alone).all()
    assert (np.sign([one_tag - alone, two_tags - one_tag]) == tags_count).all()
    assert (head > alone).all()


def test_a_reviser_improves_on_its_draft(sample):
    nlp = trained(sample / "train.conllu", members=["reviser", "planar"], train_tags="gold")
    heads = nlp.get_pipe("ensemble_parser").member_heads(list(read(sample / "test.conllu")))
    gold = [int(row[6]) for row in rows_of(sample / "test.conllu")]
    assert (heads["reviser"] == gold).mean() > (heads["planar"] == gold).mean()


def test_a_reviser_alone_is_refused():
    with pytest.raises(LowresError, match="not a reviser"):
        spacy.blank("xx").add_pipe("ensemble_parser", config={"members": ["reviser"]})


def test_an_unknown_member_is_refused():
    with pytest.raises(LowresError, match="nivreeager"):
        spacy.blank("xx").add_pipe("ensemble_parser", config={"members": ["nivre"]})


def test_given_labels_decide_the_root(nlp, sample, tmp_path):
    def keep_only_inner_labels(row):
        row[6:8] = "_", "_" if row[7] == "root" else row[7]

    partial = edited(sample / "test.conllu", tmp_path / "partial.conllu", keep_only_inner_labels)
    write(nlp.pipe(read(partial, nlp.vocab)), tmp_path / "out.conllu")
    gold, parsed = rows_of(sample / "test.conllu"), rows_of(tmp_path / "out.conllu")
    assert [row[6] == "0" for row in parsed] == [row[6] == "0" for row in gold]


def test_a_label_set_on_a_token_does_not_make_it_the_root(nlp):
    doc = nlp.make_doc("Ibu membeli ikan. Ayah tidur.")
    doc[0].dep_ = "obj"
    doc = nlp(doc)
    assert (doc[0].dep_, doc[0].head.i, len(list(doc.sents))) == ("obj", 1, 2)
