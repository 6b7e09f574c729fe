"""Searching a workbook for the inputs of a block, which does not say where they were."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from sheetfit.data.detection.cell_kinds import folded
from sheetfit.data.lines import Vector
from sheetfit.formula.address import Address
from sheetfit.toolpak.inputs.candidates import (
    Column,
    Numbers,
    Window,
    column_sets,
    values_of,
    window_of,
)
from sheetfit.toolpak.inputs.columns import Inputs, is_fit_of, predicted
from sheetfit.toolpak.inputs.evidence import Strength, evidence
from sheetfit.toolpak.inputs.ranking import Suspect, has_near_copy, is_changed_copy, likeliest
from sheetfit.toolpak.output.regressions import Block, close

_SAMPLE = 200  # rows that sieve the pairs of x and y
_MOST_COPIES = 32
_MOST_LONE_YS = 4  # for which x is sought all over the workbook


class Search:
    def __init__(self, numbers: Numbers, block: Block) -> None:
        self._numbers, self._block = numbers, block
        self._ys = numbers.with_spread(block.sheet, block.points, block.ss_total, block.const)

    def possible_inputs(
        self, avoid: Sequence[Address], output: Sequence[Address]
    ) -> list[tuple[Address, ...]]:
        """The columns that a stale block is of, or else each copy of those that give it."""
        inputs, why = self.likeliest(avoid, output)
        if inputs and why:
            return [inputs.columns]
        copies = islice(self.exact(avoid), _MOST_COPIES if inputs else 0)
        return list(dict.fromkeys(copy.columns for copy in copies))

    def likeliest(
        self, avoid: Sequence[Address], output: Sequence[Address]
    ) -> tuple[Inputs | None, str]:
        """The inputs, with the evidence for them if they no longer give the block.

        A block may be made from another's residuals, but is never accused on such grounds.
        """
        block = self._block
        exact = next(self.exact(avoid), None)
        is_table = exact is not None and _is_one_table(exact)
        if exact and is_table and exact.y.sheet == block.sheet:
            return exact, ""
        suspects = self._suspects(output, only_home=is_table)
        if exact:  # a copy of the old numbers may well lie elsewhere
            suspects = (s for s in suspects if is_changed_copy(block, s))
        suspect = likeliest(block, list(suspects))
        if suspect and not has_near_copy(suspect, self._alternatives(suspect, output, exact)):
            return _inputs(suspect.y.line, suspect.x), suspect.why
        return exact, ""

    def _alternatives(
        self, suspect: Suspect, output: Sequence[Address], exact: Inputs | None
    ) -> Iterator[Column]:
        """Columns as long as its own, but for copies of the old numbers.

        Data on the block's own sheet have no rivals on others.
        """
        old = [self._numbers.read(address) for address in ((exact.y, *exact.x) if exact else ())]
        line = suspect.y.line
        is_home = line.sheet.name == self._block.sheet
        for window in self._windows():
            is_as_long = window.last - window.first + 1 == line.length
            if is_as_long and (window.sheet is line.sheet or not is_home):
                columns = self._numbers.columns(window, output)
                yield from (c for c in columns if not any(close(c.values, o).all() for o in old))

    def exact(self, avoid: Sequence[Address]) -> Iterator[Inputs]:
        """Columns that give the block. x is sought beside each y, and failing that anywhere."""
        avoid = [*avoid, *self._block.areas]
        ys = [y for y in self._ys if not any(_lies_in(y, address) for address in avoid)]
        is_found = False
        for y in ys:
            for inputs in self._with_x_in(y, window_of(y), avoid):
                is_found = True
                yield inputs
        if is_found:
            return
        windows = [w for w in self._windows() if w.last - w.first + 1 == self._block.points]
        for y in ys[:_MOST_LONE_YS]:
            for window in windows:
                yield from self._with_x_in(y, window, avoid)

    def _with_x_in(self, y: Vector, window: Window, avoid: Sequence[Address]) -> Iterator[Inputs]:
        block, values = self._block, y.read()
        columns = [column for column in self._numbers.columns(window, avoid) if column.line != y]
        for x in column_sets(block.names, columns):
            residuals = values - predicted(block, design := values_of(x))
            is_near = abs(residuals @ residuals - block.ss_residual) <= 1e-6 * block.ss_total
            if is_near and is_fit_of(block, values, design):
                yield _inputs(y, x)

    def _windows(self) -> list[Window]:
        block, lines = self._block, list(self._ys)
        if len(block.names) == 1 and block.standard_errors[1]:
            spread = (block.standard_error / block.standard_errors[1]) ** 2
            lines += self._numbers.with_spread(block.sheet, block.points, spread, block.const)
        return list(dict.fromkeys([*map(window_of, lines), *self._numbers.windows(block)]))

    def _suspects(self, output: Sequence[Address], only_home: bool) -> Iterator[Suspect]:
        block = self._block
        y_is_intact = [y for y in self._ys if not any(_lies_in(y, area) for area in output)]
        for window in self._windows():
            if only_home and window.sheet.name != block.sheet:
                continue
            columns = self._numbers.columns(window, output)
            for y, x in self._pairs(columns):
                found = evidence(block, y, x)
                if found and (found[0] > Strength.LIKENESS or y.line in (y_is_intact or [y.line])):
                    yield Suspect(*found, y, x, is_whole_table=len(columns) == len(x) + 1)

    def _pairs(self, columns: list[Column]) -> Iterator[tuple[Column, tuple[Column, ...]]]:
        """Those where y is known, or most of it is near what the block's equation predicts."""
        block = self._block
        if len(columns) <= len(block.names):
            return
        step = 1 + block.points // _SAMPLE
        samples = {column.line: column.values[::step] for column in columns}
        every = np.array(list(samples.values())).T
        name = folded(block.response_name)
        known = [c.line in self._ys or bool(name and c.name == name) for c in columns]
        reach = 3 * block.standard_error + 1e-6 * np.sqrt(block.ss_total)
        for x in column_sets(block.names, columns):
            lines = {column.line for column in x}
            fitted = predicted(block, np.array([samples[column.line] for column in x]).T)
            near = 2 * (np.abs(every - fitted[:, None]) <= reach).sum(0) >= len(fitted)
            chosen = (columns[place] for place in np.flatnonzero(near | known))
            yield from ((y, x) for y in chosen if y.line not in lines)


def _is_one_table(inputs: Inputs) -> bool:
    return len({(sheet, area.top) for sheet, area in (inputs.y, *inputs.x)}) == 1


def _lies_in(line: Vector, address: Address) -> bool:
    return address.sheet == line.sheet.name and line.part_in(address.area) is not None


def _inputs(y: Vector, x: Sequence[Column]) -> Inputs:
    return Inputs(y.address, tuple(column.line.address for column in x))
