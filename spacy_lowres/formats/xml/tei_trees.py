"""Dependency trees as <link>s in a <linkGrp>, as ParlaMint and Parla-CLARIN have them."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote, unquote

from ...core.words import BLANK, NO_HEAD, commonest
from ..faults import LineError
from .files import append_in_line, check_xml_text, remove_from_group
from .tei_attributes import pointer_prefix
from .tei_markup import ID, WORDS, Ids, Unread, local_name, pointers, tag_beside
from .tei_units import SentenceUnit, TeiWord

UD_PREFIX = "ud-syn"

_UD_TYPE = "UD-SYN"
_SYNTAX = re.compile("syn|dep", re.IGNORECASE)
_LABEL_ATTRIBUTES = ("ana", "type", "n")


def _is_tree(group: Any) -> bool:
    """Whether a <linkGrp> holds syntax. Semantic roles have heads too, but a type that says so."""
    kind = group.get("type")
    return bool(_SYNTAX.search(kind)) if kind else "head" in group.get("targFunc", BLANK).split()


def _has_head_last(group: Any) -> bool:
    return group.get("targFunc", BLANK).split()[1:] == ["head"]


class Trees:
    """A document's arcs, and its conventions for writing them.

    If it has several types of tree, the commonest is read, and UD's count double.
    """

    def __init__(self, root: Any, ids: Ids, unread: Unread) -> None:
        self._ids, self._unread = ids, unread
        everything = list(root.iter("{*}linkGrp"))
        kinds = Counter(group.get("type") for group in filter(_is_tree, everything))
        kinds[_UD_TYPE] *= 2
        kind = max(kinds, key=lambda name: (kinds[name], name == _UD_TYPE))
        groups = [group for group in everything if group.get("type") == kind and _is_tree(group)]
        if len(groups) < len(everything):
            unread["other links"] = None
        # By the id of each dependent, its links with the ids of their heads.
        self._links: dict[str, list[tuple[Any, str]]] = defaultdict(list)
        links = [link for group in groups for link in group.iterchildren("{*}link")]
        for link in links:
            ends = pointers(link.get("target") or link.get("targets", BLANK))
            if _has_head_last(link.getparent()):
                ends.reverse()
            if ends:
                self._links[ends[-1]].append((link, ends[0] if len(ends) > 1 else BLANK))

        used = (name for link in links for name in _LABEL_ATTRIBUTES if link.get(name))
        self._label_attribute = commonest(used, "ana")
        labels = [label for link in links if (label := link.get(self._label_attribute))]
        self._label_prefix = commonest(map(pointer_prefix, labels), UD_PREFIX + ":")
        # An id may have no colon, so `nmod:poss` points at `nmod_poss`.
        names = (label.removeprefix(self._label_prefix) for label in labels)
        marks = (mark for name in names for mark in name if mark in ":_")
        self._is_ud = kind == _UD_TYPE or self._label_prefix == UD_PREFIX + ":"
        self._colon = commonest(marks, "_") if self._is_ud else ":"
        self._type = kind
        self._targ_func = commonest((group.get("targFunc") for group in groups), "head argument")
        self._has_corresp = commonest((bool(group.get("corresp")) for group in groups), False)

    def _link_of(self, word: TeiWord) -> tuple[Any, str] | None:
        for element in word.elements:
            if links := self._links.get(element.get(ID)):
                if len(links) > 1:
                    raise LineError(links[1][0].sourceline, f"{word.form!r} has a second head")
                return links[0]
        return None

    def _label(self, link: Any) -> str:
        label = link.get(self._label_attribute, BLANK).strip()
        if self._label_attribute != "ana":
            return label
        label = label.removeprefix(self._label_prefix).removeprefix("#")
        return unquote(label.replace("_", ":") if self._is_ud else label)

    def read(self, words: Sequence[TeiWord]) -> tuple[list[int], list[str]]:
        """Each word's head and label. A root's link has the sentence as its head."""
        if not self._links:
            return [NO_HEAD] * len(words), [BLANK] * len(words)
        numbers = {e.get(ID): i for i, word in enumerate(words, 1) for e in word.elements}
        heads, labels = [], []
        for word in words:
            link, name = self._link_of(word) or (None, BLANK)
            heads.append(head := NO_HEAD if link is None else self._head(name, numbers, link))
            labels.append(BLANK if head == NO_HEAD else self._label(link))
        return heads, labels

    def _head(self, name: str, numbers: dict[str, int], link: Any) -> int:
        if name in numbers or not name:
            return numbers.get(name, 0)
        if name not in self._ids.elements:
            raise LineError(link.sourceline, f"the link's head, {name!r}, is no element's xml:id")
        if local_name(self._ids.elements[name].tag) not in (*WORDS, "c"):
            return 0
        self._unread["links to words that are not in their sentence"] = None
        return NO_HEAD

    def write(
        self,
        unit: SentenceUnit,
        heads: Sequence[int],
        labels: Sequence[str],
        *,
        replaces: bool = True,
    ) -> None:
        """Change, add or remove the links of the words whose arcs have changed.

        Unless `replaces` is set, a sentence that already has links is left alone.
        """
        if not self._links and set(heads) == {NO_HEAD}:
            return
        words = unit.words
        links = [found[0] if (found := self._link_of(word)) else None for word in words]
        group = next((link.getparent() for link in links if link is not None), None)
        if group is not None and not replaces:
            return
        old_arcs = zip(*self.read(words), strict=True)
        unwanted = []
        for word, link, old, head, label in zip(words, links, old_arcs, heads, labels, strict=True):
            if (head, label) == old or head == old[0] == NO_HEAD:
                continue
            if head == NO_HEAD:
                unwanted.append(link)
                continue
            if link is None:
                group = self._add_group(unit) if group is None else group
                link = group.makeelement(tag_beside(group, "link"))
                if next(iter(group), None) is None:
                    link.tail = group.text
                append_in_line(group, link)
            if label != old[1]:
                self._set_label(link, label)
            ends = [words[head - 1].element() if head else unit.element, word.element()]
            if _has_head_last(link.getparent()):
                ends.reverse()
            attribute = "targets" if link.get("targets") else "target"
            link.set(attribute, " ".join(map(self._ids.pointer_to, ends)))
        for link in unwanted:
            remove_from_group(link)

    def _set_label(self, link: Any, label: str) -> None:
        if label and self._label_attribute == "ana":
            escaped = "[%_\\s]" if self._is_ud else "[%\\s]"
            label = re.sub(escaped, lambda match: quote(match[0]).replace("_", "%5F"), label)
            label = self._label_prefix + label.replace(":", self._colon)
        if label:
            link.set(self._label_attribute, check_xml_text(label))
        else:
            link.attrib.pop(self._label_attribute, None)

    def _add_group(self, unit: SentenceUnit) -> Any:
        corresp = self._ids.pointer_to(unit.element) if self._has_corresp else None
        attributes = {"corresp": corresp, "targFunc": self._targ_func, "type": self._type}
        filled = {key: value for key, value in attributes.items() if value}
        group = unit.element.makeelement(tag_beside(unit.element, "linkGrp"), filled)
        append_in_line(unit.element, group)
        group.text = group.tail and group.getprevious().tail
        return group
