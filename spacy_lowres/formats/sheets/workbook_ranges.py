"""Widen a sheet's tables and filters over its new columns.

Sorting moves only the cells inside them, so a tag outside would be parted from its word.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import count
from typing import Any

from ...core.errors import LowresError
from .rows import cell_at, column_letter
from .workbook_cells import escape_text
from .workbook_package import Package

_RANGE = re.compile(r"(\$?)([A-Z]{1,3})(\$?[0-9]*:\$?)([A-Z]{1,3})(\$?[0-9]*)\Z")
_FILTER_NAMES = ("_FilterDatabase", ".wvu.FilterData")


class RangeWidener:
    """Extends each range that covers one of the corpus's `own` columns to the `last` column.

    Columns are counted from 0.
    """

    def __init__(self, own: Collection[int], last: int) -> None:
        self._own, self.last = own, last

    def widened(self, reference: str) -> str:
        from openpyxl.utils import column_index_from_string

        # A table or filter on one cell has no colon.
        whole = reference if ":" in reference else f"{reference}:{reference}"
        if not (match := _RANGE.search(whole)):
            return reference
        first, last = (column_index_from_string(match[i]) - 1 for i in (2, 4))
        if last >= self.last or not any(first <= column <= last for column in self._own):
            return reference
        return whole[: match.start(4)] + column_letter(self.last) + match[5]

    def widen_filters(self, root: Any) -> None:
        """Widen the filters of a sheet or a table, and the ranges it was last sorted on."""
        for element in root.iter("{*}autoFilter", "{*}sortState"):
            if reference := element.get("ref"):
                element.set("ref", self.widened(reference))

    def widen_names(self, workbook: Any, place: int) -> bool:
        """Widen the defined names that repeat a sheet's filter. Return whether any changed."""
        has_changed = False
        own_names = f"{{*}}definedNames/{{*}}definedName[@localSheetId='{place}']"
        for name in workbook.iterfind(own_names):
            if name.get("name", "").endswith(_FILTER_NAMES) and ":" in (old := name.text or ""):
                name.text = self.widened(old)
                has_changed |= name.text != old
        return has_changed


def bounds(table: Any) -> tuple[range, range]:
    """A table's columns, counted from 0, and its rows, counted from 1."""
    from openpyxl.utils import range_boundaries

    left, top, right, bottom = range_boundaries(table.get("ref"))
    return range(left - 1, right), range(top, bottom + 1)


def check_apart(table: Any, others: Collection[Any], package: Package) -> None:
    """Refuse overlapping tables, for which Excel would call the workbook damaged."""
    for other in others:
        pairs = zip(bounds(table), bounds(other), strict=True)
        if other is not table and all(a.start < b.stop and b.start < a.stop for a, b in pairs):
            raise LowresError(
                f"{package.name}: the table {table.get('displayName')!r} has no room for new "
                f"columns, since {other.get('displayName')!r} stands beside it. Move that one to "
                "another sheet, or write another format."
            )


def add_table_columns(
    table: Any, columns: range, header: Sequence[str], query: Any | None
) -> Iterator[tuple[int, str]]:
    """Add columns to a table, and yield each with the unique name that its header must have.

    query: the part that ties the table to an import, if it came from one.
    """
    listed = table.find("{*}tableColumns")
    for column in columns:
        taken = {each.get("name", "").casefold() for each in listed}
        wanted = cell_at(header, column) or "Column"
        names = (f"{wanted}{n}" if n > 1 else wanted for n in count(1))
        name = next(name for name in names if escape_text(name).casefold() not in taken)
        # In an attribute, line breaks need escapes too.
        stored = escape_text(name).replace("\n", "_x000a_").replace("\t", "_x0009_")
        added = _append(listed, name=stored)
        refresh = None if query is None else query.find("{*}queryTableRefresh")
        if refresh is not None:
            fields = refresh.find("{*}queryTableFields")
            field = _append(fields, dataBound="0", tableColumnId=added.get("id"))
            field.set("id", number := str(max(int(field.get("id")), int(refresh.get("nextId", 1)))))
            refresh.set("nextId", str(int(number) + 1))
            refresh.set("unboundColumnsRight", str(int(refresh.get("unboundColumnsRight", 0)) + 1))
            added.attrib.update({"uniqueName": added.get("id"), "queryTableFieldId": number})
        yield column, name


def _append(parent: Any, **attributes: str) -> Any:
    """Add an item with a new id to a counted list, such as `tableColumns`."""
    number = max((int(each.get("id", 0)) for each in parent), default=0) + 1
    item = parent.makeelement(parent.tag.removesuffix("s"), id=str(number), **attributes)
    parent.append(item)
    parent.set("count", str(len(parent)))
    return item
