"""`suggest`: the sentences of a pool that are most worth annotating next."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Unpack

from spacy.language import Language
from spacy.tokens import Doc

from ..core.errors import LowresError, check_choice, check_seed
from ..core.loading import load_model
from ..core.progress import logger
from ..core.read_options import ReadOptions
from ..documents.corpus import PathLike, Source, read_all
from ..documents.records import to_sentences
from ..formats.digests import IS_PICKED
from ..formats.joining import set_ids_apart
from ..formats.sheets.predictions import MODEL_LABELS
from .analyses import Analysis, analyses_of, docs_of
from .inputs import inputs_of
from .selection import STRATEGIES, Shortlist
from .sheet_hints import model_labels, with_hints
from .streaming import annotating

DEFAULT_SENTENCES = 50
# The shortlist holds at least this many sentences, and at least four for each pick.
_SHORTLIST = 5000


def suggest(
    model: Language | PathLike,
    pool: Source,
    n: int | None = None,
    *,
    words: int | None = None,
    exclude: Source = (),
    strategy: str | None = None,
    seed: int = 0,
    mark: bool = True,
    jobs: int = 1,
    **reading: Unpack[ReadOptions],
) -> list[Doc]:
    """Pick the sentences to annotate next, and return them best first, with blank cells filled.

    pool: corpora or raw text of any size. No sentence is picked twice, and none that the pool
        also has fully annotated.
    n, words: at most this many sentences, and this many words. With neither, 50 sentences.
    exclude: corpora whose sentences must not be picked, such as the one trained on. `reading`
        is for the pool, and only its encoding applies to these.
    mark: note in MISC which cells were filled, so that `review` knows them from yours.
    """
    check_choice("strategy", strategy := strategy or STRATEGIES[0], STRATEGIES)
    check_seed(seed)
    if any(limit is not None and limit < 1 for limit in (n, words)):
        raise LowresError("The number of sentences or words to pick must be 1 or more.")
    n = n or words or DEFAULT_SENTENCES
    nlp = load_model(model)
    shortlist = Shortlist(strategy, max(_SHORTLIST, words or 4 * n), seed=seed)
    for sentence in to_sentences(read_all(exclude, nlp.vocab, encoding=reading.get("encoding"))):
        shortlist.exclude(sentence)
    sources = (replace(source, needs_digests=True) for source in inputs_of(pool, reading))
    inputs = ((source, _listed_analyses) for source in sources)
    with annotating(nlp, inputs, jobs=jobs) as results:
        for _, analyses in results:
            for analysis in analyses:
                shortlist.offer(analysis)
    picks = list(islice(_within_budget(words, shortlist.ranked()), n))
    if not picks:
        raise LowresError(
            "Nothing is left to pick: each sentence of the pool is excluded, too long, or has "
            "all the tags, glosses and heads that this model predicts."
        )
    logger.info("Picked %d sentences, %d words", len(picks), sum(len(p.sentence) for p in picks))
    for_sheets = {IS_PICKED: True, MODEL_LABELS: model_labels(nlp)}
    for pick in picks:
        pick.sentence.source = with_hints(pick, mark=mark).source | for_sheets
    set_ids_apart([pick.sentence for pick in picks])
    return docs_of(picks, nlp.vocab)


def _listed_analyses(docs: Iterable[Doc]) -> list[Analysis]:
    return list(analyses_of(docs))


def _within_budget(words: int | None, ranked: Iterator[Analysis]) -> Iterator[Analysis]:
    """Yield each sentence that still fits in the budget of words."""
    left = words or float("inf")
    for analysis in ranked:
        if len(analysis.sentence) <= left:
            left -= len(analysis.sentence)
            yield analysis
        if not left:
            return
