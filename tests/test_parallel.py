"""Each job's outcome comes in its place, whatever happens to the others."""

import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from sheetfit import parallel
from sheetfit.errors import SheetfitError

JOBS = ["fine", "early", "slow", "late", "fault"] * 20
TOLD = {
    "early": "early is an empty zip archive",
    "late": "late is an empty zip archive",
    "fault": "sheetfit failed on it (KeyError: 'fault')",
    "deadly": "its process was killed, probably for lack of memory",
}


@pytest.fixture(autouse=True)
def as_for_users(monkeypatch):
    monkeypatch.setattr(parallel, "DEBUG", False)


def in_stages(job):
    number, kind = job
    if kind == "early":
        raise SheetfitError("grading.empty_zip", file=kind)
    time.sleep(0.03 * (kind == "slow"))
    yield None
    if kind == "deadly":
        os._exit(1)
    if kind == "fault":
        raise KeyError(kind)
    yield None
    if kind == "late":
        raise SheetfitError("grading.empty_zip", file=kind)
    yield number


def at_once(job):
    return list(in_stages(job))[-1]


def assert_outcomes(work, kinds, executor=None):
    jobs = list(enumerate(kinds))
    outcomes = parallel.results(work, jobs, executor)
    assert list(map(str, outcomes)) == [TOLD.get(kind, str(number)) for number, kind in jobs]


@pytest.mark.parametrize("cores", [1, 2])
@pytest.mark.parametrize("work", [in_stages, at_once])
def test_failures_stay_in_their_places(work, cores, monkeypatch):
    monkeypatch.setattr(parallel, "cores", lambda: cores)
    assert_outcomes(work, JOBS)


def test_the_callers_executor():
    with ThreadPoolExecutor(2) as executor:
        assert_outcomes(in_stages, JOBS, executor)


def test_a_job_that_kills_its_worker_costs_no_other(monkeypatch):
    monkeypatch.setattr(parallel, "cores", lambda: 2)
    assert_outcomes(in_stages, ["fine"] * 22 + ["deadly"] + ["fine"] * 40)


def greedy(kind):
    if kind == "endless":
        sum(range(10**12))  # one operation, which lets no other thread run
    if kind == "huge":
        held = b"x" * 200_000_000
        time.sleep(len(held))
    return kind


@pytest.mark.parametrize(
    ("kind", "limits", "told"),
    [("endless", (0.5, 1000), "0.5 seconds"), ("huge", (60, 100), "100 MB")],
)
def test_a_job_is_stopped_at_its_limit_and_the_next_is_done(kind, limits, told, monkeypatch):
    monkeypatch.setattr(parallel, "cores", lambda: 1)
    stopped, done = parallel.results(greedy, [kind, "fine"], limits=parallel.Limits(*limits))
    assert told in str(stopped) and done == "fine"


def test_a_fault_keeps_its_traceback(monkeypatch):
    monkeypatch.setattr(parallel, "cores", lambda: 2)
    fault, _ = parallel.results(in_stages, [(0, "fault"), (1, "fine")])
    assert "in in_stages" in fault.traceback


@pytest.mark.parametrize("cores", [1, 2])
def test_under_tests_a_fault_is_raised_with_its_traceback(cores, monkeypatch):
    monkeypatch.setattr(parallel, "cores", lambda: cores)
    monkeypatch.setattr(parallel, "DEBUG", True)
    with pytest.raises(RuntimeError, match="in in_stages"):
        list(parallel.results(in_stages, [(0, "fine"), (1, "fault")]))


def test_a_refusal_keeps_its_code(monkeypatch):
    monkeypatch.setattr(parallel, "cores", lambda: 2)
    refusal, _ = parallel.results(in_stages, [(0, "early"), (1, "fine")])
    assert (refusal.code, refusal.fields) == ("grading.empty_zip", {"file": "early"})


@pytest.mark.skipif(sys.platform != "linux", reason="only forking starts so many quickly")
def test_more_workers_than_one_thread_can_wait_for_on_windows(monkeypatch):
    monkeypatch.setattr(parallel, "cores", lambda: 64)
    assert list(parallel.results(abs, range(-64, 0))) == list(range(64, 0, -1))
