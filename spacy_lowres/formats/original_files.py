"""Workbooks and XML files are written back by patching the file that was read."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..core.errors import LowresError
from ..core.limits import MAX_DOCUMENT_BYTES
from .faults import Parsed
from .sentence import Sentence
from .spooled_corpus import SpooledCorpus
from .xml.files import parse_xml


def read_document(path: Path) -> bytes:
    if path.stat().st_size > MAX_DOCUMENT_BYTES:
        raise LowresError(f"{path} is over the limit of {MAX_DOCUMENT_BYTES // 10**6} MB.")
    return path.read_bytes()


def record_origin(parsed: Iterable[Parsed], content: bytes, **how_read: str | None) -> list[Parsed]:
    """Record in each sentence's `source` the digest of its file and its position there.

    `number` counts only the file's valid sentences, and `place` counts the faulty ones too.
    """
    parsed = list(parsed)
    sentences = [item for item in parsed if isinstance(item, Sentence)]
    original = {"digest": hashlib.sha256(content).hexdigest(), "size": len(sentences), **how_read}
    places = (place for place, item in enumerate(parsed) if isinstance(item, Sentence))
    for number, (place, sentence) in enumerate(zip(places, sentences, strict=True)):
        sentence.source |= {"original": original, "number": number, "place": place}
    return parsed


def original_xml(corpus: SpooledCorpus, format: str) -> Any | None:
    """The root element of the XML file that `original_bytes` finds, if it finds one."""
    if corpus.first is None or (content := original_bytes(corpus, format)) is None:
        return None
    return parse_xml(content, corpus.first.path, corpus.first.source["original"]["encoding"])


def original_bytes(sentences: Iterable[Sentence], format: str) -> bytes | None:
    """The bytes of the source file, if these are exactly its sentences and in its order."""
    first, size = None, 0
    for sentence in sentences:
        first = first or sentence
        if sentence.format != format or sentence.source["number"] != size:
            return None
        if sentence.source["original"] != first.source["original"]:
            return None
        size += 1
    if first is None or first.source["original"]["size"] != size:
        return None
    path = Path(first.path)
    content = read_document(path) if path.is_file() else b""
    if hashlib.sha256(content).hexdigest() != first.source["original"]["digest"]:
        raise LowresError(
            f"{path} has changed or gone since it was read, so the rest of its content cannot be "
            "given back. Read it again, or write another format."
        )
    return content
