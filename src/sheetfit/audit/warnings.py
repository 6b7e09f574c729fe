"""Warnings of regression formulas that do not use all the data that they seem to."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from sheetfit.audit.regression_calls import RegressionCall, regression_calls
from sheetfit.data.detection import rows_above, rows_below
from sheetfit.data.detection.cell_kinds import classify_cells
from sheetfit.data.notes import list_addresses
from sheetfit.data.vectors import Vector
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Address, AddressSet
from sheetfit.formula.regression_signatures import REGRESSION_SIGNATURES
from sheetfit.i18n.messages import Message
from sheetfit.values import is_text
from sheetfit.xlsx.document import Document


class RangeWarning(NamedTuple):
    """Regression formulas, and the data that they miss."""

    kind: Literal["text-numbers", "short-range"]
    cells: tuple[Address, ...]
    missed: tuple[Address, ...]

    @property
    def message(self) -> Message:
        return Message(
            f"audit.{self.kind}",
            cells=list_addresses(self.cells),
            missed=list_addresses(self.missed),
        )

    def to_json(self) -> dict[str, object]:
        cells, missed = list(map(str, self.cells)), list(map(str, self.missed))
        return {"kind": self.kind, "cells": cells, "missed": missed, "message": self.message}


def range_warnings(document: Document, excluded: AddressSet) -> Iterator[RangeWarning]:
    """The warnings for each pair of y and x ranges, however many formulas read it."""
    calls_by_ranges: dict[frozenset[Address], list[RegressionCall]] = defaultdict(list)
    y_ranges: dict[tuple[object, ...], set[Address]] = defaultdict(set)
    for call in regression_calls(document.workbook, excluded):
        calls_by_ranges[frozenset((call.y, call.x))].append(call)
        y_ranges[_function_and_columns(call)].add(call.y)
    for calls in calls_by_ranges.values():
        ranges = (calls[0].y, calls[0].x)
        skip_text = [call for call in calls if REGRESSION_SIGNATURES[call.function].const is None]
        if skip_text and (missed := _numbers_stored_as_text(document.workbook, ranges)):
            yield RangeWarning("text-numbers", _cells(skip_text), missed)
        # One function over several spans of the same columns is a comparison of groups.
        if any(len(y_ranges[_function_and_columns(call)]) > 1 for call in calls):
            continue
        if missed := _data_outside(document, ranges, excluded):
            yield RangeWarning("short-range", _cells(calls), missed)


def _cells(calls: Sequence[RegressionCall]) -> tuple[Address, ...]:
    return tuple(dict.fromkeys(call.cells for call in calls))


def _function_and_columns(call: RegressionCall) -> tuple[object, ...]:
    """What calls share if they differ only in which part of the same columns, or rows, they use."""
    lines = [
        (sheet, "row", area.top) if area.height == 1 else (sheet, "column", area.left)
        for sheet, area in (call.y, call.x)
    ]
    return call.function, *lines


def _numbers_stored_as_text(workbook: Workbook, ranges: Sequence[Address]) -> tuple[Address, ...]:
    found: list[Address] = []
    for name, area in ranges:
        sheet = workbook.sheet(name)
        for line in Vector.of(sheet, workbook.occupied(sheet, area)):
            cells = line.read()
            found += line.cells(classify_cells(workbook, cells).numbers & is_text(cells))
    return tuple(found)


def _data_outside(
    document: Document, ranges: Sequence[Address], excluded: AddressSet
) -> tuple[Address, ...]:
    """The cells of y in the rows, above or below the ranges, where both y and x have data."""
    above, below = rows_above(document, ranges), rows_below(document, ranges, excluded)
    y = Vector.of(document.workbook.sheet(ranges[0].sheet), ranges[0].area)[0]
    parts = (y.between(y.first - above, y.first - 1), y.between(y.last + 1, y.last + below))
    return tuple(part.address for part in parts if part.length)
