"""Read ELAN's annotation files: each annotation above the words is a sentence."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from ...core.errors import LowresError
from ...core.progress import logger
from ...core.read_options import ReadOptions
from ...core.words import BLANK
from ...tagging.tag_columns import are_mostly_upos
from ..faults import Parsed, parse_each
from ..morphemes import NAMES_OWN_GLOSSES
from ..notes import note_comments
from ..original_files import read_document, record_origin
from ..sentence import NO_SPACE_AFTER, Sentence, comments_of, key_and_value, sentence_id
from ..tag_cells import tagged_sentence
from ..touching_punctuation import touches_next
from ..xml.files import parse_xml
from .categories import CategoryCount
from .elan_document import END, ID, START, Document, Tier
from .elan_roles import (
    Roles,
    find_roles,
    is_named_for_words,
    is_translation,
    sentence_tier,
    sentence_tiers,
)
from .elan_utterances import (
    CELL_ROLES,
    Utterance,
    has_categories,
    line_of,
    utterances_of,
)
from .flextext_items import tag_of

# The keys of the comments for a sentence's speaker, and for its times in milliseconds.
SPEAKER, TIMES = "speaker", {"begin_ms": START, "end_ms": END}
MEDIA = "media files"
# A file that we made with no times says so in this property. Each sentence then has a second.
PLACEHOLDERS, PLACEHOLDER_MS = "placeholderTimes", 1000


def read_elan(path: Path, reading: ReadOptions) -> Iterator[Parsed]:
    content, encoding, columns = (
        read_document(path),
        reading.get("encoding"),
        reading.get("columns"),
    )
    document = Document(parse_xml(content, str(path), encoding), str(path))
    speakers = find_roles(document, columns)
    if not (utterances := utterances_of(document, speakers)):
        raise LowresError(f"{path} has no annotation with text on its tiers of speech.")
    if not columns:
        _warn_of_lookalikes(document, speakers)
    parser = _Parser(document, speakers, utterances)
    parsed = list(parse_each(path, utterances, parser.sentence, lambda u: parser.ids[u.element]))
    categories = CategoryCount()
    for sentence in (each for each in parsed if isinstance(each, Sentence)):
        categories.add(sentence)
    categories.warn(path, "To join the morphemes' tags instead, give --columns wordtag=-.")
    return iter(record_origin(parsed, content, encoding=encoding, columns=columns))


def _warn_of_lookalikes(document: Document, speakers: Sequence[Roles]) -> None:
    """A top tier that is not read, but has the type of one that is, may be another speaker's."""
    read = set(map(sentence_tier, speakers))
    types = {tier.type_name for tier in read}
    unread = (tier for tier in document.roots if read.isdisjoint(tier.family()))
    if names := [repr(tier.name) for tier in unread if tier.type_name in types and tier.texts()]:
        logger.warning(
            "%s: %s was not taken for speech. If it is, name all the transcripts, as in "
            "--columns text=Ana+Juan.",
            *(document.name, ", ".join(names)),
        )


class _Parser:
    """Makes sentences, with what they take from the whole file."""

    def __init__(
        self, document: Document, speakers: Sequence[Roles], utterances: Sequence[Utterance]
    ) -> None:
        self._document, self.ids = document, _ids(document, utterances)
        self._categories = has_categories(utterances)
        words = (word for utterance in utterances for word in utterance.words)
        self._upos = are_mostly_upos(
            tag_of(word.cells, has_categories=self._categories) for word in words
        )
        self._media = [dict(e.attrib) for e in document.root.iterfind("HEADER/MEDIA_DESCRIPTOR")]
        self._translations = {sentence_tier(each): _other_translations(each) for each in speakers}
        read = [
            t
            for tiers in (*map(dict.values, speakers), *self._translations.values())
            for t in tiers
        ]
        tiers = document.tiers.values()
        self._unread = [f'the tier "{t.name}"' for t in tiers if t not in read and t.texts()]
        self._unread += [MEDIA] * bool(self._media)
        if any(
            document.time(word.element, START) not in (None, document.time(each.element, START))
            for each in utterances
            for word in each.words
            if word.element is not None
        ):
            self._unread.append("the times of words")

    def sentence(self, utterance: Utterance) -> Sentence:
        element, roles, words = utterance
        forms = utterance.forms()

        def spread(cells: Iterable[str]) -> list[str]:
            """Give each word's cell to the word itself, and a blank to its punctuation."""
            pairs = zip(words, cells, strict=True)
            return [cell * (i == w.place) for w, cell in pairs for i in range(len(w.pieces))]

        tags = spread(tag_of(word.cells, has_categories=self._categories) for word in words)
        names = [name for name in CELL_ROLES if name != "pos"]
        tiers = {name: spread(word.cells[name] for word in words) for name in names}
        is_partial = not self._categories and tiers.pop("morpheme_tags") != tags
        in_text = touches_next(line_of(self._document, element, roles.get("text")), forms)
        in_word = [i > 0 for word in words for i in reversed(range(len(word.pieces)))]
        own = roles.get("wordgloss")
        sentence = tagged_sentence(
            forms,
            tags,
            upos=self._upos,
            cells={"misc": [NO_SPACE_AFTER * any(t) for t in zip(in_text, in_word, strict=True)]},
            comments=self._comments(utterance),
            unread=self._unread + ["the tags of partly analysed words"] * is_partial,
            format="elan",
            lines=[
                (element if word.element is None else word.element).sourceline
                for word in words
                for _ in word.pieces
            ],
            source={
                "media": self._media,
                NAMES_OWN_GLOSSES: bool(own and ("morphemes" in roles or is_named_for_words(own))),
            },
        )
        sentence.set_tiers(tiers)
        return sentence

    def _are_placeholders(self, start: int | None, end: int | None) -> bool:
        """Times that a person has aligned since are no longer whole seconds in a row."""
        if start is None or start % PLACEHOLDER_MS or end != start + PLACEHOLDER_MS:
            return False
        return self._document.root.find(f"HEADER/PROPERTY[@NAME='{PLACEHOLDERS}']") is not None

    def _comments(self, utterance: Utterance) -> list[str]:
        document, (element, roles, _) = self._document, utterance
        values = {"sent_id": self.ids[element], SPEAKER: sentence_tier(roles).speaker}
        times = {key: document.time(element, side) for key, side in TIMES.items()}
        if not self._are_placeholders(*times.values()):
            values |= {key: str(time) for key, time in times.items() if time is not None}
        values["translation"] = line_of(document, element, roles.get("translation"))
        for tier in self._translations[sentence_tier(roles)]:
            name = sentence_id(tier.name.partition("@")[0].replace("=", " "))
            values[f"translation_{name}"] = line_of(document, element, tier)
        texts = document.texts(element, roles.get("note"))
        notes = [comment for text in texts for comment in note_comments(text)]
        # A file with placeholders for its times has the true ones among its notes.
        noted = TIMES.keys() & {key_and_value(note)[0] for note in notes}
        notes.sort(key=lambda note: not note.startswith("# newdoc"))
        n_above = sum(note.startswith("# newdoc") for note in notes)
        comments = comments_of({key: value for key, value in values.items() if key not in noted})
        return [*notes[:n_above], *comments, *notes[n_above:]]


def _other_translations(roles: Roles) -> list[Tier]:
    return [t for t in sentence_tiers(roles) if is_translation(t) and t not in roles.values()]


def _ids(document: Document, utterances: Sequence[Utterance]) -> dict[Any, str]:
    """Each sentence's id. ELAN's own id of its annotation stands in, or tells equal ones apart."""
    typed = {
        element: sentence_id(line_of(document, element, roles.get("sentence")))
        for element, roles, _ in utterances
    }
    counts = Counter(typed.values())
    return {
        element: name
        if name and counts[name] == 1
        else f"{name}-" * bool(name) + element.get(ID, BLANK)
        for element, name in typed.items()
    }
