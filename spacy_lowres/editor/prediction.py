"""Have a model fill what a person has not confirmed."""

from collections.abc import Collection, Sequence

from spacy.language import Language

from ..annotation.analyses import Analysis, analyses_of
from ..annotation.corrections import ENTRIES, TAG, cells_of, edited
from ..core.layers import PREDICTED
from ..core.memory_zones import bounded_vocab
from ..documents.records import to_docs
from ..documents.user_data import GIVEN
from ..formats.sentence import Sentence
from ..pipeline.base import FITTED, FittedPipe
from .drafts import Draft, as_guesses, layers_of


def predicted_layers(nlp: Language) -> set[str]:
    """The layers that a model fills, found by running it on two made-up words."""
    [analysis] = _analyses(nlp, [Sentence(["a", "b"])])
    return set(analysis.probs)


def predicted(
    nlp: Language, drafts: Sequence[Draft], layers: Collection[str], *, keep_guesses: bool = False
) -> list[Draft]:
    """Return the drafts with the model's guesses in those layers.

    keep_guesses: fill only the blank cells, and leave any earlier guesses as they are.
    """
    inputs = [draft.sentence if keep_guesses else draft.given() for draft in drafts]
    pairs = zip(drafts, _analyses(nlp, inputs), strict=True)
    return [_with_guesses(draft, analysis, layers) for draft, analysis in pairs]


def _analyses(nlp: Language, sentences: Sequence[Sentence]) -> list[Analysis]:
    with bounded_vocab(nlp):
        return list(analyses_of(nlp.pipe(to_docs(sentences, nlp.vocab))))


def _with_guesses(draft: Draft, analysis: Analysis, layers: Collection[str]) -> Draft:
    filled, probs = analysis
    chances = {
        (name, word): prob
        for name in PREDICTED
        for word, prob in enumerate(probs.get(name, ()))
        if prob != GIVEN
    }
    shown = layers_of(draft.sentence, layers)
    guesses = {
        cell: prob
        for cell, prob in as_guesses(filled, chances).items()
        if cell[0] in shown and cell not in draft.left_blank
    }
    values = Draft(filled).values(guesses)
    if "morphemes" in layers:
        values |= {(ENTRIES, i): cell for i, cell in enumerate(cells_of(filled, ENTRIES)) if cell}
    return Draft(edited(draft.sentence, values), {**draft.guesses, **guesses}, draft.left_blank)


def likeliest(nlp: Language, draft: Draft, layer: str, word: int) -> list[str]:
    """The model's values for a cell, the likeliest first, given the person's other cells."""
    sentence = draft.clearing({(layer, word)}).given()
    columns = [layer]
    if layer == TAG:
        columns = ["upos", "xpos"] if sentence.tags_are_upos else ["xpos", "upos"]
    found: dict[str, list[str]] = {}
    with bounded_vocab(nlp):
        [doc] = to_docs([sentence], nlp.vocab)
        for _, pipe in nlp.pipeline:
            if isinstance(pipe, FittedPipe) and pipe.status == FITTED:
                for column in columns:  # A later component builds on the others, so it knows best.
                    found[column] = pipe.likeliest(doc, column, word) or found.get(column, [])
            doc = pipe(doc)
    return next(filter(None, map(found.get, columns)), [])
