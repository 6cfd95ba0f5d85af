"""The time and memory that a Python process takes.

A child's peak memory counts its parent's at the time of the fork. So each is started by a small
process of its own, which is this module run as a script. It needs a Unix.
"""

import json
import os
import resource
import subprocess
import sys
from time import perf_counter
from typing import NamedTuple

_BYTES_IN_MAXRSS = 1 if sys.platform == "darwin" else 1024


class Usage(NamedTuple):
    """CPU seconds of the process and the children that it waited for; the largest one's peak."""

    cpu: float
    wall: float
    megabytes: float


def run_python(*arguments: object, **environment: object) -> Usage:
    command = [sys.executable, __file__, *map(str, arguments)]
    settings = os.environ | {name: str(value) for name, value in environment.items()}
    return Usage(*json.loads(subprocess.check_output(command, env=settings)))


def main() -> None:
    start = perf_counter()
    child = subprocess.run([sys.executable, *sys.argv[1:]], capture_output=True, text=True)
    wall = perf_counter() - start
    if child.returncode:
        sys.exit(child.stdout + child.stderr)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(
        json.dumps([used.ru_utime + used.ru_stime, wall, used.ru_maxrss * _BYTES_IN_MAXRSS / 1e6])
    )


if __name__ == "__main__":
    main()
