"""Read FieldWorks interlinear XML: a phrase is a sentence."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from ...core.errors import LowresError
from ...core.read_options import ReadOptions
from ...core.words import BLANK
from ...tagging.tag_columns import are_mostly_upos
from ..faults import Parsed, parse_each
from ..morphemes import BOUNDARIES, GAP, join_morphemes
from ..notes import note_comments
from ..original_files import read_document, record_origin
from ..sentence import NO_SPACE_AFTER, Sentence, comments_of, misc_of, sentence_id, text_start
from ..tag_cells import tagged_sentence
from ..touching_punctuation import parted, word_spans
from ..xml.files import parse_xml
from .flextext_items import Text, guesses, joined_tag, morphs_of, text_of, texts_of, words_of

HOLDS = (
    *("upos", "xpos", "gloss", "morphemes", "morpheme_glosses", "spacing"),
    *("document", "sent_id", "translation", "comments"),
)

# FieldWorks's usual language of analysis.
ENGLISH = "en"
# A phrase's items that become comments, whose keys end in the language: `text_en`.
COMMENT_KEYS = {"gls": "text", "lit": "literal", "note": "note"}
EMPTY_PHRASES = "phrases that have no text"

# At each level, the types of item that are read, and how a message names its owner.
_READ = {
    "text": {"title"},
    "phrase": {"txt", "segnum"},
    "word": {"txt", "punct", "gls", "pos"},
    "morph": {"txt", "gls", "msa"},
}
_OWNERS = {"text": "texts'", "phrase": "phrases'", "word": "words'", "morph": "morphemes'"}
_ATTRIBUTES = {
    "begin-time-offset": "times",
    "end-time-offset": "times",
    "media-file": "media files",
    "speaker": "speakers",
    "guid": "FieldWorks' guids",
}


class _Phrase(NamedTuple):
    """source, unread: what its text and its paragraph add to those fields of its sentence."""

    element: Any
    text: Text
    id: str
    comments: list[str]
    source: dict[str, Any]
    unread: list[str]


def read_flextext(path: Path, reading: ReadOptions) -> Iterator[Parsed]:
    content, encoding = read_document(path), reading.get("encoding")
    root = parse_xml(content, str(path), encoding)
    if not (phrases := list(_phrases(root))):
        raise LowresError(f"{path} has no phrase with text. Export it as FLEx Interlinear.")
    upos = are_mostly_upos(own.text.tag(word) for own in phrases for word in words_of(own.element))
    parsed = parse_each(path, phrases, partial(_parse_sentence, upos=upos), lambda own: own.id)
    return iter(record_origin(parsed, content, encoding=encoding))


def _phrases(root: Any) -> Iterator[_Phrase]:
    ids: set[str] = set()
    for number, text in enumerate(map(Text, texts_of(root)), 1):
        elements, title = text.sentences(), text.items("text", text.element).get("title", BLANK)
        shared = {"number": number, "size": len(elements), "frame": _frame(text.element)}
        shared["lines"] = [[*line, language] for line, language in text.languages.items()]
        unread = list(_unread("text", text.element, text))
        unread += ["media files"] * (text.element.find("media-files/media") is not None)
        unread += [EMPTY_PHRASES] * (len(elements) < len(text.phrases))
        comments = text_start(title) if title.strip() or number > 1 else []
        paragraphs = {own: i for i, own in enumerate(text.element.iter("paragraph"))}
        for element in elements:
            name = sentence_id(text.items("phrase", element).get("segnum", BLANK))
            if name and name in ids:  # Each text counts its phrases from 1.
                name = sentence_id(f"{title or number}-{name}")
            ids.add(name)
            source = {"text": shared, "paragraph": [-1, {}], "sent_id": name}
            for paragraph in element.iterancestors("paragraph"):
                source["paragraph"] = [paragraphs[paragraph], dict(paragraph.attrib)]
            yield _Phrase(element, text, name, comments, source, unread)
            comments = []


def _frame(text: Any) -> str:
    """A text without its paragraphs: the titles, languages and media that its phrases rely on."""
    from lxml.etree import Element, tostring

    frame = Element("interlinear-text", text.attrib)
    for child in text.iterchildren(Element):
        has_words = child.tag == "paragraphs" or child.find(".//words") is not None
        frame.append(Element("paragraphs") if has_words else deepcopy(child))
    return tostring(frame, encoding=str)


def _parse_sentence(phrase: _Phrase, *, upos: bool) -> Sentence:
    from lxml.etree import tostring

    element, text = phrase.element, phrase.text
    baseline, words = text.baseline(element), words_of(element)
    unread = dict.fromkeys([*phrase.unread, *_unread("phrase", element, text)])
    forms = list(map(text.form, words)) or _tokenized(baseline)
    analyses = [_analysis(word, text, unread) for word in words] or [(BLANK, BLANK)] * len(forms)
    misc = [
        "|".join(filter(None, [cell, NO_SPACE_AFTER * touches]))
        for (_, cell), touches in zip(analyses, _touching(baseline, forms), strict=True)
    ]
    return tagged_sentence(
        forms,
        [tag for tag, _ in analyses],
        upos=upos,
        cells={"misc": misc},
        comments=[*phrase.comments, *comments_of({"sent_id": phrase.id}), *_notes(element, text)],
        unread=list(unread),
        format="flextext",
        lines=[word.sourceline for word in words] or [element.sourceline] * len(forms),
        source=phrase.source
        | {"phrase": tostring(element, encoding=str, with_tail=False), "has_words": bool(words)},
    )


def _tokenized(baseline: str) -> list[str]:
    words = baseline.split()
    spans = word_spans(words, [BLANK] * len(words))
    return [form for pieces, _ in map(parted, words, spans) for form in pieces]


def _analysis(word: Any, text: Text, unread: dict[str, None]) -> tuple[str, str]:
    """A word's tag and MISC cell. What else it has is added to `unread`."""
    own, morphs = text.items("word", word), morphs_of(word)
    morphemes = [text.items("morph", morph) for morph in morphs]
    tag, glosses = own.get("pos") or joined_tag(morphemes), _joined(morphemes, "gls")
    others = list(_unread("word", word, text))
    for morph, morpheme in zip(morphs, morphemes, strict=True):
        others += _unread("morph", morph, text)
        others += ["morphemes' types"] * bool(morph.get("type"))
        if morpheme.get("msa") and (own.get("pos") or not tag):
            others.append("the morphemes' msa")
    unread.update(dict.fromkeys(others))
    # Where words have no line of glosses, their morphemes' glosses stand in.
    values = (
        {"gloss": own["gls"], "morpheme_glosses": glosses} if "gls" in own else {"gloss": glosses}
    )
    return tag, misc_of(values | {"morphemes": _joined(morphemes, "txt")})


def _joined(morphemes: Sequence[dict[str, str]], kind: str) -> str:
    """One item of each morpheme, with the boundaries that the morphemes have."""
    parts = [morpheme.get(kind, BLANK).replace("***", BLANK) for morpheme in morphemes]
    if not any(parts):
        return BLANK
    parts = [part or GAP for part in parts]
    for i in range(1, len(parts)):
        sides = morphemes[i - 1].get("txt", BLANK)[-1:] + morphemes[i].get("txt", BLANK)[:1]
        if "=" in sides and not (parts[i - 1][-1] in BOUNDARIES or parts[i][0] in BOUNDARIES):
            parts[i] = "=" + parts[i]
    return join_morphemes(parts)


def _unread(level: str, holder: Any, text: Text) -> Iterator[str]:
    """What an element has, short of the levels below it, that no layer holds."""
    yield from (name for key, name in _ATTRIBUTES.items() if holder.get(key))
    if guessed := guesses(holder):
        yield "FieldWorks' unapproved guesses"
    for item in holder.iterchildren("item"):
        kind = item.get("type")
        if item in guessed or not text_of(item) or (level == "phrase" and kind in COMMENT_KEYS):
            continue
        if kind not in _READ[level]:
            yield f"the {_OWNERS[level]} {kind}"
        elif not text.is_read(level, item) and text_of(item) != text.form(holder):
            yield f"the {_OWNERS[level]} {kind} in the writing system {item.get('lang')}"


def _notes(phrase: Any, text: Text) -> list[str]:
    """Translations and notes in every language. The text's main translation comes first."""
    items = [item for item in phrase.iterchildren("item") if item.get("type") in COMMENT_KEYS]
    items.sort(key=lambda item: (item.get("type") != "gls", not text.is_read("phrase", item)))
    comments = []
    for item in items:
        key = COMMENT_KEYS[item.get("type")]
        if language := item.get("lang"):
            key = f"{key}_{language}"
        elif key == "text":
            key = "translation"
        is_note = item.get("type") == "note"
        comments += (
            note_comments(text_of(item), key) if is_note else comments_of({key: text_of(item)})
        )
    return comments


def _touching(text: str, forms: list[str]) -> list[bool]:
    """Whether each word touches the next in the phrase's own text, if they spell that."""
    end, touches = 0, []
    for form in forms:
        end += text[end : end + 1] == " "
        if not text.startswith(form, end):
            return [False] * len(forms)
        end += len(form)
        touches.append(text[end : end + 1] not in (" ", ""))
    return touches
