"""Whether FEATS `_` means that a word has no features, or that nobody has filled them in yet."""

import numpy as np

from ..core.words import BLANK, NO_FEATURES, Words
from .tagset import Tags

# `_` counts as unfinished if "no features" is less likely than this: for a whole sentence without
# features, for a word in a sentence that is at most half done, and for any word. The last is
# strict, because finished treebanks have many odd words too.
_UNLIKELY_SENTENCE, _UNLIKELY_WORD, _VERY_UNLIKELY_WORD = 0.1, 0.05, 0.003


def has_features(feats: np.ndarray) -> np.ndarray:
    return (feats != BLANK) & (feats != NO_FEATURES)


def unfinished_sentences(sentences: Words, feats: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """Flag the `_` cells (N,) of the sentences that have no features, but should have some.

    chances: (N,) how likely each word is to have no features.
    """
    is_bare = feats == NO_FEATURES
    chance = np.multiply.reduceat(np.where(is_bare, chances, 1), sentences.offsets[:-1])
    is_unfinished = (chance < _UNLIKELY_SENTENCE) & (sentences.count(has_features(feats)) == 0)
    return is_bare & is_unfinished[sentences.sentence_ids]


def unfinished_words(sentences: Words, feats: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """Flag the `_` cells (N,) of unfinished sentences, and of words that surely have features."""
    is_bare = feats == NO_FEATURES
    is_odd = is_bare & (chances < _UNLIKELY_WORD)
    is_half_done = sentences.count(is_odd) >= sentences.count(has_features(feats))
    is_clear = is_half_done[sentences.sentence_ids] | (chances < _VERY_UNLIKELY_WORD)
    return (is_odd & is_clear) | unfinished_sentences(sentences, feats, chances)


def featureless_chances(sentences: Words, tags: Tags) -> np.ndarray:
    """Estimate how likely each word (N,) is to have no features, from the annotated sentences.

    This is the share of featureless words with its tag, or with its tag and form if that is higher.
    """
    is_done = sentences.count(has_features(tags.feats))[sentences.sentence_ids] > 0
    is_counted, is_bare = is_done & (tags.feats != BLANK), is_done & (tags.feats == NO_FEATURES)
    main = np.where(tags.upos == BLANK, tags.xpos, tags.upos)
    tag_ids = np.unique(main, return_inverse=True)[1]
    pairs = tag_ids * len(sentences.types) + sentences.type_ids
    word_ids = np.unique(pairs, return_inverse=True)[1]

    def share(groups: np.ndarray, prior: float | np.ndarray) -> np.ndarray:
        """Return the featureless share of the rest of each word's group, smoothed by the prior."""
        bare, counted = (np.bincount(groups, own)[groups] - own for own in (is_bare, is_counted))
        return (bare + prior) / (counted + 1)

    by_tag = share(tag_ids, 1)
    return np.maximum(by_tag, share(word_ids, by_tag))


def blank_unfinished_features(sentences: Words, tags: Tags) -> Tags:
    """Return a corpus's tags, with FEATS blank wherever they have not been annotated yet."""
    feats = tags.feats.copy()
    if has_features(feats).any():
        feats[unfinished_words(sentences, feats, featureless_chances(sentences, tags))] = BLANK
    else:
        feats[:] = BLANK
    return tags._replace(feats=feats)
