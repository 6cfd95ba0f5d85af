"""Which columns of a sheet get the words' own glosses, and which their morphemes'."""

from collections.abc import Mapping
from enum import Enum, auto

from ...core.layers import LAYERS
from ...core.words import BLANK
from ..majority import most
from ..morphemes import follows_morphemes
from ..sentence import Sentence, with_items
from ..spooled_corpus import SpooledCorpus
from .cells import word_values
from .layout import SheetLayout, names_gloss_layers
from .rows import cell_at

_GLOSS_LAYERS = ("gloss", "morpheme_glosses")


class GlossColumns(Enum):
    APART = auto()  # The headers say which layer each column holds.
    SHARED = auto()  # The column `gloss` holds whichever the sentence has.
    AS_IN_MISC = auto()  # The glosses are placed as in CoNLL-U, in `gloss` or in `misc`.

    def cells(
        self, sentence: Sentence, values: Mapping[str, list[str]], corpus: SpooledCorpus
    ) -> dict[str, list[str]]:
        """The columns among `values` that differ from the sentence's layers of the same names."""
        if self is GlossColumns.AS_IN_MISC:
            return {"gloss": sentence.misc_items("gloss")} if "gloss" in values else {}
        is_shared = self is GlossColumns.SHARED
        cells = {"gloss": corpus.glosses(sentence)} if is_shared and "gloss" in values else {}
        for name in _GLOSS_LAYERS if "misc" in values else ():
            if name not in values:
                items = [BLANK] * len(sentence) if is_shared else sentence.values(name)
                misc = cells.get("misc", values["misc"])
                cells["misc"] = list(map(with_items, misc, ({name: item} for item in items)))
        return cells


def fits_one_column(corpus: SpooledCorpus) -> bool:
    """Whether the corpus has glosses that will be taken for what they are under `gloss`."""
    if corpus.layers.isdisjoint(_GLOSS_LAYERS):
        return False
    misread = []
    for sentence in corpus:
        own, glosses, morphemes = map(sentence.values, (*_GLOSS_LAYERS, "morphemes"))
        if any(own) and (any(glosses) or follows_morphemes(morphemes, own)):
            return False
        if any(glosses):  # A few sentences with slips in them do not decide the header.
            misread.append(not follows_morphemes(morphemes, glosses))
    return not most(misread)


def patched_gloss_columns(
    corpus: SpooledCorpus, layout: SheetLayout, columns: Mapping[str, int]
) -> tuple[GlossColumns, dict[str, int], set[str]]:
    """How a sheet takes the glosses, the roles that its columns then have, and those it needs."""
    columns, layers = dict(columns), corpus.layers & set(_GLOSS_LAYERS)
    if names_gloss_layers(layout):
        return GlossColumns.APART, columns, set() if "misc" in columns else layers
    if "misc" in columns and ("gloss" not in columns or _misc_has_glosses(corpus, layout)):
        return GlossColumns.AS_IN_MISC, columns, set()
    if "gloss" not in columns:
        if fits_one_column(corpus):
            return GlossColumns.SHARED, columns, {"gloss"}
        return GlossColumns.APART, columns, layers
    if not corpus.has_two_glosses:
        return GlossColumns.SHARED, columns, set()
    if _holds_morpheme_glosses(corpus, layout):  # The column keeps what the user typed in it.
        columns["morpheme_glosses"] = columns.pop("gloss")
    return GlossColumns.APART, columns, layers


def _misc_has_glosses(corpus: SpooledCorpus, layout: SheetLayout) -> bool:
    key, column = f"{LAYERS['morpheme_glosses'].key}=", layout["columns"]["misc"]
    return any(key in cell_at(row, column) for each in corpus for row in each.source["rows"])


def _holds_morpheme_glosses(corpus: SpooledCorpus, layout: SheetLayout) -> bool:
    sheets = (word_values(sentence.source["rows"], layout)[0] for sentence in corpus)
    return most(
        "morphemes" in values and follows_morphemes(values["morphemes"], values["gloss"])
        for values in sheets
        if any(values["gloss"])
    )
