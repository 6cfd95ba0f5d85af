"""Perform runs on this machine or a Dask cluster, and keep each outcome as soon as it comes."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from joblib import Parallel, delayed, parallel_config

from ..corpus import PathLike
from ..errors import LowresError
from ..outputs import replacing
from ..progress import logger, track
from .runs import Outcome, Run, perform


@dataclass(frozen=True)
class Runner:
    """Where an experiment runs.

    work: a folder for finished runs, so that none is made twice. Any experiments may share one.
    jobs: the number of processes on this machine; -1 is one a core.
    scheduler: the address of a Dask scheduler, to use its workers instead.
    """

    work: PathLike | None = None
    jobs: int = 1
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.jobs < 1 and self.jobs != -1:
            raise LowresError(f"jobs must be 1 or more, or -1 for one a core, not {self.jobs}.")
        if self.scheduler and self.jobs != 1:
            raise LowresError("Give jobs or a scheduler, not both: a cluster has its own workers.")

    def __call__(self, runs: Sequence[Run]) -> list[Outcome]:
        self._prepare_folder()
        distinct = {run.key: run for run in runs}
        outcomes = {key: outcome for key in distinct if (outcome := self._load(key))}
        pending = [run for key, run in distinct.items() if key not in outcomes]
        if outcomes:
            logger.info("Found %d of %d runs in %s", len(outcomes), len(distinct), self.work)
        if pending:
            with self._parallel() as parallel:
                results = parallel(delayed(_perform)(run.key, run) for run in pending)
                steps = track(pending, f"Training and testing {len(pending)} models")
                for _, (key, outcome) in zip(steps, results, strict=True):
                    self._save(key, outcome)
                    outcomes[key] = outcome
        return [outcomes[run.key] for run in runs]

    @contextmanager
    def _parallel(self) -> Iterator[Parallel]:
        settings = {"return_as": "generator_unordered", "batch_size": 1}
        if not self.scheduler:
            yield Parallel(self.jobs, **settings)
            return
        try:
            from distributed import Client
        except ImportError as error:
            raise LowresError("A cluster needs Dask: pip install 'spacy-lowres[dask]'") from error
        try:
            client = Client(self.scheduler)
        except (OSError, ValueError) as error:
            raise LowresError(f"No Dask scheduler answers at {self.scheduler}: {error}") from error
        with client, parallel_config(backend="dask", client=client):
            yield Parallel(-1, **settings)

    def _prepare_folder(self) -> None:
        """Fail now if nothing can be saved, not after the first run."""
        if self.work is None:
            return
        folder = Path(self.work)
        if folder.exists() and not folder.is_dir():
            raise LowresError(f"{folder} is a file. Finished runs need a folder.")
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()

    def _load(self, key: str) -> Outcome | None:
        if self.work is None:
            return None
        try:
            return Outcome(**json.loads(Path(self.work, f"{key}.json").read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):  # A damaged run is made again.
            return None

    def _save(self, key: str, outcome: Outcome) -> None:
        if self.work is not None:
            with replacing(Path(self.work, f"{key}.json")) as draft:
                draft.write_text(json.dumps(outcome._asdict()), encoding="utf-8")


def _perform(key: str, run: Run) -> tuple[str, Outcome]:
    return key, perform(run)
