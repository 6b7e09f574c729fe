"""Where in a workbook a block's inputs may be. The ToolPak takes only unbroken numbers."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from sheetfit.data.detection.cell_kinds import folded, shown
from sheetfit.data.lines import Vector, stretches
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Address
from sheetfit.toolpak.output.regressions import Block
from sheetfit.values import Floats, is_blank, is_number

_FEWEST_POINTS = 3
_MOST_IN_A_COLUMN = 8  # of windows with one spread; a series of years has it everywhere
_MOST_WINDOWS = 300
_MOST_NAMESAKES = 16


class Window(NamedTuple):
    """Some rows of a sheet."""

    sheet: Sheet
    first: int
    last: int


def window_of(line: Vector) -> Window:
    return Window(line.sheet, line.first, line.last)


class Column(NamedTuple):
    """A stretch of numbers, cut to a window."""

    line: Vector
    values: Floats
    name: str  # folded; the stretch's header, or its first number if that served as one
    is_whole: bool


class Numbers:
    """Every stretch of numbers in a calculated workbook."""

    def __init__(self, workbook: Workbook) -> None:
        self.workbook = workbook
        self._stretches: dict[Sheet, list[Vector]] = {}
        for sheet in workbook.sheets:
            self._stretches[sheet] = [
                Vector(sheet, False, area.left, first, last)
                for area, cells in sheet.values.columns()
                for first, last in stretches(is_number(cells), area.top)
                if last - first + 1 >= _FEWEST_POINTS
            ]

    def read(self, address: Address) -> Floats:
        return self.workbook.sheet(address.sheet).read(address.area).ravel()

    def with_spread(
        self, home: str, points: int, squares: float, centred: bool = True
    ) -> list[Vector]:
        """Where this many cells in a column have this sum of squares."""
        found = []
        for line in self.lines(home, points):
            starts = _starts_with_spread(line.read(), points, squares, centred)
            firsts = (starts[:_MOST_IN_A_COLUMN] + line.first).tolist()
            found += [line.between(first, first + points - 1) for first in firsts]
        return found[:_MOST_WINDOWS]

    def windows(self, block: Block) -> list[Window]:
        """Stretches of about the block's length, and then the starts and ends of longer ones."""
        points, whole, parts = block.points, [], []
        for sheet, _, _, first, last in self.lines(block.sheet, points - 1):
            if last - first <= points:
                whole.append(Window(sheet, first, last))
            if last - first >= points:  # the first number may have been taken for a label
                starts = (first, first + 1, last - points + 1)
                parts += [Window(sheet, start, start + points - 1) for start in starts]
        return list(dict.fromkeys(whole + parts))[:_MOST_WINDOWS]

    @cached_property
    def correlations(self) -> list[tuple[list[Column], Floats]]:
        """Columns that start and end together, with the correlation of each pair of them."""
        counts = Counter(window_of(line) for lines in self._stretches.values() for line in lines)
        windows = [window for window, count in counts.most_common(_MOST_WINDOWS) if count > 1]
        tables = [self.columns(window, ()) for window in windows]
        return [(table, np.asarray(np.corrcoef(values_of(table).T))) for table in tables]

    def columns(self, window: Window, avoid: Sequence[Address]) -> list[Column]:
        sheet, first, last = window
        taken = [address.area for address in avoid if address.sheet == sheet.name]
        found = []
        for stretch in self._stretches[sheet]:
            if stretch.first <= first and last <= stretch.last:
                line = stretch.between(first, last)
                if not any(line.part_in(area) for area in taken):
                    header = sheet.values.get(stretch.first - 1, line.place)
                    if first == stretch.first + 1 and is_blank(np.array(header)):
                        header = sheet.values.get(stretch.first, line.place)
                    name = folded(shown(self.workbook, header))
                    found.append(Column(line, line.read(), name, line == stretch))
        return found

    def lines(self, home: str, length: int = _FEWEST_POINTS) -> Iterator[Vector]:
        """The stretches at least this long: on the sheet `home`, and then on the nearest ones."""
        index = self.workbook.sheet(home).index
        for sheet in sorted(self._stretches, key=lambda sheet: abs(sheet.index - index - 0.1)):
            yield from (line for line in self._stretches[sheet] if line.length >= length)


def column_sets(names: Sequence[str], columns: list[Column]) -> Iterator[tuple[Column, ...]]:
    """Columns with these names, wherever they have been moved, and then any side by side."""
    named = ([c for c in columns if c.name == name] for name in map(folded, names))
    yield from islice(product(*named), _MOST_NAMESAKES)
    count = len(names)
    for start in range(len(columns) - count + 1):
        yield tuple(columns[start : start + count])


def values_of(columns: Sequence[Column]) -> Floats:
    return np.array([column.values for column in columns]).T


def _starts_with_spread(values: Floats, points: int, squares: float, centred: bool) -> np.ndarray:
    """A sieve by running sums, with room for their rounding."""
    values = values - np.median(values) * centred
    sums, all_squares = (np.append(0, np.cumsum(part)) for part in (values, values * values))
    found = all_squares[points:] - all_squares[:-points]
    found -= centred * (sums[points:] - sums[:-points]) ** 2 / points
    return np.flatnonzero(np.abs(found - squares) <= 1e-8 * squares + 1e-13 * all_squares[-1])
