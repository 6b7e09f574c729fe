"""Time sheetfit beside the Rust engines, as whole processes from file to file.

    python -m tests.benchmarks.race [NAME ...] [--scale 1] [--seed 1] [--runs 3] [--keep FOLDER]

It needs the `benchmark` extra and GNU time. A wrong answer does not count.
"""

import argparse
import math
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from python_calamine import CalamineWorkbook

from sheetfit.formula.address import Area
from tests.benchmarks.workloads import WORKLOADS, write

FORMUALIZER = """
import formualizer, pathlib
try:
    formualizer.recalculate_xlsx_file(source, output=target)
except (OSError, RuntimeError):  # its quickest way refuses some workbooks
    book = formualizer.load_workbook(source)
    book.evaluate_all()
    pathlib.Path(target).write_bytes(book.to_xlsx_bytes())
"""
IRONCALC = """
import ironcalc
book = ironcalc.load_from_xlsx(source, "en", "UTC", "en")
book.evaluate()
book.save_to_xlsx(target)
"""
PEERS = {"formualizer": FORMUALIZER, "IronCalc": IRONCALC}
LIMIT = 60  # seconds


def command(engine, source, target):
    if engine == "sheetfit":
        return [Path(sys.executable).with_name("sheetfit"), "recalc", source, "-o", target]
    program = f"import sys; source, target = sys.argv[1:]{PEERS[engine]}"
    return [sys.executable, "-c", program, source, target]


def is_right(path, expected):
    sheet = CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False)
    rows = sheet.to_python(skip_empty_area=False)
    cells = {Area.parse(cell): value for cell, value in expected.items()}
    found = [(rows[cell.top - 1][cell.left - 1], value) for cell, value in cells.items()]
    return all(type(got) in (int, float) and math.isclose(got, want) for got, want in found)


def run(engine, source, expected):
    """Seconds and peak megabytes, or the reason why there are none."""
    target = source.with_name("result.xlsx")
    target.unlink(missing_ok=True)
    measured = ["/usr/bin/time", "-f", "%M", "timeout", str(LIMIT)]
    start = time.perf_counter()
    done = subprocess.run(measured + command(engine, source, target), capture_output=True)
    seconds = time.perf_counter() - start
    if done.returncode:
        return f"over {LIMIT} s" if seconds > LIMIT else "fails"
    return (seconds, int(done.stderr.split()[-1]) / 1024) if is_right(target, expected) else "wrong"


def race(source, expected, runs):
    """One row of the table. The engines take turns, so that a noisy machine hits them alike."""
    outcomes = {engine: [] for engine in ("sheetfit", *PEERS)}
    for _ in range(runs):
        for engine, earlier in outcomes.items():
            if not any(isinstance(outcome, str) for outcome in earlier):
                earlier.append(run(engine, source, expected))
    times, cells = {}, []
    for engine, results in outcomes.items():
        if isinstance(results[-1], str):
            cells.append(results[-1])
        else:
            times[engine] = statistics.median(seconds for seconds, _ in results)
            cells.append(f"{times[engine]:.2f} s, {max(mb for _, mb in results):.0f} MB")
    ours = times.pop("sheetfit", math.inf)
    return [*cells, f"{min(times.values()) / ours:.1f}" if times else "-"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", default=list(WORKLOADS))
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="a folder to leave the workbooks in")
    given = parser.parse_args()
    print("| Workload | sheetfit |", " | ".join(PEERS), "| Speed-up |\n" + "|---" * 5 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in given.names:
            job = WORKLOADS[name](np.random.default_rng(given.seed), given.scale)
            write(job, source := Path(given.keep or scratch, f"{name}.xlsx"))
            row = race(source, job.expected, given.runs)
            print(f"| {name} |", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
