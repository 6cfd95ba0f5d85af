"""The items of a FieldWorks text: which writing system is read, and which analyses count."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from ...core.words import BLANK
from ..morphemes import is_complete, with_gaps
from ..xml.files import text_of
from .flextext_morphs import FlexMorph, tiers_of

# A level and a type of item, such as ("word", "gls").
Line = tuple[str, str]


def _is_guess(element: Any) -> bool:
    return element.get("analysisStatus", BLANK).startswith("guess")


def guesses(word: Any) -> list[Any]:
    """The children of a word that FieldWorks guessed and nobody has approved.

    Guessed morphemes bring a guessed gloss and category, which some versions do not mark.
    """
    found = [child for child in word if child.get("analysisStatus") and _is_guess(child)]
    if found and any(child.tag == "morphemes" for child in found):
        unmarked = (item for item in word.iterchildren("item") if not item.get("analysisStatus"))
        found += [item for item in unmarked if item.get("type") in ("gls", "pos")]
    return [child for child in found if child.get("type") not in ("txt", "punct")]


def _approved_items(element: Any) -> list[Any]:
    guessed = guesses(element)
    return [item for item in element.iterchildren("item") if item not in guessed]


def morphs_of(word: Any) -> list[Any]:
    """The <morph>s of the word's first approved analysis."""
    approved = (analysis for analysis in word.iterchildren("morphemes") if not _is_guess(analysis))
    return next((list(analysis.iterchildren("morph")) for analysis in approved), [])


def _form_of(word: Any, language: str | None = None) -> str:
    """A word's text in this writing system, or else in another, as punctuation often is."""
    items = [item for item in word.iterchildren("item") if item.get("type") in ("txt", "punct")]
    if len(items) > 1:
        items.sort(key=lambda item: (item.get("type") != "txt", item.get("lang") != language))
    return next(filter(None, map(text_of, items)), BLANK)


def words_of(phrase: Any) -> list[Any]:
    return [word for word in phrase.iterfind("words/word") if _form_of(word)]


def _is_phrase(element: Any) -> bool:
    is_among_phrases = element.tag == "phrase" or element.getparent().tag == "phrases"
    return is_among_phrases or element.find("words") is not None


def texts_of(root: Any) -> list[Any]:
    return list(root.iter("interlinear-text")) or [root]


def tag_of(analysis: dict[str, str], *, has_categories: bool) -> str:
    """A word's category. In a file that has none, its morphemes' tags stand in if all are known."""
    stands_in = not has_categories and is_complete(analysis["morpheme_tags"])
    return analysis["pos"] or analysis["morpheme_tags"] * stands_in


class InterlinearText:
    """An <interlinear-text>. Each of its lines is read in one writing system throughout.

    counts: for each line, how many elements have it filled in each writing system.
    languages: the writing system of each line, once `settle_languages` has set it.
    """

    def __init__(self, element: Any) -> None:
        self.element = element
        # Some versions call a phrase <word>, and some programs give it no <words>.
        self.phrases = list(filter(_is_phrase, element.iter("phrase", "word")))
        self.listed_languages = [dict(e.attrib) for e in element.iterfind("languages/language")]
        self.languages: dict[Line, str] = {}
        self.counts: dict[Line, Counter[str]] = defaultdict(Counter)
        for level, owner in self._elements_by_level():
            filled = filter(text_of, _approved_items(owner))
            for kind, language in dict.fromkeys((e.get("type"), e.get("lang")) for e in filled):
                if language:
                    self.counts[level, kind][language] += 1

    def _elements_by_level(self) -> Iterator[tuple[str, Any]]:
        yield "text", self.element
        for phrase in self.phrases:
            yield "phrase", phrase
            for word in phrase.iterfind("words/word"):
                yield "word", word
                for morph in morphs_of(word):
                    yield "morph", morph

    def is_read(self, level: str, item: Any) -> bool:
        """Whether an item is in the writing system that its line is read in."""
        language = item.get("lang")
        return not language or language == self.languages.get((level, item.get("type")), language)

    def items(self, level: str, element: Any) -> dict[str, str]:
        """The text of an element's items, by their type. An empty item gives a blank."""
        found: dict[str, str] = {}
        for item in _approved_items(element):
            if self.is_read(level, item) and not found.get(item.get("type")):
                found[item.get("type")] = text_of(item)
        return found

    def form(self, word: Any) -> str:
        return _form_of(word, self.languages.get(("word", "txt")))

    def morphs(self, word: Any) -> list[FlexMorph]:
        elements = morphs_of(word)
        return [FlexMorph.of(self.items("morph", e), e.get("type", BLANK)) for e in elements]

    def analysis(self, word: Any) -> dict[str, str]:
        """A word's cell in each of the tiers, and its category under `pos`."""
        items = self.items("word", word)
        own = {"pos": items.get("pos", BLANK), "gloss": with_gaps(items.get("gls", BLANK))}
        return own | tiers_of(self.morphs(word), self.form(word))

    def sentences(self) -> list[Any]:
        """The phrases that have words, or text to find them in."""
        return [phrase for phrase in self.phrases if words_of(phrase) or self.baseline(phrase)]

    def baseline(self, phrase: Any) -> str:
        """The phrase's running text."""
        language = self.languages.get(("word", "txt")) or self.languages.get(("phrase", "txt"))
        return _form_of(phrase, language)
