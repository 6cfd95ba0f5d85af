"""TEI whose words are marked as <w> and <pc>."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

from ..errors import LowresError
from ..read_options import ReadOptions
from ..tagging.tag_columns import are_mostly_upos
from ..words import BLANK, is_punctuation
from .faults import Parsed, parse_each
from .losses import Losses
from .morphemes import join_morphemes
from .originals import original_xml, read_document, stamp
from .roles import NOTHING, named_roles
from .sentence import NO_SPACE_AFTER, Sentence, comments_of, one_line
from .survey import Survey, check_same_words, surveying
from .tag_cells import known_features, tagged_sentence
from .xml_files import add_element, check_xml_text, parse_xml, xml_bytes

HOLDS = ("upos", "xpos", "lemma", "feats", "spacing")

_NAMESPACE = "http://www.tei-c.org/ns/1.0"
_ID = "{http://www.w3.org/XML/1998/namespace}id"
_WORDS = ("{*}w", "{*}pc")
# Where there is no <s>, the nearest of these stands in. A note is apart from its sentence.
_BLOCKS = ("p", "l", "head", "ab", "u", "item", "cell", "div", "body", "text")
_UNITS = [f"{{*}}{name}" for name in ("s", "note", *_BLOCKS)]
_PREFERRED = ("{*}corr", "{*}reg", "{*}expan")
_TAG_ATTRIBUTES = ("pos", "ana", "ctag", "msd", "type")
# What converters from CoNLL-U put into `msd` beside the features.
_XPOS, _UPOS, _SPACING = "XPOS=", "UPosTag=", "SpaceAfter="
_FEATURES = re.compile(r"[^=|]+=[^|]+(\|[^=|]+=[^|]+)*")
_NEW_LAYOUT = {"tag": "pos", "lemma": "lemma", "msd": "feats", "has_upos_in_msd": False}


def _name(element: Any) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else BLANK


def _chosen(choice: Any) -> Any:
    return next(choice.iterchildren(*_PREFERRED), next(choice.iterchildren("{*}*"), None))


def _text(element: Any) -> str:
    if _name(element) == "choice" and (chosen := _chosen(element)) is not None:
        return _text(chosen)
    text = element.text or BLANK
    for child in element:
        tail = child.tail or BLANK
        if _name(child) in ("lb", "pb", "cb"):
            text, tail = text.rstrip(), tail.lstrip()
        elif _name(child) not in (BLANK, "note", "del", "gloss"):
            text += _text(child)
        text += tail
    return text


def _form(word: Any) -> str:
    if not len(word):
        return one_line(word.text or BLANK)
    # The line breaks between a word's morphemes are only layout.
    return one_line(re.sub(r"\s*\n\s*", "", _text(word)))


def _is_read(word: Any) -> bool:
    """Not the header's, not part of a word, and not the other side of a choice."""
    for above in word.iterancestors("{*}teiHeader", "{*}choice", *_WORDS):
        chosen = _chosen(above) if _name(above) == "choice" else None
        if chosen is not word and chosen not in word.iterancestors():
            return False
    return bool(_form(word))


def _sentences(root: Any) -> list[list[Any]]:
    units: dict[Any, list[Any]] = {}
    for word in filter(_is_read, root.iter(*_WORDS)):
        units.setdefault(_unit(word), []).append(word)
    return list(units.values())


def _unit(word: Any) -> Any:
    """A sentence may run over verse lines."""
    nearest = next(word.iterancestors(*_UNITS), None)
    sentence = next(word.iterancestors("{*}s", "{*}note"), None)
    return sentence if sentence is not None and _name(sentence) == "s" else nearest


def _value(word: Any, attribute: str) -> str:
    """The word's own, or else its parts' joined."""
    own = one_line(word.get(attribute, BLANK))
    if attribute == "ana":
        own = own.removeprefix("#")
    if own or not len(word):
        return BLANK if own == "_" else own
    return join_morphemes(_value(part, attribute) for part in word.iterchildren("{*}m", "{*}w"))


def _find_layout(words: Sequence[Any], option: str | None, path: Path) -> dict[str, Any]:
    """`msd` holds features, a second tag, or nothing yet."""
    named = named_roles(option, ("tag", "lemma"))

    def is_used(attribute: str) -> bool:
        n_filled = sum(bool(_value(word, attribute)) for word in words)
        return n_filled > (len(words) / 2 if attribute == "type" else 0)

    values = [value for word in words if (value := word.get("msd", "_").strip("_ "))]
    has_features = bool(values) and all(map(_FEATURES.fullmatch, values))
    tag = named.get("tag", "pos" if is_used("pos") else None)
    if tag is None:
        used = [a for a in _TAG_ATTRIBUTES if is_used(a) and not (a == "msd" and has_features)]
        if len(used) > 1:
            raise LowresError(
                f"{path}: the attributes {' and '.join(used)} may each hold the tag. Choose one, "
                f"as in --columns tag={used[0]}."
            )
        tag = used[0] if used else "pos"
    if tag == NOTHING or not all(re.fullmatch(r"[^\W\d][\w.-]*", name) for name in named.values()):
        raise LowresError("For TEI, --columns names attributes, as in tag=ana,lemma=norm.")
    layout: dict[str, Any] = {"tag": tag, "lemma": named.get("lemma", "lemma")}
    is_second_tag = bool(values) and not has_features
    layout["msd"] = None if tag == "msd" else "xpos" if is_second_tag else "feats"
    layout["has_xpos"] = tag != "msd" and (is_second_tag or any(_XPOS in msd for msd in values))
    layout["has_upos_in_msd"] = has_features and any(_UPOS in msd for msd in values)
    return layout


def _msd(word: Any) -> tuple[str, dict[str, str]]:
    """The features, and the other items by their prefix."""
    features, others = [], {}
    for item in filter(None, word.get("msd", BLANK).strip().split("|")):
        if item.startswith((_XPOS, _UPOS, _SPACING)):
            prefix = item[: item.index("=") + 1]
            others[prefix] = item.removeprefix(prefix)
        elif item != "_":
            features.append(item)
    return "|".join(features), others


def _cells(word: Any, layout: Mapping[str, Any]) -> dict[str, str]:
    """`tag` is in the place of `upos` and `xpos` where a file has only one."""
    tag = _value(word, layout["tag"])
    cells = {"lemma": one_line(word.get(layout["lemma"], BLANK))}
    if layout["msd"] == "xpos":
        return cells | {"upos": tag, "xpos": _value(word, "msd")}
    features, others = _msd(word) if layout["msd"] else (BLANK, {})
    cells |= {"feats": features} if layout["msd"] else {}
    if layout["has_upos_in_msd"]:
        return cells | {"upos": others.get(_UPOS, BLANK), "xpos": others.get(_XPOS, tag)}
    if layout["has_xpos"]:
        return cells | {"upos": tag, "xpos": others.get(_XPOS, BLANK)}
    return cells | {"tag": tag}


def read_tei(path: Path, reading: ReadOptions) -> Iterator[Parsed]:
    content, encoding = read_document(path), reading.get("encoding")
    sentences = _sentences(parse_xml(content, str(path), encoding))
    if not sentences:
        raise LowresError(f"{path} has no <w> or <pc>. Its words must be marked, or saved as text.")
    words = [word for sentence in sentences for word in sentence]
    layout = _find_layout(words, reading.get("columns"), path)
    parse = partial(
        _parse_sentence,
        layout=layout,
        upos=are_mostly_upos(_cells(word, layout).get("tag", "-") for word in words),
        is_spaced=any(word.tail == " " for word in words),
    )
    return iter(stamp(parse_each(path, sentences, parse), content, encoding=encoding))


def _touches(word: Any, following: Any, is_spaced: bool) -> bool:
    if word.get("join") in ("right", "both") or following.get("join") in ("left", "both"):
        return True
    is_adjacent = is_spaced and not word.tail and word.getnext() is following
    return is_adjacent or NO_SPACE_AFTER in word.get("msd", BLANK)


def _parse_sentence(
    words: list[Any], *, layout: dict[str, Any], upos: bool, is_spaced: bool
) -> Sentence:
    rows = [_cells(word, layout) for word in words]
    cells = {name: [row[name] for row in rows] for name in rows[0]}
    tags = cells.pop("tag", []) or cells["xpos"]
    if "feats" in cells:
        cells["feats"] = known_features(cells["feats"], cells.get("upos", tags), tags)
    spacing = [NO_SPACE_AFTER * _touches(*pair, is_spaced) for pair in pairwise(words)]
    unit = _unit(words[0])
    return tagged_sentence(
        list(map(_form, words)),
        tags,
        upos=upos,
        cells=cells | {"misc": [*spacing, BLANK]},
        comments=comments_of({"sent_id": BLANK if unit is None else unit.get(_ID, BLANK)}),
        format="tei",
        lines=[word.sourceline for word in words],
        source={"attributes": layout},
    )


def write_tei(sentences: Iterable[Sentence], path: Path, losses: Losses) -> None:
    with surveying(sentences, losses) as survey:
        original = original_xml(survey, "tei")
        if original is None or survey.first is None:
            root = _new_document(survey)
            layout = _NEW_LAYOUT | {"has_xpos": survey.has_two_tags}
        else:
            root, layout = original, survey.first.source["attributes"]
        units = _sentences(root)
        for number, sentence in enumerate(survey):
            words = units[sentence.source["place"] if root is original else number]
            check_same_words(sentence, list(map(_form, words)))
            has_two_tags = layout["has_xpos"] or layout["has_upos_in_msd"]
            values = sentence.cells | ({} if has_two_tags else {"tag": survey.tags(sentence)})
            for i, word in enumerate(words):
                _update(word, {name: cells[i] for name, cells in values.items()}, layout)
        path.write_bytes(xml_bytes(root))


def _update(word: Any, values: dict[str, str], layout: Mapping[str, Any]) -> None:
    if not _FEATURES.fullmatch(values["feats"]):
        values["feats"] = BLANK
    features, others = _msd(word)
    attributes = {}
    for name, old in _cells(word, layout).items():
        if (new := values[name]) == old:
            continue
        if name == "lemma":
            attributes[layout["lemma"]] = new
        elif name == "xpos" and layout["msd"] == "xpos":
            attributes["msd"] = new
        elif name == "tag" or name == ("xpos" if layout["has_upos_in_msd"] else "upos"):
            attributes[layout["tag"]] = "#" + new if layout["tag"] == "ana" and new else new
        else:
            features = new if name == "feats" else features
            others |= {} if name == "feats" else {_XPOS if name == "xpos" else _UPOS: new}
            items = [features, *(prefix + value for prefix, value in others.items() if value)]
            attributes["msd"] = "|".join(filter(None, items))
    for attribute, value in attributes.items():
        if value:
            word.set(attribute, check_xml_text(value))
        else:
            word.attrib.pop(attribute, None)


def _new_document(survey: Survey) -> Any:
    from lxml import etree

    def add(parent: Any, *names: str, text: str | None = None) -> Any:
        for name in names:
            parent = add_element(
                parent, f"{{{_NAMESPACE}}}{name}", text if name == names[-1] else None
            )
        return parent

    root = etree.Element(f"{{{_NAMESPACE}}}TEI", nsmap={None: _NAMESPACE})
    description = add(root, "teiHeader", "fileDesc")
    add(description, "titleStmt", "title")
    add(description, "publicationStmt", "p")
    add(description, "sourceDesc", "p")
    paragraph = add(root, "text", "body", "p")
    for sentence in survey:
        unit = add(paragraph, "s")
        if name := sentence.comment("sent_id"):
            unit.set("n", check_xml_text(name))
        for form, misc in zip(sentence.forms, sentence.cells["misc"], strict=True):
            word = add(unit, "pc" if is_punctuation(form) else "w", text=form)
            if NO_SPACE_AFTER in misc:
                word.set("join", "right")
    etree.indent(root)
    return root
