"""`span._.lowres_translation`: a sentence's free translation.

It is kept where spaCy keeps a span's extension values, so it follows its text through
`Span.as_doc`, `Doc.from_docs` and DocBin. A Doc of format 1 has it only in its record.
"""

from bisect import bisect_right
from typing import Any

from spacy.tokens import Doc, Span

from ..core.errors import LowresError
from ..core.words import BLANK
from ..formats.sentence import Sentence, comments_of, one_line
from . import tiers  # noqa: F401  Whatever has translations has the tokens' glosses too.
from .batch import Batch
from .user_data import EXTENSION, N_CHARACTERS, RECORD, at_any_offset

TRANSLATION = "lowres_translation"


class _Translations:
    """A Doc's translations. One that was set on a longer span stands for each sentence in it."""

    def __init__(self, doc: Doc) -> None:
        stored = at_any_offset(doc.user_data, (EXTENSION, TRANSLATION))
        # Of the spans that start together, the shortest comes last.
        spans = sorted(stored.items(), key=lambda item: (item[0][2], -item[0][3]))
        self.spans = [(key[2], key[3], text) for key, text in spans]
        record = doc.user_data.get(RECORD)
        if record and not spans and record[N_CHARACTERS] == (end := doc[:].end_char):
            self.spans = [(0, end, _translation_in(record["comments"]))]

    def at(self, character: int) -> str:
        for i in reversed(range(bisect_right(self.spans, character, key=lambda span: span[0]))):
            if character < self.spans[i][1]:
                return self.spans[i][2]
        return BLANK


def _translation_in(comments: list[str]) -> str:
    return Sentence([], comments=comments).value("translation") if comments else BLANK


def translations_of(batch: Batch, first_words: list[int]) -> list[str]:
    """The translation of each sentence that starts at one of those words."""
    by_doc, tokens = list(map(_Translations, batch.docs)), batch.rows[first_words]
    owners = batch.doc_offsets.searchsorted(tokens, "right") - 1
    return [
        by_doc[i].at(batch.docs[i][token].idx) if by_doc[i].spans else BLANK
        for i, token in zip(
            owners.tolist(), (tokens - batch.doc_offsets[owners]).tolist(), strict=True
        )
    ]


def copy_translations(source: Doc, target: Doc) -> None:
    """Copy the translations to a Doc with the same text."""
    for start, end, text in _Translations(source).spans:
        if text:
            target.user_data[_key(start, end)] = text


def with_translation(comments: list[str], text: str) -> list[str]:
    """A sentence's comments with this as its translation. One that it had keeps its language."""
    for i, comment in enumerate(comments):
        if old := _translation_in([comment]):
            changed = [comment.removesuffix(old) + text] if text else []
            return [*comments[:i], *changed, *comments[i + 1 :]]
    return [*comments, *comments_of({"translation": text})]


def has_set_translation(doc: Doc) -> bool:
    return bool(at_any_offset(doc.user_data, (EXTENSION, TRANSLATION)))


def stored_translation(text: str, n_characters: int) -> dict[Any, str]:
    """The `user_data` of a Doc that is one sentence with this translation."""
    return {_key(0, n_characters): text} if text else {}


def _key(start: int, end: int) -> Any:
    return EXTENSION, TRANSLATION, start, end


def _get(span: Span) -> str:
    exact = span.doc.user_data.get(_key(span.start_char, span.end_char))
    return _Translations(span.doc).at(span.start_char) if exact is None else exact


def _set(span: Span, text: str | None) -> None:
    if not isinstance(text, str | None):
        raise LowresError(f"A translation must be a string, not {text!r}.")
    span.doc.user_data[_key(span.start_char, span.end_char)] = one_line(text or BLANK)


Span.set_extension(TRANSLATION, getter=_get, setter=_set, force=True)
