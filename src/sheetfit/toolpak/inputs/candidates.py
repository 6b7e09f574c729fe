"""The columns in a workbook that may be inputs. The ToolPak takes only unbroken numbers."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from sheetfit.data.detection.labels import cell_label, normalise_label
from sheetfit.data.detection.numeric_runs import FEWEST_POINTS, numeric_runs
from sheetfit.data.vectors import Vector
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import NO_ADDRESSES, AddressSet
from sheetfit.values import Floats, Ints, is_blank

# These limits keep the search quick in a workbook with very many columns.
_MOST_IN_A_COLUMN = 8  # of spans with one spread; a series of years has it everywhere
_MOST_SPANS = 300
_MOST_NAMESAKES = 16  # of ways to choose among columns with the same headers

_SAME_SPREAD = 1e-8  # loose, since each match is tested again
_RUNNING_SUM_ERROR = 1e-13  # of the whole sum


class RowSpan(NamedTuple):
    """Some adjacent rows of a sheet."""

    sheet: Sheet
    first: int
    last: int

    @classmethod
    def of(cls, line: Vector) -> "RowSpan":
        return cls(line.sheet, line.first, line.last)

    @property
    def length(self) -> int:
        return self.last - self.first + 1


class CandidateColumn(NamedTuple):
    """The part of a run of numbers that lies in a span of rows."""

    line: Vector
    values: Floats
    name: str  # normalised; the run's header, or its first number if that served as one
    is_whole_run: bool


class Candidates:
    """Every run of numbers in a workbook, which it calculates."""

    def __init__(self, workbook: Workbook) -> None:
        workbook.calculate()
        self.workbook = workbook
        self._runs = {sheet: numeric_runs(sheet) for sheet in workbook.sheets}

    def runs(self, home: str, shortest: int = FEWEST_POINTS) -> Iterator[Vector]:
        """The runs at least this long: on the sheet `home`, and then on the nearest sheets."""
        index = self.workbook.sheet(home).index
        for sheet in sorted(self._runs, key=lambda sheet: (abs(sheet.index - index), -sheet.index)):
            yield from (run for run in self._runs[sheet] if run.length >= shortest)

    def with_spread(
        self, home: str, points: int, squares: float, centred: bool = True
    ) -> list[Vector]:
        """The parts of runs where this many numbers have this sum of squares."""
        found = []
        for run in self.runs(home, points):
            starts = _starts_with_spread(run.read(), points, squares, centred)
            firsts = (starts[:_MOST_IN_A_COLUMN] + run.first).tolist()
            found += [run.between(first, first + points - 1) for first in firsts]
        return found[:_MOST_SPANS]

    def spans(self, home: str, points: int) -> list[RowSpan]:
        """The rows of runs of about this length, and then the starts and ends of longer runs."""
        whole, parts = [], []
        for sheet, _, _, first, last in self.runs(home, points - 1):
            if last - first <= points:
                whole.append(RowSpan(sheet, first, last))
            if last - first >= points:  # the first number may have been taken for a label
                starts = (first, first + 1, last - points + 1)
                parts += [RowSpan(sheet, start, start + points - 1) for start in starts]
        return list(dict.fromkeys(whole + parts))[:_MOST_SPANS]

    def columns(self, span: RowSpan, excluded: AddressSet = NO_ADDRESSES) -> list[CandidateColumn]:
        """The columns that have numbers in all these rows."""
        sheet, first, last = span
        found = []
        for run in self._runs[sheet]:
            if first < run.first or run.last < last:
                continue
            line = run.between(first, last)
            if excluded.overlaps(line.address):
                continue
            header = sheet.values.get(run.first - 1, line.place)
            if first == run.first + 1 and is_blank(np.array(header)):
                header = sheet.values.get(run.first, line.place)
            name = normalise_label(cell_label(self.workbook, header))
            found.append(CandidateColumn(line, line.read(), name, line == run))
        return found

    @cached_property
    def correlations(self) -> list[tuple[list[CandidateColumn], Floats]]:
        """Each set of columns that start and end together, with its correlation matrix."""
        counts = Counter(RowSpan.of(run) for runs in self._runs.values() for run in runs)
        spans = [span for span, count in counts.most_common(_MOST_SPANS) if count > 1]
        tables = map(self.columns, spans)
        return [(table, np.asarray(np.corrcoef(values_of(table).T))) for table in tables]


def column_sets(
    names: Sequence[str], columns: list[CandidateColumn]
) -> Iterator[tuple[CandidateColumn, ...]]:
    """Choices of a column for each name: those so named, and then any that stand side by side."""
    named = ([c for c in columns if c.name == name] for name in map(normalise_label, names))
    yield from islice(product(*named), _MOST_NAMESAKES)
    for start in range(len(columns) - len(names) + 1):
        yield tuple(columns[start : start + len(names)])


def values_of(columns: Sequence[CandidateColumn]) -> Floats:
    """The columns' numbers, side by side."""
    return np.array([column.values for column in columns]).T


def _starts_with_spread(values: Floats, points: int, squares: float, centred: bool) -> Ints:
    """The positions from which `points` values have about this sum of squares, by running sums."""
    if centred:
        values = values - np.median(values)
    sums, all_squares = (np.append(0, np.cumsum(part)) for part in (values, values * values))
    found = all_squares[points:] - all_squares[:-points]
    if centred:
        found -= (sums[points:] - sums[:-points]) ** 2 / points
    noise = _SAME_SPREAD * squares + _RUNNING_SUM_ERROR * all_squares[-1]
    return np.flatnonzero(np.abs(found - squares) <= noise)
