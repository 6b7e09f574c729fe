"""Time and check grading: `python -m tests.benchmarks.grading [class] [coursework]`.

`class` marks 1,000 generated submissions twice for each exercise, with all output written. Two in
three are right or have one slip in the key's own layout, and the rest go through every layout.
`coursework` marks each real workbook against itself, also after LibreOffice has saved it.
"""

import json
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from itertools import cycle, islice, product
from pathlib import Path

from sheetfit import grade
from tests.grading.classroom import LAYOUTS, workbook
from tests.grading.exercises import EXERCISES, students
from tests.grading.marking import Here
from tests.places import SHARED

SIZE = 1_000


def hand_in(exercise, folder, size=SIZE):
    """Each file's expected outcomes. No two students have the same data of their own."""
    members, (plain, *others) = list(students(exercise)), LAYOUTS.values()
    right = cycle([(member, plain) for member in members if not member[2]])
    kinds = zip(right, cycle(product(members, [plain])), cycle(product(members, others)))
    chosen = islice((pair for three in kinds for pair in three), size)
    folder.mkdir()
    expected = {}
    for number, ((_, content, outcomes), layout) in enumerate(chosen):
        name = f"student-{number:04}.xlsx"
        (folder / name).write_bytes(workbook(content, replace(layout, seed=number))[0])
        expected[name] = sorted(outcomes.values())
    return expected


def mark(key, handed_in, out):
    start = time.perf_counter()
    command = [sys.executable, "-m", "sheetfit", "grade", key, handed_in, "-o", out]
    subprocess.run(command, capture_output=True)
    return time.perf_counter() - start, (out / "grades.json").read_bytes()


def classes(folder):
    print(
        "| Exercise | Items | Seconds | Again | Same marks | Misjudged |\n|---|---|---|---|---|---|"
    )
    for name, (exercise, _) in EXERCISES.items():
        (key := folder / f"{name}.xlsx").write_bytes(workbook(exercise)[0])
        expected = hand_in(name, folder / name)
        (first, marks), (second, again) = (
            mark(key, folder / name, folder / f"{name}{n}") for n in "12"
        )
        grades = json.loads(marks)
        misjudged = [
            s["file"] for s in grades["submissions"] if outcomes_of(s) != expected[s["file"]]
        ]
        figures = f"{len(grades['items'])} | {first:.1f} | {second:.1f} | {marks == again}"
        print(f"| {name} | {figures} | {len(misjudged)} {' '.join(misjudged[:5])} |")


def outcomes_of(submission):
    items = (item for item in submission["items"] if item["verdict"] != "correct")
    return sorted(item["mistake"] or item["verdict"] for item in items)


def coursework(folder):
    keys = sorted(SHARED.glob("excel/coursework/*.xlsx"))
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    convert = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", folder]
    subprocess.run([*convert, *keys], check=True, capture_output=True)
    full = {"as it is": 0, "saved by LibreOffice": 0}
    for key in keys:
        files = dict(zip(full, (key.read_bytes(), (folder / key.name).read_bytes())))
        for result in grade(key, files, executor=Here()).submissions:
            lost = [f"{mark.key} {mark.verdict}" for mark in result.items if not mark.points]
            full[result.file] += result.score == result.max_score
            if lost or result.error:
                print(f"{key.name}, {result.file}: {result.error or ', '.join(lost[:5])}")
    for how, count in full.items():
        print(f"Full marks, {how}: {count} of {len(keys)}")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["class", "coursework"]:
        with tempfile.TemporaryDirectory() as scratch:
            {"class": classes, "coursework": coursework}[part](Path(scratch))
