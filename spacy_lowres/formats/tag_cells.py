"""How a file's tag and FEATS cells are read. No cell changes the reading of another."""

from collections.abc import Sequence
from typing import Any

from ..core.words import BLANK, NO_FEATURES
from ..tagging.tag_columns import UPOS
from .sentence import Sentence


def tagged_sentence(forms: list[str], tags: list[str], *, upos: bool, **fields: Any) -> Sentence:
    """A sentence whose `tags` are XPOS. If `cells` has neither kind, a UD tag is UPOS too.

    upos: whether the file's tags `are_mostly_upos`.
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


def known_features(feats: Sequence[str], *tag_columns: Sequence[str]) -> list[str]:
    """A blank FEATS cell beside a tag says that the word has no features.

    It may also be work not yet done, which `tagging/unfinished_features.py` finds out later.
    """
    rows = zip(feats, *tag_columns, strict=True)
    return [own or (NO_FEATURES if any(tags) else BLANK) for own, *tags in rows]
