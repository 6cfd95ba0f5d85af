"""Fill in corpora, or analyse raw text, with a trained pipeline."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, groupby
from pathlib import Path
from typing import Any, Unpack

from spacy.language import Language
from spacy.tokens import Doc, DocBin

from .corpus import PathLike, Source
from .formats import DOCBIN, write_sentences
from .formats.sentence import Sentence
from .loop import marks
from .loop.analyses import analyses_of
from .loop.filling import filling
from .loop.pieces import inputs_of
from .loop.targets import Target, plan_targets
from .pipeline.base import FittedPipe
from .pipeline.records import to_sentences
from .pipeline.trained import load_model
from .protection import Output, protecting
from .read_options import ReadOptions
from .workers import check_workers


@contextmanager
def _overwriting(nlp: Language) -> Iterator[None]:
    settings = {pipe: pipe.overwrite for _, pipe in nlp.pipeline if isinstance(pipe, FittedPipe)}
    try:
        for pipe in settings:
            pipe.overwrite = True
        yield
    finally:
        for pipe, overwrite in settings.items():
            pipe.overwrite = overwrite


def annotate(
    model: Language | PathLike,
    source: Source,
    output: PathLike,
    *,
    replace_annotations: bool = False,
    mark: bool = False,
    jobs: int = 1,
    scheduler: str | None = None,
    output_format: str | None = None,
    force: bool = False,
    **reading: Unpack[ReadOptions],
) -> list[Path]:
    """Write `source` with its blank cells filled, and return the files written.

    Filled cells are kept, and the rest is made to fit them, unless `replace_annotations` is set.
    Where they contradict each other, `CorpusError` gives the places and nothing is written.

    output: a file for all the inputs together, or a folder for each in its own format.
    mark: note in MISC which cells were filled, with their probabilities.
    jobs, scheduler: the processes to work in (-1 is one a core), or a Dask scheduler's address.
    force: allow replacing files that exist, which may hold corrections.
    format: any that `read` takes, `text` for running text, or `lines` for a sentence a line.
        By default the name and content tell, though never `lines`.
    """
    check_workers(jobs, scheduler)
    targets = plan_targets(list(inputs_of(source, reading)), output, output_format)
    if mark:
        for target in set(targets.values()):
            marks.check_format(target.path, target.format)
    to_text = _marked_sentences if mark else _plain_sentences
    inputs = [(item, _packed if to.format == DOCBIN else to_text) for item, to in targets.items()]
    distinct = list(dict.fromkeys(targets.values()))
    outputs = [Output(target.path) for target in distinct]
    sources = [item.path for item in targets if item.docs is None]
    with ExitStack() as stack:
        paths = stack.enter_context(protecting(outputs, sources, reading, force=force))
        drafts = dict(zip(distinct, paths, strict=True))
        nlp = load_model(model)
        if replace_annotations:
            stack.enter_context(_overwriting(nlp))
        results = stack.enter_context(
            filling(nlp, inputs, jobs=jobs, scheduler=scheduler, carry_skipped=True)
        )
        for target, own in groupby(results, key=lambda result: targets[result[0]]):
            _save((result for _, result in own), target, drafts[target])
        for target, draft in drafts.items():
            if not draft.exists():
                _save((), target, draft)
    return [target.path for target in drafts]


def _plain_sentences(docs: Iterable[Doc]) -> list[Sentence]:
    return list(map(marks.unmark, to_sentences(docs)))


def _marked_sentences(docs: Iterable[Doc]) -> list[Sentence]:
    return list(map(marks.mark, analyses_of(docs)))


def _packed(docs: Iterable[Doc]) -> bytes:
    return DocBin(docs=docs, store_user_data=True).to_bytes()


def _save(results: Iterable[Any], target: Target, draft: Path) -> None:
    if target.format == DOCBIN:
        merged = DocBin(store_user_data=True)
        for result in results:
            merged.merge(DocBin(store_user_data=True).from_bytes(result))
        merged.to_disk(draft)
    else:
        write_sentences(chain.from_iterable(results), draft, target.format)
