import io

import numpy as np
import openpyxl
import pytest
from openpyxl.styles import Alignment, Font

from sheetfit.formula.address import Area
from sheetfit.xlsx.document import Document
from sheetfit.xlsx.formatting.styles import (
    Style,
    apply_style,
    is_date,
    is_date_format,
    set_widths,
)


def opened(workbook):
    workbook.save(file := io.BytesIO())
    document = Document.open(file.getvalue())
    return document, document.workbook.sheets[0]


def saved(document):
    return openpyxl.load_workbook(io.BytesIO(document.to_bytes())).active


def test_a_cell_keeps_what_the_style_leaves_open():
    workbook = openpyxl.Workbook()
    cell = workbook.active["A1"]
    cell.value, cell.number_format = 1, "0.000"
    cell.font, cell.alignment = Font("Arial", italic=True, color="FF0000"), Alignment("right")
    document, sheet = opened(workbook)
    style = Style(bold=True, fill="C6EFCE", wrap=True, bottom="medium")
    apply_style(document, sheet, Area.parse("A1:B1"), style)
    old, new = saved(document)[1]
    for cell in (old, new):
        assert (cell.font.b, cell.fill.fgColor.rgb) == (True, "FFC6EFCE")
        assert (cell.alignment.wrap_text, cell.border.bottom.style) == (True, "medium")
    assert (old.font.name, old.font.i, old.alignment.horizontal) == ("Arial", True, "right")
    assert (old.number_format, new.number_format, new.font.i) == ("0.000", "General", False)


def test_styles_are_added_once_even_across_saves():
    document, sizes = Document.new(), []
    for row in (1, 50_001):
        area, style = Area.sized(row, 1, 500, 2), Style(italic=True, number_format="0.0000")
        apply_style(document, document.workbook.sheets[0], area, style)
        document = Document.open(document.to_bytes())
        sizes.append(len(document.package.read(document.package.find("styles"))))
    assert sizes[0] == sizes[1]


def test_a_mask_chooses_the_cells():
    document, sheet = opened(openpyxl.Workbook())
    style, where = Style(number_format="yyyy-mm-dd"), np.array([[False], [True]])
    apply_style(document, sheet, Area.parse("A1:A2"), style, where)
    assert [is_date(document, sheet, row, 1) for row in (1, 2)] == [False, True]
    assert document.number_format(sheet, 2, 1) == "yyyy-mm-dd"


def test_a_workbook_without_styles_gets_them():
    document = Document.new()
    document.package.remove(document.package.find("styles") or "")
    document = Document.open(document.to_bytes())
    apply_style(document, document.workbook.sheets[0], Area.cell(1, 1), Style(bold=True))
    assert saved(document)["A1"].font.b


@pytest.mark.parametrize("code", ["d.m.yyyy", "[$-409]mmm\\-yy;@", "[h]:mm", 'yyyy"年"'])
def test_date_formats(code):
    assert is_date_format(code)


@pytest.mark.parametrize("code", ["General", '0 "days"', "0.00E+00", "[Red]0\\m", "#,##0_s", "@"])
def test_other_formats(code):
    assert not is_date_format(code)


def test_widths_split_a_span_of_columns_and_only_widen():
    workbook = openpyxl.Workbook()
    span = workbook.active.column_dimensions["B"]
    span.min, span.max, span.width = 2, 6, 20
    document, sheet = opened(workbook)
    set_widths(document, sheet, {1: 5, 3: 30, 4: 10, 8: 12})
    set_widths(document, sheet, {6: 4}, only_wider=False)
    spans = [(c.min, c.max, c.width) for c in saved(document).column_dimensions.values()]
    assert spans == [(2, 2, 20), (3, 3, 30), (4, 5, 20), (6, 6, 4), (8, 8, 12)]
