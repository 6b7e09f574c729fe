"""A class as it arrives, and the gradebooks that go back."""

import csv
import io
import json
import zipfile

import pytest

from tests.grading.by_cell import KEY, book

RIGHT, HALF = book(KEY), book(KEY | {"F2": 1, "F4": None})
CANVAS = {
    "onestudent_101_9001_Oblig 1.xlsx": RIGHT,
    "onestudent_101_9002_report.pdf": b"%PDF-1.7",
    "twostudent_LATE_102_9003_my_file_2.xlsx": HALF,
    "threestudent_103_text.html": b"<html>see the link</html>",
}
MOODLE = {
    "Élève Én_7_assignsubmission_file/svar.xlsx": RIGHT,
    "Student Two_8_assignsubmission_file_/svar.xlsx": HALF,
    "Participant_9_assignsubmission_file_svar.xlsx": HALF,
}


def zipped(files):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return stream.getvalue()


def who(submissions):
    return [(s["student"], s["student_id"], s["late"], s["score"]) for s in submissions.values()]


def rows_of(path, separator=","):
    return list(csv.reader(io.StringIO(path.read_text("utf-8-sig")), delimiter=separator))


def test_a_canvas_download_and_its_gradebook(teacher):
    teacher.save("submissions.zip", zipped(CANVAS))
    exported = teacher.save(
        "canvas.csv",
        "Student,ID,SIS User ID,Section,Oblig 1 (55),Oblig 2 (56),Current Score\n"
        ",,,,Manual Posting,,\n    Points Possible,,,,10.00,20.00,(read only)\n"
        '"One, Student",101,s1,A,7,,70\n"Two, Student",102,s2,A,9,,90\n'
        '"Three, Student",103,s3,A,,,\n',
    )
    before = exported.read_bytes()
    found = teacher.grade("--gradebook", exported, given="submissions.zip", code=1)
    assert who(found) == [
        ("onestudent", "101", False, 4),
        ("threestudent", "103", False, 0),
        ("twostudent", "102", True, 2),
    ]
    assert (teacher.out / "feedback" / "onestudent_101_9001_Oblig 1.xlsx").exists()
    filled = rows_of(teacher.out / "canvas-filled.csv")
    assert [row[4:6] for row in filled[3:]] == [["7", "20"], ["9", "10"], ["", ""]]
    teacher.grade("--gradebook", exported, "--column", "oblig 1", given="submissions.zip", code=1)
    assert [row[4] for row in rows_of(teacher.out / "canvas-filled.csv")[3:]] == ["10", "5", ""]
    assert exported.read_bytes() == before


@pytest.mark.parametrize(
    "headings",
    [
        "Identifier,Full name,Status,Grade,Maximum Grade",
        "Kennung,Name,Status,Bewertung,Bestwertung",
        "ID,Vollständiger Name,Status,Bewertung,Bestwertung",
    ],
)
def test_a_moodle_download_and_its_worksheet_in_any_language(teacher, headings):
    teacher.save("moodle.zip", zipped(MOODLE))
    names = {8: "Student Two", 7: "Élève Én", 6: "Student Six"}
    rows = [f'Deltaker {number},{name},Levert,,"5,00"' for number, name in names.items()]
    exported = teacher.save("moodle.csv", "\ufeff" + "\n".join([headings, *rows]))
    found = teacher.grade("--gradebook", exported, given="moodle.zip")
    assert [student[:2] for student in who(found)] == [
        ("Participant", "9"),
        ("Student Two", "8"),
        ("Élève Én", "7"),
    ]
    assert [row[3] for row in rows_of(teacher.out / "moodle-filled.csv")[1:]] == ["2,5", "5", ""]
    assert "Participant_9" in teacher.said
    assert all((teacher.out / "feedback" / name).exists() for name in MOODLE)


def test_a_gradebook_with_no_clear_column_is_refused_before_any_work(teacher):
    teacher.save("in/a.xlsx", KEY)
    exported = teacher.save("canvas.csv", "Student,ID,Section,A (1),B (2)\nOne,101,X,,\n")
    assert "A (1), B (2)" in teacher.is_refused("--gradebook", exported)


def test_gradescope_gets_its_results(teacher):
    teacher.save("in/a.xlsx", HALF)
    teacher.grade("--gradescope")
    results = json.loads((teacher.out / "results.json").read_text())
    assert (results["score"], results["test_output_format"]) == (2, "text")
    tests = [(t["number"], t["score"], t["max_score"], t["status"]) for t in results["tests"]]
    assert tests[:2] == [("1", 0, 1, "failed"), ("2", 1, 1, "passed")]
    teacher.save("in/b.xlsx", RIGHT)
    teacher.grade("--gradescope")
    assert json.loads((teacher.out / "gradescope/b/results.json").read_text())["score"] == 4


def test_a_bad_file_gets_its_error_and_the_rest_are_marked(teacher):
    slow = "=SUMPRODUCT(SIN(ROW($A$1:$A$999999)+ROW()))"
    files = {
        "cut.xlsx": (RIGHT[:2000], "truncated"),
        "empty.xlsx": (b"", "empty"),
        "locked.xlsx": (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "password"),
        "old.xls": (b"\xd0\xcf\x11\xe0" + bytes(600), ".xls"),
        "photo.png": (b"\x89PNG", "picture"),
        "cut.zip": (b"PK\3\4 and no more", "damaged zip"),
        "endless.xlsx": (book(KEY | {"H1:H5000": slow}), "too long"),
    }
    for name, (data, _) in files.items():
        teacher.save(f"in/{name}", data)
    teacher.save("in/good.xlsx", RIGHT)
    found = teacher.grade("--rubric", teacher.save("rubric.toml", "seconds = 1"), code=1)
    assert (found["good.xlsx"]["score"], found["good.xlsx"]["error"]) == (4, None)
    for name, (data, cause) in files.items():
        assert cause in found[name]["error"] and "Ask the student" in found[name]["error"]
        assert (found[name]["score"], found[name]["max_score"], found[name]["items"]) == (0, 4, [])
        assert (teacher.folder / "in" / name).read_bytes() == data


def test_folders_zips_and_clutter(teacher):
    for name in ("a/svar.xlsx", "b/svar.xlsx", "b/~$svar.xlsx", ".DS_Store", "__MACOSX/._a.xlsx"):
        teacher.save(f"in/{name}", RIGHT)
    teacher.save("in/c.zip", zipped({"svar.xlsx": HALF}))
    teacher.save(
        "in/d.zip", zipped({"../../up.xlsx": RIGHT, "/root.xlsx": RIGHT, "ROOT.xlsx": HALF})
    )
    teacher.key = teacher.save("in/key.xlsx", KEY)
    teacher.out = teacher.folder / "in" / "marked"
    names = [
        "a/svar.xlsx",
        "b/svar.xlsx",
        "c.zip/svar.xlsx",
        "ROOT.xlsx",
        "root (2).xlsx",
        "up.xlsx",
    ]
    for _ in range(2):
        assert list(teacher.grade()) == names
    assert sorted(path.name for path in teacher.folder.iterdir()) == ["in", "key.xlsx"]


def test_output_never_lands_on_the_submissions(teacher):
    handed_in = teacher.save("marked/feedback/a.xlsx", HALF)
    assert teacher.run(handed_in, "-o", teacher.out) == 2
    assert teacher.run(handed_in.parent, "-o", handed_in.parent) == 2
    assert teacher.run(teacher.folder / "nowhere", "-o", teacher.out) == 2
    assert (handed_in.read_bytes(), list(handed_in.parent.iterdir())) == (HALF, [handed_in])
