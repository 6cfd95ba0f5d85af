"""The token extensions that show a word's morphemes, glosses and their tags.

No token attribute holds these, so they are only in the Doc's cells.
"""

from functools import partial

import numpy as np
from spacy.attrs import IDX, ORTH
from spacy.tokens import Token

from ..core.errors import LowresError
from ..core.layers import LAYERS, TIERS
from ..core.words import BLANK
from ..formats.morphemes import is_complete, with_gaps
from ..formats.sentence import one_line
from ..glossing.tiers import line_up
from .cells import cells_of, or_certain, recorded_tiers
from .extensions import set_extension
from .retokenized import follow_tokens
from .user_data import CELLS, GIVEN, NUMBERS, TOKENS, given_cells


def _stored(token: Token, name: str) -> tuple[str, float]:
    stored = cells_of(token).get(name) or recorded_tiers(token.doc).get(name)
    if not stored:
        return BLANK, GIVEN
    return stored[0][token.i], np.frombuffer(stored[1], NUMBERS).item(token.i)[1]


def _get(name: str, token: Token) -> str:
    value, prob = _stored(token, name)
    if value or name != "morpheme_tags":
        return with_gaps(value) if prob == GIVEN and LAYERS[name].is_predicted else value
    # A corpus whose tags are those of its morphemes joined has no other tier for them.
    morphemes = _get("morphemes", token) or _get("morpheme_glosses", token)
    return token.tag_ if morphemes and line_up(morphemes, token.tag_) else BLANK


def _set(name: str, token: Token, value: str | None) -> None:
    if not isinstance(value, str | None):
        raise LowresError(f"token._.{LAYERS[name].extension} must be a string, not {value!r}.")
    doc = token.doc
    if cells_of(token) is not doc.user_data.get(CELLS):
        follow_tokens(doc)
    cells = recorded_tiers(doc) | doc.user_data[CELLS]
    if TOKENS not in cells:
        cells[TOKENS] = doc.to_array(ORTH).tobytes(), doc.to_array(IDX).tobytes()
    values, data = cells.get(name) or given_cells([BLANK] * len(doc))
    numbers = np.frombuffer(data, NUMBERS).copy()
    numbers["prob"][token.i] = GIVEN
    values = (*values[: token.i], one_line(value or BLANK), *values[token.i + 1 :])
    doc.user_data[CELLS] = cells | {name: (values, numbers.tobytes())}


def _gloss_probability(token: Token) -> float | None:
    """That of the morphemes' glosses, or else of the word's own, or else of the morphemes."""
    cells = [_stored(token, name) for name in ("morpheme_glosses", "gloss", "morphemes")]
    value, prob = next((cell for cell in cells if cell != (BLANK, GIVEN)), (BLANK, None))
    return float(is_complete(value)) if prob == GIVEN else prob


for _name in TIERS:
    set_extension(str(LAYERS[_name].extension), partial(_get, _name), partial(_set, _name))
set_extension("lowres_gloss_prob", partial(or_certain, _gloss_probability))
