"""What is in doubt is not settled for the teacher."""

import pytest

from tests.grading.by_cell import KEY, book
from tests.grading.test_handing_in import HALF, RIGHT
from tests.grading.test_platforms import STAMP, canvas, entered


def test_a_mark_waits_for_the_review(teacher):
    files = {
        "onestudent_111_9_a.xlsx": book(KEY | {"F4": "strong"}),
        "twostudent_112_8_a.xlsx": HALF,
    }
    assert entered(teacher, files, canvas()) == ["", "5", ""]
    assert "onestudent_111_9_a.xlsx has no mark" in teacher.said
    teacher.save("marked/overrides.toml", '"onestudent_111_9_a.xlsx"."S!F4".points = 0')
    assert entered(teacher, files, canvas()) == ["7.5", "5", ""]


def test_a_decision_on_a_missing_answer_belongs_to_the_other_cells(teacher):
    def points(cells):
        teacher.save("in/a.xlsx", KEY | {"F4": None} | cells)
        return teacher.grade()["a.xlsx"]["items"][2]["points"]

    assert points({"K20": "r is about -0.9"}) == 0
    teacher.save("marked/overrides.toml", '"a.xlsx"."S!F4".points = 0.5')
    assert [points({"K20": "r is about -0.9"}), points({})] == [0.5, 0]


@pytest.mark.parametrize(
    ("other", "expected"), [("cd", ["10", "", ""]), ("1", ["", "", ""])], ids=["clear", "two"]
)
def test_a_lone_blackboard_username_with_an_underscore(teacher, other, expected):
    export = canvas().replace(",cd,", f",{other},")
    assert entered(teacher, {f"Lab_ab_1_{STAMP}_a.xlsx": RIGHT}, export) == expected
