"""Every verdict and mistake, on four exercises. The grading benchmark tries more combinations."""

import pytest

from sheetfit.grading.checking.verdicts import VERDICTS
from sheetfit.grading.mistakes.declaring import REPAIRS, RESULTS, REWRITES, SAMPLES
from tests.grading.classroom import LAYOUTS, Block, Chart, workbook
from tests.grading.exercises import EXERCISES, students
from tests.grading.marking import marked, outcomes


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("exercise", EXERCISES)
def test_each_student_gets_the_right_verdicts(exercise, layout):
    turn = list(LAYOUTS).index(layout)
    members = list(students(exercise))
    members = members[turn % 4 :: 4] if turn else members
    made = {name: workbook(content, LAYOUTS[layout]) for name, content, _ in members}
    results = marked(EXERCISES[exercise][0], {name: data for name, (data, _) in made.items()})
    for name, content, expected in members:
        result, marks = results[name]
        assert outcomes(marks) == expected, name
        lost = [outcome for outcome in expected.values() if outcome != "follow-through"]
        assert result.score == result.max_score - len(lost)
        assert result.own_data == (LAYOUTS[layout].more_rows is not None or name == "own x") or (
            layout == "relabelled" and name == "own x"
        )
        for answer, mark in marks.items():
            if mark.verdict != "missing" and not isinstance(content.answers[answer], Block | Chart):
                sheet, cell = made[name][1][answer]
                assert mark.found.replace("'", "").partition(":")[0] == f"{sheet}!{cell}"


def test_the_class_has_every_verdict_and_mistake():
    seen = {o for name in EXERCISES for *_, expected in students(name) for o in expected.values()}
    mistakes = {mistake for mistake, _ in RESULTS + REWRITES + SAMPLES + REPAIRS}
    assert seen | {"correct"} == {*VERDICTS, *mistakes, "text-numbers"}
    assert len(mistakes) == 12
