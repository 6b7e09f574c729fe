"""Time opening CSV files beside pandas: `python -m tests.benchmarks.csv_reading [ROWS]`."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import sheetfit
from tests.benchmarks.calls import side_by_side


def tables(rng, rows):
    amounts, counts = rng.normal(100, 30, rows).round(2), rng.integers(0, 999, rows)
    days = pd.date_range("2000-01-01", periods=rows, freq="h").strftime("%Y-%m-%d")
    regions = rng.choice(["North", "South east", "West"], rows)
    cities = rng.choice(["Oslo, Norway", "Taipei", "Bergen"], rows)
    return {
        "rounded numbers": pd.DataFrame(rng.normal(100, 30, (rows, 5)).round(3)).add_prefix("x"),
        "17-digit numbers": pd.DataFrame(rng.normal(100, 30, (rows, 3))).add_prefix("x"),
        "dates and text": pd.DataFrame({"day": days, "region": regions, "n": counts, "x": amounts}),
        "quoted text": pd.DataFrame({"city": cities, "n": counts, "x": amounts}),
    }


def main(rows=200_000):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.csv")
        for label, table in tables(np.random.default_rng(1), rows).items():
            table.to_csv(path, index=False)
            last = table.shape[1]
            assert sheetfit.open(path)[f"{'ABCDE'[last - 1]}{rows + 1}"] == table.iloc[-1, -1]
            readers = partial(sheetfit.open, path), partial(pd.read_csv, path)
            side_by_side(f"{rows:,} rows of {label}; pandas", *readers, 5)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
