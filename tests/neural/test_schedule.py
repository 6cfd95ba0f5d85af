from collections import Counter

import pytest

from spacy_lowres import LowresError
from spacy_lowres.neural.schedule import (
    CORPUS,
    DONOR,
    LANGUAGE_MODEL,
    PARTIAL,
    RAW,
    TAUGHT,
    Schedule,
    plan_steps,
)


def plan(sizes, scale=1, **settings):
    nothing = dict.fromkeys((PARTIAL, DONOR, RAW, TAUGHT, LANGUAGE_MODEL), 0)
    return plan_steps(Schedule(**settings), {CORPUS: 2000, **nothing, **sizes}, scale=scale)


def test_many_tagged_sentences_do_not_crowd_out_a_few_trees():
    alone, mixed = (Counter(step.source for step in plan({PARTIAL: n})) for n in (0, 10**6))
    assert mixed[CORPUS] == alone[CORPUS] >= mixed[PARTIAL] / 2 > 0


def test_a_donor_has_its_share_of_each_stage():
    steps = plan({DONOR: 30_000}, donor_shares=(0.8, 0.25))
    for is_early, share in ((True, 0.8), (False, 0.25)):
        sources = [step.source for step in steps if (step.time < 0) == is_early]
        assert sources.count(DONOR) / len(sources) == pytest.approx(share, abs=0.01)


def test_pretraining_alone_keeps_the_corpora_apart():
    steps = plan({DONOR: 30_000}, donor_shares=(1, 0))
    assert {(step.time < 0, step.source) for step in steps} == {(True, DONOR), (False, CORPUS)}


def test_language_modelling_comes_first_and_self_training_later():
    steps = plan({RAW: 9000, LANGUAGE_MODEL: 11_000}, language_model_epochs=2)
    assert max(step.time for step in steps if step.source == LANGUAGE_MODEL) < 0
    assert min(step.time for step in steps if step.source == RAW) == 0


def test_impossible_shares_are_refused():
    with pytest.raises(LowresError, match="raw_share"):
        Schedule(raw_share=1)


def test_tuning_is_spread_over_the_corpus_s_own_updates():
    steps = plan({DONOR: 30_000}, tuning_steps=100)
    tuning = [step for step in steps if step.tunes]
    assert len(tuning) == 100
    assert {step.source for step in tuning} == {CORPUS}
    assert (tuning[0].time, round(tuning[-1].time, 2)) == (0, 0.85)


def test_a_teacher_s_text_is_learned_to_the_end_beside_the_corpus():
    steps = plan({TAUGHT: 30_000}, distillation_epochs=20, epochs=30)
    assert Counter(step.source for step in steps) == {TAUGHT: 2000, CORPUS: 200}
    assert steps[-1].source == TAUGHT
