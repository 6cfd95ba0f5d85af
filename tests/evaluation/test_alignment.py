import io
import random
from itertools import pairwise

import pytest
from udtools import udeval

from spacy_lowres import LowresError
from spacy_lowres.evaluation.scores import score_sentences
from spacy_lowres.formats.registry import write_sentences
from spacy_lowres.formats.sentence import Sentence, multiword_row

METRICS = {
    "token_f": "Tokens",
    "word_f": "Words",
    "sents_f": "Sentences",
    "pos_acc": "UPOS",
    "lemma_acc": "Lemmas",
    "dep_uas": "UAS",
    "dep_las": "LAS",
}


def pieces(rng, items, rate):
    cuts = [0, *(i for i in range(1, len(items)) if rng.random() < rate), len(items)]
    return [items[start:end] for start, end in pairwise(cuts)]


def random_analysis(rng, text):
    """Any tokens, multiword tokens, sentences and trees over a text."""
    sentences = []
    for tokens in pieces(rng, pieces(rng, text, 0.6), 0.2):
        forms, ranges = [], []
        for token in tokens:
            words = rng.choices(["a", "b", "A", "ab"], k=rng.choice([2, 3]))
            if rng.random() < 0.25:
                last = len(forms) + len(words) - 1
                ranges.append(multiword_row(token, len(forms), last, space_after=True))
                forms += words
            else:
                forms.append(token)
        heads = [rng.randint(max(i - 1, 1), i) if i else 0 for i in range(len(forms))]
        cells = {
            "upos": rng.choices(["NOUN", "VERB"], k=len(forms)),
            "lemma": rng.choices(["x", "y"], k=len(forms)),
            "deprel": rng.choices(["obl", "obl:tmod", "obj"], k=len(forms)),
        }
        sentences.append(Sentence(forms, heads, cells, multiwords=ranges))
    return sentences


def test_raw_text_scores_equal_the_official_scorers(tmp_path):
    def official_form(sentences):
        write_sentences(sentences, tmp_path / "file.conllu", "conllu")
        text = (tmp_path / "file.conllu").read_text(encoding="utf-8")
        return udeval.load_conllu(io.StringIO(text), "file", {})

    rng = random.Random(0)
    for _ in range(300):
        text = "".join(rng.choices("ab", k=rng.randint(1, 30)))
        gold, system = random_analysis(rng, text), random_analysis(rng, text)
        official = udeval.evaluate(official_form(gold), official_form(system))
        ours = score_sentences(gold, system, raw_text=True)
        expected = {name: official[metric].f1 for name, metric in METRICS.items()}
        assert {name: ours[name] for name in METRICS} == pytest.approx(expected)


def test_different_texts_are_refused_with_the_place():
    with pytest.raises(LowresError, match="'cat' where the prediction has 'dog'"):
        score_sentences([Sentence(["a", "cat"])], [Sentence(["a", "dog"])])
