"""From cells to variables: numbers stored as text are converted, and words become categories."""

from collections.abc import Sequence

import numpy as np

from sheetfit.data.dataset.variables import Variable
from sheetfit.data.detection import DataRange
from sheetfit.data.detection.cell_kinds import CellKinds, classify_cells, distinct_texts
from sheetfit.data.detection.labels import cell_label, normalise_label
from sheetfit.data.notes import list_addresses
from sheetfit.data.text_values import text_columns
from sheetfit.data.text_values.text_columns import Conventions
from sheetfit.data.vectors import Vector
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.values import (
    BLANK,
    NO_RESULT,
    Boxed,
    Floats,
    Mask,
    bits,
    identical,
    is_error,
    is_number,
    is_text,
)
from sheetfit.xlsx.document import Document
from sheetfit.xlsx.formatting import styles


def variables_from(
    document: Document, sources: Sequence[DataRange], excluded: Sequence[Mask], locale: str | None
) -> list[Variable]:
    """A variable for each source. Its excluded cells may hold anything, even errors."""
    conventions = text_columns.conventions_of(locale)
    if not locale:
        conventions = _conventions_in(document.workbook, sources)
    return [_variable(document, *pair, conventions) for pair in zip(sources, excluded)]


def _variable(
    document: Document, source: DataRange, excluded: Mask, conventions: Conventions
) -> Variable:
    workbook, line = document.workbook, source.line
    source.refuse_unclear(excluded)
    skipped = line.within(address for note in source.notes for address in note.addresses)
    cells = np.where(skipped | excluded, BLANK, line.read())
    cells[line.length - source.padding :] = BLANK
    _refuse_errors(workbook, line, cells)
    contents = classify_cells(workbook, cells)
    categories: tuple[str, ...] = ()
    converted, is_date = np.zeros(line.length, bool), False
    if contents.is_numeric and not source.categories:
        values, is_date = _numbers(document, line, cells, contents, conventions)
        converted = is_number(values) & ~is_number(cells)
    elif (contents.words | contents.numbers).any():
        given = contents.words | contents.numbers
        values, categories = categories_in(workbook, cells, given, source.categories)
    else:
        raise SheetfitError("data.no_data", cells=line.address)
    name = cell_label(workbook, source.label.read()[0]) if source.label else ""
    label = source.label.address if source.label else None
    variable = Variable(
        name, line, label, values, converted, is_date, categories, contents.blank, skipped
    )
    return variable._replace(is_found=source.is_found)


def _numbers(
    document: Document, line: Vector, cells: Boxed, contents: CellKinds, conventions: Conventions
) -> tuple[Floats, bool]:
    """A numeric column's values, with text converted, and whether they are dates."""
    workbook, real = document.workbook, is_number(cells)
    values, is_date = np.where(real, cells, np.nan), False
    if real.any():
        place = line.at(line.first + int(real.argmax())).area
        is_date = styles.is_date(document, line.sheet, place.top, place.left)
    as_text = np.flatnonzero(contents.numbers & ~real)
    if len(as_text):
        strings, which = distinct_texts(workbook, cells[as_text])
        column = text_columns.TextColumn(strings, workbook.settings.date1904)
        reading = column.read(*conventions)
        is_date = is_date if real.any() else reading.is_date
        suits = is_date | ~column.is_date  # among plain numbers, "3-4" is a remark and not a date
        unclear = np.isin(which, reading.ambiguous) & suits[which]
        if unclear.any():
            first = int(unclear.argmax())
            cell = line.at(line.first + int(as_text[first])).address
            raise text_columns.ambiguity(strings[which[first]], cell)
        values[as_text] = np.where(suits, reading.values, np.nan)[which]
    return values, is_date


def categories_in(
    workbook: Workbook, cells: Boxed, given: Mask, declared: Sequence[str]
) -> tuple[Floats, tuple[str, ...]]:
    """Each cell's category number, and the categories: as declared, or in order of appearance."""
    distinct, firsts, which = np.unique(bits(cells[given]), return_index=True, return_inverse=True)
    places, names = np.empty(len(distinct)), dict[str, tuple[int, str]]()
    for name in declared:
        names.setdefault(normalise_label(name), (len(names), name))
    for index in np.argsort(firsts).tolist():
        name = cell_label(workbook, distinct.view(np.float64)[index])
        places[index] = names.setdefault(normalise_label(name), (len(names), name))[0]
    values = np.full(len(cells), np.nan)
    values[given] = places[which]
    return values, tuple(name for _, name in names.values())


def _conventions_in(workbook: Workbook, sources: Sequence[DataRange]) -> Conventions:
    """The decimal mark and date order that the sources' numbers stored as text reveal."""
    texts = (cells[is_text(cells)] for cells in (source.line.read() for source in sources))
    columns = [
        text_columns.TextColumn(distinct_texts(workbook, cells)[0]) for cells in texts if len(cells)
    ]
    marks, day_firsts = [c.marks for c in columns], [c.day_firsts for c in columns]
    return Conventions(text_columns.unanimous(marks), text_columns.unanimous(day_firsts))


def _refuse_errors(workbook: Workbook, line: Vector, cells: Boxed) -> None:
    if (missing := identical(cells, NO_RESULT)).any():
        raise SheetfitError("data.not_calculated", cells=list_addresses(line.cells(missing)))
    if (errors := is_error(cells)).any():
        error = cell_label(workbook, cells[errors][0])
        raise SheetfitError(
            "data.holds_error", error=error, cells=list_addresses(line.cells(errors))
        )
