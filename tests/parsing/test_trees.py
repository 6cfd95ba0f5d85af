"""Every parser gives one tree a sentence around the given heads, whatever it has learned."""

import os

import networkx as nx
import numpy as np
import pytest
import spacy
from spacy.tokens import Doc

from spacy_lowres import read
from spacy_lowres.documents.corpus import as_examples
from spacy_lowres.parsing.malt_java import JAR_VARIABLE
from spacy_lowres.parsing.transitions import SYSTEMS

FORMS = ["a", "bb", "Cc", ".", ",", "9", "é"]
SCHEDULE = {"@misc": "spacy_lowres.Schedule.v1", "min_steps": 5, "max_steps": 5}
PARSERS = [
    *(([member], "Vote") for member in ("biaffine", "graph", *SYSTEMS)),
    *((["planar", "stacklazy", "nivreeager"], name) for name in ("Vote", "AgreementSVM")),
    (["biaffine", "graph", "2planar"], "ArcSVM"),
    *((["reviser", member], "ArcSVM") for member in ("biaffine", "planar")),
    pytest.param(
        ["malt:planar"],
        "Vote",
        marks=pytest.mark.skipif(not os.environ.get(JAR_VARIABLE), reason="needs MaltParser"),
    ),
]


def random_heads(rng, n):
    """Any tree, so most have crossing arcs."""
    order = rng.permutation(n) + 1
    heads = {word: rng.choice(order[:i]) if i else 0 for i, word in enumerate(order)}
    return [int(heads[word]) for word in range(1, n + 1)]


def save(path, rng, trees):
    lines = []
    for heads in trees:
        for i, head in enumerate(heads, 1):
            form, tag = rng.choice(FORMS), rng.choice(["NOUN", "VERB", "PUNCT"])
            label = {None: "_", 0: "root"}.get(head) or rng.choice(["x", "y"])
            lines.append(
                f"{i}\t{form}\t_\t{tag}\t_\t_\t{'_' if head is None else head}\t{label}\t_\t_"
            )
        lines.append("")
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def assert_tree(sentence):
    arcs = [(-1 if token.head == token else token.head.i, token.i) for token in sentence]
    assert nx.is_arborescence(nx.DiGraph(arcs))
    assert [token.dep_ for token in sentence if token.head == token] == ["ROOT"]
    assert all(
        token.dep_ in ("x", "y") for token in sentence if token.head != token and not token.is_space
    )


@pytest.mark.parametrize(("members", "combiner"), PARSERS, ids=str)
def test_random_sentences_get_trees(members, combiner, tmp_path):
    rng = np.random.default_rng(0)
    trees = [random_heads(rng, n) for n in rng.integers(1, 12, 20)]
    nlp = spacy.blank("xx")
    config = {"combiner": {"@misc": f"spacy_lowres.{combiner}.v1"}, "schedule": SCHEDULE}
    nlp.add_pipe("ensemble_parser", config=config | {"members": members})
    corpus = list(read(save(tmp_path / "train.conllu", rng, trees), nlp.vocab))
    nlp.initialize(lambda: as_examples(corpus, nlp.vocab))

    partial = [
        [head if rng.random() < share else None for head in random_heads(rng, n)]
        for n in [*rng.integers(1, 25, 40), 230]
        for share in (0, 0.3, 0.9)
    ]
    docs = nlp.pipe(read(save(tmp_path / "partial.conllu", rng, partial), nlp.vocab))
    for doc, given in zip(docs, partial, strict=True):
        assert_tree(doc)
        heads = [0 if token.head == token else token.head.i + 1 for token in doc]
        assert all(own in (None, head) for own, head in zip(given, heads, strict=True))

    for _ in range(10):
        words = rng.choice([*FORMS, "unseen", "\n", "  "], 40).tolist()
        starts = [word.strip() != "" and bool(rng.random() < 0.2) for word in words]
        doc = nlp(Doc(nlp.vocab, words=["a", *words], sent_starts=[True, *starts]))
        assert [sentence.start for sentence in doc.sents] == [0, *np.flatnonzero(starts) + 1]
        for sentence in doc.sents:
            assert_tree(sentence)
