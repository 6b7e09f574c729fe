"""The `sheetfit` command: a thin layer on the Python interface, with one module a command.

The process is tuned here for one short job, before the libraries are imported.
"""

import atexit
import gc
import os
import sys

from sheetfit.cli.tuning import in_one_block_of_frames

_OBJECTS_PER_COLLECTION = 200_000  # Python's 700 has it search large workbooks again and again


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

    code = in_one_block_of_frames(_run_as_program)
    sys.exit(code)


def _run_as_program() -> int:
    from sheetfit.cli import group

    return group.run_as_program()
