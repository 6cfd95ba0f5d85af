"""The cells in which a corrected sentence differs from its source, and how to put them in."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple
from unicodedata import normalize

from ..core.layers import LAYERS, TIERS
from ..core.words import BLANK, NO_HEAD
from ..documents.translations import with_translation
from ..formats.digests import MERGED_LAYERS, merged_cells, source_digests
from ..formats.morphemes import NAMES_OWN_GLOSSES, fill_gaps
from ..formats.sentence import Sentence, one_line, with_items
from ..formats.tag_cells import known_features, upos_of

# What stands for UPOS and XPOS in a file with one tag a word.
TAG = "tag"
# These follow from the morphemes, so they are carried along but never listed.
ENTRIES = "morpheme_entries"
_CARRIED = (*MERGED_LAYERS, ENTRIES)
TAG_COLUMNS, GLOSSES = ("upos", "xpos"), ("gloss", "morpheme_glosses")

# New values, by layer and word. A sentence's translation counts as its first word's.
Edits = dict[tuple[str, int], str]


class SourceLayers(NamedTuple):
    """The layers that a source's format can hold, and those that it has anywhere.

    has_two_tags: whether the UPOS and XPOS of any word differ.
    needs_even_tiers: whether the format needs a gloss for each morpheme.
    """

    held: Collection[str]
    filled: Collection[str]
    has_two_tags: bool
    needs_even_tiers: bool

    @classmethod
    def of(
        cls, sentences: Collection[Sentence], held: Collection[str], needs_even_tiers: bool
    ) -> "SourceLayers":
        pairs = (pair for s in sentences for pair in zip(*map(s.values, TAG_COLUMNS), strict=True))
        return cls(
            held,
            filled_layers(sentences),
            any(all(p) and p[0] != p[1] for p in pairs),
            needs_even_tiers,
        )


def filled_layers(sentences: Iterable[Sentence]) -> set[str]:
    blank = set(_CARRIED)
    for sentence in sentences:
        blank = {name for name in blank if not sentence.has(name)}
    return set(_CARRIED) - blank


def cells_of(sentence: Sentence, name: str) -> list[str]:
    if name == TAG:
        return [normalize("NFC", tag) for tag in sentence.tags]
    return merged_cells(sentence, name)


def listed(edits: Edits) -> Edits:
    return {(name, word): cell for (name, word), cell in edits.items() if name != ENTRIES}


def _content(sentence: Sentence) -> tuple:
    return sentence.forms, sentence.heads, sentence.cells, sentence.tags, sentence.comments


def differences(old: Sentence, new: Sentence) -> Edits:
    """Every cell in which two readings of one file's sentence differ, word by word."""
    # Most sentences are unchanged, and this check is far quicker.
    if _content(old) == _content(new):
        return {}
    names = (
        [TAG, *(name for name in MERGED_LAYERS if name not in TAG_COLUMNS)]
        if old.tags
        else MERGED_LAYERS
    )
    cells = {
        (name, word): cell
        for name in names
        for word, (was, cell) in enumerate(
            zip(cells_of(old, name), cells_of(new, name), strict=False)
        )
        if cell != was
    }
    return dict(sorted(cells.items(), key=lambda edit: edit[0][1]))


def edits_between(
    source: Sentence, corrected: Sentence, layers: SourceLayers, columns: Collection[str]
) -> Edits:
    """The cells that differ, among the `columns` that the corrected file has."""
    new = {name: cells_of(corrected, name) for name in _CARRIED if name in columns}
    if not new.keys().isdisjoint(TAG_COLUMNS):
        new = {n: cells for n, cells in new.items() if n not in TAG_COLUMNS} | _tags(
            source, corrected, layers, columns
        )
    if not new.keys().isdisjoint(GLOSSES) and (
        kind := _kind_of_lone_glosses(source, corrected, layers)
    ):
        pairs = zip(*(cells_of(corrected, name) for name in GLOSSES), strict=True)
        new = {n: cells for n, cells in new.items() if n not in GLOSSES}
        new[kind] = [own or of_morphemes for own, of_morphemes in pairs]
    if "misc" not in layers.held:  # Other formats show spacing by their words, which stay.
        new.pop("spacing", None)
    return {
        (name, word): cell
        for name, cells in new.items()
        for word, (cell, old) in enumerate(zip(cells, cells_of(source, name), strict=True))
        if cell != old
    }


def _kind_of_lone_glosses(
    source: Sentence, corrected: Sentence, layers: SourceLayers
) -> str | None:
    """The layer that a sentence's only line of glosses came from, however the line looks."""
    kinds = [name for name in GLOSSES if name in layers.filled]
    if corrected.source.get(NAMES_OWN_GLOSSES) or all(map(corrected.has, GLOSSES)) or not kinds:
        return None
    if len(kinds) == 1:
        return kinds[0]
    if source_digests(corrected):  # Our sheet had a column for each, and `gloss` was the words'.
        return "gloss"
    line = [own or other for own, other in zip(*map(corrected.values, GLOSSES), strict=True)]
    agreement = {
        name: sum(a == b != BLANK for a, b in zip(line, source.values(name), strict=True))
        for name in kinds
    }
    return max(kinds, key=agreement.__getitem__) if any(agreement.values()) else None


def _tags(
    source: Sentence, corrected: Sentence, layers: SourceLayers, columns: Collection[str]
) -> dict[str, list[str]]:
    """The corrected tags under the source's tag columns. Either file may have one or two."""
    names = [name for name in TAG_COLUMNS if name in columns]
    if corrected.tags and source.tags:
        return {TAG: cells_of(corrected, TAG)}
    if source.tags:  # The column that was changed holds the correction.
        tags = cells_of(source, TAG)
        for name in names:
            rows = zip(tags, cells_of(source, name), cells_of(corrected, name), strict=True)
            tags = [
                tag if new == old or (name == "upos" and not new) else new for tag, old, new in rows
            ]
        return {TAG: tags}
    if not corrected.tags:
        return {name: cells_of(corrected, name) for name in names}
    names = [name for name in TAG_COLUMNS if name in layers.filled]
    if layers.has_two_tags or not names:
        names = ["upos" if corrected.tags_are_upos else "xpos"]
    return dict.fromkeys(names, cells_of(corrected, TAG))


def has_new_comments(source: Sentence, corrected: Sentence) -> bool:
    old, new = ({one_line(text) for text in s.values("comments")} for s in (source, corrected))
    return bool(new - old)


def replaces_work(sentence: Sentence, name: str, word: int, new: str) -> bool:
    """Whether an edit does more than fill a blank, or the gaps in a gloss."""
    old = cells_of(sentence, name)[word]
    return bool(old) and not (name in TIERS and new and fill_gaps(old, new) == new)


def is_held(name: str, layers: SourceLayers) -> bool:
    return name == TAG or name in layers.held


def title_of(name: str) -> str:
    return "tags" if name == TAG else LAYERS[name].title


def edited(sentence: Sentence, edits: Mapping[tuple[str, int], str]) -> Sentence:
    """Return a copy of the sentence with these edits."""
    new = copy_of(sentence)
    tiers = {name: list(sentence.values(name)) for name, _ in edits if name in TIERS}
    for (name, word), cell in edits.items():
        if name in tiers:
            tiers[name][word] = cell
        elif name == TAG:
            new.tags[word] = new.cells["xpos"][word] = cell
            new.cells["upos"][word] = upos_of(cell)
        elif name == "head":
            new.heads[word] = int(cell) if cell else NO_HEAD
        elif name == "translation":
            new.comments = with_translation(new.comments, cell)
        elif name == "spacing":
            new.cells["misc"][word] = with_items(new.cells["misc"][word], {name: cell})
        elif name == "misc":
            others = cells_of(sentence, name)[word].split("|")
            kept = (item for item in new.cells[name][word].split("|") if item not in others)
            new.cells[name][word] = _joined([*kept, cell])
        elif name == "feats":
            [new.cells[name][word]] = known_features(
                [cell], *([new.cells[t][word]] for t in TAG_COLUMNS)
            )
        else:
            new.cells[name][word] = cell
    if tiers:
        new.set_tiers(tiers)
    return new


def _joined(items: Iterable[str]) -> str:
    return "|".join(filter(None, items))


def copy_of(sentence: Sentence) -> Sentence:
    cells = {name: list(column) for name, column in sentence.cells.items()}
    return replace(sentence, heads=list(sentence.heads), cells=cells, tags=list(sentence.tags))
