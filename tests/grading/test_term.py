"""A class through the term: later files, decisions, written answers, other formats and copying."""

import io
import subprocess

import openpyxl
import pytest
from openpyxl.comments import Comment
from openpyxl.styles import Font

from sheetfit.errors import SheetfitError
from sheetfit.grading import Decision, MarkedClass, grade
from sheetfit.grading.output.pages import written_by_question
from sheetfit.grading.submissions import conversion
from tests.grading.by_cell import KEY, book
from tests.grading.marking import Here

SWAPPED = KEY | {"F2": "=SLOPE(A2:A9,B2:B9)"}
QUESTIONS = {"H2": "Is the line a good fit?", "H6": "Explain the slope."}
REMARK = "Cars that have gone further are cheaper, by about fifteen for every further unit."


def marked(files, out=None, key=KEY, **options):
    files = {name: c if isinstance(c, bytes) else book(c) for name, c in files.items()}
    return grade(
        book(key) if isinstance(key, dict) else key, files, out, executor=Here(), **options
    )


def saved(workbook):
    workbook.save(stream := io.BytesIO())
    return stream.getvalue()


def test_the_copy_opens_on_what_to_fix_and_its_cells_have_notes(tmp_path):
    own = openpyxl.load_workbook(io.BytesIO(book(KEY | {"F4": "=RSQ(A2:A9,B2:B9)", "F5": 1})))
    own["S"]["F5"].comment = Comment("I guessed", "student")
    marked({"a.xlsx": saved(own)}, tmp_path)
    copy = openpyxl.load_workbook(tmp_path / "feedback/a.xlsx")
    assert copy.sheetnames == ["Feedback", "S"] and copy.active.title == "Feedback"
    assert not copy["S"].sheet_view.tabSelected
    assert [copy["Feedback"][f"B{row}"].value for row in (4, 5, 6)] == ["S!F4", "S!F5", "S!F2"]
    assert "r and R²" in copy["S"]["F4"].comment.text and copy["S"]["F2"].comment is None
    assert copy["S"]["F5"].comment.text.startswith("I guessed\nsheetfit: ")
    page = (tmp_path / "feedback/a.html").read_text("utf-8")
    assert page.index("S!F4") < page.index("S!F2")


@pytest.mark.parametrize("language", ["en", "zh-TW"])
def test_a_mended_copy_replaces_the_first_file(tmp_path, language):
    marked({"a.xlsx": SWAPPED}, tmp_path, language=language)
    copy = openpyxl.load_workbook(tmp_path / "feedback/a.xlsx")
    copy["S"]["F2"] = KEY["F2:F5"][0]
    mended = saved(copy)
    for _ in range(2):
        [result] = marked({"a.xlsx": mended}, tmp_path).submissions
        assert (result.earlier_score, result.score, result.written) == (3, 4, [])
        assert (result.changes[0].before, result.changes[0].after) == ("wrong", "correct")
    again = openpyxl.load_workbook(tmp_path / "feedback/a.xlsx")
    assert again.sheetnames == ["Feedback", "S"] and again["S"]["F2"].comment is None
    assert 'id="resubmitted"' in (tmp_path / "index.html").read_text("utf-8")


@pytest.mark.parametrize(
    "names",
    [
        ("one_1_900_t.xlsx", "one_1_1000_t-1.xlsx", "two_2_901_t.xlsx"),
        [f"T_{who}_attempt_2026-01-0{day}-10-00-00_t.xlsx" for who, day in ("a1", "a2", "b1")],
    ],
)
def test_the_later_upload_counts_even_if_it_is_worse(tmp_path, names):
    first, second, other = names
    grades = marked({second: SWAPPED, first: KEY, other: KEY}, tmp_path)
    results = [(result.file, result.score, result.replaces) for result in grades.submissions]
    assert results == [(second, 3, first), (other, 4, None)]
    assert len(list(tmp_path.glob("feedback/*"))) == 4


def test_later_files_join_and_unchanged_answers_keep_their_decisions(tmp_path):
    key = book(KEY)
    marked({"one_1_5_t.xlsx": SWAPPED, "two_2_6_t.xlsx": KEY}, tmp_path, key)
    MarkedClass(tmp_path).decide({("one_1_5_t.xlsx", "S!F2"): Decision(0.5)})
    later = {"one_1_7_u.xlsx": SWAPPED | {"F4": 0}, "three_3_8_t.xlsx": KEY}
    grades = marked(later, tmp_path, key, add=True)
    scores = {result.student: result.score for result in grades.submissions}
    assert (scores, grades.notes) == ({"one": 2.5, "two": 4, "three": 4}, [])
    with pytest.raises(SheetfitError, match="another key"):
        marked(later, tmp_path, SWAPPED, add=True)


def test_a_decision_is_saved_written_out_and_undone_without_marking(tmp_path):
    marked({"a.xlsx": SWAPPED}, tmp_path)
    subject, overrides = ("a.xlsx", "S!F2"), tmp_path / "overrides.toml"
    overrides.write_text(overrides.read_text() + "# my own remark\n")
    before = MarkedClass(tmp_path).decide({subject: Decision(1, feedback='Fine: "x"\n[really]')})
    reopened = MarkedClass(tmp_path)
    assert reopened.result("a.xlsx").score == 4
    reopened.write()
    copy = openpyxl.load_workbook(tmp_path / "feedback/a.xlsx")
    assert (copy["Feedback"]["A1"].value, len(copy.sheetnames)) == ("4 of 4 points", 2)
    assert marked({"a.xlsx": SWAPPED}, tmp_path).submissions[0].score == 4
    undone = MarkedClass(tmp_path)
    undone.decide(before)
    mark = undone.result("a.xlsx").items[0]
    assert (mark.verdict, mark.mistake, mark.overridden) == ("wrong", "swapped-xy", False)
    assert "# my own remark" in overrides.read_text()


def test_written_answers_are_grouped_by_question_and_get_points(tmp_path):
    key = KEY | QUESTIONS | {"H3": "Yes", "H7": "The price falls."}
    files = {"a.xlsx": key | {"H7": [REMARK, "So it pays to wait."]}, "b.xlsx": key | {"H3": "No"}}
    groups = written_by_question(marked(files, tmp_path, key))
    assert [(g.title, [answer.text for _, answer in g.answers]) for g in groups] == [
        ("Is the line a good fit?", ["Yes", "No"]),
        ("Explain the slope.", [REMARK, "So it pays to wait.", "The price falls."]),
    ]
    overrides = tmp_path / "overrides.toml"
    heading = '["a.xlsx"."S!H7 written"]'
    overrides.write_text(overrides.read_text().replace(heading, heading + "\npoints = 1.5"))
    assert [result.score for result in marked(files, tmp_path, key).submissions] == [5.5, 4]


def test_items_that_nearly_everyone_missed_are_named():
    files = {f"{number}.xlsx": SWAPPED | {"J1": number} for number in range(5)}
    assert any("nearly everyone missed (1): Slope" in note for note in marked(files).notes)


def test_a_copy_is_found_after_renaming_moving_and_restyling():
    original = KEY | {"H2": REMARK, "H4": "=MAX(B2:B9)-MIN(B2:B9)"}
    copy = openpyxl.load_workbook(io.BytesIO(book(original)))
    sheet = copy["S"]
    sheet.title = "Mine"
    sheet.move_range("A1:H9", rows=5, cols=2, translate=True)
    sheet["J7"].font = Font(bold=True)
    honest = {f"{number}.xlsx": KEY | {"H2": f"Remark {number}"} for number in range(4)}
    grades = marked(honest | {"a.xlsx": original, "b.xlsx": saved(copy)})
    [sign] = grades.similar
    assert sign.files == ["a.xlsx", "b.xlsx"] and REMARK in sign.evidence
    assert sign.shared[0].places == ["S!H2", "Mine!J7"]
    assert {result.score for result in grades.submissions} == {4}


def test_rare_mistakes_are_a_sign_and_common_ones_are_none():
    odd = KEY | {"F3": "=INTERCEPT(B2:B9,A2:A9)+17", "F4": "=CORREL(A2:A9,B2:B9)/3"}
    files = {f"{number}.xlsx": SWAPPED | {"J1": number} for number in range(3)}
    files |= {"a.xlsx": odd, "b.xlsx": odd | {"H2": REMARK}}
    assert [(s.kind, s.files) for s in marked(files).similar] == [
        ("mistakes", ["a.xlsx", "b.xlsx"])
    ]


def test_the_key_itself_is_a_sign_that_no_student_sees(tmp_path):
    key = KEY | QUESTIONS | {"H7": REMARK}
    files = {"a.xlsx": key | {"J1": 1}, "b.xlsx": KEY | QUESTIONS, "c.xlsx": book(key)}
    grades = marked(files | {"d.xlsx": SWAPPED}, tmp_path, files["c.xlsx"])
    assert [(s.kind, s.files) for s in grades.similar] == [("key", ["c.xlsx"]), ("key", ["a.xlsx"])]
    assert "only the key" not in (tmp_path / "feedback/a.html").read_text("utf-8")


@pytest.mark.skipif(not conversion.find_libreoffice(), reason="LibreOffice is not installed")
@pytest.mark.parametrize("kind", ["ods", "xls"])
def test_other_formats_are_converted(tmp_path, kind):
    (tmp_path / "a.xlsx").write_bytes(book(SWAPPED))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [conversion.find_libreoffice(), profile, "--headless", "--convert-to", kind, "a.xlsx"]
    subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
    data = (tmp_path / f"a.{kind}").read_bytes()
    broken, good = marked({f"b.{kind}": data[:600], f"a.{kind}": data}, tmp_path / "o").submissions
    assert (good.items[0].mistake, good.marked_copy) == ("swapped-xy", "feedback/a.xlsx")
    assert "could not convert" in broken.error


def test_without_libreoffice_the_message_says_what_to_ask_for(monkeypatch):
    monkeypatch.setattr(conversion, "find_libreoffice", lambda: None)
    [result] = marked({"a.xls": b"\xd0\xcf\x11\xe0" + bytes(600)}).submissions
    assert "install LibreOffice" in result.error and ".xlsx" in result.error


def test_labels_that_nobody_else_was_given_show_the_key():
    key = KEY | {"K1": [f"Step {letter}" for letter in "abcdefgh"]}
    files = {f"{number}.xlsx": KEY | {"J1": number} for number in range(3)}
    [sign] = marked(files | {"a.xlsx": key | {"J1": 9}}, key=key).similar
    assert (sign.kind, sign.files) == ("key", ["a.xlsx"])
    given = {name: cells | key for name, cells in files.items()}
    assert marked(given | {"a.xlsx": key | {"J1": 9}}, key=key).similar == []
