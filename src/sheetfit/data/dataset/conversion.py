"""From cells to variables: numbers stored as text are converted, and words become categories."""

from collections.abc import Sequence

import numpy as np

from sheetfit.data.dataset.variables import Variable, listed
from sheetfit.data.detection import Source
from sheetfit.data.detection.cell_kinds import Contents, contents_of, distinct_texts
from sheetfit.data.detection.labels import cell_label, normalise_label
from sheetfit.data.lines import Vector
from sheetfit.data.text_values import text_columns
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
from sheetfit.xlsx import styles
from sheetfit.xlsx.document import Document

Habits = tuple[str | None, bool | None]  # the decimal mark, and whether the day comes first


def variables_from(
    document: Document, sources: Sequence[Source], excluded: Sequence[Mask], locale: str | None
) -> list[Variable]:
    """A cell that is excluded may hold anything, even an error."""
    habits = text_columns.habits_of(locale) if locale else _habits(document.workbook, sources)
    return [_variable(document, *pair, habits) for pair in zip(sources, excluded)]


def _variable(document: Document, source: Source, excluded: Mask, habits: Habits) -> Variable:
    workbook, line = document.workbook, source.line
    if question := source.question(excluded):
        raise question
    skipped = line.within(address for note in source.notes for address in note.addresses)
    cells = np.where(skipped | excluded, BLANK, line.read())
    cells[line.length - source.padding :] = BLANK
    _refuse_errors(workbook, line, cells)
    contents = contents_of(workbook, cells)
    categories: tuple[str, ...] = ()
    converted, is_date = np.zeros(line.length, bool), False
    if contents.is_numeric and not source.categories:
        values, is_date = _numbers(document, line, cells, contents, habits)
        converted = is_number(values) & ~is_number(cells)
    elif (contents.words | contents.numbers).any():
        given = contents.words | contents.numbers
        values, categories = _categories(workbook, cells, given, source.categories)
    else:
        raise SheetfitError(f"{line.address} holds no data; check the range and its sheet")
    name = cell_label(workbook, source.label.read()[0]) if source.label else ""
    label = source.label.address if source.label else None
    variable = Variable(
        name, line, label, values, converted, is_date, categories, contents.blank, skipped
    )
    return variable._replace(is_found=source.is_found)


def _numbers(
    document: Document, line: Vector, cells: Boxed, contents: Contents, habits: Habits
) -> tuple[Floats, bool]:
    workbook, real = document.workbook, is_number(cells)
    values, is_date = np.where(real, cells, np.nan), False
    if real.any():
        place = line.at(line.first + int(real.argmax())).area
        is_date = styles.is_date(document, line.sheet, place.top, place.left)
    spelled = np.flatnonzero(contents.numbers & ~real)
    if len(spelled):
        strings, which = distinct_texts(workbook, cells[spelled])
        column = text_columns.TextColumn(strings, workbook.date1904)
        reading = column.read(*habits)
        is_date = is_date if real.any() else reading.is_date
        suits = is_date | ~column.is_date  # among plain numbers, "3-4" is a remark and not a date
        unclear = np.isin(which, reading.ambiguous) & suits[which]
        if unclear.any():
            first = int(unclear.argmax())
            cell = line.at(line.first + int(spelled[first])).address
            raise text_columns.ambiguity(strings[which[first]], cell)
        values[spelled] = np.where(suits, reading.values, np.nan)[which]
    return values, is_date


def _categories(
    workbook: Workbook, cells: Boxed, given: Mask, declared: Sequence[str]
) -> tuple[Floats, tuple[str, ...]]:
    """Each cell's place among the categories: in the order declared, or that they appear in."""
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


def _habits(workbook: Workbook, sources: Sequence[Source]) -> Habits:
    """How the numbers and dates that are stored as text are written, as far as they show it."""
    texts = (cells[is_text(cells)] for cells in (source.line.read() for source in sources))
    columns = [
        text_columns.TextColumn(distinct_texts(workbook, cells)[0]) for cells in texts if len(cells)
    ]
    return (
        text_columns.unanimous((column.marks for column in columns), None),
        text_columns.unanimous((column.day_firsts for column in columns), None),
    )


def _refuse_errors(workbook: Workbook, line: Vector, cells: Boxed) -> None:
    if (lacking := identical(cells, NO_RESULT)).any():
        raise SheetfitError(
            f"{listed(line.cells(lacking))} cannot be calculated; "
            "open and save the workbook in Excel, or leave those rows out with --exclude"
        )
    if (wrong := is_error(cells)).any():
        raise SheetfitError(
            f"there is {cell_label(workbook, cells[wrong][0])} in {listed(line.cells(wrong))}; "
            "correct it, or leave those rows out with --exclude"
        )
