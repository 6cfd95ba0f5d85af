"""Save a model in a folder that may also hold an earlier model and a person's own files."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from ..core.config_paths import CONFIG_FILE, saved_factories
from ..core.errors import LowresError
from ..core.outputs import check_writable, flush, scratch_beside
from ..core.protection import check_forced, check_unchanged, files_in, identities, identity, stamp
from ..pipeline.base import STATE_FILE
from ..pipeline.corrector import RULES_FILE, edited_rules
from .earlier_model import META_KEY

_META = "meta.json"
# The files that spaCy saves for any pipeline.
_COMMON_FILES = (
    *(CONFIG_FILE, _META, "tokenizer", "vocab/key2row", "vocab/lookups.bin", "vocab/strings.json"),
    *("vocab/vectors", "vocab/vectors.cfg"),
)
_FILE_MANAGER_FILES = (".DS_Store", "Thumbs.db", "desktop.ini")


@contextmanager
def replacing_model(folder: Path, inputs: Iterable[Path], *, force: bool) -> Iterator[Path]:
    """Yield a draft folder, whose files replace the earlier model's if the block succeeds.

    All other files stay where they are. Enter it before training, so that a refusal comes early.

    inputs: the paths that training reads. A file among them, such as the config, is never replaced.
    force: allow a folder that has files but no model of ours, and replacing edited rules.
    """
    check_folder(folder, inputs, force=force)
    stamps = {file: stamp(file) for file in files_in(folder)}
    with scratch_beside(folder) as scratch:
        draft = scratch / "draft"
        yield draft
        names = [file.relative_to(draft) for file in files_in(draft)]
        for name in names:
            flush(draft / name)
        if not folder.exists():
            draft.rename(folder.resolve())
            return
        _check_unobstructed(folder, names)
        earlier = _files_to_replace(folder, names)
        for file in _files_with_work(folder, earlier):
            check_unchanged(file, stamps.get(file))
            check_forced(file, force=force)
        _swap_files(folder, earlier, draft, names)


def check_folder(folder: Path, inputs: Iterable[Path], *, force: bool) -> None:
    """Refuse a folder in which `replacing_model` would not save."""
    if folder.is_file():
        raise LowresError(f"{folder} is a file, and a model needs a folder. Choose another name.")
    _check_unobstructed(folder, map(Path, _COMMON_FILES))
    earlier = _files_to_replace(folder, [])
    read = identities(path for path in inputs if path.is_file())
    for file in (folder / name for name in earlier):
        if identity(file) in read:
            raise LowresError(f"Training would lose {file}, which it reads. Choose another folder.")
        check_writable(file)
    if force:
        return
    if _component_names(folder) is None and any(
        file.name not in _FILE_MANAGER_FILES for file in files_in(folder)
    ):
        raise LowresError(
            f"{folder} has files, and is not a spacy-lowres model. Choose another name, or add "
            "--force to save the model among them."
        )
    for file in _files_with_work(folder, earlier):
        raise LowresError(
            f"{file} has been edited, and training would replace it. Choose another folder, or "
            "add --force."
        )


def _check_unobstructed(folder: Path, names: Iterable[Path]) -> None:
    for name in names:
        file = folder / name
        if file.is_dir() or file.parent.is_file():
            obstacle = file if file.is_dir() else file.parent
            raise LowresError(f"{obstacle} is in the way of the model's {name}. Move it elsewhere.")


def _component_names(folder: Path) -> list[str] | None:
    """The names of the model's components, or None if the folder holds no model of ours.

    They are read from `meta.json`, which unlike the config survives a save that was killed halfway.
    """
    try:
        meta = json.loads((folder / _META).read_bytes())
        listed = set(meta["components"])
        # A model may come from anyone, so accept only names that are entries of this folder.
        names = [entry.name for entry in folder.iterdir() if entry.name in listed]
    except (OSError, ValueError, LookupError, TypeError):
        return None
    # Only `train` writes our key. `spacy train` may save components of any package beside ours.
    are_all_ours = names and all((folder / name / STATE_FILE).is_file() for name in names)
    return names if META_KEY in meta or are_all_ours else None


def _files_to_replace(folder: Path, new: Iterable[Path]) -> list[Path]:
    """The earlier model's files, and any others with a name that the new one needs."""
    components, factories = _component_names(folder) or [], saved_factories(folder)
    saved = [Path(name, STATE_FILE) for name in components]
    saved += [Path(n, RULES_FILE) for n in components if factories.get(n) == "tbl_corrector"]
    names = dict.fromkeys([*map(Path, _COMMON_FILES), *saved, *new])
    return [name for name in names if (folder / name).is_file()]


def _files_with_work(folder: Path, names: Sequence[Path]) -> list[Path]:
    """Those of `names` that may hold a person's work: edited rules, and files not the model's."""
    components = _component_names(folder)
    if components is None:
        return [folder / name for name in names]
    try:
        edited = edited_rules(folder)
    except LowresError:  # A damaged model no longer shows what it learned.
        edited = [folder / name for name in names if name.name == RULES_FILE]
    return [
        folder / name
        for name in names
        if folder / name in edited
        or not (name.as_posix() in _COMMON_FILES or name.parts[0] in components)
    ]


def _swap_files(folder: Path, earlier: Sequence[Path], draft: Path, new: Sequence[Path]) -> None:
    """Move the earlier files out and the new ones in, or after any failure undo every move.

    The config is moved out first and in last, so a killed process leaves no mixed model that loads.
    """

    def config_first(names: Sequence[Path]) -> list[Path]:
        return sorted(names, key=lambda name: (name != Path(CONFIG_FILE), name == Path(_META)))

    aside = draft.with_name("earlier")
    moves = [(folder / name, aside / name) for name in config_first(earlier)]
    moves += [(draft / name, folder / name) for name in reversed(config_first(new))]
    begun = []
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            begun.append((source, target))
            source.rename(target)
    except BaseException:
        for source, target in reversed(begun):
            if not source.exists():
                target.rename(source)
        raise
    finally:
        for component in {name.parent for name in [*earlier, *new]} - {Path()}:
            with suppress(OSError):  # Only empty folders are removed.
                (folder / component).rmdir()
