"""Ranges that are given in place of typed points or readings, and are followed live."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from sheetfit.data.dataset.conversion import variables_from
from sheetfit.data.dataset.selection import Data, DataFinder
from sheetfit.data.dataset.variables import Variable
from sheetfit.data.detection import DataRange
from sheetfit.data.detection.labels import cell_label, normalise_label
from sheetfit.data.notes import Note
from sheetfit.data.vectors import Vector
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address
from sheetfit.reports.options import Points
from sheetfit.reports.regression.inputs import LinkedCells, LinkedRange
from sheetfit.reports.regression.model import RegressionModel
from sheetfit.reports.regression.terms import Predictor
from sheetfit.values import Ints, is_blank, is_number
from sheetfit.xlsx.document import Document


def split_ranges(
    finder: DataFinder, given: Points, categories: Iterable[str]
) -> tuple[Points, list[Address]]:
    """An option's typed values, and its ranges. A category such as Q1 is no cell."""
    is_list = isinstance(given, list | tuple) and not isinstance(given, Address)
    items = list(given) if is_list and isinstance(given, Iterable) else [given]
    named = [item for item in items if isinstance(item, str | Address)]
    known = set(map(normalise_label, categories)) if named else set()
    found = {item: cells for item in named if (cells := _range_of(finder, item, known))}
    if not found:
        return given, []
    typed = [item for item in items if not isinstance(item, str | Address) or item not in found]
    return typed, list(found.values())


def _range_of(finder: DataFinder, item: Data, categories: set[str]) -> Address | None:
    """The cells that an item names: a range, a defined name or a header. None for a value."""
    if isinstance(item, Address):
        return item
    is_value = re.match(r"\s*[-+\d.,]", item) and "!" not in item
    if is_value or normalise_label(item) in categories:
        return None
    try:
        return finder.cells(item)
    except SheetfitError:
        if "!" in item:
            raise
        return None


def linked_cells(
    document: Document, model: RegressionModel, ranges: Sequence[tuple[str, Address]]
) -> LinkedCells:
    """The variables in each range, which is given with its role: "predict" or "solve"."""
    linked = []
    for number, (role, address) in enumerate(ranges):
        sheet = document.workbook.sheet(address.sheet)
        area = document.workbook.occupied(sheet, address.area)
        if role == "predict":
            variables = _points(document, model, address._replace(area=area))
            is_complete = np.logical_and.reduce([is_number(v.values) for v in variables])
        else:
            lines = Vector.of(sheet, area, model.data.response.in_rows and area.height == 1)
            variables = _readings(document, model, lines)
            is_complete = np.logical_or.reduce([is_number(v.values) for v in variables])
        if not is_complete.any():
            raise SheetfitError("terms.empty_range", name=role, cells=address)
        places = np.flatnonzero(is_complete)
        _note_the_rest(model, variables, places)
        linked.append(LinkedRange(role, f"range{number}", address, variables, places))
    return LinkedCells(linked)


def _points(document: Document, model: RegressionModel, address: Address) -> list[Variable]:
    """A variable for each input: by header if the range has them all, and else in order."""
    inputs, workbook = model.inputs.predictors, document.workbook
    sheet, area = workbook.sheet(address.sheet), address.area
    is_across = area.width != len(inputs) or model.data.response.in_rows
    lines = Vector.of(sheet, area, is_across and area.height == len(inputs))
    for start in (lines[0].first, lines[0].first - 1):
        if start and (named := _by_header(document, inputs, lines, start)):
            lines = named
            break
    if len(lines) != len(inputs):
        names = "; ".join(x.label for x in inputs)
        raise SheetfitError("terms.range_width", cells=address, needed=len(inputs), names=names)
    sources = [DataRange(line, categories=tuple(x.categories)) for line, x in zip(lines, inputs)]
    variables = _variables(document, model, sources)
    for variable, x in zip(variables, inputs):
        if unknown := variable.categories[len(x.categories) :]:
            if not x.categories:
                raise SheetfitError("reports.not_number_or_date", name="predict", value=unknown[0])
            known = ", ".join(x.categories)
            raise SheetfitError("reports.no_category", name=x.label, value=unknown[0], known=known)
    return [variable._replace(name=x.label) for variable, x in zip(variables, inputs)]


def _by_header(
    document: Document, inputs: Sequence[Predictor], lines: list[Vector], row: int
) -> list[Vector]:
    """Each input's cells under its name in a row; none unless that row has all the names."""
    under = {
        normalise_label(cell_label(document.workbook, line.at(row).read()[0])): line
        for line in lines
    }
    found = [
        under.get(normalise_label(x.label)) or under.get(normalise_label(x.bare_name or x.label))
        for x in inputs
    ]
    named = [line._replace(first=row + 1) for line in found if line and line.last > row]
    return named if len(named) == len(inputs) else []


def _readings(document: Document, model: RegressionModel, lines: list[Vector]) -> list[Variable]:
    """A variable for each column of replicates. A column of names is passed over."""
    filled = [DataRange(line) for line in lines if not is_blank(line.read()).all()]
    variables = _variables(document, model, filled)
    return [variable for variable in variables if not variable.categories]


def _variables(
    document: Document, model: RegressionModel, sources: list[DataRange]
) -> list[Variable]:
    nothing = [np.zeros(source.line.length, bool) for source in sources]
    return variables_from(document, sources, nothing, model.reader.locale)


def _note_the_rest(model: RegressionModel, variables: list[Variable], places: Ints) -> None:
    """Add a note on the cells of a range that hold something, but are in no row that is used."""
    unused = np.ones(len(variables[0].values), bool)
    unused[places] = False
    if cells := [cell for v in variables for cell in v.cells(unused & ~v.blank)]:
        model.data.notes.append(Note("passed", tuple(cells)))
