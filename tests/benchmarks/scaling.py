"""Time each command and call on a small input, a usual one, and one ten times as large.

    python -m tests.benchmarks.scaling [WORD ...] [--profile]

Only the jobs with one of the words in their names are run. Commands run in this process, from file
to file, so starting Python and importing are left out. Growth is the last time over the one before:
10 is linear. `--profile` shows where the largest size spends its time.
"""

import argparse
import cProfile
import gc
import io
import os
import pstats
import shlex
import tempfile
import time
from contextlib import chdir, redirect_stderr, redirect_stdout
from functools import cache, partial
from itertools import count
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import pandas as pd

import sheetfit
from sheetfit import cli
from sheetfit.app.application import create_app
from sheetfit.formula.address import column_letters
from tests.benchmarks import grading
from tests.grading.classroom import workbook
from tests.grading.exercises import EXERCISES

JOBS = {}
ROWS = ("rows", 30, 5_000)
rng, serial = np.random.default_rng(1), count()


def job(name, unit, small, usual):
    """Declare a function that makes an input of some size, and gives the call to time."""

    def declare(prepare):
        JOBS[name] = prepare, unit, (small, usual, 10 * usual)
        return prepare

    return declare


def command(line):
    def run():
        printed = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
        with redirect_stdout(printed), redirect_stderr(printed):
            code = cli.run(shlex.split(line.replace("NEW", f"new{next(serial)}")))
        assert code in (0, 1), printed.buffer.getvalue().decode()

    return run


def book_of(cells):
    (book := sheetfit.open()).fill(cells)
    return book


def saved(book):
    book.save(name := f"input{next(serial)}.xlsx")
    return name


@cache
def sales(rows):
    price, ads = rng.uniform(5, 50, rows).round(2), rng.gamma(2, 9, rows).round(1)
    noise, dose = rng.normal(0, 1, rows), rng.lognormal(0, 1.5, rows).round(4)
    return pd.DataFrame(
        {
            "Day": pd.date_range("1950-01-01", periods=rows),
            "Price": price,
            "Ads": ads,
            "Sales": (400 - 4 * price + 2 * ads + 15 * noise).round(1),
            "Region": rng.choice(["North", "South", "East", "Vest på øya"], rows),
            "Shop": np.arange(rows) % max(2, rows // 25),
            "Size": np.arange(rows) % 5,
            "Bought": np.where(noise + (price - 25) / 15 > 0, "No", "Yes"),
            "Dose": dose,
            "Response": (100 / (1 + dose / 1.3) + 3 * noise).round(2),
        }
    )


def with_data(frame):
    return book_of({"A1": [list(frame)], "A2": frame})


@cache
def sales_file(rows):
    return saved(with_data(sales(rows)))


@cache
def worked(rows):
    """A regression that is worked out beside its data, with a chart's worth of columns."""
    book, last = with_data(sales(rows)[["Price", "Sales"]]), rows + 1
    book.fill({"C1:E1": ["Fitted", "Residual", "Squared residual"]})
    book.fill({f"C2:C{last}": "=$H$2+$H$1*A2", f"D2:D{last}": "=B2-C2", f"E2:E{last}": "=D2^2"})
    book["G1"] = ["Slope", "Intercept", "R²", "Standard error", "SSE"]
    for row, name in enumerate(("SLOPE", "INTERCEPT", "RSQ", "STEYX"), 1):
        book[f"H{row}"] = f"={name}(B2:B{last},A2:A{last})"
    book["H5"] = f"=SUM(E2:E{last})"
    return saved(book)


def data_file(rows):
    frame = pd.DataFrame({"Price": rng.uniform(5, 50, rows), "Sales": rng.normal(300, 50, rows)})
    frame.round(2).to_csv(name := f"data{next(serial)}.csv", sep=";", decimal=",", index=False)
    return name


# Regression

LINE = "--y Sales --x Price"
for options in (
    LINE,
    f"{LINE} --x =LN(Ads+1) --x =Price*Ads --residuals",
    f"{LINE} --x Region --x Size --category Size",
    f"{LINE} --lag Sales=1 --lag Ads=2",
    f"{LINE} --weights =1/Price^2 --residuals",
    f"{LINE} --x Ads --robust",
    f"{LINE} --x Ads --diagnostics --plots",
    f"{LINE} --by Shop",
    f"{LINE} --y Response --by Region",
    f"{LINE} --x Ads --x Region --x Dose --x Size --select bic",
    f"{LINE} --x Dose --model compare",
    f"{LINE} --solve 300 --predict 20 --explain",
    "--y Sales --x Day --season 7 --ahead 7",
    "--y Bought --x Price --x Size --model logit",
    "--y Response --x Dose --curve 4pl --solve 50",
    "--y Response --curve =top/(1+Dose/half) --start top=90 --start half=1",
):
    job(f"regress {options}", *ROWS)(
        lambda rows, options=options: command(f"regress {sales_file(rows)} {options} -o NEW.xlsx")
    )


@job("regress --diagnostics --plots --html", *ROWS)
def _(rows):
    return command(f"regress {sales_file(rows)} {LINE} --diagnostics --plots --html NEW.html")


@job("regress --curve --by", "groups", 2, 10)
def _(groups):
    options = "--y Response --x Dose --curve exponential-offset --by Shop"
    return command(f"regress {sales_file(25 * groups)} {options} -o NEW.xlsx")


@job("regress --model logit --by", "groups", 2, 20)
def _(groups):
    options = "--y Bought --x Price --model logit --by Shop"
    return command(f"regress {sales_file(25 * groups)} {options} -o NEW.xlsx")


@job("regress --select on 500 rows", "terms", 3, 10)
def _(terms):
    x = rng.normal(size=(500, terms))
    y = x[:, ::3].sum(axis=1) + rng.normal(size=500)
    return lambda: sheetfit.regress(y, x, select="aic").to_json()


@job("regress --category on 2,000 rows", "categories", 3, 19)
def _(levels):
    frame = sales(2000).assign(Shop=np.arange(2000) % levels)
    return command(f"regress {saved(with_data(frame))} {LINE} --x Shop --category Shop -o NEW.xlsx")


@job("sheetfit.regress on a frame; residuals, predict, solve", *ROWS)
def _(rows):
    frame = sales(rows)

    def fit():
        found = sheetfit.regress(frame["Sales"], frame[["Price"]])
        return found.residuals, found.predict(frame["Price"].tolist()), found.solve(300)

    return fit


@cache
def reported(rows):
    book = sheetfit.open(sales_file(rows))
    book.regress("Sales", ["Price", "Region"], residuals=True, diagnostics=True, to=True)
    return saved(book)


job("check a report", *ROWS)(lambda rows: command(f"check {reported(rows)}"))
job("refresh a report", *ROWS)(lambda rows: command(f"refresh {reported(rows)} -o NEW.xlsx"))


@job("fill --set, which a report follows", *ROWS)
def _(rows):
    return command(f"fill {reported(rows)} --set Sheet1!E5 South --set Sheet1!B3 9 -o NEW.xlsx")


@cache
def wide(columns):
    values = rng.normal(50, 9, (200, columns)).round(2)
    return pd.DataFrame(values, columns=[f"Gene {number}" for number in range(columns)])


WIDE = ("columns", 3, 30)


@job("regress, each column on the first", *WIDE)
def _(columns):
    ys = " ".join(f"--y '{name}'" for name in wide(columns).columns[1:])
    return command(f"regress {saved(with_data(wide(columns)))} {ys} --x 'Gene 0' -o NEW.xlsx")


@job("regress --predict and --solve of ranges", "values", 3, 1_000)
def _(values):
    book = with_data(sales(50)[["Price", "Sales"]])
    book.fill({"E1": rng.uniform(5, 50, values), "G1": rng.uniform(250, 400, values)})
    ranges = f"--predict E1:E{values} --solve G1:G{values}"
    return command(f"regress {saved(book)} {LINE} {ranges} -o NEW.xlsx")


@job("Book.regress onto one workbook, then an edit", "reports", 1, 3)
def _(reports):
    def report():
        book = sheetfit.open(sales_file(30))
        for _ in range(reports):
            book.regress("Sheet1!D1:D31", "Sheet1!B1:B31", to=True)
        book["Sheet1!B5"] = 7
        book.to_bytes()

    return report


# Completing and filling


@job("open a CSV file of codes, addresses and times", *ROWS)
def _(rows):
    codes = [f"{number:x}" for number in rng.integers(1 << 60, size=rows)]
    streets = [f"{code[:7].title()} Road {number % 90}, Oslo" for number, code in enumerate(codes)]
    times = pd.date_range("2020-01-01", periods=rows, freq="61s")
    pd.DataFrame({"id": codes, "at": streets, "time": times}).to_csv(name := f"codes{rows}.csv")
    return partial(sheetfit.open, name)


@job("fill --data, wide", *WIDE)
def _(columns):
    template = with_data(wide(columns)[:20])
    template[f"A22:{column_letters(columns)}22"] = "=AVERAGE(A2:A21)"
    wide(columns).to_csv(name := f"wide{columns}.csv", index=False)
    return command(f"fill {saved(template)} --data {name} -o NEW/")


@job("complete, wide", "columns", 3, 19)
def _(columns):
    book = with_data(wide(columns))
    book["A203"] = ["Slope", "Intercept", "Correlation of Gene 1 and Gene 2"]
    return command(f"complete {saved(book)} --y 'Gene 1' --x 'Gene 2' -o NEW.xlsx")


def blanks(book, top):
    book[f"C{top}:F{top}"] = ["x·y", "x²", "ŷ", "Residual"]
    book[f"H{top}"] = ["Slope", "Intercept", "R²", "Σxy", "Mean price", "SSE", "Standard error"]


@job("complete", *ROWS)
def _(rows):
    blanks(book := with_data(sales(rows)[["Price", "Sales"]]), 1)
    book["A1:B1"] = ["Price (x)", "Sales (y)"]
    return command(f"complete {saved(book)} -o NEW.xlsx")


@job("complete, on one sheet", "exercises", 1, 5)
def _(exercises):
    book = sheetfit.open()
    for top in range(1, 20 * exercises, 20):
        book.fill({f"A{top}:B{top}": ["x", "y"], f"A{top + 1}": rng.uniform(1, 99, (12, 2))})
        blanks(book, top)
    return command(f"complete {saved(book)} -o NEW.xlsx")


@job("complete, a sheet each", "exercises", 1, 5)
def _(exercises):
    blanks(book := with_data(sales(12)[["Price", "Sales"]]), 1)
    for number in range(1, exercises):
        book.copy_sheet("Sheet1", f"Exercise {number}")
    return command(f"complete {saved(book)} -o NEW.xlsx")


@job("fill --data", *ROWS)
def _(rows):
    return command(f"fill {worked(20)} --data {data_file(rows)} -o NEW/")


@job("fill --data --collect", "files", 2, 40)
def _(files):
    names = " ".join(data_file(rng.integers(10, 60)) for _ in range(files))
    return command(f"fill {worked(20)} --data {names} --collect H1:H5 -o NEW/")


@job("fill --append as many again", *ROWS)
def _(rows):
    return command(f"fill {worked(rows)} --append {data_file(rows)} --allow-duplicates -o NEW.xlsx")


@job("Book.append, a row at a time", "calls", 3, 30)
def _(calls):
    def append():
        book = sheetfit.open(worked(30))
        for row in rng.uniform(1, 99, (calls, 2)).tolist():
            book.append([row])

    return append


@job("Book.replace_rows", *ROWS)
def _(rows):
    source, frame = worked(rows), sales(rows)[["Price", "Sales"]][: rows // 2]
    return lambda: sheetfit.open(source).replace_rows(frame)


@job("Book.write_table, set_format, set_width and save", *ROWS)
def _(rows):
    frame = sales(rows)

    def write():
        (book := sheetfit.open()).write_table("Data!A1", frame)
        book.set_format(f"Data!B2:D{rows + 1}", "#,##0.00")
        book.set_width("Data!A:J", 14)
        book.to_bytes()

    return write


@job("Book.to_frame", *ROWS)
def _(rows):
    source = sales_file(rows)
    return lambda: sheetfit.open(source).to_frame()


@job("Book.copy_sheet and rename_sheet", "sheets", 1, 10)
def _(sheets):
    def copy():
        book = sheetfit.open(worked(30))
        for number in range(sheets):
            book.copy_sheet("Sheet1", "Copy")
            book.rename_sheet("Copy", f"Week {number}")
        book.to_bytes()

    return copy


# What-if


def loan():
    """Thirty years of a loan, each of which needs the one before."""
    cells = {"A1": 0.04, "A2": 15_000, "B1": 250_000, "B2:B31": "=MAX(0,B1*(1+$A$1)-$A$2)"}
    return book_of(cells | {"C2:C31": "=IF(B2>0,B1*$A$1,0)", "A3": "=NPV(0.03,C2:C31)+B31"})


@job("Book.scenarios", "sets", 10, 10_000)
def _(sets):
    book, rates = loan(), rng.uniform(0.01, 0.08, sets)
    return lambda: book.scenarios({"A1": rates}, ["A3", "B31"])


@job("recalc a data table of 20 columns", "rows", 2, 200)
def _(rows):
    book = loan()
    book.fill({"E1": "=A3", "F1:Y1": np.linspace(9e3, 2e4, 20), "E2": np.linspace(0, 0.1, rows)})
    book[f"F2:Y{rows + 1}"] = "=TABLE(A2,A1)"
    return command(f"recalc {saved(book)} -o NEW.xlsx")


@job("recalc many small data tables", "tables", 1, 10)
def _(tables):
    book = loan()
    for top in range(1, 8 * tables, 8):
        book.fill({f"F{top}": "=A3", f"E{top + 1}": rng.uniform(0, 0.1, 5)})
        book[f"F{top + 1}:F{top + 5}"] = "=TABLE(,A1)"
    return command(f"recalc {saved(book)} -o NEW.xlsx")


@job("solve --goal over a chain", "rows", 30, 1_000)
def _(rows):
    book = book_of({"A1": 0.001, "B1": 1000, f"B2:B{rows}": f"=B1*(1+$A$1)-{1500 / rows}"})
    return command(f"solve {saved(book)} --goal B{rows}=0 --changing A1 -o NEW.xlsx")


@job("solve --report, transport from 10 plants", "shops", 2, 50)
def _(shops):
    costs, needs, last = rng.uniform(1, 9, (shops, 10)), rng.integers(5, 50, shops), shops + 2
    book = book_of({"M3": costs, "L3": needs, f"K3:K{last}": "=SUM(A3:J3)", "A1:J1": 5 * shops})
    book.fill({"A2:J2": f"=SUM(A3:A{last})", "L1": f"=SUMPRODUCT(A3:J{last},M3:V{last})"})
    limits = f"--subject-to A2:J2<=A1:J1 --subject-to K3:K{last}>=L3:L{last}"
    return command(
        f"solve {saved(book)} --min L1 --changing A3:J{last} {limits} --report -o NEW.xlsx"
    )


@job("solve, a knapsack", "items", 6, 50)
def _(items):
    book = book_of({"A1": rng.integers(5, 99, (items, 2))})
    book["D1:E1"] = f"=SUMPRODUCT(A1:A{items},$C$1:$C${items})"
    limits = f"--subject-to E1<={15 * items} --subject-to C1:C{items}=bin"
    return command(f"solve {saved(book)} --max D1 --changing C1:C{items} {limits} -o NEW.xlsx")


@job("solve, a sum of squares", *ROWS)
def _(rows):
    book = with_data(sales(rows)[["Dose", "Response"]])
    book.fill({"E1": [50, 1], f"C2:C{rows + 1}": "=(B2-$E$1/(1+A2/$E$2))^2", "E3": "=SUM(C:C)"})
    return command(f"solve {saved(book)} --min E3 --changing E1:E2 -o NEW.xlsx")


@job("solve, a portfolio", "assets", 3, 8)
def _(assets):
    returns, weights = rng.normal(0.01, 0.05, (250, assets)), f"A2:A{assets + 1}"
    matrix = f"D2:{column_letters(assets + 3)}{assets + 1}"
    book = book_of({weights: 1 / assets, "D2": np.cov(returns.T), "A1": f"=SUM({weights})"})
    book["B1"] = f"=SQRT(SUMPRODUCT({weights},MMULT({matrix},{weights})))"
    limits = "--subject-to A1=1"
    return command(f"solve {saved(book)} --min B1 --changing {weights} {limits} -o NEW.xlsx")


# Teaching

job("handout", *ROWS)(lambda rows: command(f"handout {worked(rows)} -o NEW.xlsx"))


def roster(students):
    Path(name := f"roster{students}.csv").write_text("".join(f"S {n}\n" for n in range(students)))
    return name


@job("handout --roster", "students", 2, 30)
def _(students):
    return command(f"handout {worked(30)} --roster {roster(students)} -o NEW/")


@job("grade --handout, each with own data", "students", 2, 30)
def _(students):
    command(f"handout {worked(30)} --roster {roster(students)} -o given{students}/")()
    (folder := Path(f"done{students}")).mkdir()
    for given in Path(f"given{students}").glob("*.xlsx"):
        (book := sheetfit.open(given)).complete(y="Sales", x="Price")
        book.save(folder / given.name)
    return command(f"grade {worked(30)} {folder} --handout given{students} -o NEW/")


@job("grade 4 submissions", "rows", 30, 2_000)
def _(rows):
    names = []
    for slip in ("=B2-C2", "=C2-B2", "=B2-$H$2-$H$1*A2", "=ROUND(B2-C2,1)"):
        (book := sheetfit.open(worked(rows)))[f"D2:D{rows + 1}"] = slip
        names.append(saved(book))
    return command(f"grade {worked(rows)} {' '.join(names)} -o NEW/")


@cache
def long_key(answers):
    """A key whose answers all differ, each with a label and a question."""
    book, functions = with_data(sales(40)[["Price", "Sales"]]), ("AVERAGE", "STDEV.S", "MAX")
    for row in range(1, answers + 1):
        book[f"D{row}"] = f"Question {row}: what is this figure?"
        book[f"E{row}"] = f"={functions[row % 3]}(A2:A41)*{row + 1}+B{2 + row % 40}"
    return saved(book)


job("handout of a long key", "answers", 5, 50)(lambda n: command(f"handout {long_key(n)} -o NEW/"))


@job("grade 4 submissions, with a tenth wrong", "answers", 5, 30)
def _(answers):
    names = []
    for student in range(1, 5):
        book = sheetfit.open(long_key(answers))
        book.fill({f"E{row}": f"=SUM(B2:B41)/{row}" for row in range(student, answers, 10)})
        names.append(saved(book))
    return command(f"grade {long_key(answers)} {' '.join(names)} -o NEW/")


@cache
def handed_in(students):
    if not os.path.exists("key.xlsx"):
        Path("key.xlsx").write_bytes(workbook(EXERCISES["line"][0])[0])
    grading.hand_in("line", Path(f"class{students}"), students)
    return f"grade key.xlsx class{students}"


CLASS = ("students", 10, 100)
job("grade", *CLASS)(lambda students: command(f"{handed_in(students)} -o NEW/"))


@cache
def marked(students):
    command(f"{handed_in(students)} -o marks{students}/")()
    return f"marks{students}"


@job("grade --add one", *CLASS)
def _(students):
    folder, late = marked(students), saved(sheetfit.open("key.xlsx"))
    return command(f"grade key.xlsx {late} --add -o {folder}")


def pages(client, addresses):
    for address in addresses:
        assert client.get(address).status_code == 200, address


@job("app: a class's nine pages, from its start", *CLASS)
def _(students):
    folder = marked(students)
    result = sheetfit.MarkedClass(folder).grades.submissions[-1]
    query = urlencode({"file": result.file, "item": result.items[0].key})
    names = ["", "key", "review", "written", "similar", "downloads"]
    names += [f"{name}?{query}" for name in ("student", "item", "answer")]
    addresses = [f"/classes/{folder}/{name}" for name in names]
    return lambda: pages(create_app(Path.cwd(), "en", print).test_client(), addresses)


@job("app: upload, regress, check and download", *ROWS)
def _(rows):
    source = Path(sales_file(rows))

    def analyse():
        client = create_app(Path.cwd(), "en", print).test_client()
        upload = {"files": (io.BytesIO(source.read_bytes()), source.name)}
        form = client.post("/workbooks/", data=upload).location
        query, check = "?run=1&y=Sales&x=Price", form.replace("regress", "check")
        pages(client, [form, form + query, check, f"{form}/workbook{query}"])

    return analyse


def seconds(call):
    gc.collect()
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def row(name, shows_profile):
    prepare, unit, sizes = JOBS[name]
    calls = [prepare(size) for size in sizes]
    calls[0]()  # for the imports
    times = list(map(seconds, calls))
    cells = [f"{size:,}: {1000 * taken:,.0f} ms" for size, taken in zip(sizes, times)]
    print(f"| {name} | {unit} | {' | '.join(cells)} | {times[2] / times[1]:.1f} |", flush=True)
    if shows_profile:
        (profile := cProfile.Profile()).runcall(calls[-1])
        pstats.Stats(profile).sort_stats("cumulative").print_stats("sheetfit", 50)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("words", nargs="*", metavar="WORD", default=[""])
    parser.add_argument("--profile", action="store_true")
    given = parser.parse_args()
    print("| Job | Size in | Small | Usual | Ten times | Growth |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name in JOBS:
            if any(word in name for word in given.words):
                row(name, given.profile)


if __name__ == "__main__":
    main()
