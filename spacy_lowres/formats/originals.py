"""Workbooks and XML files are written back by patching the file that was read."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from ..errors import LowresError
from ..limits import MAX_DOCUMENT_BYTES
from .faults import Parsed
from .sentence import Sentence


def read_document(path: Path) -> bytes:
    if path.stat().st_size > MAX_DOCUMENT_BYTES:
        raise LowresError(f"{path} is over the limit of {MAX_DOCUMENT_BYTES // 10**6} MB.")
    return path.read_bytes()


def stamp(parsed: Iterable[Parsed], content: bytes, **how_read: str | None) -> list[Parsed]:
    """Note on each sentence which file it is from, to the byte, and its place there."""
    parsed = list(parsed)
    sentences = [item for item in parsed if isinstance(item, Sentence)]
    original = {"digest": hashlib.sha256(content).hexdigest(), "size": len(sentences), **how_read}
    for number, sentence in enumerate(sentences):
        sentence.source |= {"original": original, "number": number}
    return parsed


def original_of(sentences: Iterable[Sentence], format: str) -> bytes | None:
    """The content of the file that had just these sentences in this order, if there was one."""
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
