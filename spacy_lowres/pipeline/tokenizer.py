"""`spacy_lowres.Tokenizer.v1`: a tokenizer that learns from the corpus."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from spacy.attrs import NORM, ORTH, intify_attr
from spacy.language import Language
from spacy.scorer import Scorer
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab

from ..core.errors import LowresError
from ..core.layers import TIERS
from ..core.loading import load_model
from ..core.progress import logger
from ..core.storage import State, read_saved, restore, state_to_bytes
from ..documents.batch import Batch
from ..documents.cells import record_of
from ..documents.chunk_spans import CHUNKS
from ..documents.extra_data import ExtraData
from ..documents.gold import is_later_part
from ..documents.multiwords import mark
from ..documents.records import to_sentences
from ..formats.sentence import Sentence
from ..segmentation.characters import canonical
from ..segmentation.direction import writing_direction
from ..segmentation.ignored_characters import as_seen, has_unseen_space
from ..segmentation.segmenter import Segmenter
from ..segmentation.spacing import GoldSentence, GoldToken
from ..segmentation.special_cases import Piece, SpecialCases
from .base import FITTED, FittedPipe, is_annotated
from .training_run import training_seed

_LAYERS = ("upos", "xpos", "lemma", "chunk", *TIERS)


class Tokenizer:
    """Splits text into words as the training corpus does, multiword tokens included.

    `doc.text` is always the text. Until it is trained, it splits at whitespace and punctuation:
    spaCy tokenizes a corpus before it initializes anything.

    direction: `ltr` or `rtl`, as the corpus's script runs. displaCy finds it in the vocabulary.
    """

    # It learns from a whole corpus at once, in `initialize`.
    is_trainable = False

    def __init__(self, vocab: Vocab) -> None:
        self.vocab = vocab
        self.segmenter = Segmenter()
        self.direction: str | None = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._set_direction(self.direction)  # A pickled vocabulary loses its writing system.

    def __call__(self, text: str) -> Doc:
        pieces, spaces, multiwords, forms, norms = self.segmenter(text)
        doc = Doc(self.vocab, words=pieces, spaces=spaces)
        if multiwords or forms:
            mark(doc, multiwords, forms)
        for i, norm in norms.items():
            doc[i].norm_ = norm
        return doc

    def pipe(self, texts: Iterable[str], batch_size: int = 1000) -> Iterator[Doc]:
        return map(self, texts)

    def add_special_case(self, string: str, substrings: Iterable[Mapping[int | str, str]]) -> None:
        """Always split `string` into these tokens. Each has an `ORTH`, and may have a `NORM`."""
        self.segmenter.special_cases.add(_pieces(string, substrings))

    @property
    def rules(self) -> dict[str, list[dict[int, str]]]:
        """A copy of the special cases. Assign to it to replace them all."""
        return {
            string: [{ORTH: text} | ({NORM: norm} if norm else {}) for text, norm in pieces]
            for string, pieces in self.segmenter.special_cases.rules.items()
        }

    @rules.setter
    def rules(self, rules: Mapping[str, Iterable[Mapping[int | str, str]]] | None) -> None:
        cases = {string: _pieces(string, tokens) for string, tokens in (rules or {}).items()}
        self.segmenter.special_cases = SpecialCases(cases)

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        corpus: Callable[[Language], Iterable[Example]] | None = None,
        pkuseg_model: str | None = None,
        pkuseg_user_dict: str | None = None,
    ) -> None:
        """Fit on all the examples, or on `corpus`, a reader. The special cases stay.

        spaCy calls this whichever components it is about to train. So a trained tokenizer is fitted
        again only along with our components, and only on tokens that are meant as gold.

        The `pkuseg` settings are unused: spaCy passes them to any tokenizer if `lang` is `zh`.
        """
        is_fitted = self.segmenter.find_tokens.is_fitted
        if is_fitted and nlp and not _is_trained_anew(nlp):
            return
        examples = corpus(nlp) if corpus and nlp else get_examples()
        batch = Batch([example.reference for example in examples])
        if is_fitted and not (corpus or has_gold_tokens(batch)):
            return
        if batch.sentences.n_sentences > 1 or is_annotated(batch):
            if not corpus:
                training_seed(nlp)  # Refuses a config that would show us part of the corpus.
            logger.info("Training the tokenizer on %d sentences", batch.sentences.n_sentences)
            special_cases = self.segmenter.special_cases
            self.segmenter = Segmenter.fit(surface_tokens(batch))
            self.segmenter.special_cases = special_cases
            self._set_direction(writing_direction(batch.sentences.types))
            if (earlier := ExtraData.of(nlp).init_from) is not None:
                old = load_model(earlier).tokenizer
                rules = old.segmenter.special_cases.rules if isinstance(old, Tokenizer) else {}
                self.segmenter.special_cases = SpecialCases(rules | special_cases.rules)

    def _set_direction(self, direction: str | None) -> None:
        self.direction = direction
        if direction:
            # A new dict, since all the pipelines of a language share the old one.
            self.vocab.writing_system = {**self.vocab.writing_system, "direction": direction}

    def score(self, examples: Iterable[Example], **settings: Any) -> dict[str, Any]:
        """spaCy's own scores of the Docs' tokens. It cannot compare `del` with a gold `de el`."""
        return Scorer.score_tokenization(
            each for each in examples if _letters(each.predicted) == _letters(each.reference)
        )

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        state = {"kind": type(self).__name__, "fitted": self.segmenter.state()}
        return state_to_bytes(state | {"direction": self.direction})

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        return self._load(data, "The data for the tokenizer")

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        Path(path).write_bytes(self.to_bytes())

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        return self._load(read_saved(Path(path)), str(path))

    def _load(self, data: bytes, source: str) -> Self:
        def load(state: State) -> None:
            self.segmenter = Segmenter(state["fitted"])
            if "direction" in state:
                self._set_direction(state["direction"])
            elif self.segmenter.find_tokens.is_fitted:
                # Format 1 saved none, but its vocabulary has the corpus's words among its labels.
                words = (
                    text for text in self.vocab.strings if text.isalpha() and not text.isupper()
                )
                self._set_direction(writing_direction(words))

        restore(data, source, type(self).__name__, load)
        return self


def _letters(doc: Doc) -> str:
    return "".join(doc.text.split())


def _pieces(string: str, substrings: Iterable[Mapping[int | str, str]]) -> list[Piece]:
    """Check a special case that is written as spaCy's tokenizer takes it."""
    pieces = []
    for token in substrings:
        attributes = {intify_attr(name): value for name, value in token.items()}
        if not {ORTH} <= attributes.keys() <= {ORTH, NORM}:
            raise LowresError(
                f"Each token of the special case {string!r} must set ORTH, and may set only NORM "
                f"besides. One is {dict(token)}."
            )
        pieces.append(Piece(attributes[ORTH], attributes.get(NORM)))
    if (spelled := "".join(piece.text for piece in pieces)) != string:
        raise LowresError(f"The tokens of the special case {string!r} spell {spelled!r}.")
    return pieces


def _is_trained_anew(nlp: Language) -> bool:
    """Whether `nlp.initialize` is replacing all that our components learned from the old tokens.

    spaCy disables the sourced and frozen components while it initializes the others.
    """
    ours = {name: pipe for name, pipe in nlp.components if isinstance(pipe, FittedPipe)}
    if any(pipe.status == FITTED for name, pipe in ours.items() if name in nlp.disabled):
        return False
    return not nlp.component_names or not ours.keys().isdisjoint(nlp.pipe_names)


def has_gold_tokens(corpus: Batch) -> bool:
    """Whether someone annotated these very words, or they are a corpus file's and nothing else.

    Examples for an NER or a text classifier have whatever tokens some tokenizer gave them.
    """
    if any(any(corpus.read(column, given_only=True)) for column in _LAYERS):
        return True
    return bool((corpus.heads(given_only=True) >= 0).any()) or (
        all(map(record_of, corpus.docs)) and not is_for_another_task(corpus)
    )


def is_for_another_task(corpus: Batch) -> bool:
    """Whether the Docs are marked with entities, categories or spans of their own."""
    return any(
        doc.cats or doc.spans.keys() - {CHUNKS} or (len(doc) and doc.has_annotation("ENT_IOB"))
        for doc in corpus.docs
    )


def surface_tokens(corpus: Batch) -> list[GoldSentence]:
    """Each sentence's tokens, as the segmentation algorithms learn from them."""
    shared: dict[GoldToken, GoldToken] = {}  # One object for equal tokens saves much memory.
    sentences = filter(None, map(_gold_tokens, to_sentences(corpus.docs)))
    return [[shared.setdefault(token, token) for token in tokens] for tokens in sentences]


def _gold_tokens(sentence: Sentence) -> GoldSentence:
    """The tokens without invisible characters, and with each wrongly split word put together."""
    tokens: list[GoldToken] = []
    for typed, first, last, space_after in sentence.tokens():
        form, *words = map(_plain, [typed, *sentence.forms[first : last + 1]])
        words = list(filter(None, words)) or [form]
        is_spaced = space_after or has_unseen_space(typed)
        if not form:
            if tokens and is_spaced:
                tokens[-1] = tokens[-1]._replace(space_after=True)
            continue
        if tokens and is_later_part(sentence.cells["deprel"][first]):
            start = tokens.pop()
            joined = [*start.words[:-1], start.words[-1] + words[0], *words[1:]]
            form, *words = map(_plain, [start.form + form, *joined])
        tokens.append(GoldToken(form, tuple(words), is_spaced))
    return tokens


def _plain(form: str) -> str:
    return canonical(" ".join(as_seen(form).split()))


def create_tokenizer() -> Callable[[Language], Tokenizer]:
    return lambda nlp: Tokenizer(nlp.vocab)
