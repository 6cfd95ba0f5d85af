"""Add and change tiers and annotations, so that an ELAN document stays valid."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import count
from typing import Any

from ...core.words import BLANK
from ..xml.files import add_element, append_in_line, check_xml_text, text_of
from .elan_document import (
    ASSOCIATION,
    END,
    ID,
    PREVIOUS,
    REF,
    START,
    SUBDIVISION,
    TIME_SUBDIVISION,
    Document,
    Tier,
)

_INDENT = "    "
# The schema's order for the document's children, as far as any are added.
_ORDER = ("HEADER", "TIME_ORDER", "TIER", "LINGUISTIC_TYPE", "LOCALE", "LANGUAGE", "CONSTRAINT")
_LAST_ID = "lastUsedAnnotationId"
# The constraints that need no times, with the descriptions that some readers require.
_SYMBOLIC = {
    ASSOCIATION: "1-1 association with a parent annotation",
    SUBDIVISION: "Symbolic subdivision of a parent annotation",
}


class NeedsTimes(Exception):
    """The change would add or move times on a tier that a person aligned. It holds the tier."""


class Editor(Document):
    """A document that can be changed. `is_changed` says whether it has been."""

    def __init__(self, root: Any, name: str) -> None:
        super().__init__(root, name)
        self.is_changed = False
        self._counter = root.find(f"HEADER/PROPERTY[@NAME='{_LAST_ID}']")
        ids = [*self.annotations, BLANK if self._counter is None else f"a{text_of(self._counter)}"]
        self._last_id = _highest("a", ids)
        self._last_slot = _highest("ts", self.slots)
        links = root.iterfind("REF_LINK_SET/*")
        self._linked = {id for link in links for ids in link.values() for id in ids.split()}

    def add_tier(self, name: str, parent: Tier | None, constraint: str, speaker: str) -> Tier:
        """Add an empty tier, named as in `gloss@speaker`."""
        attributes = {"LINGUISTIC_TYPE_REF": self._type(name, constraint)}
        attributes |= {"PARENT_REF": parent.name} if parent else {}
        attributes |= {"PARTICIPANT": speaker} if speaker else {}
        attributes["TIER_ID"] = _unused(name, self.tiers, speaker and f"@{speaker}")
        tier = Tier(self._insert("TIER", **attributes), constraint, parent)
        (parent.children if parent else self.roots).append(tier)
        self.tiers[tier.name] = tier
        return tier

    def _type(self, name: str, constraint: str) -> str:
        """A linguistic type of this name. One that has a vocabulary or a lexicon is not reused."""
        types = {e.get("LINGUISTIC_TYPE_ID"): e for e in self.root.iterchildren("LINGUISTIC_TYPE")}
        unfit = [
            key
            for key, kind in types.items()
            if kind.get("CONSTRAINTS", BLANK) != constraint
            or any(attribute.endswith("_REF") for attribute in kind.attrib)
        ]
        if (name := _unused(name, unfit)) not in types:
            attributes = {"CONSTRAINTS": constraint} if constraint else {}
            attributes |= {"GRAPHIC_REFERENCES": "false", "LINGUISTIC_TYPE_ID": name}
            self._insert(
                "LINGUISTIC_TYPE", **attributes, TIME_ALIGNABLE=str(not constraint).lower()
            )
        if constraint and self.root.find(f"CONSTRAINT[@STEREOTYPE='{constraint}']") is None:
            self._insert("CONSTRAINT", DESCRIPTION=_SYMBOLIC[constraint], STEREOTYPE=constraint)
        return name

    def _insert(self, tag: str, **attributes: str) -> Any:
        earlier = list(self.root.iterchildren(*_ORDER[: _ORDER.index(tag) + 1]))[-1]
        element = add_element(self.root, tag, None, **attributes)
        earlier.addnext(element)
        element.tail, earlier.tail = earlier.tail, self.root.text
        return element

    def add_slot(self, time: int | None, after: str | None = None) -> str:
        """Add a time slot, at the end or after another, and return its id."""
        self._last_slot += 1
        name, order = f"ts{self._last_slot}", self.root.find("TIME_ORDER")
        value = {} if time is None else {"TIME_VALUE": str(time)}
        self.slots[name] = slot = add_element(order, "TIME_SLOT", TIME_SLOT_ID=name, **value)
        if after:
            self.slots[after].addnext(slot)
            slot.tail = self.slots[after].tail
        return name

    def add_annotation(self, tier: Tier, attributes: dict[str, str]) -> Any:
        """Add a blank annotation that has either a `REF`, or a `START` and an `END`."""
        from lxml import etree

        self._last_id += 1
        holder, name = tier.element.makeelement("ANNOTATION"), f"a{self._last_id}"
        tag = "REF_ANNOTATION" if REF in attributes else "ALIGNABLE_ANNOTATION"
        self.annotations[name] = annotation = add_element(
            holder, tag, None, **{ID: name}, **attributes
        )
        add_element(annotation, "ANNOTATION_VALUE")
        etree.indent(holder, _INDENT, level=2)
        if next(iter(tier.element), None) is None:
            tier.element.text, holder.tail = "\n" + 2 * _INDENT, "\n" + _INDENT
        append_in_line(tier.element, holder)
        if self._counter is None and (header := self.root.find("HEADER")) is not None:
            self._counter = header.makeelement("PROPERTY", NAME=_LAST_ID)
            append_in_line(header, self._counter)
        if self._counter is not None:
            self._counter.text = str(self._last_id)
        self.is_changed = True
        return annotation

    def set_text(self, above: Any, tier: Tier, text: str) -> None:
        """Make this the only text that a tier has under an annotation. A blank clears it."""
        found = self.under(above, tier) or ([self._first(above, tier)] if text else [])
        for i, annotation in enumerate(found):
            if text_of(annotation) != (new := BLANK if i else text):
                if (value := annotation.find("ANNOTATION_VALUE")) is None:
                    raise self.error(annotation, "the annotation has no <ANNOTATION_VALUE>")
                value[:], value.text = [], check_xml_text(new)
                annotation.attrib.pop("CVE_REF", None)  # ELAN would show that entry instead.
                self.is_changed = True

    def _first(self, above: Any, tier: Tier) -> Any:
        """The tier's first annotation under another. It is made if need be, with those between."""
        return (self.under(above, tier) or self.divide(above, tier, [None]))[0]

    def divide(self, above: Any, tier: Tier, parts: Sequence[Any | None]) -> list[Any]:
        """Order a tier's annotations under another, with a new one for each None, and return them.

        All that it has there must be among the `parts`.
        """
        assert tier.parent
        if None not in parts:
            return list(parts)
        is_timed = tier.constraint not in _SYMBOLIC
        if is_timed and (tier.constraint != TIME_SUBDIVISION or self.under(above, tier)):
            raise NeedsTimes(tier.name)
        group = self.children(owner := self._first(above, tier.parent), tier)
        if is_timed:
            if START not in owner.attrib:
                raise NeedsTimes(tier.name)
            slots = [owner.get(START)]
            for _ in parts[1:]:
                slots.append(self.add_slot(None, after=slots[-1]))
            spans = zip(slots, [*slots[1:], owner.get(END)], strict=True)
            group[:] = [self.add_annotation(tier, {START: a, END: b}) for a, b in spans]
        else:
            link = {REF: owner.get(ID)}
            group[:] = [self.add_annotation(tier, link) if part is None else part for part in parts]
            _chain(group)
        return list(group)

    def remove_if_empty(self, annotation: Any) -> None:
        """Remove an annotation with those below it, unless any has text, times or a link."""
        tier = self.tier_of(annotation)
        family = [each for below in tier.family() for each in self.under(annotation, below)]
        if any(text_of(e) or START in e.attrib or e.get(ID) in self._linked for e in family):
            return
        group = self.children(self.annotations[annotation.get(REF)], tier)
        group.remove(annotation)
        _chain(group)
        for holder in (each.getparent() for each in family):
            if (previous := holder.getprevious()) is not None:
                previous.tail = holder.tail
            holder.getparent().remove(holder)
        self.is_changed = True


def _chain(group: Sequence[Any]) -> None:
    for i, annotation in enumerate(group):
        if i:
            annotation.set(PREVIOUS, group[i - 1].get(ID))
        else:
            annotation.attrib.pop(PREVIOUS, None)


def _highest(prefix: str, ids: Iterable[str]) -> int:
    matches = (re.fullmatch(prefix + "([0-9]{1,18})", id or BLANK) for id in ids)
    return max((int(match[1]) for match in matches if match), default=0)


def _unused(name: str, taken: Collection[str], suffix: str = BLANK) -> str:
    names = (name + f"-{number}" * (number > 1) + suffix for number in count(1))
    return next(each for each in names if each not in taken)
