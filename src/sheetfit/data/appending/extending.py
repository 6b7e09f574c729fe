"""Making room for rows under a block, and extending its table, its formulas and all references."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sheetfit.data.appending.blocks import Block, areas_on
from sheetfit.data.appending.computed_ranges import falling_short
from sheetfit.data.appending.filled import calculated_run, filled_columns, unfilled_columns
from sheetfit.data.appending.followers import follower_on
from sheetfit.data.appending.growth import Growth
from sheetfit.engine.model.runs import Mode
from sheetfit.engine.model.sheet import Sheet
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address, Area, column_letters
from sheetfit.formula.parser import parse
from sheetfit.formula.tree import Node
from sheetfit.values import is_blank
from sheetfit.xlsx.document import Document
from sheetfit.xlsx.references import fill_formula, rewrite_references

_MOST_LISTED = 8  # of what is as it should be; all that misses the new rows is named


class Appended(NamedTuple):
    address: Address  # of the new rows
    notes: list[str]
    missed: list[str]  # what ran to the end of the data and could not be extended
    followed: Sequence[Address] = ()  # new rows of formulas on other sheets, which read the data


class Extension:
    """The addition of rows under a block: `check`, `make`, write the values, and then `outcome`."""

    def __init__(
        self,
        document: Document,
        block: Block,
        count: int,
        leave: Sequence[Address],
        filled: dict[int, int] | None = None,
    ) -> None:
        self.document, self.workbook, self.leave = document, document.workbook, leave
        self.block, self.sheet = block, block.sheet
        self.filled = filled or filled_columns(block, areas_on(block.sheet, leave))
        self.growth = Growth(self.workbook, block, self.filled, count)
        self._extended: list[str] = []

    def obstacle(self, replaced: Sequence[Area] = ()) -> Area | None:
        """The first cells that are in the way. Values in the `replaced` areas are not."""
        growth, sheet, last = self.growth, self.sheet, self.growth.new_area.bottom
        tables = [table for table in self.workbook.names.tables.values() if table.sheet is sheet]
        taken = [table.area for table in tables if table is not self.block.table]
        taken += [*sheet.merged, *areas_on(sheet, self.leave)]
        needed = [Area(self.filled.get(c, self.block.last) + 1, c, last, c) for c in growth.columns]
        needed = [area for area in needed if area.height > 0]
        if growth.totals:
            needed = [part for area in needed for part in area.without(growth.totals)]
            needed += growth.totals.moved(growth.shift, 0).without(growth.totals)
        in_the_way = [area.overlap(other) for area in needed for other in taken]
        for other in replaced:
            needed = [part for area in needed for part in area.without(other)]
        for area in needed:
            for part, values in sheet.values.columns(area):
                rows = np.flatnonzero(~is_blank(values))[:1].tolist()
                in_the_way += [Area.cell(part.top + row, part.left) for row in rows]
        return min(filter(None, in_the_way), default=None)

    def check(self, replaced: Sequence[Area] = ()) -> None:
        """Refuse what `make` could not do without loss."""
        name, new = self.sheet.name, self.growth.new_area
        if not new.moved(self.block.totals_rows, 0).on_sheet:
            raise SheetfitError(f"the new rows would lie beyond the last row of {name}; split it")
        if self.block.has_unclear_end:
            raise SheetfitError(
                f"row {self.block.last} of {name} may be data, or else a total or another table; "
                "move it away, or make the data an Excel table to show where they end"
            )
        if first := self.obstacle(replaced):
            cure = "" if self.block.table else ", or make the data a table with a totals row"
            raise SheetfitError(
                f"{Address(name, first)} is in the way of the new rows, which need {new}; "
                f"move it{cure}"
            )
        self._totals_formulas()

    def make(self) -> None:
        followers = self._followers()
        self._grow_table()
        for extension in (self, *followers):
            extension._copy_styles()
        self._extended += rewrite_references(self.document, self.growth, self.leave)
        for follower in followers:
            if [c for c in follower.filled if follower._fill_down(c)]:
                self._extended.insert(0, str(Address(follower.sheet.name, follower.block.area)))
            self.growth.missed += follower.growth.missed
        if columns := [column_letters(c) for c in sorted(self.filled) if self._fill_down(c)]:
            self._extended.insert(0, f"the formulas filled down ({', '.join(columns)})")

    def outcome(self, remarks: Sequence[str] = ()) -> Appended:
        growth = self.growth
        missed = [*growth.missed]
        for grown in (growth, *growth.followers.values()):
            missed += falling_short(self.workbook, grown)
        for area in unfilled_columns(self.block, growth.new_area, areas_on(self.sheet, self.leave)):
            missed.append(str(Address(self.sheet.name, area)))
        missed = _distinct(missed)
        address, count = Address(self.sheet.name, growth.new_area), growth.new_area.height
        notes = [f"Added {count:,} row{'s' * (count > 1)} at {address}", *remarks]
        kinds = {
            "Extended": [label for label in self._extended if label not in missed],
            "These start far below the first row, and now end at the last": growth.late,
            "Left as they were, since they ended before the last row": growth.partial,
        }
        for kind, labels in kinds.items():
            if labels := _distinct(labels):
                notes.append(f"{kind}: {_listed(labels)}")
        if missed:
            notes.append(f"Could not be extended, so they miss the new rows: {', '.join(missed)}")
        followed = [Address(sheet.name, f.new_area) for sheet, f in growth.followers.items()]
        return Appended(address, notes, missed, followed)

    def _followers(self) -> list["Extension"]:
        """For each other sheet that has room, the extension of its formulas that read the data."""
        found: list[Extension] = []
        unsettled = [sheet for sheet in self.workbook.sheets if sheet is not self.sheet]
        while follower := next(filter(None, map(self._follower_on, unsettled)), None):
            found.append(follower)
            unsettled.remove(follower.sheet)
            self.growth.lead(follower.growth)
        return found

    def _follower_on(self, sheet: Sheet) -> "Extension | None":
        growths = [self.growth, *self.growth.followers.values()]
        if (block := follower_on(self.workbook, sheet, growths, self.leave)) is None:
            return None
        filled = dict.fromkeys(block.columns, block.last)
        follower = Extension(self.document, block, self.growth.new_area.height, self.leave, filled)
        return follower if follower.growth.new_area.on_sheet and not follower.obstacle() else None

    def _copy_styles(self) -> None:
        for column in self.growth.columns:
            area = self.growth.new_area._replace(left=column, right=column)
            style = self.document.style_at(self.sheet, max(self.block.last, self.block.top), column)
            self.document.restyle(self.sheet, area, style)

    def _grow_table(self) -> None:
        """Its totals row goes below the new rows, with its formulas as they are."""
        table, shift, sheet = self.block.table, self.growth.shift, self.sheet
        if table is None or not shift:
            return
        formulas = self._totals_formulas()
        if old := self.growth.totals:
            new = old.moved(shift, 0)
            self.workbook.write(sheet, new, self.workbook.values(sheet, old))
            self.document.restyle(sheet, new, self.document.styles_in(sheet, old))
            self.workbook.write(sheet, old, None)
        self.workbook.set_table(table._replace(area=table.area.span(table.area.moved(shift, 0))))
        for cell, tree, mode in formulas:
            self.workbook.fill(sheet, cell.moved(shift, 0), tree, mode)
        self._extended.append(f"the table {table.name}")

    def _totals_formulas(self) -> list[tuple[Area, Node, Mode]]:
        formulas = []
        for row, column in self.growth.totals.cells() if self.growth.totals else ():
            if (run := self.sheet.run_at(row, column)) is None:
                continue
            cell = Area.cell(row, column)
            try:
                tree = self.workbook.as_typed(
                    self.sheet, cell, parse(run.formula.text_at(row, column))
                )
            except SheetfitError:
                raise SheetfitError(
                    f"the formula in {Address(self.sheet.name, cell)} cannot be moved below the "
                    "new rows; switch off the table's totals row first"
                ) from None
            formulas.append((cell, tree, run.formula.mode))
        return formulas

    def _fill_down(self, column: int) -> bool:
        row, bottom = self.filled[column], self.growth.new_area.bottom
        run = calculated_run(self.block, column) or self.sheet.run_at(row, column)
        if run is None or row >= bottom or (run.block and run.block.size > 1):
            return False
        area, formula = Area(row + 1, column, bottom, column), run.formula
        # Rows that are added one at a time join one run, or each would slow down the next.
        if self.sheet.run_at(row, column) is run and run.bounds in self.sheet.edited:
            is_whole = run.block is None and run.bounds.width == 1 and run.owned().all()
            area = area.span(run.bounds) if is_whole else area
        try:
            text = formula.text_at(area.top, column)
            fill_formula(self.workbook, self.sheet, area, text, formula.mode)
        except SheetfitError:
            self.growth.missed.append(str(Address(self.sheet.name, area)))
            return False
        return True


def _distinct(labels: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, labels)))


def _listed(labels: list[str]) -> str:
    more = len(labels) - _MOST_LISTED
    return ", ".join(labels[:_MOST_LISTED]) + (f" and {more:,} more" if more > 0 else "")
