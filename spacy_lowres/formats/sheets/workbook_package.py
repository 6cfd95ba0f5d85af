"""Read and save an xlsx workbook as a zip archive of XML parts that refer to each other.

A sheet's XML is many times the size of its text, so it is only ever held a row at a time.
"""

import io
import posixpath
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from ...core.errors import LowresError
from ...core.limits import MAX_DOCUMENT_BYTES, MAX_WORKBOOK_BYTES, max_unpacked_bytes

PIECE_BYTES = 1 << 16
_TOO_LARGE = "These sentences are over the limit of a workbook's size. Write CSV or CoNLL-U."


class SheetEntry(NamedTuple):
    """Where a sheet is: its archive `part`, and its `place` among the sheets, from 0."""

    part: str
    place: int
    is_visible: bool


def relations_part(part: str) -> str:
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", name + ".rels")


class Package:
    def __init__(self, content: bytes, name: str) -> None:
        self.name = name
        self._archive = zipfile.ZipFile(io.BytesIO(content))
        self.parts = self._archive.namelist()
        # The stated sizes can be trusted, because `zipfile` unpacks no more than they say.
        size = sum(member.file_size for member in self._archive.infolist())
        if size > (limit := max_unpacked_bytes(len(content))):
            raise LowresError(
                f"{name} unpacks to over the limit of {limit // 10**6:,} MB for a file of its size."
            )

    def pieces(self, part: str) -> Iterator[bytes]:
        with self._archive.open(part) as file:
            while piece := file.read(PIECE_BYTES):
                yield piece

    def xml(self, part: str) -> Any:
        """The root element of a part that is small enough to hold whole."""
        return ElementStream(self, part, "").finish()

    def related(self, part: str, kind: str) -> dict[str, str]:
        """The parts of one kind that a part points to, by the ids that it knows them by."""
        if relations_part(part) not in self.parts:
            return {}
        folder = "/" + posixpath.dirname(part)
        targets = {
            link.get("Id"): posixpath.join(folder, unquote(link.get("Target")))
            for link in self.xml(relations_part(part))
            if link.get("Type", "").endswith("/" + kind)
        }
        return {id: posixpath.normpath(target).lstrip("/") for id, target in targets.items()}

    @cached_property
    def workbook(self) -> str:
        [part] = self.related("", "officeDocument").values()
        return part

    @cached_property
    def sheets(self) -> dict[str, SheetEntry]:
        """The worksheets by name. Chart sheets are left out."""
        parts = self.related(self.workbook, "worksheet")
        return {
            sheet.get("name"): SheetEntry(
                parts[value], place, sheet.get("state", "visible") == "visible"
            )
            for place, sheet in enumerate(self.xml(self.workbook).iterfind("{*}sheets/{*}sheet"))
            for key, value in sheet.items()
            if key.endswith("}id") and value in parts
        }

    def save(self, path: Path, changed: Mapping[str, Iterable[bytes] | None]) -> None:
        """Save a copy in which the `changed` parts are replaced, or removed if given as None.

        A workbook that would be over our own limits for reading is refused.
        """
        size = 0
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as target:
            for part in dict.fromkeys(self.parts):
                if (pieces := changed.get(part, self.pieces(part))) is None:
                    continue
                with target.open(part, "w") as file:
                    for piece in pieces:
                        if (size := size + len(piece)) > MAX_WORKBOOK_BYTES:
                            raise LowresError(_TOO_LARGE)
                        file.write(piece)
        packed = path.stat().st_size
        if packed > MAX_DOCUMENT_BYTES or size > max_unpacked_bytes(packed):
            raise LowresError(_TOO_LARGE)


class ElementStream:
    """Streams a part's elements of one name. Each is emptied when the next is asked for."""

    def __init__(self, package: Package, part: str, name: str) -> None:
        from lxml import etree

        self._parser = etree.XMLPullParser(
            events=("end",) if name else (),
            tag="{*}" + name if name else None,
            resolve_entities="internal",
            remove_comments=True,
        )
        self._elements = self._parse(package, part)

    def _parse(self, package: Package, part: str) -> Iterator[Any]:
        n_held = 0
        for piece in package.pieces(part):
            if (n_held := n_held + len(piece)) > MAX_DOCUMENT_BYTES:
                raise LowresError(
                    f"{package.name}: {part} is over the limit of {MAX_DOCUMENT_BYTES // 10**6} MB."
                )
            self._parser.feed(piece)
            for _, element in self._parser.read_events():
                yield element
                n_held = 0
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]

    def __iter__(self) -> Iterator[Any]:
        return self._elements

    def finish(self) -> Any:
        """Parse the rest, and return the root with all that surrounds the streamed elements."""
        for _ in self._elements:
            pass
        return self._parser.close()
