"""Time the app in a class of 1,000: `python -m tests.benchmarks.app [SIZE]`.

The command marks the class, and the app carries on from its folder. Each page is asked for with
other students and items, so none is cached. Processor time is that of the server.
"""

import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from urllib.parse import urlencode

import psutil

from sheetfit import grade
from tests.app.running import RunningApp
from tests.benchmarks import grading
from tests.grading.classroom import workbook
from tests.grading.exercises import EXERCISES

TIMES = 20


def marked_class(folder, size):
    name, (exercise, _) = next(iter(EXERCISES.items()))
    (folder / "key.xlsx").write_bytes(workbook(exercise)[0])
    grading.hand_in(name, folder / "handed-in", size)
    return grade(folder / "key.xlsx", folder / "handed-in", folder / "marks")


def requests(grades):
    """Each kind of request, with the addresses and forms to send."""
    results = grades.submissions[:: len(grades.submissions) // TIMES][:TIMES]
    marks = [(r.file, r.items[n % len(r.items)]) for n, r in enumerate(results)]
    answers = [(urlencode({"file": file, "item": mark.key}), mark.answer) for file, mark in marks]
    for page in ("", "key", "review", "written", "similar", "downloads"):
        yield page or "overview", [(page, None)] * TIMES
    for page in ("student", "item", "answer"):
        yield page, [(f"{page}?{query}", None) for query, _ in answers]
    one = [(f"answer?{query}", {"answer": answer, "choice": "half"}) for query, answer in answers]
    yield "a decision", one
    shared = [(urlencode({"file": results[0].file, "item": m.key}), m) for m in results[0].items]
    form = {"choice": "wrong", "others": "on"}
    yield (
        "one for all who share it",
        [(f"answer?{q}", form | {"answer": m.answer}) for q, m in shared],
    )
    yield "a decision, after those", [(path, form | {"choice": "correct"}) for path, form in one]


def main(folder, size=grading.SIZE):
    grades = marked_class(folder, size)
    before = {path: path.stat().st_mtime_ns for path in folder.glob("marks/feedback/*")}
    print(f"{len(grades.submissions):,} submissions, {len(grades.items)} items")
    print("| Request | Median ms | Slowest ms | Processor ms |\n|---|---|---|---|")
    with RunningApp(folder / "marks") as app:
        server = psutil.Process(app.process.pid)
        for name, asked in [("first page", [("", None)]), *requests(grades)]:
            times, used = [], sum(server.cpu_times()[:2])
            for path, form in asked:
                start, path = time.perf_counter(), f"classes/marks/{path}"
                response = app.post(path, form) if form else app.request("GET", path)
                times.append(1000 * (time.perf_counter() - start))
                assert response.status in (200, 303), response.body
            used = 1000 * (sum(server.cpu_times()[:2]) - used) / len(asked)
            print(f"| {name} | {median(times):.0f} | {max(times):.0f} | {used:.0f} |")
    again = sum(path.stat().st_mtime_ns != stamp for path, stamp in before.items())
    print(f"Feedback files written again: {again}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), *map(int, sys.argv[1:]))
