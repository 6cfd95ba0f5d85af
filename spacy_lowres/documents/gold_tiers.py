"""Which of a corpus's morphemes, glosses and morphemes' tags there are to learn."""

from collections.abc import Mapping

import numpy as np

from ..core.words import BLANK, blanks, has_alphanumeric, strings
from ..formats.morphemes import follows_morphemes, with_gaps
from ..glossing.tiers import split_tier
from .batch import Batch

# A kind of gloss is a stray if the other kind is so many times as common.
_STRAY_RATIO = 4


def stray_gloss_layer(n_own: int, n_of_morphemes: int, n_with_both: int) -> str | None:
    """The layer whose few glosses belong to the other, from the number of words that have each.

    A sentence with one line of glosses does not always show which kind they are, but a corpus does.
    """
    if n_with_both or _STRAY_RATIO * min(n_own, n_of_morphemes) > max(n_own, n_of_morphemes):
        return None
    return "gloss" if n_own < n_of_morphemes else "morpheme_glosses"


def gold_tiers(corpus: Batch) -> dict[str, np.ndarray]:
    """(N,) the morphemes and both kinds of gloss. A layer of only stray cells is all blank."""
    tiers = {
        name: strings(map(with_gaps, corpus.read(name)))
        for name in ("morphemes", "morpheme_glosses", "gloss")
    }
    has_own, has_parts = tiers["gloss"] != BLANK, tiers["morpheme_glosses"] != BLANK
    if stray := stray_gloss_layer(has_own.sum(), has_parts.sum(), (has_own & has_parts).sum()):
        merged = tiers["gloss"] + tiers["morpheme_glosses"]
        tiers |= {"gloss": merged, "morpheme_glosses": merged, stray: blanks(len(merged))}
    return {
        name: cells if _fills_sentences(corpus, cells) else blanks(len(cells))
        for name, cells in tiers.items()
    }


def is_glossed(corpus: Batch) -> bool:
    return any(map(any, gold_tiers(corpus).values()))


def _fills_sentences(corpus: Batch, cells: np.ndarray) -> bool:
    """Whether some sentence has most of its words done. One alone counts only in word lists."""
    if not any(cells):
        return False
    sentences = corpus.sentences
    is_word = np.array(list(map(has_alphanumeric, sentences.types)))[sentences.type_ids]
    n_words, n_done = sentences.count(is_word), sentences.count(is_word & (cells != BLANK))
    return bool(((2 * n_done > n_words) & (n_done >= min(2, np.median(n_words)))).any())


def morpheme_tag_columns(corpus: Batch, gold: Mapping[str, np.ndarray]) -> list[str]:
    """The columns that have a tag for each morpheme: their own, or else the words' tags."""
    morphemes = np.where(gold["morphemes"] == BLANK, gold["morpheme_glosses"], gold["morphemes"])
    if any(morphemes) and any(corpus.read("morpheme_tags")):
        return ["morpheme_tags"]
    # Words of one morpheme cannot show whose their tags are.
    rows = np.flatnonzero([len(split_tier(cell)) > 1 for cell in morphemes])
    columns = ("xpos", "upos")
    return [name for name in columns if follows_morphemes(morphemes[rows], corpus.read(name)[rows])]
