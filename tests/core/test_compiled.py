import gc
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import spacy_lowres
from spacy_lowres.core import compiled as compiling
from spacy_lowres.core.compiled import compiled


@compiled
def two_arrays(steps):
    state = 1
    for _ in range(steps):
        state = state * 6364136223846793005 + (state >> 33) + 1
    return np.full(1, state), np.zeros(1)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer that sends signals")
def test_ctrl_c_in_a_compiled_loop_is_a_keyboard_interrupt():
    two_arrays(1)
    assert gc.isenabled()
    handler = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
        with pytest.raises(KeyboardInterrupt):
            two_arrays(300_000_000)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, handler)


def test_compiling_shows_a_notice_only_while_it_lasts(monkeypatch):
    events = []

    @contextmanager
    def notice(description):
        events.append(description)
        yield
        events.append("done")

    monkeypatch.setattr(compiling, "notice", notice)
    namespace = {"__name__": "some.spanning_tree"}
    exec("def double(x): return 2 * x", namespace)  # With no file, it is never cached.
    double = compiled(namespace["double"])
    assert (double(1), double(2)) == (2, 4)
    assert events == ["Compiling for the first use: spanning tree", "done"]


def test_a_loop_is_compiled_again_when_a_constant_in_another_file_changes(tmp_path):
    package = tmp_path / "spacy_lowres"
    core = Path(spacy_lowres.__file__).with_name("core")
    shutil.copytree(core, package / "core", ignore=shutil.ignore_patterns("__pycache__"))
    (package / "__init__.py").touch()
    (package / "loop.py").write_text(
        "from .core.compiled import compiled\nfrom .helper import VALUE\n"
        "@compiled\ndef loop(): return VALUE"
    )
    command = [sys.executable, "-c", "from spacy_lowres.loop import loop; print(loop())"]
    for value in (1, 20):
        (package / "helper.py").write_text(f"VALUE = {value}")
        assert int(subprocess.check_output(command, cwd=tmp_path)) == value
