"""Reading an analysis's variables from the ranges and headers that the user gave."""

from collections.abc import Sequence
from typing import NamedTuple

from sheetfit.data.dataset.exclusions import Rows, exclusion_mask
from sheetfit.data.dataset.selection import read_variables
from sheetfit.data.dataset.variables import Variable
from sheetfit.data.detection import DataRange
from sheetfit.data.detection.cell_kinds import classify_cells
from sheetfit.data.detection.labels import cell_label
from sheetfit.data.notes import Note, list_addresses
from sheetfit.data.vectors import Vector
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address
from sheetfit.reports.analysis.tools import Tool
from sheetfit.values import is_blank
from sheetfit.xlsx.document import Document


class AnalysisData(NamedTuple):
    """The variables of an analysis, the notes on reading them, and any row labels or bins."""

    variables: list[Variable]
    notes: list[Note]
    row_labels: Vector | None = None
    bins: Variable | None = None


def read_numeric(
    document: Document, sources: Sequence[DataRange], locale: str | None
) -> tuple[list[Variable], list[Note]]:
    """The sources as variables, with notes. One that holds categories is refused."""
    variables, notes = read_variables(document, sources, (), locale)
    for variable in variables:
        if variable.categories:
            raise SheetfitError(
                "reports.text_variable", variable=str(variable), text=variable.categories[0]
            )
    return variables, notes


def check_variable_count(tool: Tool, sources: Sequence[DataRange]) -> None:
    """Refuse fewer or more variables than the tool takes."""
    if tool.fewest <= len(sources) <= tool.most:
        return
    found = {
        "tool": tool.name,
        "count": len(sources),
        "cells": list_addresses([s.line.address for s in sources]),
    }
    if tool.fewest == tool.most:
        raise SheetfitError("reports.variable_count", limit=tool.most, **found)
    if len(sources) < tool.fewest:
        raise SheetfitError("reports.too_few_variables", limit=tool.fewest, **found)
    raise SheetfitError("reports.too_many_variables", limit=tool.most, **found)


def has_row_labels(workbook: Workbook, sources: Sequence[DataRange], is_promised: bool) -> bool:
    """Whether a table's first column is of labels: as promised, or as its text or corner shows."""
    first, *others = sources
    contents = classify_cells(workbook, first.line.read())
    has_empty_corner = first.label is not None and bool(is_blank(first.label.read()).all())
    return bool(others) and (is_promised or has_empty_corner or not contents.is_numeric)


def labels_in(workbook: Workbook, line: Vector) -> list[str]:
    return [cell_label(workbook, cell) for cell in line.read()]


def without_rows(sources: Sequence[DataRange], rows: Rows) -> list[DataRange]:
    """The sources with some rows of the sheet noted as excluded."""
    lines = [source.line for source in sources]
    hull = lines[0].between(min(line.first for line in lines), max(line.last for line in lines))
    excluded = exclusion_mask(hull, rows)
    own = (line.cells(excluded[line.first - hull.first :][: line.length]) for line in lines)
    return [_noting(source, "excluded", cells) for source, cells in zip(sources, own)]


def without_cells(
    sources: Sequence[DataRange], kind: str, cells: Sequence[Address]
) -> list[DataRange]:
    """The sources with a note of this kind on the cells, which leaves them out."""
    return [_noting(s, kind, [a for a in cells if a.overlaps(s.line.address)]) for s in sources]


def trimmed(source: DataRange) -> DataRange:
    """The source without the empty cells that only made it as long as its neighbours."""
    line = source.line
    return source._replace(line=line._replace(last=line.last - source.padding), padding=0)


def padded(sources: Sequence[DataRange]) -> list[DataRange]:
    """The sources at the length of the longest, since a new row may be partly empty."""
    length = max(source.line.length for source in sources)
    return [s._replace(line=s.line._replace(last=s.line.first + length - 1)) for s in sources]


def _noting(source: DataRange, kind: str, cells: Sequence[Address]) -> DataRange:
    """The source with one more note."""
    return source._replace(notes=(*source.notes, Note(kind, tuple(cells))))
