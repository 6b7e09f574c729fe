"""A filled run gives the same values as its cells calculated one by one."""

from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sheetfit.engine.model.formulas import Mode
from sheetfit.engine.scheduling import executor
from sheetfit.formula.shifting import shifted
from sheetfit.values import Error
from tests.sheets import Cells

TOP, HEIGHT = 3, 9

values = st.one_of(
    st.integers(-3, 9).map(float),
    st.integers(-3, 9).map(float),
    st.sampled_from([0.5, -2.25, 1e300, None, None, True, False, "a", "B", "", "2", " 3%"]),
    st.sampled_from([Error.NA, Error.DIV0, 4.0, 5.0]),
)
rows = st.lists(st.lists(values, min_size=3, max_size=3), min_size=HEIGHT + 4, max_size=HEIGHT + 4)

# E is the filled column itself, so E2 is the cell above.
cells = st.sampled_from(["A3", "B3", "C4", "$A$2", "B$1", "E2", "2", "0", '"a"', "TRUE", "ROW()"])
ranges = st.sampled_from(["A1:A3", "B3:B5", "$B$1:B3", "A3:A$13", "$C$1:$C$9", "A3:C3", "B:B"])
pairs = st.sampled_from(
    ["A1:A4,B1:B4", "$A$1:A3,$B$1:B3", "A3:C3,$A$1:$C$1", "$A$1:$A$9,$C$1:$C$9", "A:A,B:B"]
)


def call(names, *arguments):
    names = st.sampled_from(names.split())
    return st.builds(lambda name, *given: f"{name}({','.join(given)})", names, *arguments)


def larger(part):
    operators = st.sampled_from(["+", "-", "*", "/", "^", "&", "=", "<", ">=", "<>"])
    return st.one_of(
        st.builds("({}{}{})".format, part, operators, part),
        call("ABS SQRT LN INT NOT ISNUMBER ISBLANK ISERROR LEN N -", part),
        call("IFERROR ROUND MOD MAX AND OR SUM", part, part),
        call("IF CHOOSE", part, part, part),
        call("COUNTIF SUMIF INDEX LARGE", ranges, part),
        call("MATCH", part, ranges, st.just("0")),
        call("FORECAST", part, pairs),
    )


leaves = st.one_of(
    cells,
    cells,
    call("SUM AVERAGE COUNT COUNTA MIN STDEV MEDIAN", ranges | st.just("E$1:E2")),
    call("SLOPE CORREL STEYX SUMPRODUCT", pairs),
    pairs.map("SUM(IFERROR(LINEST({}),1))".format),
)
formulas = st.recursive(leaves, larger, max_leaves=5)


@settings(max_examples=300)
@given(rows, formulas, st.sampled_from([Mode.PLAIN, None]))
def test_a_run_agrees_with_its_cells(data, formula, mode):
    together, apart = Cells(A1=data), Cells(A1=data)
    column = f"E{TOP}:E{TOP + HEIGHT - 1}"
    together.put(column, f"={formula}", mode)
    for down in range(HEIGHT):
        apart.put(f"E{TOP + down}", f"={shifted(formula, down, 0)}", mode)
    with patch.object(executor, "_SMALLEST_FLOAT_BATCH", HEIGHT):  # so that it is a batch
        assert_alike(together.column(column), apart.column(column))


@settings(max_examples=100)
@given(rows, formulas, st.integers(1, HEIGHT + 4), st.sampled_from("ABC"), values)
def test_an_edit_gives_what_starting_afresh_gives(data, formula, row, column, value):
    edited, fresh = Cells(A1=data), Cells(A1=data)
    filled = f"E{TOP}:E{TOP + HEIGHT - 1}"
    fresh[f"{column}{row}"] = value
    for sheet in (edited, fresh):
        sheet.put(filled, f"={formula}", Mode.PLAIN)
        sheet.workbook.calculate()
    edited[f"{column}{row}"] = value
    assert_alike(edited.column(filled), fresh.column(filled))


def assert_alike(some, others):
    assert list(map(type, some)) == list(map(type, others))
    assert some == [pytest.approx(v, rel=1e-12) if type(v) is float else v for v in others]
