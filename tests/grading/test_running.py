"""Limits, faults of our own, and scripts that grade."""

import json
import re
import shutil
import subprocess
import sys

import pytest

import sheetfit
from sheetfit import parallel
from sheetfit.grading.class_run import job
from tests.grading.by_cell import KEY, book
from tests.grading.marking import Here
from tests.places import ROOT, WORKBOOKS


def printed_by(script, folder):
    (folder / "mark.py").write_text(script, "utf-8")
    done = subprocess.run([sys.executable, "mark.py"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_submission_is_stopped_at_the_memory_limit(teacher):
    teacher.save("in/a.xlsx", KEY | {"H1": "{=SUM(SIN(ROW(1:1000000)*COLUMN(A:AN)))}"})
    rubric = teacher.save("rubric.toml", "megabytes = 100")
    assert "100 MB" in teacher.grade("--rubric", rubric, code=1)["a.xlsx"]["error"]


def test_our_own_failure_is_no_zero_and_keeps_its_traceback(teacher, monkeypatch):
    def faulty(key, indexed):
        return {}["of the key"] if indexed.document.package.name == "One.xlsx" else []

    monkeypatch.setattr(parallel, "DEBUG", False)
    monkeypatch.setattr(job, "written_answers", faulty)
    export = teacher.save("export.csv", "Student,ID,Fit (5)\nOne,1,\n")
    options = {"gradebook": export, "gradescope": True, "executor": Here()}
    grades = sheetfit.grade(teacher.key, {"One.xlsx": book(KEY)}, teacher.out, **options)
    (result,) = grades.submissions
    assert result.score is None and "in faulty" in result.traceback
    assert "score" not in json.loads((teacher.out / "results.json").read_text())
    assert (teacher.out / "export-filled.csv").read_text().endswith("One,1,\n")
    assert not re.search("of the key|0 of 4", (teacher.out / result.page).read_text())


def test_a_script_needs_no_main_guard_where_processes_are_spawned(tmp_path):
    script = (
        "import multiprocessing, sheetfit\n"
        "multiprocessing.set_start_method('spawn')\n"
        "print('once')\n"
        "print(sheetfit.grade('key.xlsx', ['key.xlsx']).submissions[0].score)"
    )
    (tmp_path / "key.xlsx").write_bytes(book(KEY))
    assert printed_by(script, tmp_path).split() == ["once", "4.0"]


def test_the_guides_dask_example_runs_as_a_script(tmp_path):
    pytest.importorskip("distributed")
    shutil.copytree(WORKBOOKS / "grading", tmp_path / "workbooks" / "grading")
    guide = (ROOT / "docs" / "grading.md").read_text("utf-8")
    script = re.findall(r"(?s)```python\n(.*?)```", guide)[-1]
    assert "distributed" in script and "student-02 4.0" in printed_by(script, tmp_path)
