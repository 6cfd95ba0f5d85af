"""Docs in spaCy's DocBin, which people pass around as training data."""

import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from ..core.errors import LowresError
from ..core.progress import logger
from ..formats.detection import DOCBIN
from ..formats.joining import STARTS_TEXT
from ..formats.morphemes import NAMES_OWN_GLOSSES
from .records import unread_of
from .user_data import RECORD, at_any_offset

# The keys of a record's `source` that describe its layers. The others hold the file's own content.
_ABOUT_LAYERS = ("has_one_tag", "tags", NAMES_OWN_GLOSSES, STARTS_TEXT)
# These formats hold nothing but layers, so they can be written back without `source`.
_WHOLLY_READ = ("conllu", "conllx")


def read_docbin(path: Path, vocab: Vocab) -> Iterator[Doc]:
    try:
        return DocBin().from_disk(path).get_docs(vocab)
    except (ValueError, KeyError, zlib.error) as error:
        raise LowresError(f"{path} is not a spaCy DocBin, or is damaged.") from error


def pack(docs: Iterable[Doc], *, keep_source: bool) -> tuple[DocBin, list[str]]:
    """Return a DocBin of the Docs, which do not change, and the names of what it leaves out.

    keep_source: also store each source's path and its unread parts, such as a column of speakers.
    """
    packed = DocBin(store_user_data=True)
    left_out: dict[str, None] = {}
    for doc in docs:
        records = {} if keep_source else at_any_offset(doc.user_data, RECORD)
        for record in records.values():
            left_out |= dict.fromkeys(unread_of(record))
        doc.user_data.update({key: _without_source(record) for key, record in records.items()})
        try:
            packed.add(doc)
        finally:
            doc.user_data.update(records)
    return packed, list(left_out)


def _without_source(record: dict[str, Any]) -> dict[str, Any]:
    source = {key: value for key, value in record["source"].items() if key in _ABOUT_LAYERS}
    format = record["format"] if record["format"] in (*_WHOLLY_READ, "") else DOCBIN
    return record | {"format": format, "path": "", "lines": [], "unread": [], "source": source}


def report_left_out(names: Iterable[str]) -> None:
    if listed := ", ".join(dict.fromkeys(names)):
        logger.warning(
            "Left out of the DocBin: %s. `convert --keep-source` would keep them.", listed
        )
