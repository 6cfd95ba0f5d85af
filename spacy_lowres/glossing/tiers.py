"""A word's morphemes, glosses and tags, to and from the strings of the Leipzig Glossing Rules."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from ..core.words import BLANK

# Keeps the place of a cell that is not done, as in `dog-_`.
GAP = "_"
# Stands for a gloss that the model does not know. It is read as a gap.
UNKNOWN_GLOSS = "***"
REDUPLICATION = "~"
# The marks of an infix that is glossed before its host, as in `<AV>write`, and after it.
INFIX_MARKS = ("<", ">")
# What stands between two morphemes, and on the citation form of an affix.
MARKS = "-=~"

# A non-breaking hyphen and the like look like the marks, and part nothing.
_LOOK_ALIKES = "\u2011\ufe66\u223c"
_TO_INNER, _FROM_INNER = str.maketrans(MARKS, _LOOK_ALIKES), str.maketrans(_LOOK_ALIKES, MARKS)
_ANY_BOUNDARY = re.compile("(?<=[^-=~])([-=~]+)(?=[^-=~])")
AFFIX_BOUNDARY = re.compile("(?<=[^-=])([-=]+)(?=[^-=])")
_INFIXED = re.compile("([^<>]*)<([^<>]+)>([^<>]*)")


class Morph(NamedTuple):
    """One morpheme in one word. What is not known is blank. An infix comes before its host.

    mark: the boundary before it, or one of `INFIX_MARKS`.
    place: how many of the host's characters precede an infix.
    """

    form: str = BLANK
    gloss: str = BLANK
    tag: str = BLANK
    mark: str = BLANK
    place: int = 0

    @property
    def is_infix(self) -> bool:
        return self.mark in INFIX_MARKS


Morphs = tuple[Morph, ...]


def read_tiers(morphemes: str, gloss: str, tags: str = BLANK) -> Morphs:
    """Line up a word's tiers. One that has the wrong number of parts is ignored."""
    tiers = [unicodedata.normalize("NFC", morphemes), gloss, tags]
    tiers = [BLANK if tier in (GAP, UNKNOWN_GLOSS) else tier for tier in tiers]
    forms, glosses, labels = (_split(tier, _ANY_BOUNDARY) for tier in tiers)
    if forms and glosses and len(forms) != len(glosses):
        # Some corpora mark reduplication in the morphemes, and give the whole one gloss.
        coarse = [_split(tier, AFFIX_BOUNDARY, infixes=False) for tier in tiers]
        if len(coarse[0]) == len(coarse[1]):
            forms, glosses, labels = coarse
    leading = forms or glosses or labels
    forms, glosses, labels = (
        parts if len(parts) == len(leading) else [Morph()] * len(leading)
        for parts in (forms, glosses, labels)
    )
    return tuple(
        Morph(form.form, meaning.form, label.form, _mark(lead, meaning), form.place)
        for lead, form, meaning, label in zip(leading, forms, glosses, labels, strict=True)
    )


def split_tier(tier: str) -> list[str]:
    """Return a tier's part for each morpheme, with a blank for one that is not done."""
    return [part.form for part in _split(tier, _ANY_BOUNDARY)]


def as_one_part(text: str) -> str:
    """A morpheme's form, gloss or tag, such as `brother-in-law`, spelled so that it is not cut."""
    return text.translate(_TO_INNER) if _ANY_BOUNDARY.search(text) else text


def as_bare_part(text: str) -> str:
    """Like `as_one_part`, without the marks at its edges, unless it is nothing else."""
    return as_one_part(text.strip(MARKS) or text)


def as_typed(text: str) -> str:
    """Undo `as_one_part`."""
    return text.translate(_FROM_INNER)


def line_up(tier: str, other: str) -> bool:
    """Whether two tiers of a word have a part for each of the same morphemes."""
    fine = {len(_split(own, _ANY_BOUNDARY)) for own in (tier, other)}
    coarse = {len(_split(own, AFFIX_BOUNDARY, infixes=False)) for own in (tier, other)}
    return 1 in (len(fine), len(coarse))


def _mark(lead: Morph, gloss: Morph) -> str:
    return gloss.mark if lead.is_infix and gloss.is_infix else lead.mark


def _split(tier: str, boundary: re.Pattern, *, infixes: bool = True) -> list[Morph]:
    """Return each part of a tier as the form of a `Morph`."""
    if not tier:
        return []
    pieces, parts = boundary.split(tier), []
    for mark, text in zip([BLANK, *pieces[1::2]], pieces[::2], strict=True):
        if infixes and (match := _INFIXED.fullmatch(text)) and (match[1] or match[3]):
            parts.append(Morph(match[2], mark="<" if match[3] else ">", place=len(match[1])))
            text = match[1] + match[3]
        parts.append(Morph(text, mark=mark))
    return [p._replace(form=BLANK) if p.form in (GAP, UNKNOWN_GLOSS) else p for p in parts]


def with_tags(morphs: Morphs, tags: Sequence[str]) -> Morphs:
    return tuple(
        morph if morph.tag == tag else morph._replace(tag=tag)
        for morph, tag in zip(morphs, tags, strict=True)
    )


def write_tiers(morphs: Sequence[Morph]) -> tuple[str, str, str]:
    """Return the morphemes, the gloss and the tags. The tags are blank if no morpheme has one."""
    morphemes = gloss = tags = BLANK
    infix = None
    for morph in morphs:
        if morph.is_infix:
            infix = morph
            continue
        form, meaning, tag = morph.form or GAP, morph.gloss or UNKNOWN_GLOSS, morph.tag or GAP
        if infix:
            place = min(infix.place, len(form))
            form = f"{form[:place]}<{infix.form or GAP}>{form[place:]}"
            meaning = _beside(meaning, infix.gloss or UNKNOWN_GLOSS, infix.mark)
            tag, infix = _beside(tag, infix.tag or GAP, infix.mark), None
        mark = (morph.mark or "-") if morphemes else BLANK
        morphemes, gloss, tags = morphemes + mark + form, gloss + mark + meaning, tags + mark + tag
    return morphemes, gloss, tags if any(morph.tag for morph in morphs) else BLANK


def _beside(host: str, infix: str, mark: str) -> str:
    return f"<{infix}>{host}" if mark == "<" else f"{host}<{infix}>"
