"""Multiword tokens on a Doc, and the true forms of words that their tokens do not spell.

They are kept where spaCy keeps extension values, by character offset, so they follow their tokens
through `Span.as_doc`, `Doc.from_docs`, retokenizing and DocBin. Each value holds the text that it
was set for, and is ignored once the tokens there are different.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from spacy.tokens import Doc, Token

from ..core.errors import LowresError
from ..segmentation.ignored_characters import is_blank
from .extensions import set_extension
from .user_data import EXTENSION, at_any_offset

FORM, MULTIWORD = "lowres_form", "lowres_multiword"


def mark(doc: Doc, multiwords: Mapping[int, int], forms: Mapping[int, str]) -> None:
    """Record each multiword token, by its first token and length, and each true form.

    A token whose true form is whitespace is no word.
    """
    for first, count in multiwords.items():
        texts = tuple(doc[i].text for i in range(first, first + count))
        doc.user_data[_key(MULTIWORD, doc[first].idx)] = texts
    for i, form in forms.items():
        doc.user_data[_key(FORM, doc[i].idx)] = doc[i].text, form


def copy_marks(source: Doc, target: Doc) -> None:
    """Copy the multiword tokens and true forms to a Doc with the same tokens."""
    for name in (FORM, MULTIWORD):
        target.user_data.update(at_any_offset(source.user_data, _key(name, 0)))


def _key(name: str, offset: int) -> Any:
    return EXTENSION, name, offset, None


def _get_form(token: Token) -> str:
    text, form = token.doc.user_data.get(_key(FORM, token.idx), (None, None))
    return form if text == token.text else token.text


def _set_form(token: Token, form: str | Sequence[str]) -> None:
    if not isinstance(form, str):  # `Doc.from_json` hands back the pair that we stored.
        token.doc.user_data[_key(FORM, token.idx)] = tuple(form)
        return
    if not form.strip() and not (form and is_blank(token.text)):
        raise LowresError(f"The form of {token.text!r} cannot be blank.")
    token.doc.user_data[_key(FORM, token.idx)] = token.text, form


set_extension(FORM, _get_form, _set_form)
