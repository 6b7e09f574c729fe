"""One job for each of many files, on all cores or on an executor that the caller has."""

import os
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from sheetfit.errors import DEBUG
from sheetfit.parallel.jobs import InternalError, Job, Limits, Outcomes, Result, Work, outcome_of

if TYPE_CHECKING:
    from concurrent.futures import Executor

__all__ = ["Limits", "Outcomes", "Work", "cores", "results"]


def results(
    work: Work[Job, Result],
    jobs: Sequence[Job],
    executor: "Executor | None" = None,
    limits: Limits | None = None,
) -> Outcomes[Result]:
    """The outcome of each job, in order. One that fails gives its error, and stops no other.

    `limits` are enforced by ending a process, and so only in our own and not in an executor's.
    """
    outcomes = _dispatch(work, jobs, executor, limits)
    return _raising_our_faults(outcomes) if DEBUG else outcomes


def _raising_our_faults(outcomes: Outcomes[Result]) -> Outcomes[Result]:
    """The outcomes up to the first bug of ours, which is raised with its traceback."""
    for outcome in outcomes:
        if isinstance(outcome, InternalError) and outcome.traceback:
            raise RuntimeError(outcome.traceback)
        yield outcome


def _dispatch(
    work: Work[Job, Result], jobs: Sequence[Job], executor: "Executor | None", limits: Limits | None
) -> Outcomes[Result]:
    """Start the jobs on the executor, in our own pool, or in this process."""
    if executor is not None:
        return executor.map(partial(outcome_of, work), jobs)
    size = min(cores(), len(jobs))
    if size > 1 or limits is not None:
        from sheetfit.parallel import pool

        if pool.may_start_processes():
            return pool.run(work, jobs, size, limits)
    return map(partial(outcome_of, work), jobs)


def cores() -> int:
    """The number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
