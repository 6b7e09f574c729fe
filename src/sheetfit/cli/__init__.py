"""The `sheetfit` command: a thin layer on the Python interface, with one module a command.

The process is tuned here for one short job, before anything else is imported.
"""

import atexit
import gc
import os
import sys
from collections.abc import Callable

_OBJECTS_PER_COLLECTION = 200_000  # Python's 700 has it search large workbooks again and again
_HEAP_BYTES = 30 << 20  # glibc keeps no freed block of 32 MB or more
_STACK_SLOTS = 1 << 16  # a frame this large gets a block with as much again to spare


def run(arguments: list[str] | None = None) -> int:
    """Run a command in this process, and return its exit code."""
    from sheetfit.cli import group

    return group.run(arguments)


def main() -> None:
    """The program: run the command line, and exit."""
    # Starting BLAS threads costs more than they save, and batches have a process for each core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(_OBJECTS_PER_COLLECTION, 50)
    code: int | None = None

    @atexit.register  # ahead of the libraries' handlers, so it is called after them
    def exit_without_freeing_objects() -> None:
        if code is not None:
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(code)

    code = _in_one_block_of_frames(_run_as_program)
    sys.exit(code)


def _run_as_program() -> int:
    from sheetfit.cli import group

    _prepare_heap()
    return group.run_as_program()


def _prepare_heap() -> None:
    """Spare arrays most of their page faults. No memory is touched, so none is used.

    Once glibc has freed a large block, it takes the next from its heap and keeps it there. NumPy
    asks for huge pages for that block, which all later arrays then reuse.
    """
    import numpy as np

    for _ in range(2):
        np.empty(_HEAP_BYTES, np.uint8)


def _in_one_block_of_frames(job: Callable[[], int]) -> int:
    """Call a job with room for all of its frames.

    CPython keeps frames in blocks of 16 KB, and maps and unmaps a block for each call that crosses
    the end of one. A loop at that depth is many times as slow; in NumPy's import it costs 20 ms.
    """

    def call() -> int:
        return job()

    call.__code__ = call.__code__.replace(co_stacksize=_STACK_SLOTS)
    return call()
