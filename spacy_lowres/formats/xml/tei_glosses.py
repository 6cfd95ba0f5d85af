"""Glosses, morphemes, translations and comments in TEI.

A <w> has no attribute for a gloss and may hold no <gloss>, so we write a <span> that points at it.
"""

from collections import defaultdict
from typing import Any

from ...core.layers import LAYERS, TIERS, Place
from ...core.words import BLANK
from ...glossing.tiers import UNKNOWN_GLOSS
from ..morphemes import GAP, is_change, join_morphemes, with_gaps
from ..sentence import Sentence, comments_of, key_and_value, misc_of, one_line, translation_language
from .files import add_element, append_in_line, check_xml_text, remove_from_group, text_of
from .tei_chunks import CHUNK_TYPE
from .tei_markup import ID, LANGUAGE, Ids, Unread, is_gloss, pointers, tag_beside, word_text
from .tei_units import SentenceUnit, TeiWord

# The layers that a <spanGrp> holds. Its `type` is the layer's name. Spacing is in `join`.
SPAN_LAYERS = tuple(
    name for name, layer in LAYERS.items() if layer.place is Place.MISC_ITEM and name != "spacing"
)
# The <span> of each of a word's layers, by the word's id.
Spans = dict[str, dict[str, Any]]


def read_spans(root: Any, unread: Unread) -> Spans:
    values: Spans = defaultdict(dict)
    for group in root.iter("{*}spanGrp"):
        for span in group.iterchildren("{*}span"):
            ends = set(pointers(" ".join(span.get(key, BLANK) for key in ("target", "from", "to"))))
            if group.get("type") in SPAN_LAYERS and len(ends) == 1:
                values[ends.pop()][group.get("type")] = span
            elif group.get("type") != CHUNK_TYPE or not span.get("from"):
                unread["other analyses"] = None
    return values


def _gloss(element: Any) -> str:
    return element.get("gloss") or next(map(text_of, filter(is_gloss, element)), BLANK)


def _read_values(word: TeiWord, spans: Spans) -> dict[str, str]:
    """A word's items of MISC by layer. A span, even an empty one, overrides what is in the word."""
    values: dict[str, str] = {}
    for element in word.elements[:1]:
        if len(element) or element.get("gloss"):
            values = {"gloss": _gloss(element)} | _read_morphemes(element)
        values |= {name: text_of(span) for name, span in spans.get(element.get(ID), {}).items()}
    return values


def read_misc(word: TeiWord, spans: Spans) -> str:
    """A word's MISC cell, without its spacing."""
    values = _read_values(word, spans)
    others = values.pop("misc", BLANK)
    for name in [name for name, value in values.items() if UNKNOWN_GLOSS in value]:
        # An empty item for the morphemes' glosses shows that the other gloss is the word's own.
        values[name] = with_gaps(values[name]) or GAP * (name == "morpheme_glosses")
    return "|".join(filter(None, [misc_of(values), others])) if values else others


def _read_morphemes(element: Any) -> dict[str, str]:
    """A word's morphemes and their glosses. Letters in no <m>, often the stem, count as one."""
    morphemes = element.findall("{*}m")
    if not morphemes:
        return {}
    forms = [element.text]
    for child in element:
        if child in morphemes:
            forms.append(child.get("baseForm") or word_text(child, {}))
        forms.append(child.tail)
    return {
        "morphemes": join_morphemes(one_line(form or BLANK) for form in forms),
        "morpheme_glosses": join_morphemes(map(_gloss, morphemes)),
    }


def read_notes(unit: SentenceUnit) -> list[str]:
    comments = []
    for note in unit.notes:
        if note.get("type") != "comment":
            code = next(filter(None, (e.get(LANGUAGE) for e in note.iter("{*}*"))), None)
            key = f"text_{code}" if code else "translation"
            comments += comments_of({key: text_of(note)})
        elif text := text_of(note):
            comments.append(f"# {text}")
    return comments


def write_glosses(
    unit: SentenceUnit, sentence: Sentence, ids: Ids, spans: Spans, *, is_new: bool
) -> None:
    """Write the tiers that differ from the document's. They are keyed as they are in MISC.

    is_new: whether the sentence was just built, so that its words may still be cut into <m>s.
    """
    words = unit.words
    read = [_read_values(word, spans) for word in words]
    if not any(read) and not any(sentence.cells["misc"]):
        return
    for layer in SPAN_LAYERS if is_new else TIERS:
        group = None
        cells = sentence.values(layer) if layer == "misc" else sentence.misc_items(layer)
        for word, old, value in zip(words, read, cells, strict=True):
            if not is_change(old.get(layer, BLANK), value):
                continue
            element = word.element()
            if (span := spans.get(element.get(ID), {}).get(layer)) is not None:
                span[:], span.text = [], check_xml_text(value) or None
                if not value and not _read_values(word, {}).get(layer):
                    remove_from_group(span)
            elif layer == "gloss" and element.get("gloss") and value:
                element.set("gloss", check_xml_text(value))
            elif not (is_new and layer == "morphemes" and _add_morphemes(element, value)):
                if group is None:
                    tag = tag_beside(unit.element, "spanGrp")
                    append_in_line(unit.element, group := element.makeelement(tag, type=layer))
                add_element(group, tag_beside(group, "span"), value, target=ids.pointer_to(element))


def _add_morphemes(element: Any, morphemes: str) -> bool:
    """Cut a <w> into <m>s if the morphemes spell it, and return whether they do."""
    forms = morphemes.split("-")
    fits = BLANK.join(forms) == element.text and join_morphemes(forms) == morphemes
    if not fits or " " in morphemes or element.tag != tag_beside(element, "w"):
        return False
    element.text = None
    for form in forms:
        add_element(element, tag_beside(element, "m"), form)
    return True


def add_notes(element: Any, sentence: Sentence) -> None:
    """Give a new <s> its translations and other comments."""
    tag, others = tag_beside(element, "note"), set(sentence.values("comments"))
    for comment in sentence.comments:
        key, value = key_and_value(comment)
        if (code := translation_language(key)) or key == "translation":
            language = {LANGUAGE: code} if code else {}
            add_element(element, tag, value, type="translation", **language)
        elif comment in others:
            add_element(element, tag, comment.removeprefix("#").strip(), type="comment")
