"""Run a model over inputs of any size, in bounded memory and on any number of workers."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from ..core.errors import CorpusError, Fault
from ..core.memory_zones import bounded_vocab
from ..core.progress import logger
from ..core.workers import worker_pool
from ..documents.categories import noting_other_tags
from ..documents.user_data import LANGUAGE
from ..parsing.relations import Relations
from .contradictions import contradictions, relations_of
from .inputs import SENTENCES, Input, InputBatch, input_batches

# Converts annotated Docs to a result that can be pickled, and that outlives their memory zone.
Export = Callable[[Iterable[Doc]], Any]


@contextmanager
def annotating(
    nlp: Language,
    inputs: Iterable[tuple[Input, Export]],
    *,
    jobs: int = 1,
    scheduler: str | None = None,
    carry_skipped: bool = False,
) -> Iterator[Iterator[tuple[Input, Any]]]:
    """Yield a stream of each batch's input and exported result, in order.

    One stream runs through all the inputs, so that many small files keep the workers busy too. If
    any input has faults, the stream ends in a `CorpusError` that lists them all. `carry_skipped` is
    as for `read_sentences`.
    """
    pending_inputs: deque[Input] = deque()

    def tasks() -> Iterator[tuple[InputBatch, Export]]:
        relations = relations_of(nlp)
        faults: list[Fault] = []
        for source, export in inputs:
            try:
                for batch in input_batches(source, nlp, carry_skipped=carry_skipped):
                    if relations:
                        batch = _check_given_trees(batch, source, nlp, relations, faults)
                    if not faults:
                        pending_inputs.append(source)
                        yield batch, export
            except CorpusError as error:
                faults += error.faults
        if faults:
            raise CorpusError(faults)

    with worker_pool(partial(_annotate_batch, nlp), jobs=jobs, scheduler=scheduler) as run_all:
        yield ((pending_inputs.popleft(), result) for result in run_all(tasks()))


def _check_given_trees(
    batch: InputBatch, source: Input, nlp: Language, relations: Relations, faults: list[Fault]
) -> InputBatch:
    """Add the batch's contradictions to `faults`, or with `skip_invalid` skip those sentences."""
    found = {
        place: errors
        for place, sentence in enumerate(batch.sentences(nlp))
        if (errors := list(contradictions(sentence, relations)))
    }
    error = CorpusError([fault for errors in found.values() for fault in errors])
    if found and source.reading.get("skip_invalid") and batch.kind == SENTENCES:
        logger.warning("%s\nSkipped %d contradictory sentence(s)", error, len(found))
        return batch._replace(skipped=frozenset(found))
    faults += error.faults
    return batch


def _annotate_batch(nlp: Language, task: tuple[InputBatch, Export]) -> Any:
    batch, export = task
    with bounded_vocab(nlp):
        docs, language = list(batch.docs(nlp)), nlp.meta["lang"]
        for doc in docs if language != nlp.lang else ():
            doc.user_data[LANGUAGE] = language
        analysed = nlp.pipe(doc for i, doc in enumerate(docs) if i not in batch.skipped)
        analysed = noting_other_tags(nlp, analysed)
        return export(doc if i in batch.skipped else next(analysed) for i, doc in enumerate(docs))
