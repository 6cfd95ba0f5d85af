"""The wheel, installed outside the checkout in an environment that borrows the dependencies."""

import ast
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from importlib.metadata import PathDistribution, packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SOURCES = ("spacy_lowres", "configs", "setup.cfg", "pyproject.toml", "README.md", "LICENSE")
# These come with the extras `dask` and `transformers`.
OPTIONAL = {"distributed", "transformers", "tokenizers"}

pytestmark = pytest.mark.skipif(os.name == "nt", reason="expects a POSIX environment's layout")


def call(*command, cwd, **variables):
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | variables
    result = subprocess.run(command, cwd=cwd, env=env, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def install(wheel, home):
    pip = [sys.executable, "-m", "pip", "--python", home / "bin" / "python", "install"]
    call(*pip, "--no-deps", "--no-index", "--no-compile", "--ignore-installed", wheel, cwd=home)


def site_packages(home):
    return next(home.glob("lib/python*/site-packages"))


def files_in(folder):
    files = (file for file in folder.rglob("*") if "__pycache__" not in file.parts)
    return {file.relative_to(folder) for file in files if file.is_file()}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    source, home = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("environment")
    for name in SOURCES:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
    call(sys.executable, "-m", "build", "--wheel", "--no-isolation", cwd=source)
    venv.create(home, symlinks=True)
    install(next(source.glob("dist/*.whl")), home)
    # A folder on the path does not have its own .pth files read, so the checkout stays unseen.
    (site_packages(home) / "dependencies.pth").write_text(sysconfig.get_path("purelib"), "utf-8")
    # Permissions would not stop root, but a file where Python and numba want a folder does.
    for module in list((site_packages(home) / "spacy_lowres").rglob("__init__.py")):
        module.with_name("__pycache__").touch()
    return home


def test_it_has_every_file(home):
    configs = {"configs" / file for file in files_in(ROOT / "configs")}
    installed = files_in(site_packages(home) / "spacy_lowres")
    assert installed == files_in(ROOT / "spacy_lowres") | configs


def test_it_requires_what_it_imports(home):
    modules = set()
    for file in (ROOT / "spacy_lowres").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                modules.update(alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                modules.add(node.module.partition(".")[0])
    providers = packages_distributions()
    needed = {providers[name][0].lower() for name in modules - sys.stdlib_module_names - OPTIONAL}
    requires = PathDistribution(next(site_packages(home).glob("spacy_lowres-*"))).requires
    assert needed == {re.match(r"[\w-]+", line)[0] for line in requires if "extra" not in line}


def test_it_trains_when_read_only_and_its_packaged_model_loads_by_name(home, sample, tmp_path):
    def python(*arguments):
        cache = str(tmp_path / "cache")
        return call(home / "bin" / "python", *arguments, cwd=tmp_path, XDG_CACHE_HOME=cache)

    corpus = sample / "train.conllu"
    python("-m", "spacy", "lowres", "train", corpus, "-o", "model", "--preset", "avinesh2007")
    python(ROOT / "scripts" / "package.py", "model", tmp_path, "mine", "1.0.0")
    install(next(tmp_path.glob("*.whl")), home)
    script = (
        "import spacy, sys\n"
        "print(spacy.load('xx_mine')('Ibu membeli ikan.')[1].pos_)\n"
        "print(sys.modules['spacy_lowres'].__file__)"
    )
    tag, module = python("-c", script).splitlines()
    assert tag == "VERB"
    assert Path(module).is_relative_to(home)
    requires = PathDistribution(next(site_packages(home).glob("xx_mine-*"))).requires
    [ours] = [line for line in requires if "lowres" in line]
    assert re.fullmatch(r"spacy.lowres ?@ file://.*/dist/spacy_lowres-.*\.whl", ours)


def test_it_compiles_with_nowhere_to_keep_the_result(home):
    script = (
        "from spacy_lowres.core.hashing import mix\n"
        "assert mix(1, 2) != mix(2, 1) and mix.dispatcher.stats.cache_path is None"
    )
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), os.devnull)
    call(home / "bin" / "python", "-c", script, cwd=home, **nowhere)
