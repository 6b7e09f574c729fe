"""What is written for the teacher and for each student."""

import csv
import json
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor

import openpyxl
import pytest

import sheetfit
from sheetfit import cli
from sheetfit.grading.output.gradebook import FILLS
from tests.grading.by_cell import DATA, KEY, LABELS, book
from tests.places import WORKBOOKS

SWAPPED = KEY | {"F2": "=SLOPE(A2:A9,B2:B9)"}
MARKUP = "<img src=x onerror=document.title=1>"
EXAMPLE = WORKBOOKS / "grading"


def everything_in(path):
    if path.suffix != ".xlsx":
        return path.read_text("utf-8")
    with zipfile.ZipFile(path) as archive:
        return "".join(archive.read(name).decode() for name in archive.namelist())


def test_grades_json_keeps_its_contract(teacher):
    teacher.save("key.xlsx", KEY | {"C2:C9": "=B2-$F$3"})
    teacher.save("in/a.xlsx", DATA | {"E5": LABELS["E2:E5"], "F5": "=SLOPE(A2:A9,B2:B9)"})
    submission = teacher.grade()["a.xlsx"]
    assert (teacher.grades["version"], submission["max_score"], submission["error"]) == (1, 5, None)
    fields = ("key", "found", "verdict", "mistake", "points")
    assert [[item[name] for name in fields] for item in submission["items"][:2]] == [
        ["S!C2:C9", None, "missing", None, 0],
        ["S!F2", "S!F5", "wrong", "swapped-xy", 0],
    ]
    teacher.grade("--json")
    assert json.loads(teacher.said) == teacher.grades


@pytest.mark.parametrize(
    ("language", "quoted", "advice"),
    [
        ("en", "=SLOPE(A2:A9,B2:B9)", "SLOPE takes y first, then x"),
        ("nb", "=STIGNINGSTALL(A2:A9;B2:B9)", "STIGNINGSTALL tar y først, så x"),
        ("zh-TW", "=SLOPE(A2:A9,B2:B9)", "先 y 後 x"),
    ],
)
def test_feedback_is_in_the_students_language(teacher, language, quoted, advice):
    teacher.save("in/a.xlsx", SWAPPED)
    feedback = teacher.grade("--language", language)["a.xlsx"]["items"][0]["feedback"]
    assert quoted in feedback and advice in feedback


def test_the_marked_copy_has_colours_and_feedback_and_is_otherwise_the_students(teacher):
    teacher.save("in/a.xlsx", SWAPPED | {"Feedback!A1": "my own notes"})
    copy = teacher.out / teacher.grade()["a.xlsx"]["marked_copy"]
    formulas, values = (openpyxl.load_workbook(copy, data_only=flag) for flag in (False, True))
    fills = [formulas["S"][cell].fill.fgColor.rgb[2:] for cell in ("F2", "F3", "F5")]
    assert fills == [FILLS["wrong"], FILLS["correct"], FILLS["follow-through"]]
    assert (formulas["S"]["F2"].value, formulas["S"]["A2"].fill.fill_type) == (SWAPPED["F2"], None)
    assert values["S"]["F3"].value == pytest.approx(30189 / 97)
    rows = list(formulas["Feedback 2"].values)
    assert (rows[0][0], rows[3][:5]) == ("3 of 4 points", ("Slope", "S!F2", "Wrong", 0, 1))


def test_a_student_sees_neither_the_key_nor_another_student(teacher):
    teacher.save(
        "key.xlsx", KEY | {"E3": '="=INTERCEPT(B2:B9,A2:A9)"', "E4": " =CORREL(A2:A9,B2:B9)"}
    )
    teacher.save("in/a.xlsx", DATA)
    teacher.save("in/other-student.xlsx", KEY | {"B2": 987654, "H1": "a secret of my very own"})
    teacher.grade()
    shown = "".join(map(everything_in, teacher.out.glob("feedback/a.*")))
    assert [
        w for w in ("SLOPE", "INTERCEPT", "CORREL", "987654", "secret", "other-") if w in shown
    ] == []
    teacher.grade("--solutions")
    assert all("=SLOPE(B2:B9,A2:A9)" in everything_in(p) for p in teacher.out.glob("feedback/a.*"))


@pytest.fixture
def unruly(teacher):
    """A class whose names and words look like formulas and markup."""
    teacher.save("key.xlsx", KEY | {"E2": f"@{MARKUP}"})
    teacher.save(
        "in/=1+1.xlsx",
        SWAPPED | {"E2": f"@{MARKUP}", "F4": f"</td>{MARKUP}", "H1": "x" + MARKUP * 2},
    )
    teacher.save("in/plain.xlsx", KEY | {"F5": f'=F2*10+LEN("{MARKUP}")'})
    with zipfile.ZipFile(teacher.folder / "in" / "more.zip", "w") as archive:
        archive.writestr(f"{MARKUP}.xlsx", book(KEY))
        archive.writestr("-2+3#?.xlsx", b"broken")
    teacher.grade(code=1)
    return teacher


def test_text_stays_text_in_every_sheet_and_csv(unruly):
    with open(unruly.out / "gradebook.csv", encoding="utf-8-sig", newline="") as file:
        assert [row[0] for row in csv.reader(file)][1:] == ["'=1+1", "'-2+3#?", MARKUP, "plain"]
    gradebook = openpyxl.load_workbook(unruly.out / "gradebook.xlsx").active
    assert (gradebook["A2"].value, gradebook["D2"].value, gradebook["D3"].value) == (
        "=1+1",
        2,
        None,
    )
    copies = [
        openpyxl.load_workbook(path)["Feedback"] for path in unruly.out.glob("feedback/*.xlsx")
    ]
    assert len(copies) == 3
    assert "f" not in {
        cell.data_type for sheet in (gradebook, *copies) for row in sheet for cell in row
    }


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_both_pages_in_a_browser(unruly):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        faults = []
        page.on("pageerror", faults.append)
        page.goto((unruly.out / "index.html").as_uri())
        names = page.locator("#students tbody tr:visible a")
        assert names.all_inner_texts() == ["=1+1", "-2+3#?", MARKUP, "plain"]
        assert MARKUP in page.inner_text("#review") and MARKUP in page.inner_text("#written")
        assert "x and y swapped" in page.inner_text("#mistakes")
        assert page.locator("img").count() == 0

        page.get_by_role("button", name="Score").click()
        assert names.all_inner_texts() == ["-2+3#?", "=1+1", "plain", MARKUP]
        page.fill("#filter", "swapped")
        names.click()
        assert page.inner_text("#score") == "2 of 4 points"
        assert page.locator("code").first.inner_text() == "=SLOPE(A2:A9,B2:B9)"
        assert MARKUP in page.inner_text("table")
        assert (page.locator("img").count(), faults) == (0, [])


def test_the_example_class(tmp_path):
    assert (
        cli.run(["grade", *map(str, (EXAMPLE / "key.xlsx", EXAMPLE / "handed-in", "-o", tmp_path))])
        == 0
    )
    submissions = json.loads((tmp_path / "grades.json").read_text("utf-8"))["submissions"]
    assert [submission["score"] for submission in submissions] == [7, 4, 5, 5, 7, 6, 5, 7]


def test_any_executor_gives_the_same_files(tmp_path):
    distributed = pytest.importorskip("distributed")

    def files(name, executor):
        submissions = {path.name: path.read_bytes() for path in sorted(EXAMPLE.glob("handed-in/*"))}
        key = (EXAMPLE / "key.xlsx").read_bytes()
        sheetfit.grade(key, submissions, out := tmp_path / name, executor=executor)
        return {p.relative_to(out): everything_in(p) for p in out.rglob("*") if p.is_file()}

    expected = files("processes", None)
    assert len(expected) == 7 + 2 * 8
    with ThreadPoolExecutor(3) as threads:
        assert files("threads", threads) == expected
    local = {
        "n_workers": 1,
        "threads_per_worker": 2,
        "dashboard_address": "127.0.0.1:0",
        "host": "127.0.0.1",
    }
    with distributed.LocalCluster(**local) as cluster, distributed.Client(cluster) as client:
        assert files("dask", client.get_executor()) == expected
