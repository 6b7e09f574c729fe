"""Adding a file's rows under a workbook's data, and extending all that ran to the end of it."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np

from sheetfit.data.appending.blocks import Block, areas_on
from sheetfit.data.appending.extending import Appended, Extension
from sheetfit.data.appending.filled import filled_columns
from sheetfit.data.appending.incoming import Incoming, NewRows
from sheetfit.data.appending.matching import destination
from sheetfit.errors import SheetfitError
from sheetfit.files import Source
from sheetfit.formula.address import Address, Area, column_letters
from sheetfit.values import Boxed, Ints, Texts, is_number
from sheetfit.xlsx.document import Document
from sheetfit.xlsx.styles import Style, apply_style, number_format

__all__ = ["Appended", "append_rows"]


def append_rows(
    document: Document,
    source: Source,
    sheet: str | None = None,
    locale: str | None = None,
    encoding: str | None = None,
    leave: Sequence[Address] = (),
    allow_duplicates: bool = False,
    avoid: Sequence[Address] = (),
    excluded: Iterable[Address] = (),
) -> Appended:
    """A refusal comes before any edit.

    The areas to `avoid` hold no data. Those to `leave` hold none either, and are not changed.
    """
    workbook = document.workbook
    workbook.calculate()
    leave = [*leave, *excluded]
    incoming = Incoming(source, workbook, locale, encoding)
    block, header, columns = destination(document, incoming, sheet, [*leave, *avoid])
    filled = filled_columns(block, areas_on(block.sheet, leave))
    rows = incoming.rows_for(block, header, {p: c for p, c in columns.items() if c not in filled})
    if not allow_duplicates:
        _refuse_duplicates(workbook.texts, block, rows, incoming.name)
    extension = Extension(document, block, len(rows.numbers), leave)
    extension.check()
    extension.make()
    workbook.atomically(lambda: _write(document, block, rows))  # Ctrl-C leaves no half rows
    return extension.outcome([*rows.notes, *_remarks(block, columns.values(), filled)])


def _refuse_duplicates(texts: Texts, block: Block, rows: NewRows, file: str) -> None:
    """Refuse rows that the data have already, anywhere, in all the columns that the file gives."""
    if block.last < block.top:
        return
    old = np.column_stack(
        [block.sheet.read(Area(block.top, c, block.last, c)) for c in rows.values]
    )
    new = np.column_stack(list(rows.values.values()))
    near = _rows_with_like_numbers(old, new)
    known = dict(zip(_row_keys(texts, old[near]), (near + block.top).tolist()))
    news = _row_keys(texts, new)
    if repeated := [(row, known[key]) for row, key in zip(rows.numbers, news) if key in known]:
        (row, old_row), sheet = repeated[0], block.sheet.name
        raise SheetfitError(
            f"{sheet} already has {len(repeated):,} of the {len(news):,} rows of {file}: its row "
            f"{row} is row {old_row} there; remove them from the file, or give --allow-duplicates "
            "if they are new observations"
        )


@np.errstate(all="ignore")
def _rows_with_like_numbers(old: Boxed, new: Boxed) -> Ints:
    """A sieve in single precision, which spares most rows the slow rounding of `_row_keys`."""
    is_like = np.isin(old.astype(np.float32), new.astype(np.float32)) | ~is_number(old)
    return np.flatnonzero(is_like.all(axis=1))


def _row_keys(texts: Texts, rows: Boxed) -> list[bytes]:
    """Equal as in Excel, which ignores letter case, and exports only 15 digits."""
    rows, numbers = rows.copy(), is_number(rows)
    rows[numbers] = [float(f"{number:.15g}") for number in rows[numbers].tolist()]
    table = np.ascontiguousarray(texts.caseless(rows))
    return table.view(f"V{table.itemsize * table.shape[1]}").ravel().tolist()


def _write(document: Document, block: Block, rows: NewRows) -> None:
    """The new rows look like the last one, which need not say how to show a date."""
    for column, values in rows.values.items():
        area = Area.sized(block.last + 1, column, len(values), 1)
        document.workbook.write(block.sheet, area, values[:, None])
        if number_format(document, block.sheet, area.top, column) == "General":
            for code, chosen in rows.formats[column].items():
                style = Style(number_format=code)
                apply_style(document, block.sheet, area, style, where=chosen[:, None])


def _remarks(block: Block, given: Collection[int], filled: Collection[int]) -> list[str]:
    kinds = {
        "The file has nothing for these columns": {*block.columns} - {*given, *filled},
        "Formulas take the place of the file's values in": {*given} & {*filled},
    }
    return [
        f"{kind}: {', '.join(map(column_letters, sorted(columns)))}"
        for kind, columns in kinds.items()
        if columns
    ]
