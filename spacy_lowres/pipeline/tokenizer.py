"""`spacy_lowres.Tokenizer.v1`: a tokenizer that learns from the corpus."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Self

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab

from ..core.progress import logger
from ..core.storage import State, read_saved, restore, state_to_bytes
from ..documents.batch import Batch
from ..documents.gold import is_later_part
from ..documents.multiwords import mark
from ..documents.records import to_sentences
from ..formats.sentence import Sentence
from ..segmentation.characters import canonical
from ..segmentation.ignored_characters import as_seen, has_unseen_space
from ..segmentation.segmenter import Segmenter
from ..segmentation.spacing import GoldSentence, GoldToken
from .base import is_annotated, training_seed


class Tokenizer:
    """Splits text into words as the training corpus does, multiword tokens included.

    `doc.text` is always the text. Until it is trained, it splits at whitespace and punctuation:
    spaCy tokenizes a corpus before it initializes anything.
    """

    def __init__(self, vocab: Vocab) -> None:
        self.vocab = vocab
        self.segmenter = Segmenter()

    def __call__(self, text: str) -> Doc:
        pieces, spaces, multiwords, forms = self.segmenter(text)
        doc = Doc(self.vocab, words=pieces, spaces=spaces)
        if multiwords or forms:
            mark(doc, multiwords, forms)
        return doc

    def pipe(self, texts: Iterable[str], batch_size: int = 1000) -> Iterator[Doc]:
        return map(self, texts)

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        corpus: Callable[[Language], Iterable[Example]] | None = None,
        pkuseg_model: str | None = None,
        pkuseg_user_dict: str | None = None,
    ) -> None:
        """Fit on all the examples, or on `corpus`, a reader.

        The `pkuseg` settings are unused: spaCy passes them to any tokenizer if `lang` is `zh`.
        """
        training_seed(nlp)  # Refuses a config that would show us part of the corpus.
        examples = corpus(nlp) if corpus and nlp else get_examples()
        batch = Batch([example.reference for example in examples])
        if batch.sentences.n_sentences > 1 or is_annotated(batch):
            logger.info("Training the tokenizer on %d sentences", batch.sentences.n_sentences)
            self.segmenter = Segmenter.fit(surface_tokens(batch))

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return state_to_bytes({"kind": type(self).__name__, "fitted": self.segmenter.state()})

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        return self._load(data, "The data for the tokenizer")

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        Path(path).write_bytes(self.to_bytes())

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        return self._load(read_saved(Path(path)), str(path))

    def _load(self, data: bytes, source: str) -> Self:
        def load(state: State) -> None:
            self.segmenter = Segmenter(state["fitted"])

        restore(data, source, type(self).__name__, load)
        return self


def surface_tokens(corpus: Batch) -> list[GoldSentence]:
    """Each sentence's tokens, as the segmentation algorithms learn from them."""
    return [tokens for sentence in to_sentences(corpus.docs) if (tokens := _gold_tokens(sentence))]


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
