"""Hand-outs: what is taken out of a key, each student's own data, and grading on them."""

import io
import zipfile

import numpy as np
import openpyxl
import pytest
from openpyxl.comments import Comment
from openpyxl.formatting.rule import CellIsRule

from sheetfit.errors import SheetfitError
from sheetfit.grading import grade, handout
from sheetfit.grading.handouts.writing import students_in
from tests.grading.by_cell import ANSWERS, KEY, X, Y, book
from tests.grading.marking import Here
from tests.places import SHARED

SLOPE = np.polyfit(X, Y, 1)[0]
NAMES = ["Student A", "Student B", "Student C"]


def edited(source, cells):
    workbook = openpyxl.load_workbook(io.BytesIO(source) if isinstance(source, bytes) else source)
    for cell, value in cells.items():
        workbook["S"][cell] = value
    workbook.save(stream := io.BytesIO())
    return stream.getvalue()


def solved(path):
    return edited(path, {f"F{row}": formula for row, formula in enumerate(ANSWERS, 2)})


def cells_of(path):
    rows = openpyxl.load_workbook(path)["S"].iter_rows()
    return {cell.coordinate: cell.value for row in rows for cell in row if cell.value is not None}


def column(path, letter):
    return [cells_of(path)[f"{letter}{row}"] for row in range(2, 10)]


def test_no_trace_of_an_answer_is_left(tmp_path):
    cells = KEY | {
        "H1": "Use the data to fit a line.",
        "H2": ["What does the slope mean?", "Secret reply"],
        "H6": [f"The secret slope is {SLOPE:.2f}", "We reject the secret null hypothesis."],
        "E8": [["Pasted", SLOPE]],
        "Notes!A1": "Secret note",
        "names": {"secret_slope": "SLOPE(S!$B$2:$B$9,S!$A$2:$A$9)", "km": "S!$A$2:$A$9"},
        "trendline": ("A2:A9", "B2:B9", {}),
    }
    key = openpyxl.load_workbook(io.BytesIO(book(cells)))
    key["Notes"].sheet_state = "hidden"
    key["S"]["F2"].comment = Comment("Secret comment", "teacher")
    key["S"].conditional_formatting.add("F2", CellIsRule("equal", [f"{SLOPE:.2f}"]))
    key.properties.title = "Secret title"
    key.save(tmp_path / "key.xlsx")

    made = handout(tmp_path / "key.xlsx", out := tmp_path / "task.xlsx")
    with zipfile.ZipFile(out) as archive:
        everything = b"".join(map(archive.read, archive.namelist())).lower()
    traces = (b"secret", b"slope(", b"<f>", b"trendline", f"{SLOPE:.1f}"[:-1].encode())
    assert [trace for trace in traces if trace in everything] == []
    left = cells_of(out)
    assert (column(out, "A"), column(out, "B")) == (X, Y)
    assert [left[cell] for cell in ("E2", "E8", "H1")] == ["Slope", "Pasted", cells["H1"]]
    assert left["H2"] == "What does the slope mean?"
    assert list(openpyxl.load_workbook(out).defined_names) == ["km"]
    assert (made.formulas, made.charts) == (4, 1)
    assert grade(tmp_path / "key.xlsx", out, executor=Here()).submissions[0].score == 0


def test_cells_can_be_kept_and_removed(tmp_path):
    handout(book(KEY), out := tmp_path / "task.xlsx", keep="F2", remove=["S!E5"])
    assert (cells_of(out)["F2"], "E5" in cells_of(out)) == (ANSWERS[0], False)
    grades = grade(book(KEY), {"a.xlsx": solved(out)}, handout=out, executor=Here())
    assert [item.key for item in grades.items] == ["S!F3", "S!F4", "S!F5"]


def test_the_key_is_never_replaced(tmp_path):
    (key := tmp_path / "key.xlsx").write_bytes(book(KEY))
    with pytest.raises(SheetfitError, match="would replace"):
        handout(key, key)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Student A\nStudent B\n\n", ["Student A", "Student B"]),
        ("Navn;Klasse\nElev Å;1\n", ["Elev Å"]),
        ('Student,ID\n    Points Possible,\n"A, Student",7\n', ["A, Student"]),
    ],
)
def test_a_roster_is_read_as_people_save_it(text, names):
    assert students_in(text.encode()) == names


@pytest.fixture
def handouts(tmp_path):
    return handout(book(KEY), tmp_path / "tasks", roster="\n".join(NAMES).encode()).files


def test_each_student_gets_seeded_data_of_the_same_character(handouts, tmp_path):
    assert [path.stem for path in handouts] == NAMES
    again = handout(book(KEY), tmp_path / "again", roster=NAMES[1].encode()).files[0]
    assert cells_of(again) == cells_of(handouts[1])
    assert len({tuple(Y), *(tuple(column(path, "B")) for path in handouts)}) == 4
    for path in handouts:
        x, y = column(path, "A"), column(path, "B")
        assert x == sorted(x) and all(isinstance(n, int) and n > 0 for n in x + y)
        assert np.corrcoef(x, y)[0, 1] == pytest.approx(np.corrcoef(X, Y)[0, 1], abs=0.1)


def test_grading_knows_whose_data_a_file_holds(handouts):
    files = {path.name: solved(path) for path in handouts}
    grades = grade(book(KEY), files, executor=Here())
    assert [(r.score, r.data_of) for r in grades.submissions] == [(4, name) for name in NAMES]
    assert grades.similar == []

    data = {cell: v for cell, v in cells_of(handouts[0]).items() if cell[0] in "AB"}
    files["Student B.xlsx"] = edited(files["Student B.xlsx"], data)
    grades = grade(book(KEY), files, executor=Here())
    [sign] = grades.similar
    assert (sign.kind, sign.files) == ("data", ["Student A.xlsx", "Student B.xlsx"])
    assert "Student A" in sign.evidence and grades.submissions[1].score == 4

    del files["Student A.xlsx"]
    [sign] = grade(book(KEY), files, handout=handouts[0].parent, executor=Here()).similar
    assert sign.files == ["Student B.xlsx"] and "Student A" in sign.evidence


@pytest.mark.parametrize("name", ["efe692", "6d6bca", "168442"])
def test_a_real_workbooks_hand_out_scores_nothing(name, tmp_path):
    key = SHARED / f"excel/coursework/{name}.xlsx"
    if not key.exists():
        pytest.skip("the Excel-saved workbooks are not here")
    handout(key, out := tmp_path / "task.xlsx")
    assert grade(key, out, executor=Here()).submissions[0].score == 0


def test_pasted_results_go_even_if_they_are_read_but_copied_data_stay(tmp_path):
    logs, measured = np.log(Y).tolist(), np.sqrt([n + 0.5 for n in X]).tolist()
    cells = KEY | {"C2:C9": "=LN(B2)", "J2": logs, "K2": measured, "L2:L9": "=K2"}
    handout(book(cells | {"F7": "=CORREL(J2:J9,K2:K9)"}), out := tmp_path / "task.xlsx")
    assert not any(cell.startswith("J") for cell in cells_of(out))
    assert column(out, "K") == pytest.approx(measured)
