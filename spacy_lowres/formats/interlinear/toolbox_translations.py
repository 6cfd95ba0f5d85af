"""Write a sentence's changed translation into its Toolbox record."""

from collections.abc import Mapping

from ...core.words import BLANK
from ..notes import note_comments
from ..sentence import Sentence, key_and_value, one_line, translation_language
from .toolbox_reader import MARKERS, own_fields
from .toolbox_record import ALIGNED_ROLES, ToolboxField, fields_of


def with_translation_patched(
    lines: list[str], sentence: Sentence, markers: Mapping[str, str]
) -> list[str]:
    """The record's lines with the sentence's translation. A cleared one keeps its bare marker."""
    fields = own_fields(fields_of(list(enumerate(lines))), markers)
    old = [field for field in fields if field.marker == markers["translation"]]
    old_text = one_line(" ".join(field.text for field in old))
    pairs = list(map(key_and_value, sentence.comments))
    new = next((value for key, value in pairs if key == "translation"), BLANK)
    if not old_text and (note := _translating_note(fields, markers)):
        # The translation was read from this note, so that is where it has changed.
        key, old_text = key_and_value(note.text)
        new = next((value for other, value in pairs if other == key), BLANK)
        texts = {note: new and f"# {key} = {new}"}
    else:
        texts = dict.fromkeys(old, BLANK) | dict.fromkeys(old[:1], new)
    if new == one_line(old_text):
        return lines
    patched = list(lines)
    for field, text in reversed(texts.items()):
        patched[field.start : field.end] = [f"\\{field.marker} {text}".rstrip()]
    if not texts:
        tiers = {markers.get(role) for role in ("word", "whole", *ALIGNED_ROLES)}
        last = max(field.end for field in fields if field.marker in tiers)
        # Fields of unknown markers right below may be tiers too, which stay with their words.
        free = {markers.get("note"), *MARKERS["translation"]}
        for field in fields:
            if field.start == last and field.marker not in free:
                last = field.end
        patched.insert(last, f"\\{markers['translation']} {new}")
    return patched


def _translating_note(
    fields: list[ToolboxField], markers: Mapping[str, str]
) -> ToolboxField | None:
    """The first note that is a translation in a comment's form, such as `# text_en = Rain.`"""
    for field in (field for field in fields if field.marker == markers.get("note")):
        for key, _ in map(key_and_value, note_comments(field.text)):
            if key == "translation" or translation_language(key):
                return field
    return None
