"""Write FieldWorks interlinear XML: new tags go into the file that was read, or into a new one."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

from ..losses import Losses
from ..original_files import original_xml
from ..sentence import Sentence
from ..spooled_corpus import check_same_words, spool_corpus
from ..xml.files import add_element, check_xml_text, xml_bytes
from .flextext import ENGLISH
from .flextext_items import Text, guesses, text_of, texts_of, words_of
from .flextext_new import UNNAMED, add_words, new_document


def write_flextext(sentences: Iterable[Sentence], path: Path, losses: Losses) -> None:
    from lxml import etree

    with spool_corpus(sentences, losses) as corpus:
        original = original_xml(corpus, "flextext")
        root, phrases = new_document(corpus, losses) if original is None else (original, [])
        texts = list(map(Text, texts_of(root)))
        owners = {phrase: text for text in texts for phrase in text.phrases}
        if original is not None:
            phrases = _phrases_read(texts, corpus)
        else:
            # A few phrases may not show which writing systems their text was read in.
            for sentence, phrase in zip(corpus, phrases, strict=True):
                if sentence.format == "flextext":
                    lines = sentence.source.get("text", {}).get("lines", ())
                    owners[phrase].languages |= {(level, kind): own for level, kind, own in lines}
        languages = _tag_languages(texts)
        for sentence, phrase in zip(corpus, phrases, strict=True):
            text, tags = owners[phrase], corpus.tags(sentence)
            if not words_of(phrase):
                if not any(tags):
                    continue
                _give_words(phrase, sentence, text)
            words = words_of(phrase)
            if sentence.format == "flextext":
                check_same_words(sentence, _forms(words, sentence, text))
            for word, tag in zip(words, tags, strict=True):
                if tag == text.tag(word):
                    continue
                if word.find("item[@type='txt']") is None:
                    losses.add("the tags of punctuation, which has none in FieldWorks")
                else:
                    _retag(word, tag, languages[text])
        if original is None:
            etree.indent(root)
        path.write_bytes(xml_bytes(root))


def _phrases_read(texts: Sequence[Text], sentences: Iterable[Sentence]) -> list[Any]:
    """Each sentence's phrase in the file that it was read from."""
    phrases = [phrase for text in texts for phrase in text.sentences()]
    # A DocBin of format 1 counted only these, and did not note `has_words`.
    with_words = list(filter(words_of, phrases))
    return [
        (phrases if "has_words" in each.source else with_words)[each.source["place"]]
        for each in sentences
    ]


def _forms(words: Sequence[Any], sentence: Sentence, text: Text) -> list[str]:
    """The words as the sentence spells them, in whichever writing system it was read."""
    return [
        form if form in map(text_of, word.iterchildren("item")) else text.form(word)
        for word, form in zip_longest(words, sentence.forms[: len(words)])
    ]


def _tag_languages(texts: Sequence[Text]) -> dict[Text, str]:
    """The writing system in which each text's new tags will be read back."""
    lines = ("word", "pos"), ("morph", "msa"), ("word", "gls"), ("morph", "gls")
    # A text that nobody has analysed yet follows the others.
    usual = [
        language
        for line in lines
        for language, _ in Counter(text.languages.get(line) for text in texts).most_common()
    ]

    def language_of(text: Text) -> str:
        listed = (own.get("lang") for own in text.listed if own.get("vernacular") != "true")
        return next(filter(None, [text.languages.get(lines[0]), *usual, *listed]), ENGLISH)

    return {text: language_of(text) for text in texts}


def _give_words(phrase: Any, sentence: Sentence, text: Text) -> None:
    """To a phrase that had only its text."""
    baseline = next(
        item for item in phrase.iterchildren("item") if text_of(item) == text.baseline(phrase)
    )
    if (words := phrase.find("words")) is None:
        baseline.addnext(words := add_element(phrase, "words"))
    add_words(words, sentence, baseline.get("lang", UNNAMED))


def _retag(word: Any, tag: str, language: str) -> None:
    """The tag becomes the word's own.

    A guessed analysis goes, with the guid that points to it: beside a category that counts as
    approved, it would either pass for approved too, or be discarded together with the category.
    """
    for guess in guesses(word):
        if (previous := guess.getprevious()) is not None:
            previous.tail = guess.tail
        word.remove(guess)
        word.attrib.pop("guid", None)
    categories = word.findall("item[@type='pos']")
    if own := [item for item in categories if item.get("lang", language) == language]:
        next((item for item in own if item.text), own[0]).text = check_xml_text(tag)
    elif categories:
        categories[0].addprevious(item := add_element(word, "item", tag, type="pos", lang=language))
        item.tail = word.text
    else:
        last, item = word[-1], add_element(word, "item", tag, type="pos", lang=language)
        item.tail, last.tail = last.tail, word.text
