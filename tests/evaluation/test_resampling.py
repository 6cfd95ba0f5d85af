from collections import Counter

import pytest

from spacy_lowres import LowresError, Units
from spacy_lowres.evaluation.resampling import GREEN_SPLITS, Sampler, Split


def sampler(corpus, seed=0, **units):
    return Sampler(corpus, Units(**units), seed=seed, format=None, encoding="utf-8")


def lines(items):
    return [item.sentence.lines[0] for item in items]


def test_folds_test_each_sentence_once_and_never_train_on_it(tagged):
    corpus = sampler(tagged)
    folds = corpus.folds(3)
    assert sorted(line for fold in folds for line in lines(fold.test)) == lines(corpus.items)
    assert [len(fold.test) for fold in folds] == [7, 7, 6]
    for fold in folds:
        assert sorted(lines(fold.train + fold.test)) == lines(corpus.items)
    assert lines(sampler(tagged).folds(3)[0].test) == lines(folds[0].test)
    assert lines(sampler(tagged, seed=1).folds(3)[0].test) != lines(folds[0].test)


def test_only_one_kind_is_tested_and_the_others_always_train(tagged, tmp_path):
    other = tmp_path / "lines.tsv"
    other.write_text("a\tN\n\n" * 30, encoding="utf-8")
    settings = {"files": {other: "line"}, "test": "sentence"}
    for more, expected in [
        ({}, {"sentence": 15, "line": 30}),
        ({"train": ["line"]}, {"line": 30}),
        ({"balance": True}, {"sentence": 15, "line": 15}),
        ({"balance": True, "limit": 10}, {"sentence": 5, "line": 5}),
    ]:
        for train, test in sampler([tagged, other], **settings, **more).folds(4):
            assert Counter(item.unit for item in train) == expected
            assert Counter(item.unit for item in test) == {"sentence": 5}


def test_samples_differ_and_can_be_drawn_again(tagged):
    corpus, split = sampler(tagged), Split(50, 20, 30)
    (train, test), seed = corpus.sample(split, 0)
    assert (len(train), len(test), set(train) & set(test)) == (14, 6, set())
    assert corpus.sample(split, 0) == ((train, test), seed)
    assert corpus.sample(split, 1)[0].test != test


def test_the_grid_has_the_papers_splits_and_their_exact_tuning_sizes():
    assert len(set(GREEN_SPLITS)) == 18
    assert {"70-20-10", "90-5-5"} <= set(map(str, GREEN_SPLITS))
    assert {split.test for split in GREEN_SPLITS} == {5, 10, 20, 30}
    for split in GREEN_SPLITS:
        assert int((100 - split.test) * split.tuning_share) == split.tune


@pytest.mark.parametrize("text", ["70-20-20", "80-20", "0-50-50", "80-20-0", "a-b-c"])
def test_a_bad_split_is_refused(text):
    with pytest.raises(LowresError, match="add up to 100"):
        Split.parse(text)


def test_too_small_a_corpus_is_refused(tagged):
    with pytest.raises(LowresError, match="from 2 to the 20"):
        sampler(tagged).folds(21)
    with pytest.raises(LowresError, match="too few for the split 90-9-1"):
        sampler(tagged).sample(Split(90, 9, 1), 0)
