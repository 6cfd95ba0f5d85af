import numpy as np

from spacy_lowres.core.words import Words
from spacy_lowres.parsing.arc_features import describe_words
from spacy_lowres.parsing.member import Sentences
from spacy_lowres.parsing.tree_features import N_TREE_KEYS, describe_draft, tree_keys
from spacy_lowres.tagging.tagset import Tags


def test_a_draft_has_each_words_head_outer_children_and_span():
    words = Words.from_sentences(["a", "bcdef"])
    draft = describe_draft(np.array([0, 3, 3, 0, 5, 3]), words.starts)
    assert draft[[0, 3, 5], :5].tolist() == [[-1, -1, -1, 0, 0], [-1, 1, 5, 1, 5], [3, 4, -1, 4, 5]]


def test_a_draft_may_have_cycles_and_gaps():
    draft = describe_draft(np.array([2, 1, -1, 4]), np.zeros(4, dtype=np.int64))
    assert draft[:4, 3:5].tolist() == [[0, 1], [0, 1], [2, 2], [3, 3]]


def keys_of(heads, word, head):
    words = Words.from_sentences(["abcde"])
    views = describe_words(Sentences(words, words.forms, Tags.blank(5)))
    keys = np.empty(N_TREE_KEYS, dtype=np.int64)
    tree_keys(views, describe_draft(np.array(heads), words.starts), 0, 5, word, head, keys)
    return keys.tolist()


def test_an_arc_sees_its_siblings_but_is_not_one_of_them():
    keys = keys_of([5, 5, 4, 5, 0], 1, 5)
    assert keys_of([5, 3, 4, 5, 0], 1, 5) == keys
    assert keys_of([5, 5, 5, 5, 0], 1, 5) != keys
