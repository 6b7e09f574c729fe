"""Variables lined up row by row for a regression: paired safely, and complete cases only."""

from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from sheetfit import limits
from sheetfit.data.dataset.exclusions import Rows, exclusion_mask
from sheetfit.data.dataset.selection import Data, DataFinder, merge_notes, read_variables
from sheetfit.data.dataset.variables import Variable
from sheetfit.data.detection import DataRange
from sheetfit.data.notes import Note
from sheetfit.data.vectors import Vector
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address
from sheetfit.values import Floats, Ints, Mask, bits, is_blank, is_number, is_text
from sheetfit.xlsx.document import Document

_MOST_CATEGORIES = 200  # a column with more holds names or remarks


class Observations(NamedTuple):
    """The complete cases of a regression, with the variables that they come from."""

    response: Variable
    predictors: list[Variable]
    y: Floats  # (points,)
    x: Floats  # (points, predictors); a category is its place among the variable's
    used: Ints  # each point's place in the variables
    notes: list[Note]
    given: list[Variable]  # y and each x, with the unused rows at their ends

    @property
    def rows(self) -> Ints:
        """Each point's row on the response's sheet; its column, for data in rows."""
        return self.used + self.response.line.first

    @property
    def is_plain(self) -> bool:
        """True if the variables' cells are the points, with nothing left out or converted."""
        return all(variable.is_plain for variable in (self.response, *self.predictors))


def select_observations(
    document: Document,
    y: Data,
    x: Sequence[Data],
    *,
    labels: bool | None = None,
    exclude: Rows = (),
    locale: str | None = None,
    sheet: str | None = None,
    excluded: Iterable[Address] = (),
    detect: bool = False,
    categorical: Mapping[int, tuple[str, ...]] | None = None,
) -> Observations:
    """The complete cases of y and x, without the rows to `exclude`.

    No data are sought in the `excluded` cells. `categorical` gives the declared categories of
    columns of x, by their places.
    """
    sources = _sources(DataFinder(document, sheet, excluded, detect), y, x, labels)
    for place, categories in (categorical or {}).items():
        sources[place + 1] = sources[place + 1]._replace(categories=categories)
    variables, notes = read_variables(document, sources, exclude, locale)
    if variables[0].categories:
        raise SheetfitError("data.y_is_text", y=str(variables[0]), text=variables[0].categories[0])
    forecasts = _forecast_rows(variables)
    notes.append(Note("forecast", variables[0].cells(forecasts)))
    variables[0] = variables[0]._replace(skipped=variables[0].skipped | forecasts)
    used, left_out = complete_cases(variables)
    if not len(used):
        ranges = [variable.address for variable in variables]
        raise SheetfitError("data.no_complete_row", ranges=ranges)
    response, *predictors = (v.part(int(used[0]), int(used[-1]) + 1) for v in variables)
    used = used - used[0]
    left_out += [_category_note(variable, used) for variable in predictors if variable.categories]
    values = np.array([variable.values[used] for variable in predictors]).T
    notes = merge_notes(notes + left_out)
    return Observations(response, predictors, response.values[used], values, used, notes, variables)


def complete_cases(variables: Sequence[Variable], exclude: Rows = ()) -> tuple[Ints, list[Note]]:
    """The places where every variable has a value, and notes on the rest."""
    first = variables[0]
    for other in variables:
        if other.line.length != first.line.length:
            counts = {"count": first.line.length, "other_count": other.line.length}
            raise SheetfitError(
                "data.lengths_differ", one=first.address, other=other.address, **counts
            )
    excluded = exclusion_mask(first.line, exclude)
    noted = np.logical_or.reduce([excluded, *(variable.skipped for variable in variables)])
    empty = np.logical_and.reduce([~noted, *(variable.blank for variable in variables)])
    missing = [~is_number(variable.values) & ~noted & ~empty for variable in variables]
    notes = [Note("excluded", first.cells(excluded)), Note("empty", first.cells(empty))]
    notes += [Note("incomplete", v.cells(cells)) for v, cells in zip(variables, missing)]
    used = ~np.logical_or.reduce([noted, empty, *missing])
    return np.flatnonzero(used), merge_notes(notes + pairing_notes(variables, used))


def _sources(
    finder: DataFinder, y: Data, x: Sequence[Data], labels: bool | None
) -> list[DataRange]:
    """The cells of y, and then of each x. A block of x lies the same way as y."""
    response, *predictors = finder.sources([y, *x], labels)
    if len(response) > 1:
        raise SheetfitError("data.y_is_wide", y=y, count=len(response))
    if response[0].line.in_rows and any(len(block) > 1 for block in predictors):
        response, *predictors = finder.sources([y, *x], labels, in_rows=True)
    sources = [*response, *(source for block in predictors for source in block)]
    if len(sources) < 2:
        raise SheetfitError("data.no_x")
    if any(source.line == response[0].line for source in sources[1:]):
        raise SheetfitError("data.y_in_x", cells=response[0].line.address)
    return sources


def _forecast_rows(variables: Sequence[Variable]) -> Mask:
    """A mask of the rows after the last y that have every x."""
    response, *predictors = variables
    rows = response.blank & ~response.skipped
    rows[: np.flatnonzero(is_number(response.values)).max(initial=-1) + 1] = False
    for variable in predictors:
        if variable.line.length == response.line.length:
            rows &= is_number(variable.values)
    return rows


def _category_note(variable: Variable, used: Ints) -> Note:
    """The note that names the base category. One category, or too many, is refused."""
    base, *others = np.unique(variable.values[used]).astype(int).tolist()
    most = min(_MOST_CATEGORIES, limits.ARRAY_CELLS // len(used), len(used) - 1)
    if not 0 < len(others) < most:
        code = "data.many_texts" if others else "data.one_text"
        raise SheetfitError(
            code, name=str(variable), count=len(others) + 1, text=variable.categories[base]
        )
    return Note("categories", (variable.address,), variable.name, variable.categories[base])


def pairing_notes(variables: Sequence[Variable], used: Mask) -> list[Note]:
    """Notes on columns of different tables that are paired with no key, such as a date.

    Tables whose keys disagree are refused.
    """
    found = [variable for variable in variables if variable.is_found and variable.label]
    if not used.any():
        return []
    unkeyed = [other for other in found[1:] if not _rows_match(found[0], other, used)]
    return [Note("paired", (found[0].address, other.address)) for other in unkeyed]


def _rows_match(one: Variable, two: Variable, used: Mask) -> bool:
    """True if two variables are in one table, or their tables have a key that agrees."""
    first, second = _table_columns(one), _table_columns(two)
    is_one_table = two.line in first.values()
    pairs = {(first[head], second[head]): True for head in first if head in second}
    if first and second:  # the first columns may be keys under different headers
        by_place = attrgetter("place")
        pairs.setdefault(
            (min(first.values(), key=by_place), min(second.values(), key=by_place)), False
        )
    conflicts = []
    for (left, right), has_one_header in pairs.items():
        if left == right or left == one.line or right == two.line:
            continue
        keys, others = bits(left.read())[used], bits(right.read())[used]
        is_unique, is_same = len(np.unique(keys)) == len(keys), (keys == others).all()
        if is_same and is_unique:
            return True
        is_shared = (np.isin(keys, others) & ~is_blank(keys.view(float))).mean() > 0.5
        signs = [is_shared, is_unique, has_one_header and not is_one_table]  # that these are keys
        if not is_same and np.count_nonzero(signs) > 1:
            row = int(np.flatnonzero(used)[(keys != others).argmax()])
            conflicts.append([line.at(line.first + row).address for line in (left, right)])
    if conflicts:
        raise SheetfitError("data.rows_differ", one=str(one), other=str(two), cells=conflicts[0])
    return is_one_table


def _table_columns(variable: Variable) -> dict[int, Vector]:
    """The columns of a variable's table, by header. Of two alike, the nearer on its left."""
    line = variable.line
    row = Vector.of(line.sheet, (variable.label or line.address).area, line.in_rows)[0]
    places = row.adjoining()
    heads = row.across(row.first, places[0], places[-1]).read()
    named = [place for place, is_named in zip(places, is_text(heads)) if is_named]
    named.sort(key=lambda place: (place <= line.place, place))
    return {int(bits(heads)[p - places[0]]): line._replace(place=p) for p in named}
