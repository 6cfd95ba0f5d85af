"""Fill in corpora, or analyse raw text, with a trained pipeline."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, Unpack

from spacy.language import Language
from spacy.tokens import Doc, DocBin

from ..core.loading import load_model
from ..core.protection import Output, protecting
from ..core.read_options import ReadOptions
from ..core.workers import check_workers
from ..documents.corpus import PathLike, Source
from ..documents.docbins import pack, report_left_out
from ..documents.records import to_sentences
from ..formats.detection import DOCBIN
from ..formats.joining import as_text, text_name
from ..formats.registry import write_sentences
from ..formats.sentence import Sentence
from ..formats.sheets.predictions import MODEL_LABELS
from ..formats.sheets.reader import SHEET_FORMATS
from ..pipeline.base import FittedPipe
from . import marks
from .analyses import analyses_of
from .inputs import Input, inputs_of
from .sheet_hints import model_labels, with_hints
from .streaming import Export, annotating
from .targets import Target, plan_targets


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
    planned = plan_targets(list(inputs_of(source, reading)), output, output_format)
    targets = {
        replace(item, needs_digests=target.format in SHEET_FORMATS): target
        for item, target in planned.items()
    }
    if mark:
        for target in set(targets.values()):
            marks.check_format(target.path, target.format)
    inputs = [(item, _export_for(item, target, mark=mark)) for item, target in targets.items()]
    distinct = list(dict.fromkeys(targets.values()))
    outputs = [Output(target.path) for target in distinct]
    sources = [item.path for item in targets if item.docs is None]
    with ExitStack() as stack:
        paths = stack.enter_context(protecting(outputs, sources, reading, force=force))
        drafts = dict(zip(distinct, paths, strict=True))
        nlp = load_model(model)
        for _, pipe in nlp.pipeline:
            if replace_annotations and isinstance(pipe, FittedPipe):
                stack.callback(setattr, pipe, "overwrite", pipe.overwrite)  # Restore it afterwards.
                pipe.overwrite = True
        results = stack.enter_context(
            annotating(nlp, inputs, jobs=jobs, scheduler=scheduler, carry_skipped=True)
        )
        save = partial(_save, labels=model_labels(nlp), are_joined=len(distinct) < len(targets))
        for target, group in groupby(results, key=lambda result: targets[result[0]]):
            save(group, target, drafts[target])
        for target, draft in drafts.items():
            if not draft.exists():
                save((), target, draft)
    return [target.path for target in drafts]


def _export_for(source: Input, target: Target, *, mark: bool) -> Export:
    if target.format == DOCBIN:  # A DocBin that kept its sources still keeps them afterwards.
        return partial(_packed, keep_source=source.format == DOCBIN and source.docs is None)
    if target.format == "xlsx":  # A workbook shades the doubtful cells.
        return partial(_sentences_with_probs, mark=mark)
    return _marked_sentences if mark else _plain_sentences


def _plain_sentences(docs: Iterable[Doc]) -> list[Sentence]:
    return list(map(marks.unmark, to_sentences(docs)))


def _marked_sentences(docs: Iterable[Doc]) -> list[Sentence]:
    return list(map(marks.mark, analyses_of(docs)))


def _sentences_with_probs(docs: Iterable[Doc], *, mark: bool) -> list[Sentence]:
    return [with_hints(analysis, mark=mark) for analysis in analyses_of(docs)]


def _packed(docs: Iterable[Doc], *, keep_source: bool) -> tuple[bytes, list[str]]:
    packed, left_out = pack(docs, keep_source=keep_source)
    return packed.to_bytes(), left_out


def _save(
    results: Iterable[tuple[Input, Any]],
    target: Target,
    draft: Path,
    *,
    labels: dict[str, list[str]],
    are_joined: bool,
) -> None:
    if target.format == DOCBIN:
        merged, left_out = DocBin(store_user_data=True), []
        for _, (data, names) in results:
            merged.merge(DocBin(store_user_data=True).from_bytes(data))
            left_out += names
        merged.to_disk(draft)
        report_left_out(left_out)
        return
    texts = (
        as_text(
            chain.from_iterable(sentences for _, sentences in group),
            text_name(source.name) if are_joined and source.docs is None else None,
        )
        for source, group in groupby(results, key=itemgetter(0))
    )
    write_sentences(_with_labels(chain.from_iterable(texts), labels), draft, target.format)


def _with_labels(sentences: Iterator[Sentence], labels: dict[str, list[str]]) -> Iterator[Sentence]:
    if first := next(sentences, None):
        yield replace(first, source=first.source | {MODEL_LABELS: labels})
    yield from sentences
