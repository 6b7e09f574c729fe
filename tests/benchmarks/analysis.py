"""Time each analysis tool as a whole process from file to file: by the command, and from Python.

    python -m tests.benchmarks.analysis [TOOL ...] [--rows 100000] [--untidy] [--values]

Each figure is wall-clock seconds, with processor seconds in brackets.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import sheetfit
from sheetfit.cli.wording import flag

ONE, TWO, THREE = ["a"], ["a", "b"], ["a", "b", "c"]
CASES = {
    "descriptive": (THREE, {"confidence": 0.95, "largest": 2, "smallest": 2}),
    "correlation": (THREE, {}),
    "covariance": (THREE, {}),
    "histogram": (ONE, {"cumulative": True, "pareto": True, "chart": True}),
    "t-test-paired": (TWO, {}),
    "t-test-equal": (TWO, {}),
    "t-test-unequal": (TWO, {}),
    "z-test": (TWO, {"variances": "100,100"}),
    "f-test": (TWO, {}),
    "anova": (THREE, {}),
    "anova-two-factor": (THREE, {}),
    "anova-two-factor replicated": (THREE, {"rows_per_sample": 1000}),
    "moving-average": (ONE, {"interval": 12, "standard_errors": True, "chart": True}),
    "exponential-smoothing": (ONE, {"standard_errors": True, "chart": True}),
    "rank-percentile": (ONE, {}),
}


def write_data(path, rows, untidy):
    """Three columns with many ties. If untidy, a tenth of the numbers are stored as text."""
    random = np.random.default_rng(1)
    cells = random.normal(50, 10, (rows, len(THREE))).round(2).astype(object)
    as_text = random.random(cells.shape) < 0.1 * untidy
    cells[as_text] = cells[as_text].astype(str).tolist()
    book = sheetfit.open()
    book.fill({"A1": [THREE], "A2": cells})
    book.save(path)


def by_command(tool, source, target, inputs, options):
    flags = [flag(name) + ("" if value is True else f"={value}") for name, value in options.items()]
    flags += [f"--input={name}" for name in inputs]
    return [sys.executable, "-m", "sheetfit", "analyze", tool, source, *flags, "-o", target]


def from_python(tool, source, target, inputs, options):
    script = (
        f"import sheetfit; book = sheetfit.open({source!r});"
        f"book.analyze({tool!r}, {inputs!r}, to=True, **{options!r}); book.save({target!r})"
    )
    return [sys.executable, "-c", script]


def timed(command):
    start, before = time.perf_counter(), os.times()
    subprocess.run(command, check=True, capture_output=True)
    seconds, after = time.perf_counter() - start, os.times()
    busy = after.children_user + after.children_system
    return f"{seconds:.2f} ({busy - before.children_user - before.children_system:.2f})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", nargs="*")
    parser.add_argument("--rows", type=int, default=100_000, help="a multiple of 1000")
    parser.add_argument("--untidy", action="store_true")
    parser.add_argument("--values", action="store_true")
    asked = parser.parse_args()
    constants = {"values": True} if asked.values else {}
    print("| Tool | Command | Python |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        source, target = (str(Path(folder, name)) for name in ("data.xlsx", "report.xlsx"))
        write_data(source, asked.rows, asked.untidy)
        for case, (inputs, options) in CASES.items():
            if (tool := case.split()[0]) in (asked.tools or [tool]):
                job = (tool, source, target, inputs, options | constants)
                print(f"| {case} | {timed(by_command(*job))} | {timed(from_python(*job))} |")


if __name__ == "__main__":
    main()
