"""Write TEI. New analyses go into the file that was read, or into a new document."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ...core.garbage_collection import collector_paused
from ...core.words import NO_HEAD
from ..losses import Losses
from ..original_files import original_xml
from ..sentence import NO_SPACE_AFTER, Sentence
from ..spooled_corpus import SpooledCorpus, check_same_words, spool_corpus
from .files import add_element, check_xml_text, xml_bytes
from .tei_attributes import NEW_SCHEME, AttributeScheme, has_one_tag, write_cells
from .tei_bare_text import wrap_bare_words
from .tei_chunks import Chunks
from .tei_glosses import add_notes, read_spans, write_glosses
from .tei_markup import Ids
from .tei_sentence_finder import find_units
from .tei_trees import UD_PREFIX, Trees
from .tei_units import SentenceUnit, TeiToken, TeiWord, word_element_name

_NAMESPACE = "http://www.tei-c.org/ns/1.0"


def write_tei(sentences: Iterable[Sentence], path: Path, losses: Losses) -> None:
    with spool_corpus(sentences, losses) as corpus:
        root = original_xml(corpus, "tei")
        path.write_bytes(xml_bytes(_built(corpus) if root is None else _patched(root, corpus)))


class _AnalysisWriter:
    """Puts sentences' tags, lemmas, features, trees and chunks into a document."""

    def __init__(self, root: Any, corpus: SpooledCorpus) -> None:
        self.ids = ids = Ids(root)
        self._corpus, self._trees, self._chunks = corpus, Trees(root, ids, {}), Chunks(root, ids)

    def write(
        self, sentence: Sentence, unit: SentenceUnit, scheme: AttributeScheme, *, erases: bool
    ) -> None:
        """If `erases` is set, what the sentence lacks is removed from the document."""
        cells, heads, losses = sentence.cells, sentence.heads, self._corpus.losses
        columns = {name: cells[name] for name in ("lemma", "upos", "xpos", "feats")}
        columns["tag"] = self._corpus.tags(sentence) if has_one_tag(scheme) else cells["xpos"]
        for word, *row in zip(unit.words, *columns.values(), strict=True):
            write_cells(word, dict(zip(columns, row, strict=True)), scheme, losses, erases=erases)
        self._trees.write(unit, heads, cells["deprel"], replaces=erases)
        if erases or any(cells["chunk"]):
            self._chunks.write(unit, cells["chunk"])
        arcs = zip(heads, cells["deprel"], strict=True)
        if any(label and head == NO_HEAD for head, label in arcs):
            losses.add("the dependency labels of words that have no head")


@collector_paused()
def _patched(root: Any, corpus: SpooledCorpus) -> Any:
    units, writer = find_units(root, {}), _AnalysisWriter(root, corpus)
    spans = read_spans(root, {})
    for sentence in corpus:
        source = sentence.source
        found = units[source["place"] : source["place"] + 1]
        check_same_words(sentence, [word.form for unit in found for word in unit.words])
        # Docs that were saved in format 1 lack the trees, and some tags, that their file has.
        is_complete = source.get("has_all_layers", False)
        writer.write(sentence, found[0], source["attributes"], erases=is_complete)
        if is_complete:
            write_glosses(found[0], sentence, writer.ids, spans, is_new=False)
    wrap_bare_words(word for unit in units for word in unit.words)
    return root


def _built(corpus: SpooledCorpus) -> Any:
    root, units = _new_document(corpus)
    scheme = NEW_SCHEME | dict.fromkeys(("has_xpos", "marks_blank_xpos"), corpus.has_two_tags)
    writer = _AnalysisWriter(root, corpus)
    for sentence, unit in zip(corpus, units, strict=True):
        if sentence.format == "tei":
            corpus.losses.note_rebuilt(sentence)
        writer.write(sentence, unit, scheme, erases=True)
    _indent(root)
    return root


def _add(parent: Any, path: str, text: str | None = None, **attributes: str) -> Any:
    """Add the elements of a path such as `text/body`. The last gets the text and attributes."""
    first, _, rest = path.partition("/")
    if rest:
        return _add(_add(parent, first), rest, text, **attributes)
    return add_element(parent, f"{{{_NAMESPACE}}}{first}", text, **attributes)


def _new_document(corpus: SpooledCorpus) -> tuple[Any, list[SentenceUnit]]:
    """Build the root and the sentences, without their tags, lemmas, chunks and trees."""
    from lxml import etree

    root = etree.Element(f"{{{_NAMESPACE}}}TEI", nsmap={None: _NAMESPACE})
    _add_header(root, has_trees="head" in corpus.layers)
    ids = Ids(root)
    units: list[SentenceUnit] = []
    texts = [_add(root, "text")]
    paragraph = _add(texts[0], "body/p")
    for sentence in corpus:
        if sentence.has("document"):
            if units:
                texts.append(_add(root, "text"))
                paragraph = _add(texts[-1], "body/p")
            if name := sentence.value("document"):
                texts[-1].set("n", check_xml_text(name))
        units.append(unit := _add_sentence(paragraph, sentence))
        write_glosses(unit, sentence, ids, {}, is_new=True)
        add_notes(unit.element, sentence)
        if any(set(row[2:]) - {"_", "", NO_SPACE_AFTER} for row in sentence.multiwords):
            corpus.losses.add("the other cells of multiword tokens")
    if len(texts) > 1:
        _add(root, "text/group").extend(texts)
    return root, units


def _add_header(root: Any, *, has_trees: bool) -> None:
    header = _add(root, "teiHeader")
    description = _add(header, "fileDesc")
    for path in ("titleStmt/title", "publicationStmt/p", "sourceDesc/p"):
        _add(description, path)
    if has_trees:
        _add(
            header,
            "encodingDesc/listPrefixDef/prefixDef",
            ident=UD_PREFIX,
            matchPattern="([^_]+).*",
            replacementPattern="https://universaldependencies.org/u/dep/$1.html",
        )


def _add_sentence(paragraph: Any, sentence: Sentence) -> SentenceUnit:
    """Add an <s> with its words. Its id goes into `n`, since few ids are valid as an `xml:id`."""
    name = sentence.value("sent_id")
    unit = SentenceUnit(_add(paragraph, "s", **({"n": name} if name else {})), None, is_s=True)
    for form, first, last, space_after in sentence.tokens():
        kind = word_element_name(form) if first == last else "w"
        element = _add(unit.element, kind, form, **({} if space_after else {"join": "right"}))
        words = [
            TeiWord(word, [element if first == last else _add(element, "w", norm=word)])
            for word in sentence.forms[first : last + 1]
        ]
        unit.tokens.append(TeiToken(form, words, [element]))
    return unit


def _indent(root: Any) -> None:
    """Indent all but the insides of words, where whitespace would be read as part of them."""
    from lxml import etree

    etree.indent(root)
    for word in root.iter(f"{{{_NAMESPACE}}}w"):
        if len(word) and word.text.isspace():
            word.text = None
        for part in word:
            part.tail = None
