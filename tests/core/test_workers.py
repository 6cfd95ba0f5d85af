import multiprocessing
import os
import subprocess
import sys
import time
from contextlib import suppress

import pytest

from spacy_lowres import LowresError
from spacy_lowres.core.workers import worker_pool


@pytest.mark.parametrize("for_training", [False, True])
def test_a_dead_worker_is_reported(for_training):
    pool = worker_pool(os._exit, jobs=2, for_training=for_training)
    with pytest.raises(LowresError, match="worker process died"), pool as run:
        list(run([1, 1]))


def test_training_gives_results_as_they_finish_and_stops_at_ctrl_c():
    before, start = set(multiprocessing.active_children()), time.monotonic()
    with suppress(KeyboardInterrupt), worker_pool(time.sleep, jobs=2, for_training=True) as run:
        next(run([200, 0, 200, 200]))
        raise KeyboardInterrupt
    assert time.monotonic() - start < 100
    assert set(multiprocessing.active_children()) <= before


def test_a_script_that_has_used_pytorch_trains_on_one_thread_a_worker(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import torch\n"
        "from spacy_lowres.core.workers import worker_pool\n"
        "def step(size):\n"
        "    weights = torch.ones(size, size, requires_grad=True)\n"
        "    (weights @ weights).sum().backward()\n"
        "    return torch.get_num_threads()\n"
        "torch.set_num_threads(2)\n"
        "step(500)\n"
        "with worker_pool(step, jobs=2, for_training=True) as run:\n"
        "    print(list(run([500] * 8)))\n",
        encoding="utf-8",
    )
    env = os.environ | {"OMP_NUM_THREADS": "2"}
    result = subprocess.run([sys.executable, script], env=env, capture_output=True, timeout=300)
    assert (result.stdout.decode().strip(), result.stderr) == (str([1] * 8), b"")
