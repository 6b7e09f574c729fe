"""Time your own workbooks beside the Rust engines, from file to file in one running process.

    python -m tests.benchmarks.real FOLDER [--runs 3]

The speed-up is the faster peer's processor time over ours. sheetfit remembers formulas that it has
read, so a workbook's first run is given beside its best. Answers are not checked: `sheetfit check`
does that.
"""

import argparse
import math
import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

import sheetfit
from tests.benchmarks.race import PEERS


def recalculate(source, target):
    book = sheetfit.open(source)
    book.recalc()
    book.save(target)


def run_peer(program, source, target):
    exec(program, {"source": source, "target": target})


def seconds(engine, source, runs):
    """The time of each run, or infinity if the engine fails."""
    times = []
    with tempfile.TemporaryDirectory() as folder:
        for run in range(runs):
            start = time.process_time()
            try:
                engine(str(source), f"{folder}/{run}.xlsx")
            except KeyboardInterrupt:
                raise
            except BaseException:  # as a Rust panic is
                return [math.inf]
            times.append(time.process_time() - start)
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    given = parser.parse_args()
    peers = [partial(run_peer, compile(text, name, "exec")) for name, text in PEERS.items()]
    sheetfit.evaluate("T.DIST.2T(1,5)")  # so that no workbook pays for importing SciPy
    first, best = [], []
    for source in sorted(given.folder.glob("*.xlsx")):
        theirs = [seconds(peer, source, given.runs) for peer in peers]
        if min(map(min, theirs)) < math.inf:
            ours = seconds(recalculate, source, given.runs)
            first.append(min(times[0] for times in theirs) / min(ours[0], 1e6))
            best.append(min(map(min, theirs)) / min(*ours, 1e6))
    print(f"| Of {len(best)} workbooks | Geometric mean | Worst |\n|---|---|---|")
    for name, ratios in (("First run", first), ("Best run", best)):
        print(f"| {name} | {statistics.geometric_mean(ratios):.2f} | {min(ratios):.2f} |")


if __name__ == "__main__":
    main()
