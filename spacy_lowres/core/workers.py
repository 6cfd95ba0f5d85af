"""Other processes to work in: on this machine, or on a Dask cluster."""

import gc
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from joblib import effective_n_jobs
from threadpoolctl import threadpool_limits

from .errors import LowresError
from .installation import needing_extra

Item = TypeVar("Item")
Result = TypeVar("Result")

# Items handed out for each worker: enough that none waits while its last result is collected.
_BACKLOG = 3
# In a worker process, the function that it serves.
_function: Callable[[Any], Any]


def check_workers(jobs: int, scheduler: str | None) -> None:
    if jobs < 1 and jobs != -1:
        raise LowresError(f"jobs must be 1 or more, or -1 for one a core, not {jobs}.")
    if scheduler and jobs != 1:
        raise LowresError("Give jobs or a scheduler, not both: a cluster has its own workers.")


def dask_client(scheduler: str) -> Any:
    with needing_extra("dask", "A cluster"):
        from distributed import Client
    try:
        return Client(scheduler)
    except (OSError, ValueError) as error:
        raise LowresError(f"No Dask scheduler answers at {scheduler}: {error}") from error


@contextmanager
def mapping(
    function: Callable[[Item], Result], *, jobs: int = 1, scheduler: str | None = None
) -> Iterator[Callable[[Iterable[Item]], Iterator[Result]]]:
    """Yield `map` for a function that is costly to copy, such as one that holds a model.

    Each worker gets the function once. Results come in order, and only a few items are taken
    ahead of them: joblib would let finished results pile up.
    """
    check_workers(jobs, scheduler)
    if scheduler:
        with dask_client(scheduler) as client:
            [remote] = client.scatter([function], broadcast=True, hash=False)
            submit = partial(client.submit, _apply, remote, pure=False)
            yield partial(_in_order, submit, max(len(client.nthreads()), 1))
    elif (n_workers := effective_n_jobs(jobs)) > 1:
        with ProcessPoolExecutor(n_workers, initializer=_serve, initargs=(function,)) as pool:
            try:
                yield partial(_in_order, lambda item: pool.submit(_call, item), n_workers)
            except BrokenProcessPool as error:
                raise LowresError(
                    "A worker process died. If memory ran out, lower --jobs."
                ) from error
    else:
        yield partial(map, function)


def _in_order(submit: Callable[[Item], Any], n_workers: int, items: Iterable[Item]) -> Iterator:
    futures: deque = deque()
    for item in items:
        futures.append(submit(item))
        if len(futures) >= _BACKLOG * n_workers:
            yield futures.popleft().result()
    while futures:
        yield futures.popleft().result()


def _serve(function: Callable[[Any], Any]) -> None:
    global _function
    _function = function
    threadpool_limits(1)
    gc.freeze()  # Or each full collection visits, and so copies, all that a fork inherited.


def _call(item: Any) -> Any:
    return _function(item)


def _apply(function: Callable[[Item], Result], item: Item) -> Result:
    return function(item)
