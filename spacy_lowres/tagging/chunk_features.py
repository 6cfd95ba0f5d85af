"""What a chunker's CRF sees besides spelling, as templates such as `tag[-1] word[0]`."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from ..core.errors import LowresError
from ..core.words import BLANK, Words, strings

COLUMNS = ("word", "suffix", "tag", "boundary", "section")
DEFAULT_TEMPLATES = (
    *(f"tag[{i}]" for i in range(-2, 3)),
    *(f"tag[{i}] tag[{i + 1}]" for i in range(-2, 2)),
    *(f"tag[{i}] tag[{i + 1}] tag[{i + 2}]" for i in range(-2, 1)),
    "word[-1] word[0]",
    "word[-1] tag[0]",
    "tag[-1] word[0]",
    "word[0] tag[1]",
    "tag[0] word[1]",
    "suffix[-1] tag[-1] tag[0]",
    "tag[-1] suffix[0] tag[0]",
    "suffix[0] tag[0] tag[1]",
    "section[0] tag[-1]",
    "section[0] tag[0]",
    "section[0] tag[-1] tag[0]",
    "section[0] tag[0] tag[1]",
)

_SLOT = re.compile(rf"({'|'.join(COLUMNS)})\[([-+]?[0-9]{{1,2}})\]")
_SUFFIX_LENGTH = 2


class Templates:
    """Each template joins some of `COLUMNS`, each at an offset, into one feature of a word."""

    def __init__(self, templates: Sequence[str]) -> None:
        self.texts = [" ".join(template.split()) for template in templates]
        self._slots = [_parse(template) for template in templates]

    def uses(self, column: str) -> bool:
        return any(name == column for slots in self._slots for name, _ in slots)

    def features(self, words: Words, columns: Mapping[str, np.ndarray]) -> list[list[str]]:
        """Return each word's features. `columns` has (N,) strings for all but word and suffix."""
        lower = [form.lower() for form in words.types]
        columns = {
            "word": strings(lower)[words.type_ids],
            "suffix": strings(form[-_SUFFIX_LENGTH:] for form in lower)[words.type_ids],
            **columns,
        }
        values = {
            (name, offset): words.neighbours(columns[name], offset, BLANK).tolist()
            for name, offset in {slot for slots in self._slots for slot in slots}
        }
        by_template = [
            map("\t".join, zip([str(i)] * len(words), *(values[s] for s in slots), strict=True))
            for i, slots in enumerate(self._slots)
        ]
        return list(map(list, zip(*by_template, strict=True)))


def _parse(template: str) -> list[tuple[str, int]]:
    matches = [_SLOT.fullmatch(slot) for slot in template.split()]
    if not matches or not all(matches):
        raise LowresError(
            f"The template {template!r} must be like 'tag[-1] word[0]'. Its columns may be: "
            f"{', '.join(COLUMNS)}."
        )
    return [(match[1], int(match[2])) for match in matches if match]
