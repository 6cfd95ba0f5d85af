"""Register our token extensions."""

from collections.abc import Callable
from functools import partial
from typing import Any

from spacy.tokens import Doc, Token


def set_extension(
    name: str, getter: Callable[[Token], Any], setter: Callable[[Token, Any], None] | None = None
) -> None:
    """Set a token extension, and a Doc extension of the same name that lists its values.

    `Doc.to_json` calls only the Doc's getters, and `Doc.from_json` then calls the Doc's setters.
    """
    Token.set_extension(name, getter=getter, setter=setter, force=True)
    Doc.set_extension(
        name, getter=partial(_get_each, getter), setter=partial(_set_each, name, setter), force=True
    )


def _get_each(getter: Callable[[Token], Any], doc: Doc) -> list:
    return list(map(getter, doc))


def _set_each(name: str, setter: Callable | None, doc: Doc, values: list) -> None:
    """Set the values that differ. Those of an extension that is only computed are dropped."""
    for token, value in zip(doc, values, strict=True):
        if setter and value != token._.get(name):
            setter(token, value)
