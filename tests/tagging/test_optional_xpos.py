import random

import pytest
import spacy
from spacy.tokens import Doc
from spacy.training import Example

from spacy_lowres import read
from spacy_lowres.documents.corpus import as_examples

WORDS = {
    "bu": ("DET", "Dem", "_"),
    "iyi": ("ADJ", "Adj", "_"),
    "ev": ("NOUN", "Noun", "Case=Nom"),
    "gelen": ("VERB", "Ptcp", "VerbForm=Part"),
    "geldi": ("VERB", "Verb", "VerbForm=Fin"),
}
SCHEDULE = {"@misc": "spacy_lowres.Schedule.v1", "min_steps": 60, "max_steps": 60}
TAGGERS = {"crf_tagger": {}, "fine_tagger": {"schedule": SCHEDULE}}


def corpus(path, has_xpos):
    lines = []
    for sentence in range(40):
        for i, (form, (upos, xpos, feats)) in enumerate(WORDS.items(), 1):
            xpos = xpos if has_xpos(sentence, form) else "_"
            lines.append(f"{i}\t{form}\t_\t{upos}\t{xpos}\t{feats}\t_\t_\t_\t_")
        lines.append("")
    path.write_text("\n".join([*lines, ""]), encoding="utf-8")
    return path


def trained(path, tagger):
    nlp = spacy.blank("xx")
    nlp.add_pipe(tagger, config=TAGGERS[tagger])
    nlp.initialize(lambda: as_examples(read(path, nlp.vocab), nlp.vocab))
    return spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())


def xpos_of(nlp, **given):
    return [token.tag_ for token in nlp(Doc(nlp.vocab, list(WORDS), **given))]


def only_some_kinds(sentence, form):
    return form not in ("ev", "geldi")


@pytest.mark.parametrize("tagger", TAGGERS)
def test_a_kind_of_word_that_has_no_xpos_gets_none(tmp_path, tagger):
    nlp = trained(corpus(tmp_path / "train.conllu", only_some_kinds), tagger)
    assert xpos_of(nlp) == ["Dem", "Adj", "", "Ptcp", ""]
    assert xpos_of(nlp, tags=["", "", "Mine", "", ""])[2] == "Mine"


@pytest.mark.parametrize("blanks", ["scattered", "whole sentences"])
def test_xpos_that_is_half_done_is_completed(tmp_path, blanks):
    chance = random.Random(0)
    rules = {"scattered": lambda *_: chance.random() < 0.3, "whole sentences": lambda i, _: i < 9}
    nlp = trained(corpus(tmp_path / "train.conllu", rules[blanks]), "crf_tagger")
    assert xpos_of(nlp) == [xpos for _, xpos, _ in WORDS.values()]


def test_updates_teach_xpos_to_a_kind_that_had_none(tmp_path):
    nlp = trained(corpus(tmp_path / "train.conllu", only_some_kinds), "fine_tagger")
    gold = list(read(corpus(tmp_path / "more.conllu", lambda *_: True), nlp.vocab))
    optimizer = nlp.resume_training()
    for _ in range(30):
        nlp.update([Example(Doc(nlp.vocab, list(WORDS)), doc) for doc in gold[:4]], sgd=optimizer)
    assert all(xpos_of(nlp))
