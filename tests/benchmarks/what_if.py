"""Time edits, scenarios, a data table and a large linear model.

python -m tests.benchmarks.what_if
"""

import math
import tempfile
import time
import tracemalloc
from itertools import pairwise

import formualizer
import ironcalc
import numpy as np

import sheetfit

SIDE, LOOPED = 100, 300
GROWTH, DISCOUNT = np.linspace(0.01, 0.11, SIDE), np.linspace(0.05, 0.15, SIDE)


def forecast():
    """371 formulas that lead from a growth rate and a discount rate to a net present value."""
    cells = {"A1": 0.05, "A2": 0.1, "B3": 1000, "A45": "=NPV(A2,C39:L39)"}
    for before, year in pairwise("BCDEFGHIJKL"):
        cells[f"{year}3"] = f"={before}3*(1+$A$1)"
        for row in range(4, 40):
            above = f"{year}{row - 1}"
            cells[f"{year}{row}"] = (
                f"={above}*0.9{row}+{year}3/{row}",
                f"=MAX({above}-{row},0)",
                f"=IF({above}>100,{above}*1.0{row},{above})",
            )[row % 3]
    (book := sheetfit.open()).fill(cells)
    return book


def looped(step):
    """The seconds that the whole table would take, from its first cells, and the last result."""
    pairs = [(growth, discount) for discount in DISCOUNT.tolist() for growth in GROWTH.tolist()]
    start = time.process_time()
    results = [step(*pair) for pair in pairs[:LOOPED]]
    return (time.process_time() - start) * SIDE**2 / LOOPED, float(results[-1])


def forecasts():
    with tempfile.TemporaryDirectory() as folder:
        forecast().save(path := f"{folder}/model.xlsx")
        book, form = sheetfit.open(path), formualizer.load_workbook(path)
        iron = ironcalc.load_from_xlsx(path, "en", "UTC", "en")

    def with_ironcalc(growth, discount):
        iron.set_user_input(0, 1, 1, str(growth))
        iron.set_user_input(0, 2, 1, str(discount))
        iron.evaluate()
        return iron.get_formatted_cell_value(0, 45, 1)

    def with_formualizer(growth, discount):
        form.set_value("Sheet1", 1, 1, growth)
        form.set_value("Sheet1", 2, 1, discount)
        return form.evaluate_cell("Sheet1", 45, 1)

    def with_sheetfit(growth, discount):
        book["A1"], book["A2"] = growth, discount
        return book["A45"]

    peers = {"IronCalc": looped(with_ironcalc), "formualizer": looped(with_formualizer)}
    (peer, wanted), (edits, got) = min(peers.values()), looped(with_sheetfit)
    assert math.isclose(got, wanted, rel_tol=1e-9)
    ratios = ", ".join(
        f"{seconds / edits:.2f} times {name}" for name, (seconds, _) in peers.items()
    )
    print(f"An edit and a read: {1000 * edits / SIDE**2:.1f} ms, {ratios}")

    start = time.process_time()
    pairs = {"A1": np.tile(GROWTH, SIDE), "A2": DISCOUNT.repeat(SIDE)}
    results = book.scenarios(pairs, ["A45"])["A45"]
    ours = time.process_time() - start
    assert math.isclose(results[LOOPED - 1], wanted, rel_tol=1e-9)
    print(f"{SIDE**2:,} scenarios: {ours:.3f} s, {peer / ours:.1f} times the faster loop")

    book.fill({"A50": "=A45", "B50:CW50": GROWTH, "A51": DISCOUNT, "B51:CW150": "=TABLE(A1,A2)"})
    times = []
    for first_year in (1003, 1002, 1001, 999, 1000):
        book["B3"] = first_year
        start = time.process_time()
        book["B51"]
        times.append(time.process_time() - start)
    ours = np.median(times)
    assert math.isclose(book["CW53"], wanted, rel_tol=1e-9)
    print(f"100 x 100 table: {ours:.3f} s, the faster loop {peer:.2f} s, {peer / ours:.1f} times")


def linear_model(count):
    """Read the coefficients of an objective, and of one constraint for each variable."""
    book = sheetfit.open()
    book.fill({f"A1:A{count}": 0, f"B1:B{count}": "=ROW()", f"C1:C{count}": "=A1+2*A2"})
    book["D1"] = f"=SUMPRODUCT(A1:A{count},B1:B{count})"
    workbook = book.document.workbook
    cells = [f"A1:A{count}", f"C1:C{count}", "D1"]
    inputs, *outputs = (workbook.names.locate(text, workbook.sheets[0]) for text in cells)
    tracemalloc.start()
    start = time.process_time()
    _, _, found = workbook.scenarios([inputs], outputs).vary_each(np.zeros(count), np.ones(count))
    seconds, peak = time.process_time() - start, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(f"{count:,} variables: {len(found):,} nonzeros in {seconds:.1f} s and {peak >> 20} MB")


if __name__ == "__main__":
    forecasts()
    linear_model(1_000)
    linear_model(5_000)
