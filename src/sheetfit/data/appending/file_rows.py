"""Which rows of a file that is to be appended are data."""

from collections import defaultdict

import numpy as np

from sheetfit.data.detection import starting_at
from sheetfit.data.lines import Vector
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Area, true_spans
from sheetfit.i18n.messages import Message
from sheetfit.values import Boxed, Ints, Mask, is_blank, is_number


def data_rows(
    workbook: Workbook, cells: Boxed, header: int, is_known: Mask, file: str
) -> tuple[Ints, list[str]]:
    """The rows of data after the header, counted from 0, and notes on those that are left out.

    A row whose label `is_known` from the old data is data, where it might also be a total.
    """
    is_filled = ~is_blank(cells).all(axis=1) & (np.arange(len(cells)) > header)
    noted = _noted_rows(workbook, cells, header)
    follows_total = np.logical_or.accumulate(noted["totals"])
    unclear = (noted["unclear"] & ~is_known) | (noted["below"] & ~follows_total)
    unclear &= ~noted["totals"]
    if unclear.any():
        raise SheetfitError("append.unclear_rows", rows=_rows(unclear), file=file)
    left_out = {
        "append.left_out_totals": noted["totals"],
        "append.left_out_header": noted["header"],
        "append.left_out_below": noted["below"],
        "append.left_out_remark": _remarks(cells, is_filled),
    }
    notes: list[str] = []
    for code, rows in left_out.items():
        if (rows := rows & is_filled).any():
            notes.append(Message(code, rows=_rows(rows), file=file))
            is_filled &= ~rows
    return np.flatnonzero(is_filled), notes


def _noted_rows(workbook: Workbook, cells: Boxed, header: int) -> dict[str, Mask]:
    """For each kind of note, the rows that get it in any column of numbers."""
    sheet = Sheet("file", len(workbook.sheets))  # it is in no workbook, but shares the texts
    sheet.values.write(Area.sized(1, 1, *cells.shape), cells)
    noted: dict[str, Mask] = defaultdict(lambda: np.zeros(len(cells), bool))
    for place in np.flatnonzero(is_number(cells[header + 1 :]).any(axis=0)).tolist():
        column = Vector(sheet, False, place + 1, 1, len(cells))
        label = column.at(header + 1) if header >= 0 else None
        source = starting_at(workbook, column.at(header + 2), label)
        for note in source.notes if source else ():
            noted[note.kind] |= column.within(note.addresses)
    return noted


def _remarks(cells: Boxed, is_filled: Mask) -> Mask:
    """A mask of the rows with one text alone, in a column of numbers or set off under the data."""
    numbers, filled = is_number(cells) & is_filled[:, None], ~is_blank(cells)
    is_numeric = 2 * numbers.sum(axis=0) >= filled[is_filled].sum(axis=0)
    is_lone_text = is_filled & (filled.sum(axis=1) == 1) & ~numbers.any(axis=1)
    if cells.shape[1] == 1 or not numbers.any():  # there a word stands in for a value
        return np.zeros_like(is_filled)
    is_under = np.arange(len(cells)) > np.flatnonzero(numbers.any(axis=1))[-1]
    is_set_off = np.logical_or.accumulate(is_under & ~is_filled)
    return is_lone_text & (filled[:, is_numeric].any(axis=1) | is_set_off)


def _rows(chosen: Mask) -> str:
    """The chosen rows, as `row 5` or `rows 5, 7-9`."""
    spans = ("-".join(dict.fromkeys(map(str, span))) for span in true_spans(chosen, 1))
    return Message("append.rows" if chosen.sum() > 1 else "append.row", numbers=", ".join(spans))
