"""A class's folder: what uploads become in it, and folders that others have written."""

import html
import re
import shutil
from urllib.parse import urlencode

import pytest

import sheetfit
from sheetfit.app.teacher.handing_in import submissions_in
from sheetfit.app.uploads import Upload
from sheetfit.grading import MarkedClass
from sheetfit.grading.class_run.sources import Sources
from tests.app.test_teacher import IN_WORDS, KEY, RIGHT, zipped
from tests.places import ROOT

TEAMS = ["Submitted files/Student A/Cars/a.xlsx", "Submitted files/Student B/Cars/a.xlsx"]


def revision(app, name):
    return re.search(r'name="revision" value="(\w+)"', app.text(f"classes/{name}/key"))[1]


@pytest.mark.parametrize(
    ("dropped", "names"),
    [
        (["3B/a.xlsx", "3B/b.xlsx"], ["a.xlsx", "b.xlsx"]),
        (["Student A/work.xlsx", "Student A/work.pdf"], None),
        (["Student A/work.xlsx", "Student B/work.xlsx"], None),
        (TEAMS, None),
    ],
)
def test_a_dropped_folder_stays_in_the_names_only_if_it_tells_the_student(dropped, names):
    uploads = [Upload(path, b"") for path in dropped]
    assert [upload.path for upload in submissions_in(uploads)] == (names or dropped)


def test_the_name_of_teams_zip_stays():
    archive = zipped({path.partition("/")[2]: b"" for path in TEAMS})
    assert [file.path for file in submissions_in([Upload("Submitted files.zip", archive)])] == TEAMS


def test_sources_follow_a_class_that_is_moved_with_its_files(tmp_path):
    (first := tmp_path / "first").mkdir()
    key, work = (shutil.copy(file, first) for file in (KEY, RIGHT))
    sheetfit.grade(key, work, first / "marks", language="nb")
    moved = first.rename(tmp_path / "moved")
    expected = Sources(moved / KEY.name, (moved / RIGHT.name,), language="nb")
    assert Sources.read(moved / "marks") == expected


def test_a_rubric_given_as_bytes_is_not_lost_by_marking_again_without_it(tmp_path):
    sheetfit.grade(KEY, RIGHT, tmp_path, rubric=b"points = 2")
    assert Sources.read(tmp_path).key is None


def test_a_folder_from_the_first_release_is_reviewed_and_downloaded(app):
    folder = shutil.copytree(ROOT / "tests/fixtures/0.1.0/grading/marked", app.folder / "old")
    assert "does not say where its key" in app.text("classes/old/")
    result = MarkedClass(folder).grades.submissions[0]
    query = urlencode({"file": result.file, "item": result.items[1].key})
    for page in ("review", "written", "similar", "downloads", f"student?{query}"):
        app.text(f"classes/old/{page}")
    answer = re.search(r'name="answer" value="(\w*)"', app.text(f"classes/old/answer?{query}"))[1]
    assert (
        app.post(f"classes/old/answer?{query}", {"answer": answer, "points": "0,25"}).status == 303
    )
    assert app.request("GET", "classes/old/downloads/feedback.zip").status == 200
    assert MarkedClass(folder).result(result.file).items[1].points == 0.25


def test_a_rubrics_comments_stay_and_a_new_key_drops_the_rules_that_it_lacks(app):
    app.upload("classes/", {"rules.xlsx": KEY.read_bytes()})
    rubric, sources = app.folder / "rules/mine.toml", Sources.read(app.folder / "rules")
    rubric.write_text('# Week 3\n[items."Ark1!F5"]\npoints = 3\n', "utf-8")
    sources._replace(rubric=rubric).save(rubric.parent)
    form = {"revision": revision(app, "rules"), "points": "1", "tolerance": "0,5 %"}
    app.post("classes/rules/key/item?item=Ark1!F2", form | {"follow_through": "1", "margin": "0"})
    assert "# Week 3" in rubric.read_text() and "tolerance = 0.005" in rubric.read_text()
    assert (
        app.upload("classes/rules/key/file/key", {"new.xlsx": IN_WORDS.read_bytes()}).status == 303
    )
    assert "F5" not in rubric.read_text() and "tolerance = 0.005" in rubric.read_text()


def test_marking_knows_whose_data_a_file_holds_and_a_file_can_be_taken_out(app):
    app.upload("classes/", {"own.xlsx": KEY.read_bytes()})
    app.upload("classes/own/handouts/roster", {"list.csv": b"Name\nStudent A\nStudent B\n"})
    archive = app.request("GET", "classes/own/handouts/all").body
    app.upload("classes/own/files", {"back.zip": archive})
    app.wait_for_marks("own")
    results = MarkedClass(app.folder / "own").grades.submissions
    assert [(r.data_of, r.score) for r in results] == [("Student A", 0), ("Student B", 0)]
    app.post("classes/own/student/remove?file=Student+A.xlsx")
    app.wait_for_marks("own")
    assert len(MarkedClass(app.folder / "own").grades.submissions) == 1
    assert (app.folder / "own/set-aside/Student A.xlsx").exists()


def test_a_key_without_answers_is_refused_and_leaves_no_class(app):
    refusal = app.upload("classes/", {"empty.xlsx": sheetfit.open().to_bytes()})
    assert refusal.status == 422 and "has no formula" in html.unescape(refusal.body.decode())
    assert not (app.folder / "empty").exists()
