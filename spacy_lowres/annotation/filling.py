"""Run a model over inputs of any size, in bounded memory and on any number of workers."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from ..core.errors import CorpusError, Fault
from ..core.loading import bounded_vocab
from ..core.progress import logger
from ..core.workers import mapping
from ..documents.user_data import LANGUAGE
from ..parsing.relations import Relations
from .contradictions import contradictions, relations_of
from .inputs import SENTENCES, Input, Piece, pieces_of

# Turns analysed Docs into something that outlives them and can be sent to another process.
Finish = Callable[[Iterable[Doc]], Any]


@contextmanager
def filling(
    nlp: Language,
    inputs: Iterable[tuple[Input, Finish]],
    *,
    jobs: int = 1,
    scheduler: str | None = None,
    carry_skipped: bool = False,
) -> Iterator[Iterator[tuple[Input, Any]]]:
    """Yield a stream with each piece's input and result, in order.

    One stream runs through all the inputs, so that many small files keep the workers busy too.
    It ends in a `CorpusError` for all the inputs' faults, if they have any.
    `carry_skipped` is as for `read_sentences`.
    """
    owners: deque[Input] = deque()

    def tasks() -> Iterator[tuple[Piece, Finish]]:
        relations = relations_of(nlp)
        faults: list[Fault] = []
        for source, finish in inputs:
            try:
                for piece in pieces_of(source, nlp, carry_skipped=carry_skipped):
                    if relations:
                        piece = _vet(piece, source, nlp, relations, faults)
                    if not faults:
                        owners.append(source)
                        yield piece, finish
            except CorpusError as error:
                faults += error.faults
        if faults:
            raise CorpusError(faults)

    with mapping(partial(_fill, nlp), jobs=jobs, scheduler=scheduler) as fill:
        yield ((owners.popleft(), result) for result in fill(tasks()))


def _vet(
    piece: Piece, source: Input, nlp: Language, relations: Relations, faults: list[Fault]
) -> Piece:
    """Add the piece's contradictions to `faults`, or with `skip_invalid` have them passed over."""
    found = {
        place: own
        for place, sentence in enumerate(piece.sentences(nlp))
        if (own := list(contradictions(sentence, relations)))
    }
    error = CorpusError([fault for own in found.values() for fault in own])
    if found and source.reading.get("skip_invalid") and piece.kind == SENTENCES:
        logger.warning("%s\nSkipped %d contradictory sentence(s)", error, len(found))
        return piece._replace(passed_over=frozenset(found))
    faults += error.faults
    return piece


def _fill(nlp: Language, task: tuple[Piece, Finish]) -> Any:
    piece, finish = task
    with bounded_vocab(nlp):
        docs, language = list(piece.docs(nlp)), nlp.meta["lang"]
        for doc in docs if language != nlp.lang else ():
            doc.user_data[LANGUAGE] = language
        analysed = nlp.pipe(doc for i, doc in enumerate(docs) if i not in piece.passed_over)
        return finish(
            doc if i in piece.passed_over else next(analysed) for i, doc in enumerate(docs)
        )
