"""`doc.noun_chunks` in any language: from the chunks, or else from the parse."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from spacy.tokens import Doc, Span, Token
from spacy.vocab import Vocab

from ..core.errors import LowresError
from .chunk_spans import CHUNKS
from .multiwords import FORM
from .retokenized import follow_tokens, was_retokenized

_NOUN_TAGS = {"NOUN", "PROPN", "PRON"}
# A word with no UPOS heads a noun phrase if it has one of these relations.
_NOUN_RELATIONS = {"nsubj", "obj", "iobj", "obl", "nmod", "appos", "vocative", "dislocated"}
_INNER_RELATIONS = {"det", "amod", "nummod", "compound", "flat", "clf", "fixed", "goeswith"}
# In an unlabelled tree, a word is inside its head's noun phrase if it has one of these tags.
_INNER_TAGS = {"DET", "ADJ", "NUM"}


@dataclass(frozen=True)
class NounChunks:
    """A vocabulary's `get_noun_chunks`. `types` are the chunk labels that mean a noun phrase."""

    types: Sequence[str] = ("NP",)

    def __call__(self, doclike: Doc | Span) -> Iterator[tuple[int, int, int]]:
        doc = doclike.doc
        if CHUNKS in doc.spans:
            if was_retokenized(doc):
                follow_tokens(doc)
            spans = doc.spans[CHUNKS]
            bounds = sorted((span.start, span.end) for span in spans if span.label_ in self.types)
        elif doc.has_annotation("DEP"):
            bounds = list(_from_parse(doc))
        else:
            raise LowresError(
                "doc.noun_chunks needs chunks or a parse. Run crf_chunker or a parser on the Doc."
            )
        label = doc.vocab.strings.add("NP")
        return ((start, end, label) for start, end in bounds)


def provide_noun_chunks(vocab: Vocab, types: Sequence[str] | None = None) -> None:
    """Set `vocab.get_noun_chunks`, which spaCy does not save. No `types` keeps earlier ones."""
    if types is not None or not isinstance(vocab.get_noun_chunks, NounChunks):
        iterator = NounChunks() if types is None else NounChunks(tuple(types))
        vocab.get_noun_chunks = iterator  # type: ignore[assignment]


def _relation(token: Token) -> str:
    return token.dep_.partition(":")[0]


def _is_noun(token: Token) -> bool:
    return token.pos_ in _NOUN_TAGS if token.pos_ else _relation(token) in _NOUN_RELATIONS


def _is_inner(token: Token) -> bool:
    if token.dep_ == "dep":
        return token.pos_ in _INNER_TAGS
    return token.dep_ == "nmod:poss" or _relation(token) in _INNER_RELATIONS


def _owner(token: Token) -> int | None:
    """The head of the noun phrase that a word belongs to, if no other word comes between them."""
    owner = token.i if _is_noun(token) else None
    while token.head.i != token.i:
        # `very` in `very old house` goes where its adjective goes.
        is_degree = _relation(token) == "advmod" and not _is_noun(token.head)
        if not (_is_inner(token) or is_degree):
            break
        token = token.head
        if _is_noun(token):
            owner = token.i
    return owner


def _from_parse(doc: Doc) -> Iterator[tuple[int, int]]:
    """Each noun with the determiners, modifiers and parts of its name that adjoin it.

    Like spaCy's own, these phrases do not nest, and leave out adpositions and clauses.
    """
    words = [token for token in doc if not token._.get(FORM).isspace()]
    for owner, run in groupby(words, key=_owner):
        tokens = list(run)
        if any(map(_is_noun, tokens)) and owner is not None:
            yield tokens[0].i, tokens[-1].i + 1
