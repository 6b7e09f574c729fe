"""Named arrays as the columns of a sheet, which is made only when something needs its cells."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sheetfit.data.dataset.variables import Variable
from sheetfit.data.detection.labels import normalise_label
from sheetfit.data.entry.cells import enter
from sheetfit.data.vectors import Vector
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Address, Area
from sheetfit.reports.calculation import Snapshot
from sheetfit.stats.elementwise import all_true
from sheetfit.values import Floats, Ints
from sheetfit.xlsx.document import Document

_SHEET = Sheet("Data", 0)  # stays empty, and only gives the variables their addresses


class NamedColumn(NamedTuple):
    """One array, with the name that heads it."""

    name: str
    values: np.ndarray
    codes: Ints | None = None  # of a Categorical: each value's place among its categories, or -1


class ArraySnapshot(Snapshot):
    """The snapshot of a sheet that holds some columns under their names."""

    def __init__(self, columns: Sequence[NamedColumn]) -> None:
        self.date1904, self._columns = False, columns

    def to_workbook(self) -> Workbook:
        return new_document(self._columns)[0].workbook


def new_document(columns: Sequence[NamedColumn]) -> tuple[Document, list[Address]]:
    """A workbook with the columns under their names, and the range of each with its name."""
    document = Document.new(_SHEET.name)
    sheet, addresses = document.active_sheet, []
    for column, (name, values, _) in enumerate(columns, 1):
        document.workbook.write(sheet, Area.cell(1, column), name)
        enter(document, [(sheet, Area.cell(2, column), values)], None)
        addresses.append(Address(sheet.name, Area(1, column, len(values) + 1, column)))
    return document, addresses


def as_variable(column: NamedColumn, place: int, is_group: bool, values: Floats) -> Variable | None:
    """The variable of plain numbers, or of names of groups, copied into `values`.

    None for any other values, which need a sheet's reading.
    """
    categories: tuple[str, ...] = ()
    if _is_numeric(column):
        try:
            values[:] = column.values
        except OverflowError:
            return None
    elif is_group and (grouped := _groups(column)):
        values[:], categories = grouped
    else:
        return None
    line = Vector(_SHEET, False, place, 2, len(values) + 1)
    none = blank = np.zeros(len(values), bool)
    if not all_true(np.isfinite(values)):
        blank = np.isnan(values)
        if blank.all() or np.isinf(values).any():
            return None
    name, label = " ".join(column.name.split()), line.at(1).address
    return Variable(name, line, label, values, none, False, categories, blank, none)


def _is_numeric(column: NamedColumn) -> bool:
    values = column.values
    if column.codes is not None or not len(values):
        return False
    if values.dtype == object and not isinstance(values[0], str):
        return set(map(type, values)) <= {float, int, np.float64}
    return values.dtype.kind in "fiu"


def _groups(column: NamedColumn) -> tuple[Floats, tuple[str, ...]] | None:
    """Each row's group, and the groups' names, if all are texts."""
    values = column.values
    if not _is_text(values):
        return None
    # Neighbours are mostly alike, so only the first of each run is looked up.
    starts = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
    firsts = values[starts].tolist()
    distinct = dict.fromkeys(firsts)
    if not distinct or not all(text.strip() for text in distinct):
        return None
    if column.codes is not None:
        distinct = dict.fromkeys(values[np.unique(column.codes, return_index=True)[1]].tolist())
    names: dict[str, tuple[int, str]] = {}
    places = {
        text: names.setdefault(normalise_label(text), (len(names), " ".join(text.split())))[0]
        for text in distinct
    }
    codes = np.fromiter(map(places.__getitem__, firsts), float, len(firsts))
    lengths = np.diff(starts, append=len(values))
    return codes.repeat(lengths), tuple(name for _, name in names.values())


def _is_text(values: np.ndarray) -> bool:
    return values.dtype.kind == "U" or (values.dtype == object and set(map(type, values)) == {str})
