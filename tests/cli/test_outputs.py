"""Where results are written, and that a refusal writes nothing."""

import shutil
from pathlib import Path

import openpyxl
import pytest

from tests.commands import files_in, posix, refusal, sheetfit

pytestmark = pytest.mark.usefixtures("folder")


def names_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("*.*"))


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("recalc cars.xlsx", "either -o OUT or --in-place"),
        ("recalc cars.xlsx -o out.xlsx --in-place", "either -o OUT or --in-place"),
        ("recalc cars.xlsx -o cars.xlsx", "is an input"),
        ("recalc cars.xlsx -o .", "is an input"),
        ("recalc cars.xlsx data -o .", "is an input"),
        ("recalc cars.csv --in-place", "give -o cars.xlsx"),
        ("recalc data --in-place", "give -o data.xlsx"),
        ("recalc cars.xlsx -o out.csv", "name it out.xlsx"),
        ("recalc cars.xlsx -o out.xls", "name it out.xlsx"),
        ("recalc cars.xlsx -o out.ods", "name it out.xlsx"),
        ("recalc cars.xlsx -o missing/out.xlsx", "folder does not exist"),
        ("recalc lorries.xlsx -o new/er/", "no such file"),
        ("recalc cars.xlsx data -o out.xlsx", "give -o a folder"),
        ("recalc cars.xlsx cars.csv -o out", "both be written to"),
        ("recalc cars.xlsx data --locale xx -o out", "not a supported locale"),
        ("recalc *.xlsm -o out", "no file matches"),
        ("fill cars.xlsx -o out.xlsx", "nothing to fill in"),
        ("fill cars.xlsx --append data -o data", "is an input"),
        ("fill cars.xlsx --set K1 12,5 --in-place", "--locale"),
        ("fill cars.xlsx --set K1 1 --set Ark/9!K1 1 --in-place", "Ark/9"),
        ("fill cars.xlsx --set K1 =SLOPE(1) --in-place", "SLOPE"),
        ("fill cars.xlsx --in-place --set K1", "--set"),
        ("recalculate cars.xlsx", "--help"),
    ],
)
def test_a_refusal_is_one_line_and_writes_nothing(folder, command, cause):
    shutil.copy("cars.csv", "data")
    before = files_in(folder)
    assert cause in refusal(sheetfit(*command.split()))
    assert files_in(folder) == before


@posix
def test_an_input_is_known_by_any_name():
    Path("link.xlsx").symlink_to("cars.xlsx")
    assert "is an input" in refusal(sheetfit("recalc", "cars.xlsx", "-o", "link.xlsx"))


def test_in_place():
    assert sheetfit("fill", "cars.xlsx", "--set", "K1", "=A2*3", "--in-place").code == 0
    assert openpyxl.load_workbook("cars.xlsx", data_only=True).active["K1"].value == 6


def test_a_name_that_ends_in_a_slash_is_a_folder():
    assert sheetfit("recalc", "cars.csv", "-o", "out/").code == 0
    assert names_in("out") == ["cars.xlsx"]


def test_a_bad_file_does_not_stop_the_rest():
    Path("empty.xlsx").touch()
    shutil.copy("cars.csv", "data.csv")
    books = ["empty.xlsx", "cars.xlsx", "gone.xlsx", "data.csv"]
    code, out, err = sheetfit("recalc", *books, "-o", "out")
    assert (code, out, names_in("out")) == (1, "", ["cars.xlsx", "data.xlsx"])
    assert "empty.xlsx is empty" in err
    assert "gone.xlsx: there is no such file" in err


@pytest.mark.parametrize("given", ["in", "in/*/*.xlsx"])
def test_folders_and_wildcards_that_the_shell_left(given):
    for name in ("a/cars.xlsx", "a/~$cars.xlsx", "b [1]/cars.xlsx"):
        Path("in", name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy("cars.xlsx", Path("in", name))
    assert sheetfit("recalc", given, "-o", "out") == (0, "", "")
    assert names_in("out") == ["a/cars.xlsx", "b [1]/cars.xlsx"]
