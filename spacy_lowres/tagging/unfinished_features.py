"""Whether FEATS `_` means that a word has no features, or that nobody has filled them in yet."""

import numpy as np

from ..core.words import BLANK, NO_FEATURES, Words
from .tagset import Tags

# `_` is taken for work not done where it is this unlikely to be true: of a whole sentence that has
# no features, of a word in a sentence that is at most half done, and of any word. Finished
# treebanks have many odd words, so the last is strict.
_UNLIKELY_SENTENCE, _UNLIKELY_WORD, _VERY_UNLIKELY_WORD = 0.1, 0.05, 0.003


def has_features(feats: np.ndarray) -> np.ndarray:
    return (feats != BLANK) & (feats != NO_FEATURES)


def unfinished_sentences(sentences: Words, feats: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """(N,) the `_` cells of the sentences that have no features, but should have some.

    chances: (N,) how likely each word is to have no features.
    """
    is_bare = feats == NO_FEATURES
    chance = np.multiply.reduceat(np.where(is_bare, chances, 1), sentences.offsets[:-1])
    is_unfinished = (chance < _UNLIKELY_SENTENCE) & (sentences.count(has_features(feats)) == 0)
    return is_bare & is_unfinished[sentences.sentence_ids]


def unfinished_words(sentences: Words, feats: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """(N,) the same, and any other `_` on a word that is nearly sure to have features."""
    is_bare = feats == NO_FEATURES
    is_odd = is_bare & (chances < _UNLIKELY_WORD)
    is_half_done = sentences.count(is_odd) >= sentences.count(has_features(feats))
    is_clear = is_half_done[sentences.sentence_ids] | (chances < _VERY_UNLIKELY_WORD)
    return (is_odd & is_clear) | unfinished_sentences(sentences, feats, chances)


def featureless_chances(sentences: Words, tags: Tags) -> np.ndarray:
    """(N,) how likely each word is to have no features, going by the sentences that have some.

    It is the share of such words under its tag, or more if its own form has none elsewhere.
    """
    is_done = sentences.count(has_features(tags.feats))[sentences.sentence_ids] > 0
    is_counted, is_bare = is_done & (tags.feats != BLANK), is_done & (tags.feats == NO_FEATURES)
    main = np.where(tags.upos == BLANK, tags.xpos, tags.upos)
    tag_ids = np.unique(main, return_inverse=True)[1]
    pairs = tag_ids * len(sentences.types) + sentences.type_ids
    word_ids = np.unique(pairs, return_inverse=True)[1]

    def share(groups: np.ndarray, prior: float | np.ndarray) -> np.ndarray:
        """Among the other words of each word's group, and one more that has the prior."""
        bare, counted = (np.bincount(groups, own)[groups] - own for own in (is_bare, is_counted))
        return (bare + prior) / (counted + 1)

    by_tag = share(tag_ids, 1)
    return np.maximum(by_tag, share(word_ids, by_tag))


def blank_unfinished_features(sentences: Words, tags: Tags) -> Tags:
    """A corpus's tags, with FEATS blank wherever they are not done."""
    feats = tags.feats.copy()
    if has_features(feats).any():
        feats[unfinished_words(sentences, feats, featureless_chances(sentences, tags))] = BLANK
    else:
        feats[:] = BLANK
    return tags._replace(feats=feats)
