"""Convert a file's sentences to Docs and back. A Doc's record keeps what its tokens cannot."""

from collections.abc import Iterable, Iterator
from itertools import compress
from typing import Any, TypeVar

import numpy as np
from spacy.attrs import SENT_START, SPACY
from spacy.language import Language
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..core.languages import NEUTRAL
from ..core.layers import LAYERS, TIERS
from ..core.words import BLANK, strings
from ..formats.digests import source_with_digest
from ..formats.interlinear.categories import NON_CATEGORIES
from ..formats.sentence import NO_SPACE_AFTER, TEXT_COLUMNS, Sentence, multiword_row
from ..formats.tag_cells import ONLY_UPOS_IS_GIVEN, upos_of
from .batch import Batch, Column
from .cells import record_of
from .multiwords import copy_marks
from .translations import (
    copy_translations,
    has_set_translation,
    stored_translation,
    translations_of,
    with_translation,
)
from .user_data import GIVEN, LANGUAGE, N_CHARACTERS, OTHER_TAGS, RECORD

_ON_TOKENS = tuple(name for name in TEXT_COLUMNS if LAYERS[name].attribute)
_CELLS_IN_RECORD = tuple(name for name in TEXT_COLUMNS if not LAYERS[name].is_predicted)
_FIELDS_IN_RECORD = (
    "comments",
    "multiwords",
    "empty_nodes",
    "format",
    "tags_are_upos",
    "path",
    "lines",
    "source",
)
_BATCH_TOKENS = 10_000
_Tokens = TypeVar("_Tokens", Doc, Sentence)


def to_docs(sentences: Iterable[Sentence], vocab: Vocab) -> Iterator[Doc]:
    """Yield one Doc for each sentence, with one token for each word."""
    for group in batches(map(Sentence.sharing_strings, sentences)):
        docs = [_bare_doc(sentence, vocab) for sentence in group]
        has_chunks = any(any(sentence.cells["chunk"]) for sentence in group)
        values = {
            column: strings(cell for sentence in group for cell in sentence.cells[column])
            for column in ((*_ON_TOKENS, "chunk") if has_chunks else _ON_TOKENS)
        }
        for name in TIERS:
            if any(cells := strings(cell for sentence in group for cell in sentence.values(name))):
                values[name] = cells
        values["head"] = np.array([head for sentence in group for head in sentence.heads])
        given = np.full(len(values["head"]), GIVEN)
        columns = {column: Column(cells, given) for column, cells in values.items()}
        Batch(docs).write(columns, overwrite=True, mark_sentences=True)
        yield from docs


def _bare_doc(sentence: Sentence, vocab: Vocab) -> Doc:
    spaces = []
    for token in sentence.tokens():
        # Words that do not spell their token (`del` is `de el`) are set apart.
        is_spelled = "".join(sentence.forms[token.first : token.last + 1]) == token.form
        spaces += [not is_spelled] * (token.last - token.first) + [token.space_after]
    spaces[-1] = False
    record: dict[str, Any] = {field: getattr(sentence, field) for field in _FIELDS_IN_RECORD}
    record |= {column: sentence.cells[column] for column in _CELLS_IN_RECORD}
    record["unread"] = sentence.unread
    record[N_CHARACTERS] = sum(map(len, sentence.forms)) + sum(spaces)
    data = {RECORD: record} | stored_translation(
        sentence.value("translation"), record[N_CHARACTERS]
    )
    return Doc(vocab, words=sentence.forms, spaces=spaces, user_data=data)


def batches(docs: Iterable[_Tokens]) -> Iterator[list[_Tokens]]:
    """Groups of about the same number of tokens, however long each Doc is."""
    group, size = [], 0
    for doc in docs:
        group.append(doc)
        size += len(doc) + 1
        if size >= _BATCH_TOKENS:
            yield group
            group, size = [], 0
    if group:
        yield group


def pipe_in_batches(nlp: Language, docs: Iterable[Doc]) -> Iterator[Doc]:
    """Run `nlp.pipe` with batches bounded in tokens, since spaCy's 1,000 Docs may be too many."""
    for group in batches(docs):
        yield from nlp.pipe(group)


def to_sentences(docs: Iterable[Doc]) -> Iterator[Sentence]:
    """The Docs' sentences: their records, patched with what is on their tokens now."""
    for group in batches(docs):
        batch = Batch(group)
        columns = {column: batch.read(column).tolist() for column in (*_ON_TOKENS, "chunk")}
        forms = batch.read("form").tolist()
        heads = batch.heads().tolist()
        firsts = batch.rows[batch.sentences.offsets[:-1]]
        owners = np.searchsorted(batch.doc_offsets, firsts, "right") - 1
        are_given = {
            column: (batch.column(column).probs == GIVEN).tolist() for column in ("upos", "xpos")
        }
        tiers = {name: batch.read(name).tolist() for name in TIERS if batch.has(name)}
        translations = []
        if any(map(has_set_translation, group)):
            translations = translations_of(batch, batch.sentences.offsets[:-1].tolist())
        for i, (span, owner) in enumerate(
            zip(batch.sentences.spans(), owners.tolist(), strict=True)
        ):
            cells = {column: values[span] for column, values in columns.items()}
            fields = {}
            if record := record_of(group[owner]):
                cells |= {column: list(record[column]) for column in _CELLS_IN_RECORD}
                fields = {field: _as_lists(record[field]) for field in _FIELDS_IN_RECORD}
                fields["unread"] = unread_of(record)
                if record["source"].get("has_one_tag"):
                    given = {column: flags[span] for column, flags in are_given.items()}
                    fields["tags"] = _one_tag_each(record, cells, given)
            else:
                cells["misc"], fields["multiwords"] = _surface(batch, span)
            sentence = Sentence(forms[span], heads[span], cells, **fields)
            if tiers:
                sentence.set_tiers({name: values[span] for name, values in tiers.items()})
            if translations and translations[i] != sentence.value("translation"):
                sentence.comments = with_translation(sentence.comments, translations[i])
            language = group[owner].user_data.get(LANGUAGE, group[owner].lang_)
            if language not in (None, BLANK, NEUTRAL):
                sentence.source = {"lang": language.replace("_", "-")} | sentence.source
            if others := group[owner].user_data.get(OTHER_TAGS):
                predicted = [
                    [place, tag]
                    for column, flags in are_given.items()
                    for place, (tag, is_given) in enumerate(
                        zip(cells[column], flags[span], strict=True)
                    )
                    if tag in others and not is_given
                ]
                sentence.source = sentence.source | {NON_CATEGORIES: predicted}
            if any(compress(cells["upos"], are_given["upos"][span])) and not any(
                compress(cells["xpos"], are_given["xpos"][span])
            ):
                sentence.source = sentence.source | {ONLY_UPOS_IS_GIVEN: True}
            yield sentence


def docs_with_digests(docs: Iterable[Doc]) -> Iterator[Doc]:
    """As `with_digests`, for a DocBin's Docs. Only those with a record can keep a digest."""
    number = 0
    for doc in docs:
        sentences = list(to_sentences([doc]))
        number += len(sentences)
        if record := record_of(doc):
            doc.user_data[RECORD] = record | {"source": source_with_digest(sentences[0], number)}
        yield doc


def unread_of(record: dict[str, Any]) -> list[str]:
    """The record's `Sentence.unread`. Format 1 did not list it, so there it has to be inferred."""
    has_more = record["source"].keys() & {"rows", "text", "original"}
    return list(record.get("unread", ["any other parts of the source file"] if has_more else []))


def _one_tag_each(
    record: dict[str, Any], cells: dict[str, list[str]], are_given: dict[str, list[bool]]
) -> list[str]:
    """The tags to write back to a file that has only one tag column.

    A tag went into `tag_` and perhaps `pos_`, and either may have been changed since. Where both
    have, as when a model fills a blank, the file gets the kind of tag that it mostly has.
    """
    read = record["source"].get("tags", ())
    if len(read) != len(cells["xpos"]):  # The Doc has been retokenized.
        read = cells["xpos"]
    tags = []
    for i, (old, upos, xpos) in enumerate(zip(read, cells["upos"], cells["xpos"], strict=True)):
        is_xpos_new = xpos != old or not are_given["xpos"][i]
        # Beside a tag of another kind, a UPOS adds to the tag and does not replace it.
        is_upos_new = upos and old == upos_of(old) and (upos != old or not are_given["upos"][i])
        takes_upos = is_upos_new and (record["tags_are_upos"] or not (is_xpos_new and xpos))
        tags.append(upos if takes_upos else xpos)
    return tags


def _surface(batch: Batch, span: slice) -> tuple[list[str], list[list[str]]]:
    """The MISC cells and range lines that spell out a sentence's text."""
    spaced = batch.space_after[span].tolist()
    ranges = []
    for first in range(len(spaced)) if batch.multiwords else ():
        if texts := batch.multiwords.get(span.start + first):
            last = first + len(texts) - 1
            ranges.append(multiword_row("".join(texts), first, last, space_after=spaced[last]))
            spaced[first : last + 1] = [True] * len(texts)  # The range line has the spacing.
    return [BLANK if space else NO_SPACE_AFTER for space in spaced], ranges


def _as_lists(value: Any) -> Any:
    """Turn back into lists what DocBin has turned into tuples."""
    if not isinstance(value, list | tuple):
        return value
    return [list(item) if isinstance(item, list | tuple) else item for item in value]


def words_only(doc: Doc, vocab: Vocab) -> Doc:
    """A new Doc with the same tokens, sentences and translations, and no other annotation."""
    blank = Doc(vocab, words=[token.text for token in doc], spaces=doc.to_array(SPACY).tolist())
    copy_marks(doc, blank)
    copy_translations(doc, blank)
    starts = np.where((doc.to_array(SENT_START) == 1) & (record_of(doc) is None), 1, -1)
    starts[:1] = 1
    return blank.from_array([SENT_START], starts.astype(np.uint64))  # type: ignore[arg-type]
