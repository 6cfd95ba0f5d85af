"""Convert between trees over words and spaCy's HEAD and DEP, which whitespace tokens have too.

A head is a word's number in its sentence, as in CoNLL-U. An offset is how many tokens away the
head is, as in spaCy. `rows` (N,) has each word's place among the tokens.
"""

import numpy as np

from ..core.compiled import compiled
from ..core.words import BLANK, NO_HEAD, Words, blanks
from ..parsing.trees import PLAIN_LABEL, mark_extra_roots, single_rooted
from .cells import DOC_ROOT
from .token_layout import TokenLayout


def to_offsets(heads: np.ndarray, rows: np.ndarray, sentences: Words) -> np.ndarray:
    """(N,) the offset of each head, with 0 for a root or an unknown head."""
    head_tokens = rows[sentences.starts + np.maximum(heads, 1) - 1]
    return (head_tokens - rows) * (heads > 0)


@compiled
def to_heads(offsets: np.ndarray, rows: np.ndarray, sentences: np.ndarray) -> np.ndarray:
    """(N,) the head at each offset, or `NO_HEAD` if that token is no word of the sentence."""
    heads = np.empty(len(rows), dtype=np.int64)
    for sentence in range(len(sentences) - 1):
        start, end = sentences[sentence], sentences[sentence + 1]
        for word in range(start, end):
            target = rows[word] + offsets[word]
            head = max(start, min(word + offsets[word], end - 1))
            # The offset counts whitespace tokens too, so that first guess may be too far away.
            while head != word and (rows[head] - target) * offsets[word] > 0:
                head += 1 if head < word else -1
            heads[word] = (
                NO_HEAD if rows[head] != target else 0 if head == word else head - start + 1
            )
    return heads


def spacy_trees(
    layout: TokenLayout, sentences: Words, heads: np.ndarray, labels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each token's offset and label, from the words' (N,). An incomplete tree is left blank."""
    heads, moved = single_rooted(sentences, heads)
    labels = mark_extra_roots(labels, moved)
    labels[labels == BLANK], labels[heads == 0] = PLAIN_LABEL, DOC_ROOT
    partial = sentences.count(heads == NO_HEAD)[sentences.sentence_ids] > 0
    heads[partial], labels[partial] = 0, BLANK
    offsets = to_offsets(heads, layout.rows, sentences)
    if not len(layout.spaces):
        return offsets, labels
    all_offsets, all_labels = np.empty(len(layout.text_ids), np.int64), blanks(len(layout.text_ids))
    all_offsets[layout.rows], all_labels[layout.rows] = offsets, labels
    all_offsets[layout.spaces] = offsets = _whitespace_heads(layout) - layout.spaces
    all_labels[layout.spaces] = np.where(offsets == 0, DOC_ROOT, PLAIN_LABEL)
    return all_offsets, all_labels


def _whitespace_heads(layout: TokenLayout) -> np.ndarray:
    """Whitespace hangs from its sentence's previous word, or else its next, or its first token."""
    sentences, spaces, rows = layout.token_sentences, layout.spaces, layout.rows
    heads, after = sentences.searchsorted(sentences[spaces]), rows.searchsorted(spaces)
    for neighbours in (after, after - 1) if len(rows) else ():
        words = rows.take(neighbours, mode="clip")
        together = sentences[words] == sentences[spaces]
        heads[together] = words[together]
    return heads
