"""The cells that we keep in `doc.user_data`, and the token extensions that read them.

Token attributes cannot hold a non-UD POS, irregular FEATS, a partial tree or a second root, and
do not say who set them. So for each column that we read or predict, a token also has:

- the true value;
- a mark, which is the id that its attribute had then. If the attribute differs now, someone has
  edited the token, and the token wins. For chunks, it is the id of the BIO label in `doc.spans`,
  and for a column that no attribute shows, it is 0;
- the probability of the value if we predicted it, or else `GIVEN`.

A column is stored as a tuple of the values and the bytes of an array of `NUMBERS`.
"""

import re
from collections.abc import Callable, Iterable
from functools import partial
from itertools import repeat
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from spacy.attrs import ORTH, POS
from spacy.parts_of_speech import IDS as POS_IDS
from spacy.tokens import Doc, Token
from spacy.vocab import Vocab

from ..core.layers import LAYERS, TIERS
from ..core.memo import Memo
from ..core.words import BLANK, NO_FEATURES
from ..formats.sentence import Sentence
from ..parsing.trees import EXTRA_ROOT, ROOT_LABEL
from ..tagging.tagset import FEATS
from .extensions import set_extension
from .multiwords import FORM
from .retokenized import follow_tokens, realigned
from .user_data import ATTRIBUTES, CELLS, GIVEN, NUMBERS, RECORD, TOKENS, at_any_offset, given_cells

DOC_ROOT = "ROOT"

_TIER = re.compile("|".join(f"{LAYERS[name].key}=" for name in TIERS))
_IS_REGULAR: Memo[str, bool] = Memo(
    lambda feats: feats == NO_FEATURES or bool(FEATS.fullmatch(feats))
)
_POS_IDS = {name: int(number) for name, number in POS_IDS.items()}
# For each Doc that a getter has read: a key of its stored cells, the value that this key had, the
# text ids of its tokens then, and the cells that fitted those.
_CELLS_READ: WeakKeyDictionary[Doc, tuple[Any, Any, np.ndarray, dict]] = WeakKeyDictionary()


def attribute_ids(vocab: Vocab, column: str, values: Iterable[str]) -> Iterable[int]:
    """The id of the token attribute that shows each value, or 0 if spaCy cannot hold it."""
    if ATTRIBUTES[column] == POS:
        return map(_POS_IDS.get, values, repeat(0))
    if column == "feats":
        return [vocab.morphology.add(value) if _IS_REGULAR[value] else 0 for value in values]
    return map(vocab.strings.add, values)


def cell_value(column: str, attribute: str) -> str:
    """Convert the text of a token attribute to the cell that a file would have."""
    if column == "feats":
        return "|".join(sorted(attribute.split("|"), key=str.lower))
    if column == "deprel":
        attribute = ROOT_LABEL if attribute == DOC_ROOT else attribute.removeprefix(EXTRA_ROOT)
    # `spacy convert` stores blank cells as `_`.
    return BLANK if attribute == "_" else attribute


def record_of(doc: Doc) -> dict[str, Any] | None:
    record = doc.user_data.get(RECORD)
    if record is not None and len(record["misc"]) != len(doc):
        follow_tokens(doc)
    return doc.user_data.get(RECORD)


def recorded_tiers(doc: Doc) -> dict[str, Any]:
    """The morphemes and glosses of a Doc of format 1, which has them only in its record."""
    record = doc.user_data.get(RECORD)
    if not record or len(record["misc"]) != len(doc) or not _TIER.search("".join(record["misc"])):
        return {}
    if not doc.user_data.get(CELLS, {}).keys().isdisjoint(TIERS):
        return {}
    sentence = Sentence([BLANK] * len(doc), cells={"misc": list(record["misc"])})
    return {name: given_cells(sentence.values(name)) for name in TIERS}


def cells_of(token: Token) -> dict[str, Any]:
    """The cells that fit the token's Doc. Finding them takes a pass over it, so they are cached.

    The cache is outside `doc.user_data`, because reading a token must not change its Doc.
    """
    doc, data = token.doc, token.doc.user_data
    if cached := _CELLS_READ.get(doc):
        key, stored, texts, cells = cached
        if data.get(key) is stored and len(texts) == len(doc) and texts.item(token.i) == token.orth:
            return cells
    texts, cells = doc.to_array(ORTH), data.get(CELLS, {})
    key = CELLS if cells else next(iter(at_any_offset(data, CELLS)), CELLS)
    if not cells or cells[TOKENS][0] != texts.tobytes():
        cells, _ = realigned(doc)
    _CELLS_READ[doc] = key, data.get(key), texts, cells
    return cells


def _cell(token: Token, column: str, mark: int, attribute: str) -> tuple[Any, float | None]:
    """The true value and its probability, which is unknown on a Doc that has lost its cells."""
    if not (cells := cells_of(token)):
        return attribute, None
    if stored := cells.get(column):
        stored_mark, prob = np.frombuffer(stored[1], NUMBERS).item(token.i)
        if stored_mark == mark:
            return stored[0][token.i], prob
    return attribute, GIVEN


def _probability(*cells: tuple[Any, float | None]) -> float | None:
    """The lowest probability among the filled cells, where a given one has 1, or else None."""
    probs = [prob for value, prob in cells if value != BLANK and prob is not None]
    return min((1.0 if prob == GIVEN else prob for prob in probs), default=None)


def _coarse(token: Token) -> str:
    upos, _ = _cell(token, "upos", token.pos, token.pos_)
    return upos or _cell(token, "coarse", token.pos, token.pos_)[0]


def _tag_probability(token: Token) -> float | None:
    upos = _cell(token, "upos", token.pos, token.pos_)
    main = upos if upos[0] else _cell(token, "xpos", token.tag, token.tag_)
    # A tagger may decide that a word takes no tag, as punctuation does in some corpora.
    if not main[0] and (chances := {upos[1], main[1]} - {GIVEN, None}):
        return min(chances)  # type: ignore[type-var]
    mark = token.morph.key  # type: ignore[attr-defined]
    whole = _cell(token, "fine", (mark + token.pos) % 2**64, BLANK)
    return _probability(main, _cell(token, "feats", mark, str(token.morph)), whole)


def _head_probability(token: Token) -> float | None:
    mark = (token.head.i - token.i + token.dep) % 2**64
    return _probability(_cell(token, "head", mark, token.dep_))


def _dep_probability(token: Token) -> float | None:
    return _probability(_cell(token, "deprel", token.dep, token.dep_))


def or_certain(getter: Callable[[Token], float | None], token: Token) -> float | None:
    """Whitespace needs no checking, and a `Matcher` cannot compare None with a threshold."""
    prob = getter(token)
    return 1.0 if prob is None and token._.get(FORM).isspace() else prob


set_extension("lowres_coarse", _coarse)
set_extension("lowres_tag_prob", partial(or_certain, _tag_probability))
set_extension("lowres_head_prob", partial(or_certain, _head_probability))
set_extension("lowres_dep_prob", partial(or_certain, _dep_probability))
