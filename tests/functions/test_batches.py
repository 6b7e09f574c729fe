"""Work that a batch does at once, against its cells one by one or against exact decimals."""

import random
from decimal import ROUND_HALF_UP, Decimal

import pytest

from tests.functions.filling import assert_fills_as_lone_cells
from tests.sheets import Cells, calc

draw = random.Random(3)
TABLE = [[draw.uniform(1, 9), draw.gauss(5, 2), draw.gauss(0, 1)] for _ in range(90)]
FLAWED = [list(row) for row in TABLE]
FLAWED[3][0], FLAWED[80][1], FLAWED[8][0] = None, "n/a", -2.0
STRAIGHT = [[2 * row + 1 if row < 50 else y, row, x] for row, (y, _, x) in enumerate(TABLE)]


@pytest.mark.parametrize("table", [TABLE, FLAWED, STRAIGHT])
@pytest.mark.parametrize(
    "formula",
    [
        "=LINEST(%)",
        "=INDEX(LOGEST(%,TRUE,TRUE),1+MOD(ROW(),3),2)",
        "=INDEX(LINEST(%,TRUE,TRUE),4+MOD(ROW(),2),2)",
    ],
)
@pytest.mark.parametrize(
    "ranges",
    ["A{r}:A{e},B{r}:B{e}", "A{r}:A{e},B{r}:C{e}", "A$10:A{e},B$10:C{e}", "A{r}:A$70,B{r}:C$70"],
)
def test_fits_to_overlapping_windows(formula, ranges, table):
    assert_fills_as_lone_cells(formula.replace("%", ranges), 60, A1=table)


@pytest.mark.parametrize(
    "address",
    [
        '"A"&ROW()',
        '"$a$"&ROW()+5&":C"&ROW()',
        '"Sheet1!B"&ROW()&":B"&2*ROW()',
        '"A"&ROW()-3',
        '"A"&ROW()*30000',
        'IF(ROW()=30,"B","A")&ROW()',
        '"A"&ROW()&IF(ROW()=9,CHAR(10)&"A1","")',
        '"A"&ROW()/2',
    ],
)
def test_indirect_on_texts_that_differ_in_their_rows(address):
    assert_fills_as_lone_cells(f"=SUM(INDIRECT({address}))", 50, A1=TABLE)


@pytest.mark.parametrize(("code", "places"), [("0", 0), ("0.00", 2), ("#,##0.000", 3)])
def test_text_rounds_the_fifteen_digits_half_away_from_zero(code, places):
    numbers = [
        round(draw.uniform(-1, 1) * 10 ** draw.randint(0, 11), places + 1) for _ in range(400)
    ]
    numbers += [1.005, 2.675, 0.285, 1e15 + 2, -0.0004, 0.49999999999999994]
    cells = Cells(A1=numbers)
    cells[f"B1:B{len(numbers)}"] = f'=TEXT(A1,"{code}")'
    unit, spec = Decimal(10) ** -places, ",f" if "," in code else "f"
    rounded = [Decimal(f"{n:.15g}").quantize(unit, ROUND_HALF_UP) + 0 for n in numbers]
    assert cells.column(f"B1:B{len(numbers)}") == [format(n, spec) for n in rounded]


def test_text_keeps_braces_and_other_text_around_a_number():
    assert calc('=TEXT(-1234.5,"""{""#,##0.00"" }""")') == "-{1,234.50 }"
