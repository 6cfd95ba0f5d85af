"""MaltParser's model files (.mco), unpacked and checked.

MaltParser lets the options saved in a model override its command line, and they could send it to
any file or address. So a model is never run as it came: we keep the options that describe the
parser, refuse any other, and pack it again under a name of ours.
"""

import re
import zipfile
import zlib
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from xml.parsers import expat

from .malt_java import MaltError

NAME = "model"
_OPTIONS, _SYMBOLS, _INFO = "savedoptions.sop", "symboltables.sym", f"{NAME}_singlemalt.info"
_FORMAT, _FEATURES = "input format", "guide features"
_FILE_OPTIONS = (_FORMAT, _FEATURES, "singlemalt propagation", "graph head_rules")
_CLASS_OPTIONS = ("singlemalt parsing_algorithm", "singlemalt guide_model", "guide learner")
_PLAIN_OPTIONS = {
    "2planar": "reduceonswitch",
    "covington": "allow_root allow_shift",
    "graph": "root_label",
    "guide": "classitem_separator data_split_column data_split_structure data_split_threshold "
    "decision_settings kbest",
    "lib": "options",
    "multiplanar": "planar_root_handling",
    "nivre": "allow_reduce allow_root enforce_tree",
    "planar": "acyclicity connectedness no_covered_roots",
    "pproj": "covered_root lifting_order marking_strategy",
    "singlemalt": "null_value use_partial_tree",
}
_FIXED_OPTIONS = {
    "input charset": "UTF-8",
    "output charset": "UTF-8",
    "lib save_instance_files": "false",
}
_CONLL_LAYOUT = [*["INPUT"] * 6, "HEAD", "DEPENDENCY_EDGE_LABEL"]


class MaltModel:
    """A MaltParser model whose options have been checked. `source` names it in error messages.

    files: the content of each file in the .mco.
    columns: the model's names for the CoNLL columns, such as `POSTAG` for the fifth.
    """

    def __init__(self, files: Mapping[str, bytes], source: str) -> None:
        self.files = dict(sorted(files.items()))
        try:
            self._options = self._read_options()
            self.columns = self._read_columns()
            # The rest of this file is the date and the paths of the machine that trained it.
            version = re.search(rb"^Version: +[\w.-]+", self.files[_INFO], re.MULTILINE)
            if not version or _SYMBOLS not in self.files:
                raise ValueError("it is incomplete")
            self.files[_INFO] = version[0] + b"\n"
        except KeyError as error:
            raise MaltError(f"{source} is not a MaltParser model: it lacks {error}.") from None
        except (ValueError, expat.ExpatError) as error:
            raise MaltError(f"{source} cannot be used as a MaltParser model: {error}.") from None
        self.set_options(_FIXED_OPTIONS)

    @classmethod
    def read(cls, path: Path) -> "MaltModel":
        """Unpack a .mco. Unlike MaltParser, this does not mind if it has been renamed."""
        files = {}
        try:
            with zipfile.ZipFile(path) as archive:
                for entry in archive.namelist():
                    name = re.split(r"[/\\]", entry)[-1]
                    if name:
                        is_info = name.endswith("_singlemalt.info")
                        files[_INFO if is_info else name] = archive.read(entry)
        except (zipfile.BadZipFile, zlib.error, EOFError) as error:
            raise MaltError(f"{path} is not a MaltParser model, or is damaged.") from error
        return cls(files, str(path))

    def write(self, folder: Path) -> None:
        """Save the model as `NAME`.mco."""
        with zipfile.ZipFile(folder / f"{NAME}.mco", "w") as archive:
            for name, data in self.files.items():
                archive.writestr(f"{NAME}/{name}", data)

    def set_options(self, options: Mapping[str, str]) -> None:
        """Change saved options. A key is a group and an option, as in `nivre enforce_tree`."""
        self._options |= options
        rows = (["0", *key.split(), value] for key, value in sorted(self._options.items()))
        self.files[_OPTIONS] = "".join("\t".join(row) + "\n" for row in rows).encode()

    def _read_options(self) -> dict[str, str]:
        options = {}
        for line in filter(None, self.files[_OPTIONS].splitlines()):
            _, group, name, value = line.decode().split("\t")
            key = f"{group} {name}"
            if key in _FILE_OPTIONS:
                is_safe = not value or (value in self.files and not re.search(r"[/\\:%]", value))
                if is_safe and value and not (key == _FEATURES and value.endswith(".par")):
                    _xml_elements(self.files[value])
            elif key in _CLASS_OPTIONS:
                is_safe = value.startswith("class org.maltparser.")
            else:
                is_safe = key in _FIXED_OPTIONS or name in _PLAIN_OPTIONS.get(group, "").split()
            if not is_safe:
                raise ValueError(f"its option `{key}` = {value!r} may reach outside the model")
            options[key] = value
        return options

    def _read_columns(self) -> list[str]:
        elements = _xml_elements(self.files[self._options[_FORMAT]])
        columns = [attributes for name, attributes in elements if name == "column"]
        layout = [column["category"] for column in columns]
        if layout[:8] != _CONLL_LAYOUT or "INPUT" in layout[8:]:
            raise ValueError(
                f"its data format {self._options[_FORMAT]} lacks the columns of CoNLL-X and CoNLL-U"
            )
        return [column["name"] for column in columns]

    def reads(self, column: str) -> bool:
        """Whether a feature looks at that column."""
        features = self.files.get(self._options.get(_FEATURES, ""), b"")
        return names_column(features.decode(errors="replace"), column)

    def symbols(self, column: str) -> set[str]:
        """Return the values that the column had in training."""
        return self._symbol_tables.get(column, set())

    @cached_property
    def _symbol_tables(self) -> dict[str, set[str]]:
        text = self.files[_SYMBOLS].decode(errors="replace").replace("\r\n", "\n")
        tables = (table.strip("\n").split("\n") for table in text.split("\n\n")[1:])
        return {name: {row.partition("\t")[2] for row in rows} for name, *rows in tables}

    @property
    def loads_lazily(self) -> bool:
        """Whether MaltParser reads the file while parsing, as it does with several decisions."""
        return bool(re.search("[,;#]", self._options.get("guide decision_settings", "")))


def names_column(features: str, column: str) -> bool:
    return bool(re.search(rf"\b{re.escape(column)}\b", features))


def _xml_elements(data: bytes) -> list[tuple[str, dict[str, str]]]:
    def refuse(*declaration: object) -> None:
        raise ValueError("an XML file in it has a DOCTYPE, which may reach outside the model")

    elements: list[tuple[str, dict[str, str]]] = []
    parser = expat.ParserCreate()
    parser.StartDoctypeDeclHandler = refuse
    parser.StartElementHandler = lambda name, attributes: elements.append((name, attributes))
    parser.Parse(data, True)
    return elements
