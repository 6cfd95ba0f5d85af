import gc
import signal

import numpy as np
import pytest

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
