import ast
from graphlib import TopologicalSorter
from pathlib import Path

import spacy_lowres

PACKAGE = Path(spacy_lowres.__file__).parent
# As docs/architecture.md lists them. A line imports only from the lines below it.
ORDER = [
    "__init__ factories",
    "cli",
    "editor",
    "annotation",
    "evaluation",
    "training",
    "pipeline",
    "documents",
    "formats",
    "glossing parsing",
    "neural",
    "tagging",
    "segmentation",
    "core",
]
DEPTHS = {name: depth for depth, line in enumerate(ORDER) for name in line.split()}
MODULES = {file.relative_to(PACKAGE).with_suffix("").parts: file for file in PACKAGE.rglob("*.py")}


def imports():
    """Each import within the package, wherever it stands: from which module, of which, and what."""
    for module, file in MODULES.items():
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level:
                source = (*module[: -node.level], *filter(None, (node.module or "").split(".")))
                for alias in node.names:
                    targets = [(*source, alias.name), source, (*source, "__init__")]
                    yield module, next(filter(MODULES.__contains__, targets)), alias.name


def test_the_root_has_only_the_listed_packages():
    assert {module[0] for module in MODULES} == DEPTHS.keys()


def test_imports_run_one_way():
    across = {(source[0], target[0]) for source, target, _ in imports() if source[0] != target[0]}
    assert ("pipeline", "documents") in across
    assert not {pair for pair in across if DEPTHS[pair[1]] <= DEPTHS[pair[0]]}


def test_no_files_import_one_another_in_a_circle():
    graph = TopologicalSorter()
    for source, target, _ in imports():
        graph.add(source, target)
    assert len(list(graph.static_order())) > len(MODULES) / 2  # A circle raises CycleError.


def test_no_import_passes_these_tests_by_being_absolute():
    for file in MODULES.values():
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert "spacy_lowres" not in ast.unparse(node), file


def test_no_private_name_is_imported():
    assert not [item for item in imports() if item[2].startswith("_")]
