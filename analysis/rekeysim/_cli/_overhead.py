"""Settings of the interpreter for commands that build much, drop little and end soon."""

import atexit
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def low_overhead() -> Iterator[None]:
    if "numpy" not in sys.modules:
        # Nothing here multiplies large matrices, and each of these threads spins for a while as it starts.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # The system takes the memory back faster than a last search for cycles would.
    atexit.unregister(gc.freeze)
    atexit.register(gc.freeze)
    usual = gc.get_threshold()
    gc.set_threshold(100_000, 3, 3)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
