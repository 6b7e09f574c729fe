"""A pool of worker processes, each watched by a thread that can end it.

The standard library's pool cannot stop one job, runs the caller's script again in each worker
unless it can fork, and takes at most 61 workers on Windows.
"""

import gc
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from queue import SimpleQueue
from typing import Generic

from sheetfit.errors import SheetfitError
from sheetfit.parallel.jobs import (
    InternalError,
    Job,
    Limits,
    MemoryLimitError,
    Outcomes,
    Result,
    TimeLimitError,
    Work,
    in_turns,
)

_MOST_AT_ONCE = 16  # jobs in one message; more would spread the work unevenly
_CHUNKS_PER_WORKER = 4  # that the remaining jobs are cut into
_WATCH_SECONDS = 0.05  # a process can fill about 100 MB between two looks
_TIDYING_SECONDS = 1  # for an interrupted worker to remove a half-saved file


def may_start_processes() -> bool:
    """False in a daemon process, such as a worker of multiprocessing's own pool."""
    return not multiprocessing.current_process().daemon


def run(
    work: Work[Job, Result], jobs: Sequence[Job], size: int, limits: Limits | None
) -> Outcomes[Result]:
    """The outcome of each job, in order, from `size` processes."""
    chunks = _chunks(jobs, size, most=1 if limits else _MOST_AT_ONCE)
    closing = threading.Event()
    # Workers are forked here, before we or a progress bar have threads for them to inherit.
    workers = [_Worker(work, limits, closing) for _ in range(size)]
    idle: SimpleQueue[_Worker[Job, Result]] = SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def delegate(chunk: Sequence[Job]) -> list[Result | SheetfitError]:
        worker = idle.get()
        try:
            return worker.outcomes(chunk)
        finally:
            idle.put(worker)

    def collect() -> Outcomes[Result]:
        threads = ThreadPoolExecutor(size)
        try:
            for outcomes in threads.map(delegate, chunks):
                yield from outcomes
        finally:
            closing.set()
            threads.shutdown(cancel_futures=True)
            for worker in workers:
                worker.stop()

    return collect()


def _chunks(jobs: Sequence[Job], workers: int, most: int) -> list[Sequence[Job]]:
    """The jobs in parts that shrink towards the end, so that the workers finish together."""
    chunks, first = [], 0
    while first < len(jobs):
        step = min(most, 1 + (len(jobs) - first) // (_CHUNKS_PER_WORKER * workers))
        chunks.append(jobs[first : first + step])
        first += step
    return chunks


class _Worker(Generic[Job, Result]):
    """One process, which is replaced if it dies or has to be stopped."""

    def __init__(
        self, work: Work[Job, Result], limits: Limits | None, closing: threading.Event
    ) -> None:
        self._work, self._limits, self._closing = work, limits, closing
        self._is_ready = False
        method = multiprocessing.get_start_method(allow_none=True)
        self._start(forks=(method or multiprocessing.get_all_start_methods()[0]) == "fork")

    def outcomes(self, jobs: Sequence[Job]) -> list[Result | SheetfitError]:
        """Run the jobs in the process. If it fails on several, they are run again one by one."""
        if self._closing.is_set():
            return []
        if self._connection.closed:
            self._start(forks=False)  # there are threads by now
        failure: SheetfitError
        try:
            if not self._is_ready:  # starting Python is no part of a job's time
                self._wait(None)
                self._is_ready = self._connection.recv()
            self._connection.send(jobs)
            self._wait(self._limits)
            return self._connection.recv()
        except (EOFError, OSError):
            failure = InternalError("parallel.killed")
        except SheetfitError as excess:
            failure = excess
        self.stop()
        if len(jobs) == 1:
            return [failure]
        return [outcome for job in jobs for outcome in self.outcomes([job])]  # to find the cause

    def stop(self) -> None:
        self._process.terminate()
        self._process.join()
        self._connection.close()
        self._is_ready = False

    def _start(self, forks: bool) -> None:
        self._connection, theirs = multiprocessing.Pipe()
        arguments = (self._work, theirs, self._connection)
        self._process: BaseProcess
        if forks:
            fork = multiprocessing.get_context("fork")
            self._process = fork.Process(target=_serve, args=arguments, daemon=True)
        else:
            # A new Python that does not import the caller's script, which thus needs no guard.
            from loky.backend.process import LokyProcess

            one_thread = {"OPENBLAS_NUM_THREADS": "1"}  # each core has its own process
            self._process = LokyProcess(target=_serve, args=arguments, daemon=True, env=one_thread)
        self._process.start()
        theirs.close()

    def _wait(self, limits: Limits | None) -> None:
        """Wait for the process to answer, and raise if it passes a limit first."""
        started, held = time.monotonic(), self._megabytes() if limits else 0.0
        while not self._connection.poll(_WATCH_SECONDS):
            if self._closing.is_set():
                self._process.join(_TIDYING_SECONDS)
                raise SheetfitError("parallel.interrupted")
            if limits and time.monotonic() - started > limits.seconds:
                raise TimeLimitError("parallel.time_limit", seconds=limits.seconds)
            if limits and self._megabytes() - held > limits.megabytes:
                raise MemoryLimitError("parallel.memory_limit", megabytes=limits.megabytes)

    def _megabytes(self) -> float:
        import psutil

        try:
            return psutil.Process(self._process.pid).memory_info().rss / 1e6
        except psutil.NoSuchProcess:
            raise EOFError from None


def _serve(work: Work[Job, Result], connection: Connection, parents_end: Connection) -> None:
    """A worker's main loop. It exits silently at Ctrl-C, and when its parent is gone."""
    chunks: SimpleQueue[Sequence[Job]] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                chunks.put(connection.recv())
        finally:
            os._exit(1)

    parents_end.close()
    gc.freeze()  # searching the parent's objects would also copy their memory
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # the caller's handler would defeat the limits
    threading.Thread(target=listen, daemon=True).start()
    connection.send(True)
    while True:
        connection.send(_until_interrupted(work, chunks.get()))
        gc.collect(1)  # also what was paused at an earlier collection


def _until_interrupted(
    work: Work[Job, Result], jobs: Sequence[Job]
) -> list[Result | SheetfitError]:
    """Run the jobs with Ctrl-C as an exception, so that a save under way can clean up."""
    try:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        return in_turns(work, jobs)
    except KeyboardInterrupt:
        os._exit(1)
    finally:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
