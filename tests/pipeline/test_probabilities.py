"""Each probability is the chance that its own cell is right."""

import random
import re

import numpy as np
import pytest
import spacy
from spacy.tokens import Doc

from spacy_lowres import annotate, read
from spacy_lowres.annotation.analyses import analyses_of
from spacy_lowres.documents.corpus import as_examples

STEPS = {"@misc": "spacy_lowres.Schedule.v1", "min_steps": 60, "max_steps": 60}
TAGGERS = {"crf_tagger": {}, "fine_tagger": {"schedule": STEPS}}


def trained(path, text, **components):
    path.write_text(text, encoding="utf-8")
    nlp = spacy.blank("xx")
    for name, config in components.items():
        nlp.add_pipe(name, config=config)
    nlp.initialize(lambda: as_examples(read(path, nlp.vocab), nlp.vocab))
    return spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())


def coin_tosses(*kinds):
    """600 pairs of a new word and one of `kinds`, which nothing about the word gives away."""
    chance = random.Random(0)
    return [("".join(chance.choices("aeiklmnst", k=5)), chance.choice(kinds)) for _ in range(600)]


def mean_probs(nlp, words, **given):
    docs = nlp.pipe(Doc(nlp.vocab, words=[word], **given) for word in words)
    probs = [analysis.probs for analysis in analyses_of(docs)]
    return {column: np.mean([own[column] for own in probs]) for column in probs[0]}


@pytest.mark.parametrize("name", TAGGERS)
def test_xpos_and_feats_have_their_own_chances(tmp_path, name):
    """UPOS is a toss of a coin. It settles XPOS, and makes no difference to FEATS."""
    pairs = coin_tosses("NOUN\tN", "VERB\tV")
    text = "".join(f"1\t{word}\t_\t{tags}\tCase=Nom\t_\t_\t_\t_\n\n" for word, tags in pairs[:500])
    nlp = trained(tmp_path / "train.conllu", text, **{name: TAGGERS[name]})
    unseen = [word for word, _ in pairs[500:]]
    probs = mean_probs(nlp, unseen)
    assert probs["upos"] == pytest.approx(0.5, abs=0.15)
    assert probs["xpos"] == pytest.approx(probs["upos"], abs=0.01)
    assert probs["feats"] > 0.98
    assert mean_probs(nlp, unseen, pos=["NOUN"])["xpos"] > 0.98


@pytest.mark.parametrize("name", TAGGERS)
def test_a_model_of_one_tag_marks_both_columns_alike(tmp_path, name):
    pairs = coin_tosses("NOUN", "VERB")
    text = "".join(f"{word}\t{tag}\n\n" for word, tag in pairs[:50])
    nlp = trained(tmp_path / "train.tsv", text, **{name: TAGGERS[name]})
    doc = nlp(" ".join(word for word, _ in pairs[40:60]))
    assert all(own.probs["upos"] == own.probs["xpos"] for own in analyses_of([doc]))
    annotate(nlp, [nlp.make_doc(doc.text)], tmp_path / "out.conllu", mark=True)
    marks = re.findall(r"upos:([\d.]+),xpos:([\d.]+)", (tmp_path / "out.conllu").read_text("utf-8"))
    assert len(marks) == 20
    assert all(upos == xpos for upos, xpos in marks)


@pytest.mark.parametrize(
    "settings",
    [{}, {"model": {"@architectures": "spacy_lowres.TagHead.v1"}, "schedule": STEPS}],
    ids=["crf", "with a network"],
)
def test_chunks_are_less_sure_where_their_tags_are_guesses(tmp_path, settings):
    pairs = coin_tosses("n\tB-NP", "v\tB-VG")
    text = "".join(f"{word}\t{cells}\n\n" for word, cells in pairs[:500])
    nlp = trained(tmp_path / "train.tsv", text, crf_chunker={"train_tags": "gold", **settings})
    unseen = [word for word, _ in pairs[500:]]
    assert mean_probs(nlp, unseen)["chunk"] < 0.8
    assert mean_probs(nlp, unseen, tags=["n"])["chunk"] > 0.9


def test_the_whole_tag_is_less_sure_than_either_of_its_cells(tmp_path):
    pairs = coin_tosses(*(f"{tag}\t_\tCase={c}" for tag in ("NOUN", "ADJ") for c in ("Nom", "Acc")))
    text = "".join(f"1\t{word}\t_\t{tags}\t_\t_\t_\t_\n\n" for word, tags in pairs[:500])
    nlp = trained(tmp_path / "train.conllu", text, fine_tagger=TAGGERS["fine_tagger"])
    unseen = [word for word, _ in pairs[500:]]
    whole = np.mean([doc[0]._.lowres_tag_prob for doc in nlp.pipe(unseen)])
    assert whole < min(mean_probs(nlp, unseen).values()) - 0.1
    doc = nlp(unseen[0])
    feats = next(analyses_of([doc])).probs["feats"]
    doc[0].pos_ = "VERB"
    assert [doc[0]._.lowres_tag_prob] == feats
