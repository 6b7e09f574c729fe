"""The teacher's work in a browser, from the first page to the downloads."""

import csv
import io
import tomllib
import zipfile

import openpyxl
import pytest

import sheetfit
from tests.app.running import RunningApp
from tests.app.steps import click, download, drop, open_tab, press
from tests.places import WORKBOOKS

KEY = WORKBOOKS / "grading/key.xlsx"
RIGHT, SWAPPED, IN_WORDS = (WORKBOOKS / f"grading/handed-in/student-0{n}.xlsx" for n in (1, 2, 7))
CORRELATION = "Ark1!F4"  # which IN_WORDS gives in words, so that the teacher must decide
MARKUP = "<img src=x onerror=alert(1)> is what the slope means to me."


def edited(path, **cells):
    book = sheetfit.open(path)
    book.fill(cells)
    return book.to_bytes()


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


CANVAS = {
    "studenta_101_9001_cars.xlsx": edited(RIGHT, F8=MARKUP),
    "studentb_102_9002_cars.xlsx": IN_WORDS.read_bytes(),
    "studentc_103_9003_cars.xlsx": IN_WORDS.read_bytes(),
}
EXPORT = (
    "Student,ID,SIS User ID,SIS Login ID,Section,Cars (55)\n    Points Possible,,,,,7\n"
    + "".join(f'"Student, {name}",{101 + n},,,A,\n' for n, name in enumerate("ABC"))
)


@pytest.fixture
def folder(app, page, tmp_path):
    """A class that the command has marked, open in the app."""
    out = app.folder / f"class-{len(list(app.folder.glob('*')))}"
    files = tmp_path / "in"
    files.mkdir()
    for name, data in CANVAS.items():
        (files / name).write_bytes(data)
    sheetfit.grade(KEY, files, out)
    page.goto(f"{app.address}classes/{out.name}/")
    return out


def scores(page):
    rows = page.locator("#students tbody tr")
    rows.first.wait_for()
    return [row.locator("td").nth(1).inner_text() for row in rows.all()]


def decisions(folder):
    saved = tomllib.loads((folder / "overrides.toml").read_text("utf-8"))
    files = {file: saved[file] for file in saved if file != "version"}
    return {(f, item): entry for f in files for item, entry in files[f].items() if entry}


def test_from_the_key_to_the_gradebook_in_norwegian(app, page):
    click(page, "Norsk")
    drop(page, "fasiten her", ("Biler høst.xlsx", KEY.read_bytes()))
    page.locator("[data-cell=F4]").click()
    assert "=KORRELASJON(A2:A9;B2:B9)" in page.inner_text(".formula-bar")
    page.get_by_label(f"Poeng: {CORRELATION}").fill("to")
    assert page.get_attribute(".lit", "data-cell") == "F4"
    page.get_by_role("button", name="Lagre").click()
    assert "tall" in page.inner_text(".notice.bad")
    page.get_by_label(f"Poeng: {CORRELATION}").fill("2,5")
    page.get_by_label("Rettes: Ark1!F5").uncheck()
    click(page, "Lagre")
    folder = app.folder / "Biler høst"
    rubric = tomllib.loads((folder / "rubric.toml").read_text("utf-8"))
    assert rubric["items"] == {CORRELATION: {"points": 2.5}, "Ark1!F5": {"ignore": True}}
    open_tab(page, "Oppgaveark")
    handout = openpyxl.load_workbook(io.BytesIO(download(page, "Last ned oppgavearket")[1])).active
    assert (handout["E2"].value, handout["F2"].value) == ("Stigningstall", None)

    open_tab(page, "Klassen")
    drop(page, "Slipp filer", ("submissions.zip", zipped(CANVAS)))
    assert scores(page) == ["7,5", "5", "5"]
    open_tab(page, "Gjennomsyn")
    assert "sterk og negativ" in page.inner_text("#theirs .formula-bar")
    assert "KORRELASJON" in page.inner_text("#ours .formula-bar")
    page.keyboard.press("p")
    page.keyboard.type("1,25")
    press(page, "Enter")
    assert "Ingenting mer" in page.inner_text("h1")

    open_tab(page, "Last ned")
    gradebook = download(page, "Last ned som CSV")[1].decode("utf-8-sig").splitlines()
    assert [row[3] for row in csv.reader(gradebook[1:], delimiter=";")] == ["7,5", "6,25", "6,25"]
    feedback = zipfile.ZipFile(io.BytesIO(download(page, "alle tilbakemeldinger")[1]))
    assert len(feedback.namelist()) == 6
    assert "6,25 av 7,5" in feedback.read("studentb_102_9002_cars.html").decode()

    rules = {"rubric": folder / "rubric.toml", "language": "nb"}
    again = sheetfit.grade(folder / "key/Biler høst.xlsx", folder / "handed-in", folder, **rules)
    assert [result.score for result in again.submissions] == [7.5, 6.25, 6.25]


def test_one_key_decides_for_all_with_the_same_answer_and_one_undoes_it(page, folder):
    open_tab(page, "Review")
    press(page, "1")
    assert {subject: entry["verdict"] for subject, entry in decisions(folder).items()} == {
        (name, CORRELATION): "correct" for name in list(CANVAS)[1:]
    }
    press(page, "z")
    assert decisions(folder) == {} and "Why sheetfit is unsure" in page.inner_text(".decide")


def test_a_decision_survives_a_second_tab_and_a_kill(page, folder):
    with RunningApp(folder) as other:
        tab = page.context.browser.new_page()
        tab.goto(f"{other.address}classes/{folder.name}/review")
        press(tab, "2")
        tab.close()
    page.reload()
    assert scores(page) == ["7", "5.5", "5.5"]


def test_any_verdict_can_be_changed_and_withdrawn(page, folder):
    page.locator("#students a").first.click()
    page.locator("#marks tr", has_text="Stigningstall").get_by_role("link").click()
    page.get_by_label("Comment to the student").fill("Wrong unit.")
    click(page, "Wrong")
    feedback = page.frame_locator("iframe").locator("body").inner_text()
    assert "6 of 7" in feedback and "Wrong unit." in feedback
    page.locator("#marks tr", has_text="Stigningstall").get_by_role("link").click()
    click(page, "Withdraw my decision")
    assert "7 of 7" in page.inner_text("h1") and decisions(folder) == {}


def test_a_written_answer_stays_text_and_gets_points(page, folder):
    open_tab(page, "Written answers")
    assert page.inner_text("#text") == MARKUP and page.locator("main img").count() == 0
    assert "Prisen faller" in page.inner_text(".texts")
    press(page, "2")
    open_tab(page, "Class")
    assert scores(page)[0] == "9"


def test_signs_of_copying_stand_side_by_side(page):
    click(page, "Try an example class")
    assert len(scores(page)) == 10
    open_tab(page, "Signs of copying")
    assert page.locator("h1 a").all_inner_texts() == ["Student 09", "Student 10"]
    left, right = (sheet.bounding_box() for sheet in page.locator(".sheet").all()[:2])
    assert left["y"] == right["y"] and left["x"] < right["x"]


def test_later_files_join_and_a_resubmission_replaces(page):
    drop(page, "Drop the key", ("late.xlsx", KEY.read_bytes()))
    page.get_by_role("link", name="Add the students").click()
    drop(page, "Drop files", ("all.zip", zipped(CANVAS)))
    assert scores(page) == ["7", "5", "5"]
    later = {"studentb_102_9002_cars.xlsx": RIGHT.read_bytes(), "studentd_104_9005_cars.xlsx": b"?"}
    with page.expect_navigation():
        drop(page, "Drop files", ("all.zip", zipped(later)))
    assert scores(page) == ["7", "7", "5", "–"]
    click(page, "Mark all again")
    assert scores(page) == ["7", "7", "5", "–"]
    page.locator("#students a").nth(1).click()
    assert "Korrelasjon" in page.inner_text("#changes")


def test_the_platforms_export_comes_back_filled(page, folder):
    open_tab(page, "Review")
    press(page, "1")
    open_tab(page, "Downloads")
    drop(page, "Drop the export", ("course.csv", EXPORT.encode()))
    page.get_by_label("Column for the marks").select_option("Cars (55)")
    click(page, "Fill in the marks")
    assert "Cars (55)" in page.inner_text("#platform .notice")
    name, data = download(page, "course-filled.csv")
    rows = list(csv.reader(data.decode().splitlines()))
    assert (name, [float(row[-1]) for row in rows[2:]]) == ("course-filled.csv", [7, 6, 6])


def test_a_change_of_the_rules_marks_again_and_can_be_undone(page, folder):
    open_tab(page, "Key")
    stale = page.context.new_page()
    stale.goto(page.url)
    for item in ("Ark1!F2", "Ark1!F3"):
        page.get_by_label(f"Question: {item}").fill("1a")
    click(page, "Save and mark again")
    page.get_by_label("1a").fill("5")
    click(page, "Save and mark again")
    open_tab(page, "Class")
    assert scores(page)[0] == "10"
    stale.get_by_role("button", name="Save and mark again").click()
    assert "another tab" in stale.inner_text(".notice.bad")
    click(page, "Undo")
    open_tab(page, "Class")
    assert scores(page)[0] == "7"


@pytest.mark.parametrize("language", ["English", "Norsk", "繁體中文"])
def test_every_page_fits_a_tablet(page, folder, language):
    page.set_viewport_size({"width": 768, "height": 1024})
    click(page, language)
    for address in page.locator(".tabs a, #students a").evaluate_all("all => all.map(a => a.href)"):
        assert page.goto(address).ok
        assert page.evaluate("document.documentElement.scrollWidth") <= 768, address
