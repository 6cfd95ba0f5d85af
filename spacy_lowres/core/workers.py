"""The pool of worker processes, on this machine or on a Dask cluster."""

import gc
import operator
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import partial
from multiprocessing import active_children
from queue import SimpleQueue
from typing import Any, TypeVar

from joblib import effective_n_jobs
from joblib.externals.loky.backend import get_context
from threadpoolctl import threadpool_limits

from .errors import LowresError
from .installation import needing_extra

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")

# Tasks handed out for each worker: enough that none waits while its last result is collected.
_BACKLOG = 3
_SECONDS_TO_AWAIT_WORKERS = 10
# In a worker process, the function that it applies to each task.
_function: Callable[[Any], Any]


def check_workers(jobs: int, scheduler: str | None) -> None:
    if jobs < 1 and jobs != -1:
        raise LowresError(f"jobs must be 1 or more, or -1 for one a core, not {jobs}.")
    if scheduler and jobs != 1:
        raise LowresError("Give jobs or a scheduler, not both: a cluster has its own workers.")


@contextmanager
def worker_pool(
    function: Callable[[_Task], _Result],
    *,
    jobs: int = 1,
    scheduler: str | None = None,
    for_training: bool = False,
) -> Iterator[Callable[[Iterable[_Task]], Iterator[_Result]]]:
    """Yield a `map` that applies `function` to tasks, reading only a few ahead of the results.

    By default the results come in order, and each worker gets the function once, so it may hold
    a model.

    for_training: the tasks are long and may use PyTorch's autograd or a GPU. Results then come as
        they finish, and an error or Ctrl-C stops the tasks that are running.
    """
    check_workers(jobs, scheduler)
    collect = partial(_results, in_order=not for_training)
    if scheduler:
        with _dask_client(scheduler) as client:
            if for_training:  # Scattered data dies with its workers, which a long run may outlive.
                client.wait_for_workers(1, timeout=_SECONDS_TO_AWAIT_WORKERS)
            else:
                [function] = client.scatter([function], broadcast=True, hash=False)
            submit = partial(client.submit, operator.call, function, pure=False)
            yield partial(collect, submit, max(len(client.nthreads()), 1))
    elif (n_workers := effective_n_jobs(jobs)) > 1:
        # A fork cannot train once its parent has used a GPU. Unlike `spawn`, `loky` starts a fresh
        # process without running the caller's script again.
        context = get_context("loky") if for_training else None
        other_children = set(active_children())
        with ProcessPoolExecutor(n_workers, context, _start_worker, (function,)) as pool:
            try:
                yield partial(collect, lambda task: pool.submit(_run_task, task), n_workers)
            except BrokenProcessPool as error:
                raise LowresError(
                    "A worker process died. If memory ran out, lower --jobs."
                ) from error
            except BaseException:
                # Before Python 3.14, the pool has no public way to stop a running task.
                for process in set(active_children()) - other_children if for_training else ():
                    process.terminate()
                raise
    else:
        yield partial(map, function)


def _dask_client(scheduler: str) -> Any:
    with needing_extra("dask", "A cluster"):
        from distributed import Client
    try:
        return Client(scheduler)
    except (OSError, ValueError) as error:
        raise LowresError(f"No Dask scheduler answers at {scheduler}: {error}") from error


def _results(
    submit: Callable[[_Task], Any], n_workers: int, tasks: Iterable[_Task], *, in_order: bool
) -> Iterator:
    up_next: SimpleQueue = SimpleQueue()
    futures: list = []  # Dask drops a task as soon as nothing refers to its future.

    def next_result() -> Any:
        futures.remove(future := up_next.get())
        return future.result()

    for task in tasks:
        futures.append(submit(task))
        if in_order:
            up_next.put(futures[-1])
        else:
            futures[-1].add_done_callback(up_next.put)
        if len(futures) >= _BACKLOG * n_workers:
            yield next_result()
    while futures:
        yield next_result()


def _start_worker(function: Callable[[Any], Any]) -> None:
    global _function
    _function = function
    threadpool_limits(1)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
    gc.freeze()  # Otherwise each full collection visits, and so copies, all that a fork inherited.


def _run_task(task: Any) -> Any:
    return _function(task)
