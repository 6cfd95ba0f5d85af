"""The real MaltParser as a member of the ensemble."""

import shlex
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from ..core.errors import LowresError, check_choice
from ..core.progress import logger
from ..core.storage import State
from ..core.words import BLANK, NO_HEAD, Words, strings
from .malt_java import malt_command, run
from .malt_model import NAME, MaltModel, names_column
from .malt_process import TEMPORARY_PREFIX, MaltProcess, to_conll
from .member import Member, Proposal, Sentences, Treebank
from .relations import label_numbers
from .transitions import SYSTEMS
from .trees import EXTRA_ROOT

# The flags that we set ourselves and a user may not, with their long names.
_RESERVED = {
    "-c": "config-name",
    "-u": "config-url",
    "-m": "config-flowchart",
    "-w": "config-workingdir",
    "-i": "input-infile",
    "-o": "output-outfile",
    "-ic": "input-charset",
    "-F": "guide-features",
    "-lx": "lib-external",
}
_ALGORITHM = {"-a": "singlemalt-parsing_algorithm"}
_OPTION_FILE = {"-f": "system-option_file"}
_ENFORCE_TREE = {"-nt": "nivre-enforce_tree"}


class MaltMember(Member):
    """MaltParser itself, run by Java from the jar that `SPACY_LOWRES_MALT_JAR` names.

    system: one of the seven that `TransitionMember` lists. By default MaltParser chooses.
    options: further arguments for training, as on MaltParser's command line.
    features: the path of a feature file.
    model: the path of a .mco, to be used instead of training.
    postag: `upos` or `xpos`, for the fifth column (POSTAG). By default it is the main tag under
        MaltParser's own features, and what your feature file or model expects under those.
    timeout, train_timeout: the seconds allowed to parse one batch, and to train.

    `options`, `features` and `model` are read when the parser is initialized, never when it is
    loaded. It learns from complete trees only, and abstains if there are none.
    """

    columns = ("form", "lemma", "upos", "xpos", "feats")

    def __init__(
        self,
        system: str | None = None,
        options: str | list[str] = "",
        features: str | None = None,
        model: str | None = None,
        postag: str | None = None,
        timeout: float = 120.0,
        train_timeout: float = 7200.0,
    ) -> None:
        self.system, self.features, self.model, self.postag = system, features, model, postag
        self.options = _split(options) if isinstance(options, str) else list(options)
        self.timeout, self.train_timeout = timeout, train_timeout
        self.is_pretrained = model is not None
        self._check_settings()
        # Check for Java and the jar now, before any component of the pipeline starts to train.
        malt_command()
        self.process: MaltProcess | None = None
        self._missing: set[str] = set()

    def _check_settings(self) -> None:
        if self.system is not None:
            check_choice("transition system", self.system, SYSTEMS)
        if self.postag is not None:
            check_choice("postag", self.postag, ("upos", "xpos"))
        if min(self.timeout, self.train_timeout) <= 0:
            raise LowresError("MaltParser's time-outs must be above 0.")
        for flag in _find(self.options, _RESERVED | (_ALGORITHM if self.system else {})):
            raise LowresError(
                f"MaltParser's option {flag} cannot be given in `options`. The settings `system`, "
                "`features` and `model` choose those, and spacy-lowres handles the files."
            )
        enforce_tree = _find(self.options, _ENFORCE_TREE)
        for value in enforce_tree.values():
            check_choice("value of -nt", value, ("true", "false"))
        trains = len(self.options) > 2 * len(enforce_tree)
        if self.is_pretrained and (self.system or self.features or trains):
            raise LowresError(
                f"{self.model} is trained already, so it takes no `system`, no `features` and no "
                "option but -nt."
            )

    def prepare(self, corpus: Sentences) -> list[str]:
        self._tag_column = corpus.known.main_column
        if self.model is None:
            self._postag = self.postag or self._postag_to_train(corpus)
            return []
        if self.process is None:  # A loaded pipeline has its copy, and the original may be gone.
            self.process = self._adopt(MaltModel.read(_existing(self.model, "model")))
        model = self.process.model
        tags = model.symbols(model.columns[4])
        self._postag = self.postag or max(
            ("xpos", "upos"), key=lambda name: sum((t or "_") in tags for t in corpus.cells[name])
        )
        return sorted(model.symbols(model.columns[7]) - {"_"})

    def _postag_to_train(self, corpus: Sentences) -> str:
        """Choose POSTAG. A user's features get XPOS, unless that would leave them no tag at all."""
        if self.features is None and not _find(self.options, _OPTION_FILE):
            return self._tag_column
        text = ""
        if self.features is not None:
            text = _existing(self.features, "feature file").read_text("utf-8", errors="replace")
        reads_upos = names_column(text, "CPOSTAG") or names_column(text, "UPOSTAG")
        return "xpos" if reads_upos or any(corpus.cells["xpos"]) else self._tag_column

    def fit(self, treebank: Treebank, *, seed: int) -> None:
        self._labels = treebank.label_names
        if not self.is_pretrained:
            treebank = treebank.complete()
            self.process = self._adopt(self._train(treebank)) if len(treebank.words) else None
        if (
            self.process
        ):  # MaltParser can exit without an error and still leave a model that does not load.
            self.process.parse(Words.from_sentences([["_"]]), [])

    def _train(self, treebank: Treebank) -> MaltModel:
        # Further roots go back to how the file had them.
        names = treebank.label_names
        is_root = np.array([name.startswith(EXTRA_ROOT) for name in names])[treebank.labels]
        heads = np.where(is_root, 0, treebank.heads).astype(str)
        labels = strings(name.removeprefix(EXTRA_ROOT) for name in names)[treebank.labels]
        columns = [*self._cells(treebank.sentences).values(), heads, labels]
        # A later argument overrides an earlier one, and any argument overrides an option file.
        root_label = names[treebank.root_label]
        arguments = [] if _find(self.options, _OPTION_FILE) else ["-grl", root_label]
        arguments += self.options
        arguments += ["-a", self.system] if self.system else []
        arguments += ["-F", str(Path(self.features).absolute())] if self.features else []
        with tempfile.TemporaryDirectory(prefix=TEMPORARY_PREFIX) as folder:
            corpus = Path(folder, "train.conll")
            corpus.write_bytes(to_conll(treebank.words, columns))
            arguments += ["-c", NAME, "-m", "learn", "-v", "error", "-w", folder]
            arguments += ["-i", str(corpus), "-ic", "UTF-8"]
            run([*malt_command(), *arguments], "train", timeout=self.train_timeout)
            return MaltModel.read(Path(folder, f"{NAME}.mco"))

    def _adopt(self, model: MaltModel) -> MaltProcess:
        # MaltParser needs -nt when it parses, but does not save it with the model.
        for value in _find(self.options, _ENFORCE_TREE).values():
            model.set_options({"nivre enforce_tree": value})
        return MaltProcess(model, timeout=self.timeout)

    def _cells(self, sentences: Sentences) -> dict[str, np.ndarray]:
        """Return CoNLL columns 2 to 6, with the same main tags that the other members get."""
        cells = {column: sentences.cells[column] for column in self.columns}
        tags = sentences.tags
        cells[self._tag_column] = np.where(tags == BLANK, cells[self._tag_column], tags)
        return cells | {"xpos": cells[self._postag]}

    def parse(self, sentences: Sentences) -> Proposal:
        words = sentences.words
        if self.process is None:
            return Proposal(np.full(len(words), NO_HEAD))
        cells = self._cells(sentences)
        self._report_missing(self.process.model, cells)
        heads, labels = self.process.parse(words, list(cells.values()))
        return Proposal(heads, label_numbers(words, heads, labels, self._labels))

    def _report_missing(self, model: MaltModel, cells: Mapping[str, np.ndarray]) -> None:
        for name, values in zip(model.columns[1:], cells.values(), strict=False):
            if name not in self._missing and not any(values):
                self._missing.add(name)
                if model.reads(name) and model.symbols(name) - {"_"}:
                    logger.warning(
                        "A MaltParser model reads the column %s, which is empty here, so it will "
                        "parse worse. Put a component that fills it before the parser.",
                        name,
                    )

    def state(self) -> State:
        files = self.process.model.files if self.process else {}
        return {
            "files": {name: np.frombuffer(data, dtype=np.uint8) for name, data in files.items()},
            "labels": self._labels,
            "tag_column": self._tag_column,
            "postag": self._postag,
        }

    def load_state(self, state: State) -> None:
        files = {name: data.tobytes() for name, data in state["files"].items()}
        self.process = None
        if files:
            model = MaltModel(files, "A saved member of the parser")
            self.process = MaltProcess(model, timeout=self.timeout)
        self._labels, self._tag_column = state["labels"], state["tag_column"]
        self._postag = state["postag"]


def _split(options: str) -> list[str]:
    """Split options as a shell would, but keep the backslashes of Windows paths."""
    try:
        return shlex.split(options.replace("\\", "\\\\"))
    except ValueError as error:
        raise LowresError(f"Cannot read MaltParser's options {options!r}: {error}.") from None


def _find(options: Sequence[str], flags: Mapping[str, str]) -> dict[str, str]:
    """Return the `flags` that are given, in any of MaltParser's spellings, with their values."""
    spellings = set(flags)
    for name in flags.values():
        spellings |= {f"--{name}", f"--{name.partition('-')[2]}"}
    pairs = zip(options, [*options[1:], ""], strict=False)
    return {flag: value for flag, value in pairs if flag in spellings}


def _existing(path: str, kind: str) -> Path:
    if not Path(path).is_file():
        raise LowresError(f"The MaltParser {kind} {path} does not exist.")
    return Path(path)
