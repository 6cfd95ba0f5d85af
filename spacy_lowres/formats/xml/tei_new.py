"""A new TEI document, for sentences that are not one whole TEI file."""

from typing import Any

from ..sentence import NO_SPACE_AFTER, Sentence
from ..spooled_corpus import SpooledCorpus
from .files import add_element, check_xml_text
from .tei_glosses import add_glosses, add_notes
from .tei_links import Ids
from .tei_trees import UD_PREFIX
from .tei_words import Token, Unit, Word, word_element_name

_NAMESPACE = "http://www.tei-c.org/ns/1.0"


def _add(parent: Any, path: str, text: str | None = None, **attributes: str) -> Any:
    """Add the elements of a path such as `text/body`. The last gets the text and attributes."""
    first, _, rest = path.partition("/")
    if rest:
        return _add(_add(parent, first), rest, text, **attributes)
    return add_element(parent, f"{{{_NAMESPACE}}}{first}", text, **attributes)


def new_document(corpus: SpooledCorpus) -> tuple[Any, list[Unit]]:
    """The root and the sentences, with all but their tags, lemmas, chunks and trees."""
    from lxml import etree

    root = etree.Element(f"{{{_NAMESPACE}}}TEI", nsmap={None: _NAMESPACE})
    _add_header(root, has_trees="head" in corpus.layers)
    ids = Ids(root)
    units: list[Unit] = []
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
        add_glosses(unit, sentence, ids)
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


def _add_sentence(paragraph: Any, sentence: Sentence) -> Unit:
    """The id goes into `n`, since few ids are fit for `xml:id`."""
    name = sentence.value("sent_id")
    unit = Unit(_add(paragraph, "s", **({"n": name} if name else {})), None, is_s=True)
    for form, first, last, space_after in sentence.tokens():
        kind = word_element_name(form) if first == last else "w"
        element = _add(unit.element, kind, form, **({} if space_after else {"join": "right"}))
        words = [
            Word(own, [element if first == last else _add(element, "w", norm=own)])
            for own in sentence.forms[first : last + 1]
        ]
        unit.tokens.append(Token(form, words, [element]))
    return unit


def indent(root: Any) -> None:
    """A word stays on one line, since whitespace inside it would be part of it."""
    from lxml import etree

    etree.indent(root)
    for word in root.iter(f"{{{_NAMESPACE}}}w"):
        if len(word) and word.text.isspace():
            word.text = None
        for part in word:
            part.tail = None
