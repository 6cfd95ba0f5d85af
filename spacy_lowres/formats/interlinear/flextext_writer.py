"""Write FieldWorks interlinear XML, by patching the file that was read or building a new one."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

from ...core.layers import TIERS
from ...core.progress import logger
from ...core.words import BLANK, is_punctuation
from ..losses import Losses
from ..morphemes import fill_gaps, with_gaps
from ..notes import note_of
from ..original_files import original_bytes, original_xml
from ..sentence import Sentence, key_and_value, translation_language
from ..spooled_corpus import check_same_words, spool_corpus
from ..xml.files import add_element, check_xml_text, parse_xml, text_of, xml_bytes
from .categories import NON_CATEGORIES
from .flextext_items import InterlinearText, tag_of, texts_of, words_of
from .flextext_languages import (
    ENGLISH,
    TRANSLATION_LINE,
    UNNAMED_LANGUAGE,
    languages_to_write,
    settle_languages,
)
from .flextext_patching import WordUpdate, update_words
from .flextext_reader import EMPTY_PHRASES
from .flextext_translations import COMMENT_KEYS, update_translations

_ITEM_TYPES = {key: kind for kind, key in COMMENT_KEYS.items()}
_KEY_WITH_LANGUAGE = re.compile(rf"({'|'.join(_ITEM_TYPES)})_([a-z]{{2,3}}(?:-\S+)?)")


def write_flextext(sentences: Iterable[Sentence], path: Path, losses: Losses) -> None:
    from lxml import etree

    with spool_corpus(sentences, losses) as corpus:
        original = original_xml(corpus, "flextext")
        as_read = None if original is None else xml_bytes(original)
        root, phrases = _new_document(corpus, losses) if original is None else (original, [])
        texts = list(map(InterlinearText, texts_of(root)))
        text_by_phrase = {phrase: text for text in texts for phrase in text.phrases}
        if original is not None:
            phrases = _phrases_read(texts, corpus)
        settle_languages(texts, {})
        # The user may have chosen others, and a selection may favour others than its whole text.
        for sentence, phrase in zip(corpus, phrases, strict=True):
            if sentence.format == "flextext":
                lines = sentence.source.get("text", {}).get("lines", ())
                codes = {(level, kind): code for level, kind, code in lines}
                text_by_phrase[phrase].languages |= codes
        languages = languages_to_write(texts)
        updates: list[WordUpdate] = []
        for sentence, phrase in zip(corpus, phrases, strict=True):
            text = text_by_phrase[phrase]
            updates += _updates(sentence, corpus.tags(sentence), phrase, text)
            # A Doc from an earlier release may lack translations that its phrase has.
            if sentence.format == "flextext" and "tiers_read" in sentence.source:
                language = languages[text][TRANSLATION_LINE]
                update_translations(phrase, text, sentence.comments, language)
        update_words(updates, languages, losses)
        if original is None:
            etree.indent(root)
        content = xml_bytes(root)
        path.write_bytes((content == as_read and original_bytes(corpus, "flextext")) or content)


def _updates(
    sentence: Sentence, tags: list[str], phrase: Any, text: InterlinearText
) -> Iterator[WordUpdate]:
    tiers = {name: list(map(with_gaps, sentence.values(name))) for name in TIERS}
    if not (words := words_of(phrase)):
        if not any(tags) and not any(map(any, tiers.values())):
            return
        words = _add_missing_words(phrase, sentence, text)
    tiers_read = TIERS
    if sentence.format == "flextext":
        check_same_words(sentence, _forms_as_read(words, sentence, text))
        tiers_read = sentence.source.get("tiers_read", ())
    non_categories = set(map(tuple, sentence.source.get(NON_CATEGORIES, ())))
    for i, word in enumerate(words):
        old = text.analysis(word)
        # What the sentence was never given of the file's analysis must not be erased.
        new = {
            name: cells[i] if name in tiers_read else fill_gaps(old[name], cells[i])
            for name, cells in tiers.items()
        }
        tag_as_read = tag_of(old, has_categories="morpheme_tags" in tiers_read)
        yield WordUpdate(
            word, text, old, new, tags[i], tag_as_read, (i, tags[i]) not in non_categories
        )


def _phrases_read(texts: Sequence[InterlinearText], sentences: Iterable[Sentence]) -> list[Any]:
    """Each sentence's phrase in the file that it was read from."""
    phrases = [phrase for text in texts for phrase in text.sentences()]
    # A DocBin of format 1 has no `has_words`, and counted only the phrases that have words.
    with_words = list(filter(words_of, phrases))
    return [
        (phrases if "has_words" in each.source else with_words)[each.source["place"]]
        for each in sentences
    ]


def _forms_as_read(words: Sequence[Any], sentence: Sentence, text: InterlinearText) -> list[str]:
    """The words as the sentence spells them, in whichever writing system it was read."""
    return [
        form if form in map(text_of, word.iterchildren("item")) else text.form(word)
        for word, form in zip_longest(words, sentence.forms[: len(words)])
    ]


def _add_missing_words(phrase: Any, sentence: Sentence, text: InterlinearText) -> list[Any]:
    """Add words to a phrase that has only its running text, and return them."""
    baseline = text.baseline(phrase)
    item = next(item for item in phrase.iterchildren("item") if text_of(item) == baseline)
    if (words := phrase.find("words")) is None:
        item.addnext(words := add_element(phrase, "words"))
    _add_words(words, sentence, item.get("lang", UNNAMED_LANGUAGE))
    return words_of(phrase)


def _add_item(parent: Any, kind: str, text: str | None, language: str = ENGLISH) -> Any:
    return add_element(parent, "item", text, type=kind, lang=language)


class _NewText:
    """An <interlinear-text> that is being filled. `frame` is its XML without the phrases."""

    def __init__(self, root: Any, frame: str = "<interlinear-text/>") -> None:
        root.append(element := parse_xml(frame.encode(), "A text's title and languages"))
        self.element, self.size = element, 0
        self._paragraphs = self._child("paragraphs")
        self._paragraph: Any = None

    def _child(self, tag: str) -> Any:
        child = self.element.find(tag)
        return add_element(self.element, tag) if child is None else child

    def place_for_phrase(self, paragraph: int, attributes: dict[str, str]) -> Any:
        """The <phrases> for the next phrase. A negative `paragraph` always starts a new one."""
        if paragraph < 0 or paragraph != self._paragraph:
            add_element(add_element(self._paragraphs, "paragraph", **attributes), "phrases")
        self._paragraph = paragraph
        self.size += 1
        return self._paragraphs[-1][0]

    def add_title(self, title: str) -> None:
        if title and not any(item.text for item in self.element.iterfind("item[@type='title']")):
            self.element.insert(0, _add_item(self.element, "title", title))
            self.list_languages([{"lang": ENGLISH}])

    def list_languages(self, languages: Iterable[dict[str, str]]) -> None:
        listed = self._child("languages")
        for language in languages:
            if all(other.get("lang") != language.get("lang") for other in listed):
                add_element(listed, "language", **language)

    def forget_guids(self) -> None:
        """Keep FieldWorks from offering to merge a part of a text into the whole text."""
        for element in (self.element, *self._paragraphs):
            element.attrib.pop("guid", None)


def _new_document(sentences: Iterable[Sentence], losses: Losses) -> tuple[Any, list[Any]]:
    """Build a document for a selection of sentences, several files, or another format.

    Return the root and each sentence's phrase. The phrases of one source text stay together.
    """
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
        elif current is None or sentence.has("document"):
            text = current = _NewText(root)
        else:
            text = current
        holder = text.place_for_phrase(*source.get("paragraph", (-1, {})))
        if source:
            holder.append(phrase := _copied_phrase(sentence))
            text.list_languages(source.get("languages", ()))
            losses.add(*{EMPTY_PHRASES}.intersection(sentence.unread))
        else:
            phrase = _new_phrase(holder, sentence, number)
            assumed |= _layers_without_language(sentence)
            vernacular = {"lang": phrase[0].get("lang"), "vernacular": "true"}
            others = ({"lang": item.get("lang")} for item in phrase.iterchildren("item"))
            text.list_languages([vernacular, *others])
        text.add_title(sentence.value("document"))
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


def _layers_without_language(sentence: Sentence) -> set[str]:
    """Name the sentence's glosses, notes and translations that do not state their language."""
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
            phrase.insert(0, segnum := _add_item(phrase, "segnum", None))
        segnum.text = check_xml_text(name)
    return phrase


def _new_phrase(holder: Any, sentence: Sentence, number: int) -> Any:
    phrase, language = add_element(holder, "phrase"), sentence.source.get("lang", UNNAMED_LANGUAGE)
    _add_item(phrase, "txt", sentence.text(), language)
    _add_item(phrase, "segnum", sentence.value("sent_id") or str(number))
    _add_words(add_element(phrase, "words"), sentence, language)
    others = sentence.values("comments")
    for comment in sentence.comments:
        key, value = key_and_value(comment)
        if comment in others or (value and translation_language(key)):
            kind, language = _item_for_comment(key)
            text = note_of(comment) if kind == "note" or not value else value
            _add_item(phrase, kind, text, language)
        elif key == "translation" and value:
            _add_item(phrase, "gls", value)
    return phrase


def _item_for_comment(key: str) -> tuple[str, str]:
    """The type and language of the item that holds a comment."""
    match = _KEY_WITH_LANGUAGE.fullmatch(key)
    if not match or (match[1] == "text" and not translation_language(key)):
        return "note", ENGLISH
    return _ITEM_TYPES[match[1]], match[2]


def _add_words(words: Any, sentence: Sentence, language: str) -> None:
    for form in sentence.forms:
        kind = "punct" if is_punctuation(form) else "txt"
        _add_item(add_element(words, "word"), kind, form, language)
