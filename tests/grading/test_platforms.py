"""Each mark reaches its own student's row, and nothing else in an export changes."""

import unicodedata

import pytest

from sheetfit.grading.submissions.collecting import from_bytes
from tests.grading.test_handing_in import HALF, RIGHT, rows_of, zipped

STAMP = "attempt_2026-03-01-10-15-00"
TEAMS = "Stats - Student Work"


def canvas(*marks, headings="Fit (5)"):
    names = ['"One, Student",111,s1,ab_1', '"Two, Student",112,s2,cd', '"Åtte, Elev2",108,s8,ef']
    rows = [f"{name},A,{mark}" for name, mark in zip(names, [*marks, "", "", ""])]
    top = f"Student,ID,SIS User ID,SIS Login ID,Section,{headings}\nPoints Possible,,,,,10,10"
    return "\n".join([top.removesuffix(",10" * ("," not in headings)), *rows])


def moodle(grade="", after="Maximum grade", most="10.00"):
    rows = [(11, "S One", "Red"), (12, "S Two", "Red"), (13, "S Three", "Blue")]
    return f"Identifier,Full name,Status,Group,Grade,{after},Feedback comments\n" + "".join(
        f'Participant {id},{name},Submitted,{group},{grade},"{most}",=) - see me\n'
        for id, name, group in rows
    )


def entered(teacher, files, export, *options, code=0):
    teacher.save("class.zip", zipped(files))
    path = teacher.save("export.csv", export)
    teacher.grade("--gradebook", path, *options, given="class.zip", code=code)
    column = 5 if export.startswith("Student") else 4
    before, after = rows_of(path), rows_of(teacher.out / "export-filled.csv")
    for old, new in zip(before, after, strict=True):
        assert old[:column] + old[column + 1 :] == new[:column] + new[column + 1 :]
    assert f"“{after[0][column]}”" in teacher.said
    return [row[column] for row in after[-3:]]


def students(*names):
    files = from_bytes({"class.zip": zipped({name: name for name in names})})
    return sorted((file.student.name, file.student.id) for file in files)


@pytest.mark.parametrize(
    "names",
    [
        ["task_1_2026_a.xlsx", "task_1_2026_b.xlsx", "task_1_2026_c.pdf"],
        ["lab_1_101_ann.xlsx", "lab_2_102_bob.pdf"],
        ["ann_1_2026_a.xlsx", "bob_2_2026_a.xlsx"],
        ["ann_1_2025_a.xlsx", "bob_1_2026_a.pdf"],
        ["Ann_1_2025_a.xlsx", "Bob_2_2026_a.xlsx"],
        ["ann_1_2025_a.xlsx", "bob_2_2026_a.xlsx", "cy.xlsx"],
        ["Working files/ann/a.xlsx", "Working files/bob/a.xlsx"],
    ],
)
def test_names_that_the_download_does_not_bear_out_are_plain(names):
    assert students(*names) == [(name.rpartition(".")[0], None) for name in sorted(names)]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["LATE_anon_x7_90_a.xlsx", "anon_12_text.html"], [("anon_12", "12"), ("anon_x7", "x7")]),
        (["A_1_assignsubmission_file/a.xlsx", "B_2_assignsubmission_file/~$a.xlsx"], ["A1", "B2"]),
        (["a_1_90_a.xlsx", "a_1_91_a.pdf", "a_1_92_a.ods", "b_2_93_a.pdf"], ["a1", "a1", "b2"]),
        (
            [f"Lab_1_a_b_{STAMP}_x.xlsx", f"Lab_1_a_b_{STAMP}.txt", f"Lab_1_c_{STAMP}.txt"],
            [("a_b", "a_b"), ("c", "c")],
        ),
        (
            [
                f"{TEAMS}/Submitted files/Ann/Lab/Version 1/a.xlsx",
                f"{TEAMS}/Working files/Ann/Lab/a.xlsx",
                f"{TEAMS}/Submitted files/Bob/Lab/a.docx",
            ],
            [("Ann", None), ("Bob", None)],
        ),
    ],
)
def test_everyone_in_a_download_is_listed(names, expected):
    assert students(*names) == list(map(tuple, expected))


def test_two_students_with_the_same_zip_are_both_there():
    own = zipped({"svar.xlsx": RIGHT, "data.xlsx": HALF})
    files = from_bytes({"ann.zip": own, "bob.zip": own})
    assert {file.file for file in files} >= {"ann.zip/svar.xlsx", "bob.zip/svar.xlsx"}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"onestudent_111_90_a.xlsx": HALF, "onestudent_222_91_a.xlsx": RIGHT}, ["5", "", ""]),
        ({"onestudent_111_90_a.xlsx": HALF, "by mail.xlsx": RIGHT}, ["5", "", ""]),
        ({"onestudent_112_90_a.xlsx": HALF, "åtteelev2_108_91_a.xlsx": RIGHT}, ["", "", "10"]),
        ({unicodedata.normalize("NFD", "åtteelev2_108_90_a.xlsx"): RIGHT}, ["", "", "10"]),
        ({"task_111_2026_a.xlsx": RIGHT, "task_112_2027_a.xlsx": RIGHT}, ["", "", ""]),
        ({"red_111_90_a.xlsx": RIGHT, "blue_112_91_a.xlsx": HALF}, ["10", "5", ""]),
        ({"anon_111_90_a.xlsx": RIGHT, "anon_112_91_a.xlsx": HALF}, ["", "", ""]),
        ({"tte_elev2108_question_112_90_a.xlsx": RIGHT}, ["", "", "10"]),
        ({"Student One_112_assignsubmission_file/a.xlsx": RIGHT}, ["", "", ""]),
        ({"onestudent_111_90_a.zip": zipped({"twostudent_112_9_a.xlsx": RIGHT})}, ["10", "", ""]),
        ({f"Lab_ab_1_{STAMP}_a.xlsx": RIGHT, f"Lab_cd_{STAMP}_a.xlsx": HALF}, ["10", "5", ""]),
        ({f"{TEAMS}/Submitted files/Student Two/Lab/a.xlsx": HALF}, ["", "5", ""]),
        ({"Points Possible.xlsx": HALF, "A.xlsx": RIGHT}, ["", "", ""]),
        ({"Student One.xlsx": HALF, "s2.xlsx": RIGHT, "108.xlsx": RIGHT}, ["5", "10", ""]),
    ],
)
def test_rows_in_a_canvas_export(teacher, files, expected):
    assert entered(teacher, files, canvas()) == expected


@pytest.mark.parametrize(
    ("folders", "expected"),
    [
        (["Red_13", "Blue_12"], ["10", "10", "5"]),
        (["Red_13", "Red_14"], ["", "", ""]),
        (["Green_11", "Blue_"], ["", "", "5"]),
        (["S One_99", "S Two_12"], ["", "5", ""]),
        (["Participant_11", "Blue-S Three_13"], ["10", "", "5"]),
    ],
)
def test_rows_in_a_moodle_worksheet(teacher, folders, expected):
    names = [f"{folder}_assignsubmission_file/a.xlsx" for folder in folders]
    assert entered(teacher, dict(zip(names, (RIGHT, HALF))), moodle()) == expected


ALL = {f"{name}_{id}_9{id}_a.xlsx": HALF for name, id in [("onestudent", 111), ("twostudent", 112)]}


def test_marks_are_replaced_only_in_a_named_column_and_ex_never(teacher):
    assert entered(teacher, ALL, canvas("7", "EX", headings="key (5)")) == ["7", "EX", ""]
    assert "already has 7" in teacher.said
    assert entered(teacher, ALL, canvas("7", "EX"), "--column", "fit") == ["5", "EX", ""]
    assert entered(teacher, ALL, canvas("", "N/A")) == ["5", "N/A", ""]
    files = {"S One_11_assignsubmission_file/a.xlsx": HALF}
    assert entered(teacher, files, moodle(grade="8.00")) == ["8.00"] * 3


@pytest.mark.parametrize(
    ("export", "options", "cause"),
    [
        (canvas("8.7"), [], "--column"),
        (canvas(",", "N/A,", ",", headings="A (1),B (2)"), [], "--column"),
        (canvas(), ["--column", "ID"], "who the students are"),
        (moodle(after="Scale", most="1\n2\n3"), ["--column", "Grade"], "scale"),
        (moodle(after="Barème", most="Non\nOui"), [], "scale"),
    ],
)
def test_an_export_that_cannot_be_filled_safely_is_refused(teacher, export, options, cause):
    teacher.save("in/a.xlsx", RIGHT)
    assert cause in teacher.is_refused("--gradebook", teacher.save("export.csv", export), *options)


def test_a_mark_is_withheld_while_another_of_the_students_workbooks_is_unread(teacher):
    files = ALL | {"onestudent_111_7_answer.xls": b"\xd0\xcf\x11\xe0" + bytes(600)}
    assert entered(teacher, files, canvas(), code=1) == ["", "5", ""]
    teacher.grade(given="class.zip", code=1)
    assert "export-filled.csv is from an earlier run" in teacher.said


def test_a_blackboard_export_is_scaled_to_its_total(teacher):
    teacher.save(f"in/Lab_ab1_{STAMP}_a.xlsx", HALF)
    text = "Username,Last Name,Lab [Total Pts: 20 Score] |7\nab1,One,\ncd2,Two,\n"
    export = teacher.save("bb.csv", text)
    teacher.grade("--gradebook", export, "--column", "Lab")
    assert rows_of(teacher.out / "bb-filled.csv")[1] == ["ab1", "One", "10"]
