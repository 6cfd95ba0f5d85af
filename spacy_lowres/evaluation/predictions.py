"""Compare finished prediction files, from any taggers or parsers, against one gold corpus."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Unpack

from spacy.vocab import Vocab

from ..core.errors import LowresError
from ..core.read_options import ReadOptions
from ..documents.corpus import PathLike, Source, read_all
from ..formats.sentence import Sentence
from .mistakes import Mistakes, Pair, find_mistakes
from .scores import Scores, comparable, score_predictions, score_sentences, scored_sentences
from .statistics import Contrast, contrasts_of


@dataclass(frozen=True)
class FileComparison:
    """The result of `compare_predictions`, by file. `contrasts` are tested over the sentences."""

    sentences: int
    words: int
    scores: dict[str, Scores]
    contrasts: list[Contrast]
    mistakes: dict[str, Mistakes]


def compare_predictions(
    gold: Source,
    predictions: Sequence[PathLike],
    **reading: Unpack[ReadOptions],
) -> FileComparison:
    """Score two or more files that have the gold's sentences and words, and test each pair.

    The test is on each sentence's score times its length, so that every word counts the same.
    """

    def read(source: Source) -> list[Sentence]:
        return scored_sentences(read_all(source, Vocab(), **reading))

    names = [os.fspath(path) for path in predictions]
    if len(set(names)) < max(len(names), 2):
        raise LowresError(f"Give two or more different prediction files, not {names}.")
    sentences = read(gold)
    if not sentences:
        raise LowresError("The gold corpus has no sentences.")
    scores, by_sentence, mistakes = {}, {}, {}
    for name in names:
        predicted = read(name)
        _check_words(sentences, predicted, name)
        scores[name] = score_predictions(sentences, predicted)
        if not scores[name]:
            raise LowresError(f"{name} has none of the gold corpus's layers.")
        scored = map(Pair, *comparable(sentences, predicted))
        by_sentence[name] = [_sentence_scores(pair, scores[name]) for pair in scored]
        mistakes[name] = find_mistakes(list(map(Pair, sentences, predicted)))
        del predicted, scored  # Only one file's are held at a time.

    def weighted(name: str, key: str) -> list[float | None]:
        values = [by_key.get(key) for by_key in by_sentence[name]]
        lengths = [len(s) * (value is not None) for s, value in zip(sentences, values, strict=True)]
        mean_length = sum(lengths) / max(sum(map(bool, lengths)), 1)
        return [
            None if value is None else value * length / mean_length
            for value, length in zip(values, lengths, strict=True)
        ]

    contrasts = contrasts_of(scores, weighted)
    return FileComparison(len(sentences), sum(map(len, sentences)), scores, contrasts, mistakes)


def _sentence_scores(pair: Pair, layers: Scores) -> Scores:
    """Score one sentence. If the file leaves it blank in a layer that it has, that scores 0."""
    achieved = score_sentences([pair.gold], [pair.predicted], are_comparable=True)
    possible = score_sentences([pair.gold], [pair.gold], are_comparable=True)
    return {key: achieved.get(key, 0.0) for key in layers if key in possible}


def _check_words(gold: Sequence[Sentence], predicted: Sequence[Sentence], name: str) -> None:
    for number, (right, ours) in enumerate(zip(gold, predicted, strict=False), 1):
        if right.forms != ours.forms:
            raise LowresError(
                f"Sentence {number} of {name} has the words {' '.join(ours.forms)!r}, but the "
                f"gold has {' '.join(right.forms)!r}. Predict from the gold's words."
            )
    if len(gold) != len(predicted):
        raise LowresError(f"{name} has {len(predicted)} sentences, but the gold has {len(gold)}.")
