"""Find the sentence of a source that a corrected sentence came from."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from unicodedata import normalize

from ..formats.digests import digest_of, source_digests
from ..formats.joining import text_name
from ..formats.sentence import Sentence
from ..formats.spooled_corpus import SpooledSentences

_WORDS_CHANGED = "its words were changed, which only an edit to the source itself can do"


def _tokens(sentence: Sentence) -> list[str]:
    return [normalize("NFC", token.form) for token in sentence.tokens()]


def _words(sentence: Sentence) -> str:
    """Its words as one string, which takes far less memory than a tuple."""
    return normalize("NFC", "\0".join(sentence.forms))


class SourceIndex:
    """The sentences of a source's files, one file after another.

    Copies of a sentence are told apart by their ids, their order or their digests. Where files were
    joined, an id that several have may start with its file's name.
    """

    def __init__(self, files: Mapping[Path, Sequence[Sentence]]) -> None:
        """`files` has each file's sentences, by its path within the source."""
        self.sentences: list[Sentence] = []
        self._by_words: dict[str, list[int]] = defaultdict(list)
        self._by_id: dict[str, list[int]] = defaultdict(list)
        self._by_file_and_id: dict[str, list[int]] = defaultdict(list)
        for path, sentences in files.items():
            texts = {text_name(Path(*path.parts[i:])) for i in range(len(path.parts))}
            for number, sentence in enumerate(sentences, 1):
                place, name = len(self.sentences), sentence.value("sent_id")
                self.sentences.append(sentence)
                self._by_words[_words(sentence)].append(place)
                # A sentence with no id goes by its number, in its file or among them all.
                for each in {name} if name else {str(number), str(place + 1)}:
                    self._by_id[each].append(place)
                    for text in texts:
                        self._by_file_and_id[f"{text}-{each}"].append(place)

    def places(self, corrected: SpooledSentences) -> Iterator[tuple[Sentence, int | str]]:
        """Yield each sentence of a corrected file with its place, or the reason why it has none."""
        n_copies, n_seen, is_joined = Counter[str](), Counter[str](), False
        for sentence in corrected:
            n_copies[_words(sentence)] += 1
            is_joined = is_joined or sentence.has("document")
        for sentence in corrected:
            copies = self._by_words.get(words := _words(sentence), [])
            named = self._named(sentence.value("sent_id"))
            found = [place for place in named if _words(self.sentences[place]) == words]
            n_seen[words] += 1
            if (
                not found
                and source_digests(sentence)
                and (cause := self._why_not(sentence, named, copies))
            ):
                yield sentence, cause
                continue
            if is_joined and len(found) > 1 and self.sentences[found[0]].has("sent_id"):
                # Joining leaves an id as it is only in the first file that has it.
                found = found[:1]
            found = found or copies
            if (
                len(found) > 1
                and n_copies[words] == len(copies)
                and copies[n_seen[words] - 1] in found
            ):
                found = [copies[n_seen[words] - 1]]
            yield sentence, self._only(found, sentence)

    def _named(self, name: str) -> list[int]:
        """The sentences with this id. The source may be only a part of what was joined."""
        parts = name.split("-")
        endings = ("-".join(parts[i:]) for i in range(len(parts)))
        qualified = (self._by_file_and_id.get(ending) for ending in endings)
        return self._by_id.get(name) or next(filter(None, qualified), [])

    def _only(self, places: list[int], corrected: Sentence) -> int | str:
        if len(places) > 1:
            places = self._with_digest(places, corrected) or places
        if len(places) > 1:
            return f"the source has these words {len(places)} times, and no id tells which"
        if not places:
            return "the source has no sentence with these words"
        old = self.sentences[places[0]]
        differs = old.multiwords and corrected.multiwords and _tokens(old) != _tokens(corrected)
        return _WORDS_CHANGED if differs else places[0]

    def _with_digest(self, places: Sequence[int], corrected: Sentence) -> list[int]:
        digests = source_digests(corrected)
        return [place for place in places if digest_of(self.sentences[place]) in digests]

    def _why_not(self, corrected: Sentence, named: list[int], copies: list[int]) -> str | None:
        """Why no copy will do for a sentence of our own sheet, whose id names none of them."""
        if self._with_digest(named, corrected):
            return _WORDS_CHANGED
        if any(self.sentences[place].has("sent_id") for place in named):
            return "the sentence with its id now has other words in the source"
        if (
            corrected.has("sent_id")
            and copies
            and all(self.sentences[i].has("sent_id") for i in copies)
        ):
            return "the source has these words only under another id"
        return None
