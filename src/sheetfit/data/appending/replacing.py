"""Putting a file's rows in place of a workbook's data."""

from collections.abc import Collection

import numpy as np

from sheetfit.data.appending.blocks import DataBlock, FoundRows
from sheetfit.data.appending.filled import filled_columns
from sheetfit.data.appending.incoming import Incoming, NewRows, write_rows
from sheetfit.data.appending.matching import Destination, destination
from sheetfit.data.appending.resizing import Resizing
from sheetfit.data.detection.labels import cell_label
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address, AddressSet, Area, column_letters
from sheetfit.i18n.messages import Message
from sheetfit.values import is_blank, is_number, is_text
from sheetfit.xlsx.comments import move_comments
from sheetfit.xlsx.document import Document


class Replacement:
    """New rows for the data that they match. Making one changes nothing, and `make` does all.

    `reports` and `outputs` are as for a `Resizing`.
    """

    def __init__(
        self,
        document: Document,
        incoming: Incoming,
        sheet: str | None,
        reports: AddressSet,
        outputs: AddressSet,
        found_rows: FoundRows | None = None,
    ) -> None:
        self._found_rows = found_rows
        self.document, self.notes = document, list[str]()
        document.workbook.calculate()
        block, header, columns = self._destination(incoming, sheet, outputs)
        self.block = block = _with_remarks(block._replace(last=block.bottom))
        if block.has_unclear_end:
            raise SheetfitError("append.unclear_end", row=block.last, sheet=block.sheet.name)
        filled = filled_columns(block, reports.on(block.sheet.name))
        # A typed cell would stay as an old value, so the file's column replaces such formulas.
        given = {p: c for p, c in columns.items() if c not in filled or _is_seeded(block, c)}
        self._rows = incoming.rows_for(block, header, given)
        self.notes += self._rows.notes
        if calculated := sorted({*columns.values()} - {*given.values()}):
            letters = ", ".join(map(column_letters, calculated))
            self.notes.append(Message("append.columns_calculated", columns=letters))
        self._complete(
            self._rows, {*block.typed_columns} - {*given.values(), *filled}, incoming.name
        )
        count = len(self._rows.numbers) - block.area.height
        self.resizing = Resizing(document, block, count, reports, outputs, self._rows.values)
        columns_used = self.resizing.extension.growth.new_area
        self.address = Address(block.sheet.name, columns_used._replace(top=block.top))

    def make(self) -> None:
        document, block = self.document, self.block
        self._forget_old_rows()
        self.resizing.make()
        write_rows(document, block.sheet, block.top, self._rows)
        growth = self.resizing.extension.growth
        for code, labels in (("template.slid", growth.late), ("append.end_early", growth.partial)):
            if labels := list(dict.fromkeys(filter(None, labels))):
                self.notes.append(Message(code, places=labels))

    def _destination(
        self, incoming: Incoming, sheet: str | None, outputs: AddressSet
    ) -> Destination:
        """Where the rows go. The file's columns that the workbook lacks are left out."""
        left_out = []
        while True:
            try:
                found = destination(
                    self.document,
                    incoming,
                    sheet,
                    outputs,
                    may_be_empty=True,
                    found_rows=self._found_rows,
                )
                break
            except SheetfitError as refusal:
                name = str(refusal.fields.get("name"))
                if refusal.code != "append.header_lacking" or not incoming.leave_out(name):
                    raise
                left_out.append(name)
        if left_out:
            self.notes.append(Message("template.left_out", file=incoming.name, names=left_out))
        self._left_out = left_out
        return found

    def _complete(self, rows: NewRows, lacking: Collection[int], file: str) -> None:
        """Give the rows the typed columns that the file lacks: row numbers, or else blanks.

        A column of numbers, or one that a formula reads, is needed, and its lack is refused.
        """
        workbook, block, count = self.document.workbook, self.block, len(rows.numbers)
        for column in sorted(lacking):
            old, rows.formats[column] = block.constants(column), {}
            if len(old) > 1 and np.array_equal(old, np.arange(1, len(old) + 1)):
                rows.values[column] = np.arange(1.0, count + 1)
                self.notes.append(Message("template.numbered", column=column_letters(column)))
                continue
            cells = Address(block.sheet.name, block.area._replace(left=column, right=column))
            if is_number(old).any() or workbook.dependants_of([cells]):
                header = cell_label(workbook, block.sheet.values.get(block.top - 1, column))
                code = "template.column_misnamed" if self._left_out else "template.column_lacking"
                raise SheetfitError(
                    code, file=file, name=header, cells=cells, others=self._left_out
                )
            rows.values[column] = np.full(count, workbook.texts.box(None))
            self.notes.append(Message("template.emptied", file=file, column=column_letters(column)))

    def _forget_old_rows(self) -> None:
        """Remove the old rows' comments and the file's preview, and show rows that were hidden."""
        document, sheet, area = self.document, self.block.sheet, self.block.area
        package = document.package
        move_comments(package, document.part_of(sheet), lambda c: None if area.overlap(c) else c)
        package.remove(package.find("thumbnail", owner="") or "")
        bottom = max(area.bottom, self.address.area.bottom)
        if hidden := {row for row in sheet.hidden_rows if area.top <= row <= bottom}:
            document.show_rows(sheet, hidden)
            self.notes.append(Message("template.rows_shown", sheet=sheet.name))


def _is_seeded(block: DataBlock, column: int) -> bool:
    """True if a column of formulas starts from a typed value, as a series of years may."""
    return not is_blank(block.constants(column)[:1]).all()


def _with_remarks(block: DataBlock) -> DataBlock:
    """The block with a last column that has a header, and something typed in only a few rows."""
    sheet, column = block.sheet, block.columns[-1] + 1
    if block.table or block.top == 1:
        return block
    while sheet.run_at(block.last, column) and sheet.run_at(block.last - 1, column):
        column += 1
    cells = Area(block.top - 1, column, block.last, column)
    is_last = is_blank(sheet.read(cells.moved(0, 1))).all()
    is_typed = is_text(sheet.read(cells))[0, 0] and not sheet.has_formula(cells).any()
    return block._replace(columns=[*block.columns, column]) if is_last and is_typed else block
