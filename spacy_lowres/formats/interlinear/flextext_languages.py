"""The writing system in which each line of a FieldWorks text is read and written.

A line is a level and a type of item, such as ("word", "gls").
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...core.errors import LowresError
from ..roles import named_roles
from .flextext_items import InterlinearText, Line

# FieldWorks's usual language of analysis.
ENGLISH = "en"
# The private-use code for a language whose own code is not known.
UNNAMED_LANGUAGE = "qaa"
TRANSLATION_LINE = ("phrase", "gls")
Languages = Mapping[Line, str]

_WORD_LINES = (("word", "txt"), ("phrase", "txt"))
_FORM_LINES = tuple(("morph", kind) for kind in ("txt", "cf", "hn"))
_TAG_LINES = (("word", "pos"), ("morph", "msa"))
_GLOSS_LINES = (("word", "gls"), ("morph", "gls"))
# The lines that each entry of --writing-systems chooses for.
_ROLES: dict[str, tuple[Line, ...]] = {
    "word": _WORD_LINES,
    "gloss": _GLOSS_LINES,
    "tag": _TAG_LINES,
    "translation": (TRANSLATION_LINE,),
}
# Each line that is written, with the lines whose writing system it takes if it has none yet.
_LIKE_LINES: dict[Line, tuple[Line, ...]] = {
    **dict.fromkeys(_TAG_LINES, (*_TAG_LINES, *_GLOSS_LINES, TRANSLATION_LINE)),
    **dict.fromkeys(_GLOSS_LINES, (*_GLOSS_LINES, *_TAG_LINES, TRANSLATION_LINE)),
    **dict.fromkeys(_FORM_LINES, _WORD_LINES),
    TRANSLATION_LINE: _GLOSS_LINES,
}


def chosen_languages(path: Path, root: Any, option: str | None) -> Languages:
    """The lines for which the user has named a writing system. The file must have it."""
    chosen: dict[Line, str] = {}
    for role, code in named_roles(option, _ROLES, flag="--writing-systems").items():
        vernacular, others = _languages_in(root)
        if code not in (vernacular if role == "word" else others):
            raise LowresError(
                f"{path} has no writing system {code!r} for the {role}s. For words it has: "
                f"{', '.join(vernacular) or 'none'}. For glosses, tags and translations it has: "
                f"{', '.join(others) or 'none'}. Name them as in "
                "--writing-systems word=tvk,gloss=en."
            )
        chosen |= dict.fromkeys(_ROLES[role], code)
    return chosen


def _languages_in(root: Any) -> tuple[list[str], list[str]]:
    """The writing systems that a file lists or uses: the vernacular ones, and those of analysis."""
    vernacular = "//language[@vernacular='true']/@lang | //item[@type='txt']/@lang"
    others = "//language[not(@vernacular='true')]/@lang | //item[@type='gls' or @type='pos']/@lang"
    return sorted(set(root.xpath(vernacular))), sorted(set(root.xpath(others)))


def settle_languages(texts: Sequence[InterlinearText], chosen: Languages) -> None:
    """Give each line of a file's texts its chosen writing system, or else the best filled.

    A text that lacks the file's best has its own best, except in the glosses. A model must not
    learn glosses in two languages, nor add its own to those of another.
    """
    in_file: dict[Line, Counter[str]] = {}
    for text in texts:
        for line, counts in text.counts.items():
            in_file.setdefault(line, Counter()).update(counts)
    for text in texts:
        for line, counts in in_file.items():
            if codes := counts if line in _GLOSS_LINES else text.counts.get(line):
                # Morphemes follow the chosen words, if they are there in that writing system.
                wanted = chosen.get(_WORD_LINES[0]) if line in _FORM_LINES else None
                ranks = {code: (code == wanted, counts[code]) for code in codes}
                text.languages[line] = max(ranks, key=ranks.__getitem__)
        text.languages |= chosen


def languages_to_write(texts: Sequence[InterlinearText]) -> dict[InterlinearText, Languages]:
    """The writing system in which each line of each text will be read back."""
    lines = (*_LIKE_LINES, *_WORD_LINES)
    counts = {line: Counter(text.languages.get(line) for text in texts) for line in lines}

    def language_of(text: InterlinearText, line: Line) -> str:
        is_form, own, like = line in _FORM_LINES, text.languages, _LIKE_LINES[line]
        # A text that lacks the line takes the writing system that is usual in the file.
        usual = (code for other in (line, *like) for code, _ in counts[other].most_common())
        listed = (e for e in text.listed_languages if (e.get("vernacular") == "true") == is_form)
        forms = (own.get(other) for other in _WORD_LINES if is_form)
        codes = [own.get(line), *forms, *usual, *(e.get("lang") for e in listed)]
        return next(filter(None, codes), UNNAMED_LANGUAGE if is_form else ENGLISH)

    return {text: {line: language_of(text, line) for line in _LIKE_LINES} for text in texts}
