"""Find the sentence of a source that a corrected sentence came from."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from unicodedata import normalize

from ..core.words import BLANK
from ..formats.digests import digest_of, source_digests
from ..formats.sentence import Sentence

_WORDS_CHANGED = "its words were changed, which only an edit to the source itself can do"


def _tokens(sentence: Sentence) -> list[str]:
    return [normalize("NFC", token.form) for token in sentence.tokens()]


def _words(sentence: Sentence) -> tuple[str, ...]:
    return tuple(normalize("NFC", form) for form in sentence.forms)


class SourceIndex:
    """The sentences of a source's files, one file after another.

    Copies of a sentence are told apart by their ids, their order or their digests.
    """

    def __init__(self, texts: Mapping[str, Sequence[Sentence]]) -> None:
        """`texts` has each file's sentences, by the name that it gets when files are joined."""
        self.sentences: list[Sentence] = []
        self._by_words: dict[tuple[str, ...], list[int]] = defaultdict(list)
        self._by_id: dict[str, set[int]] = defaultdict(set)
        for text, sentences in texts.items():
            for number, sentence in enumerate(sentences, 1):
                place = len(self.sentences)
                self.sentences.append(sentence)
                self._by_words[_words(sentence)].append(place)
                name = sentence.value("sent_id")
                # A sentence with no id goes by its number, in its file or among them all.
                for each in (name,) if name else (str(number), str(place + 1)):
                    self._by_id[each].add(place)
                    self._by_id[f"{text}-{each}"].add(place)

    def places(self, corrected: Sequence[Sentence]) -> Iterator[int | str]:
        """Yield the place of each sentence of a corrected file, or the reason why it has none."""
        n_copies, n_seen = Counter(map(_words, corrected)), Counter[tuple[str, ...]]()
        for sentence in corrected:
            words = _words(sentence)
            copies, named = (
                self._by_words.get(words, []),
                self._by_id.get(sentence.value("sent_id"), set()),
            )
            n_seen[words] += 1
            found = copies if len(copies) < 2 else sorted(named.intersection(copies)) or copies
            if (
                len(found) > 1
                and n_copies[words] == len(copies)
                and copies[n_seen[words] - 1] in found
            ):
                found = [copies[n_seen[words] - 1]]
            if len(found) > 1:
                found = self._with_digest(found, sentence) or found
            if cause := self._why_moved(sentence, named, copies):
                yield cause
            elif len(found) == 1:
                is_same = not sentence.multiwords or _tokens(sentence) == _tokens(
                    self.sentences[found[0]]
                )
                yield (
                    found[0]
                    if is_same or not self.sentences[found[0]].multiwords
                    else _WORDS_CHANGED
                )
            elif found:
                yield f"the source has these words {len(found)} times, and no id tells which"
            else:
                yield "the source has no sentence with these words"

    def _with_digest(self, places: Sequence[int], corrected: Sentence) -> list[int]:
        digests = source_digests(corrected)
        return [place for place in places if digest_of(self.sentences[place]) in digests]

    def _why_moved(self, corrected: Sentence, named: set[int], copies: Sequence[int]) -> str:
        """Why a sentence of our own sheet has other words than the one whose id it has, if so."""
        if not source_digests(corrected) or not named.isdisjoint(copies):
            return BLANK
        if self._with_digest(sorted(named), corrected):
            return _WORDS_CHANGED
        has_id = any(self.sentences[place].value("sent_id") for place in named)
        return "the sentence with its id now has other words in the source" if has_id else BLANK
