"""A list of Docs as flat arrays: the one place where Docs are read and written."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from spacy.attrs import DEP, HEAD, IDX, LEMMA, MORPH, ORTH, POS, SENT_START, SPACY, TAG
from spacy.strings import get_string_id
from spacy.tokens import Doc

from ..core.layers import TIERS
from ..core.orthography import Orthography
from ..core.words import BLANK, NO_HEAD, blanks, offsets_of, strings
from ..parsing.trees import EXTRA_ROOT
from ..segmentation.characters import PARAGRAPH_BREAK
from ..tagging.bio import find_chunks
from ..tagging.tagset import Tags
from .cells import DOC_ROOT, attribute_ids, cell_value, record_of, recorded_tiers
from .chunk_spans import CHUNKS, read_spans, write_spans
from .multiwords import FORM, MULTIWORD
from .retokenized import follow_tokens
from .token_layout import TokenLayout, look_up
from .token_trees import spacy_trees, to_heads, to_offsets
from .user_data import (
    ALSO_MARKED,
    ATTRIBUTES,
    CELLS,
    DOC_KEYS,
    EXTENSION,
    GIVEN,
    ID,
    NUMBERS,
    RECORD,
    TOKENS,
    given_cells,
)

_READ = [ORTH, IDX, SPACY, SENT_START, LEMMA, POS, TAG, MORPH, HEAD, DEP]
_WHITESPACE_VALUES = {"upos": "SPACE", "coarse": "SPACE", "xpos": "_SP", "feats": "_"}
_ONE_GIVEN = np.array([GIVEN])


class Column(NamedTuple):
    """A value for each word, and its probability or `GIVEN`."""

    values: np.ndarray
    probs: np.ndarray


class Batch:
    """The N words of some Docs, whose layers are read and written as columns of N cells.

    Whitespace tokens are not words. A Doc that was read from a file is always one sentence.

    sentences: the words in their sentences, spelled in `orthography` if there is one.
    words: the same with long sentences cut into windows, as the algorithms take them.
    typed_words: the same windows, spelled as they were typed.
    rows: (N,) each word's place among all the tokens.
    """

    def __init__(self, docs: Sequence[Doc], orthography: Orthography | None = None) -> None:
        self.docs = docs
        arrays = [doc.to_array(_READ) for doc in docs]
        self.doc_bounds = list(pairwise(accumulate(map(len, arrays), initial=0)))
        table = np.concatenate(arrays) if arrays else np.empty((0, len(_READ)), dtype=ID)
        self._attributes = dict(zip(_READ, table.T, strict=True))
        self._columns: dict[str, Column] = {}
        self._blank_columns: set[str] = set()
        self._vocabs = list({doc.vocab for doc in docs})
        self._stores = [vocab.strings for vocab in self._vocabs]
        self._starts = self._attributes[SENT_START] == 1
        # The key of each extension value that belongs to a token or span, with its Doc's number.
        self._extensions = [
            (i, key)
            for i, doc in enumerate(docs)
            for key in doc.user_data
            if type(key) is tuple and key not in DOC_KEYS and key[:1] == (EXTENSION,)
        ]
        self._stored_cells: list[Mapping[str, Any]] = []
        self._follow_tokens()
        self._forms = {
            token: form
            for token, doc, (text, form) in self._stored(FORM)
            if doc.vocab.strings[text] == self._attributes[ORTH].item(token)
        }
        self._lay_out(orthography)
        self.n_tokens = len(table)
        # The same as `rows`, but quicker to index with. It may give views.
        self._words = self.rows if len(self._layout.spaces) else slice(None)

    def _lay_out(self, orthography: Orthography | None) -> None:
        orths = self._attributes[ORTH]
        self._layout = TokenLayout.of(orths, self._forms, self._starts, self._stores)
        self.rows = self._layout.rows
        self.typed_words = self._layout.words
        self.spell(orthography)

    def split(self, starts: np.ndarray) -> None:
        """Also start a sentence at the words flagged in `starts` (N,). The Docs do not change."""
        if len(new := self.rows[starts & (self.sentences.positions > 0)]):
            self._starts[new] = True
            self._lay_out(self.orthography)

    def spell(self, orthography: Orthography | None) -> None:
        """Spell `sentences` and `words` in a corpus's orthography, or as typed if it is None."""
        self.orthography, layout = orthography, self._layout
        self.sentences, self.words = (
            layout.restored(orthography) if orthography else (layout.sentences, layout.words)
        )

    def _follow_tokens(self) -> None:
        """Realign stale cells, and start a sentence at each Doc but nowhere inside a record."""
        moved = {i for i, key in self._extensions if key[1] == CELLS[1]}
        texts, size, firsts = self._attributes[ORTH].tobytes(), ID.itemsize, []
        for i, (doc, (start, end)) in enumerate(zip(self.docs, self.doc_bounds, strict=True)):
            cells = doc.user_data.get(CELLS)
            if i in moved or (cells and cells[TOKENS][0] != texts[size * start : size * end]):
                follow_tokens(doc)
                cells = doc.user_data[CELLS]
            self._stored_cells.append(cells or {})
            if RECORD in doc.user_data and record_of(doc):
                self._starts[start:end] = False
            if start < end:
                firsts.append(start)
        self._starts[firsts] = True

    def _stored(self, name: str) -> Iterator[tuple[int, Doc, Any]]:
        """Yield the token, Doc and value of each `FORM` or `MULTIWORD` that still has a token."""
        offsets = self._attributes[IDX]
        for i, key in self._extensions:
            if key[1] == name:
                start, end = self.doc_bounds[i]
                token = bisect_left(offsets, key[2], start, end)
                if token < end and offsets[token] == key[2]:
                    yield token, self.docs[i], self.docs[i].user_data[key]

    @cached_property
    def multiwords(self) -> dict[int, tuple[str, ...]]:
        """The texts in each multiword token, by its first word. A record keeps its own apart."""
        found = {}
        for token, doc, texts in self._stored(MULTIWORD):
            span = slice(token, token + len(texts))
            ids = [doc.vocab.strings[text] for text in texts]
            is_intact = self._attributes[ORTH][span].tolist() == ids
            if is_intact and not self._starts[span][1:].any():
                found[int(self.rows.searchsorted(token))] = tuple(texts)
        return found

    @cached_property
    def doc_offsets(self) -> np.ndarray:
        return offsets_of(list(map(len, self.docs)))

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
        texts, text_ids = self._layout.texts, self._layout.text_ids
        follows = np.zeros(len(self.rows) + 1, dtype=bool)
        spaces = self._layout.spaces.tolist()
        breaks = [i for i in spaces if PARAGRAPH_BREAK.search(texts[text_ids[i]])]
        follows[self.rows.searchsorted(breaks)] = True
        return follows[:-1]

    def given_starts(self) -> np.ndarray:
        """(N,) 1 where a word is known to start a sentence, -1 where known not to, or 0."""
        return self._attributes[SENT_START][self.rows].astype(np.int64)

    def write_starts(self, starts: np.ndarray) -> None:
        """Set the unknown sentence boundaries from (N,) flags. The batch is stale afterwards."""
        new = np.full(len(self._starts), -1)
        new[self.rows[starts & (self.sentences.positions > 0)]] = 1
        new[self._starts] = 1
        old = self._attributes[SENT_START]
        table = np.where((old == 0) | self._starts, new.astype(np.uint64), old)
        for doc, (start, end) in zip(self.docs, self.doc_bounds, strict=True):
            if start < end:
                doc.from_array([SENT_START], table[start:end])  # type: ignore[arg-type]

    @cached_property
    def _shown_chunks(self) -> np.ndarray:
        """The BIO label that the Docs' spans give to each token."""
        return read_spans(self.docs, self.doc_offsets, self.rows)

    @cached_property
    def _stored_tiers(self) -> list[Mapping[str, Any]]:
        pairs = zip(self.docs, self._stored_cells, strict=True)
        return [cells and (recorded_tiers(doc) or cells) for doc, cells in pairs]

    def _marks(self, column: str) -> np.ndarray:
        """An id for what each token shows of a column. It changes when the token is edited."""
        if column == "chunk":
            ids = {label: get_string_id(label) for label in set(self._shown_chunks)}
            return np.array([ids[label] for label in self._shown_chunks], dtype=np.uint64)
        if column not in ATTRIBUTES:
            return np.zeros(len(self._starts), ID)
        marks = self._attributes[ATTRIBUTES[column]]
        return marks + self._attributes[ALSO_MARKED[column]] if column in ALSO_MARKED else marks

    def _load(self, column: str) -> Column:
        """A column for all tokens: the stored cells, except where a token was edited since.

        Heads are offsets from the token, with 0 for a root.
        """
        if column in self._columns:
            return self._columns[column]
        marks = self._marks(column)
        by_doc = self._stored_tiers if column in TIERS else self._stored_cells
        stored = [cells.get(column) for cells in by_doc]
        if not any(stored) and not np.count_nonzero(marks):
            self._blank_columns.add(column)
            self._columns[column] = Column(blanks(len(marks)), _ONE_GIVEN.repeat(len(marks)))
            return self._columns[column]
        if not all(stored):
            stored = [
                cells or given_cells([BLANK] * (end - start))
                for cells, (start, end) in zip(stored, self.doc_bounds, strict=True)
            ]
        texts, data = zip(*stored, strict=True)
        values = np.fromiter(chain.from_iterable(texts), object, len(marks))
        numbers = np.frombuffer(b"".join(data), NUMBERS)
        stored_marks, probs = numbers["mark"], numbers["prob"].copy()
        edited = (marks != stored_marks).nonzero()[0]
        if len(edited):
            new = self._from_tokens(column, edited)
            # Tokens do not show a partial tree, so labelling one must not erase its stored head.
            is_real = (new != BLANK) | (stored_marks[edited] != 0)
            values[edited[is_real]], probs[edited[is_real]] = new[is_real], GIVEN
        self._columns[column] = Column(values, probs)
        return self._columns[column]

    def _from_tokens(self, column: str, tokens: np.ndarray) -> np.ndarray:
        if column == "chunk":
            return self._shown_chunks[tokens]
        ids = self._attributes[DEP if column == "head" else ATTRIBUTES[column]][tokens].tolist()
        distinct = list(set(ids))
        texts = dict(zip(distinct, look_up(distinct, self._stores), strict=True))
        if column != "head":
            cells = {i: cell_value(column, text) for i, text in texts.items()}
            return strings(map(cells.__getitem__, ids))
        offsets = self._attributes[HEAD][tokens].astype(np.int64).tolist()
        owners = (self.doc_offsets.searchsorted(tokens, "right") - 1).tolist()
        # A token with no head is its own head, like a root. Its label or its Doc tells which.
        is_parsed = {i: _is_parsed(self.docs[i]) for i in set(owners)}
        heads: list[int | str] = []
        for offset, label, owner in zip(offsets, map(texts.__getitem__, ids), owners, strict=True):
            is_known = offset or label.upper() == DOC_ROOT or is_parsed[owner]
            heads.append(0 if label.startswith(EXTRA_ROOT) else offset if is_known else BLANK)
        return np.array(heads, dtype=object)

    def read(self, column: str, *, given_only: bool = False) -> np.ndarray:
        """(N,) a column's strings. `given_only` blanks those that we predicted."""
        if column == "form":
            return self._layout.texts[self._layout.text_ids[self.rows]]
        if column == "chunk" and not any(CHUNKS in doc.spans for doc in self.docs):
            return blanks(len(self.rows))
        values, probs = self._load(column)
        values = values[self.rows]
        if given_only and column not in self._blank_columns:
            values[probs[self._words] != GIVEN] = BLANK
        return values

    def has(self, column: str) -> bool:
        """Whether any Doc has the column, even if only with blank cells."""
        self._load(column)
        return column not in self._blank_columns

    def restored_forms(self) -> np.ndarray:
        """(N,) the forms in `orthography`. Those that it left alone are as typed, not in NFC."""
        forms = self.words.forms
        return np.where(forms == self.typed_words.forms, self.read("form"), forms)

    def read_as(self, column: str, values: np.ndarray) -> None:
        """Have later reads of a column return these (N,) strings. The Docs do not change."""
        self._load(column).values[self.rows] = values
        self._blank_columns.discard(column)

    def column(self, column: str) -> Column:
        """(N,) a copy of a column's strings and probabilities, to change and `write` back."""
        return Column(*(array[self.rows] for array in self._load(column)))

    def tags(self, *, given_only: bool = False) -> Tags:
        return Tags(*(self.read(column, given_only=given_only) for column in Tags._fields))

    def heads(self, *, given_only: bool = False) -> np.ndarray:
        """(N,) each word's head in its sentence, numbered as in CoNLL-U, or `NO_HEAD`."""
        offsets = self.read("head", given_only=given_only)
        if "head" in self._blank_columns:
            return np.full(len(offsets), NO_HEAD)
        offsets[offsets == BLANK] = len(self._starts)  # Past every token.
        return to_heads(offsets.astype(np.int64), self.rows, self.sentences.offsets)

    def write(
        self, columns: Mapping[str, Column], *, overwrite: bool, mark_sentences: bool = False
    ) -> None:
        """Put columns of N words on the Docs. Given cells are kept, unless `overwrite` is set."""
        columns = dict(columns)
        # The cells take over from a format 1 record. A Doc with no cells yet is being made now.
        if not columns.keys().isdisjoint(TIERS) and any(self._stored_cells):
            columns = {name: self.column(name) for name in TIERS if self.has(name)} | columns
        if "coarse" in columns:  # It shares its attribute with UPOS, which must not seem edited.
            upos = self.read("upos", given_only=True)
            columns["upos"] = Column(upos, np.full(len(upos), GIVEN))
        for column, (values, probs) in columns.items():
            if column == "head":
                offsets = to_offsets(values, self.rows, self.sentences).astype(object)
                values = np.where(values == NO_HEAD, BLANK, offsets)
            old_values, old_probs = self._load(column)
            rows: Any = self._words
            if not overwrite and column not in self._blank_columns:
                # `fine` is only as given as FEATS is: a tagger of UPOS alone makes it look edited.
                kept = self._load("feats" if column == "fine" else column)
                free = (kept.probs[rows] != GIVEN) | (kept.values[rows] == BLANK)
                rows, values, probs = self.rows[free], values[free], probs[free]
            old_values[rows], old_probs[rows] = values, probs
            self._blank_columns.discard(column)
            if column in ATTRIBUTES and column not in ("head", "deprel", "fine"):
                if "coarse" in columns:
                    rows = np.arange(len(old_values))[rows][values != BLANK]
                self._show(column, rows)
        if "head" in columns:
            trees = spacy_trees(self._layout, self.sentences, self.heads(), self.read("deprel"))
            self._attributes[HEAD][:] = trees[0]
            self._attributes[DEP][:] = self._ids("deprel", trees[1])
        if "chunk" in columns:
            self._show_chunks()
        attributes = list(dict.fromkeys(ATTRIBUTES[name] for name in columns if name in ATTRIBUTES))
        if mark_sentences:
            self._attributes[SENT_START] = np.where(self._starts, 1, -1).astype(np.uint64)
            attributes.append(SENT_START)
        self._flush(list(columns), attributes)

    def _ids(self, column: str, values: np.ndarray) -> np.ndarray:
        cells = values.tolist()
        distinct = list(set(cells))
        ids: dict[str, int] = {}
        for vocab in self._vocabs:
            ids = dict(zip(distinct, attribute_ids(vocab, column, distinct), strict=True))
        return np.fromiter(map(ids.__getitem__, cells), ID, len(cells))

    def _show(self, column: str, tokens: np.ndarray | slice) -> None:
        """Set a column's attribute for those tokens, and for whitespace that has none."""
        attribute = self._attributes[ATTRIBUTES[column]]
        attribute[tokens] = self._ids(column, self._columns[column].values[tokens])
        if len(spaces := self._layout.spaces):
            spaces = spaces[attribute[spaces] == 0]
            if column == "lemma":
                attribute[spaces] = self._attributes[ORTH][spaces]
            else:
                attribute[spaces] = self._ids(column, strings([_WHITESPACE_VALUES[column]]))

    def _show_chunks(self) -> None:
        labels = self._columns["chunk"].values[self.rows]
        chunks = find_chunks(self.sentences, labels)
        write_spans(self.docs, self.doc_offsets, self.rows, chunks, labels != BLANK)
        del self._shown_chunks

    def _flush(self, columns: list[str], attributes: list[int]) -> None:
        """Copy those attributes to the Docs' tokens, and those columns to their `user_data`."""
        table = np.array([self._attributes[attribute] for attribute in attributes]).T.copy()
        texts, offsets = self._attributes[ORTH].tobytes(), self._attributes[IDX].tobytes()
        stored = []
        for column in columns:
            values, probs = self._columns[column]
            numbers = np.empty(len(values), NUMBERS)
            numbers["mark"], numbers["prob"] = self._marks(column), probs
            stored.append((column, tuple(values.tolist()), numbers.tobytes()))
        id_size, size = ID.itemsize, NUMBERS.itemsize
        for doc, (start, end) in zip(self.docs, self.doc_bounds, strict=True):
            if start == end:
                continue
            if attributes:
                doc.from_array(attributes, table[start:end])  # type: ignore[arg-type]
            # A new dict, since copies of a Doc may share the old one.
            new = doc.user_data[CELLS] = dict(doc.user_data.get(CELLS, ()))
            ids = slice(id_size * start, id_size * end)
            new[TOKENS] = texts[ids], offsets[ids]
            for column, cells, data in stored:
                new[column] = cells[start:end], data[size * start : size * end]


def _is_parsed(doc: Doc) -> bool:
    """Whether every token has a head. Labels alone, which a user may set, do not show that."""
    has_labels = doc.has_annotation(DEP, require_complete=True)
    return has_labels and (len(doc) == 1 or bool(doc.to_array(HEAD).any()))
