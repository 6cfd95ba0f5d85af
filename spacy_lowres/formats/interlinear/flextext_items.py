"""The items of a FieldWorks text: which writing system is read, and which analyses count."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from ...core.words import BLANK
from ..morphemes import join_morphemes
from ..sentence import one_line

# What FieldWorks shows for a morpheme with no category.
_UNKNOWN = {"<Not Sure>", "***", BLANK}


def text_of(item: Any) -> str:
    return one_line(("".join(item.itertext()) if len(item) else item.text) or BLANK)


def is_guess(element: Any) -> bool:
    return element.get("analysisStatus", BLANK).startswith("guess")


def guesses(word: Any) -> list[Any]:
    """The parts of a word that nobody has approved.

    Guessed morphemes bring a guessed gloss and category, which some versions do not mark.
    """
    found = [child for child in word if child.get("analysisStatus") and is_guess(child)]
    if not found:
        return found
    if any(child.tag == "morphemes" for child in found):
        unmarked = (item for item in word.iterchildren("item") if not item.get("analysisStatus"))
        found += [item for item in unmarked if item.get("type") in ("gls", "pos")]
    return [child for child in found if child.get("type") not in ("txt", "punct")]


def approved_items(element: Any) -> list[Any]:
    guessed = guesses(element)
    return [item for item in element.iterchildren("item") if item not in guessed]


def morphs_of(word: Any) -> list[Any]:
    approved = (own for own in word.iterchildren("morphemes") if not is_guess(own))
    return next((list(own.iterchildren("morph")) for own in approved), [])


def form_of(word: Any, language: str | None = None) -> str:
    """Punctuation and foreign words have writing systems of their own, so any other will do."""
    items = [item for item in word.iterchildren("item") if item.get("type") in ("txt", "punct")]
    if len(items) > 1:
        items.sort(key=lambda item: (item.get("type") != "txt", item.get("lang") != language))
    return next(filter(None, map(text_of, items)), BLANK)


def words_of(phrase: Any) -> list[Any]:
    return [word for word in phrase.iterfind("words/word") if form_of(word)]


def phrases_of(text: Any) -> list[Any]:
    """Some versions call a phrase `word`, and some programs give it no `words`."""
    return [
        element
        for element in text.iter("phrase", "word")
        if element.tag == "phrase"
        or element.getparent().tag == "phrases"
        or element.find("words") is not None
    ]


def texts_of(root: Any) -> list[Any]:
    return list(root.iter("interlinear-text")) or [root]


class Text:
    """An `interlinear-text`, of which each line is read in one writing system throughout.

    languages: by level and type of item, the writing system that most often comes first.
    """

    def __init__(self, element: Any) -> None:
        self.element, self.phrases = element, phrases_of(element)
        self.listed = [dict(own.attrib) for own in element.iterfind("languages/language")]
        votes: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for level, holder in self._holders():
            firsts = {
                item.get("type"): item.get("lang")
                for item in reversed(approved_items(holder))
                if item.get("lang") and text_of(item)
            }
            for kind, language in firsts.items():
                votes[level, kind][language] += 1
        ranks = {own.get("lang"): -i for i, own in enumerate(self.listed)}
        self.languages = {
            line: max(own, key=lambda language: (own[language], ranks.get(language, -len(ranks))))
            for line, own in votes.items()
        }

    def _holders(self) -> Iterator[tuple[str, Any]]:
        yield "text", self.element
        for phrase in self.phrases:
            yield "phrase", phrase
            for word in phrase.iterfind("words/word"):
                yield "word", word
                for morph in morphs_of(word):
                    yield "morph", morph

    def is_read(self, level: str, item: Any) -> bool:
        language = item.get("lang")
        return not language or language == self.languages.get((level, item.get("type")), language)

    def items(self, level: str, holder: Any) -> dict[str, str]:
        """The text of each type of item. It is blank if the item is there, and empty."""
        found: dict[str, str] = {}
        for item in approved_items(holder):
            if self.is_read(level, item) and not found.get(item.get("type")):
                found[item.get("type")] = text_of(item)
        return found

    def form(self, word: Any) -> str:
        return form_of(word, self.languages.get(("word", "txt")))

    def tag(self, word: Any) -> str:
        morphemes = (self.items("morph", morph) for morph in morphs_of(word))
        return self.items("word", word).get("pos") or joined_tag(list(morphemes))

    def sentences(self) -> list[Any]:
        """The phrases that have words, or text to find them in."""
        return [own for own in self.phrases if words_of(own) or self.baseline(own)]

    def baseline(self, phrase: Any) -> str:
        return form_of(
            phrase, self.languages.get(("word", "txt")) or self.languages.get(("phrase", "txt"))
        )


def joined_tag(morphemes: list[dict[str, str]]) -> str:
    """The morphemes' categories, if all are known."""
    parts = [morpheme.get("msa", BLANK) for morpheme in morphemes]
    return join_morphemes(parts) if _UNKNOWN.isdisjoint(parts) else BLANK
