"""Score a pipeline on a corpus, as a whole and part by part."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Unpack

from spacy.language import Language
from spacy.tokens import Doc

from ..core.errors import LowresError
from ..core.layers import LAYERS, PREDICTED
from ..core.loading import load_model
from ..core.read_options import ReadOptions
from ..documents.corpus import PathLike, Source, read_all
from ..documents.raw_text import paragraphs
from ..documents.records import batches, to_sentences, words_only
from ..formats.sentence import Sentence
from ..pipeline.corrector import Corrector
from ..pipeline.lemmatizer import EditLemmatizer
from ..pipeline.parser import EnsembleParser
from ..pipeline.tagger import Tagger
from .scores import PART_SEPARATOR, Scores, score_sentences

_TAG_ATTRIBUTES = {"token.pos", "token.tag", "token.morph"}
_TAG_SCORES = ("pos_acc", "tag_acc", "morph_acc", "fine_acc")

# Runs the pipeline on fresh Docs without the named components, and yields them in batches.
_Run = Callable[[Sequence[str]], Iterator[list[Doc]]]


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
    docs = list(read_all(gold, nlp.vocab, **reading))
    sentences = list(to_sentences(docs))
    if not sentences:
        raise LowresError("The gold corpus has no sentences.")
    texts = list(paragraphs(nlp, (s.text() + " " for s in sentences))) if raw_text else []

    def run(disable: Sequence[str]) -> Iterator[list[Doc]]:
        inputs = map(nlp.tokenizer, texts) if raw_text else (words_only(d, nlp.vocab) for d in docs)
        return (list(nlp.pipe(group, disable=disable)) for group in batches(inputs))

    predicted = _predicted(run, ())
    scores = score_sentences(sentences, predicted, _known_words(nlp), raw_text=raw_text)
    if not scores:
        raise LowresError(
            "The gold corpus has none of the layers that the model predicts. It has "
            f"{_layers_of(sentences)}, and the model predicts {_layers_of(predicted)}."
        )
    if parts:
        for name, part, predicted, keys in _parts(nlp, run):
            own = score_sentences(sentences, predicted)
            if "morph_acc" in scores and "morph_acc" not in own:
                own.pop("fine_acc", None)  # Without FEATS it would be that of UPOS alone.
            scores |= {PART_SEPARATOR.join([name, part, k]): own[k] for k in keys if k in own}
    return scores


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


def _predicted(run: _Run, disable: Sequence[str]) -> list[Sentence]:
    return [sentence for docs in run(disable) for sentence in to_sentences(docs)]


def _parts(nlp: Language, run: _Run) -> Iterator[tuple[str, str, list[Sentence], Sequence[str]]]:
    """Yield a component's name, a part's name, that part's predictions and what to score."""
    taggers: list[str] = []
    for i, (name, pipe) in enumerate(nlp.pipeline):
        later = nlp.pipe_names[i + 1 :]
        if _TAG_ATTRIBUTES.intersection(nlp.get_pipe_meta(name).assigns):
            if not isinstance(pipe, Corrector):  # Rules have nothing to correct on their own.
                yield name, "alone", _predicted(run, [*taggers, *later]), _TAG_SCORES
            if taggers:
                yield name, "combined", _predicted(run, later), _TAG_SCORES
            taggers.append(name)
        if isinstance(pipe, EnsembleParser) and pipe.labels:
            for part, predicted in _trees(pipe, run(later)).items():
                yield name, part, predicted, ["dep_uas"]


def _trees(parser: EnsembleParser, parsed: Iterator[list[Doc]]) -> dict[str, list[Sentence]]:
    """The sentences with each member's heads, and then with those of their vote."""
    members: dict[str, list[Sentence]] = {}
    vote: list[Sentence] = []
    for docs in parsed:
        sentences = list(to_sentences(docs))
        vote += sentences
        for name, heads in parser.member_heads(docs).items():
            rest = iter(heads.tolist())
            own = (replace(s, heads=list(islice(rest, len(s)))) for s in sentences)
            members.setdefault(f"member {name}", []).extend(own)
    return members | {"vote": vote}
