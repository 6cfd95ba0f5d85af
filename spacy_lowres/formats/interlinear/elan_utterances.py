"""An ELAN document's sentences, and the cells that its tiers give each word."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ...core.words import BLANK
from ..morphemes import join_morphemes, with_gaps
from ..touching_punctuation import listed_span, parted, split_text, word_spans
from .elan_document import START, Document, Tier
from .elan_roles import Roles, morph_tier, sentence_tier
from .flextext_morphs import MORPH_TIERS, FlexMorph, tiers_of

# The role of the tier for each of a word's cells. `pos` is the word's own category.
CELL_ROLES = dict(zip(MORPH_TIERS, ("morphemes", "gloss", "tag"), strict=True)) | {
    "gloss": "wordgloss",
    "pos": "wordtag",
}
NO_CELLS = dict.fromkeys(CELL_ROLES, BLANK)


class Word(NamedTuple):
    """A word's annotation, or None if the sentence has only a transcript.

    pieces: the word and the punctuation that touches it. `place` is the word's index among them.
    """

    element: Any
    cells: dict[str, str]
    pieces: list[str]
    place: int


class Utterance(NamedTuple):
    """A sentence's annotation, with its speaker's tiers."""

    element: Any
    roles: Roles
    words: list[Word]

    def forms(self) -> list[str]:
        return [piece for word in self.words for piece in word.pieces]


def utterances_of(document: Document, speakers: Sequence[Roles]) -> list[Utterance]:
    """All the speakers' sentences that have words, in the order of time."""
    found = []
    for roles in speakers:
        start = 0
        for element in _annotations(document, sentence_tier(roles)):
            start = document.time(element, START) or start
            if words := words_of(document, element, roles):
                found.append((start, Utterance(element, roles, words)))
    return [utterance for _, utterance in sorted(found, key=lambda pair: pair[0])]


def _annotations(document: Document, tier: Tier) -> Iterator[Any]:
    if tier.parent is None:
        yield from sorted(tier.annotations(), key=lambda each: document.time(each, START) or 0)
    else:
        for owner in _annotations(document, tier.parent):
            yield from document.children(owner, tier)


def line_of(document: Document, element: Any, tier: Tier | None) -> str:
    return " ".join(document.texts(element, tier))


def words_of(document: Document, sentence: Any, roles: Roles) -> list[Word]:
    """The words on their own tier, or else those of the transcript."""
    elements = document.under(sentence, roles["word"].unit) if "word" in roles else []
    typed = {each: text for each in elements if (text := line_of(document, each, roles["word"]))}
    if not typed:
        forms = split_text(line_of(document, sentence, roles.get("text")))
        return [Word(None, NO_CELLS, [form], 0) for form in forms]
    cells = [_cells(document, element, text, roles) for element, text in typed.items()]
    spans = word_spans(list(typed.values()), [own["morphemes"] for own in cells])
    return [
        Word(element, own, *parted(text, listed_span(text, span, listed)))
        for (element, text), own, span in zip(typed.items(), cells, spans, strict=True)
        for listed in [document.texts(element, roles.get("whole"))]
    ]


def morph_cells(roles: Roles) -> dict[str, Tier]:
    """The tiers that have an annotation for each morpheme, by the cell that they make."""
    morphs = morph_tier(roles)
    family = morphs.family() if morphs else []
    tiers = {name: roles.get(CELL_ROLES[name]) for name in MORPH_TIERS}
    return {name: tier for name, tier in tiers.items() if tier and tier in family}


def morphs_of(document: Document, word: Any, roles: Roles) -> dict[Any, list[str]]:
    """Each morpheme's annotation, with its form, gloss and tag as they are typed."""
    morphs, tiers = morph_tier(roles), morph_cells(roles)
    return {
        element: [line_of(document, element, tiers.get(name)) for name in MORPH_TIERS]
        for element in (document.under(word, morphs) if morphs else ())
    }


def _cells(document: Document, word: Any, text: str, roles: Roles) -> dict[str, str]:
    by_morph = morph_cells(roles)
    cells = {
        name: join_morphemes(document.texts(word, roles.get(role)))
        for name, role in CELL_ROLES.items()
        if name not in by_morph
    }
    cells = {name: cell if name == "pos" else with_gaps(cell) for name, cell in cells.items()}
    typed = list(filter(any, morphs_of(document, word, roles).values()))
    has_forms = any(form for form, _, _ in typed)
    morphs = [
        FlexMorph(marked, gls=gloss, msa=tag, type="infix" * _is_infix(marked))
        for form, gloss, tag in typed
        for marked in [form if has_forms else gloss]  # Without forms, the glosses have the marks.
    ]
    joined = tiers_of(morphs, text) | ({} if has_forms else {"morphemes": BLANK})
    return cells | {name: joined[name] for name in by_morph}


def _is_infix(form: str) -> bool:
    return len(form) > 2 and form[0] == form[-1] == "-"


def has_categories(utterances: Sequence[Utterance]) -> bool:
    return any(word.cells["pos"] for utterance in utterances for word in utterance.words)
