"""Giving a block more or fewer rows: its footer moves, and all that ran to its end follows."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from sheetfit.data.appending.blocks import DataBlock
from sheetfit.data.appending.extending import Extension
from sheetfit.data.appending.filled import filled_columns, repeats_above, unfilled_columns
from sheetfit.data.appending.footers import shifts_for
from sheetfit.formula.address import Address, AddressSet, Area
from sheetfit.xlsx.document import Document
from sheetfit.xlsx.references import fill_formula


class RowMove(NamedTuple):
    """Cells, and the number of rows that they moved down; None if they were deleted."""

    cells: Address
    rows: int | None


class Resizing:
    """A change of a block's length by `count` rows. `make` it, and then write the values.

    The `typed` columns will get values, even if they now have formulas. The formulas in our
    `reports` are left to a refresh. Each of the `outputs` is a report or a block of ToolPak
    output, and moves only as a whole.
    """

    def __init__(
        self,
        document: Document,
        block: DataBlock,
        count: int,
        reports: AddressSet,
        outputs: AddressSet,
        typed: Collection[int] = (),
    ) -> None:
        self.document, self.count, self._table = document, count, block.table
        self._ends = {
            column: end
            for column, end in _ends_of_fills(block, reports.on(block.sheet.name)).items()
            if column not in typed
        }
        filled = {column: min(end, block.last) for column, end in self._ends.items()}
        bare = block  # a totals row moves with the rest of the footer
        if block.table:
            area = block.table.area._replace(bottom=block.last)
            bare = block._replace(table=block.table._replace(area=area, totals_rows=0))
        self.extension = Extension(document, bare, count, reports, filled, is_replacing=True)
        self.extension.growth.excluded = outputs
        self.keeps_styles = False  # True if the caller moves the last row's border itself
        self._members = [self.extension, *self.extension.followers]
        self.shifts = [
            shift
            for member in self._members
            for shift in shifts_for(
                document.workbook,
                block if member is self.extension else member.block,
                member.growth.columns,
                count,
                outputs.on(member.sheet.name),
            )
            if count
        ]

    def make(self) -> None:
        extension, workbook, table = self.extension, self.document.workbook, self._table
        if extension.block.table:
            workbook.set_table(extension.block.table)
        styles = [] if self.keeps_styles else list(map(self._last_styles, self._members))
        if self.count > 0:
            self._shift()
            extension.reports = AddressSet(map(self.moved, extension.reports))
            extension.growth.excluded = AddressSet(map(self.moved, extension.growth.excluded))
            extension.check()
        extension.make()
        if self.count < 0:
            self._shift()
        if table:
            area = table.area._replace(bottom=table.area.bottom + self.count)
            workbook.set_table(table._replace(area=area))
        if self.count:
            for member, pairs in zip(self._members, styles):
                self._restyle(member, pairs)
            self._keep_ends_of_fills()

    def missed(self) -> list[str]:
        """What could not follow. Call it after writing the values."""
        extension = self.extension
        broken = [
            site.label
            for shift in self.shifts
            for site in shift.broken
            if not (site.sheet and site.cells)
            or not extension.reports.overlaps(Address(site.sheet.name, site.cells))
        ]
        return list(dict.fromkeys(filter(None, [*extension.missed(), *broken])))

    def moved(self, address: Address) -> Address:
        """Where some cells are once the footers have moved."""
        for shift in self.shifts:
            address = shift.address(address)
        return address

    def moves(self) -> list[RowMove]:
        """What became of the last row, of the footers, and of the rows that went."""
        moves = []
        for member in self._members:
            last = member.block.last
            for column in member.growth.columns:
                moves.append(
                    RowMove(Address(member.sheet.name, Area.cell(last, column)), self.count)
                )
        for shift in self.shifts:
            moves.append(RowMove(Address(shift.sheet.name, shift.moved), shift.rows))
            if shift.deleted:
                moves.append(RowMove(Address(shift.sheet.name, shift.deleted), None))
        return moves

    def ran_to_end(self, address: Address) -> bool:
        """True if some cells were part of the data, or of what follows them, to the last row."""
        name, area = address
        return any(
            member.sheet.name == name
            and member.growth.touches(area)
            and area.top <= member.block.last == area.bottom
            for member in self._members
        )

    def _shift(self) -> None:
        for shift in self.shifts:
            shift.make(self.document)

    def _last_styles(self, member: Extension) -> dict[int, tuple[int, int]]:
        """For each column, the style of a usual row and of the last, which may have a border."""
        sheet, last, style_at = member.sheet, member.block.last, self.document.style_at
        usual = last - 1 if last > member.block.top + 1 else last
        return {
            c: (style_at(sheet, usual, c), style_at(sheet, last, c)) for c in member.growth.columns
        }

    def _restyle(self, member: Extension, styles: dict[int, tuple[int, int]]) -> None:
        old, new = member.block.last, member.block.last + self.count
        for column, (usual, last) in styles.items():
            if usual != last:
                area = Area(min(old, new), column, new, column)
                self.document.restyle(member.sheet, area, usual)
                self.document.restyle(member.sheet, Area.cell(new, column), last)

    def _keep_ends_of_fills(self) -> None:
        """Let each fill that ended before or after the data's last row do so again."""
        workbook, block = self.document.workbook, self.extension.block
        last = block.last + self.count
        has_moved = any(shift.moved.height for shift in self.shifts if shift.sheet is block.sheet)
        for column, old_end in self._ends.items():
            end, run = old_end + self.count, block.sheet.run_at(last, column)
            if end < last:
                workbook.write(
                    block.sheet, Area(max(end + 1, block.top), column, last, column), None
                )
            elif end > last and run:
                ahead = Area(last + 1, column, end if has_moved else old_end, column)
                text = run.formula.text_at(ahead.top, column)
                fill_formula(workbook, block.sheet, ahead, text, run.formula.mode)


def _ends_of_fills(block: DataBlock, reports: Sequence[Area]) -> dict[int, int]:
    """The last row of each column of formulas beside the data, also of those that end early."""
    ends = filled_columns(block, reports)
    last_row = block.area._replace(top=block.last, bottom=block.last)
    for part in unfilled_columns(block, last_row, reports):
        if repeats_above(block.sheet, part.bottom, part.left):
            ends.setdefault(part.left, part.bottom)
    return ends
