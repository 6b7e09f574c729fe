"""The rubric, the overrides and the written answers: what the teacher decides."""

import io
import tomllib

import pytest
import xlsxwriter

from tests.grading.by_cell import KEY

SLIPS = KEY | {"F2": "=SLOPE(A2:A9,B2:B9)", "F4": -0.9912}


def points(submission):
    return {item["key"]: item["points"] for item in submission["items"]}


@pytest.mark.parametrize("language", ["en", "nb", "zh-TW"])
def test_a_new_rubric_lists_the_items_and_changes_nothing(teacher, language):
    teacher.save("in/a.xlsx", SLIPS)
    assert teacher.run("--init", "--language", language) == 0
    rubric = teacher.folder / "key.toml"
    settings = tomllib.loads(rubric.read_text("utf-8"))
    assert (settings["version"], list(settings["items"])) == (1, ["S!F2", "S!F3", "S!F4", "S!F5"])
    assert teacher.grade("--rubric", rubric) == teacher.grade()
    assert teacher.run("--init") == 2


def test_the_rubric_sets_points_and_what_is_accepted(teacher):
    teacher.save("in/a.xlsx", SLIPS | {"F3": "=INTERCEPT(B2:B9,A2:A9)*1.02"})
    text = """
        points = 2
        follow_through = 0.5
        extra_points = 3
        items."S!F2".ignore = true
        items."S!$F$3".tolerance = 0.03
        items."S!F4" = { accept_typed = true, points = 5 }
    """
    strict = teacher.grade()["a.xlsx"]
    assert points(strict) == {"S!F2": 0, "S!F3": 0, "S!F4": 0, "S!F5": 1}
    lenient = teacher.grade("--rubric", teacher.save("rubric.toml", text))["a.xlsx"]
    assert (points(lenient), lenient["max_score"]) == ({"S!F3": 2, "S!F4": 5, "S!F5": 1}, 12)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("pionts = 2", "pionts means nothing"),
        ("points = -1", "a number from 0 up"),
        ("points = 0,5", "decimals take a point"),
        ("follow_through = 2", "from 0 to 1"),
        ("version = 2", "update sheetfit"),
        ('[items."S!Z9"]', "not an item"),
        ('items."S!F2" = 3', "not a heading"),
    ],
)
def test_a_faulty_rubric_is_refused(teacher, text, cause):
    teacher.save("in/a.xlsx", KEY)
    assert cause in teacher.is_refused("--rubric", teacher.save("rubric.toml", text))


def test_a_key_without_answers_is_refused(teacher):
    teacher.save("in/a.xlsx", KEY)
    teacher.save("key.xlsx", {"A1": [1, 2, 3]})
    assert "no formula" in teacher.is_refused()


def test_the_teacher_is_told_why_the_key_falls_short(teacher):
    teacher.save("key.xlsx", KEY | {"F4": "=_xll.KENDALL(A2:A9,B2:B9)", "F6": "=F2/0"})
    teacher.save("in/a.xlsx", KEY)
    verdicts = [item["verdict"] for item in teacher.grade(code=1)["a.xlsx"]["items"]]
    assert verdicts[:4] == ["correct", "correct", "review", "correct"]
    assert "full marks for S!F4" in teacher.said
    assert "error value in S!F6" in teacher.said


def test_decisions_survive_a_rerun_and_a_late_submission(teacher):
    teacher.save("in/a.xlsx", SLIPS | {"F3": "about three hundred"})
    assert teacher.grade()["a.xlsx"]["items"][1]["verdict"] == "review"
    overrides = teacher.out / "overrides.toml"
    edited = overrides.read_text().replace('"S!F3"]', '"S!F3"]\npoints = 1 # near enough')
    edited = edited.replace('."extra"]', '."extra"]\npoints = 2\nfeedback = "Well put."')
    edited += (
        '["a.xlsx"."S!F2"]\npoints = 0.5\nfeedback = "Nearly."\n["gone.xlsx".extra]\npoints = 1\n'
    )
    overrides.write_text(edited)
    teacher.save("in/b.xlsx", KEY | {"F3": "no idea"})
    for _ in range(2):
        first = teacher.grade()["a.xlsx"]
        assert (list(points(first).values()), first["score"]) == ([0.5, 1, 0, 1], 4.5)
        assert [item["verdict"] for item in first["items"][:2]] == ["wrong", "correct"]
        assert overrides.read_text().startswith(edited)
        assert overrides.read_text().count('["b.xlsx"."S!F3"]') == 1
    page = (teacher.out / first["page"]).read_text()
    assert "Nearly." in page and "Well put." in page
    assert "gone.xlsx" in teacher.said


def test_faulty_overrides_stop_the_run_and_are_left_alone(teacher):
    teacher.save("in/a.xlsx", KEY)
    overrides = teacher.save("marked/overrides.toml", '["a.xlsx"."S!F2"]\nverdict = "fine"')
    assert teacher.run(teacher.folder / "in", "-o", teacher.out) == 2
    assert "fine is not a verdict" in teacher.said
    assert list(teacher.out.iterdir()) == [overrides]


def test_written_answers_stand_beside_the_keys(teacher):
    def with_words(answer, box, top):
        book = xlsxwriter.Workbook(stream := io.BytesIO())
        sheet = book.add_worksheet("S")
        sheet.write_column(top, 0, [3, 1, 4, 1, 5, f"=SUM(A{top + 1}:A{top + 5})"])
        sheet.write_row(top + 7, 0, ["Is it linear?", answer])
        sheet.write_row(top + 9, 0, ["my own count", "=COUNT(A1:A9)"] if top else [])
        sheet.insert_textbox("D2", box)
        book.close()
        return stream.getvalue()

    teacher.save("key.xlsx", with_words("Yes, the residuals show no bend.", "Prices fall.", 0))
    teacher.save("in/a.xlsx", with_words("No", "Old cars are cheap.", 2))
    assert [[*answer.values()][:4] for answer in teacher.grade()["a.xlsx"]["written"]] == [
        ["S!D2", "", "Prices fall.", "Old cars are cheap."],
        ["S!B10", "Is it linear?", "Yes, the residuals show no bend.", "No"],
    ]
