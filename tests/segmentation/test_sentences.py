import random
from itertools import pairwise, product

import numpy as np
import pytest

from spacy_lowres.core.words import Words
from spacy_lowres.segmentation import sentences as splitting
from spacy_lowres.segmentation.sentences import SentenceSplitter, best_starts


def split(splitter, tokens):
    forms = [token.form for token in tokens]
    spaced = np.array([token.space_after for token in tokens])
    starts = splitter(Words.from_sentences([forms]), spaced, np.zeros(len(forms), dtype=int))
    return [" ".join(part) for part in np.split(forms, np.flatnonzero(starts)[1:])]


def verb_final(rng):
    stems = ["".join(rng.choices("aeiklmnorst", k=4)) for _ in range(rng.randint(3, 8))]
    return " ".join(stems) + rng.choice(["di", "mişdür"])


def test_unpunctuated_isolated_sentences_teach_their_endings(corpus):
    rng = random.Random(0)
    splitter = SentenceSplitter.fit(corpus(*(verb_final(rng) for _ in range(100))), seed=0)
    new = [verb_final(rng) for _ in range(30)]
    assert split(splitter, *corpus(" ".join(new))) == new


@pytest.mark.parametrize("mark", [".", "።", "؟", "।", "。"])
def test_final_punctuation_counts_though_the_corpus_has_none(corpus, mark):
    rng = random.Random(0)
    splitter = SentenceSplitter.fit(corpus(*(verb_final(rng) for _ in range(50))), seed=0)
    (tokens,) = corpus(f"«|alo mera kist|{mark}|» tero lima sona|{mark}")
    assert split(splitter, tokens) == [f"« alo mera kist {mark} »", f"tero lima sona {mark}"]


def test_the_decoder_finds_the_best_of_all_choices():
    rng = np.random.default_rng(0)
    for _ in range(200):
        size = int(rng.integers(1, 9))
        scores, length_scores = rng.normal(size=size), rng.normal(size=4)
        given = np.append(True, rng.random(size - 1) < 0.15)
        possible = given | (rng.random(size) < 0.7)

        def total(starts, scores=scores, length_scores=length_scores):
            points = [*np.flatnonzero(starts), len(starts)]
            lengths = [min(end - start, 3) for start, end in pairwise(points)]
            return scores[starts].sum() + length_scores[lengths].sum()

        choices = map(np.array, product([False, True], repeat=size))
        allowed = [choice for choice in choices if ((given <= choice) & (choice <= possible)).all()]
        found = best_starts(np.flatnonzero(possible), scores, given, length_scores)
        assert found.tolist() == max(allowed, key=total).tolist()


def test_a_large_corpus_gives_passages_from_all_over(monkeypatch):
    corpus = [[i] for i in range(1000)]
    assert splitting._sample(corpus) == corpus
    monkeypatch.setattr(splitting, "_MAX_TOKENS", 250)
    sample = splitting._sample(corpus)
    assert len(sample) == pytest.approx(250, abs=20)
    assert sample[:20] == corpus[:20]
    assert sample[-1] > [900]


def statements(rng, count):
    """Sentences that have one kind of final mark, and names in the middle."""
    for _ in range(count):
        first, *rest = verb_final(rng).replace("ş", "s").split()
        rest.insert(1, rng.choice(["Ana", "Ali", "dll|. dan", "itu", "ini", "ada"]))
        yield " ".join([first.title(), *rest[:-1], "kata"][: rng.randint(4, 8)]) + "|."


@pytest.fixture(scope="module")
def full_stops(corpus):
    return SentenceSplitter.fit(corpus(*statements(random.Random(0), 100)), seed=0)


@pytest.mark.parametrize(
    "text",
    [
        "Ana tero|? / Ya|! / Lima sona|؟ / Mera kist|‽ / Alo mera|… / Tero|.",
        '"|Ana tero|?|" kata Ali|. / "|Lima sona|.|" / Mera kist|.',
        "„|Lima sona|.|“ / « Mera kist|. » / “|Alo mera|!|” / Tero|.",
        "Ana (|?|) Ali ma|?|af wo|... [|...|] tuose|!|, Mera|.",
    ],
)
def test_unicode_decides_on_marks_that_the_corpus_lacks(full_stops, corpus, text):
    expected = text.replace("|", " ").split(" / ")
    assert split(full_stops, *corpus(text.replace(" / ", " "))) == expected


def test_a_corpus_in_which_a_mark_ends_nothing_is_followed(corpus):
    sentences = [s.replace(" ", "|! Oh ", 1) for s in statements(random.Random(0), 50)]
    splitter = SentenceSplitter.fit(corpus(*sentences), seed=0)
    assert len(split(splitter, *corpus("Tero|! Oh lima sona kata|."))) == 1


@pytest.mark.parametrize("case", [str.upper, str.lower, lambda s: s[0].lower() + s[1:]])
def test_sentences_end_alike_in_any_case(full_stops, corpus, case):
    new = [case(s) for s in statements(random.Random(1), 30) if "dll" not in s]
    assert split(full_stops, *corpus(" ".join(new))) == [s.replace("|", " ") for s in new]


@pytest.mark.parametrize("case", [str.upper, str.capitalize])
def test_capitals_mean_nothing_to_a_corpus_without_them(corpus, case):
    rng = random.Random(0)
    sentences = [verb_final(rng).replace("di", "dı") for _ in range(130)]
    splitter = SentenceSplitter.fit(corpus(*sentences[:100]), seed=0)
    new = list(map(case, sentences[100:]))
    assert split(splitter, *corpus(" ".join(new))) == new
