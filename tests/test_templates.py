"""Replacing a template's rows, and frames and sheets from Python."""

import csv
import zipfile
from datetime import date

import numpy as np
import pandas as pd
import pytest
from scipy.stats import linregress

import sheetfit
from tests import commands


def points(count):
    x = np.arange(1.0, count + 1) * 3
    return pd.DataFrame({"x": x, "y": 2 * x + np.random.default_rng(count).normal(size=count)})


@pytest.fixture
def template():
    book = sheetfit.open()
    book["A1"] = [["x", "y", "xy"], *[[*row, None] for row in points(8).to_numpy().tolist()]]
    book.fill({"C2:C9": "=A2*B2", "A10": "Sum", "B10:C10": "=SUM(B2:B9)", "B12": "=C10/B10"})
    book.fill({"E2": "=SLOPE(B2:B9,A2:A9)", "E3": "=B9", "E4": "=B10"})
    return book


@pytest.mark.parametrize("count", [4, 8, 20])
def test_formulas_and_totals_follow_the_new_rows(template, count):
    new = points(count) + 1
    assert template.replace_rows(new).problems == []
    book = sheetfit.open(template.to_bytes())
    expected = [linregress(new.x, new.y).slope, new.y.iloc[-1], new.y.sum()]
    assert [row[0] for row in book["E2:E4"]] == pytest.approx(expected)
    assert book[f"B{count + 4}"] == pytest.approx((new.x * new.y).sum() / new.y.sum())
    assert book.evaluate("=COUNTA(A:C)") == 3 * (count + 2) + 1


@pytest.mark.parametrize("count", [5, 20])
@pytest.mark.parametrize("place", [True, "Sheet1!A15"])
def test_a_report_follows(template, count, place):
    template.regress("B1:B9", "A1:A9", to=place)
    book = sheetfit.open(template.to_bytes())
    assert book.replace_rows(new := points(count)).problems == []
    [report] = sheetfit.open(book.to_bytes()).refresh()
    assert report.coefficients[1].before == pytest.approx(linregress(new.x, new.y).slope)


def test_many_files_with_a_bad_one(template, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    template.save("t.xlsx")
    points(5).to_csv("a.csv", index=False)
    points(9)[["x"]].to_csv("bad.csv", index=False)
    points(12).assign(note="-")[["y", "note", "x"]].to_csv("c.csv", index=False)
    data = ["--data", "a.csv", "bad.csv", "c.csv"]
    outcome = commands.sheetfit("fill", "t.xlsx", *data, "--collect", "B10", "-o", "out/")
    assert outcome.code == 1, outcome
    assert 'bad.csv has no column "y"' in outcome.err
    assert {p.name for p in (tmp_path / "out").iterdir()} == {"a.xlsx", "c.xlsx", "collected.csv"}
    with open("out/collected.csv", encoding="utf-8-sig") as file:
        _, a, bad, c = csv.reader(file)
    assert [float(a[1]), float(c[1])] == pytest.approx([points(n).y.sum() for n in (5, 12)])
    assert bad == ["bad", ""]


def test_frames_tables_and_sheets(tmp_path):
    days = pd.date_range("2024-01-30", periods=4, name="Day")
    frame = pd.DataFrame({"Shop": ["secret", "=b", "c", "d"], "Sales": [1.5, 2, 3, 4]}, days)
    book = sheetfit.open()
    book.write_table("Data!A1", frame, name="Sold")
    book.fill({"Data!E1": "=SUM(Sold[Sales])", "Sheet1!A1": "=SUM(Data!C2:C5)"})
    pd.testing.assert_frame_equal(book.to_frame("Sold"), frame.reset_index(), check_dtype=False)
    book.append([{"Day": date(2024, 3, 1), "Shop": "e", "Sales": 10}])
    book.set_format("Sold[Sales]", "0.00")
    book.set_width("Data!B:B", 30)
    book.rename_sheet("Data", "Q1 data")
    book.copy_sheet("Q1 data", "Q2")
    book["Q2!C2"] = 101.5
    book = sheetfit.open(book.to_bytes())
    assert [book["A1"], book["'Q1 data'!E1"], book["Q2!E1"]] == [20.5, 20.5, 120.5]
    assert book.formula("A1") == "=SUM('Q1 data'!C2:C6)"
    for sheet in ("Q1 data", "Q2"):
        book.replace_rows(frame[2:], sheet=sheet)
    assert book["A1"] == book["Q2!E1"] == 7
    book.save(path := tmp_path / "frames.xlsx")
    with zipfile.ZipFile(path) as file:
        assert not any(b"secret" in file.read(part) for part in file.namelist())


def test_a_half_made_change_is_not_saved(template, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("sheetfit.data.appending.extending.rewrite_references", interrupt)
    with pytest.raises(KeyboardInterrupt):
        template.replace_rows(points(20))
    with pytest.raises(sheetfit.SheetfitError, match="halfway"):
        template.to_bytes()
