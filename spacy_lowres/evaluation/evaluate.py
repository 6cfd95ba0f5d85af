"""Score a pipeline on a corpus, as a whole and part by part."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, Unpack

from spacy.language import Language
from spacy.tokens import Doc

from ..core.errors import LowresError
from ..core.layers import LAYERS, PREDICTED
from ..core.loading import load_model
from ..core.read_options import ReadOptions
from ..documents.corpus import PathLike, Source, read_all
from ..documents.raw_text import paragraphs
from ..documents.records import batches, words_only
from ..formats.sentence import Sentence
from ..pipeline.corrector import Corrector
from ..pipeline.lemmatizer import EditLemmatizer
from ..pipeline.parser import EnsembleParser
from ..pipeline.tagger import Tagger
from .scores import PART_SEPARATOR, Scores, score_sentences, scored_sentences

_TAG_ATTRIBUTES = {"token.pos", "token.tag", "token.morph"}
_TAG_SCORES = ("pos_acc", "tag_acc", "morph_acc", "fine_acc")

# Runs the pipeline on fresh Docs of one batch, without the named components.
_Run = Callable[[Sequence[str]], list[Doc]]
# A component's name and the name of a part of it.
_Part = tuple[str, str]


def evaluate(
    model: Language | PathLike,
    gold: Source,
    *,
    raw_text: bool = False,
    parts: bool = False,
    **reading: Unpack[ReadOptions],
) -> Scores:
    """Score a pipeline on a corpus's words and sentences, with every other column blanked.

    raw_text: give it only the text, with a space after each sentence, and score its tokens, words
        and sentences too.
    parts: also score each tagger, each member of a parser and their vote, under keys such as
        `fine_tagger/alone/pos_acc` and `ensemble_parser/vote/dep_uas`.
    """
    nlp = load_model(model)
    sentences: list[Sentence] = []
    predicted: list[Sentence] = []
    by_part: dict[_Part, list[Sentence]] = defaultdict(list)
    for run in _runs(nlp, read_all(gold, nlp.vocab, **reading), sentences, raw_text=raw_text):
        predicted += scored_sentences(run(()))
        for key, analyses in _parts(nlp, run) if parts else ():
            by_part[key] += analyses
    if not sentences:
        raise LowresError("The gold corpus has no sentences.")
    scores = score_sentences(sentences, predicted, _known_words(nlp), raw_text=raw_text)
    if not scores:
        raise LowresError(
            "The gold corpus has none of the layers that the model predicts. It has "
            f"{_layers_of(sentences)}, and the model predicts {_layers_of(predicted)}."
        )
    for (name, part), predicted in by_part.items():
        own = score_sentences(sentences, predicted)
        if "morph_acc" in scores and "morph_acc" not in own:
            own.pop("fine_acc", None)  # Without FEATS it would be that of UPOS alone.
        keys = ["dep_uas"] if isinstance(nlp.get_pipe(name), EnsembleParser) else _TAG_SCORES
        scores |= {PART_SEPARATOR.join([name, part, k]): own[k] for k in keys if k in own}
    return scores


def _runs(
    nlp: Language, gold: Iterable[Doc], sentences: list[Sentence], *, raw_text: bool
) -> Iterator[_Run]:
    """Yield a run for each batch, and add the gold `sentences`, so that no Doc need be kept."""

    def run(make_doc: Callable[[Any], Doc], inputs: list, disable: Sequence[str]) -> list[Doc]:
        return list(nlp.pipe(map(make_doc, inputs), disable=disable))

    for docs in batches(gold):
        sentences += scored_sentences(docs)
        if not raw_text:
            yield partial(run, partial(words_only, vocab=nlp.vocab), docs)
    if raw_text:
        for text in paragraphs(nlp, (sentence.text() + " " for sentence in sentences)):
            yield partial(run, nlp.tokenizer, [text])


def _known_words(nlp: Language) -> set[str]:
    """The words that the last tagger learned from, or without any, those of the lemmatizer."""
    for kind in (Tagger, EditLemmatizer):
        for _, pipe in reversed(nlp.pipeline):
            if isinstance(pipe, kind) and pipe.known_words:
                return set(pipe.known_words)
    return set()


def _layers_of(sentences: Sequence[Sentence]) -> str:
    titles = (LAYERS[name].title for name in PREDICTED if any(s.has(name) for s in sentences))
    return ", ".join(titles) or "none"


def _parts(nlp: Language, run: _Run) -> Iterator[tuple[_Part, list[Sentence]]]:
    """Yield the predictions of each tagger, of each member of a parser and of their vote."""
    taggers: list[str] = []
    for i, (name, pipe) in enumerate(nlp.pipeline):
        later = nlp.pipe_names[i + 1 :]
        if _TAG_ATTRIBUTES.intersection(nlp.get_pipe_meta(name).assigns):
            if not isinstance(pipe, Corrector):  # Rules have nothing to correct on their own.
                yield (name, "alone"), scored_sentences(run([*taggers, *later]))
            if taggers:
                yield (name, "combined"), scored_sentences(run(later))
            taggers.append(name)
        if isinstance(pipe, EnsembleParser) and pipe.labels:
            vote = scored_sentences(docs := run(later))
            for member, heads in pipe.member_heads(docs).items():
                rest = iter(heads.tolist())
                trees = [replace(own, heads=list(islice(rest, len(own)))) for own in vote]
                yield (name, f"member {member}"), trees
            yield (name, "vote"), vote
