import ast
from pathlib import Path

import spacy_lowres

PACKAGE = Path(spacy_lowres.__file__).parent
# As docs/architecture.md lists them. Any other module is in the last layer.
LAYERS = [
    "__init__ cli factories",
    "annotation conversion",
    "loop",
    "evaluation",
    "training combination units raw_corpus inheritance model_folder",
    "corpus docbins raw_text copies",
    "pipeline",
    "formats",
    "segmentation tagging parsing neural orthography",
]


def depth(name):
    return next((i for i, layer in enumerate(LAYERS) if name in layer.split()), len(LAYERS))


def imports():
    """Each import from within the package: from which top module, of which, and the name."""
    for file in PACKAGE.rglob("*.py"):
        parts = file.relative_to(PACKAGE).with_suffix("").parts
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level:
                for alias in node.names:
                    path = [*parts[: -node.level], *(node.module or alias.name).split(".")]
                    yield parts[0], path[0], alias.name


def test_imports_run_one_way():
    upward = {(source, target) for source, target, _ in imports() if depth(target) < depth(source)}
    # That only registers the factories with spaCy.
    assert upward == {("evaluation", "factories")}


def test_no_private_name_is_imported():
    assert not [item for item in imports() if item[2].startswith("_")]
