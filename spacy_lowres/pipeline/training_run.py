"""What the components hand to one another while one call of `nlp.initialize` trains them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from weakref import WeakKeyDictionary

from spacy.language import Language
from spacy.pipeline import Pipe

from ..core.errors import LowresError
from ..documents.batch import Batch
from ..neural.training_loop import HeldOutPredictions

_COLUMNS = ("form", "upos", "xpos", "feats", "head", "deprel", "chunk")
# spaCy initializes components one by one and passes nothing between them, so a pipeline's runs wait
# here for the next. There is one for each corpus, since a component may have a reader of its own.
_UNDER_WAY: WeakKeyDictionary[Language, dict[int, "TrainingRun"]] = WeakKeyDictionary()


class TrainingRun:
    """The training of a pipeline's components on one corpus.

    fitted: the components trained so far. An encoder trains its listeners before their turn.
    predictions: the trainer's result for each component whose head it has trained.
    taggings: each trained tagger's `HeldOutTagging`, if it has one.
    """

    def __init__(self) -> None:
        self.nlp: Language | None = None
        self.fitted: set[Pipe] = set()
        self.predictions: dict[Pipe, HeldOutPredictions | None] = {}
        self.taggings: dict[Pipe, Any] = {}
        self._initialized: set[Pipe] = set()

    @classmethod
    @contextmanager
    def joined(
        cls, nlp: Language | None, pipe: Pipe, corpus: Batch, *, is_last: bool
    ) -> Iterator["TrainingRun"]:
        """Give a component the run on its corpus. One that has had its turn starts a new run."""
        runs = {} if nlp is None else _UNDER_WAY.pop(nlp, {})
        if any(pipe in run._initialized for run in runs.values()):
            runs = {}
        cells = (corpus.read(column).tolist() for column in _COLUMNS)
        run = runs.setdefault(hash((corpus.words.offsets.tobytes(), *map(tuple, cells))), cls())
        run.nlp = nlp
        yield run
        run.nlp = None  # Or a run that is never finished would keep the pipeline alive.
        run._initialized.add(pipe)
        if nlp is not None and not is_last:
            _UNDER_WAY[nlp] = runs

    @property
    def seed(self) -> int:
        return training_seed(self.nlp)

    def before(self, pipe: Pipe) -> list[Any]:
        """All earlier components, nearest first, with sourced ones that training has disabled."""
        pipes = [own for _, own in self.nlp.components] if self.nlp else []
        return pipes[: pipes.index(pipe)][::-1] if pipe in pipes else []

    def after(self, pipe: Pipe) -> list[Any]:
        """The later components that are enabled, nearest first."""
        pipes = [own for _, own in self.nlp.pipeline] if self.nlp else []
        return pipes[pipes.index(pipe) + 1 :] if pipe in pipes else []

    def report(self, **scores: float) -> None:
        """Put scores on the held-out sentences into the `performance` of the pipeline's meta."""
        if self.nlp:
            self.nlp.meta["performance"] = self.nlp.meta.get("performance", {}) | scores


def training_seed(nlp: Language | None) -> int:
    """The config's seed, after checking that the config shows us the whole corpus."""
    if nlp is None:
        return 0
    training = nlp.config.interpolate()["training"]
    if training["max_epochs"] == -1:
        raise LowresError(
            "With training.max_epochs = -1, spaCy shows components only the first 100 documents, "
            "and ours learn from those alone. Set it to 0 or more."
        )
    return training["seed"] or 0
