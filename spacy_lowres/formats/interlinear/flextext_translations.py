"""A phrase's translations and notes as comments, and changed translations back in the phrase."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import zip_longest
from typing import Any

from ...core.words import BLANK
from ..notes import note_comments
from ..sentence import comments_of, key_and_value, translation_language
from ..xml.files import append_in_line, check_xml_text, text_of
from .flextext_items import InterlinearText
from .flextext_patching import remove_element

# The comment key for each type of phrase item. The item's language is added, as in `text_en`.
COMMENT_KEYS = {"gls": "text", "lit": "literal", "note": "note"}


def phrase_comments(phrase: Any, text: InterlinearText) -> list[str]:
    """A phrase's translations and notes as comments, with the main translation first."""
    items = [item for item in phrase.iterchildren("item") if item.get("type") in COMMENT_KEYS]
    items.sort(key=lambda item: (item.get("type") != "gls", not text.is_read("phrase", item)))
    has_main = bool(text.items("phrase", phrase).get("gls"))
    comments = []
    for item in items:
        key, language = COMMENT_KEYS[item.get("type")], item.get("lang")
        # Under `text_`, another language would stand in for the missing main one.
        if key == "text" and not (language and has_main):
            key = "translation"
        key += f"_{language}" if language else BLANK
        if item.get("type") == "note":
            comments += note_comments(text_of(item), key)
        else:
            comments += comments_of({key: text_of(item)})
    return comments


def update_translations(
    phrase: Any, text: InterlinearText, comments: Iterable[str], main_language: str
) -> None:
    """Change, add or remove the phrase's translations in which the comments differ from it."""
    old, new = (
        _by_language(each, main_language) for each in (phrase_comments(phrase, text), comments)
    )
    for language in dict.fromkeys([*old, *new]):
        gone = [
            item
            for item in phrase.iterfind("item[@type='gls']")
            if item.get("lang", main_language) == language
            and text_of(item) in {BLANK, *old[language]}.difference(new[language])
        ]
        # An empty item is filled only if no other is to be replaced.
        gone.sort(key=lambda item: not text_of(item))
        added = [each for each in new[language] if each not in old[language]]
        for item, translation in zip_longest(gone, added):
            if item is None:
                append_in_line(
                    phrase, item := phrase.makeelement("item", type="gls", lang=language)
                )
            if translation:
                item[:], item.text = [], check_xml_text(translation)
            elif text_of(item):
                remove_element(item)


def _by_language(comments: Iterable[str], main_language: str) -> defaultdict[str, list[str]]:
    found = defaultdict(list)
    for key, value in map(key_and_value, comments):
        language = main_language if key == "translation" else translation_language(key)
        if language and value:
            found[language].append(value)
    return found
