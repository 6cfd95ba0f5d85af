"""BIO labels, the boundary HMM, the chunker's sections, and chunk scores."""

from itertools import product

import numpy as np
import pytest

from spacy_lowres.core.words import Words, strings
from spacy_lowres.evaluation.scores import score_sentences
from spacy_lowres.formats.sentence import Sentence
from spacy_lowres.tagging.bio import find_chunks
from spacy_lowres.tagging.boundary_hmm import BoundaryHMM
from spacy_lowres.tagging.chunk_features import Templates
from spacy_lowres.tagging.chunker import Chunker
from spacy_lowres.tagging.crf import CRF
from spacy_lowres.tagging.features import AvineshFeatures


def test_a_stray_inside_label_begins_a_chunk_and_none_crosses_sentences():
    words = Words.from_sentences(["abcde", "fg"])
    labels = strings(["I-A", "I-A", "I-B", "O", "I-B", "I-B", "B-B"])
    expected = [(0, 2, "A"), (2, 3, "B"), (4, 5, "B"), (5, 6, "B"), (6, 7, "B")]
    assert find_chunks(words, labels) == expected


@pytest.mark.parametrize("seed", range(5))
def test_the_hmm_finds_the_likeliest_boundaries(seed):
    random = np.random.default_rng(seed)
    words = Words.from_sentences(random.choice(list("abcd"), (30, 4)).tolist())
    tags, boundaries = (strings(random.choice(list(s), 120).tolist()) for s in ("NV", "BIO"))
    hmm = BoundaryHMM.fit(words, tags, boundaries)
    forms, tags = "abzc", ["N", "V", "N", "?"]

    def score(path):
        steps = zip(["", *tags], ["O", *path], tags, path, forms, strict=False)
        return sum(
            hmm._moves.log_probability((tag_before, before), boundary + tag)
            + hmm._words.log_probability((boundary, tag), form)
            for tag_before, before, tag, boundary, form in steps
        )

    found = hmm(Words.from_sentences([forms]), strings(tags))
    assert score(found) == pytest.approx(max(map(score, product("BIO", repeat=4))))


def test_sections_keep_two_conventions_apart():
    # Only the last word, which the labeller cannot see from the second, shows the source.
    sentences = [["old", "dog", "x", "x", "x", end] for end in ["news"] * 16 + ["tale"] * 16]
    second = ["I-NP"] * 16 + ["B-NP"] * 16
    labels = strings(label for own in second for label in ["B-NP", own, *"OOOO"])
    words, tags = Words.from_sentences(sentences), strings("ANXXXX" * 32)
    chunker = Chunker(CRF(AvineshFeatures(0)), Templates(["section[0] tag[0]"]))
    chunker.reset(sorted(set(labels)))
    chunker.fit(words, [tags], labels, seed=0)
    prior = np.zeros((len(words), len(chunker.labels)), dtype=np.float32)
    assert (strings(chunker.labels)[chunker.decode(words, tags, prior, 1).labels] == labels).all()


def sentence(forms, labels):
    return [Sentence(forms.split(), cells={"chunk": [x.strip("_") for x in labels.split()]})]


@pytest.mark.parametrize(
    ("gold", "system", "expected"),
    [
        ("I-A I-A O B-B", "B-A I-A O B-B", (1, 1)),
        ("B-A I-A O B-B", "B-A B-A O B-B", (1 / 3, 1 / 2)),
        ("B-A I-A O B-B", "B-B I-B O O", (0, 0)),
        ("B-A B-A _ I-B", "B-A B-A I-A B-B", (1, 1)),
    ],
)
def test_a_chunk_counts_if_it_is_exact_and_blanks_do_not_count(gold, system, expected):
    scores = score_sentences(sentence("a b c d", gold), sentence("a b c d", system))
    assert (scores["chunk_p"], scores["chunk_r"]) == pytest.approx(expected)


def test_chunks_are_scored_over_other_tokens():
    gold, system = sentence("a bc d e", "B-A I-A I-A B-B"), sentence("a b c de", "B-A B-A O B-B")
    assert score_sentences(gold, system)["chunk_f"] == 0
    system = sentence("a b c d e", "B-A I-A I-A I-A B-B")
    assert score_sentences(gold, system)["chunk_f"] == 1
