"""When a file's saved result may stand in for our own, and the cells that have neither."""

from collections import defaultdict
from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING

import numpy as np

from sheetfit.engine.model import precedents
from sheetfit.engine.model.grid import Grid
from sheetfit.engine.model.results import Problem, agree, is_as_saved
from sheetfit.engine.model.runs import Run
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.scheduling.scheduler import Cell, Task
from sheetfit.formula.address import Address, Area
from sheetfit.formula.vocabulary import excel_functions
from sheetfit.i18n.messages import Message
from sheetfit.values import (
    BLANK_TAG,
    NAME,
    NO_RESULT,
    PENDING,
    TRUE,
    Boxed,
    bits,
    bits_of,
    identical,
    is_blank,
)

if TYPE_CHECKING:
    from sheetfit.engine.workbook import Workbook


class _Touched:
    def __getitem__(self, sheet: Sheet) -> Grid:
        return sheet.touched


class SavedResults:
    def __init__(self, workbook: "Workbook") -> None:
        self._workbook = workbook
        self.all_stay = False  # those that no edit reached are saved even if ours differ
        self.keeps_a_loop = False
        self.touched = _Touched()
        self.reasons: dict[Cell, tuple[str, bool]] = {}

    def copy_from(self, other: "SavedResults", twins: dict[Sheet, Sheet]) -> None:
        """Take over what another knows, for the copies of its sheets."""
        self.all_stay, self.keeps_a_loop = other.all_stay, other.keeps_a_loop
        for (run, row, column), reason in other.reasons.items():
            self.reasons[Cell(twins[run.sheet].runs[run.id], row, column)] = reason

    def keeps_saved_volatile(self, run: Run) -> bool:
        """Whether the run is random or tells the time, and is to keep its saved results."""
        return self._workbook.settings.keeps_volatile and self._reading(run).volatile

    @property
    def any_kept(self) -> bool:
        return any(kept for _, kept in self.reasons.values())

    def drop_outdated_reasons(self) -> None:
        """Forget why cells were not calculated, if they are pending again or typed over."""
        for cell in [cell for cell in self.reasons if cell.is_pending or not _is_held(cell)]:
            del self.reasons[cell]

    def reopen_roaming(self) -> list[tuple[Sheet, Area]]:
        """After an edit: make pending the kept cells whose inputs are not known, and list them."""
        kept = [cell for cell, (_, is_kept) in self.reasons.items() if is_kept]
        roaming = [
            cell
            for cell in kept
            if self._reading(cell.run).has_dynamic_references and _is_held(cell)
        ]
        for cell in roaming:
            _fill(cell, PENDING)
        return [(run.sheet, run.block or Area.cell(*place)) for run, *place in roaming]

    def is_unknown_to_excel(self, run: Run, function: str) -> bool:
        """Whether the run's #NAME? is due to a mistyped function, and not to a missing add-in."""
        has_prefix = function.startswith("_XL") or f".{function}(" in run.formula.text.upper()
        if self._workbook.settings.has_macros or has_prefix or function in excel_functions():
            return False
        return bool(identical(run.sheet.saved.gather(run.rows, run.columns), NAME).all())

    def keep(self, cell: Cell) -> Generator[Task, None, bool]:
        """Give the cell its saved result if that still holds, and say whether it did."""
        return (yield from self.inputs_unchanged(cell)) and self._restore(cell)

    def give_up(self, cell: Cell, reason: str, inputs_unchanged: bool) -> bool:
        """Say whether the cell keeps its saved result."""
        kept = inputs_unchanged and self._restore(cell)
        if not kept:
            self.leave_empty(cell)
        self.reasons[cell] = (reason, kept)
        return kept

    def leave_empty(self, cell: Cell) -> None:
        self.reasons.pop(cell, None)
        _fill(cell, NO_RESULT)

    def inputs_unchanged(self, cell: Cell) -> Generator[Task, None, bool]:
        workbook, reading = self._workbook, self._reading(cell.run)
        if self._saved(cell) is None or (reading.has_dynamic_references and workbook.is_edited):
            return False
        at, run = workbook.evaluator.at, cell.run
        if run.size > 1 and at.remember((agree, run), None, lambda: _all_as_saved(run, reading)):
            return True
        for precedent in reading.precedents:
            sheet, area = precedent.sheet, precedent.at(cell.row, cell.column).bounds
            key = (agree, sheet, area)
            if not at.knows(key):
                yield from workbook.evaluator.scheduler.tasks_in(sheet, area)
            if not at.remember(key, None, lambda: is_as_saved(sheet, area)):  # noqa: B023
                return False
        return True

    def to_save(self, sheet: Sheet) -> Grid:
        """The sheet's values, but a saved result stays if no edit reached it and ours agrees."""
        values = sheet.values.copy()
        for area in sheet.owners.blocks():
            ours, saved = values.read(area), sheet.saved.read(area)
            stays = agree(ours, saved)
            if self.all_stay or self._workbook.settings.keeps_untouched:
                stays |= ~is_blank(saved) & ~identical(saved, NO_RESULT)
            stays &= ~identical(self.touched[sheet].read(area), TRUE)
            if (stays := stays & (bits(saved) != bits(ours))).any():
                down, across = np.nonzero(stays)
                values.scatter(down + area.top, across + area.left, saved[stays])
        return values

    def problems(self) -> Iterator[Problem]:
        """Sheet by sheet, with cells under each other that share a reason taken together."""
        found: dict[Sheet, dict[tuple[int, int], tuple[str, bool]]] = defaultdict(dict)
        for sheet in self._workbook.sheets:
            for area in sheet.owners.blocks():
                down, across = np.nonzero(identical(sheet.read(area), NO_RESULT))
                if not len(down):
                    continue
                places = zip((across + area.left).tolist(), (down + area.top).tolist())
                found[sheet] |= dict.fromkeys(places, (Message("engine.depends"), False))
        for (run, row, column), verdict in self.reasons.items():
            if _is_held(Cell(run, row, column)):
                area = run.block or Area.cell(row, column)
                found[run.sheet] |= {(across, down): verdict for down, across in area.cells()}
        for sheet, cells in found.items():
            stretches: list[Problem] = []
            for (column, row), (reason, kept) in sorted(cells.items()):
                area = Area.cell(row, column)
                if cells.get((column, row - 1)) == (reason, kept):
                    area = stretches.pop().address.area.span(area)
                stretches.append(Problem(Address(sheet.name, area), reason, kept))
            yield from stretches

    def _reading(self, run: Run) -> precedents.Reading:
        at, names = self._workbook.evaluator.at, self._workbook.names
        return at.remember((precedents.read, run), None, lambda: precedents.read(run, names))

    def _saved(self, cell: Cell) -> Boxed | None:
        run, row, column = cell
        lacking = bits_of(run.sheet.saved.get(row, column)) in (BLANK_TAG, bits_of(NO_RESULT))
        if lacking or bits_of(self.touched[run.sheet].get(row, column)) == bits_of(TRUE):
            return None
        return run.sheet.saved.read(run.block or Area.cell(row, column))

    def _restore(self, cell: Cell) -> bool:
        if (saved := self._saved(cell)) is not None:
            _fill(cell, saved)
        return saved is not None


def _is_held(cell: Cell) -> bool:
    return cell.run.sheet.run_at(cell.row, cell.column) is cell.run


def _fill(cell: Cell, values: Boxed | float) -> None:
    """Write a cell, or all of its block but what has been typed over."""
    run, row, column = cell
    sheet, area = run.sheet, run.block
    if area is None:
        sheet.values.scatter(row, column, values)
    else:
        own = sheet.owners.read(area) == run.id
        sheet.values.write(area, np.where(own, values, sheet.read(area)))


def _all_as_saved(run: Run, reading: precedents.Reading) -> bool:
    """One look at the inputs of a whole run, which usually spares one for each of its cells."""
    refs = ((p.sheet, p.at(run.rows, run.columns)) for p in reading.precedents)
    return all(is_as_saved(sheet, ref.bounds) for sheet, ref in refs)
