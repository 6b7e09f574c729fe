"""Groups, weights and small fits beside statsmodels: `python -m tests.benchmarks.linear_models`.

Each side makes its fit and reads the coefficients with their standard errors. Times are the least
processor time of several runs.
"""

import time

import numpy as np
import pandas as pd
import statsmodels.api as sm

import sheetfit

RANDOM = np.random.default_rng(0)


def seconds(work, runs, calls):
    """The least time of one call, over some runs of several calls each."""
    times = []
    for _ in range(runs + 1):
        start = time.process_time()
        for _ in range(calls):
            work()
        times.append((time.process_time() - start) / calls)
    return min(times)


def sample(rows, predictors):
    x = RANDOM.normal(size=(rows, predictors))
    return x @ RANDOM.normal(size=predictors) + RANDOM.normal(size=rows), x


def groups():
    y, x = sample(100_000, 2)
    names = np.repeat([f"Store {number}" for number in range(1000)], 100)
    frame = pd.DataFrame({"y": y, "a": x[:, 0], "b": x[:, 1], "store": names})

    def ours():
        return sheetfit.regress(frame.y, frame[["a", "b"]], by=frame.store).to_frame()

    def theirs():
        fits = (
            sm.OLS(rows.y, sm.add_constant(rows[["a", "b"]])).fit()
            for _, rows in frame.groupby("store")
        )
        return [(fit.params, fit.bse, fit.pvalues, fit.rsquared) for fit in fits]

    return ours, theirs, 2, 1


def weighted():
    (y, x), weights = sample(100_000, 10), RANDOM.uniform(0.5, 2, 100_000)

    def theirs():
        fit = sm.WLS(y, sm.add_constant(x), weights).fit()
        return fit.params, fit.bse, fit.pvalues

    return lambda: sheetfit.regress(y, x, weights=weights).coefficients, theirs, 5, 1


def small_fit():
    y, x = sample(30, 1)

    def theirs():
        fit = sm.OLS(y, sm.add_constant(x)).fit()
        return fit.params, fit.bse, fit.pvalues, fit.conf_int()

    return lambda: sheetfit.regress(y, x).coefficients, theirs, 5, 100


def prediction():
    y, x = sample(30, 1)
    fit, other = sheetfit.regress(y, x), sm.OLS(y, sm.add_constant(x)).fit()

    def theirs():
        predicted = other.get_prediction([[1, 0.5]])
        return predicted.conf_int(), predicted.conf_int(obs=True)

    return lambda: fit.predict(0.5), theirs, 5, 100


CASES = {
    "1,000 groups of 100 rows": groups,
    "Weighted, 100,000 x 10": weighted,
    "One fit of 30 points": small_fit,
    "One prediction, with intervals": prediction,
}

if __name__ == "__main__":
    print(f"{'':32}{'sheetfit':>12}{'statsmodels':>14}{'ratio':>8}")
    for name, case in CASES.items():
        *sides, runs, calls = case()
        ours, theirs = (1000 * seconds(side, runs, calls) for side in sides)
        print(f"{name:32}{ours:9.3f} ms{theirs:11.3f} ms{theirs / ours:8.1f}")
