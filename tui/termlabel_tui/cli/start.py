"""A quick start, for the commands that do no heavy arithmetic."""

import os

_THREADS = "OPENBLAS_NUM_THREADS"


def load_numpy_without_threads() -> None:
    """Loading OpenBLAS starts a spinning thread for each core. An engine must not inherit this."""
    ours = _THREADS not in os.environ
    os.environ.setdefault(_THREADS, "1")
    import numpy  # noqa: F401

    if ours:
        del os.environ[_THREADS]
