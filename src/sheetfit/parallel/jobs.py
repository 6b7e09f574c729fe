"""Running jobs within one process, and the ways in which a job can fail.

Work may be a generator that yields None between its stages, and last its result. A worker then
takes several small jobs through each stage together. That is quicker, since the stage's code
stays in the processor's caches.
"""

import gc
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from types import GeneratorType
from typing import NamedTuple, TypeAlias, TypeVar, cast

from sheetfit.errors import SheetfitError

Job = TypeVar("Job")
Result = TypeVar("Result")
Work: TypeAlias = Callable[[Job], Iterator[Result | None]] | Callable[[Job], Result]
Outcomes: TypeAlias = Iterator[Result | SheetfitError]

_BRIEF_SECONDS = 0.02  # a job with a longer stage may hold much memory, and does not pause


class Limits(NamedTuple):
    """What one job may use."""

    seconds: float
    megabytes: float


class TimeLimitError(SheetfitError):
    """A job was stopped at its time limit."""


class MemoryLimitError(SheetfitError):
    """A job was stopped at its memory limit."""


class InternalError(SheetfitError):
    """A job failed through a fault in sheetfit or in the machine, and not in its input."""

    @property
    def traceback(self) -> str:
        return str(self.fields.get("traceback", ""))


def outcome_of(work: Work[Job, Result], job: Job) -> Result | SheetfitError:
    """The job's result after all of its stages, or the error that ended it."""
    return cast("Result | SheetfitError", list(_stages(work, job))[-1])


def in_turns(work: Work[Job, Result], jobs: Sequence[Job]) -> list[Result | SheetfitError]:
    """The outcomes of several jobs, which go through each brief stage together."""
    waiting, outcomes = deque(enumerate(_stages(work, job) for job in jobs)), {}
    while waiting:
        place, stages = waiting.popleft()
        start, outcome = time.perf_counter(), next(stages)
        if time.perf_counter() - start > _BRIEF_SECONDS:
            outcome = [outcome, *stages][-1]
            gc.collect(0)  # the next job then reuses this one's memory
        if outcome is None:
            waiting.append((place, stages))
        else:
            outcomes[place] = outcome
    return [outcomes[place] for place in range(len(jobs))]


def _stages(work: Work[Job, Result], job: Job) -> Iterator[Result | SheetfitError | None]:
    """None after each stage of a job, and last its result or its error."""
    try:
        done = work(job)
        yield from done if isinstance(done, GeneratorType) else [cast(Result, done)]
    except SheetfitError as refusal:  # a copy, since its frames would keep a workbook alive
        yield SheetfitError(refusal.code, **refusal.fields)
    except Exception as fault:
        kind, frames = type(fault).__name__, traceback.format_exc()
        yield InternalError("parallel.fault", kind=kind, detail=str(fault), traceback=frames)
