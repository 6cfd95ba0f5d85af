"""Parse, edit and write XML, without reaching for anything outside the file."""

import re
from typing import Any

from ...core.errors import CorpusError, Fault, LowresError
from ...core.limits import MAX_DOCUMENT_BYTES, MAX_XML_DEPTH
from ...core.words import BLANK
from ..sentence import one_line

_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def parse_xml(content: bytes, name: str, encoding: str | None = None) -> Any:
    """The root element. The file's own declaration gives the encoding, unless one is named."""
    from lxml import etree

    try:
        parser = etree.XMLParser(resolve_entities="internal", strip_cdata=False, encoding=encoding)
    except LookupError:
        raise LowresError(f"Unknown encoding {encoding!r}.") from None
    try:
        return etree.fromstring(content, parser)
    except etree.XMLSyntaxError as error:
        message = re.sub(r", line \d+, column \d+$", "", error.msg).strip()
        if "depth" in message.lower() and "entity" not in message.lower():
            cause = f"the elements are nested beyond the limit of {MAX_XML_DEPTH}"
        elif "amplification" in message or "entity nesting" in message:
            cause = "the entities expand beyond the limit"
        elif "encoding" in message.lower():
            cause = f"{message}. Name the file's encoding with --encoding"
        else:
            cause = f"this is not well-formed XML: {message}"
        raise CorpusError([Fault(name, error.lineno or 1, cause)]) from None


def check_xml_text(text: str) -> str:
    if _NOT_XML.search(text):
        raise LowresError(f"Cannot write {text!r}: this format allows no control characters.")
    return text


def xml_bytes(root: Any) -> bytes:
    """The whole document in UTF-8, with its doctype and the comments around its root."""
    from lxml import etree

    content = etree.tostring(root.getroottree(), encoding="utf-8")
    content = b'<?xml version="1.0" encoding="UTF-8"?>\n' + content + b"\n"
    if len(content) > MAX_DOCUMENT_BYTES:
        raise LowresError(
            f"The output would have {len(content) / 10**6:,.1f} MB, and XML over the limit of "
            f"{MAX_DOCUMENT_BYTES // 10**6} MB cannot be read again. Write the corpus in parts, "
            "or as CoNLL-U."
        )
    return content


def text_of(element: Any) -> str:
    """All the text inside an element, on one line."""
    return one_line(("".join(element.itertext()) if len(element) else element.text) or BLANK)


def add_element(parent: Any, tag: str, text: str | None = None, **attributes: str) -> Any:
    element = parent.makeelement(tag, {k: check_xml_text(v) for k, v in attributes.items()})
    element.text = text and check_xml_text(text)
    parent.append(element)
    return element


def append_in_line(parent: Any, child: Any) -> None:
    """Append a child. If the last child has a line of its own, the new one gets one too."""
    last = next(reversed(parent), None)
    parent.append(child)
    if last is not None and last.tail and last.tail.isspace() and "\n" in last.tail:
        previous = last.getprevious()
        indent = parent.text if previous is None else previous.tail
        child.tail = last.tail
        last.tail = indent if indent and indent.isspace() and "\n" in indent else last.tail


def remove_from_group(member: Any) -> None:
    """Remove an element, and its parent if that leaves it empty. The text that follows stays."""
    is_alone = member.getprevious() is None and member.getnext() is None
    element = member.getparent() if is_alone else member
    parent, previous = element.getparent(), element.getprevious()
    if previous is None:
        parent.text = (parent.text or BLANK) + (element.tail or BLANK)
    else:
        previous.tail = (previous.tail or BLANK) + (element.tail or BLANK)
    parent.remove(element)
