"""A word's own category is its tag. Only in a file with none do its morphemes' tags stand in."""

from pathlib import Path

from ...core.progress import logger
from ..sentence import Sentence

# Categories are rare if this many times as many words have only their morphemes' tags.
_RARITY = 4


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
