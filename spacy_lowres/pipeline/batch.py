"""A list of Docs as flat arrays: the one place where Docs are read and written."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import compress, pairwise
from typing import Any, NamedTuple

import numpy as np
from spacy.attrs import DEP, HEAD, IDX, LEMMA, MORPH, ORTH, POS, SENT_START, SPACY, TAG
from spacy.strings import get_string_id
from spacy.tokens import Doc

from ..parsing.trees import EXTRA_ROOT, PLAIN_LABEL, mark_extra_roots, single_rooted
from ..segmentation.characters import PARAGRAPH_BREAK
from ..tagging.bio import find_chunks
from ..tagging.tagset import Tags
from ..words import BLANK, NO_HEAD, Words, offsets_of, strings
from .cells import ATTRIBUTES, DOC_ROOT, attribute_id, cell_value, record_of
from .chunk_spans import CHUNKS, read_spans, write_spans
from .multiwords import FORM, MULTIWORD, stored
from .retokenized import follow_tokens
from .user_data import CELLS, GIVEN, TOKENS

_READ = [ORTH, IDX, SPACY, SENT_START, LEMMA, POS, TAG, MORPH, HEAD, DEP]
_WHITESPACE_VALUES = {"upos": "SPACE", "coarse": "SPACE", "xpos": "_SP", "feats": "_"}


class Column(NamedTuple):
    """A value for each word, and its probability or `GIVEN`."""

    values: np.ndarray
    probs: np.ndarray


class Batch:
    """The N words among the Docs' tokens. Whitespace tokens are not words.

    sentences: the words in their sentences. A Doc that was read from a file is one sentence.
    words: the same in windows, as the algorithms take them.
    rows: (N,) each word's place among all the tokens.
    """

    def __init__(self, docs: Sequence[Doc]) -> None:
        self.docs = docs
        self.doc_offsets = offsets_of([len(doc) for doc in docs])
        arrays = [doc.to_array(_READ) for doc in docs]
        table = np.concatenate(arrays) if arrays else np.empty((0, len(_READ)), dtype=np.uint64)
        self._attributes = dict(zip(_READ, table.T, strict=True))
        self._columns: dict[str, Column] = {}

        texts, text_ids = self._read_forms()
        is_word = np.array([not text.isspace() for text in texts], dtype=bool)
        self.rows = np.flatnonzero(is_word[text_ids])
        self._forms = strings(texts), text_ids
        self._starts = self._attributes[SENT_START] == 1
        self._texts = tuple(self._attributes[ORTH].tolist())
        for doc, span in zip(docs, self.spans(), strict=True):
            if TOKENS in doc.user_data and tuple(doc.user_data[TOKENS][0]) != self._texts[span]:
                follow_tokens(doc)
            if record_of(doc):
                self._starts[span] = False
        self._starts[self.doc_offsets[:-1][self.doc_offsets[:-1] < len(text_ids)]] = True
        self._token_sentences = np.cumsum(self._starts)
        firsts = np.flatnonzero(np.diff(self._token_sentences[self.rows], prepend=0))
        offsets = np.append(firsts, len(self.rows))
        types = Words.from_forms(compress(texts, is_word.tolist()), offsets)
        type_ids = types.type_ids[(np.cumsum(is_word) - 1)[text_ids[self.rows]]]
        self.sentences = Words(types.types, type_ids, offsets)
        self.words = self.sentences.windows()

    def _read_forms(self) -> tuple[list[str], np.ndarray]:
        """The distinct true forms, and each token's index among them."""
        keys = self._attributes[ORTH].tolist()
        for token, doc, (text, form) in self._stored(FORM):
            if doc.vocab.strings[text] == keys[token]:
                keys[token] = form
        numbers = {key: i for i, key in enumerate(dict.fromkeys(keys))}
        text_ids = np.fromiter(map(numbers.__getitem__, keys), np.int64, len(keys))
        stores = list({id(doc.vocab): doc.vocab.strings for doc in self.docs}.values())
        if len(stores) == 1:
            return list(map(stores[0].as_string, numbers)), text_ids
        owners = (next((s for s in stores if key in s), stores[0]) for key in numbers)
        return [store.as_string(key) for store, key in zip(owners, numbers, strict=True)], text_ids

    def _stored(self, name: str) -> Iterator[tuple[int, Doc, Any]]:
        """The token, Doc and value of each `FORM` or `MULTIWORD` whose token is still there."""
        offsets = self._attributes[IDX]
        for i, doc in enumerate(self.docs):
            for offset, value in stored(doc, name):
                start, end = self.doc_offsets[i : i + 2].tolist()
                token = bisect_left(offsets, offset, start, end)
                if token < end and offsets[token] == offset:
                    yield token, doc, value

    @cached_property
    def multiwords(self) -> dict[int, tuple[str, ...]]:
        """The texts of each multiword token's words, by its first word. Not those of a record."""
        found = {}
        for token, doc, texts in self._stored(MULTIWORD):
            span = slice(token, token + len(texts))
            is_intact = self._attributes[ORTH][span].tolist() == [
                doc.vocab.strings[t] for t in texts
            ]
            if is_intact and not self._starts[span][1:].any():
                found[int(self.rows.searchsorted(token))] = tuple(texts)
        return found

    def spans(self) -> list[slice]:
        """Each Doc's slice of the tokens."""
        return [slice(start, end) for start, end in pairwise(self.doc_offsets.tolist())]

    @cached_property
    def space_after(self) -> np.ndarray:
        """(N,) whether whitespace or the end of its Doc follows each word."""
        touches_previous = np.zeros(len(self._starts) + 1, dtype=bool)
        touches_previous[self.rows] = True
        touches_previous[self.doc_offsets] = False
        return (self._attributes[SPACY][self.rows] > 0) | ~touches_previous[self.rows + 1]

    @cached_property
    def after_blank_line(self) -> np.ndarray:
        """(N,) whether a paragraph break precedes each word."""
        texts, text_ids = self._forms
        follows = np.zeros(len(self.rows) + 1, dtype=bool)
        if len(self.rows) < len(text_ids):
            spaces = np.delete(np.arange(len(text_ids)), self.rows).tolist()
            breaks = [i for i in spaces if PARAGRAPH_BREAK.search(texts[text_ids[i]])]
            follows[self.rows.searchsorted(breaks)] = True
        return follows[:-1]

    def given_starts(self) -> np.ndarray:
        """(N,) 1 where a word is known to start a sentence, -1 where known not to, or 0."""
        return self._attributes[SENT_START][self.rows].astype(np.int64)

    def write_starts(self, starts: np.ndarray) -> None:
        """Settle the unknown boundaries from (N,) flags. The batch is out of date afterwards."""
        new = np.full(len(self._starts), -1)
        new[self.rows[starts & (self.sentences.positions > 0)]] = 1
        new[self._starts] = 1
        old = self._attributes[SENT_START]
        table = np.where((old == 0) | self._starts, new.astype(np.uint64), old)
        for doc, span in zip(self.docs, self.spans(), strict=True):
            if len(doc):
                doc.from_array([SENT_START], table[span])  # type: ignore[arg-type]

    @cached_property
    def _shown_chunks(self) -> np.ndarray:
        """The BIO label that the Docs' spans give to each token."""
        return read_spans(self.docs, self.doc_offsets, self.rows)

    def _marks(self, column: str) -> np.ndarray:
        if column == "chunk":
            ids = {label: get_string_id(label) for label in set(self._shown_chunks)}
            return np.array([ids[label] for label in self._shown_chunks], dtype=np.uint64)
        marks = self._attributes[ATTRIBUTES[column]]
        return marks + self._attributes[DEP] if column == "head" else marks

    def _load(self, column: str) -> Column:
        """A column for all tokens. Heads are offsets from the token, with 0 for a root."""
        if column in self._columns:
            return self._columns[column]
        marks = self._marks(column)
        values, probs = np.full(len(marks), BLANK, dtype=object), np.full(len(marks), GIVEN)
        stored_marks = np.zeros_like(marks)
        stored = [doc.user_data.get(CELLS, {}).get(column) for doc in self.docs]
        if kept := list(filter(None, stored)):
            where = np.repeat(list(map(bool, stored)), np.diff(self.doc_offsets))
            for i, array in enumerate((values, stored_marks, probs)):
                array[where] = np.array([item for cells in kept for item in cells[i]], array.dtype)
        edited = np.flatnonzero(marks != stored_marks)
        if len(edited):
            new = self._from_tokens(column, edited)
            # A head that no token showed is not unset by a label on its token.
            counts = (new != BLANK) | (stored_marks[edited] != 0)
            values[edited[counts]], probs[edited[counts]] = new[counts], GIVEN
        self._columns[column] = Column(values, probs)
        return self._columns[column]

    def _from_tokens(self, column: str, tokens: np.ndarray) -> np.ndarray:
        if column == "chunk":
            return self._shown_chunks[tokens]
        ids = self._attributes[DEP if column == "head" else ATTRIBUTES[column]][tokens].tolist()
        owners = (np.searchsorted(self.doc_offsets, tokens, "right") - 1).tolist()
        # Docs may come from several vocabularies, so each id is looked up in one that has it.
        texts = {
            i: self.docs[owner].vocab.strings.as_string(i)
            for i, owner in dict(zip(ids, owners, strict=True)).items()
        }
        if column != "head":
            cells = {i: cell_value(column, text) for i, text in texts.items()}
            return strings(map(cells.__getitem__, ids))
        offsets = self._attributes[HEAD][tokens].astype(np.int64).tolist()
        # A token with no head is its own head, like a root. Its label or its Doc tells which.
        is_parsed = {
            i: self.docs[i].has_annotation(DEP, require_complete=True) for i in set(owners)
        }
        heads: list[int | str] = []
        for offset, label, owner in zip(offsets, map(texts.__getitem__, ids), owners, strict=True):
            is_known = offset or label.upper() == DOC_ROOT or is_parsed[owner]
            heads.append(0 if label.startswith(EXTRA_ROOT) else offset if is_known else BLANK)
        return np.array(heads, dtype=object)

    def read(self, column: str, *, given_only: bool = False) -> np.ndarray:
        """(N,) a column's strings. `given_only` blanks those that we predicted."""
        if column == "form":
            texts, text_ids = self._forms
            return texts[text_ids[self.rows]]
        if column == "chunk" and not any(CHUNKS in doc.spans for doc in self.docs):
            return np.full(len(self.rows), BLANK, dtype=object)
        values, probs = self._load(column)
        return (np.where(probs == GIVEN, values, BLANK) if given_only else values)[self.rows]

    def column(self, column: str) -> Column:
        """(N,) a copy of a column's strings and probabilities, to change and `write` back."""
        return Column(*(array[self.rows] for array in self._load(column)))

    def tags(self, *, given_only: bool = False) -> Tags:
        return Tags(*(self.read(column, given_only=given_only) for column in Tags._fields))

    def heads(self, *, given_only: bool = False) -> np.ndarray:
        """(N,) heads as a file has them, counted in `sentences`."""
        offsets = self.read("head", given_only=given_only)
        heads = np.full(len(offsets), NO_HEAD)
        known = np.flatnonzero(offsets != BLANK)
        if len(known):
            targets = self.rows[known] + offsets[known].astype(np.int64)
            found = np.searchsorted(self.rows, targets).clip(max=len(self.rows) - 1)
            ids = self.sentences.sentence_ids
            inside = (self.rows[found] == targets) & (ids[found] == ids[known])
            heads[known[inside]] = ((self.sentences.positions[found] + 1) * (found != known))[
                inside
            ]
        return heads

    def write(
        self, columns: Mapping[str, Column], *, overwrite: bool, mark_sentences: bool = False
    ) -> None:
        """Put columns of N words on the Docs. Given cells are kept, unless `overwrite` is set."""
        columns = dict(columns)
        if "coarse" in columns:  # It shares its attribute with UPOS, which must not seem edited.
            columns["upos"] = Column(
                self.read("upos", given_only=True), np.full(len(self.rows), GIVEN)
            )
        for column, (values, probs) in columns.items():
            if column == "head":
                values = self._head_offsets(values)
            old_values, old_probs = self._load(column)
            free = overwrite | (old_probs[self.rows] != GIVEN) | (old_values[self.rows] == BLANK)
            rows = self.rows[free]
            old_values[rows], old_probs[rows] = values[free], probs[free]
            if column not in ("head", "deprel", "chunk"):
                self._show(column, rows[values[free] != BLANK] if "coarse" in columns else rows)
        if "head" in columns:
            self._show_trees()
        if "chunk" in columns:
            self._show_chunks()
        attributes = list(dict.fromkeys(ATTRIBUTES[name] for name in columns if name != "chunk"))
        if mark_sentences:
            self._attributes[SENT_START] = np.where(self._starts, 1, -1).astype(np.uint64)
            attributes.append(SENT_START)
        self._flush(list(columns), attributes)

    def _head_offsets(self, heads: np.ndarray) -> np.ndarray:
        targets = self.rows[self.sentences.starts + heads.clip(1) - 1]
        offsets = np.where(heads > 0, targets - self.rows, 0).astype(object)
        offsets[heads == NO_HEAD] = BLANK
        return offsets

    def _ids(self, column: str, values: np.ndarray) -> np.ndarray:
        vocabs = {id(doc.vocab): doc.vocab for doc in self.docs}.values()
        ids = {
            value: attribute_id(vocab, column, value) for value in set(values) for vocab in vocabs
        }
        return np.array([ids[value] for value in values], dtype=np.uint64)

    def _show(self, column: str, tokens: np.ndarray) -> None:
        """Set a column's attribute for those tokens, and for whitespace that has none."""
        attribute = self._attributes[ATTRIBUTES[column]]
        attribute[tokens] = self._ids(column, self._columns[column].values[tokens])
        if len(self.rows) < len(attribute):
            spaces = np.setdiff1d(np.flatnonzero(attribute == 0), self.rows)
            if column == "lemma":
                attribute[spaces] = self._attributes[ORTH][spaces]
            else:
                attribute[spaces] = self._ids(column, strings([_WHITESPACE_VALUES[column]]))

    def _show_chunks(self) -> None:
        labels = self._columns["chunk"].values[self.rows]
        chunks = find_chunks(self.sentences, labels)
        write_spans(self.docs, self.doc_offsets, self.rows, chunks, labels != BLANK)
        del self._shown_chunks

    def _show_trees(self) -> None:
        """Set HEAD and DEP for the sentences whose trees are complete, and clear them elsewhere."""
        sentences = self.sentences
        heads, moved = single_rooted(sentences, self.heads())
        labels = mark_extra_roots(self.read("deprel"), moved)
        labels[labels == BLANK], labels[heads == 0] = PLAIN_LABEL, DOC_ROOT
        partial = sentences.count(heads == NO_HEAD)[sentences.sentence_ids] > 0
        heads[partial], labels[partial] = 0, BLANK
        self._attributes[HEAD][self.rows] = self._head_offsets(heads).astype(np.int64)
        self._attributes[DEP][self.rows] = self._ids("deprel", labels)
        if len(self.rows) < len(self._starts):
            self._attach_whitespace()

    def _attach_whitespace(self) -> None:
        """To the word before it, or the next where it starts a sentence. Alone, it is a root."""
        tokens = np.arange(len(self._starts))
        spaces = np.setdiff1d(tokens, self.rows)
        targets = np.flatnonzero(self._starts)[self._token_sentences[spaces] - 1]
        after = np.searchsorted(self.rows, spaces)
        for neighbours in (after, after - 1) if len(self.rows) else ():
            words = self.rows.take(neighbours, mode="clip")
            together = self._token_sentences[words] == self._token_sentences[spaces]
            targets[together] = words[together]
        self._attributes[HEAD][spaces] = targets - spaces
        labels = strings(DOC_ROOT if is_root else PLAIN_LABEL for is_root in targets == spaces)
        self._attributes[DEP][spaces] = self._ids("deprel", labels)

    def _flush(self, columns: list[str], attributes: list[int]) -> None:
        table = np.array([self._attributes[attribute] for attribute in attributes]).T.copy()
        stores = {}
        for column in columns:
            values, probs = self._columns[column]
            stores[column] = (
                tuple(values),
                tuple(self._marks(column).tolist()),
                tuple(probs.tolist()),
            )
        offsets = tuple(self._attributes[IDX].tolist())
        for doc, span in zip(self.docs, self.spans(), strict=True):
            if len(doc):
                doc.user_data[TOKENS] = self._texts[span], offsets[span]
                if attributes:
                    doc.from_array(attributes, table[span])  # type: ignore[arg-type]
                # A new dict, since copies of a Doc may share the old one.
                doc.user_data[CELLS] = doc.user_data.get(CELLS, {}) | {
                    column: (values[span], marks[span], probs[span])
                    for column, (values, marks, probs) in stores.items()
                }
