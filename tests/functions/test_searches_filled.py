"""Filled lookups and conditional sums, against plain loops and against their cells one by one."""

import math
import operator
import random
import re

import pytest

from sheetfit.engine.model.formulas import Mode
from sheetfit.formula.shifting import shifted
from sheetfit.values import Error
from tests.sheets import Cells

ROWS, WINDOW = 90, 40
KEYS = [0.0, 1.0, 2.0, 2.5, -3.0, 7.0, "a", "A", "ab", "bab", "c", "2", "", True, False, None]
CRITERIA = [
    *KEYS,
    *(">1", "<=2", "<>2", "=2", "<>a", ">=b", "<ab", "a*", "*b", "?a?", "<>a*", "=", "<>", "true"),
    Error.NA,
]
COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
# How a range in column {0} is written in row 1, and the rows that it means in any row.
RANGES = {
    "fixed": (f"${{0}}$1:${{0}}${ROWS}", lambda row: slice(0, ROWS)),
    "whole": ("${0}:${0}", lambda row: slice(0, ROWS + 1)),
    "growing": ("${0}$1:{0}1", lambda row: slice(0, row + 1)),
    "shrinking": (f"{{0}}1:${{0}}${ROWS}", lambda row: slice(row, ROWS)),
    "rolling": (f"{{0}}1:{{0}}{WINDOW}", lambda row: slice(row, row + WINDOW)),
    "short": ("{0}1:{0}3", lambda row: slice(row, row + 3)),
}


@pytest.fixture(params=[1, 2])
def data(request):
    chance = random.Random(request.param)

    def column(choices):
        return chance.choices(choices, k=ROWS)

    amounts = [chance.uniform(-1, 1) * 10 ** chance.randint(-6, 9) for _ in range(150)]
    return {
        "A": column([*KEYS, Error.NA]),
        "B": column([1.0, 2.0, 3.0, 4.0, 5.0, None]),
        "C": column([*amounts, *["x", None, True] * 5, Error.DIV0, Error.REF]),
        "D": column(CRITERIA),
        "E": column([1.0, 2.0, 3.0, ">2", "<=4", "<>3", ">=1"]),
        "F": column([*KEYS[:-1], 1.5, 9.0, "aa", "z"]),
        "G": sorted(column([1.0, 2.0, 2.0, 4.0, 5.5, 8.0])),
        "H": column([*KEYS[:-1], "a*", "*b", "?a?", "b*"]),
    }


def filled(data, formula, form):
    """The formula's values down a column; `{A}` in it is a range in column A."""
    formula = formula.format(**{column: RANGES[form][0].format(column) for column in data})
    cells = Cells(**{f"{column}1": values for column, values in data.items()})
    cells.put(f"Z1:Z{ROWS}", formula, Mode.PLAIN)
    return cells, formula, cells.column(f"Z1:Z{ROWS}")


def check(data, formula, form, expected):
    cells, formula, values = filled(data, formula, form)
    for row, value in enumerate(values):
        here = {column: contents[row] for column, contents in data.items()}
        rows = RANGES[form][1](row)
        ranges = {column: (contents + [None] * WINDOW)[rows] for column, contents in data.items()}
        assert repr(value) == repr(expected(here, ranges)), (row + 1, formula)
    check_one_by_one(cells, formula, values)


def check_one_by_one(cells, formula, values):
    for row in range(0, ROWS, 7):
        cells.put(f"Y{row + 1}", "=" + shifted(formula[1:], row, 0), Mode.PLAIN)
        assert repr(cells[f"Y{row + 1}"]) == repr(values[row]), (row + 1, formula)


def folded(value):
    return (type(value), value.lower() if type(value) is str else value)


def fits(value, sought):
    if type(sought) is not str or type(value) is not str:
        return folded(value) == folded(sought)
    return bool(re.fullmatch(sought.replace("?", ".").replace("*", ".*"), value, re.IGNORECASE))


def accepts(criterion, value):
    sign, wanted = "", 0.0 if criterion is None else criterion
    if criterion == "":
        return value is None or value == ""
    if type(criterion) is str:
        sign, rest = re.fullmatch("([<>=]*)(.*)", criterion).groups()
        wanted = float(rest) if rest.isdigit() else {"true": True, "": None}.get(rest, rest)
    if sign in COMPARISONS:
        return type(value) is type(wanted) and COMPARISONS[sign](folded(value)[1], wanted)
    if sign == "<>":
        return not fits(value, wanted)
    return fits(value, wanted) or (type(wanted) is float and value == f"{wanted:g}")


def chosen(here, ranges):
    rows = zip(ranges["A"], ranges["B"], ranges["C"])
    return [c for a, b, c in rows if accepts(here["D"], a) and accepts(here["E"], b)]


def summary(values, of_numbers):
    errors = [value for value in values if type(value) is Error]
    return errors[0] if errors else of_numbers([v for v in values if type(v) is float])


@pytest.mark.parametrize("form", [form for form in RANGES if form != "whole"])
def test_counts(data, form):
    check(data, "=COUNTIFS({A},D1,{B},E1)", form, lambda *at: float(len(chosen(*at))))


def test_counts_of_whole_columns_take_in_the_blanks_below(data):
    def count(here, ranges):
        blanks = accepts(here["D"], None) * (2**20 - ROWS - 1)
        return float(sum(accepts(here["D"], value) for value in ranges["A"]) + blanks)

    check(data, "=COUNTIF({A},D1)", "whole", count)


@pytest.mark.parametrize("form", RANGES)
@pytest.mark.parametrize(
    ("name", "of_numbers"),
    [
        ("SUMIFS", math.fsum),
        (
            "AVERAGEIFS",
            lambda numbers: math.fsum(numbers) / len(numbers) if numbers else Error.DIV0,
        ),
        ("MINIFS", lambda numbers: min(numbers, default=0.0)),
    ],
)
def test_summaries(data, form, name, of_numbers):
    formula = f"={name}({{C}},{{A}},D1,{{B}},E1)"
    check(data, formula, form, lambda *at: summary(chosen(*at), of_numbers))


@pytest.mark.parametrize("form", RANGES)
def test_two_limits_on_one_column(data, form):
    def total(here, ranges):
        rows = zip(ranges["B"], ranges["C"])
        inside = [c for b, c in rows if b is not None and here["G"] - 2 < b <= here["G"]]
        return summary(inside, math.fsum)

    check(data, '=SUMIFS({C},{B},">"&G1-2,{B},"<="&G1)', form, total)


def position(places, which=0):
    return float(places[which] + 1) if places else Error.NA


@pytest.mark.parametrize("form", RANGES)
def test_exact_matches(data, form):
    def places(here, ranges):
        return [place for place, value in enumerate(ranges["A"]) if fits(value, here["H"])]

    def looked_up(here, ranges):
        if not (found := places(here, ranges)):
            return Error.NA
        return 0.0 if ranges["C"][found[0]] is None else ranges["C"][found[0]]

    check(data, "=MATCH(H1,{A},0)", form, lambda *at: position(places(*at)))
    check(data, "=XMATCH(H1,{A},2,-1)", form, lambda *at: position(places(*at), -1))
    check(data, "=XLOOKUP(H1,{A},{C},,2)", form, looked_up)
    check(data, "=VLOOKUP(H1,({A}):({C}),3,FALSE)", form, looked_up)


@pytest.mark.parametrize("form", RANGES)
def test_approximate_matches(data, form):
    def last_not_greater(here, ranges):
        kind = type(here["F"]) is float
        numbers = [number for number in ranges["G"] if number is not None]
        return position([p for p, number in enumerate(numbers) if kind and number <= here["F"]], -1)

    def next_smaller(here, ranges):
        smaller = [b for b in ranges["B"] if b is not None and b <= here["G"] - 0.5]
        return float(ranges["B"].index(max(smaller)) + 1) if smaller else Error.NA

    check(data, "=MATCH(F1,{G})", form, last_not_greater)
    check(data, "=XMATCH(G1-0.5,{B},-1)", form, next_smaller)


@pytest.mark.parametrize("form", ["whole", "growing", "rolling", "short"])
@pytest.mark.parametrize(
    "formula",
    [
        "=MATCH(F1,{A},B1-2)",
        "=XMATCH(F1,{A},MOD(B1,3)-1,CHOOSE(MOD(G1,4)+1,1,-1,2,-2))",
        "=LOOKUP(F1,{A},{C})",
        '=XLOOKUP(D1,{A},{C},"none")',
        "=IF(B1>2,INDEX({C},MATCH(F1,{A},0)),COUNTBLANK({A})+COUNTA({C}))",
        "=SUM(OFFSET({G},B1-2,0,E1))",
        "=COUNTIF(OFFSET({A},B1-2,0),D1)",
    ],
)
def test_searches_of_unsorted_and_mixed_values(data, form, formula):
    check_one_by_one(*filled(data, formula, form))


@pytest.mark.parametrize(
    "formula",
    [
        "=COUNTIF(A1:H1,D1)+SUMIF(A1:B1,D1,G1)",
        "=HLOOKUP(F1,A1:H2,B1,FALSE)",
        '=INDIRECT("C"&B1*2)',
        '=SUM(INDIRECT("R[-"&B1&"]C7:RC7",FALSE))',
        "=INDEX(SORT(A1:H1,,-1,TRUE),B1)",
        "=COUNTA(UNIQUE(A1:H1,TRUE))",
        "=SUM(FILTER(G1:G9,B1:B9>2,0))",
        "=SUM(TAKE($G$1:G1,-B1))+SUM(DROP(G1:G4,B1-2))",
        "=COUNTA(TOCOL(HSTACK(A1:C2,G1:G3),3))",
        "=INDEX(CHOOSECOLS(A1:H1,B1,2),1)",
        "=INDEX(WRAPROWS(SORTBY(A1:A5,C1:C5),2,G1),3,B1)",
        "=REDUCE(0,G1:G4,LAMBDA(a,x,a*2+IF(x>B1,x,0)))",
        "=SUM(MAP(G1:G3,B1:B3,LAMBDA(x,y,x*y+G1)))",
        "=TYPE(INDEX(A1:H1,B1*2))&ISREF(OFFSET(A1,-B1,0))",
    ],
)
def test_functions_of_each_row(data, formula):
    check_one_by_one(*filled(data, formula, "fixed"))
