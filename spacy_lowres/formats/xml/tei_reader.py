"""Read TEI whose words are marked as <w> and <pc>."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import filterfalse
from pathlib import Path
from typing import Any, NamedTuple

from ...core.errors import CorpusError, Fault, LowresError
from ...core.garbage_collection import collector_paused
from ...core.read_options import ReadOptions
from ...core.words import BLANK
from ...tagging.tag_columns import are_mostly_upos
from ..faults import LineError, Parsed, parse_each
from ..morphemes import NAMES_OWN_GLOSSES
from ..original_files import read_document, record_origin
from ..sentence import NO_SPACE_AFTER, Sentence, comments_of, multiword_row, text_start
from ..tag_cells import known_features, tagged_sentence, upos_of
from .files import parse_xml, text_of
from .tei_attributes import (
    AttributeScheme,
    default_scheme,
    find_scheme,
    has_one_tag,
    named_attributes,
    read_cells,
)
from .tei_chunks import Chunks
from .tei_glosses import SPAN_LAYERS, Spans, read_misc, read_notes, read_spans
from .tei_markup import ID, Ids, Unread, given_id, local_name
from .tei_sentence_finder import find_units
from .tei_spacing import spaces_after, touching_gaps
from .tei_trees import Trees
from .tei_units import Gap, SentenceUnit

HOLDS = (
    *("upos", "xpos", "lemma", "feats", "head", "deprel", "chunk", "spacing", "multiwords"),
    *("document", "sent_id", "translation", "comments", *SPAN_LAYERS),
)

# The attributes of a word that are read under any scheme.
_ALWAYS_READ = frozenset({ID, "msd", "join", "part", "next", "prev", "unit", "gloss", "baseForm"})


class _FoundSentence(NamedTuple):
    """A sentence, with the conventions of the <TEI> that it is in."""

    unit: SentenceUnit
    cells: list[dict[str, str]]  # For each word, from `read_cells`.
    scheme: AttributeScheme
    touching: Collection[Gap]
    tags_are_upos: bool
    opening: list[str]  # The comment that starts a text, on its first sentence.


@collector_paused()
def read_tei(path: Path, reading: ReadOptions) -> Iterator[Parsed]:
    content, encoding = read_document(path), reading.get("encoding")
    root = parse_xml(content, str(path), encoding)
    unread: Unread = {}
    if any(map(text_of, root.iter("{*}teiHeader"))):
        unread["the header"] = None
    try:
        units = find_units(root, unread)
    except LineError as error:
        raise CorpusError([Fault(str(path), *fault) for fault in error.faults]) from None
    if not any(token.elements for unit in units for token in unit.tokens):
        raise LowresError(f"{path} has no <w> or <pc>. Its words must be marked, or saved as text.")
    found = _with_conventions(units, named_attributes(reading.get("columns"), root), path, unread)
    ids = Ids(root)
    trees, chunks, spans = Trees(root, ids, unread), Chunks(root, ids), read_spans(root, unread)
    parse = partial(_parse_sentence, trees=trees, chunks=chunks, spans=spans)
    parsed = record_origin(parse_each(path, found, parse, _id_of), content, encoding=encoding)
    names = list(unread)
    for sentence in parsed:
        if isinstance(sentence, Sentence):
            sentence.unread = names
    return iter(parsed)


def _with_conventions(
    units: Sequence[SentenceUnit], named: Mapping[str, str], path: Path, unread: Unread
) -> Iterator[_FoundSentence]:
    """Each <TEI> of a corpus has its own conventions. One with no analyses follows the others."""
    documents = defaultdict(list)
    for unit in units:
        documents[next(unit.text.iterancestors("{*}TEI"), None)].append(unit)
    schemes = [
        find_scheme([word for unit in document for word in unit.words], named, path)
        for document in documents.values()
    ]
    usual = next(filter(None, schemes), default_scheme(named))
    by_unit = {}
    texts: set[Any] = set()
    for document, own_scheme in zip(documents.values(), schemes, strict=True):
        scheme, touching = own_scheme or usual, touching_gaps(document)
        cells = [[read_cells(word, scheme) for word in unit.words] for unit in document]
        upos = are_mostly_upos(row.get("tag", BLANK) for rows in cells for row in rows)
        _note_unread_attributes(document, scheme, unread)
        for unit, rows in zip(document, cells, strict=True):
            opening = [] if unit.text in texts else _text_comments(unit.text, is_first=not texts)
            texts.add(unit.text)
            by_unit[id(unit)] = _FoundSentence(unit, rows, scheme, touching, upos, opening)
    return (by_unit[id(unit)] for unit in units)


def _text_comments(text: Any, *, is_first: bool) -> list[str]:
    """The comment that starts a <text>. The first text needs none unless it has a name."""
    parent = text.getparent()
    is_whole = parent is not None and local_name(parent.tag) == "TEI"
    name = given_id(text) or text.get("n") or (given_id(parent) if is_whole else BLANK)
    return text_start(name) if name.strip() or not is_first else []


def _note_unread_attributes(
    units: Iterable[SentenceUnit], scheme: AttributeScheme, unread: Unread
) -> None:
    read = _ALWAYS_READ | {scheme["tag"], scheme["lemma"]}
    for token in (token for unit in units for token in unit.tokens):
        for outer in token.elements:
            for element in outer.iter("{*}w", "{*}pc", "{*}m") if len(outer) else (outer,):
                if "the ids of words" not in unread and given_id(element):
                    unread["the ids of words"] = None
                if local_name(element.tag) == "m" and element.get(scheme["lemma"]):
                    unread["the lemmas of morphemes"] = None
                for key in filterfalse(read.__contains__, element.keys()):
                    is_form = key == "norm" and len(token.words) > 1 and not element.text
                    if element.get(key).strip() and not is_form:
                        unread[f'the attribute "{local_name(key)}"'] = None


def _id_of(found: _FoundSentence) -> str:
    unit = found.unit
    name = given_id(unit.element) if unit.starts_element else BLANK
    return name or (unit.element.get("n", BLANK) if unit.is_s else BLANK)


def _parse_sentence(
    found: _FoundSentence, *, trees: Trees, chunks: Chunks, spans: Spans
) -> Sentence:
    unit, rows, words = found.unit, found.cells, found.unit.words
    xpos = [row.get("tag") or row.get("xpos", BLANK) for row in rows]
    upos = [upos_of(row["tag"]) if "tag" in row else row["upos"] for row in rows]
    heads, labels = trees.read(words)
    misc = [read_misc(word, spans) for word in words]
    cells = {"lemma": [row["lemma"] for row in rows], "deprel": labels, "misc": misc}
    cells["chunk"] = chunks.read(words)
    if "feats" in rows[0]:
        cells["feats"] = known_features([row["feats"] for row in rows], upos, xpos)
    multiwords, first = [], 0
    for token, space in zip(unit.tokens, spaces_after(unit.tokens, found.touching), strict=True):
        last = first + len(token.words) - 1
        if last > first:
            multiwords.append(multiword_row(token.form, first, last, space_after=space))
        elif not space:
            misc[first] = "|".join(filter(None, [misc[first], NO_SPACE_AFTER]))
        first = last + 1
    sentence = tagged_sentence(
        [word.form for word in words],
        xpos,
        upos=found.tags_are_upos,
        cells=cells if has_one_tag(found.scheme) else cells | {"upos": upos},
        heads=heads,
        multiwords=multiwords,
        comments=[*found.opening, *comments_of({"sent_id": _id_of(found)}), *read_notes(unit)],
        format="tei",
        lines=[word.line for word in words],
        source={"attributes": found.scheme, "has_all_layers": True, NAMES_OWN_GLOSSES: True},
    )
    sentence.cells["upos"] = upos  # A few words may have two tags where the others have one.
    return sentence
