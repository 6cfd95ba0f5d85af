"""Restrict the tags of numbers, punctuation and symbols, which Unicode can tell from words.

A small corpus shows a tagger few of them or none, so left alone it tags them like words.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from ..core.spelling import plain_punctuation, visible
from ..core.storage import State
from ..core.words import BLANK, NO_FEATURES, Words, commonest, distinct, strings
from .tag_columns import are_mostly_upos
from .tagset import Options, Tags, Tagset

_CLASSES = WORD, NUMBER, PUNCTUATION, SYMBOL = range(4)

# Unicode files these under punctuation, but they are read aloud: per cent, and, section and so on.
_SYMBOLS = frozenset("%‰‱&@#§¶\u066a\u0609\u060a\uff05\uff06")
_NUMBER = re.compile("N+(PN+)*")
# What tagsets call numerals, punctuation and symbols, alone or as a part such as in `QT_QTC`.
_NUMERAL_NAME = re.compile(r"num(eral|ber)?|nu|cd|crd|card(inal|num)?|numcard|qt?c", re.I)
_PUNCTUATION_NAME = re.compile(r"pu(nc?t?|nctuation)?|pu?nkt|pnct?|pct", re.I)
_SYMBOL_NAME = re.compile(r"sym(bol)?", re.I)
_ORDINAL_OR_AFFIX = re.compile("ord|[-=]", re.I)
_UD_SHARE = 0.75
# This many examples are enough to show how the corpus tags a form or a class.
_ENOUGH_WORDS = 5
# A tag on a smaller share of the corpus's numbers is specific to those numbers, or is an error.
_NUMBER_TAG_SHARE = 0.1
# The probability of a tag that the corpus lacks, such as PUNCT, when a form's class supplies it.
_UNLEARNED_CHANCE = 0.95


def class_of(form: str) -> int:
    """Classify a form. A number has any script's digits, perhaps grouped as in `2,500`."""
    if form.isalpha() or unicodedata.category(form[:1] or " ") in ("Ll", "Lu", "Lo"):
        return WORD
    characters = plain_punctuation(visible(form))
    kinds = "".join("S" if c in _SYMBOLS else unicodedata.category(c)[0] for c in characters)
    if _NUMBER.fullmatch(kinds):
        return NUMBER
    if kinds.strip("PS"):
        return WORD
    return SYMBOL if "S" in kinds else PUNCTUATION


def _classes_of(forms: Iterable[str]) -> np.ndarray:
    return np.fromiter(map(class_of, forms), np.int64)


@lru_cache(maxsize=1)
def _type_classes(words: Words) -> np.ndarray:
    """(T,) the class of each type. The taggers of a pipeline ask for the same words in turn."""
    return _classes_of(words.types)


class FormClasses:
    """The tags that a corpus allows for each class of form.

    tags: for each column, the values open to each class, or an empty list if any is. A value that
        the tagset lacks, such as a blank, is the only one in its list.
    learned: the forms that count as words, since the corpus has them often or with other tags.
    number_chances: for each column, the chance that a number's true value is open to it. No
        probability of a number's is higher, though the model may be left with just one choice.
    """

    def __init__(
        self,
        tagset: Tagset,
        tags: dict[str, list[list[str]]],
        learned: list[str],
        number_chances: dict[str, float] | None = None,
    ) -> None:
        self.tagset, self.tags, self.learned = tagset, tags, learned
        self.number_chances = number_chances or {}
        self._learned = frozenset(learned)

    @classmethod
    def from_corpus(cls, words: Words, tags: Tags, tagset: Tagset) -> "FormClasses":
        classes = _classes_of(words.types)[words.type_ids]
        is_numeral = _numerals(words.forms, tags, tagset.column)
        table, learned = {}, set()
        for column in _tag_columns(tagset):
            cells = getattr(tags, column)
            # A blank in a sentence with no tags at all says nothing about its form.
            rows = np.flatnonzero(words.count(cells != BLANK)[words.sentence_ids])
            evidence = _ColumnEvidence(
                words.forms[rows], cells[rows], classes[rows], is_numeral[rows]
            )
            table[column] = evidence.open_tags()
            learned |= evidence.learned_forms(table[column])
        # With enough numbers, the model knows their features better than a list would.
        if (classes[tags.feats != BLANK] == NUMBER).sum() < _ENOUGH_WORDS:
            feats = _ColumnEvidence(words.forms, tags.feats, classes, is_numeral)
            table["feats"] = [[], feats.number_tags(), [], []]
        has_enough = (classes == NUMBER).sum() >= _ENOUGH_WORDS
        rows = (classes == NUMBER) | (is_numeral & ~has_enough)
        chances = {
            column: _share(getattr(tags, column)[rows], lists[NUMBER])
            for column, lists in table.items()
            if lists[NUMBER]
        }
        return cls(tagset, table, sorted(learned), chances)

    @classmethod
    def from_tagset(cls, tagset: Tagset, known_words: Sequence[str]) -> "FormClasses":
        """Guess the classes' tags from their names, for a model that was saved without them."""
        known = _classes_of(known_words)
        counts = np.bincount(known, minlength=len(_CLASSES))
        table = {}
        for column in _tag_columns(tagset):
            labels = distinct(tagset.main if column == tagset.column else tagset.xpos)
            names = strings(sorted(labels, key=len))
            evidence = _ColumnEvidence(
                names, names, np.full(len(names), WORD), _has_numeral_name(names)
            )
            table[column] = own = evidence.open_tags()
            # The corpus had such forms, but their tags were not saved, so allow the model more
            # freedom.
            if counts[NUMBER] >= _ENOUGH_WORDS:
                own[NUMBER] = evidence.word_tags(own[PUNCTUATION])
            if counts[PUNCTUATION] and own[PUNCTUATION][0] not in labels:
                own[PUNCTUATION] = own[SYMBOL] = []
            if counts[SYMBOL]:
                own[SYMBOL] = []
        return cls(tagset, table, strings(known_words)[known != WORD].tolist())

    def extended(self, words: Words, tags: Tags, tagset: Tagset) -> "FormClasses":
        """Return these classes for a grown tagset. A form with a tag not open to it is a word."""
        classes, learned = self.of(words, Tags.blank(len(words))), set(self.learned)
        for row in np.flatnonzero(classes).tolist():
            for column, lists in self.tags.items():
                cell, allowed = getattr(tags, column)[row], lists[classes[row]]
                if cell and allowed and cell not in allowed:
                    learned.add(words.forms[row])
        if tagset is self.tagset and len(learned) == len(self.learned):
            return self
        return FormClasses(tagset, self.tags, sorted(learned), self.number_chances)

    def state(self) -> State:
        return {"tags": self.tags, "learned": self.learned, "number_chances": self.number_chances}

    def of(self, words: Words, given: Tags) -> np.ndarray:
        """(N,) each word's class. One that is given a tag from outside its class is a `WORD`."""
        classes = _type_classes(words).copy()
        classes[[i for i in classes.nonzero()[0].tolist() if words.types[i] in self._learned]] = (
            WORD
        )
        classes = classes[words.type_ids]
        rows = classes.nonzero()[0]
        for column in self.tags.keys() - {"feats"}:
            for row in rows[getattr(given, column)[rows] != BLANK].tolist():
                allowed = self.tags[column][classes[row]]
                if allowed and getattr(given, column)[row] not in allowed:
                    classes[row] = WORD
        return classes

    def _masks(self, column: str, labels: Sequence[str]) -> np.ndarray:
        """(classes, L) the labels open to each class. All are, if none of its values is there."""
        lists = self.tags.get(column, [[] for _ in _CLASSES])
        masks = np.array([[label in own for label in labels] for own in map(set, lists)], bool)
        return _where_any(masks, np.True_)

    @cached_property
    def _fine_masks(self) -> tuple[np.ndarray, np.ndarray]:
        tagset = self.tagset
        return self._masks(tagset.column, tagset.main), self._masks("feats", tagset.feats)

    @cached_property
    def xpos_masks(self) -> np.ndarray:
        """(classes, C, X) the XPOS tags open to each class beside each coarse tag."""
        masks = self._masks("xpos", self.tagset.xpos)[:, None]
        return _where_any(masks & self.tagset.xpos_fits, masks)

    def narrow(self, options: Options, classes: np.ndarray) -> Options:
        """Narrow each word's fine tags to those that its class (N,) allows.

        As with a given tag, the class's main tag comes before FEATS that do not go with it.
        """
        rows = classes.nonzero()[0]
        if not len(rows):
            return options
        main, feats = (masks[classes[rows]] for masks in self._fine_masks)
        allowed = _where_any(options.masks(rows) & main, main)
        allowed = _where_any(allowed & feats, allowed)
        kinds = options.kinds.copy()
        kinds[rows] = len(options.allowed) + np.arange(len(rows))
        return Options(kinds, np.concatenate([options.allowed, allowed]))

    def override(
        self, columns: Mapping[str, tuple[np.ndarray, np.ndarray]], classes: np.ndarray
    ) -> None:
        """Cap the probabilities of numbers, and write in the tags that the tagset lacks.

        `columns` holds each column's values and probabilities, all (N,). They are changed in place.
        """
        for name, (values, probs) in columns.items():
            np.minimum(probs, self.number_chances.get(name, 1), out=probs, where=classes == NUMBER)
            for form_class, value in self._unlearned_values[name].items():
                rows = classes == form_class
                values[rows], probs[rows] = value, _UNLEARNED_CHANCE

    @cached_property
    def _unlearned_values(self) -> dict[str, dict[int, str]]:
        """For each column, `coarse` included, the classes whose value the tagset lacks."""
        tagset, values = self.tagset, {}
        for column in _tag_columns(tagset):
            labels = tagset.main if column == tagset.column else tagset.xpos
            lists = enumerate(self.tags[column])
            values[column] = {i: own[0] for i, own in lists if own and own[0] not in labels}
        main = values[tagset.column]
        feats = {i: tag and NO_FEATURES for i, tag in main.items()}
        return {"coarse": main, "feats": feats, "fine": feats, **values}


def _where_any(masks: np.ndarray, otherwise: np.ndarray | np.bool_) -> np.ndarray:
    """Replace each mask that allows nothing by `otherwise`."""
    return np.where(masks.any(-1, keepdims=True), masks, otherwise)


class _ColumnEvidence(NamedTuple):
    """A corpus's evidence about one tag column, all (n,)."""

    forms: np.ndarray
    cells: np.ndarray
    classes: np.ndarray
    is_numeral: np.ndarray

    def open_tags(self) -> list[list[str]]:
        """List the tags that each class allows, as `FormClasses.tags` holds them."""
        is_ud = are_mostly_upos(self.cells, _UD_SHARE)
        punctuation = self._punctuation_tags() or ["PUNCT" if is_ud else BLANK]
        symbols = self._tags_of_their_own(SYMBOL)
        if not self._counts(SYMBOL):
            symbols = ["SYM"] if is_ud else self._named(_SYMBOL_NAME) or punctuation
        numbers = self.number_tags() or ["NUM"] * is_ud or self.word_tags(punctuation)
        return [[], numbers, punctuation, symbols]

    def word_tags(self, punctuation: list[str]) -> list[str]:
        return [tag for tag in distinct(self.cells) if tag not in punctuation]

    def _named(self, name: re.Pattern) -> list[str]:
        return [tag for tag in distinct(self.cells) if _has_part(tag, name)]

    def _counts(self, form_class: int) -> Counter[str]:
        return Counter(filter(None, self.cells[self.classes == form_class]))

    def _tags_of_their_own(self, form_class: int) -> list[str]:
        """List the tags that are more frequent on this class than on words."""
        on_words = self._counts(WORD)
        return sorted(tag for tag, n in self._counts(form_class).items() if n > on_words[tag])

    def _punctuation_tags(self) -> list[str]:
        named = self._named(_PUNCTUATION_NAME)
        is_mark = self.classes == PUNCTUATION
        is_tagged = is_mark & (self.cells != BLANK)
        # Where most marks are blank, the others are words or placeholders, such as `???`.
        if 2 * is_tagged.sum() <= is_mark.sum():
            return named
        own = self._tags_of_their_own(PUNCTUATION)
        if not own and is_tagged.sum() >= _ENOUGH_WORDS and len(set(self.forms[is_tagged])) > 1:
            # The tag is shared with words, as `X` may be.
            return [commonest(self.cells[is_tagged], BLANK)]
        return ["PUNCT"] if "PUNCT" in own else own or named

    def number_tags(self) -> list[str]:
        counts = self._counts(NUMBER)
        usual = sorted(tag for tag, n in counts.items() if n >= _NUMBER_TAG_SHARE * counts.total())
        if counts.total() >= _ENOUGH_WORDS:
            return usual
        return distinct([*usual, commonest(filter(None, self.cells[self.is_numeral]), BLANK)])

    def learned_forms(self, open_tags: list[list[str]]) -> set[str]:
        rows = (self.classes != WORD) & (self.cells != BLANK)
        cells = zip(self.forms[rows], self.cells[rows], self.classes[rows], strict=True)
        exceptions = {form for form, tag, own in cells if tag not in (open_tags[own] or [tag])}
        counts = Counter(self.forms[rows])
        return exceptions | {form for form, n in counts.items() if n >= _ENOUGH_WORDS}


def _tag_columns(tagset: Tagset) -> list[str]:
    return [tagset.column, "xpos"] if tagset.xpos else [tagset.column]


def _has_part(tag: str, name: re.Pattern) -> bool:
    return any(map(name.fullmatch, re.findall("[A-Za-z]+", tag)))


def _has_numeral_name(cells: np.ndarray) -> np.ndarray:
    tags = {tag for tag in set(cells) if _has_part(tag, _NUMERAL_NAME)}
    tags = {tag for tag in tags if not _ORDINAL_OR_AFFIX.search(tag)}
    return np.fromiter(map(tags.__contains__, cells), bool, len(cells))


def _numerals(forms: np.ndarray, tags: Tags, main_column: str) -> np.ndarray:
    """(N,) the corpus's cardinal numerals, by the best evidence that it has."""
    evidence = (
        _has_numeral_name(getattr(tags, main_column)),
        _has_numeral_name(tags.xpos),
        np.array(["NumType=Card" in feats for feats in tags.feats], bool),
        # Unicode knows the values of Chinese numerals, for instance.
        np.array([form.isalpha() and form.isnumeric() for form in forms], bool),
    )
    return next(filter(np.any, evidence), evidence[0])


def _share(cells: np.ndarray, values: list[str]) -> float:
    """Return the share of non-blank cells that have one of the values, with add-one smoothing."""
    filled = list(filter(None, cells))
    return (sum(cell in values for cell in filled) + 1) / (len(filled) + 1)
