"""What the key and an earlier run may pass on to a student, and what they may not."""

import io
import json
import re

import openpyxl
import pytest

from tests.grading.by_cell import DATA, KEY, book
from tests.grading.test_results import everything_in


def handed_out(teacher):
    paths = [*teacher.out.glob("feedback/**/*.*"), *teacher.out.rglob("results.json")]
    return "".join(map(everything_in, paths))


@pytest.mark.parametrize(
    "label", ["y = -14.2x + 311", "The slope is negative", "Reject H0", "About 169", "斜率為負"]
)
def test_a_worked_answer_is_no_title(teacher, label):
    teacher.save("key.xlsx", KEY | {"E5": label})
    teacher.save("in/a.xlsx", DATA)
    titles = [item["title"] for item in teacher.grade("--gradescope")["a.xlsx"]["items"]]
    assert titles == ["Slope", "Intercept", "r", "Calculation from km and price"]
    assert label not in handed_out(teacher)
    assert teacher.grades["items"][3]["title"] == label


def test_what_is_hidden_in_the_key_stays_hidden(teacher):
    key = book(KEY | {"E2": "Aside", "Secret!A1": "Private", "Secret!B1": "=S!F2*2"})
    key = openpyxl.load_workbook(io.BytesIO(key))
    key["Secret"].sheet_state = "veryHidden"
    key["S"].column_dimensions["E"].hidden = True
    key.save(teacher.key)
    teacher.save("in/a.xlsx", DATA)
    rubric = teacher.save("rubric.toml", '[items."Secret!B1"]')
    found = teacher.grade("--solutions", "--gradescope", "--rubric", rubric)
    assert found["a.xlsx"]["max_score"] == 4 and "hidden: Secret!B1" in teacher.said
    assert not re.search("Secret|Private|Aside", handed_out(teacher))


def test_solutions_leave_with_their_option_and_other_files_stay(teacher):
    gone, spoilt = teacher.save("in/a.xlsx", DATA), teacher.save("in/b.xlsx", DATA)
    teacher.save("in/c.xlsx", DATA)
    teacher.grade("--solutions", "--gradescope")
    own = teacher.save("marked/feedback/notes.html", "<p>mine</p>")
    gone.unlink()
    spoilt.write_bytes(b"broken")
    teacher.grade(code=1)
    assert "SLOPE" not in handed_out(teacher) and own.exists()


def test_feedback_stays_when_a_latecomer_is_marked_alone(teacher):
    teacher.save("in/a.xlsx", KEY)
    teacher.save("late/b.xlsx", KEY)
    teacher.grade()
    teacher.grade(given="late")
    assert len(list(teacher.out.glob("feedback/a.*"))) == 2


def test_gradescope_gets_the_best_of_a_students_files(teacher):
    teacher.save("in/a-data.xlsx", DATA)
    teacher.save("in/b-answer.xlsx", KEY)
    teacher.grade("--gradescope")
    assert json.loads((teacher.out / "results.json").read_text())["score"] == 4


@pytest.mark.parametrize("is_rerun_between", [False, True])
def test_a_decision_belongs_to_its_answer(teacher, is_rerun_between):
    def points(cells):
        teacher.save("in/a.xlsx", KEY | cells)
        return teacher.grade()["a.xlsx"]["items"][2]["points"]

    assert points({"F4": "strong"}) == 0
    overrides = teacher.save("marked/overrides.toml", '["a.xlsx"."S!F4"]\npoints = 0.5\n')
    if is_rerun_between:
        assert points({"F4": "strong", "H9": 1}) == 0.5
    assert [points({}), points({}), points({"F4": "weak"})] == [1, 1, 0]
    line = re.search(r'answer = "\w+"', teacher.said)[0]
    assert points({"F4": "strong"}) == 0.5
    overrides.write_text(overrides.read_text().replace("0.5\n", f"0.5\n{line}\n"))
    assert points({"F4": "weak"}) == 0.5


def test_points_by_hand_belong_to_the_words_or_the_unreadable_file(teacher):
    teacher.save("in/a.xlsx", KEY | {"H1": "The price falls with the distance."})
    teacher.save("in/b.xlsx", b"broken")
    teacher.grade(code=1)
    teacher.save("marked/overrides.toml", '"a.xlsx".extra.points = 2\n"b.xlsx".extra.points = 3')
    assert [result["score"] for result in teacher.grade(code=1).values()] == [6, 3]
    teacher.save("in/a.xlsx", KEY | {"H1": "I do not know."})
    teacher.save("in/b.xlsx", KEY)
    assert [result["score"] for result in teacher.grade().values()] == [4, 4]
