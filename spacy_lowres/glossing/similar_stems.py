"""Known stems that are spelled almost like a new one, of which it may be another form."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

import numpy as np

from ..core.compiled import compiled
from ..core.memo import Memo
from .candidates import Context
from .inventory import GLOSS, LOG_TOKENS, Inventory, Tables
from .spelling import bare_letters, lowered
from .translations import link_prob, resemblance

_N_SPELLING_NUMBERS = 6
N_NUMBERS = _N_SPELLING_NUMBERS + 4
_MAX_SIMILAR = 3
# So many stems are compared on each side of the new one's place in the alphabet.
_REACH = 3
_MIN_SHARED = 2


class SimilarStems:
    def __init__(self, inventory: Inventory) -> None:
        self._glosses = inventory.glosses
        stems = [i for i in np.flatnonzero(inventory.is_stem).tolist() if inventory.glosses[i]]
        forwards = sorted((bare_letters(lowered(inventory.forms[i])), i) for i in stems)
        self._lists = forwards, sorted((form[::-1], i) for form, i in forwards)
        # Maps a stem to a few morphemes with different glosses, each with its numbers.
        self.of = Memo(self._find)

    def _find(self, stem: str) -> list[tuple[int, tuple[float, ...]]]:
        found: dict[str, tuple[int, tuple[float, ...]]] = {}
        for _, morpheme, numbers in sorted(
            self._matches(bare_letters(lowered(stem))), reverse=True
        ):
            found.setdefault(self._glosses[morpheme], (morpheme, numbers))
        return list(found.values())[:_MAX_SIMILAR]

    def _matches(self, stem: str) -> Iterator[tuple[float, int, tuple[float, ...]]]:
        """Yield the stems that start or end alike, with how much they share."""
        for is_reversed, forms in enumerate(self._lists):
            own = stem[::-1] if is_reversed else stem
            place = bisect_left(forms, (own, 0))
            for form, morpheme in forms[max(place - _REACH, 0) : place + _REACH]:
                shared, most = 0, min(len(own), len(form))
                while shared < most and own[shared] == form[shared]:
                    shared += 1
                if shared >= _MIN_SHARED and 2 * shared >= most:
                    shares = shared / len(own), shared / len(form)
                    numbers = 1, *shares, min(shared, 8) / 4, form == own, is_reversed
                    yield sum(shares), morpheme, numbers


def describe(
    tables: Tables,
    context: Context,
    similar: Sequence[tuple[int, tuple[float, ...]]],
    sentences: np.ndarray,
) -> np.ndarray:
    """Return numbers (len(similar), N_NUMBERS) for similar stems, each in one of `sentences`."""
    morphemes = np.array([morpheme for morpheme, _ in similar], np.int64)
    spelling = np.array([own for _, own in similar], np.float32).reshape(-1, _N_SPELLING_NUMBERS)
    support = _find_support(context, morphemes, tables.keys[morphemes, GLOSS], sentences)
    counts = tables.statistics[morphemes, LOG_TOKENS] / 3
    return np.column_stack([spelling, support, counts, context.peaks[morphemes]])


@compiled
def _find_support(
    context: Context, morphemes: np.ndarray, glosses: np.ndarray, sentences: np.ndarray
) -> np.ndarray:
    """Return each gloss's best resemblance and best link to a word of its translation."""
    support, offsets = np.zeros((len(morphemes), 2)), context.translation_offsets
    for i, morpheme in enumerate(morphemes):
        for word in context.translation_ids[offsets[sentences[i]] : offsets[sentences[i] + 1]]:
            match = resemblance(context.gloss_letters, morpheme, context.translation_letters, word)
            link = link_prob(context.links, glosses[i], context.translation_keys[word])
            support[i, 0] = max(support[i, 0], match)
            support[i, 1] = max(
                support[i, 1], link / (link + 5 * context.translation_frequencies[word])
            )
    return support
