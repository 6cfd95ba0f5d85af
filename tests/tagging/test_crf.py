import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import pycrfsuite
import pytest
import sklearn_crfsuite
from scipy.special import softmax

from spacy_lowres.core.words import Words, strings
from spacy_lowres.formats.registry import read_sentences
from spacy_lowres.tagging import viterbi
from spacy_lowres.tagging.attributes import AttributeIndex
from spacy_lowres.tagging.crf import CRF, atomic_parts
from spacy_lowres.tagging.crfsuite import read_weights, train_crfsuite
from spacy_lowres.tagging.factors import factorize
from spacy_lowres.tagging.features import AvineshFeatures, RichFeatures, SteimelFeatures
from spacy_lowres.tagging.tagset import Tags, Tagset


def load(path):
    sentences = list(read_sentences(path, {}))
    columns = (strings(c for s in sentences for c in s.cells[name]) for name in Tags._fields)
    return Words.from_sentences([s.forms for s in sentences]), Tags(*columns)


@pytest.fixture(scope="module")
def corpus(sample):
    words, tags = load(sample / "train.conllu")
    tagset = Tagset.from_corpus(tags)
    return words, tagset.fine_options(tags).labels(), tagset


@pytest.fixture(scope="module")
def unseen(sample):
    return load(sample / "test.conllu")


@pytest.mark.parametrize("features", [SteimelFeatures(), AvineshFeatures(), RichFeatures()])
def test_paths_and_marginals_equal_crfsuites(corpus, unseen, features):
    words, labels, tagset = corpus
    ours = CRF(features, iterations=20, candidates=len(tagset), max_cost=0)
    ours.fit(words, labels, tagset.parts, seed=0)
    index = AttributeIndex(features)
    items = index.learn(words, None).of_words()
    theirs = sklearn_crfsuite.CRF(all_possible_transitions=True, **ours.settings)
    theirs.fit([items[s] for s in words.spans()], [labels[s].astype(str) for s in words.spans()])

    words = unseen[0]
    items = index.look_up(words, None).of_words()
    best, probabilities = ours.decode(words)
    for span in words.spans():
        assert best[span].astype(str).tolist() == theirs.predict_single(items[span])
        marginals = theirs.predict_marginals_single(items[span])
        expected = [[word[str(label)] for label in range(len(tagset))] for word in marginals]
        np.testing.assert_allclose(probabilities[span], expected, atol=1e-3)


def test_reads_a_perceptrons_weights_as_crfsuite_reports_them():
    crf = sklearn_crfsuite.CRF(algorithm="ap", max_iterations=5)
    crf.fit([[["7", "3"], ["5"]], [["5"], ["3"], ["7"]]], [["2", "0"], ["0", "1", "2"]])
    weights = read_weights(Path(crf.modelfile.name).read_bytes(), 3)
    triples = zip(weights.attributes, weights.labels, weights.values, strict=True)
    states = {(str(attribute), str(label)): value for attribute, label, value in triples}
    assert states == pytest.approx(crf.state_features_, abs=1e-5)
    for (before, after), value in crf.transition_features_.items():
        assert weights.transitions[int(before), int(after)] == pytest.approx(value, abs=1e-5)


def test_decoder_agrees_with_enumeration_under_constraints():
    random = np.random.default_rng(0)
    for length in (1, 2, 5):
        emissions = random.normal(size=(length, 4)).astype(np.float32)
        emissions[0, 1:3] = -np.inf
        transitions = random.normal(size=(4, 4)).astype(np.float32)
        paths = np.array(list(product(range(4), repeat=length)))
        scores = emissions[np.arange(length), paths].sum(1)
        scores += transitions[paths[:, :-1], paths[:, 1:]].sum(1)

        best, marginals = viterbi.decode(emissions, transitions, np.array([0, length]), 4, 1e9)

        assert best.tolist() == paths[scores.argmax()].tolist()
        expected = np.einsum("p,ptl->tl", softmax(scores), np.eye(4)[paths])
        np.testing.assert_allclose(marginals, expected, atol=1e-5)


def test_pruning_changes_almost_nothing(corpus, unseen):
    words, labels, tagset = corpus
    crf = CRF(iterations=20)
    crf.fit(words, labels, tagset.parts, seed=0)
    assert crf.candidates < len(tagset)
    pruned = crf.tag(unseen[0])
    crf.candidates = len(tagset)
    assert (pruned == crf.tag(unseen[0])).mean() > 0.99


def test_factors_are_small_and_tell_all_tags_apart():
    tags = list(product("NVA", ["Nom", "Acc", "Dat", "Gen"], ["Sg", "Pl"], "123"))
    factors = factorize([frozenset(tag) for tag in tags], np.ones(len(tags)), 12)
    assert factors.max() < 12
    assert factors.shape[1] < 5
    assert len({tuple(row) for row in factors}) == len(tags)


def test_factors_tell_apart_tags_with_the_same_parts():
    tags = ["AAB", "AB", "BA", "A", "B", "C", "CA"]
    factors = factorize([frozenset(tag) for tag in tags], np.array([1, 9, 2, 5, 5, 5, 5]), 4)
    assert len({tuple(row) for row in factors}) == len(tags)


def test_a_factored_crf_tags_about_as_well(corpus, unseen):
    words, labels, tagset = corpus
    gold = tagset.fine_options(unseen[1]).labels()
    whole, factored = CRF(max_cost=0, iterations=20), CRF(max_cost=1, iterations=20)
    for crf in (whole, factored):
        crf.fit(words, labels, tagset.parts, seed=0)
    assert (whole.state()["factors"].shape[1], factored.state()["factors"].shape[1] > 1) == (
        1,
        True,
    )
    assert (factored.tag(unseen[0]) == gold).mean() > (whole.tag(unseen[0]) == gold).mean() - 0.03


def test_jackknifed_tags_have_the_errors_of_unseen_text(corpus):
    words, labels, tagset = corpus
    crf = CRF(iterations=20)
    crf.fit(words, labels, tagset.parts, seed=0)
    jackknifed = crf.jackknife(words, labels, tagset.parts, seed=0)
    assert 0.7 < (jackknifed == labels).mean() < 0.95 < (crf.tag(words) == labels).mean()


def test_perceptron_is_reproducible(corpus):
    words, labels, tagset = corpus
    weights = []
    for _ in range(2):
        crf = CRF(algorithm="ap", iterations=3)
        crf.fit(words, labels, tagset.parts, seed=4)
        weights.append(crf.state()["weights"].tolist())
    assert weights[0] == weights[1]


def test_unlabelled_words_are_context_only():
    words = Words.from_sentences([["a", "x"], ["b", "x"]] * 5)
    crf = CRF()
    crf.fit(words, np.array([-1, 0, -1, 1] * 5), atomic_parts("PQ"), seed=0)
    assert crf.tag(words)[1:4:2].tolist() == [0, 1]


def test_feature_sets_follow_their_papers():
    assert SteimelFeatures().describe("Ab", 0) == [
        "w=ab",
        "first0=A",
        "first1=b",
        "last0=b",
        "last1=A",
    ]
    assert len(SteimelFeatures().describe("a" * 30, 0)) == 21
    features = AvineshFeatures().describe("puswakAlalo", 0)
    assert {"s=lalo", "p=puswakA", "long"} <= set(features)
    assert len(features) == 1 + 4 + 7 + 1
    assert list(AvineshFeatures(window=6).offsets) == [-3, -2, -1, 0, 1, 2, 3]


def test_rich_features_of_a_word_at_each_offset():
    (names,) = RichFeatures().describe_all(["x", "Bananas"])
    _, _, short, _, _, far, near, own, *after = map(sorted, names.bundles())
    assert short == ["bias", "length=1", "p=x", "s=x", "shape=Ll", "stem=x", "w=x"]
    assert [far, near] == after[::-1] == [["w=bananas"], ["s=as", "shape=LuLl", "w=bananas"]]
    assert " ".join(own) == (
        "bias i=an i=ana i=na i=nan length=7 p=b p=ba p=ban p=bana p=banan "
        "s=ananas s=anas s=as s=nanas s=nas s=s shape=LuLl stem=banana w=bananas"
    )


def train_two_words():
    return train_crfsuite([[["0"], ["1"]]], [[0, 1]], 2, seed=0, algorithm="ap", max_iterations=3)


def test_training_works_where_the_temporary_folder_is_not_ascii(tmp_path, monkeypatch):
    class WindowsTrainer(pycrfsuite.Trainer):
        def train(self, model, holdout=-1):
            if model.isascii():  # Otherwise its `fopen` fails, and it says nothing.
                super().train(model, holdout)

    expected = train_two_words()
    for name in ("Şükrü", "ProgramData"):
        (tmp_path / name).mkdir()
    monkeypatch.setattr(pycrfsuite, "Trainer", WindowsTrainer)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "Şükrü"))
    monkeypatch.setenv("PROGRAMDATA", str(tmp_path / "ProgramData"))
    assert train_two_words().values.tolist() == expected.values.tolist() != []
    assert not list(tmp_path.glob("*/*"))


def test_a_model_that_crfsuite_failed_to_write_is_reported(monkeypatch):
    monkeypatch.setattr(sklearn_crfsuite.CRF, "fit", lambda *_: None)
    with pytest.raises(OSError, match="CRFsuite could not write"):
        train_two_words()
