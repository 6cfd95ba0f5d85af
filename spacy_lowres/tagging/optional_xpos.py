"""Which words have no XPOS, in a corpus that gives it only to some kinds of word.

A blank cell teaches a tagger nothing, so left alone it would give every word an XPOS.
"""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from ..core.words import BLANK, Words
from .tagset import Tags, Tagset, feature_set

# The share of a tag's words that must have XPOS, to show that their sentences are finished.
_NEARLY_ALL = 0.85
# A corpus with fewer blanks than this share has only forgotten them.
_FEW_BLANKS = 0.02


class OptionalXpos:
    """How many words had each UPOS and FEATS, with XPOS and without.

    rows: (UPOS, FEATS, whether XPOS is blank, count). There are none if every word takes an XPOS.
    """

    def __init__(self, tagset: Tagset, rows: Iterable[tuple[str, str, bool, int]] = ()) -> None:
        self.tagset, self.rows = tagset, list(rows)

    @classmethod
    def from_corpus(cls, sentences: Words, tags: Tags, tagset: Tagset) -> "OptionalXpos":
        """A blank means "none" only if it depends on the tag. Otherwise the work is half done."""
        counts = _counts(sentences, tags)
        filled, blank = Counter[str](), Counter[str]()
        for (upos, _, is_blank), n in counts.items():
            (blank if is_blank else filled)[upos] += n
        # One blank is added, since a rare tag may be complete by chance.
        n_regular = sum(n for upos, n in filled.items() if n >= _NEARLY_ALL * (n + blank[upos] + 1))
        if 2 * n_regular <= filled.total() or blank.total() < _FEW_BLANKS * counts.total():
            return cls(tagset)
        return cls(tagset, ((*key, n) for key, n in counts.items()))

    def extended(self, sentences: Words, tags: Tags, tagset: Tagset) -> "OptionalXpos":
        """Return it for a grown tagset, with an update's words counted too."""
        counts = Counter({(upos, feats, is_blank): n for upos, feats, is_blank, n in self.rows})
        counts.update(_counts(sentences, tags) if counts else ())
        return OptionalXpos(tagset, ((*key, n) for key, n in counts.items()))

    @cached_property
    def blank_chances(self) -> np.ndarray:
        """(L,) how likely a word with each fine tag is to have no XPOS, smoothed by its UPOS."""
        blank, total = Counter[object](), Counter[object]()
        for upos, feats, is_blank, n in self.rows:
            for key in (upos, (upos, feature_set(feats))):
                blank[key] += n * is_blank
                total[key] += n
        fine = zip(self.tagset.main, map(feature_set, self.tagset.feats), strict=True)
        return np.array(
            [(blank[key] + blank[key[0]] / (total[key[0]] + 1)) / (total[key] + 1) for key in fine]
        )


def _counts(sentences: Words, tags: Tags) -> Counter[tuple[str, str, bool]]:
    """A sentence with no XPOS at all may not have been given any yet, so it is not counted."""
    is_blank = tags.xpos == BLANK
    rows = (sentences.count(~is_blank)[sentences.sentence_ids] > 0) & (tags.upos != BLANK)
    return Counter(zip(tags.upos[rows], tags.feats[rows], is_blank[rows].tolist(), strict=True))
