"""What TEI's elements mean for the text: which are read, and which end a sentence."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from ...core.words import BLANK

ID, LANGUAGE = (f"{{http://www.w3.org/XML/1998/namespace}}{name}" for name in ("id", "lang"))
# The start of the ids that we make up for links to point at. They name nothing.
OWN_ID = "lowres-"

WORDS = frozenset({"w", "pc", "punct"})
LINE_BREAKS = frozenset({"lb", "pb", "cb", "gb"})
# Where there is no <s>, the nearest of these stands in.
BLOCKS = frozenset(
    {
        *("TEI", "text", "front", "body", "back", "div", *(f"div{n}" for n in range(8))),
        *("p", "ab", "u", "sp", "lg", "l", "list", "item", "table", "row", "cell", "zone"),
        *("opener", "closer", "salute", "signed", "dateline", "byline", "trailer", "postscript"),
        *("argument", "epigraph", "titlePart", "docAuthor", "docImprint", "castItem"),
    }
)
# These stand apart even inside an <s>, and the sentence around them goes on afterwards.
ASIDES = frozenset({"note", "stage", "speaker", "head", "label", "figure"})
# These may cover a part of a word, so their edges end none.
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
# In a word, these follow it and are none of its letters.
_REFERENCES = frozenset({"ref", "label", "bibl"})
# These are no part of the text. Each has its name for messages, unless it is read elsewhere.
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
_PREFERRED = ("corr", "reg", "expan", "ex", "lem")
# Menota gives each word at up to three levels.
_LEVELS = ("norm", "dipl", "facs")
_HYPHENS = "-\u00ad\u2010\u00ac\u2e17"
_LAYOUT = re.compile(r"(?<!\s)[^\S\n]*\n\s*")

# What a file has and no layer holds, as messages name it, in the order in which it was met.
Unread = dict[str, None]


@lru_cache(maxsize=1024)
def local_name(tag: Any) -> str:
    """Without the namespace. Comments and instructions have none."""
    return tag.rpartition("}")[2] if isinstance(tag, str) else BLANK


def tag_beside(element: Any, name: str) -> str:
    """The tag for a new element, in this one's namespace."""
    return element.tag.removesuffix(local_name(element.tag)) + name


def given_id(element: Any) -> str:
    name = element.get(ID, BLANK)
    return BLANK if name.startswith(OWN_ID) else name


def pointers(value: str) -> list[str]:
    return [pointer.removeprefix("#") for pointer in value.split()]


def is_hyphen(text: str) -> bool:
    return len(text) == 1 and text in _HYPHENS


def without_hyphen(start: str) -> str:
    """The start of a word that goes on in the next line."""
    return start[:-1] if len(start) > 1 and is_hyphen(start[-1]) else start


def language_of(element: Any) -> str:
    """Its own `xml:lang`, or else the nearest one around it."""
    around = (element, *element.iterancestors())
    return next((own.get(LANGUAGE) for own in around if own.get(LANGUAGE)), BLANK)


def _changes_language(element: Any) -> bool:
    own = element.get(LANGUAGE)
    return bool(own) and own != language_of(element.getparent())


def is_translation(element: Any) -> bool:
    """Its type says so, or it is a sentence's only <gloss>, at its end and in another language."""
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
    """Whether text in it is plainly the sentence's own. A <seg> with a type may be anything."""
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
    """Each child with its name. The name is blank if only the text after the child is read."""
    parent = local_name(element.tag)
    names = [local_name(child.tag) for child in element]
    chosen = _chosen(element, parent, names)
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


def _chosen(element: Any, parent: str, names: list[str]) -> int | None:
    """Which child is read, if the children are alternatives."""
    for level in _LEVELS:
        if level in names and BLANK.join(element[names.index(level)].itertext()).strip():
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
    """A word's letters, with any spaces that the element has around them.

    inner: receives the words that are nested in this one.
    """
    if not len(element):
        return element.text or BLANK
    has_text = local_name(element.tag) not in CONTAINERS
    text = (has_text and element.text) or BLANK
    is_broken = keeps_hyphen = False
    for child, name in read_children(element, unread):
        own = BLANK
        if name in LINE_BREAKS:
            text = text.rstrip() if keeps_hyphen else without_hyphen(text.rstrip())
            is_broken = keeps_hyphen = True
        elif name in ("note", "gloss"):
            if not is_gloss(child):
                unread["notes"] = None
        elif name and text.strip() and (name in _REFERENCES or is_translation(child)):
            unread[f"the text of <{name}>"] = None
        elif name and not (name == "pc" and child.get("force") == "weak"):
            own = word_text(child, unread, None if name in WORDS else inner)
            keeps_hyphen = child.get("force") == "strong"
            if name in WORDS and inner is not None:
                inner.append(child)
            elif name != "m":
                unread["other markup"] = None
        own += (has_text and child.tail) or BLANK
        text += own.lstrip() if is_broken else own
        is_broken = is_broken and not own.strip()
    return _LAYOUT.sub(BLANK, text)


def is_gloss(element: Any) -> bool:
    name = local_name(element.tag)
    return name == "gloss" or (name == "note" and element.get("type") == "gloss")
