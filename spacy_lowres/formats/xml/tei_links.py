"""Add and remove the elements that point at a TEI document's words: links and spans."""

from itertools import count
from typing import Any

from ...core.words import BLANK
from .tei_markup import ID, OWN_ID


def append_in_line(parent: Any, child: Any) -> None:
    """Append, on a line of its own if the last child has one."""
    last = next(reversed(parent), None)
    parent.append(child)
    if last is not None and last.tail and last.tail.isspace() and "\n" in last.tail:
        previous = last.getprevious()
        indent = parent.text if previous is None else previous.tail
        child.tail = last.tail
        last.tail = indent if indent and indent.isspace() and "\n" in indent else last.tail


class Ids:
    """The elements of a document by their ids, and new ids for those that need one."""

    def __init__(self, root: Any) -> None:
        self.elements = {name: own for own in root.iter("{*}*") if (name := own.get(ID))}
        self._unused = (name for n in count(1) if (name := f"{OWN_ID}{n}") not in self.elements)

    def pointer_to(self, element: Any) -> str:
        if not element.get(ID):
            element.set(ID, next(self._unused))
        return "#" + element.get(ID)


def remove_element(link: Any) -> None:
    """Remove a link or a span, and its group if that leaves it empty. The text after it stays."""
    is_alone = link.getprevious() is None and link.getnext() is None
    element = link.getparent() if is_alone else link
    parent, previous = element.getparent(), element.getprevious()
    if previous is None:
        parent.text = (parent.text or BLANK) + (element.tail or BLANK)
    else:
        previous.tail = (previous.tail or BLANK) + (element.tail or BLANK)
    parent.remove(element)
