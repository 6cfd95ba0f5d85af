"""A word's own category is its tag. Only in a file with none do its morphemes' tags stand in."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Protocol

from ...core.progress import logger
from ..majority import most
from ..morphemes import fill_gaps, follows_morphemes, has_parts
from ..sentence import Sentence

# A key of a sentence's `source`. It has the place and the tag of each word whose tag a model
# predicted, but never saw as a word's own category.
NON_CATEGORIES = "non_categories"
# Categories are rare if this many times as many words have only their morphemes' tags.
_RARITY = 4


def own_categories(sentences: Iterable[Sentence]) -> list[str]:
    """The tags that a corpus has as words' own. Each file shows whether its tags are joined."""
    categories: set[str] = set()
    for _, group in groupby(sentences, lambda sentence: sentence.path):
        file = list(group)
        for column in ("upos", "xpos"):
            if not _are_joined(file, column):
                categories.update(tag for sentence in file for tag in sentence.cells[column])
    return sorted(filter(None, categories))


def _are_joined(file: list[Sentence], column: str) -> bool:
    source = file[0].source
    if file[0].format == "flextext" and "tiers_read" in source:
        return "morpheme_tags" not in source["tiers_read"]
    if any(sentence.has("morpheme_tags") for sentence in file):
        return False
    tags = [tag for sentence in file for tag in sentence.cells[column]]
    morphemes = [
        forms or glosses
        for sentence in file
        for forms, glosses in zip(
            *map(sentence.values, ("morphemes", "morpheme_glosses")), strict=True
        )
    ]
    # A file with one tag a word has the UD tags among them in both columns.
    if file[0].tags:
        tags = [tag for sentence in file for tag in sentence.cells["xpos"]]
    if cut := [pair for pair in zip(morphemes, tags, strict=True) if has_parts(pair[0])]:
        return follows_morphemes(*zip(*cut, strict=True))
    # Toolbox's tier of tags is the morphemes', even where the file leaves those out.
    is_of_morphemes = file[0].format == "toolbox" and "wordtag" not in source["markers"]
    return is_of_morphemes and any(map(has_parts, tags))


class TagUpdate(Protocol):
    """A word's cells by layer, as its file has them and as it should, and its tag now and then."""

    @property
    def old(self) -> Mapping[str, str]: ...
    @property
    def new(self) -> Mapping[str, str]: ...
    @property
    def tag(self) -> str: ...
    @property
    def tag_as_read(self) -> str: ...


def new_tags_are_joined(words: Sequence[TagUpdate]) -> bool:
    """Whether the new tags are those of morphemes. A word of one morpheme cannot show it."""
    if any(word.new["morpheme_tags"] != word.old["morpheme_tags"] for word in words):
        return False
    has_categories = any(word.old["pos"] for word in words)

    def looks_joined(word: TagUpdate) -> bool:
        # A category may have a hyphen too, and then it is not what the morphemes have.
        typed = fill_gaps(word.old["morpheme_tags"], word.tag)
        is_own = has_categories and (word.old["pos"] or typed != word.tag)
        return has_parts(word.tag) and not is_own

    tagged = [word for word in words if word.tag and has_parts(word.new["morphemes"])]
    # In a file of joined tags, the unchanged ones vote too, so that one edit cannot untag the rest.
    changed = [word for word in tagged if word.tag != word.tag_as_read]
    if voters := (changed if has_categories else []) or tagged:
        return most(map(looks_joined, voters))
    return not has_categories and any(word.old["morpheme_tags"] for word in words)


class CategoryCount:
    """Warns if a few stray categories leave most of a file's analysed words without a tag."""

    def __init__(self) -> None:
        self._n_with = self._n_without = 0

    def add(self, sentence: Sentence) -> None:
        pairs = zip(sentence.tags, sentence.values("morpheme_tags"), strict=True)
        self._n_with += sum(map(bool, sentence.tags))
        self._n_without += sum(bool(joined and not own) for own, joined in pairs)

    def warn(self, path: Path, advice: str) -> None:
        if self._n_without > _RARITY * max(self._n_with, 1):
            logger.warning(
                "%s: %d words have tags only for their morphemes. They count as untagged, since "
                "the file also has words' own categories (%d). %s",
                *(path, self._n_without, self._n_with, advice),
            )
