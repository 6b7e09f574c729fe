"""Summaries: the output of the ToolPak's tools other than Regression, and matching it to data."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sheetfit.formula.address import Address
from sheetfit.stats.tolerances import RECALCULATED, is_close
from sheetfit.values import Boxed, Floats, is_number


class KeyFigure(NamedTuple):
    """One number of a piece of output, which changes when its tool is run on other data."""

    cell: Address
    value: float


@dataclass
class Summary(ABC):
    """The figures that a tool has printed of some columns."""

    tool: str  # as JSON names it, and the name of its template in toolpak.toml
    address: Address
    key_figure: KeyFigure

    @abstractmethod
    def matches(self, columns: Boxed) -> bool:
        """True if these columns, side by side, give its figures."""


@dataclass
class SampleSummary(Summary):
    """One sample of descriptive statistics, a two-sample test or an analysis of variance."""

    count: int
    mean: float
    variance: float | None  # None in a z-test, whose variance is given and not measured

    def matches(self, columns: Boxed) -> bool:
        values = columns[is_number(columns)]
        if len(values) != self.count:
            return False
        if self.variance and not is_close(values.var(ddof=1), self.variance, RECALCULATED):
            return False
        return bool(abs(values.mean() - self.mean) <= RECALCULATED * np.abs(values).max())


@dataclass
class PairwiseMatrix(Summary):
    """The output of Correlation, or of Covariance, whose diagonal has formulas on the inputs."""

    triangle: Floats  # the pasted part; the rest is NaN
    names: tuple[str, ...] = ()

    @np.errstate(all="ignore")
    def matches(self, columns: Boxed) -> bool:
        values = columns[is_number(columns).all(axis=1)]
        if len(values) <= 1:
            return False
        spreads = np.outer(values.std(axis=0), values.std(axis=0))
        unit = spreads if self.tool == "correlation" else 1
        found = np.cov(values, rowvar=False, ddof=0) / unit
        is_near = np.abs(found - self.triangle) <= RECALCULATED * spreads / unit
        return bool(is_near[is_number(self.triangle)].all())


@dataclass
class FrequencyTable(Summary):
    """The output of Histogram. Its last count is of the values above the last bin."""

    bins: Floats
    counts: Floats

    def matches(self, columns: Boxed) -> bool:
        places = np.searchsorted(self.bins, columns[is_number(columns)])
        return np.array_equal(np.bincount(places, minlength=len(self.counts)), self.counts)
