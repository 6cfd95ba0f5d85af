"""Read a dictionary in LIFT, the XML that FieldWorks, WeSay and Lexique Pro export."""

import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...core.errors import LowresError
from ...core.words import BLANK, has_alphanumeric
from ...glossing.tiers import MARKS, as_bare_part, as_one_part
from ...tagging.lexicon import Sense
from ..interlinear.flextext_morphs import MORPH_TYPES
from ..original_files import read_document
from ..xml.files import parse_xml, text_of

# What FieldWorks puts before a stem that cannot stand alone.
_BOUND_STEM = "*"


def read_lift(path: Path) -> list[Sense]:
    """Return a `Sense` for each sense of each entry, with each of its forms and allomorphs."""
    root = parse_xml(read_document(path), str(path))
    if root.tag != "lift":
        raise LowresError(f"{path} is not a LIFT dictionary: it starts with <{root.tag}>.")
    entries = [entry for entry in root.iterchildren("entry") if not entry.get("dateDeleted")]
    by_id = {entry.get("id"): entry for entry in entries}
    return [sense for entry in entries for sense in _senses(entry, by_id)]


def _senses(entry: Any, by_id: dict[str, Any]) -> Iterator[Sense]:
    # A variant form has no senses of its own, and points to its main entry.
    links = entry.iterfind("relation[@type='_component-lexeme']")
    mains = [by_id[link.get("ref")] for link in links if link.get("ref") in by_id]
    main = mains[0] if len(mains) == 1 and entry.find("sense") is None else entry
    headword = _texts(main, "lexical-unit/form") | _texts(main, "citation/form")
    meanings = [(_glosses(sense), _category(sense)) for sense in main.iter("sense", "subsense")]
    for owner in (entry, *entry.iterchildren("variant")):
        kind = _morph_type(owner) or _morph_type(entry)
        for language, form in _texts(
            owner, "lexical-unit/form" if owner is entry else "form"
        ).items():
            citation, homograph = headword.get(language, form), main.get("order", BLANK)
            for glosses, category in meanings or [({}, BLANK)]:
                yield Sense(
                    as_bare_part(form.lstrip(_BOUND_STEM)),
                    glosses,
                    category,
                    _with_marks(citation, _morph_type(main)),
                    homograph,
                    kind,
                )


def _with_marks(citation: str, kind: str) -> str:
    """FieldWorks matches a citation form with the marks of its type, which a file may leave out."""
    before, after = MORPH_TYPES.get(kind, (BLANK, BLANK))
    is_bare = citation == citation.strip(MARKS + _BOUND_STEM)
    return before + citation + after if is_bare else citation


def _texts(element: Any, path: str) -> dict[str, str]:
    """The first text in each writing system."""
    texts: dict[str, str] = {}
    for form in element.iterfind(path):
        if (text := form.find("text")) is not None and text_of(text):
            texts.setdefault(form.get("lang", BLANK), unicodedata.normalize("NFC", text_of(text)))
    return texts


def _glosses(sense: Any) -> dict[str, str]:
    """People type `?` for a gloss that they do not know yet."""
    return {
        code: as_one_part(text)
        for code, text in _texts(sense, "gloss").items()
        if has_alphanumeric(text)
    }


def _category(sense: Any) -> str:
    found = sense.find("grammatical-info")
    return BLANK if found is None else found.get("value", BLANK)


def _morph_type(element: Any) -> str:
    found = element.find("trait[@name='morph-type']")
    return BLANK if found is None else found.get("value", BLANK)
