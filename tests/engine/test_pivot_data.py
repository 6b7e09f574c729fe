"""GETPIVOTDATA, and FORECAST.ETS's message."""

import io

import openpyxl
import pytest
from openpyxl.pivot import cache, table
from openpyxl.pivot.fields import Index, Number, Text

import sheetfit
from sheetfit.engine.workbook import NotCalculated
from sheetfit.values import Error

SOURCE = [
    ["Area", "Shop", "Year", "Sales"],
    ["N", "a", 2020, 1],
    ["N", "b", 2021, 2],
    ["S", "c", 2020, 4],
]
SHOWN = [
    ["Sum of Sales", "Column Labels"],
    ["Row Labels", 2020, 2021, "Grand Total"],
    *(["N", 1, 2, 3], ["a", 1, None, 1], ["b", None, 2, 2], ["S", 4, None, 4], ["c", 4, None, 4]),
    ["Grand Total", 5, 2, 7],
]


def line(index, **attributes):
    return table.RowColItem(x=[Index(v=index)], **attributes)


def axis_field(axis, count):
    items = [*(table.FieldItem(x=index) for index in range(count)), table.FieldItem(t="default")]
    return table.PivotField(axis=axis, items=items)


@pytest.fixture
def book():
    workbook = openpyxl.Workbook()
    sheet, source = workbook.active, workbook.create_sheet("Raw data")
    for rows, target in ((SOURCE, source), (SHOWN, sheet)):
        for row in rows:
            target.append(row)
    pivot = table.TableDefinition(
        name="Sales",
        cacheId=1,
        dataCaption="Values",
        location=table.Location("A1:D8", 1, 2, 1),
        pivotFields=[
            *(axis_field("axisRow", 2), axis_field("axisRow", 3), axis_field("axisCol", 2)),
            table.PivotField(dataField=True),
        ],
        rowFields=[table.RowColField(0), table.RowColField(1)],
        rowItems=[line(0), line(0, r=1), line(1, r=1), line(1), line(2, r=1), line(0, t="grand")],
        colFields=[table.RowColField(2)],
        colItems=[line(0), line(1), line(0, t="grand")],
        dataFields=[table.DataField(name="Sum of Sales", fld=3)],
    )
    items = [
        [Text(v=v) for v in "NS"],
        [Text(v=v) for v in "abc"],
        [Number(v=2020), Number(v=2021)],
        [],
    ]
    pivot.cache = cache.CacheDefinition(
        cacheSource=cache.CacheSource(
            "worksheet", worksheetSource=cache.WorksheetSource("A1:D4", sheet="Raw data")
        ),
        cacheFields=[
            cache.CacheField(name=name, sharedItems=cache.SharedItems(values))
            for name, values in zip(SOURCE[0], items)
        ],
    )
    sheet.add_pivot(pivot)
    workbook.save(file := io.BytesIO())
    return sheetfit.open(file.getvalue())


@pytest.mark.parametrize(
    ("arguments", "result"),
    [
        ('"Sales",A1', 7),
        ('"sum of sales",C5,"area","n"', 3),
        ('"Sales",A1,"Year",2020', 5),
        ('"Sales",A1,"Year","2021","Shop","b","Area","N"', 2),
        ('"Sales",A1,"Shop","c"', 4),
        ('"Sales",A1,"Area","S","Shop","a"', Error.REF),
        ('"Sales",A1,"Area","W"', Error.REF),
        ('"Sales",A1,"Year",{2020,2021}', [[5, 2]]),
        ('"Cost",A1', Error.REF),
        ('"Sales",H9', Error.REF),
    ],
)
def test_a_value_is_read_from_the_saved_table(book, arguments, result):
    assert book.evaluate(f"=GETPIVOTDATA({arguments})") == result


def test_it_is_not_calculated_once_the_source_has_changed(book):
    book["F3:F5"] = '=GETPIVOTDATA("Sales",$A$1,"Shop",\'Raw data\'!B2)'
    book["'Raw data'!H9"] = 1
    assert book["F3:F5"] == [[1], [2], [4]]
    book["'Raw data'!D2"] = 100
    for each in (book, sheetfit.open(book.to_bytes())):
        with pytest.raises(NotCalculated, match="refresh the pivot table"):
            each["F3"]


def test_forecast_ets_points_to_a_seasonal_regression():
    with pytest.raises(NotCalculated, match=r"regress.*season.*ahead"):
        sheetfit.evaluate("=FORECAST.ETS(4,{1,2,3},{1,2,3})")
