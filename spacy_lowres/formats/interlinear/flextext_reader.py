"""Read FieldWorks interlinear XML: a phrase is a sentence."""

from collections.abc import Iterator
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from ...core.errors import LowresError
from ...core.layers import TIERS
from ...core.read_options import ReadOptions
from ...core.words import BLANK
from ...tagging.tag_columns import are_mostly_upos
from ..faults import Parsed, parse_each
from ..morphemes import NAMES_OWN_GLOSSES
from ..original_files import read_document, record_origin
from ..sentence import NO_SPACE_AFTER, Sentence, comments_of, sentence_id, text_start
from ..tag_cells import tagged_sentence
from ..touching_punctuation import split_text, touches_next
from ..xml.files import parse_xml, text_of
from .categories import CategoryCount
from .flextext_items import InterlinearText, guesses, morphs_of, tag_of, texts_of, words_of
from .flextext_languages import Languages, chosen_languages, settle_languages
from .flextext_translations import COMMENT_KEYS, phrase_comments

EMPTY_PHRASES = "phrases that have no text"

# For each level, the types of item that are read, and the level's name in messages.
_TYPES_READ = {
    "text": {"title"},
    "phrase": {"txt", "segnum"},
    "word": {"txt", "punct", "gls", "pos"},
    "morph": {"txt", "cf", "hn", "gls", "msa"},
}
_OWNERS = {"text": "texts'", "phrase": "phrases'", "word": "words'", "morph": "morphemes'"}
_UNREAD_ATTRIBUTES = {
    "begin-time-offset": "times",
    "end-time-offset": "times",
    "media-file": "media files",
    "speaker": "speakers",
    "guid": "FieldWorks' guids",
}


class _Phrase(NamedTuple):
    """A phrase, with what its sentence takes from the text and the paragraph around it."""

    element: Any
    text: InterlinearText
    analyses: list[dict[str, str]]
    id: str
    comments: list[str]
    source: dict[str, Any]
    unread: list[str]


def read_flextext(path: Path, reading: ReadOptions) -> Iterator[Parsed]:
    content, encoding = read_document(path), reading.get("encoding")
    root = parse_xml(content, str(path), encoding)
    chosen = chosen_languages(path, root, reading.get("writing_systems"))
    if not (phrases := list(_phrases(root, chosen))):
        raise LowresError(f"{path} has no phrase with text. Export it as FLEx Interlinear.")
    analyses = [analysis for phrase in phrases for analysis in phrase.analyses]
    has_categories = any(analysis["pos"] for analysis in analyses)
    upos = are_mostly_upos(tag_of(analysis, has_categories=has_categories) for analysis in analyses)
    parse = partial(_parse_sentence, upos=upos, has_categories=has_categories)
    parsed = list(parse_each(path, phrases, parse, lambda phrase: phrase.id))
    categories = CategoryCount()
    for sentence in (each for each in parsed if isinstance(each, Sentence)):
        categories.add(sentence)
    categories.warn(path, "To join the morphemes' tags instead, export it without that line.")
    return iter(record_origin(parsed, content, encoding=encoding))


def _phrases(root: Any, chosen: Languages) -> Iterator[_Phrase]:
    ids: set[str] = set()
    settle_languages(texts := list(map(InterlinearText, texts_of(root))), chosen)
    for number, text in enumerate(texts, 1):
        elements, title = text.sentences(), text.items("text", text.element).get("title", BLANK)
        shared = {"number": number, "size": len(elements), "frame": _without_phrases(text.element)}
        shared["lines"] = [[*line, language] for line, language in text.languages.items()]
        unread = list(_unread_content("text", text.element, text))
        unread += ["media files"] * (text.element.find("media-files/media") is not None)
        unread += [EMPTY_PHRASES] * (len(elements) < len(text.phrases))
        comments = text_start(title) if title.strip() or number > 1 else []
        paragraphs = {paragraph: i for i, paragraph in enumerate(text.element.iter("paragraph"))}
        for element in elements:
            name = sentence_id(text.items("phrase", element).get("segnum", BLANK))
            if name and name in ids:  # Each text counts its phrases from 1.
                name = sentence_id(f"{title or number}-{name}")
            ids.add(name)
            source = {"text": shared, "paragraph": [-1, {}], "sent_id": name}
            for paragraph in element.iterancestors("paragraph"):
                source["paragraph"] = [paragraphs[paragraph], dict(paragraph.attrib)]
            analyses = list(map(text.analysis, words_of(element)))
            yield _Phrase(element, text, analyses, name, comments, source, unread)
            comments = []


def _without_phrases(text: Any) -> str:
    """The XML of a text's titles, languages and media, which its phrases rely on."""
    from lxml.etree import Element, tostring

    frame = Element("interlinear-text", text.attrib)
    for child in text.iterchildren(Element):
        has_words = child.tag == "paragraphs" or child.find(".//words") is not None
        frame.append(Element("paragraphs") if has_words else deepcopy(child))
    return tostring(frame, encoding=str)


def _parse_sentence(phrase: _Phrase, *, upos: bool, has_categories: bool) -> Sentence:
    from lxml.etree import tostring

    element, text = phrase.element, phrase.text
    baseline, words = text.baseline(element), words_of(element)
    unread = [*phrase.unread, *_unread_content("phrase", element, text)]
    forms = list(map(text.form, words)) or split_text(baseline)
    for word in words:
        unread += _unread_content("word", word, text)
        unread += (name for e in morphs_of(word) for name in _unread_content("morph", e, text))
    tags = [tag_of(analysis, has_categories=has_categories) for analysis in phrase.analyses]
    tiers = {name: [analysis[name] for analysis in phrase.analyses] for name in TIERS}
    if not has_categories and tiers.pop("morpheme_tags") != tags:
        unread.append("the tags of partly analysed words")
    source = {"phrase": tostring(element, encoding=str, with_tail=False), "has_words": bool(words)}
    sentence = tagged_sentence(
        forms,
        tags or [BLANK] * len(forms),
        upos=upos,
        cells={"misc": [NO_SPACE_AFTER * touches for touches in touches_next(baseline, forms)]},
        comments=[
            *phrase.comments,
            *comments_of({"sent_id": phrase.id}),
            *phrase_comments(element, text),
        ],
        unread=list(dict.fromkeys(unread)),
        format="flextext",
        lines=[word.sourceline for word in words] or [element.sourceline] * len(forms),
        source=phrase.source | source | {"tiers_read": list(tiers), NAMES_OWN_GLOSSES: True},
    )
    sentence.set_tiers(tiers if words else {})
    return sentence


def _unread_content(level: str, element: Any, text: InterlinearText) -> Iterator[str]:
    """Name what an element has that no layer holds. The levels below it are not searched."""
    yield from (name for key, name in _UNREAD_ATTRIBUTES.items() if element.get(key))
    if guessed := guesses(element):
        yield "FieldWorks' unapproved guesses"
    for item in element.iterchildren("item"):
        kind = item.get("type")
        if item in guessed or not text_of(item) or (level == "phrase" and kind in COMMENT_KEYS):
            continue
        if kind not in _TYPES_READ[level]:
            yield f"the {_OWNERS[level]} {kind}"
        elif not text.is_read(level, item) and text_of(item) != text.form(element):
            yield f"the {_OWNERS[level]} {kind} in the writing system {item.get('lang')}"
