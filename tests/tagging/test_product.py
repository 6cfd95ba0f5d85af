import numpy as np
import pytest

from spacy_lowres.core.softmax import softmax
from spacy_lowres.core.words import Words, strings
from spacy_lowres.tagging.crf import Decoded
from spacy_lowres.tagging.product import Opinion, multiply
from spacy_lowres.tagging.tagset import Tags, Tagset


def opinion(probs, weight):
    """An opinion of one word, from the probability of each label."""
    upos, _, feats = zip(*(label.partition("|") for label in probs), strict=True)
    tagset = Tagset.from_corpus(Tags(strings(upos), strings([""] * len(upos)), strings(feats)))
    scores = np.log([[probs[label] for label in tagset.labels]], dtype=np.float32)

    def decode(layer, words, rows, prior, power=1.0):
        result = softmax(power * scores + prior)
        return Decoded(result.argmax(1), result)

    return Opinion(tagset, False, decode, weight)


def distribution(product):
    prior = np.zeros((1, len(product.tagset)), np.float32)
    decoded = product.decode("fine", Words.from_sentences(["a"]), np.arange(1), prior)
    return dict(zip(product.tagset.labels, decoded.probabilities[0].tolist(), strict=True))


@pytest.mark.parametrize("order", [1, -1])
def test_main_tags_are_a_weighted_geometric_mean_and_features_keep_their_odds(order):
    fine = opinion({"NOUN|N=1": 0.6, "NOUN|N=2": 0.2, "VERB|N=1": 0.2}, 3)
    main = opinion({"NOUN": 0.1, "VERB": 0.9}, 1)
    noun, verb = 0.8**0.75 * 0.1**0.25, 0.2**0.75 * 0.9**0.25
    noun, verb = noun / (noun + verb), verb / (noun + verb)
    expected = {"NOUN|N=1": 0.75 * noun, "NOUN|N=2": 0.25 * noun, "VERB|N=1": verb}
    assert distribution(multiply(*[fine, main][::order])) == pytest.approx(expected, abs=1e-6)


def test_a_label_that_one_tagger_lacks_keeps_its_probability():
    grown = opinion({"INTJ": 0.5, "NOUN": 0.25, "VERB": 0.25}, 1)
    found = distribution(multiply(opinion({"NOUN": 0.9, "VERB": 0.1}, 1), grown))
    assert found == pytest.approx({"INTJ": 0.5, "NOUN": 0.375, "VERB": 0.125}, abs=1e-6)
