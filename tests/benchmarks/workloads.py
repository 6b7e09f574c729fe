"""Workbooks shaped like people's sheets. Each comes with some right values, from NumPy."""

import re
import zipfile
from itertools import cycle
from typing import NamedTuple

import numpy as np
import xlsxwriter

from sheetfit.formula.address import Area, column_letters
from sheetfit.formula.shifting import shifted

WORKLOADS = {}


class Workload(NamedTuple):
    data: dict  # a first cell, and the values under it; None is a gap
    fills: dict  # cells, and the formula of the first of them; {=...} is an array formula
    expected: dict
    sheets: int = 1  # copies of it
    shared: bool = False  # stored as Excel does: shared formulas, with old results


def workload(build):
    WORKLOADS[build.__name__] = build
    return build


def line(rng, n):
    x = rng.uniform(2, 15, n).round(3)
    return x, (300 - 14 * x + rng.normal(0, 9, n)).round(2)


def columns_of(table):
    return {f"{column_letters(place)}1": values for place, values in enumerate(table.T, 1)}


@workload
def residuals(rng, scale):
    """One long fit, with five filled columns that follow from it."""
    x, y = line(rng, n := round(100_000 * scale))
    names = ("SLOPE", "INTERCEPT", "CORREL", "STEYX")
    fills = {f"J{row}": f"{name}(B1:B{n},A1:A{n})" for row, name in enumerate(names, 1)} | {
        f"C1:C{n}": "$J$2+$J$1*A1",
        f"D1:D{n}": "B1-C1",
        f"E1:E{n}": "D1^2",
        f"F1:F{n}": "D1/$J$4",
        f"G1:G{n}": 'IF(ABS(F1)>2,"outlier","ok")',
        "J5": f"SUM(E1:E{n})",
        "J6": f'COUNTIF(G1:G{n},"outlier")',
    }
    return Workload({"A1": x, "B1": y}, fills, {"J5": np.polyfit(x, y, 1, full=True)[1][0]})


@workload
def rolling(rng, scale):
    """Four statistics over a window of 250 rows."""
    x, y = line(rng, n := int(25_000 * scale))
    names = zip("CDEF", ("SLOPE", "INTERCEPT", "CORREL", "STEYX"))
    fills = {f"{at}250:{at}{n}": f"{name}(B1:B250,A1:A250)" for at, name in names}
    return Workload({"A1": x, "B1": y}, fills, {f"D{n}": np.polyfit(x[-250:], y[-250:], 1)[1]})


@workload
def per_row(rng, scale):
    """A trend through the twelve months of each row."""
    n, months = int(25_000 * scale), np.arange(1, 13)
    table = np.vstack([months, rng.normal(500, 60, (n - 1, 12)).round(1)])
    data = "A2:L2,$A$1:$L$1"
    formulas = (f"SLOPE({data})", f"RSQ({data})", f"FORECAST(13,{data})")
    fills = {f"{at}2:{at}{n}": formula for at, formula in zip("MNO", formulas)}
    fills[f"P2:P{n}"] = f"INDEX(LINEST({data},TRUE,TRUE),2,1)"
    variance = np.polyfit(months, table[-1], 1, cov=True)[1][0, 0]
    return Workload(columns_of(table), fills, {f"P{n}": variance**0.5})


@workload
def multiple(rng, scale):
    """LINEST on sixteen predictors, read out cell by cell."""
    table = rng.normal(10, 3, (n := int(50_000 * scale), 17)).round(3)
    fit = f"LINEST($Q$1:$Q${n},$A$1:$P${n},TRUE,TRUE)"
    fills = {
        f"{at}{j}": f"INDEX({fit},{i},{j})" for i, at in ((1, "S"), (2, "T")) for j in range(1, 18)
    }
    beta = np.linalg.lstsq(np.column_stack([np.ones(n), table[:, :16]]), table[:, 16])[0]
    return Workload(columns_of(table), fills, {"S17": beta[0]})


@workload
def forecast(rng, scale):
    """The same fit in every row."""
    x, y = line(rng, n := int(10_000 * scale))
    fills = {
        f"C1:C{n}": f"FORECAST(A1,$B$1:$B${n},$A$1:$A${n})",
        f"D1:D{n}": f"(B1-AVERAGE($B$1:$B${n}))^2",
    }
    return Workload({"A1": x, "B1": y}, fills, {f"C{n}": np.polyval(np.polyfit(x, y, 1), x[-1])})


@workload
def smoothing(rng, scale):
    """Each row needs the one above."""
    x, y = line(rng, n := int(50_000 * scale))
    fills = {"C1": "B1", f"C2:C{n}": "0.3*B2+0.7*C1", "E1": f"SLOPE(C1:C{n},A1:A{n})"}
    return Workload(
        {"A1": x, "B1": y}, fills, {f"C{n}": y[:-200:-1] @ (0.3 * 0.7 ** np.arange(199))}
    )


@workload
def shared(rng, scale):
    """Fitted values and residuals, as Excel saves them."""
    x, y = line(rng, n := int(60_000 * scale))
    fills = {
        "G1": f"SLOPE(B1:B{n},A1:A{n})",
        "G2": f"INTERCEPT(B1:B{n},A1:A{n})",
        f"C1:C{n}": "$G$2+$G$1*A1",
        f"D1:D{n}": "B1-C1",
        f"E1:E{n}": "D1^2",
    }
    residual = y[-1] - np.polyval(np.polyfit(x, y, 1), x[-1])
    return Workload({"A1": x, "B1": y}, fills, {f"E{n}": residual**2}, shared=True)


@workload
def gaps(rng, scale):
    """Text and blanks among the numbers, behind IF and IFERROR."""
    x, y = line(rng, n := int(60_000 * scale))
    kind = rng.choice(3, n, p=[0.9, 0.05, 0.05])
    given = [(value, "n/a", None)[which] for value, which in zip(y.tolist(), kind)]
    fills = {
        "G1": f"SLOPE(B1:B{n},A1:A{n})",
        "G2": f"SUM(D1:D{n})",
        f"C1:C{n}": 'IF(ISNUMBER(B1),B1-$G$1*A1,"")',
        f"D1:D{n}": "IFERROR(B1/A1,0)",
        f"E1:E{n}": 'IF(C1="","missing",IF(C1>300,"high","low"))',
    }
    whole = kind == 0
    expected = {"G1": np.polyfit(x[whole], y[whole], 1)[0], "G2": (y / x)[whole].sum()}
    return Workload({"A1": x, "B1": given}, fills, expected)


@workload
def whole_columns(rng, scale):
    """A:A in every row."""
    x, y = line(rng, n := int(20_000 * scale))
    fills = {f"C1:C{n}": "(B1-AVERAGE(B:B))/STDEV(B:B)", f"D1:D{n}": "FORECAST(A1,B:B,A:A)"}
    expected = {
        f"C{n}": (y[-1] - y.mean()) / y.std(ddof=1),
        f"D{n}": np.polyval(np.polyfit(x, y, 1), x[-1]),
    }
    return Workload({"A1": x, "B1": y}, fills, expected)


@workload
def growing(rng, scale):
    """Running totals, means and fits over ranges that grow."""
    x, y = line(rng, n := int(10_000 * scale))
    fills = {
        f"C1:C{n}": "SUM($B$1:B1)",
        f"D1:D{n}": "AVERAGE($B$1:B1)",
        f"E3:E{n}": "SLOPE($B$1:B3,$A$1:A3)",
    }
    return Workload({"A1": x, "B1": y}, fills, {f"C{n}": y.sum(), f"E{n}": np.polyfit(x, y, 1)[0]})


@workload
def lookups(rng, scale):
    """A price looked up for each order, by VLOOKUP and by INDEX and MATCH."""
    n, products = int(50_000 * scale), int(2_000 * scale)
    names = np.array([f"item {number}" for number in rng.permutation(products)])
    prices, ordered = rng.uniform(1, 99, products).round(2), rng.integers(products, size=n)
    fills = {
        f"B1:B{n}": f"VLOOKUP(A1,$F$1:$G${products},2,FALSE)",
        f"C1:C{n}": f"INDEX($G$1:$G${products},MATCH(A1,$F$1:$F${products},0))*2",
    }
    expected = {f"B{n}": prices[ordered[-1]], f"C{n}": 2 * prices[ordered[-1]]}
    return Workload({"A1": names[ordered], "F1": names, "G1": prices}, fills, expected)


@workload
def conditional(rng, scale):
    """Each row's share of its group, and its rank, by SUMIF and COUNTIFS."""
    n = int(10_000 * scale)
    groups, amounts = rng.integers(200, size=n), rng.uniform(1, 99, n).round(2)
    fills = {
        f"C1:C{n}": f"B1/SUMIF($A$1:$A${n},A1,$B$1:$B${n})",
        f"D1:D{n}": f'COUNTIFS($A$1:$A${n},A1,$B$1:$B${n},">"&B1)+1',
    }
    own = amounts[groups == groups[-1]]
    expected = {f"C{n}": own[-1] / own.sum(), f"D{n}": (own > own[-1]).sum() + 1}
    return Workload({"A1": [f"group {g}" for g in groups], "B1": amounts}, fills, expected)


@workload
def groups(rng, scale):
    """Each row's share of its group, by SUMPRODUCT."""
    n = int(4_000 * scale)
    which, amounts = rng.integers(50, size=n), rng.uniform(1, 99, n).round(2)
    fills = {f"C1:C{n}": f"B1/SUMPRODUCT(($A$1:$A${n}=A1)*$B$1:$B${n})"}
    expected = {f"C{n}": amounts[-1] / amounts[which == which[-1]].sum()}
    return Workload({"A1": [f"group {g}" for g in which], "B1": amounts}, fills, expected)


@workload
def arrays(rng, scale):
    """A rolling LINEST, entered over two cells in each row."""
    x, y = line(rng, n := int(20_000 * scale))
    fills = {f"C{r}:D{r}": f"{{=LINEST(B{r - 59}:B{r},A{r - 59}:A{r})}}" for r in range(60, n + 1)}
    return Workload({"A1": x, "B1": y}, fills, {f"D{n}": np.polyfit(x[-60:], y[-60:], 1)[1]})


@workload
def labels(rng, scale):
    """Text made in each row."""
    _, y = line(rng, n := int(40_000 * scale))
    names = [f"customer {number}" for number in range(n)]
    fills = {f"C1:C{n}": 'UPPER(A1)&": "&TEXT(B1,"0.00")', "E1": f"LEN(C{n})"}
    return Workload({"A1": names, "B1": y}, fills, {"E1": len(f"{names[-1]}: {y[-1]:.2f}")})


@workload
def rightwards(rng, scale):
    """A few long rows: time runs to the right."""
    width, height = min(int(4_000 * scale), 16_000), 20
    table = rng.uniform(50, 150, (height, width)).round(2)
    last = column_letters(width)
    fills = {
        f"B22:{last}41": "B1/A1-1",
        f"A43:{last}43": "AVERAGE(A1:A20)",
        f"A44:{last}44": "SLOPE(A1:A20,$A$1:$A$20)",
    }
    expected = {
        f"{last}41": table[-1, -1] / table[-1, -2] - 1,
        f"{last}44": np.polyfit(table[:, 0], table[:, -1], 1)[0],
    }
    return Workload(columns_of(table), fills, expected)


@workload
def sheets(rng, scale):
    """The same small analysis on each of many sheets."""
    x, y = line(rng, n := 250)
    fills = {
        "G1": f"SLOPE(B1:B{n},A1:A{n})",
        "G2": f"INTERCEPT(B1:B{n},A1:A{n})",
        f"C1:C{n}": "$G$2+$G$1*A1",
        f"D1:D{n}": "B1-C1",
        "G3": f"SUMSQ(D1:D{n})",
    }
    expected = {"G3": np.polyfit(x, y, 1, full=True)[1][0]}
    return Workload({"A1": x, "B1": y}, fills, expected, sheets=max(1, int(200 * scale)))


@workload
def all_different(rng, scale):
    """No formula is a fill of another."""
    x, y = line(rng, n := int(10_000 * scale))
    rows, weights = rng.integers(1, n - 9, (n, 2)).tolist(), rng.uniform(1, 9, n).round(3).tolist()
    shapes = [
        "A{0}*{2}+B{1}",
        "IF(A{0}>{2},B{1},-B{0})",
        "ROUND(B{0}/A{1}*{2},2)",
        "SUM(B{0}:B{3})/{2}",
    ]
    fills = {
        f"C{row}": shapes[row % 4].format(first, second, weight, first + row % 9)
        for row, ((first, second), weight) in enumerate(zip(rows, weights), 1)
    }
    first, second = rows[3]
    return Workload({"A1": x, "B1": y}, fills, {"C4": x[first - 1] * weights[3] + y[second - 1]})


@workload
def loan(rng, scale):
    """Three columns that each need the row above."""
    paid = rng.uniform(5, 15, n := int(30_000 * scale)).round(2)
    fills = {
        "D1": "10000",
        f"B2:B{n}": "ROUND(D1*0.001,2)",
        f"C2:C{n}": "MIN(A2,D1+B2)",
        f"D2:D{n}": "D1+B2-C2",
    }
    return Workload({"A1": paid}, fills, {"D2": 10_010 - paid[1]})


@workload
def chain(rng, scale):
    """Each formula needs the one above, and no two are alike."""
    steps = rng.uniform(1, 9, n := int(20_000 * scale)).round(9)
    fills = {f"A{row}": f"A{row - 1}*0.5+{step}" for row, step in enumerate(steps.tolist(), 2)}
    expected = {f"A{n + 1}": steps[:-60:-1] @ 0.5 ** np.arange(59)}
    return Workload({"A1": [1.0]}, fills, expected)


@workload
def growing_multiple(rng, scale):
    """LINEST on two predictors, over ranges that grow."""
    table = rng.normal(10, 3, (n := int(4_000 * scale), 3)).round(3)
    fills = {f"D10:D{n}": "INDEX(LINEST($C$1:C10,$A$1:B10),1,1)"}
    beta = np.linalg.lstsq(np.column_stack([np.ones(n), table[:, :2]]), table[:, 2])[0]
    return Workload(columns_of(table), fills, {f"D{n}": beta[2]})


@workload
def indirect(rng, scale):
    """A rolling mean, over a window that INDIRECT makes from text."""
    _, y = line(rng, n := int(20_000 * scale))
    fills = {f"B20:B{n}": 'AVERAGE(INDIRECT("A"&ROW()-19&":A"&ROW()))'}
    return Workload({"A1": y}, fills, {f"B{n}": y[-20:].mean()})


@workload
def short_fills(rng, scale):
    """A financial model's lines: each row has its own formula, filled across ten years."""
    start, rates = rng.uniform(50, 150, 10).round(2), rng.uniform(1, 9, int(2_000 * scale)).round(3)
    lines = {
        "A{0}*0.9+{1}": lambda above, rate: above * 0.9 + rate,
        "MAX(A{0}-{1},0)": lambda above, rate: np.maximum(above - rate, 0),
        "IF(A{0}>{1},A{0}/2,A$1)": lambda above, rate: np.where(above > rate, above / 2, start),
    }
    fills, values = {}, start
    for row, (rate, (formula, step)) in enumerate(zip(rates.tolist(), cycle(lines.items())), 2):
        fills[f"A{row}:J{row}"], values = formula.format(row - 1, rate), step(values, rate)
    return Workload(columns_of(start[None]), fills, {f"J{len(rates) + 1}": values[-1]})


def write(job, path):
    with xlsxwriter.Workbook(path) as book:
        for _ in range(job.sheets):
            sheet = book.add_worksheet()
            for cell, values in job.data.items():
                sheet.write_column(cell, values)
            for cells, formula in job.fills.items():
                if formula.startswith("{"):
                    sheet.write_array_formula(cells, formula)
                    continue
                area = Area.parse(cells)
                for row, column in area.cells():
                    text = shifted(formula, row - area.top, column - area.left)
                    old_result = row / 7 if job.shared else ""
                    sheet.write_formula(row - 1, column - 1, text, None, old_result)
    if job.shared:
        share_formulas(path, [cells for cells in job.fills if ":" in cells])


def share_formulas(path, columns):
    with zipfile.ZipFile(path) as package:
        parts = {name: package.read(name).decode() for name in package.namelist()}
    xml = parts["xl/worksheets/sheet1.xml"]
    for number, cells in enumerate(columns):
        first, mark = cells.split(":")[0], f'<f t="shared" si="{number}"'
        xml = xml.replace(f'"{first}"><f>', f'"{first}">{mark} ref="{cells}">')
        xml = re.sub(rf'(<c r="{first[0]}\d+">)<f>[^<]*</f>', rf"\1{mark}/>", xml)
    parts["xl/worksheets/sheet1.xml"] = xml
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as package:
        for name, text in parts.items():
            package.writestr(name, text)
