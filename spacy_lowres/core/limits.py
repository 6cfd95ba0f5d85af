"""The limits on input, which docs/formats.md states."""

from collections.abc import Sequence

from .errors import LowresError

# `annotate` cuts running text into Docs of at most this length. The next limits exceed what such a
# Doc can hold, even if NFC triples its length, so that we can read all that we write.
MAX_DOC_CHARACTERS = 40_000
MAX_SENTENCE_WORDS = 50_000
MAX_WORD_CHARACTERS = 3 * MAX_DOC_CHARACTERS
MAX_LINE_CHARACTERS = 2_000_000
# Comments, chunk brackets and the like take lines too.
MAX_SENTENCE_LINES = 4 * MAX_SENTENCE_WORDS
# This bounds an XML file or a workbook on disk, and the part of a workbook that is in memory.
MAX_DOCUMENT_BYTES = 200_000_000
# All the parts of a workbook once unpacked. A full sheet with every layer takes under half of it.
MAX_WORKBOOK_BYTES = 2_000_000_000
# Sheets pack to about a fifteenth of their size, and a zip bomb to a thousandth.
MAX_PACKING_RATIO = 100
# libxml2 enforces this, and its own bound on the expansion of entities.
MAX_XML_DEPTH = 256
MAX_SHEET_COLUMNS = 1024
# This one is Excel's.
MAX_SHEET_ROWS = 1_048_576
MAX_TAGS = 10_000

_ENOUGH_WORDS = 200
_NEARLY_UNIQUE = 0.8


def max_unpacked_bytes(packed_bytes: int) -> int:
    """Return the largest size to which a workbook of that size may unpack."""
    return min(max(MAX_PACKING_RATIO * packed_bytes, MAX_DOCUMENT_BYTES), MAX_WORKBOOK_BYTES)


def check_tags(forms: Sequence[str], tags: Sequence[str], name: str = "tag") -> None:
    """Refuse a column of labels to learn that holds something else, such as words or ids."""
    labelled = [form for form, tag in zip(forms, tags, strict=True) if tag]
    n_tags = len(set(filter(None, tags)))
    are_swapped = n_tags > _ENOUGH_WORDS / 2 and n_tags > 2 * len(set(labelled))
    are_unique = len(labelled) >= _ENOUGH_WORDS and n_tags > _NEARLY_UNIQUE * len(labelled)
    if n_tags > MAX_TAGS or are_unique or are_swapped:
        found = f"over the limit of {MAX_TAGS:,}" if n_tags > MAX_TAGS else "too many to be tags"
        examples = ", ".join(map(repr, list(dict.fromkeys(filter(None, tags)))[:3]))
        raise LowresError(
            f"The {name} column has {n_tags:,} different values on {len(labelled):,} words, such "
            f"as {examples}: {found}. If it is the wrong column, name the right one with --columns."
        )
