"""FieldWorks' morphs, to and from a word's tiers. Its types of morph say where the marks go."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...core.words import BLANK
from ...glossing.tiers import (
    MARKS,
    Morph,
    as_bare_part,
    as_one_part,
    as_typed,
    line_up,
    read_tiers,
    write_tiers,
)
from ..entries import MorphemeEntry, entry_key, read_entries, write_entries
from ..morphemes import split_morphemes, with_gaps
from .affixes import stem_index

# Each type in FieldWorks' schema, with the marks that it writes before and after the form.
MORPH_TYPES = {
    **dict.fromkeys(("stem", "root", "particle", "clitic", "circumfix"), (BLANK, BLANK)),
    **dict.fromkeys(("phrase", "discontiguous phrase"), (BLANK, BLANK)),
    **dict.fromkeys(("bound stem", "bound root"), ("*", BLANK)),
    **dict.fromkeys(("prefix", "prefixing interfix"), (BLANK, "-")),
    **dict.fromkeys(("suffix", "suffixing interfix"), ("-", BLANK)),
    **dict.fromkeys(("infix", "infixing interfix"), ("-", "-")),
    "proclitic": (BLANK, "="),
    "enclitic": ("=", BLANK),
    "simulfix": ("=", "="),
    "suprafix": ("~", "~"),
}
MORPH_TIERS = ("morphemes", "morpheme_glosses", "morpheme_tags")
# What FieldWorks shows for a morpheme with no category.
_NOT_SURE = "<Not Sure>"


class FlexMorph(NamedTuple):
    """A <morph>: its items by their types, and its own `type`."""

    txt: str = BLANK
    cf: str = BLANK
    hn: str = BLANK
    gls: str = BLANK
    msa: str = BLANK
    type: str = BLANK

    @classmethod
    def of(cls, items: Mapping[str, str], kind: str) -> "FlexMorph":
        return cls._make([*(items.get(name, BLANK) for name in cls._fields[:-1]), kind])

    def bare(self) -> Morph:
        """Its form, gloss and tag, as parts of a word's tiers."""
        form = self.txt.removeprefix("*") if self.type.startswith("bound") else self.txt
        parts = (form, self.gls, BLANK if self.msa == _NOT_SURE else self.msa)
        form, gloss, tag = (with_gaps(as_bare_part(part)) for part in parts)
        return Morph(form, gloss, tag)


def tiers_of(morphs: Sequence[FlexMorph], word: str) -> dict[str, str]:
    """The cells of a word with these morphs, by layer."""
    if not morphs:
        return dict.fromkeys((*MORPH_TIERS, "morpheme_entries"), BLANK)
    parts = [morph.bare()._replace(mark=_mark_before(morphs, i)) for i, morph in enumerate(morphs)]
    entries = [
        MorphemeEntry(
            part.form, part.gloss and as_one_part(morph.gls), morph.cf, morph.hn, morph.type
        )
        for part, morph in zip(parts, morphs, strict=True)
        if morph.cf or morph.hn or morph.type
    ]
    cells: Sequence[str] = write_tiers(_with_infixes(parts, morphs, word))
    first, last = ((morph.txt, morph.gls, morph.msa) for morph in (morphs[0], morphs[-1]))
    if len(morphs) == 1 and not entries and len(split_morphemes(first[0])[0]) > 1:
        cells = first  # The whole word is typed as one morph, with its boundaries.
    elif all(morph.type != "infix" for morph in morphs):
        cells = list(map(_with_outer_marks, cells, first, last))
    tiers = zip(MORPH_TIERS, cells, strict=True)
    return {name: with_gaps(cell) for name, cell in tiers} | {
        "morpheme_entries": write_entries(entries)
    }


def _with_outer_marks(cell: str, first: str, last: str) -> str:
    """Keep the marks at a word's edges, as of the clitic `=ia`. They part no morphemes."""
    before = first[: len(first) - len(first.lstrip(MARKS))] if first.strip(MARKS) else BLANK
    after = last[len(last.rstrip(MARKS)) :] if last.strip(MARKS) else BLANK
    return with_gaps(cell) and before + cell + after


def _mark_before(morphs: Sequence[FlexMorph], i: int) -> str:
    if not i:
        return BLANK
    before, after = morphs[i - 1 : i + 1]
    typed = before.txt[-1:] + after.txt[:1]
    if marks := [mark for mark in "=~-" if mark in typed]:
        return marks[0]
    has_host = any(morph.type not in ("clitic", "proclitic") for morph in morphs[:i])
    is_clitic = after.type in ("clitic", "enclitic") or before.type == "proclitic" or not has_host
    return "=" if is_clitic else "-"


def _with_infixes(parts: list[Morph], morphs: Sequence[FlexMorph], word: str) -> list[Morph]:
    """Put each infix inside the neighbour that the word's spelling shows it in, if there is one."""
    parts, hosts = list(parts), set()
    for i in (i for i, morph in enumerate(morphs) if morph.type == "infix" and parts[i].form):
        places = (
            (j, place)
            for j in (i + 1, i - 1)
            if 0 <= j < len(parts) and j not in hosts and morphs[j].type != "infix"
            for form in [parts[j].form]
            for place in range(1, len(form))
            if (form[:place] + parts[i].form + form[place]).casefold() in word.casefold()
        )
        if found := next(places, None):
            (j, place), first = found, min(i, found[0])
            infix = parts[i]._replace(mark="<" if i < j else ">", place=place)
            parts[first : first + 2] = infix, parts[j]._replace(mark=parts[first].mark)
            hosts.add(j)
    return parts


def morphs_from(morphemes: str, glosses: str, tags: str, entries: str) -> list[FlexMorph]:
    """The morphs for a word's cells. Tags are left out unless there is one for each morph."""
    if morphemes and glosses and not line_up(morphemes, glosses):
        # Nothing says which gloss is whose, so they stay together.
        fits = tags and (line_up(tags, morphemes) or line_up(tags, glosses))
        cells = (_without_gaps(cell) for cell in (morphemes, glosses, tags if fits else BLANK))
        return [FlexMorph.of(dict(zip(("txt", "gls", "msa"), cells, strict=True)), BLANK)]
    parts = list(read_tiers(morphemes, glosses, tags))
    if not parts:
        return []
    for i in reversed(range(len(parts) - 1)):
        if parts[i].mark == ">":  # FieldWorks lists the morphs in the order of their glosses.
            parts[i : i + 2] = parts[i + 1], parts[i]
    known = {entry_key(entry.form, entry.gloss): entry for entry in read_entries(entries)}
    found = [known.get(entry_key(part.form, part.gloss), MorphemeEntry()) for part in parts]
    types = [
        entry.type if entry.type in MORPH_TYPES else "infix" * part.is_infix
        for part, entry in zip(parts, found, strict=True)
    ]
    forms = _marked_forms(parts, types)
    if not unicodedata.is_normalized("NFC", morphemes):  # `read_tiers` has composed them.
        forms = [unicodedata.normalize("NFD", form) for form in forms]
    morphs = []
    for form, entry, part, kind in zip(forms, found, parts, types, strict=True):
        # Only the entry has the mark of a gloss that the lexicon spells `-prox2`.
        gloss = as_typed(max(part.gloss, entry.gloss, key=len))
        morphs.append(
            FlexMorph(form, entry.citation, entry.homograph, gloss, as_typed(part.tag), kind)
        )
    return morphs


def _without_gaps(cell: str) -> str:
    parts, marks = split_morphemes(cell)
    pairs = zip([BLANK, *marks], parts, strict=True)
    return "".join(mark + part for mark, part in pairs if with_gaps(part))


def _marked_forms(parts: Sequence[Morph], types: Sequence[str]) -> list[str]:
    """Each form with the marks of its type. Where that is not known, the stem is guessed."""
    stem = stem_index([part.form for part in parts], [part.gloss for part in parts], types)
    sides = [list(MORPH_TYPES.get(kind, (BLANK, BLANK))) for kind in types]
    for i in range(1, len(parts)):
        if ">" in parts[i].mark or "<" in parts[i - 1].mark:
            continue  # These two are an infix and its host.
        mark = parts[i + 1 if parts[i].mark == "<" else i].mark
        left, right = sides[i - 1], sides[i]
        if left[1] or right[0] not in (BLANK, "*"):
            left[1], right[0] = left[1] and mark, "*" if right[0] == "*" else right[0] and mark
            continue
        unmarked = [FlexMorph(type=kind) for kind in types]
        if not (types[i - 1] and types[i]) or _mark_before(unmarked, i) != mark:
            if i <= stem:
                left[1] = mark
            else:
                right[0] = mark
    if "infix" not in types:  # The forms have any marks at the word's edges.
        sides[0][0], sides[-1][1] = sides[0][0].strip(MARKS), BLANK
    return [
        form and before + as_typed(form) + after
        for (form, *_), (before, after) in zip(parts, sides, strict=True)
    ]
