"""Adding a file's rows under a workbook's data, and extending all that ran to the end of it."""

from collections.abc import Collection

import numpy as np

from sheetfit.data.appending.blocks import DataBlock
from sheetfit.data.appending.extending import Appended, Extension
from sheetfit.data.appending.filled import filled_columns
from sheetfit.data.appending.incoming import Incoming, NewRows, write_rows
from sheetfit.data.appending.matching import destination
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import NO_ADDRESSES, AddressSet, Area, column_letters
from sheetfit.i18n.messages import Message
from sheetfit.values import Boxed, Ints, Texts, is_number
from sheetfit.xlsx.document import Document

__all__ = ["Appended", "append_rows"]


def append_rows(
    document: Document,
    source: object,
    sheet: str | None = None,
    locale: str | None = None,
    encoding: str | None = None,
    *,
    excluded: AddressSet = NO_ADDRESSES,
    reports: AddressSet = NO_ADDRESSES,
    allow_duplicates: bool = False,
) -> Appended:
    """Add the rows of a file, frame or list under the data that they match.

    A refusal comes before any edit.

    No data are sought in the `excluded` cells, and charts of those cells stay as they are.
    The formulas in our `reports` are not changed, since a refresh writes them again.
    """
    workbook, excluded = document.workbook, excluded | reports
    workbook.calculate()
    incoming = Incoming(source, workbook, locale, encoding)
    block, header, columns = destination(document, incoming, sheet, excluded)
    filled = filled_columns(block, reports.on(block.sheet.name))
    rows = incoming.rows_for(block, header, {p: c for p, c in columns.items() if c not in filled})
    if not allow_duplicates:
        _refuse_duplicates(workbook.texts, block, rows, incoming.name)
    extension = Extension(document, block, len(rows.numbers), reports)
    extension.growth.excluded = excluded
    extension.check()
    with document.compound_edit():
        extension.make()
        workbook.atomically(lambda: write_rows(document, block.sheet, block.last + 1, rows))
    return extension.outcome([*rows.notes, *_column_notes(block, columns.values(), filled)])


def _refuse_duplicates(texts: Texts, block: DataBlock, rows: NewRows, file: str) -> None:
    """Refuse rows that the data have already, anywhere, in all the columns that the file gives."""
    if block.last < block.top:
        return
    old = np.column_stack(
        [block.sheet.read(Area(block.top, c, block.last, c)) for c in rows.values]
    )
    new = np.column_stack(list(rows.values.values()))
    near = _rows_with_like_numbers(old, new)
    known = dict(zip(_row_keys(texts, old[near]), (near + block.top).tolist()))
    keys = _row_keys(texts, new)
    if repeated := [(row, known[key]) for row, key in zip(rows.numbers, keys) if key in known]:
        row, old_row = repeated[0]
        counts = {"count": len(repeated), "total": len(keys), "row": row, "old_row": old_row}
        raise SheetfitError("append.duplicates", sheet=block.sheet.name, file=file, **counts)


@np.errstate(all="ignore")
def _rows_with_like_numbers(old: Boxed, new: Boxed) -> Ints:
    """The old rows that may equal a new one, by a quick comparison in single precision."""
    is_like = np.isin(old.astype(np.float32), new.astype(np.float32)) | ~is_number(old)
    return np.flatnonzero(is_like.all(axis=1))


def _row_keys(texts: Texts, rows: Boxed) -> list[bytes]:
    """A key for each row that ignores letter case and digits after the 15th, as Excel does."""
    rows, numbers = rows.copy(), is_number(rows)
    rows[numbers] = [float(f"{number:.15g}") for number in rows[numbers].tolist()]
    table = np.ascontiguousarray(texts.caseless(rows))
    return table.view(f"V{table.itemsize * table.shape[1]}").ravel().tolist()


def _column_notes(block: DataBlock, given: Collection[int], filled: Collection[int]) -> list[str]:
    """Notes on the block's columns that get no values from the file."""
    kinds = {
        "append.columns_not_given": {*block.columns} - {*given, *filled},
        "append.columns_calculated": {*given} & {*filled},
    }
    return [
        Message(code, columns=", ".join(map(column_letters, sorted(columns))))
        for code, columns in kinds.items()
        if columns
    ]
