"""The rubric, decisions and grade files of release 0.1.0 still apply."""

import json
import shutil

import openpyxl
import pytest

import sheetfit
from tests.places import ROOT, WORKBOOKS

OLD = ROOT / "tests" / "fixtures" / "0.1.0" / "grading"


@pytest.fixture
def regrade(tmp_path):
    shutil.copytree(OLD / "marked", tmp_path / "marked")
    shutil.copytree(WORKBOOKS / "grading" / "handed-in", tmp_path / "in")
    key, rubric = WORKBOOKS / "grading" / "key.xlsx", OLD / "rubric.toml"
    return lambda: sheetfit.grade(key, tmp_path / "in", tmp_path / "marked", rubric=rubric)


def marks(submissions):
    fields = ("key", "verdict", "points", "overridden")
    return [
        (s["file"], s["score"], s["max_score"], [[i[f] for f in fields] for i in s["items"]])
        for s in submissions
    ]


def test_the_class_gets_the_same_marks(regrade, tmp_path):
    old = json.loads((OLD / "marked" / "grades.json").read_text("utf-8"))["submissions"]
    for _ in range(2):
        new = regrade().to_json()["submissions"]
        assert marks(new) == marks(old)
    assert old[0].keys() <= new[0].keys() and old[0]["items"][0].keys() <= new[0]["items"][0].keys()
    now, then = tmp_path / "marked", OLD / "marked"
    decisions = (then / "overrides.toml").read_text("utf-8")
    assert (now / "overrides.toml").read_text("utf-8").startswith(decisions)
    rows = [(folder / "gradebook.csv").read_text("utf-8").splitlines() for folder in (now, then)]
    assert rows[0][1:] == rows[1][1:]  # titles say more now


def test_an_old_decision_does_not_reach_a_new_answer(regrade, tmp_path):
    book = openpyxl.load_workbook(path := tmp_path / "in" / "student-07.xlsx")
    book["Ark1"]["F4"] = "=CORREL(A2:A9,B2:B9)"
    book.save(path)
    for _ in range(2):
        result = regrade().submissions[6]
        points = {mark.key: mark.points for mark in result.items}
        assert (points["Ark1!F4"], points["Ark1!F5"], result.outdated) == (1, 0.25, ["Ark1!F4"])
