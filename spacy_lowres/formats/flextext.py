"""FieldWorks interlinear XML: a phrase is a sentence."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import LowresError
from ..read_options import ReadOptions
from ..tagging.tag_columns import are_mostly_upos
from ..words import BLANK, is_punctuation
from .faults import Parsed, parse_each
from .losses import Losses
from .morphemes import join_morphemes
from .originals import original_xml, read_document, stamp
from .sentence import NO_SPACE_AFTER, Sentence, comments_of, misc_of, misc_value, one_line
from .survey import Survey, check_same_words, surveying
from .tag_cells import tagged_sentence
from .xml_files import add_element, check_xml_text, parse_xml, xml_bytes

HOLDS = ("upos", "xpos", "gloss", "spacing", "translation")

# What FieldWorks shows for a morpheme with no category.
_UNKNOWN = {"<Not Sure>", "***", BLANK}
# The private-use code for a language that has none, and FieldWorks's language of analysis.
_UNNAMED, _ENGLISH = "qaa", "en"


def _items(element: Any) -> dict[str, str]:
    """The first text of each type. Others are in further writing systems."""
    items: dict[str, str] = {}
    for item in element.iterchildren("item"):
        if text := one_line(("".join(item.itertext()) if len(item) else item.text) or BLANK):
            items.setdefault(item.get("type"), text)
    return items


def _morphemes(word: Any) -> list[dict[str, str]]:
    first = next(word.iterchildren("morphemes"), None)
    return [] if first is None else list(map(_items, first.iterchildren("morph")))


def _form(items: dict[str, str]) -> str:
    return items.get("txt") or items.get("punct", BLANK)


def _tag(word: Any) -> str:
    if own := _items(word).get("pos"):
        return own
    parts = [morpheme.get("msa", BLANK) for morpheme in _morphemes(word)]
    return BLANK if set(parts) <= _UNKNOWN else join_morphemes(parts)


def _words(phrase: Any) -> list[Any]:
    return [word for word in phrase.iterfind("words/word") if _form(_items(word))]


def _phrases(root: Any) -> list[Any]:
    """Some versions call a phrase `word`, so it is known by its `words`."""
    return [words.getparent() for words in root.iter("words") if _words(words.getparent())]


def read_flextext(path: Path, reading: ReadOptions) -> Iterator[Parsed]:
    content, encoding = read_document(path), reading.get("encoding")
    root = parse_xml(content, str(path), encoding)
    if not (phrases := _phrases(root)):
        raise LowresError(f"{path} has no <word> in a phrase. Export it as FLEx Interlinear.")
    upos = are_mostly_upos(_tag(word) for phrase in phrases for word in _words(phrase))
    languages = [dict(language.attrib) for language in root.iter("language")]
    languages = list({language.get("lang"): language for language in languages}.values())
    parse = partial(_parse_sentence, upos=upos, languages=languages)
    return iter(stamp(parse_each(path, phrases, parse), content, encoding=encoding))


def _parse_sentence(phrase: Any, *, upos: bool, languages: list[dict[str, str]]) -> Sentence:
    from lxml.etree import tostring

    words = _words(phrase)
    items = list(map(_items, words))
    forms = list(map(_form, items))
    misc = []
    for word, own, touches in zip(words, items, _touching(phrase, forms), strict=True):
        morphemes = _morphemes(word)
        glosses = join_morphemes(morpheme.get("gls", BLANK) for morpheme in morphemes)
        values = {
            "gloss": own.get("gls") or glosses,
            "morpheme_glosses": glosses if "gls" in own else BLANK,
            "morphemes": join_morphemes(morpheme.get("txt", BLANK) for morpheme in morphemes),
        }
        misc.append("|".join(filter(None, [misc_of(values), NO_SPACE_AFTER * touches])))
    prefixes = {"gls": "text", "lit": "literal", "note": "note"}
    notes = {
        f"{prefixes[item.get('type')]}_{item.get('lang', _ENGLISH)}": "".join(item.itertext())
        for item in phrase.iterchildren("item")
        if item.get("type") in prefixes
    }
    return tagged_sentence(
        forms,
        list(map(_tag, words)),
        upos=upos,
        cells={"misc": misc},
        comments=comments_of(notes),
        format="flextext",
        lines=[word.sourceline for word in words],
        source={"phrase": tostring(phrase, encoding=str, with_tail=False), "languages": languages},
    )


def _touching(phrase: Any, forms: list[str]) -> list[bool]:
    """Whether each word touches the next in the phrase's own text, if they spell that."""
    text, end, touches = _items(phrase).get("txt", BLANK), 0, []
    for form in forms:
        end += text[end : end + 1] == " "
        if not text.startswith(form, end):
            return [False] * len(forms)
        end += len(form)
        touches.append(text[end : end + 1] not in (" ", ""))
    return touches


def write_flextext(sentences: Iterable[Sentence], path: Path, losses: Losses) -> None:
    with surveying(sentences, losses) as survey:
        original = original_xml(survey, "flextext")
        root = _new_document(survey) if original is None else original
        phrases = _phrases(root)
        for number, sentence in enumerate(survey):
            phrase = phrases[sentence.source["place"] if root is original else number]
            _retag(phrase, sentence, survey.tags(sentence))
        path.write_bytes(xml_bytes(root))


def _retag(phrase: Any, sentence: Sentence, tags: list[str]) -> None:
    """The tag becomes the word's own. FieldWorks gives punctuation no category."""
    words = _words(phrase)
    check_same_words(sentence, [_form(_items(word)) for word in words])
    languages = sentence.source.get("languages", ())
    analysis = (own.get("lang") for own in languages if own.get("vernacular") != "true")
    language = next(filter(None, analysis), _ENGLISH)
    for word, tag in zip(words, tags, strict=True):
        if tag == _tag(word) or "txt" not in _items(word):
            continue
        own = word.findall("item[@type='pos']")
        if own:
            next((item for item in own if item.text), own[0]).text = check_xml_text(tag)
        else:
            last, item = word[-1], add_element(word, "item", tag, type="pos", lang=language)
            item.tail, last.tail = last.tail, word.text


def _new_document(survey: Survey) -> Any:
    from lxml import etree

    root = etree.Element("document", version="2")
    text = add_element(root, "interlinear-text")
    paragraphs = add_element(text, "paragraphs")
    languages: dict[str | None, dict[str, str]] = {}
    for number, sentence in enumerate(survey, 1):
        phrases = add_element(add_element(paragraphs, "paragraph"), "phrases")
        if sentence.format == "flextext":
            phrases.append(parse_xml(sentence.source["phrase"].encode(), sentence.path))
            languages |= {own.get("lang"): own for own in sentence.source["languages"]}
        else:
            _add_phrase(phrases, sentence, number)
            languages[_UNNAMED] = {"lang": _UNNAMED, "vernacular": "true"}
            languages.setdefault(_ENGLISH, {"lang": _ENGLISH})
    listed = add_element(text, "languages")
    for language in languages.values():
        add_element(listed, "language", **language)
    etree.indent(root)
    return root


def _add_phrase(phrases: Any, sentence: Sentence, number: int) -> None:
    phrase = add_element(phrases, "phrase")
    add_element(phrase, "item", sentence.text(), type="txt", lang=_UNNAMED)
    add_element(phrase, "item", str(number), type="segnum", lang=_ENGLISH)
    words = add_element(phrase, "words")
    for form, misc in zip(sentence.forms, sentence.cells["misc"], strict=True):
        word = add_element(words, "word")
        kind = "punct" if is_punctuation(form) else "txt"
        add_element(word, "item", form, type=kind, lang=_UNNAMED)
        if gloss := misc_value(misc, "gloss"):
            add_element(word, "item", gloss, type="gls", lang=_ENGLISH)
    if translation := sentence.value("translation"):
        add_element(phrase, "item", translation, type="gls", lang=_ENGLISH)
