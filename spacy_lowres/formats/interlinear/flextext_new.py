"""Build a FieldWorks document from sentences: a selection, several files, or another format."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from ...core.progress import logger
from ...core.words import BLANK, is_punctuation
from ..losses import Losses
from ..morphemes import GAP, split_morphemes
from ..notes import note_of
from ..sentence import Sentence, key_and_value, misc_value, translation_language
from ..xml.files import add_element, check_xml_text, parse_xml
from .flextext import COMMENT_KEYS, EMPTY_PHRASES, ENGLISH

# The private-use code for a language that has none.
UNNAMED = "qaa"
_ITEM_TYPES = {key: kind for kind, key in COMMENT_KEYS.items()}
_KEY_WITH_LANGUAGE = re.compile(rf"({'|'.join(_ITEM_TYPES)})_([a-z]{{2,3}}(?:-\S+)?)")


class _NewText:
    """An `interlinear-text` that is being filled. `frame` has all of it but the phrases."""

    def __init__(self, root: Any, frame: str = "<interlinear-text/>") -> None:
        root.append(element := parse_xml(frame.encode(), "A text's title and languages"))
        self.element, self.size = element, 0
        self._paragraphs = self._child("paragraphs")
        self._paragraph: Any = None

    def _child(self, tag: str) -> Any:
        child = self.element.find(tag)
        return add_element(self.element, tag) if child is None else child

    def phrases(self, paragraph: int, attributes: dict[str, str]) -> Any:
        """Where the next phrase goes. With a negative number it gets a paragraph of its own."""
        if paragraph < 0 or paragraph != self._paragraph:
            add_element(add_element(self._paragraphs, "paragraph", **attributes), "phrases")
        self._paragraph = paragraph
        self.size += 1
        return self._paragraphs[-1][0]

    def name(self, title: str) -> None:
        if title and not any(item.text for item in self.element.iterfind("item[@type='title']")):
            self.element.insert(
                0, add_element(self.element, "item", title, type="title", lang=ENGLISH)
            )
            self.list_languages([{"lang": ENGLISH}])

    def list_languages(self, languages: Iterable[dict[str, str]]) -> None:
        listed = self._child("languages")
        for language in languages:
            if all(own.get("lang") != language.get("lang") for own in listed):
                add_element(listed, "language", **language)

    def forget_guids(self) -> None:
        """FieldWorks would offer to merge a part of a text into the whole, which has these."""
        for element in (self.element, *self._paragraphs):
            element.attrib.pop("guid", None)


def new_document(sentences: Iterable[Sentence], losses: Losses) -> tuple[Any, list[Any]]:
    """The root, and each sentence's phrase. The phrases of one source text stay together."""
    from lxml import etree

    root = etree.Element("document", version="2")
    texts: dict[tuple[str, int], tuple[_NewText, int]] = {}
    current, phrases = None, []
    assumed: set[str] = set()
    for number, sentence in enumerate(sentences, 1):
        source = sentence.source if sentence.format == "flextext" else {}
        if shared := source.get("text"):
            if (key := (sentence.path, shared["number"])) not in texts:
                texts[key] = _NewText(root, shared["frame"]), shared["size"]
            text, current = texts[key][0], None
        else:
            if current is None or sentence.has("document"):
                current = _NewText(root)
            text = current
        holder = text.phrases(*source.get("paragraph", (-1, {})))
        if source:
            holder.append(phrase := _copied_phrase(sentence))
            text.list_languages(source.get("languages", ()))
            losses.add(*{EMPTY_PHRASES}.intersection(sentence.unread))
        else:
            phrase = _new_phrase(holder, sentence, number)
            assumed |= _without_language(sentence)
            vernacular = {"lang": phrase[0].get("lang"), "vernacular": "true"}
            others = ({"lang": item.get("lang")} for item in phrase.iterchildren("item"))
            text.list_languages([vernacular, *others])
        text.name(sentence.value("document"))
        phrases.append(phrase)
    for text, size in texts.values():
        if text.size != size:
            text.forget_guids()
    if not phrases:
        _NewText(root)
    if assumed:
        logger.warning(
            "English was assumed for the %s, since FieldWorks needs a language and the source "
            'names none. If that is wrong, change their lang="%s" in the output.',
            " and ".join(sorted(assumed)),
            ENGLISH,
        )
    etree.cleanup_namespaces(root)
    return root, phrases


def _without_language(sentence: Sentence) -> set[str]:
    """Which of its texts in a language of analysis do not say what language that is."""
    keys = {key for key, value in map(key_and_value, sentence.comments) if value}
    found = {
        "glosses": sentence.has("gloss") or sentence.has("morpheme_glosses"),
        "notes": "note" in keys,
        "translations": "translation" in keys,
    }
    return {name for name, is_there in found.items() if is_there}


def _copied_phrase(sentence: Sentence) -> Any:
    phrase = parse_xml(sentence.source["phrase"].encode(), sentence.path)
    phrase.tag = "phrase"
    if (name := sentence.value("sent_id")) not in (BLANK, sentence.source.get("sent_id")):
        if (segnum := phrase.find("item[@type='segnum']")) is None:
            phrase.insert(0, segnum := add_element(phrase, "item", type="segnum", lang=ENGLISH))
        segnum.text = check_xml_text(name)
    return phrase


def _new_phrase(holder: Any, sentence: Sentence, number: int) -> Any:
    phrase, language = add_element(holder, "phrase"), sentence.source.get("lang", UNNAMED)
    add_element(phrase, "item", sentence.text(), type="txt", lang=language)
    add_element(
        phrase, "item", sentence.value("sent_id") or str(number), type="segnum", lang=ENGLISH
    )
    add_words(add_element(phrase, "words"), sentence, language)
    others = sentence.values("comments")
    for comment in sentence.comments:
        key, value = key_and_value(comment)
        if comment in others or (value and translation_language(key)):
            kind, language = _item_for(key)
            text = note_of(comment) if kind == "note" or not value else value
            add_element(phrase, "item", text, type=kind, lang=language)
        elif key == "translation" and value:
            add_element(phrase, "item", value, type="gls", lang=ENGLISH)
    return phrase


def _item_for(key: str) -> tuple[str, str]:
    """The type and language of the item that holds a comment."""
    match = _KEY_WITH_LANGUAGE.fullmatch(key)
    if not match or (match[1] == "text" and not translation_language(key)):
        return "note", ENGLISH
    return _ITEM_TYPES[match[1]], match[2]


def add_words(words: Any, sentence: Sentence, language: str) -> None:
    for form, misc in zip(sentence.forms, sentence.cells["misc"], strict=True):
        word = add_element(words, "word")
        add_element(
            word, "item", form, type="punct" if is_punctuation(form) else "txt", lang=language
        )
        if not misc:
            continue
        gloss, joined, glosses = (
            misc_value(misc, name) for name in ("gloss", "morphemes", "morpheme_glosses")
        )
        if joined or glosses:
            morphemes = add_element(word, "morphemes")
            for texts in _morphs(joined, glosses, gloss):
                morph = add_element(morphemes, "morph")
                for kind, text, own in zip(("txt", "gls"), texts, (language, ENGLISH), strict=True):
                    if text:
                        add_element(morph, "item", text, type=kind, lang=own)
        if gloss or glosses:  # An empty one says that the morphemes' glosses are not the word's.
            add_element(word, "item", gloss or None, type="gls", lang=ENGLISH)


def _morphs(joined: str, glosses: str, gloss: str) -> list[tuple[str, str]]:
    """Each morpheme and its gloss. The word's `gloss` serves if it has a part for each."""
    parts, boundaries = split_morphemes(joined)
    meanings, own_boundaries = split_morphemes(glosses or gloss)
    if own_boundaries != boundaries:
        if glosses:  # Nothing says which gloss is whose, so they stay together.
            return [(joined, glosses)]
        meanings = [BLANK] * len(parts)
    stem = _stem(parts, meanings)
    before, after = [BLANK, *boundaries], [*boundaries, BLANK]
    return [
        (
            BLANK if part == GAP else before[i] * (i > stem) + part + after[i] * (i < stem),
            BLANK if meaning == GAP else meaning,
        )
        for i, (part, meaning) in enumerate(zip(parts, meanings, strict=True))
    ]


def _stem(parts: Sequence[str], glosses: Sequence[str]) -> int:
    """FieldWorks puts the hyphens on the affixes, whose glosses are in capitals or have digits."""

    def likeness(i: int) -> tuple[bool, int]:
        head = glosses[i].partition(".")[0]
        return head[:1].isalpha() and not head.isupper(), len(parts[i])

    return max(range(len(parts)), key=likeness)
