"""The keys under which we keep things in `doc.user_data`. They are part of users' DocBins."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from spacy.attrs import DEP, IDS, MORPH, POS

from ..core.layers import LAYERS

# spaCy keeps extension values under (EXTENSION, name, character offset, None), and moves the
# offset with the text in `Span.as_doc` and `Doc.from_docs`. The latter warns of any other key.
EXTENSION = "._."
# The true value of each cell, and who set it: see `cells.py`.
CELLS: Any = (EXTENSION, "lowres_cells", 0, None)
# A key within the cells. It holds the text ids and character offsets of the tokens that the cells
# and the record were made for, each as the bytes of an array of `ID`.
TOKENS = "tokens"
ID = np.dtype("<u8")
# What a cell has besides its value.
NUMBERS = np.dtype([("mark", ID), ("prob", "<f8")])
# The attribute that shows each column. Two columns are not layers: `coarse` is a coarse tag derived
# from a composite one, and `fine` repeats FEATS with the probability that UPOS is right too.
ATTRIBUTES = {name: IDS[own.attribute] for name, own in LAYERS.items() if own.attribute} | {
    "coarse": POS,
    "fine": MORPH,
}
# These columns' marks cover a second attribute, so that an edit to either is noticed.
ALSO_MARKED = {"head": DEP, "fine": POS}
# This stands for the probability of a cell that we did not predict.
GIVEN = -1.0
_GIVEN_NUMBERS = np.array((0, GIVEN), NUMBERS).tobytes()
# The rest of a sentence that was read from a file: comments, other lines and other columns.
RECORD: Any = (EXTENSION, "lowres_record", 0, None)
# A key within the record. It holds the length of the Doc's text, which cutting or joining changes.
N_CHARACTERS = "n_characters"
# The kind of unit, such as `line`, that the user said the Doc's file has in place of sentences.
FILE_UNIT: Any = (EXTENSION, "lowres_unit", 0, None)
# The fingerprint of the encoder that set `doc.tensor`.
ENCODED_BY: Any = (EXTENSION, "lowres_encoded_by", 0, None)
# The code of the language of the model that analysed it. `doc.lang_` has only those spaCy knows.
LANGUAGE: Any = (EXTENSION, "lowres_language", 0, None)
# Those of its tags that the model which analysed it never saw as a word's own category.
OTHER_TAGS: Any = (EXTENSION, "lowres_other_tags", 0, None)
DOC_KEYS = frozenset([CELLS, RECORD, FILE_UNIT, ENCODED_BY, LANGUAGE, OTHER_TAGS])


def given_cells(values: Sequence[str]) -> tuple[tuple[str, ...], bytes]:
    """The stored form of a column whose cells no attribute shows and no model set."""
    return tuple(values), _GIVEN_NUMBERS * len(values)


def at_any_offset(data: dict[Any, Any], key: Any) -> dict[Any, Any]:
    """The items whose key is `key` but for its offset. A joined Doc has one for each part."""
    return {each: data[each] for each in data if type(each) is tuple and each[:2] == key[:2]}
