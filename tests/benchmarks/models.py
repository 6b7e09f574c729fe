"""Time subset selection and logit beside statsmodels, from arrays to estimates.

python -m tests.benchmarks.models

The statsmodels loop is timed on every 64th subset, since all of them take minutes.
"""

import time
from itertools import combinations

import numpy as np
import statsmodels.api as sm

import sheetfit

SAMPLED = 64


def timed(work, runs):
    """The least time of some runs, and the result."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def subsets(rng, points=10_000, terms=15):
    x = rng.normal(size=(points, terms))
    y = x[:, :5].sum(axis=1) + rng.normal(size=points)
    every = [list(one) for size in range(terms + 1) for one in combinations(range(terms), size)]

    def bic(columns):
        return sm.OLS(y, np.column_stack([np.ones(points), x[:, columns]])).fit().bic

    theirs, _ = timed(lambda: [bic(columns) for columns in every[::SAMPLED]], 1)
    ours, best = timed(lambda: sheetfit.regress(y, x, select="bic").subsets[0], 3)
    assert np.isclose(best.bic, bic(list(range(5))), rtol=1e-10)
    return ours, theirs * SAMPLED


def logit(rng, points=100_000, terms=10):
    x = rng.normal(size=(points, terms))
    y = 1.0 * (rng.random(points) < 1 / (1 + np.exp(-x @ np.linspace(-1, 1, terms))))
    theirs, expected = timed(lambda: sm.Logit(y, sm.add_constant(x)).fit(disp=0).bse, 7)
    ours, found = timed(lambda: sheetfit.regress(y, x, model="logit").coefficients, 7)
    assert np.allclose([row.standard_error for row in found], expected, rtol=1e-6)
    return ours, theirs


def main():
    print("| Job | sheetfit | statsmodels | Speed-up |\n" + "|---" * 4 + "|")
    jobs = {"All subsets of 15 terms, 10,000 rows": subsets, "Logit, 100,000 x 10": logit}
    for name, job in jobs.items():
        ours, theirs = job(np.random.default_rng(1))
        print(f"| {name} | {ours:.3f} s | {theirs:.3f} s | {theirs / ours:.1f} |", flush=True)


if __name__ == "__main__":
    main()
