"""Whether each block still matches its data. It does not say where they were, so we search."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sheetfit.audit.toolpak import growth
from sheetfit.audit.toolpak.blocks import Block, close, find_blocks
from sheetfit.audit.toolpak.candidates import (
    Column,
    Numbers,
    Window,
    predictor_sets,
    values_of,
    window_of,
)
from sheetfit.audit.toolpak.evidence import Strength, evidence
from sheetfit.audit.toolpak.inputs import Inputs, is_fit_of, predicted
from sheetfit.audit.toolpak.suspects import Suspect, has_near_copy, is_changed_copy, likeliest
from sheetfit.data.contents import folded
from sheetfit.data.lines import Line
from sheetfit.formula.address import Address
from sheetfit.xlsx.document import Document

MATCHES, STALE, NOT_FOUND = "matches", "stale", "inputs-not-found"
_SAMPLE = 200  # rows that sieve the pairs of x and y


class Audit(NamedTuple):
    block: Block
    verdict: str
    inputs: Inputs | None = None
    evidence: str = ""  # why it is stale
    longer: Inputs | None = None  # with rows that follow, and may have been held back on purpose
    notes: tuple[str, ...] = ()


def audit_blocks(document: Document, avoid: Sequence[Address] = ()) -> list[Audit]:
    if not (blocks := find_blocks(document, avoid)):
        return []
    document.workbook.calculate()
    numbers = Numbers(document.workbook)
    output = [*avoid, *(address for block in blocks for address in block.areas)]
    with np.errstate(all="ignore"):
        audits = [_Search(numbers, block).audit(avoid, output) for block in blocks]
    return [_with_growth(document, audit, output) for audit in audits]


def note_appended(document: Document, rows: Address, avoid: Sequence[Address] = ()) -> None:
    """Have the blocks whose inputs ended just above these new rows count as stale."""
    outgrown = [
        audit.block
        for audit in audit_blocks(document, avoid)
        if audit.inputs and audit.longer and audit.inputs.y.sheet == rows.sheet
        if audit.inputs.y.area.bottom + 1 == rows.area.top
    ]
    if outgrown:
        growth.mark_outgrown(document, outgrown)


def _with_growth(document: Document, audit: Audit, output: Sequence[Address]) -> Audit:
    longer = audit.inputs and growth.longer(document, audit.inputs, output)
    if longer and growth.is_outgrown(document, audit.block):
        return Audit(audit.block, STALE, longer, "rows have been appended")
    return audit._replace(longer=longer)


class _Search:
    def __init__(self, numbers: Numbers, block: Block) -> None:
        self._numbers, self._block = numbers, block
        self._ys = numbers.with_spread(block, block.ss_total)

    def audit(self, avoid: Sequence[Address], output: Sequence[Address]) -> Audit:
        """A block may be made from another's residuals, but is never accused on such grounds."""
        block = self._block
        exact = self._exact([*avoid, *block.areas])
        is_table = exact is not None and _is_one_table(exact)
        if exact and is_table and exact.y.sheet == block.sheet:
            return Audit(block, MATCHES, exact)
        suspects = self._suspects(output, only_home=is_table)
        if exact:  # a copy of the old numbers may well lie elsewhere
            suspects = (s for s in suspects if is_changed_copy(block, s))
        suspect = likeliest(block, list(suspects))
        if suspect and not has_near_copy(suspect, self._alternatives(suspect, output, exact)):
            return Audit(block, STALE, _inputs(suspect.y.line, suspect.x), suspect.why)
        return Audit(block, MATCHES if exact else NOT_FOUND, exact)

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

    def _exact(self, avoid: Sequence[Address]) -> Inputs | None:
        """x is sought beside each possible y, and only then on other rows and sheets."""
        ys = [y for y in self._ys if not any(_lies_in(y, address) for address in avoid)]
        for y in ys:
            if inputs := self._with_x_in(y, window_of(y), avoid):
                return inputs
        windows = [w for w in self._windows() if w.last - w.first + 1 == self._block.points]
        found = (self._with_x_in(y, window, avoid) for y in ys[:4] for window in windows)
        return next(filter(None, found), None)

    def _with_x_in(self, y: Line, window: Window, avoid: Sequence[Address]) -> Inputs | None:
        block, values = self._block, y.read()
        columns = [column for column in self._numbers.columns(window, avoid) if column.line != y]
        for x in predictor_sets(block, columns):
            residuals = values - predicted(block, design := values_of(x))
            is_near = abs(residuals @ residuals - block.ss_residual) <= 1e-6 * block.ss_total
            if is_near and is_fit_of(block, values, design):
                return _inputs(y, x)
        return None

    def _windows(self) -> list[Window]:
        block, lines = self._block, list(self._ys)
        if len(block.names) == 1 and block.standard_errors[1]:
            spread = (block.standard_error / block.standard_errors[1]) ** 2
            lines += self._numbers.with_spread(block, spread)
        return list(dict.fromkeys([*map(window_of, lines), *self._numbers.windows(block)]))

    def _suspects(self, output: Sequence[Address], only_home: bool) -> Iterator[Suspect]:
        block = self._block
        listing = block.cells[block.residuals][:, 1:3] if block.residuals else None
        y_is_intact = [y for y in self._ys if not any(_lies_in(y, area) for area in output)]
        for window in self._windows():
            if only_home and window.sheet.name != block.sheet:
                continue
            columns = self._numbers.columns(window, output)
            for y, x in self._pairs(columns):
                found = evidence(block, y, x, listing)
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
        for x in predictor_sets(block, columns):
            lines = {column.line for column in x}
            fitted = predicted(block, np.array([samples[column.line] for column in x]).T)
            near = 2 * (np.abs(every - fitted[:, None]) <= reach).sum(0) >= len(fitted)
            chosen = (columns[place] for place in np.flatnonzero(near | known))
            yield from ((y, x) for y in chosen if y.line not in lines)


def _is_one_table(inputs: Inputs) -> bool:
    return len({(sheet, area.top) for sheet, area in (inputs.y, *inputs.x)}) == 1


def _lies_in(line: Line, address: Address) -> bool:
    return address.sheet == line.sheet.name and line.part_in(address.area) is not None


def _inputs(y: Line, x: Sequence[Column]) -> Inputs:
    return Inputs(y.address, tuple(column.line.address for column in x))
