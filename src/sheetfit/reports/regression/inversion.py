"""The x at which a fit reaches a reading, with its interval by the delta method, as numbers."""

from collections.abc import Callable, Sequence
from math import log, sqrt
from statistics import fmean
from typing import NamedTuple

import numpy as np

from sheetfit.errors import SheetfitError
from sheetfit.reports.regression.points import PointReader
from sheetfit.stats.estimates import PredictionTable
from sheetfit.values import Floats

STRETCHES = 128  # into which the data's range is cut, to find where a curve crosses a reading
STEP = 1e-5  # of that range, for a slope by central differences: good to about ten digits
_ZOOMS = 7  # each narrows a crossing to one of the stretches, which then leaves 15 digits


class Solution(NamedTuple):
    """The x that gives a reading, or the mean of a sample's readings."""

    estimate: float
    interval: tuple[float, float]
    is_extrapolation: bool


def check_solvable(reader: PointReader, readings: Sequence[float]) -> None:
    """Refuse to solve unless there is one numeric x, and the model can reach the readings."""
    if len(reader.predictors) > 1 or reader.predictors[0].categories:
        names = ", ".join(x.label for x in reader.predictors)
        raise SheetfitError("reports.needs_one_x", name="solve", setting="", x=names)
    if reader.trendline.logs_y and (lowest := min(readings, default=1)) <= 0:
        raise SheetfitError("reports.never_reaches", model=reader.trendline.name, y=lowest)


class Inverse(NamedTuple):
    """The inverse of a fit. Only a straight line is inverted beyond the data's range."""

    reader: PointReader
    table: Callable[[Floats], PredictionTable]  # at values of x, on the scale of the fit
    is_straight: bool  # once x and y are on the scale of the fit

    def solve(self, readings: Sequence[float], replicates: int) -> Solution:
        """The solution for one sample, where each reading is the mean of some `replicates`."""
        check_solvable(self.reader, [mean := fmean(readings)])
        [x], trendline = self.reader.predictors, self.reader.trendline
        ends = np.array([x.lowest, x.highest])
        target = log(mean) if trendline.logs_y else mean
        is_logged = self.is_straight and trendline.logs_x
        back = np.exp if is_logged else np.positive
        if self.is_straight:
            heights, ends = self.table(ends).estimate, np.log(ends) if is_logged else ends
            slope = (heights[1] - heights[0]) / (ends[1] - ends[0])
            root = ends[0] + (target - heights[0]) / slope
        else:
            root, step = self._crossing(target, ends, mean), STEP * (ends[1] - ends[0])
            below, above = self.table(np.array([root - step, root + step])).estimate
            slope = (above - below) / (2 * step)
        at = self.table(back(np.array([root])))
        single, of_mean = (float(end[0] - at.estimate[0]) ** 2 for end in (at.upper, at.mean_upper))
        margin = sqrt(of_mean + (single - of_mean) / (replicates * len(readings))) / abs(slope)
        estimate, lower, upper = back([root, root - margin, root + margin]).tolist()
        return Solution(estimate, (lower, upper), not x.lowest <= estimate <= x.highest)

    def _crossing(self, target: float, ends: Floats, reading: float) -> float:
        """The one x between the ends at which the fit has that height."""
        [x] = self.reader.predictors
        for zoom in range(_ZOOMS):
            grid = np.linspace(ends[0], ends[1], STRETCHES + 1)
            is_above = self.table(grid).estimate >= target
            crossings = np.flatnonzero(is_above[1:] != is_above[:-1])
            if not zoom and len(crossings) != 1:
                code = "terms.reached_twice" if len(crossings) else "terms.not_reached"
                raise SheetfitError(code, y=reading, x=x.label, low=x.lowest, high=x.highest)
            if len(crossings):
                ends = grid[crossings[0] :][:2]
        return float(ends.mean())
