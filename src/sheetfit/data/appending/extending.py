"""Making space for rows under a block, and extending its table, its formulas and all references."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sheetfit.data.appending.blocks import DataBlock
from sheetfit.data.appending.computed_ranges import falling_short
from sheetfit.data.appending.filled import calculated_run, filled_columns, unfilled_columns
from sheetfit.data.appending.followers import follower_on
from sheetfit.data.appending.growth import Growth
from sheetfit.engine.model.formulas import Mode
from sheetfit.engine.model.sheet import Sheet
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address, AddressSet, Area, column_letters
from sheetfit.formula.parser import parse
from sheetfit.formula.tree import Node
from sheetfit.i18n.messages import Message
from sheetfit.values import is_blank
from sheetfit.xlsx.document import Document
from sheetfit.xlsx.references import fill_formula, rewrite_references

_MOST_LISTED = 8  # of what is as it should be; all that misses the new rows is named


class Appended(NamedTuple):
    """What adding rows did: where they went, and what was or was not extended over them."""

    address: Address  # of the new rows
    notes: list[str]
    missed: list[str]  # what ran to the end of the data and could not be extended
    followed: Sequence[Address] = ()  # new rows of formulas on other sheets, which read the data


class Extension:
    """The addition of rows under a block: `check`, `make`, write the values, and then `outcome`.

    A `Resizing` also uses it to take rows away, with a negative `count`.
    """

    def __init__(
        self,
        document: Document,
        block: DataBlock,
        count: int,
        reports: AddressSet,
        filled: dict[int, int] | None = None,
        is_replacing: bool = False,
    ) -> None:
        self.document, self.workbook, self.reports = document, document.workbook, reports
        self.block, self.sheet = block, block.sheet
        if filled is None:
            filled = filled_columns(block, reports.on(block.sheet.name))
        self.filled = filled
        self.growth = Growth(self.workbook, block, filled, count, is_replacing)
        self._extended: list[str] = []

    def obstacle(self, replaced: Sequence[Area] = ()) -> Area | None:
        """The first cells that are in the way. Values in the `replaced` areas are not."""
        growth, sheet, last = self.growth, self.sheet, self.growth.new_area.bottom
        tables = [table for table in self.workbook.names.tables.values() if table.sheet is sheet]
        taken = [table.area for table in tables if table is not self.block.table]
        taken += [*sheet.merged, *self.reports.on(sheet.name)]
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
            raise SheetfitError("append.sheet_full", sheet=name)
        if self.block.has_unclear_end:
            raise SheetfitError("append.unclear_end", row=self.block.last, sheet=name)
        if first := self.obstacle(replaced):
            code = "append.in_the_way_of_table" if self.block.table else "append.in_the_way"
            raise SheetfitError(code, cell=Address(name, first), needed=str(new))
        self._totals_formulas()

    def make(self) -> None:
        """Grow the table, copy styles, extend references and fill formulas down."""
        followers = self.followers
        self._grow_table()
        if self.growth.count > 0:
            for extension in (self, *followers):
                extension._copy_styles()
        self._extended += rewrite_references(
            self.document, self.growth, self.reports, splits_short_fills=self.growth.is_replacing
        )
        for follower in followers:
            if follower._fill_columns():
                self._extended.insert(0, str(Address(follower.sheet.name, follower.block.area)))
            self.growth.missed += follower.growth.missed
        if columns := self._fill_columns():
            self._extended.insert(0, Message("append.filled_down", columns=", ".join(columns)))

    def missed(self) -> list[str]:
        """What ran to the end and could not follow. Call it after writing the rows."""
        growth, reports = self.growth, self.reports.on(self.sheet.name)
        missed = [*growth.missed]
        for grown in (growth, *growth.followers.values()):
            missed += falling_short(self.workbook, grown)
        if growth.count > 0:
            unfilled = unfilled_columns(self.block, growth.new_area, reports)
            missed += [
                str(Address(self.sheet.name, a)) for a in unfilled if a.left not in self.filled
            ]
        return _distinct(missed)

    def outcome(self, remarks: Sequence[str] = ()) -> Appended:
        """The account of what was extended and what was not. Call it after writing the rows."""
        growth, missed = self.growth, self.missed()
        address, count = Address(self.sheet.name, growth.new_area), growth.new_area.height
        added = "append.added_rows" if count > 1 else "append.added_row"
        notes = [Message(added, count=count, cells=address), *remarks]
        kinds = {
            "append.extended": [label for label in self._extended if label not in missed],
            "append.start_late": growth.late,
            "append.end_early": growth.partial,
        }
        for code, labels in kinds.items():
            if labels := _distinct(labels):
                notes.append(Message(code, places=_shortened(labels)))
        if missed:
            notes.append(Message("append.missed", places=missed))
        followed = [Address(sheet.name, f.new_area) for sheet, f in growth.followers.items()]
        return Appended(address, notes, missed, followed)

    @cached_property
    def followers(self) -> list["Extension"]:
        """For each other sheet that has space, the extension of its formulas that read the data."""
        found: list[Extension] = []
        remaining = [sheet for sheet in self.workbook.sheets if sheet is not self.sheet]
        while follower := next(filter(None, map(self._follower_on, remaining)), None):
            found.append(follower)
            remaining.remove(follower.sheet)
            self.growth.add_follower(follower.growth)
        return found

    def _follower_on(self, sheet: Sheet) -> "Extension | None":
        """The extension of a sheet's formulas that read the data row by row, if it has space."""
        growths = [self.growth, *self.growth.followers.values()]
        if (block := follower_on(self.workbook, sheet, growths, self.reports)) is None:
            return None
        filled, growth = dict.fromkeys(block.columns, block.last), self.growth
        follower = Extension(
            self.document, block, growth.count, self.reports, filled, growth.is_replacing
        )
        if growth.is_replacing:  # what is under it will move
            return follower
        return follower if follower.growth.new_area.on_sheet and not follower.obstacle() else None

    def _copy_styles(self) -> None:
        for column in self.growth.columns:
            area = self.growth.new_area._replace(left=column, right=column)
            style = self.document.style_at(self.sheet, max(self.block.last, self.block.top), column)
            self.document.restyle(self.sheet, area, style)

    def _grow_table(self) -> None:
        """Extend the block's table, and move its totals row below the new rows."""
        table, shift, sheet = self.block.table, self.growth.shift, self.sheet
        if table is None or not shift:
            return
        formulas = self._totals_formulas()
        if old := self.growth.totals:
            new = old.moved(shift, 0)
            self.workbook.write(sheet, new, self.workbook.values(sheet, old))
            self.document.restyle(sheet, new, self.document.styles_in(sheet, old))
            self.workbook.write(sheet, old, None)
        self.workbook.set_table(
            table._replace(area=table.area._replace(bottom=table.area.bottom + shift))
        )
        for cell, tree, mode in formulas:
            self.workbook.fill(sheet, cell.moved(shift, 0), tree, mode)
        self._extended.append(Message("append.table", name=table.name))

    def _totals_formulas(self) -> list[tuple[Area, Node, Mode]]:
        """The cell, tree and mode of each formula in the table's totals row."""
        if self.growth.totals is None:
            return []
        formulas = []
        for row, column in self.growth.totals.cells():
            if (run := self.sheet.run_at(row, column)) is None:
                continue
            cell, text = Area.cell(row, column), run.formula.text_at(row, column)
            try:
                tree = self.workbook.as_typed(self.sheet, cell, parse(text))
            except SheetfitError:
                address = Address(self.sheet.name, cell)
                raise SheetfitError("append.totals_stuck", cell=address) from None
            formulas.append((cell, tree, run.formula.mode))
        return formulas

    def _fill_columns(self) -> list[str]:
        """Fill each column of formulas down, and give the letters of those that were."""
        return [column_letters(c) for c in sorted(self.filled) if self._fill_down(c)]

    def _fill_down(self, column: int) -> bool:
        """Fill a column's formula down over the new rows. False if it cannot be, or need not."""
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


def _shortened(labels: list[str]) -> list[str]:
    if len(labels) <= _MOST_LISTED:
        return labels
    return [*labels[:_MOST_LISTED], Message("append.more", count=len(labels) - _MOST_LISTED)]
