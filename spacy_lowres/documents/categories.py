"""Which of a model's tags are words' own categories. FieldWorks must be given no others as such."""

from collections.abc import Iterable, Iterator

from spacy.language import Language
from spacy.tokens import Doc

from ..formats.interlinear.categories import own_categories
from .records import to_sentences
from .user_data import CELLS, OTHER_TAGS

_META_KEY = "lowres_categories"


def record_categories(nlp: Language, corpus: Iterable[Doc]) -> None:
    nlp.meta[_META_KEY] = own_categories(to_sentences(corpus))


def noting_other_tags(nlp: Language, docs: Iterable[Doc]) -> Iterator[Doc]:
    """Note on each Doc the tags that are not among the model's categories, if it has a list."""
    categories = set(nlp.meta.get(_META_KEY, ()))
    for doc in docs:
        if _META_KEY in nlp.meta:
            cells = doc.user_data.get(CELLS, {})
            tags = {tag for name in cells.keys() & {"upos", "xpos"} for tag in cells[name][0]}
            if others := sorted(filter(None, tags - categories)):
                doc.user_data[OTHER_TAGS] = others
        yield doc
