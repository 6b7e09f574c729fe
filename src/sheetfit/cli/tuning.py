"""Setting up the memory of a process that does one short job."""

from collections.abc import Callable

_HEAP_BYTES = 30 << 20  # glibc keeps no freed block of 32 MB or more
_STACK_SLOTS = 1 << 16  # a frame this large gets a block with as much again to spare


def prepare_heap() -> None:
    """Spare arrays most of their page faults. No memory is touched, so none is used.

    Once glibc has freed a large block, it takes the next from its heap and keeps it there. NumPy
    asks for huge pages for that block, which all later arrays then reuse.
    """
    import numpy as np

    for _ in range(2):
        np.empty(_HEAP_BYTES, np.uint8)


def in_one_block_of_frames(job: Callable[[], int]) -> int:
    """Call a job with room for all of its frames.

    CPython keeps frames in blocks of 16 KB, and maps and unmaps a block for each call that crosses
    the end of one. A loop at that depth is many times as slow; in NumPy's import it costs 20 ms.
    """

    def call() -> int:
        return job()

    call.__code__ = call.__code__.replace(co_stacksize=_STACK_SLOTS)
    return call()
