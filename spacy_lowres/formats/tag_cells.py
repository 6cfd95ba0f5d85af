"""How a file's tag, chunk and FEATS cells are read. Each word's are read on their own."""

from collections.abc import Sequence
from typing import Any

from ..core.words import BLANK, NO_FEATURES
from ..tagging import bio
from ..tagging.tag_columns import UPOS
from .faults import LineError
from .sentence import Sentence

# A key of a sentence's `source`. A person gave its UPOS, and any XPOS that it has is a model's.
ONLY_UPOS_IS_GIVEN = "only_upos_is_given"


def tagged_sentence(forms: list[str], tags: list[str], *, upos: bool, **fields: Any) -> Sentence:
    """A sentence with `tags` as its XPOS. UD tags are UPOS too, unless `cells` has either.

    upos: the result of `are_mostly_upos` for the whole file's tags.
    """
    has_one_tag = {"upos", "xpos"}.isdisjoint(fields.get("cells", ()))
    sentence = Sentence(forms, **fields)
    sentence.cells["xpos"] = tags
    if has_one_tag:
        sentence.cells["upos"] = list(map(upos_of, tags))
        sentence.tags, sentence.tags_are_upos = list(tags), upos
        sentence.source |= {"has_one_tag": True, "tags": list(tags)}
    return sentence


def upos_of(tag: str) -> str:
    return tag if tag in UPOS else BLANK


def check_chunk(line: int, chunk: str) -> None:
    if chunk and not bio.LABEL.fullmatch(chunk):
        raise LineError(line, f"the chunk must be such as B-NP, I-NP or O: {chunk!r}")


def known_features(feats: Sequence[str], *tag_columns: Sequence[str]) -> list[str]:
    """The FEATS cells, in which a blank beside a tag means that the word has no features.

    The features may also just be unannotated, which `tagging/unfinished_features.py` detects later.
    """
    rows = zip(feats, *tag_columns, strict=True)
    return [own or (NO_FEATURES if any(tags) else BLANK) for own, *tags in rows]
