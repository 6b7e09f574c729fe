"""Saved results that stand in for our own, and the record of cells that cannot be calculated."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sheetfit.engine.evaluation.evaluator import Evaluator
from sheetfit.engine.model.grid import Grid
from sheetfit.engine.model.results import Problem, agree
from sheetfit.engine.model.sheet import FormulaCell, Run, Sheet
from sheetfit.engine.recalc.dependants import SheetArea
from sheetfit.formula.address import Address, Area
from sheetfit.functions.signals import Unsupported
from sheetfit.i18n.messages import Message
from sheetfit.values import (
    BLANK_TAG,
    NO_RESULT,
    PENDING,
    TRUE,
    Boxed,
    bits,
    bits_of,
    identical,
    is_blank,
)

_NO_SAVED_RESULT = (BLANK_TAG, bits_of(NO_RESULT))


class CellFailure(NamedTuple):
    """Why a cell is not calculated, as a message's code and fields, and whether it is kept."""

    code: str
    fields: dict[str, object]
    kept: bool


class SavedResults:
    """Gives cells their saved results, and records why they have none of ours."""

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator, self._contents = evaluator, evaluator.contents
        self.failures: dict[FormulaCell, CellFailure] = {}
        self.keeps_a_loop = False  # some cell of a circular reference keeps its saved result

    @property
    def any_kept(self) -> bool:
        return any(failure.kept for failure in self.failures.values())

    def keeps_volatile(self, run: Run) -> bool:
        """True if the run is random or tells the time, and is to keep its saved results."""
        return self._contents.settings.keeps_volatile and self._evaluator.dependencies(run).volatile

    def is_available(self, cell: FormulaCell) -> bool:
        """True if the cell has a saved result, and no edit has reached it."""
        sheet, row, column = cell.run.sheet, cell.row, cell.column
        if bits_of(sheet.saved.get(row, column)) in _NO_SAVED_RESULT:
            return False
        return bits_of(sheet.touched.get(row, column)) != bits_of(TRUE)

    def restore(self, cell: FormulaCell) -> bool:
        """Give the cell its saved result if that is available, and return whether it was."""
        if not self.is_available(cell):
            return False
        saved, block = cell.run.sheet.saved, cell.run.block
        _store(cell, saved.read(block) if block else saved.get(cell.row, cell.column))
        return True

    def give_up(self, cell: FormulaCell, reason: Unsupported, may_keep: bool) -> bool:
        """Record that the cell cannot be calculated. Returns whether it keeps its saved result."""
        kept = may_keep and self.restore(cell)
        if not kept:
            self.leave_empty(cell)
        self.failures[cell] = CellFailure(reason.code, reason.fields, kept)
        return kept

    def leave_empty(self, cell: FormulaCell) -> None:
        self.failures.pop(cell, None)
        _store(cell, NO_RESULT)

    def drop_outdated_failures(self) -> None:
        """Forget the failures of cells that are pending again or overwritten."""
        for cell in [cell for cell in self.failures if cell.is_pending or cell.is_overwritten]:
            del self.failures[cell]

    def reopen_failures(self) -> None:
        """Make pending all the cells that failed."""
        for cell in self.failures:
            if not cell.is_overwritten:
                _store(cell, PENDING)
        self.failures.clear()

    def reopen_dynamic_cells(self) -> list[SheetArea]:
        """Make pending the kept cells whose precedents are not all known, and return them."""
        reopened = []
        for cell, failure in self.failures.items():
            if not failure.kept or cell.is_overwritten:
                continue
            if self._evaluator.dependencies(cell.run).has_dynamic_references:
                _store(cell, PENDING)
                reopened.append((cell.run.sheet, cell.area))
        return reopened

    def to_save(self, sheet: Sheet) -> Grid:
        """The sheet's values, but a saved result stays if no edit reached it and ours agrees."""
        values = sheet.values.copy()
        for area in sheet.formula_blocks():
            ours, saved = values.read(area), sheet.saved.read(area)
            stays = agree(ours, saved)
            if self._contents.settings.keeps_untouched:
                stays |= ~is_blank(saved) & ~identical(saved, NO_RESULT)
            stays &= ~sheet.is_touched(area) & (bits(saved) != bits(ours))
            if stays.any():
                down, across = np.nonzero(stays)
                values.scatter(down + area.top, across + area.left, saved[stays])
        return values

    def problems(self) -> Iterator[Problem]:
        """The cells without a result of ours. Those under each other that fail alike are joined."""
        if not self.failures:  # a cell without a result depends on one that failed
            return
        by_sheet: dict[Sheet, dict[tuple[int, int], CellFailure]] = defaultdict(dict)
        for sheet in self._contents.sheets:
            if not (sheet.runs and sheet.values.may_hold(NO_RESULT)):
                continue
            for area in sheet.formula_blocks():
                down, across = np.nonzero(identical(sheet.read(area), NO_RESULT))
                cells = zip((across + area.left).tolist(), (down + area.top).tolist())
                by_sheet[sheet] |= dict.fromkeys(cells, CellFailure("engine.depends", {}, False))
        for cell, failure in self.failures.items():
            if not cell.is_overwritten:
                run, *place = cell
                for row, column in run.block.cells() if run.block else [place]:
                    by_sheet[run.sheet][column, row] = failure
        for sheet in self._contents.sheets:
            failed, top = by_sheet[sheet], None
            for (column, row), failure in sorted(failed.items()):
                top = top or row
                if failed.get((column, row + 1)) != failure:
                    address = Address(sheet.name, Area(top, column, row, column))
                    yield Problem(address, Message(failure.code, **failure.fields), failure.kept)
                    top = None


def _store(cell: FormulaCell, values: Boxed | float) -> None:
    """Write the cell, or all of its block but what has been typed over."""
    sheet, block = cell.run.sheet, cell.run.block
    if block is None:
        sheet.values.scatter(cell.row, cell.column, values)
    else:
        is_owned = sheet.run_ids(block) == cell.run.id
        sheet.values.write(block, np.where(is_owned, values, sheet.read(block)))
