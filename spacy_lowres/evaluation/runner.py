"""Carry out an experiment's runs, in parallel if asked, and save each outcome as it comes."""

import json
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from ..core.errors import LowresError
from ..core.outputs import replacing
from ..core.progress import logger, track
from ..core.workers import check_workers, worker_pool
from ..documents.corpus import PathLike
from .runs import Outcome, Run, train_and_test

Result = TypeVar("Result")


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
        check_workers(self.jobs, self.scheduler)

    def __call__(self, runs: Sequence[Run]) -> list[Outcome]:
        return self.map(train_and_test, runs, Outcome)

    def map(
        self, job: Callable[[Run], Result], runs: Sequence[Run], kind: type[Result]
    ) -> list[Result]:
        """Apply `job` to each run whose result is not saved yet, and return all in order.

        kind: the class of `job`'s results, a named tuple of JSON values. It names their files.
        """
        self._prepare_folder()
        keys = [f"{kind.__name__.lower()}-{run.key}" for run in runs]
        distinct = dict(zip(keys, runs, strict=True))
        outcomes = {key: outcome for key in distinct if (outcome := self._load(key, kind))}
        pending = [key for key in distinct if key not in outcomes]
        if outcomes:
            logger.info("Found %d of %d runs in %s", len(outcomes), len(distinct), self.work)
        if pending:
            with worker_pool(
                partial(_with_key, job), jobs=self.jobs, scheduler=self.scheduler, for_training=True
            ) as run_all:
                results = run_all((key, distinct[key]) for key in pending)
                steps = track(pending, f"Training and testing {len(pending)} models")
                for _, (key, outcome) in zip(steps, results, strict=True):
                    self._save(key, outcome)
                    outcomes[key] = outcome
        return [outcomes[key] for key in keys]

    def _prepare_folder(self) -> None:
        """Fail now if nothing can be saved, not after the first run."""
        if self.work is None:
            return
        folder = Path(self.work)
        if folder.exists() and not folder.is_dir():
            raise LowresError(f"{folder} is a file. Finished runs need a folder.")
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()

    def _load(self, key: str, kind: Callable[..., Result]) -> Result | None:
        if self.work is None:
            return None
        try:
            return kind(**json.loads(Path(self.work, f"{key}.json").read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):  # A damaged run is made again.
            return None

    def _save(self, key: str, outcome: Any) -> None:
        if self.work is not None:
            with replacing(Path(self.work, f"{key}.json")) as draft:
                draft.write_text(json.dumps(outcome._asdict()), encoding="utf-8")


def _with_key(job: Callable[[Run], Result], task: tuple[str, Run]) -> tuple[str, Result]:
    key, run = task
    return key, job(run)
