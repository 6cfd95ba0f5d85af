"""TEI whose words are marked as <w> and <pc>. A file that was read is written back by patching."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import filterfalse
from pathlib import Path
from typing import Any, NamedTuple

from ...core.errors import CorpusError, Fault, LowresError
from ...core.garbage_collection import collector_paused
from ...core.read_options import ReadOptions
from ...core.words import BLANK, NO_HEAD
from ...tagging.tag_columns import are_mostly_upos
from ..faults import LineError, Parsed, parse_each
from ..losses import Losses
from ..original_files import original_xml, read_document, record_origin
from ..sentence import NO_SPACE_AFTER, Sentence, comments_of, multiword_row, text_start
from ..spooled_corpus import SpooledCorpus, check_same_words, spool_corpus
from ..tag_cells import known_features, tagged_sentence, upos_of
from .files import parse_xml, xml_bytes
from .tei_bare_text import wrap_bare_words
from .tei_chunks import Chunks
from .tei_glosses import SPAN_LAYERS, read_misc, read_notes, read_spans
from .tei_links import Ids
from .tei_markup import ID, Unread, given_id, local_name
from .tei_new import indent, new_document
from .tei_spacing import spaces_after, touching_gaps
from .tei_tags import (
    NEW_LAYOUT,
    Layout,
    find_layout,
    has_one_tag,
    named_attributes,
    plain_layout,
    read_cells,
    write_cells,
)
from .tei_trees import Trees
from .tei_walk import find_units
from .tei_words import Gap, Unit

HOLDS = (
    *("upos", "xpos", "lemma", "feats", "head", "deprel", "chunk", "spacing", "multiwords"),
    *("document", "sent_id", "translation", "comments", *SPAN_LAYERS),
)

# The attributes of a word that are read whatever the layout.
_READ = frozenset({ID, "msd", "join", "part", "next", "prev", "unit", "gloss", "baseForm"})


class _Block(NamedTuple):
    """A sentence, with what was found out about its <TEI>.

    cells: each word's, from `read_cells`.
    opening: the comment that starts a text, if it does.
    """

    unit: Unit
    cells: list[dict[str, str]]
    layout: Layout
    touching: Collection[Gap]
    tags_are_upos: bool
    opening: list[str]


class _Links(NamedTuple):
    trees: Trees
    chunks: Chunks


def _links(root: Any, unread: Unread) -> _Links:
    ids = Ids(root)
    return _Links(Trees(root, ids, unread), Chunks(root, ids))


@collector_paused()
def read_tei(path: Path, reading: ReadOptions) -> Iterator[Parsed]:
    content, encoding = read_document(path), reading.get("encoding")
    root = parse_xml(content, str(path), encoding)
    unread: Unread = {}
    if any(text.strip() for header in root.iter("{*}teiHeader") for text in header.itertext()):
        unread["the header"] = None
    try:
        units = find_units(root, unread)
    except LineError as error:
        raise CorpusError([Fault(str(path), *fault) for fault in error.faults]) from None
    if not any(token.elements for unit in units for token in unit.tokens):
        raise LowresError(f"{path} has no <w> or <pc>. Its words must be marked, or saved as text.")
    blocks = _blocks(units, named_attributes(reading.get("columns"), root), path, unread)
    parse = partial(_parse_sentence, links=_links(root, unread), spans=read_spans(root, unread))
    parsed = record_origin(parse_each(path, blocks, parse, _id_of), content, encoding=encoding)
    names = list(unread)
    for sentence in parsed:
        if isinstance(sentence, Sentence):
            sentence.unread = names
    return iter(parsed)


def _blocks(
    units: Sequence[Unit], named: Mapping[str, str], path: Path, unread: Unread
) -> Iterator[_Block]:
    """Each <TEI> of a corpus is read by its own habits. One with no analyses follows the others."""
    documents = defaultdict(list)
    for unit in units:
        documents[next(unit.text.iterancestors("{*}TEI"), None)].append(unit)
    layouts = [
        find_layout([word for unit in own for word in unit.words], named, path)
        for own in documents.values()
    ]
    usual = next(filter(None, layouts), plain_layout(named))
    blocks = {}
    texts: set[Any] = set()
    for own, found in zip(documents.values(), layouts, strict=True):
        layout, touching = found or usual, touching_gaps(own)
        cells = [[read_cells(word, layout) for word in unit.words] for unit in own]
        upos = are_mostly_upos(row.get("tag", BLANK) for rows in cells for row in rows)
        _note_attributes(own, layout, unread)
        for unit, rows in zip(own, cells, strict=True):
            opening = [] if unit.text in texts else _opening(unit.text, is_first=not texts)
            texts.add(unit.text)
            blocks[id(unit)] = _Block(unit, rows, layout, touching, upos, opening)
    return (blocks[id(unit)] for unit in units)


def _opening(text: Any, *, is_first: bool) -> list[str]:
    parent = text.getparent()
    is_whole = parent is not None and local_name(parent.tag) == "TEI"
    name = given_id(text) or text.get("n") or (given_id(parent) if is_whole else BLANK)
    return text_start(name) if name.strip() or not is_first else []


def _note_attributes(units: Iterable[Unit], layout: Layout, unread: Unread) -> None:
    read = _READ | {layout["tag"], layout["lemma"]}
    for token in (token for unit in units for token in unit.tokens):
        for outer in token.elements:
            for element in outer.iter("{*}w", "{*}pc", "{*}m") if len(outer) else (outer,):
                if "the ids of words" not in unread and given_id(element):
                    unread["the ids of words"] = None
                if local_name(element.tag) == "m" and element.get(layout["lemma"]):
                    unread["the lemmas of morphemes"] = None
                for key in filterfalse(read.__contains__, element.keys()):
                    is_form = key == "norm" and len(token.words) > 1 and not element.text
                    if element.get(key).strip() and not is_form:
                        unread[f'the attribute "{local_name(key)}"'] = None


def _id_of(block: _Block) -> str:
    unit = block.unit
    name = given_id(unit.element) if unit.starts_element else BLANK
    return name or (unit.element.get("n", BLANK) if unit.is_s else BLANK)


def _parse_sentence(block: _Block, *, links: _Links, spans: dict[str, dict[str, str]]) -> Sentence:
    unit, rows, words = block.unit, block.cells, block.unit.words
    xpos = [row.get("tag") or row.get("xpos", BLANK) for row in rows]
    upos = [upos_of(row["tag"]) if "tag" in row else row["upos"] for row in rows]
    heads, labels = links.trees.read(words)
    misc = [read_misc(word, spans) for word in words]
    cells = {"lemma": [row["lemma"] for row in rows], "deprel": labels, "misc": misc}
    cells["chunk"] = links.chunks.read(words)
    if "feats" in rows[0]:
        cells["feats"] = known_features([row["feats"] for row in rows], upos, xpos)
    multiwords, first = [], 0
    for token, space in zip(unit.tokens, spaces_after(unit.tokens, block.touching), strict=True):
        last = first + len(token.words) - 1
        if last > first:
            multiwords.append(multiword_row(token.form, first, last, space_after=space))
        elif not space:
            misc[first] = "|".join(filter(None, [misc[first], NO_SPACE_AFTER]))
        first = last + 1
    sentence = tagged_sentence(
        [word.form for word in words],
        xpos,
        upos=block.tags_are_upos,
        cells=cells if has_one_tag(block.layout) else cells | {"upos": upos},
        heads=heads,
        multiwords=multiwords,
        comments=[*block.opening, *comments_of({"sent_id": _id_of(block)}), *read_notes(unit)],
        format="tei",
        lines=[word.line for word in words],
        source={"attributes": block.layout, "has_all_layers": True},
    )
    sentence.cells["upos"] = upos  # A few words may have two tags where the others have one.
    return sentence


def write_tei(sentences: Iterable[Sentence], path: Path, losses: Losses) -> None:
    with spool_corpus(sentences, losses) as corpus:
        root = original_xml(corpus, "tei")
        path.write_bytes(xml_bytes(_built(corpus) if root is None else _patched(root, corpus)))


def _built(corpus: SpooledCorpus) -> Any:
    root, units = new_document(corpus)
    layout = NEW_LAYOUT | dict.fromkeys(("has_xpos", "marks_blank_xpos"), corpus.has_two_tags)
    links = _links(root, {})
    for sentence, unit in zip(corpus, units, strict=True):
        if sentence.format == "tei":
            corpus.losses.note_rebuilt(sentence)
        _write_analyses(sentence, unit, layout, links, corpus)
    indent(root)
    return root


@collector_paused()
def _patched(root: Any, corpus: SpooledCorpus) -> Any:
    units, links = find_units(root, {}), _links(root, {})
    for sentence in corpus:
        source = sentence.source
        found = units[source["place"] : source["place"] + 1]
        check_same_words(sentence, [word.form for unit in found for word in unit.words])
        # Docs that were saved in format 1 lack the trees, and some tags, that their file has.
        is_whole = source.get("has_all_layers", False)
        _write_analyses(sentence, found[0], source["attributes"], links, corpus, is_whole=is_whole)
    wrap_bare_words(word for unit in units for word in unit.words)
    return root


def _write_analyses(
    sentence: Sentence,
    unit: Unit,
    layout: Layout,
    links: _Links,
    corpus: SpooledCorpus,
    *,
    is_whole: bool = True,
) -> None:
    columns = {name: sentence.cells[name] for name in ("lemma", "upos", "xpos", "feats")}
    columns["tag"] = corpus.tags(sentence) if has_one_tag(layout) else columns["xpos"]
    for word, row in zip(unit.words, zip(*columns.values(), strict=True), strict=True):
        values = dict(zip(columns, row, strict=True))
        write_cells(word, values, layout, corpus.losses, erases=is_whole)
    labels = sentence.cells["deprel"]
    links.trees.write(unit, sentence.heads, labels, replaces=is_whole)
    if is_whole or any(sentence.cells["chunk"]):
        links.chunks.write(unit, sentence.cells["chunk"])
    if any(label and head == NO_HEAD for head, label in zip(sentence.heads, labels, strict=True)):
        corpus.losses.add("the dependency labels of words that have no head")
