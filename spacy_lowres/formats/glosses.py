"""Glosses, morphemes and translations, under the names that UD treebanks give them."""

import re
from collections.abc import Iterable

from ..words import BLANK
from .sentence import Sentence

GLOSS, MORPHEMES, MORPHEME_GLOSSES = "Gloss", "MSeg", "MGloss"
BOUNDARIES = ("-", "=")
_TRANSLATION = re.compile(r"#\s*(?:translation|text_[a-z]{2,3}(?:-\S+)?)\s*=\s*(.*)")


def one_line(text: str) -> str:
    return " ".join(text.split())


def comments_of(values: dict[str, str]) -> list[str]:
    return [f"# {key} = {one_line(value)}" for key, value in values.items() if value.strip()]


def sentence_id(name: str) -> str:
    return "_".join(name.split())


def translation_of(sentence: Sentence) -> str:
    matches = map(_TRANSLATION.fullmatch, sentence.comments)
    return next((match[1] for match in matches if match), BLANK)


def misc_of(values: dict[str, str]) -> str:
    escaped = {key: one_line(value).replace("|", r"\p") for key, value in values.items() if value}
    return "|".join(f"{key}={value}" for key, value in escaped.items() if value)


def misc_value(misc: str, key: str) -> str:
    items = (item.partition("=") for item in misc.split("|"))
    return next((value.replace(r"\p", "|") for name, _, value in items if name == key), BLANK)


def join_morphemes(parts: Iterable[str]) -> str:
    """With a hyphen between any two that bring no boundary of their own."""
    joined = BLANK
    for part in filter(None, parts):
        has_boundary = not joined or joined.endswith(BOUNDARIES) or part.startswith(BOUNDARIES)
        joined += part if has_boundary else "-" + part
    return joined
