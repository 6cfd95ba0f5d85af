"""The one table of annotation layers.

A format declares which rows it can hold. What is read onto a Doc, marked, scored, given a column
in a sheet or named as left out all follows from those two, so a new layer is one row here.
"""

from enum import Enum, auto
from typing import Any, NamedTuple


class Place(Enum):
    """Where a sentence keeps a layer, which is where CoNLL-U does."""

    COLUMN = auto()  # A cell for each word.
    MISC_ITEM = auto()  # `key=value` in each word's MISC cell.
    COMMENT = auto()  # `# key = value` above the sentence.
    ROWS = auto()  # Lines of their own among the words.


class Layer(NamedTuple):
    """One kind of annotation: where it is kept, and how it is named and scored.

    title: what messages call it.
    column: its column in CoNLL-U, counted from 0.
    key: its name in MISC or in a comment. The row with none takes all that no other row names.
    attribute, extension: the token attribute or extension that shows it on a Doc. A layer with
        neither stays in the Doc's record.
    is_predicted: whether a model can fill it, so that it has probabilities and marks.
    has_labels: whether its values come from a closed set, in which `check` looks for slips.
    score, score_title: the key and the heading of its score.
    """

    name: str
    title: str
    place: Place = Place.COLUMN
    column: int | None = None
    key: str | None = None
    attribute: str | None = None
    extension: str | None = None
    is_predicted: bool = False
    has_labels: bool = False
    score: str | None = None
    score_title: str | None = None


def _predicted(name: str, title: str, score: str, score_title: str, **others: Any) -> Layer:
    others.setdefault("has_labels", True)
    return Layer(name, title, is_predicted=True, score=score, score_title=score_title, **others)


def _tier(name: str, title: str, key: str, extension: str, score: str, score_title: str) -> Layer:
    """A line of interlinear text. The morphemes' glosses and tags have labels among them."""
    where = {"place": Place.MISC_ITEM, "key": key, "extension": f"lowres_{extension}"}
    return _predicted(
        name, title, score, score_title, has_labels=name.startswith("morpheme_"), **where
    )


LAYERS = {
    layer.name: layer
    for layer in (
        _predicted(
            "lemma", "lemmas", "lemma_acc", "Lemma", has_labels=False, column=2, attribute="LEMMA"
        ),
        _predicted("upos", "UPOS tags", "pos_acc", "UPOS", column=3, attribute="POS"),
        _predicted("xpos", "XPOS tags", "tag_acc", "XPOS", column=4, attribute="TAG"),
        _predicted("feats", "features", "morph_acc", "FEATS", column=5, attribute="MORPH"),
        _predicted("head", "trees", "dep_uas", "UAS", has_labels=False, column=6, attribute="HEAD"),
        _predicted("deprel", "dependency labels", "dep_las", "LAS", column=7, attribute="DEP"),
        # BIO labels. A Doc shows them as spans, and CoNLL-U has them in MISC.
        _predicted("chunk", "chunks", "chunk_acc", "Chunk labels", key="Chunk"),
        Layer("deps", "enhanced dependencies (DEPS)", column=8),
        _tier("gloss", "glosses", "Gloss", "word_gloss", "word_gloss_acc", "Word gloss"),
        _tier("morphemes", "morphemes", "MSeg", "morphemes", "morphemes_acc", "Morphemes"),
        _tier("morpheme_glosses", "morphemes' glosses", "MGloss", "gloss", "gloss_acc", "Gloss"),
        _tier(
            "morpheme_tags",
            "morphemes' tags",
            "MTag",
            "morpheme_tags",
            "morpheme_tags_acc",
            "Morpheme tags",
        ),
        Layer(
            "morpheme_entries",
            "morphemes' lexicon entries",
            Place.MISC_ITEM,
            key="MEntry",
            extension="lowres_morpheme_entries",
        ),
        Layer("spacing", "spacing", Place.MISC_ITEM, key="SpaceAfter"),
        Layer("misc", "other MISC items", Place.MISC_ITEM, column=9),
        Layer("multiwords", "multiword tokens", Place.ROWS),
        Layer("empty_nodes", "empty nodes", Place.ROWS),
        Layer("document", "the boundaries and names of texts", Place.COMMENT, key="newdoc id"),
        Layer("sent_id", "sentence ids", Place.COMMENT, key="sent_id"),
        Layer("translation", "translations", Place.COMMENT, key="translation"),
        Layer("comments", "comments", Place.COMMENT),
    )
}
PREDICTED = tuple(name for name, layer in LAYERS.items() if layer.is_predicted)
TIERS = tuple(name for name, layer in LAYERS.items() if layer.extension)
# The predicted layers that have a column of their own in a file with a word a line.
PREDICTED_COLUMNS = tuple(name for name in PREDICTED if name not in TIERS)
