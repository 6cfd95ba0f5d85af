"""The roles that a sheet's columns can have, and the headers that people give them."""

import re
import unicodedata
from functools import lru_cache

from ...core.layers import LAYERS, PREDICTED_COLUMNS, Place
from ..digests import SOURCE_DIGEST
from ..morphemes import NAMES_OWN_GLOSSES
from ..sentence import Sentence

# The layers that get a column with a cell per word. Spacing stays in `misc`, as in CoNLL-U.
WORD_LAYERS = tuple(
    name
    for name, layer in LAYERS.items()
    if layer.place in (Place.COLUMN, Place.MISC_ITEM) and name != "spacing"
)
MISC_LAYERS = tuple(n for n in WORD_LAYERS if LAYERS[n].place is Place.MISC_ITEM and LAYERS[n].key)
# `sent_id` is left out, because the `sentence` column holds it.
_SENTENCE_LAYERS = tuple(
    name for name, layer in LAYERS.items() if layer.place is Place.COMMENT and name != "sent_id"
)
# `tag` is UPOS or XPOS, and `morph` is features or morphemes.
ROLES = ("sentence", "id", "word", "tag", *WORD_LAYERS, "morph", *_SENTENCE_LAYERS, SOURCE_DIGEST)
# The order of a new sheet: what is to be corrected, with the translation beside it, then the rest.
_IN_VIEW = (
    *("sentence", "id", "word", "tag", *PREDICTED_COLUMNS),
    *("morphemes", "morpheme_glosses", "gloss", "morpheme_tags", "translation"),
)
COLUMN_ORDER = tuple(dict.fromkeys((*_IN_VIEW, *ROLES)))

# These headers always mean word numbers, whereas `id` or `no` may also count sentences or rows.
WORD_NUMBER_HEADERS = ("wordid", "tokenid", "wordno", "tokenno", "wordnumber")
# Headers of a column that may name the texts, but may also hold each sentence's own text.
TEXT_NAME_HEADERS = (
    *("text", "textname", "textno", "texttitle", "title", "story", "storyid", "storyname"),
    *("file", "filename", "fileid", "recording", "session", "chapter"),
)
# These always mean a word's own gloss, whereas a `gloss` column may hold its morphemes'.
WORD_GLOSS_HEADERS = ("wordgloss", "wordglosses")
# Each role's headers other than its own name, spelled as `header_key` spells them.
_USUAL_HEADERS = {
    "sentence": "sent sentid sentenceid sentno sentenceno sentnum sentencenum sentencenumber "
    "sentencenr sid ref",
    "id": "no nr number index position " + " ".join(WORD_NUMBER_HEADERS),
    "word": "words form forms token tokens wordform",
    "tag": "tags pos postag partofspeech wordclass",
    "upos": "upostag cpos cpostag",
    "xpos": "xpostag",
    "feats": "features",
    "deprel": "dep relation",
    "chunk": "chunks chunktag",
    "gloss": "glosses " + " ".join(WORD_GLOSS_HEADERS),
    "morphemes": "morpheme mseg segmentation morphemebreak morphemebreaks",
    "morpheme_glosses": "morphemegloss morphemesglosses mgloss",
    "morpheme_tags": "morphemetag morphemestags morphemepos mtag",
    "morpheme_entries": "morphemeentry mentry",
    "morph": "morphs morphology",
    "translation": "freetranslation",
    "document": "doc docid documentid newdoc newdocid textid",
    "comments": "comment",
}
# `translation (en)`, or `text_en` as in UD treebanks, unless that is `text_id` or the like.
_TRANSLATION = re.compile(
    r"(?:free )?translation[ _]?\(([a-z]{2,3})(-\S+)?\)"
    r"|(?:translation[ _]|text_(?!id|n[or]))([a-z]{2})",
    re.IGNORECASE,
)


def _normalized(header: str) -> str:
    return unicodedata.normalize("NFKC", header).strip()


def header_key(header: str) -> str:
    return re.sub(r"[\W_]", "", _normalized(header).casefold())


_ROLE_OF = {
    header: role
    for role in ROLES
    for header in (header_key(role), *_USUAL_HEADERS.get(role, "").split())
}


@lru_cache(1 << 14)
def role_of(header: str) -> str | None:
    if _TRANSLATION.fullmatch(_normalized(header)):
        return "translation"
    return _ROLE_OF.get(header_key(header))


def layers_in(sentence: Sentence) -> set[str]:
    """The layers that a sentence's sheet has a column for, so that a blank there is meant.

    A `misc` or `morph` column may hold several layers. It counts only for those that it is seen to
    hold, since the column of any other may have been deleted.
    """
    layout = sentence.source["layout"]
    roles = set(layout["columns"])
    layers = (roles & LAYERS.keys()) | set(filter(sentence.has, MISC_LAYERS))
    if "tag" in roles:
        layers |= {"upos", "xpos"}
    if "gloss" in roles and not sentence.source[NAMES_OWN_GLOSSES]:
        layers.add("morpheme_glosses")
    if "misc" in roles:
        layers.add("spacing")
    if "morph" in roles and (layout.get("morph_takes_feats") or sentence.has("feats")):
        layers.add("feats")
    return layers


def translation_key(header: str) -> str:
    """The key of the comment that holds the translations under a header."""
    if not (match := _TRANSLATION.fullmatch(_normalized(header))):
        return "translation"
    return f"text_{(match[1] or match[3]).lower()}{match[2] or ''}"


def translation_header(key: str) -> str:
    return key if key == "translation" else f"translation ({key.removeprefix('text_')})"
