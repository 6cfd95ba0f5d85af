"""How many threads PyTorch uses for our networks.

They are so small that more threads gain little. On a busy machine those wait for one another, and
are several times slower than one. One thread also gives the same model on any number of cores.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch
from threadpoolctl import LibController, ThreadpoolController

_PID_AT_IMPORT = os.getpid()


@cache
def _openmp_libraries() -> list[LibController]:
    return ThreadpoolController().select(user_api="openmp").lib_controllers


@contextmanager
def torch_threads(*, has_transformer: bool = False) -> Iterator[None]:
    """Compute on one thread, unless a transformer makes the program's own number worth having.

    OpenMP's limit is the calling thread's alone. `torch.set_num_threads` would change that of other
    threads too, and discard the kernels that PyTorch has generated. If the program has called
    that itself, MKL keeps the number that it asked for.
    """
    if torch.get_num_threads() > 1 and os.getpid() != _PID_AT_IMPORT:
        torch.set_num_threads(1)  # A forked worker would deadlock in its parent's thread pool.
    libraries = [] if has_transformer else _openmp_libraries()
    limits = [library.get_num_threads() for library in libraries]
    for library in libraries:
        library.set_num_threads(1)
    try:
        yield
    finally:
        for library, limit in zip(libraries, limits, strict=True):
            library.set_num_threads(limit)
