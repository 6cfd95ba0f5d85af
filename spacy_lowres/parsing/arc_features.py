"""Features of one arc, after McDonald et al. (2005), with word endings for morphology."""

import numpy as np

from ..core.compiled import compiled, inlined
from ..core.hashing import mix
from .member import Sentences
from .spelling_keys import spelling_keys

# The views of a word, each of which is one hashed key, in the order of `_describe`'s columns.
_VIEWS = (
    "tag",
    "form",  # In lowercase.
    "stem",  # The first four letters.
    "ending",  # The last two letters.
    "long_ending",  # The last three letters.
    "left_pair",  # The tag, with the previous word's tag.
    "right_pair",  # The tag, with the next word's tag.
    "tag_ending",  # The tag, with the ending.
    "before",  # The tag, with the previous word's form.
    "after",  # The tag, with the next word's form.
    "any",  # The same for every word.
)
_N_VIEWS = len(_VIEWS)

# Each template joins a view of the head, a view of the dependent, and the arc's side or length.
_TEMPLATES = """
    any/any/length tag/any/length any/tag/length tag/tag/length tag/tag/side
    form/any/side any/form/side any/form/length form/tag/side tag/form/side form/form/side
    stem/tag/side tag/stem/side stem/stem/side
    ending/tag/side tag/ending/side tag/ending/length ending/ending/side tag_ending/tag_ending/side
    long_ending/tag/side tag/long_ending/side any/tag_ending/length tag_ending/any/length
    left_pair/tag/side right_pair/tag/side tag/left_pair/side tag/right_pair/side
    left_pair/left_pair/side left_pair/right_pair/side right_pair/left_pair/side
    right_pair/right_pair/side
    right_pair/tag/length tag/left_pair/length tag/right_pair/length left_pair/tag/length
    tag/before/side tag/after/side after/tag/side before/tag/side
"""
_TEMPLATE_NAMES = _TEMPLATES.split()
N_TEMPLATES = len(_TEMPLATE_NAMES)
_HEAD_VIEWS, _WORD_VIEWS, _BY_LENGTH = np.array(
    [
        (_VIEWS.index(head), _VIEWS.index(dependent), reach == "length")
        for head, dependent, reach in (name.split("/") for name in _TEMPLATE_NAMES)
    ]
).T.copy()
_MAX_BETWEEN = 8
# The templates, two counts, and the distinct tags between the two words.
MAX_KEYS = N_TEMPLATES + 2 + _MAX_BETWEEN
# Templates that have the same view of both words, from which other features read that view.
TAG, FORM, TAG_ENDING = (
    _TEMPLATE_NAMES.index(f"{view}/{view}/side") for view in ("tag", "form", "tag_ending")
)


def describe_words(sentences: Sentences) -> np.ndarray:
    """Return each template's view (2, N + 1, templates) of each word, as a head and a dependent.

    The last row is the root's. This layout lets the compiler work out several keys at a time.
    """
    words = sentences.words
    return _describe(spelling_keys(words), sentences.tag_keys, words.offsets)


@compiled
def _describe(spelling: np.ndarray, tags: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    views = np.empty((2, len(tags) + 1, N_TEMPLATES), dtype=np.int64)
    own = np.zeros(_N_VIEWS, dtype=np.int64)
    for template in range(N_TEMPLATES):
        views[0, -1, template] = views[1, -1, template] = 0
    for sentence in range(len(offsets) - 1):
        first, last = offsets[sentence], offsets[sentence + 1] - 1
        for i in range(first, last + 1):
            own[0] = tags[i]
            for view in range(4):
                own[1 + view] = spelling[i, view]
            own[5] = mix(tags[i], tags[i - 1] if i > first else 0)
            own[6] = mix(tags[i], tags[i + 1] if i < last else 0)
            own[7] = mix(tags[i], spelling[i, 2])
            own[8] = mix(tags[i], spelling[i - 1, 0] if i > first else 0)
            own[9] = mix(tags[i], spelling[i + 1, 0] if i < last else 0)
            for template in range(N_TEMPLATES):
                views[0, i, template] = own[_HEAD_VIEWS[template]]
                views[1, i, template] = own[_WORD_VIEWS[template]]
    return views


@inlined
def arc_keys(views: np.ndarray, first: int, word: int, head: int, keys: np.ndarray) -> int:
    """Fill `keys` with the features of one arc, and return their number.

    `word` is the dependent's row, and `head` counts from 1 in the sentence that starts at `first`.
    """
    governor = first + head - 1 if head else views.shape[1] - 1
    side = length = 0
    if head:
        span = abs(governor - word)
        side = 1 if governor > word else -1
        length = side * (span if span < 5 else 5 if span < 8 else 6 if span < 14 else 7)
    for i in range(N_TEMPLATES):
        reach = length if _BY_LENGTH[i] else side
        keys[i] = mix(mix(views[0, governor, i], 64 * i + reach), views[1, word, i])

    count = N_TEMPLATES + 2
    pair, head_tag, word_tag = keys[TAG], views[0, governor, TAG], views[0, word, TAG]
    like_head = like_word = seen = 0
    for between in range(word + side, governor if head else word, side or 1):
        tag = views[0, between, TAG]
        like_head += tag == head_tag
        like_word += tag == word_tag
        bit = 1 << (tag & 63)
        if count < MAX_KEYS and not seen & bit:
            seen |= bit
            keys[count] = mix(pair, tag)
            count += 1
    keys[N_TEMPLATES] = mix(pair, min(like_head, 3))
    keys[N_TEMPLATES + 1] = mix(pair, 4 + min(like_word, 3))
    return count
