"""Decide whether the sentences that have one tag a word should train UPOS or XPOS.

Such a tag is read as XPOS, and as UPOS too if it is a UD tag. That gives a sheet of UD tags a copy
in XPOS, and a sheet of other tags some UPOS by chance, such as `NUM`. Neither should be learned.
"""

from collections.abc import Iterable

import numpy as np

from ..core.errors import LowresError
from ..core.words import BLANK, NO_FEATURES, Words, blanks, indices_of, strings
from .tagset import FEATS, Tags, Tagset

UPOS = frozenset(
    {
        *("ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM"),
        *("PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X"),
    }
)
# Below this share of UD tags, a tagset is its corpus's own, and its coarse tags are derived.
_UD_TAGSET_SHARE = 0.75
# A sentence's tagset is clear if all its tags are of one kind, or if one kind leads by this many.
_WORDS_TO_DIFFER = 4
# Sentences of UD tags count as a file of their own once they hold this share of the words.
_UD_FILE_SHARE = 0.1
# A column with fewer cells than this, and under this share of the other's, holds only strays.
_FEW_CELLS, _STRAY_SHARE = 20, 0.05


def are_mostly_upos(tags: Iterable[str], share: float = 0.5) -> bool:
    """Whether UD tags are at least that share of the tags that are not blank."""
    n_tags = n_upos = 0
    for tag in filter(None, tags):
        n_tags += 1
        n_upos += tag in UPOS
    return n_upos >= share * n_tags > 0


def assign_tag_columns(sentences: Words, tags: Tags) -> Tags:
    """Return a corpus's tags, each in the columns that should learn from it."""
    upos, xpos = tags.upos.copy(), tags.xpos.copy()
    has_own_upos = (upos != BLANK) & (upos != xpos)
    has_one_tag = sentences.count(has_own_upos)[sentences.sentence_ids] == 0
    as_upos = _are_ud_sentences(sentences, np.where(has_one_tag, xpos, BLANK))
    separate_xpos = xpos[~has_one_tag]
    if any(separate_xpos) and not are_mostly_upos(separate_xpos):
        xpos[has_one_tag & as_upos] = BLANK
    upos[has_one_tag] = np.where(as_upos, tags.xpos, BLANK)[has_one_tag]
    for column, other in ((upos, xpos), (xpos, upos)):
        if (column != BLANK).sum() < min(_FEW_CELLS, _STRAY_SHARE * (other != BLANK).sum()):
            column[:] = BLANK
    return Tags(upos, xpos, tags.feats)


def in_columns_of(tagset: Tagset, tags: Tags) -> Tags:
    """Put tags in the columns where a model has their kind, which a small batch cannot tell.

    A column that the model lacks is blank.
    """
    upos, xpos, feats = tags
    nothing, known = blanks(len(upos)), {*tagset.main, *tagset.xpos}
    # In spaCy's examples, `!NN` says only that a word is not NN.
    is_denial = np.array(
        [tag[:1] == "!" and tag not in known and tag[1:] in known for tag in xpos], bool
    )
    xpos = np.where(is_denial, BLANK, xpos)
    if tagset.column == "xpos":
        upos = nothing
    elif tagset.xpos_is_copy:
        is_upos = indices_of(xpos, [*UPOS, *tagset.main]) >= 0
        upos = xpos = np.where((upos == BLANK) & is_upos, xpos, upos)
    else:
        is_copy = (upos == xpos) & (indices_of(xpos, tagset.xpos) < 0)
        xpos = np.where(is_copy | (not tagset.xpos), nothing, xpos)
    return Tags(upos, xpos, feats if tagset.has_feats else nothing)


def tags_of_label(tagset: Tagset, label: str, coarse_only: bool) -> Tags:
    """Return the cells of a word that has a label such as `NOUN`, `NOUN|Case=Nom` or `NN`.

    Where XPOS is a column of its own, a label that is no UPOS and has no FEATS is an XPOS tag.
    """
    tag, _, feats = label.partition("|")
    if not FEATS.fullmatch(feats):
        tag, feats = label, NO_FEATURES
    elif not tagset.has_feats:
        raise LowresError(f"The label {label!r} has FEATS, but the tagger was trained without any.")
    is_main = coarse_only or tag != label or tag in UPOS or tag in tagset.main
    is_xpos = tagset.column == "xpos" or (tagset.xpos and not tagset.xpos_is_copy and not is_main)
    cells = (BLANK, tag, feats) if is_xpos else (tag, BLANK, feats)
    return in_columns_of(tagset, Tags(*(strings([cell]) for cell in cells)))


def _are_ud_sentences(sentences: Words, tags: np.ndarray) -> np.ndarray:
    """(N,) whether each word's sentence has UD tags. A corpus may join files of two tagsets."""
    is_ud = np.fromiter(map(UPOS.__contains__, tags), bool, len(tags))
    n_ud, n_other = sentences.count(is_ud), sentences.count(~is_ud & (tags != BLANK))
    is_clear = abs(n_ud - n_other) >= np.where(n_ud * n_other, _WORDS_TO_DIFFER, 2)
    is_clearly_ud = is_clear & (n_ud > n_other)
    if are_mostly_upos(tags, _UD_TAGSET_SHARE):
        are_ud = is_clearly_ud | ~is_clear
    else:  # In any tagset, a few short sentences have only tags that UD has too.
        are_ud = is_clearly_ud & (
            n_ud[is_clearly_ud].sum() >= _UD_FILE_SHARE * (tags != BLANK).sum()
        )
    return are_ud[sentences.sentence_ids]
