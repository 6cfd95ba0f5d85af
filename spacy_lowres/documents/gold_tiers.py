"""Which of a corpus's morphemes, glosses and morphemes' tags there are to learn."""

from collections.abc import Mapping

import numpy as np

from ..core.words import BLANK, blanks, has_alphanumeric, strings
from ..formats.morphemes import follows_morphemes, has_parts, with_gaps
from .batch import Batch

# A kind of gloss is a stray if the other kind is so many times as common.
_STRAY_RATIO = 4
# Words' glosses only repeat their morphemes' if no more than this share of them differ.
_STRAY_SHARE = 0.05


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
    own, of_parts = tiers["gloss"], tiers["morpheme_glosses"]
    both = (own != BLANK) & (of_parts != BLANK)
    # FieldWorks needs a gloss on each word, so some corpora repeat the morphemes' glosses there.
    if _STRAY_SHARE * both.sum() > (own != of_parts)[both].sum():
        own, both = np.where(both, BLANK, own), both[:0]
    if stray := stray_gloss_layer(*(sum(map(bool, cells)) for cells in (own, of_parts, both))):
        own = of_parts = own + of_parts
    tiers |= {"gloss": own, "morpheme_glosses": of_parts}
    tiers |= {stray: blanks(len(own))} if stray else {}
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


def joined_tag_columns(corpus: Batch, gold: Mapping[str, np.ndarray]) -> list[str]:
    """The tag columns that have the morphemes' tags joined, if those have no layer of their own."""
    if any(corpus.read("morpheme_tags")):
        return []
    morphemes = np.where(gold["morphemes"] == BLANK, gold["morpheme_glosses"], gold["morphemes"])
    # Words of one morpheme cannot show whose their tags are.
    rows = np.flatnonzero([has_parts(cell) for cell in morphemes])
    columns = ("xpos", "upos")
    return [name for name in columns if follows_morphemes(morphemes[rows], corpus.read(name)[rows])]
