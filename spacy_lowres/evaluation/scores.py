"""Accuracy and attachment scores, as the scorer of the CoNLL 2018 shared task defines them."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence, Set
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
from spacy.tokens import Doc

from ..core.layers import LAYERS, TIERS
from ..core.words import BLANK, NO_HEAD, Words, blanks, strings
from ..documents.records import to_sentences
from ..formats.morphemes import is_complete
from ..formats.sentence import Sentence
from ..tagging.bio import BEGIN, Chunk, find_chunks, to_iob2
from ..tagging.tag_columns import are_mostly_upos
from ..tagging.tagset import Tags, feature_set
from ..tagging.unfinished_features import featureless_chances, has_features, unfinished_sentences
from .alignment import align, segmentation_of

Scores = dict[str, float]

# It joins a component, a part of it and a score in one key.
PART_SEPARATOR = "/"
# The scores on the words that the training corpus has, and on the others.
TAGS_BY_WORD = ("known_acc", "unknown_acc")
LEMMAS_BY_WORD = ("known_lemma_acc", "unknown_lemma_acc")

_nfc = partial(normalize, "NFC")
_NEARLY_ALL = 0.95
_ENOUGH_SENTENCES = 20


def scored_sentences(docs: Iterable[Doc]) -> list[Sentence]:
    """The Docs' sentences, with only what scoring needs. That takes a tenth of a Doc's memory."""
    return [
        replace(own, comments=[], unread=[], lines=own.lines[:1], source={}).sharing_strings()
        for own in to_sentences(docs)
    ]


class _Columns:
    """Sentences as flat columns. A head is a row number, with -1 for a root and -2 for none."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self.sentences = sentences
        self.words = Words.from_sentences([sentence.forms for sentence in sentences])
        heads = np.array([head for sentence in sentences for head in sentence.heads], dtype=int)
        self.has_head = heads != NO_HEAD
        self.heads = np.where(heads > 0, self.words.starts + heads - 1, heads - 1)
        self.columns: dict[str, np.ndarray] = {}

    def __getitem__(self, column: str) -> np.ndarray:
        if column not in self.columns:
            self.columns[column] = strings(
                cell for sentence in self.sentences for cell in sentence.values(column)
            )
        return self.columns[column]

    @property
    def tags(self) -> Tags:
        return Tags(*(self[column] for column in Tags._fields))

    @property
    def has_one_tagset(self) -> bool:
        """Whether XPOS only repeats UPOS, as it does from a model trained on one tag column."""
        both = (self["upos"] != BLANK) & (self["xpos"] != BLANK)
        return bool(both.any() and (self["upos"] == self["xpos"])[both].mean() > _NEARLY_ALL)


def _one_tags(gold: _Columns) -> np.ndarray:
    """(gold words,) the tags from files with one tag column, and blanks for other words."""
    return strings(tag for s in gold.sentences for tag in s.tags or [BLANK] * len(s))


def _keep_comparable_tags(gold: _Columns, system: _Columns) -> None:
    """Blank the tags that cannot be scored, on both sides."""
    one_tag = _one_tags(gold)
    has_one = one_tag != BLANK
    is_upos = any(system["upos"]) and (system.has_one_tagset or are_mostly_upos(one_tag))
    gold["upos"][has_one] = one_tag[has_one] if is_upos else BLANK
    if is_upos and not system.has_one_tagset:
        gold["xpos"][has_one] = BLANK
    if system.has_one_tagset and any(gold["upos"]) and not gold.has_one_tagset:
        system["xpos"][:] = BLANK


def _keep_comparable_features(gold: _Columns, system: _Columns) -> None:
    """Blank all FEATS unless both sides have some, and those of unfinished gold sentences.

    A single `_` among features is always scored, as it is by the CoNLL scorer.
    """
    if not (has_features(gold["feats"]).any() and has_features(system["feats"]).any()):
        gold["feats"][:], system["feats"][:] = BLANK, BLANK
        return
    # If too few gold sentences show which words take features, learn it from the predictions too.
    is_enough = np.count_nonzero(gold.words.count(has_features(gold["feats"]))) >= _ENOUGH_SENTENCES
    both = gold if is_enough else _Columns([*gold.sentences, *system.sentences])
    chances = featureless_chances(both.words, both.tags)[: len(gold.words)]
    gold["feats"][unfinished_sentences(gold.words, gold["feats"], chances)] = BLANK


def _comparable_columns(*sides: Sequence[Sentence]) -> tuple[_Columns, _Columns]:
    gold, system = map(_Columns, sides)
    _keep_comparable_tags(gold, system)
    _keep_comparable_features(gold, system)
    return gold, system


def comparable(
    gold_sentences: Sequence[Sentence], system_sentences: Sequence[Sentence]
) -> tuple[list[Sentence], list[Sentence]]:
    """Blank the tags and features that cannot be scored. Only a whole corpus shows which."""
    gold, system = _comparable_columns(gold_sentences, system_sentences)

    def sentences(side: _Columns) -> list[Sentence]:
        return [
            replace(
                own, cells=own.cells | {name: side[name][span].tolist() for name in Tags._fields}
            )
            for own, span in zip(side.sentences, side.words.spans(), strict=True)
        ]

    return sentences(gold), sentences(system)


def _main_tags(
    gold: _Columns, system: _Columns, one_tag: np.ndarray, ours: np.ndarray, theirs: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """The tags that the fine score compares: (gold words,) gold, and (aligned pairs,) predicted."""
    main = "upos" if any(gold["upos"]) and any(system["upos"]) else "xpos"
    if not any(system[main]):
        return None
    predicted, has_one = system[main][theirs], one_tag != BLANK
    # A file's one tag may be of either kind, so it is right if either predicted tag equals it.
    for tags in (system["upos"][theirs], system["xpos"][theirs]):
        is_better = has_one[ours] & ((tags == one_tag[ours]) | (predicted == BLANK))
        predicted = np.where(is_better, tags, predicted)
    return np.where(has_one, one_tag, gold[main]), predicted


def fine_tags(
    gold_sentences: Sequence[Sentence], system_sentences: Sequence[Sentence]
) -> Iterator[tuple[str, str]]:
    """Yield each word's gold and predicted tag, with features, as `fine_acc` compares them."""
    gold, system = _comparable_columns(gold_sentences, system_sentences)
    one_tag, rows = _one_tags(gold), np.arange(len(gold.words))
    tags = _main_tags(gold, system, one_tag, rows, rows) or (blanks(len(rows)),) * 2

    def joined(tag: str, feats: str) -> str:
        return tag and "|".join([tag, *sorted(feature_set(feats), key=str.lower)])

    for tag, predicted, feats, found in zip(*tags, gold["feats"], system["feats"], strict=True):
        yield joined(tag, feats), joined(predicted, feats and found)


def _f1(ours: set, theirs: set) -> float:
    return 2 * len(ours & theirs) / (len(ours) + len(theirs))


def precision_recall(n_right: int, n_found: int, n_expected: int, prefix: str = "") -> Scores:
    return {
        f"{prefix}p": n_right / max(n_found, 1),
        f"{prefix}r": n_right / max(n_expected, 1),
        f"{prefix}f": 2 * n_right / max(n_found + n_expected, 1),
    }


class _Tally(NamedTuple):
    """The labels of the items that are right, of all those found, and of those in the gold."""

    right: Sequence[str]
    found: Sequence[str]
    expected: Sequence[str]

    def overall(self, prefix: str) -> Scores:
        return precision_recall(len(self.right), len(self.found), len(self.expected), prefix)

    def by_label(self) -> dict[str, Scores]:
        right, found, expected = map(Counter, self)
        return {
            label: precision_recall(right[label], found[label], expected[label])
            for label, _ in (expected + found).most_common()
        }


def _chunk_tally(gold: _Columns, system: _Columns, ours: np.ndarray, theirs: np.ndarray) -> _Tally:
    """As in CoNLL 2000, a chunk is right if its type and both its ends are.

    A chunk with a blank gold label in it or after it is not scored. `ours` and `theirs` are the
    rows of aligned words.
    """
    labels = to_iob2(gold.words, gold["chunk"])
    # A row past the end stands for a system word that matches no gold one.
    as_gold_row = np.full(len(system.words), len(labels))
    as_gold_row[theirs] = ours
    is_unscored = np.append(labels == BLANK, False)
    is_unscored[:-2] |= is_unscored[1:-1] & (gold.words.positions[1:] > 0)

    expected = {
        chunk
        for chunk in find_chunks(gold.words, labels)
        if labels[chunk.start][0] == BEGIN and not is_unscored[chunk.start : chunk.end].any()
    }
    # An `I` after a blank continues a chunk whose start is unknown.
    for start, end, _ in set(find_chunks(gold.words, labels)) - expected:
        is_unscored[start:end] = True
    found = [
        Chunk(int(as_gold_row[start]), int(as_gold_row[end - 1]) + 1, chunk_type)
        for start, end, chunk_type in find_chunks(system.words, system["chunk"])
        if not is_unscored[as_gold_row[start:end]].any()
    ]
    sides = expected.intersection(found), found, sorted(expected)
    return _Tally(*([chunk_type for _, _, chunk_type in side] for side in sides))


def _word_tally(
    expected: Sequence[Set[str]],
    found: Sequence[Set[str]],
    scored: np.ndarray,
    ours: np.ndarray,
    theirs: np.ndarray,
    can_be_right: np.ndarray | None = None,
) -> _Tally:
    """Tally the items that each gold and system word has, where an item is `label=value`.

    `scored` is a mask over the gold words, and `can_be_right` over the aligned pairs.
    """
    is_counted = np.ones(len(found), dtype=bool)
    is_counted[theirs] = scored[ours]
    pairs = scored[ours] if can_be_right is None else scored[ours] & can_be_right
    right = (expected[i] & found[j] for i, j in zip(ours[pairs], theirs[pairs], strict=True))
    sides = right, compress(found, is_counted), compress(expected, scored)
    return _Tally(*([item.partition("=")[0] for own in side for item in own] for side in sides))


def _main_relation(label: str) -> str:
    return label.partition(":")[0]


def score_sentences(
    gold_sentences: Sequence[Sentence],
    system_sentences: Sequence[Sentence],
    known_words: Collection[str] | None = None,
    *,
    raw_text: bool = False,
    are_comparable: bool = False,
    per_label: dict[str, Any] | None = None,
) -> Scores:
    """Return scores from 0 to 1 for each layer that both sides have.

    Blank gold cells are not scored, except that a blank lemma counts as right in `lemma_acc`. Nor
    are glosses with gaps. All words count, and LAS ignores relation subtypes. Where the words
    differ, scores are F1 over aligned words.
    `known_words`, the training words in NFC, splits the accuracy of fine tags and of lemmas in two.
    `raw_text` asks for the token, word and sentence scores even if all the words are the same.
    `are_comparable` says that the sentences are a part of what `comparable` returned.
    `per_label` is filled with the scores of each feature, relation and type of chunk.
    """
    sides = gold_sentences, system_sentences
    gold, system = map(_Columns, sides) if are_comparable else _comparable_columns(*sides)
    one_tag = _one_tags(gold)
    scores: Scores = {}
    if not raw_text and [s.forms for s in gold_sentences] == [s.forms for s in system_sentences]:
        ours = theirs = np.arange(len(gold.words))
    else:
        segmentations = segmentation_of(gold_sentences), segmentation_of(system_sentences)
        ours, theirs = align(*segmentations).T
        scores["token_f"] = _f1(*(set(side.tokens) for side in segmentations))
        scores["word_f"] = 2 * len(ours) / (len(gold.words) + len(system.words))
        scores["sents_f"] = _f1(*(set(side.sentences) for side in segmentations))

    def add(name: str, scored: np.ndarray, right: np.ndarray) -> None:
        """Add an F1. `scored` is a mask over the gold words, and `right` over aligned pairs."""
        if scored.any():
            n_system = len(system.words) - (~scored[ours]).sum()
            scores[name] = float(2 * (right & scored[ours]).sum() / (scored.sum() + n_system))

    def same(column: str, key: Callable[[str], object] = str) -> np.ndarray:
        pairs = zip(gold[column][ours], system[column][theirs], strict=True)
        return np.array([not a or a == b or key(a) == key(b) for a, b in pairs], dtype=bool)

    def add_layer(name: str, scored: np.ndarray, right: np.ndarray) -> None:
        add(str(LAYERS[name].score), scored, right)

    def add_by_word(names: Sequence[str], scored: np.ndarray, right: np.ndarray) -> None:
        """Add the accuracy on known words and that on unknown ones."""
        if known_words is not None:
            known = np.array([form in known_words for form in gold.words.forms[ours]], dtype=bool)
            for name, chosen in zip(names, (known, ~known), strict=True):
                if (chosen & scored[ours]).any():
                    scores[name] = float(right[chosen & scored[ours]].mean())

    same_tags = {"upos": same("upos"), "xpos": same("xpos"), "feats": same("feats", feature_set)}
    for column, right in same_tags.items():
        if any(system[column]):
            add_layer(column, gold[column] != BLANK, right)
    if per_label is not None and "morph_acc" in scores:
        in_gold, in_system = (list(map(feature_set, side["feats"])) for side in (gold, system))
        tally = _word_tally(in_gold, in_system, gold["feats"] != BLANK, ours, theirs)
        per_label |= tally.overall("morph_micro_") | {"morph_per_feat": tally.by_label()}
    if main_tags := _main_tags(gold, system, one_tag, ours, theirs):
        gold_tags, system_tags = main_tags
        tagged, right = gold_tags != BLANK, (gold_tags[ours] == system_tags) & same_tags["feats"]
        add("fine_acc", tagged, right)
        add_by_word(TAGS_BY_WORD, tagged, right)
    if any(system["lemma"]) and any(gold["lemma"]):
        right = same("lemma", _nfc)
        add_layer("lemma", np.ones(len(gold.words), dtype=bool), right)
        add_by_word(LEMMAS_BY_WORD, gold["lemma"] != BLANK, right)
    for tier in TIERS:
        if LAYERS[tier].score and any(system[tier]):
            add_layer(tier, np.fromiter(map(is_complete, gold[tier]), bool), same(tier, _nfc))
    if any(system["chunk"]) and any(gold["chunk"]):
        chunks = _chunk_tally(gold, system, ours, theirs)
        scores |= chunks.overall("chunk_")
        if per_label is not None:
            per_label["chunk_per_type"] = chunks.by_label()
        expected, found = (to_iob2(side.words, side["chunk"]) for side in (gold, system))
        add_layer("chunk", expected != BLANK, expected[ours] == found[theirs])
    if system.has_head.any():
        as_gold_row = np.append(np.full(len(system.words), -3), [-2, -1])
        as_gold_row[theirs] = ours
        attached = gold.heads[ours] == as_gold_row[system.heads[theirs]]
        add_layer("head", gold.has_head, attached)
        has_label = gold.has_head & (gold["deprel"] != BLANK)
        add_layer("deprel", has_label, attached & same("deprel", _main_relation))
        if per_label is not None and has_label.any():
            in_gold, in_system = (
                [frozenset([_main_relation(label)]) - {BLANK} for label in side["deprel"]]
                for side in (gold, system)
            )
            tally = _word_tally(in_gold, in_system, has_label, ours, theirs, attached)
            per_label["dep_las_per_type"] = tally.by_label()
    return scores


def score_predictions(
    gold: Sequence[Sentence], predicted: Sequence[Sentence], known_words: set[str] | None = None
) -> Scores:
    """As `score_sentences`, but trees without labels get no labelled score."""
    scores = score_sentences(gold, predicted, known_words)
    if not any(any(sentence.cells["deprel"]) for sentence in predicted):
        scores.pop("dep_las", None)
    return scores
