"""What TEI's elements mean for the text: which are read, and which end a sentence."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import count
from typing import Any

from ...core.words import BLANK
from .files import text_of

ID, LANGUAGE = (f"{{http://www.w3.org/XML/1998/namespace}}{name}" for name in ("id", "lang"))
# The prefix of the ids that are made up for links to point at. They are not read as names.
_NEW_ID = "lowres-"

WORDS = frozenset({"w", "pc", "punct"})
LINE_BREAKS = frozenset({"lb", "pb", "cb", "gb"})
# Where there is no <s>, the nearest of these around a word is its sentence.
BLOCKS = frozenset(
    {
        *("TEI", "text", "front", "body", "back", "div", *(f"div{n}" for n in range(8))),
        *("p", "ab", "u", "sp", "lg", "l", "list", "item", "table", "row", "cell", "zone"),
        *("opener", "closer", "salute", "signed", "dateline", "byline", "trailer", "postscript"),
        *("argument", "epigraph", "titlePart", "docAuthor", "docImprint", "castItem"),
    }
)
# Each of these is a sentence of its own even inside an <s>, which continues after it.
ASIDES = frozenset({"note", "stage", "speaker", "head", "label", "figure"})
# These may cover a part of a word, so a word does not end at their edges.
INSIDE_WORDS = frozenset(
    {
        *("hi", "c", "g", "add", "subst", "supplied", "unclear", "damage", "restore", "anchor"),
        *("choice", "corr", "sic", "reg", "orig", "expan", "abbr", "ex", "app", "lem", "rdg"),
    }
)
# Whitespace between the children of these is only layout.
CONTAINERS = frozenset({"choice", "app", "rdgGrp", "subst"})
NAMES = frozenset({"name", "rs", "persName", "placeName", "orgName", "geogName"})
# Text in these is a part of the sentence even if it is in no <w>.
_RUNNING_TEXT = frozenset(
    {
        *(*INSIDE_WORDS, *CONTAINERS, *NAMES, *BLOCKS, "s", "cl", "phr", "seg", "m", "line"),
        *("num", "measure", "unit", "date", "time", "q", "quote", "said", "cit", "foreign"),
        *("emph", "term", "title", "mentioned", "soCalled", "distinct", "am", "mod", "retrace"),
        *("forename", "surname", "addName", "roleName", "genName", "nameLink", "geogFeat"),
        *("settlement", "district", "region", "country", "norm", "dipl", "facs"),
    }
)
# After the letters of a <w>, these are references and no part of the word.
_REFERENCES = frozenset({"ref", "label", "bibl"})
# These are no part of the text. Each has its name in messages, or a blank if it is read elsewhere.
_OMITTED = {
    "teiHeader": BLANK,
    "linkGrp": BLANK,
    "spanGrp": BLANK,
    "del": "deleted text",
    "surplus": "text marked as surplus",
    "fw": "page numbers and running heads",
    "gap": "gaps",
    **dict.fromkeys(("wit", "witDetail", "listApp"), "rejected readings"),
    **dict.fromkeys(("desc", "figDesc", "incident", "kinesic", "vocal"), "descriptions"),
    **dict.fromkeys(("standOff", "interpGrp", "interp", "span", "fs", "ana"), "other analyses"),
    **dict.fromkeys(("facsimile", "metamark", "index", "certainty"), "other markup"),
}
# Of the alternatives in a <choice> or an <app>, the first of these is read.
_PREFERRED = ("corr", "reg", "expan", "ex", "lem")
# Menota gives each word at up to three levels.
_MENOTA_LEVELS = ("norm", "dipl", "facs")
_HYPHENS = "-\u00ad\u2010\u00ac\u2e17"
_LINE_WRAP = re.compile(r"(?<!\s)[^\S\n]*\n\s*")

# An ordered set of the names, for messages, of all that a file has and no layer holds.
Unread = dict[str, None]


@lru_cache(maxsize=1024)
def local_name(tag: Any) -> str:
    """A tag without its namespace, or a blank for a comment or a processing instruction."""
    return tag.rpartition("}")[2] if isinstance(tag, str) else BLANK


def tag_beside(element: Any, name: str) -> str:
    """The tag for a new element, in this one's namespace."""
    return element.tag.removesuffix(local_name(element.tag)) + name


class Ids:
    """The elements of a document by their ids, and new ids for those that need one."""

    def __init__(self, root: Any) -> None:
        self.elements = {name: e for e in root.iter("{*}*") if (name := e.get(ID))}
        self._unused = (name for n in count(1) if (name := f"{_NEW_ID}{n}") not in self.elements)

    def pointer_to(self, element: Any) -> str:
        if not element.get(ID):
            element.set(ID, next(self._unused))
        return "#" + element.get(ID)


def given_id(element: Any) -> str:
    name = element.get(ID, BLANK)
    return BLANK if name.startswith(_NEW_ID) else name


def pointers(value: str) -> list[str]:
    return [pointer.removeprefix("#") for pointer in value.split()]


def is_hyphen(text: str) -> bool:
    return len(text) == 1 and text in _HYPHENS


def without_hyphen(start: str) -> str:
    """The first part of a word that is broken at the end of a line, without its hyphen."""
    return start[:-1] if len(start) > 1 and is_hyphen(start[-1]) else start


def language_of(element: Any) -> str:
    """An element's `xml:lang`, or else that of its nearest ancestor that has one."""
    around = (element, *element.iterancestors())
    return next((outer.get(LANGUAGE) for outer in around if outer.get(LANGUAGE)), BLANK)


def _changes_language(element: Any) -> bool:
    language = element.get(LANGUAGE)
    return bool(language) and language != language_of(element.getparent())


def is_translation(element: Any) -> bool:
    """Whether an element's type says so, or it is a sentence's lone, last, foreign <gloss>."""
    if element.get("type", BLANK).lower() == "translation":
        return True
    if local_name(element.tag) != "gloss" or local_name(element.getparent().tag) != "s":
        return False
    return (
        _changes_language(element)
        and next(element.itersiblings("{*}w", "{*}gloss"), None) is None
        and next(element.itersiblings("{*}gloss", preceding=True), None) is None
    )


def is_running_text(element: Any, name: str) -> bool:
    """Whether an element's text is plainly part of the sentence. A typed <seg> may be anything."""
    if name in NAMES or name == "foreign":
        return True
    if name not in _RUNNING_TEXT or (name == "seg" and element.get("type")):
        return False
    return not (_changes_language(element) or is_translation(element))


def _is_expanded(mark: Any) -> bool:
    """Whether an <am> is in an <expan>, in a word that has an <ex>, or right beside an <ex>."""
    around = next(mark.iterancestors("{*}expan", "{*}w"), None)
    if around is not None:
        return local_name(around.tag) == "expan" or around.find(".//{*}ex") is not None
    before, after = mark.getprevious(), mark.getnext()
    return (before is not None and local_name(before.tag) == "ex" and not before.tail) or (
        after is not None and local_name(after.tag) == "ex" and not mark.tail
    )


def read_children(element: Any, unread: Unread) -> Iterator[tuple[Any, str]]:
    """Each child with its name. The name is blank if the child is skipped; its tail is not."""
    parent = local_name(element.tag)
    names = [local_name(child.tag) for child in element]
    chosen = _chosen_child(element, parent, names)
    for i, (child, name) in enumerate(zip(element, names, strict=True)):
        lost = _OMITTED.get(name)
        if chosen is not None and i != chosen and name not in (BLANK, "note"):
            lost = "rejected readings"
        elif name == "del" and parent == "restore":
            lost = None
        elif name == "am" and _is_expanded(child):
            lost = "rejected readings"  # The mark that the expansion replaces.
        elif name == "app" and child.get("from"):
            lost = "rejected readings"  # Its <lem> repeats words that are elsewhere.
        if lost:
            unread[lost] = None
        yield child, name if lost is None else BLANK


def _chosen_child(element: Any, parent: str, names: list[str]) -> int | None:
    """The index of the child that is read, or None if the children are not alternatives."""
    for level in _MENOTA_LEVELS:
        if level in names and text_of(element[names.index(level)]):
            return names.index(level)
    if parent not in ("choice", "app", "rdgGrp"):
        return None
    for name in _PREFERRED:
        if name in names:
            return names.index(name)
    readings = [i for i, name in enumerate(names) if name not in (BLANK, "note", *_OMITTED)]
    groups = (i for i in readings if element[i].find("{*}lem") is not None)
    return next(groups, readings[0] if readings else None)


def word_text(element: Any, unread: Unread, inner: list[Any] | None = None) -> str:
    """A word's letters, with any spaces around them. Words nested in it are added to `inner`."""
    if not len(element):
        return element.text or BLANK
    has_text = local_name(element.tag) not in CONTAINERS
    text = (has_text and element.text) or BLANK
    follows_line_break = keeps_hyphen = False
    for child, name in read_children(element, unread):
        letters = BLANK
        if name in LINE_BREAKS:
            text = text.rstrip() if keeps_hyphen else without_hyphen(text.rstrip())
            follows_line_break = keeps_hyphen = True
        elif name in ("note", "gloss"):
            if not is_gloss(child):
                unread["notes"] = None
        elif name and text.strip() and (name in _REFERENCES or is_translation(child)):
            unread[f"the text of <{name}>"] = None
        elif name and not (name == "pc" and child.get("force") == "weak"):
            letters = word_text(child, unread, None if name in WORDS else inner)
            keeps_hyphen = child.get("force") == "strong"
            if name in WORDS and inner is not None:
                inner.append(child)
            elif name != "m":
                unread["other markup"] = None
        letters += (has_text and child.tail) or BLANK
        text += letters.lstrip() if follows_line_break else letters
        follows_line_break = follows_line_break and not letters.strip()
    return _LINE_WRAP.sub(BLANK, text)


def is_gloss(element: Any) -> bool:
    name = local_name(element.tag)
    return name == "gloss" or (name == "note" and element.get("type") == "gloss")
