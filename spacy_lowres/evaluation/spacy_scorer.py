"""Our scores as spaCy's components report them, for `nlp.evaluate` and `spacy evaluate`."""

from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from spacy.attrs import DEP, HEAD, LEMMA, MORPH, ORTH, POS, SENT_START, SPACY, TAG
from spacy.tokens import Doc
from spacy.training import Example

from ..documents.chunk_spans import CHUNKS
from ..documents.multiwords import FORM, MULTIWORD
from ..documents.records import to_sentences
from ..documents.user_data import CELLS, RECORD
from ..formats.sentence import Sentence
from .alignment import segmentation_of
from .scores import precision_recall, score_sentences

_ATTRIBUTES = [ORTH, SPACY, SENT_START, LEMMA, POS, TAG, MORPH, HEAD, DEP]
_STORED = (CELLS[1], RECORD[1], FORM, MULTIWORD)
# spaCy asks each component for its scores, and all of ours give the same. So they are kept for as
# long as the first predicted Doc lives, together with what was scored.
_SCORED: WeakKeyDictionary[Doc, tuple[list, dict[str, Any]]] = WeakKeyDictionary()


def score_examples(examples: Iterable[Example], **settings: Any) -> dict[str, Any]:
    """Our scores under the keys that spaCy's commands print."""
    if not (examples := list(examples)):
        return {}
    contents, scores = _SCORED.get(examples[0].predicted, (None, {}))
    if contents is None or contents != _contents(examples):
        scores = _spacy_scores(examples)
        _SCORED[examples[0].predicted] = _contents(examples), scores
    return deepcopy(scores)


def _contents(examples: Sequence[Example]) -> list:
    """All that the scores depend on, in a form that is quick to compare."""
    return [
        (
            doc.to_array(_ATTRIBUTES).tobytes(),
            CHUNKS in doc.spans and [(s.start, s.end, s.label) for s in doc.spans[CHUNKS]],
            [
                item
                for item in doc.user_data.items()
                if type(item[0]) is tuple and item[0][1:] and item[0][1] in _STORED
            ],
        )
        for example in examples
        for doc in (example.reference, example.predicted)
    ]


def _sides(examples: Sequence[Example]) -> tuple[list[Sentence], list[Sentence]]:
    gold = list(to_sentences(example.reference for example in examples))
    system = list(to_sentences(example.predicted for example in examples))
    if segmentation_of(gold).text != segmentation_of(system).text:
        # The Docs' text spells out the words of `del`, so the prediction never saw that token.
        gold = [replace(sentence, multiwords=[]) for sentence in gold]
    return gold, system


def _spacy_scores(examples: Sequence[Example]) -> dict[str, Any]:
    sides = _sides(examples)
    per_label: dict[str, Any] = {}
    scores = score_sentences(*sides, per_label=per_label) | per_label
    # The tokenizer gives `token_f`, and not every gold Doc says where its sentences are.
    scores = {key: score for key, score in scores.items() if key not in ("token_f", "sents_f")}
    if split := [each for each in examples if each.reference.has_annotation("SENT_START")]:
        sides = sides if len(split) == len(examples) else _sides(split)
        expected, found = (set(segmentation_of(side).sentences) for side in sides)
        scores |= precision_recall(len(expected & found), len(found), len(expected), "sents_")
    if "chunk_f" in scores:  # `spacy evaluate --spans-key chunks` prints these.
        ends = ("p", "r", "f", "per_type")
        scores |= {f"spans_{CHUNKS}_{end}": scores[f"chunk_{end}"] for end in ends}
    return scores


def make_spacy_scorer() -> Callable[..., dict[str, Any]]:
    """The scorer that is registered as `spacy_lowres.Scorer.v1`."""
    return score_examples
