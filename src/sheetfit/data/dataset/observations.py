"""Variables lined up row by row for a regression: paired safely, and complete cases only."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sheetfit import limits
from sheetfit.data.dataset.derivation import ColumnSet
from sheetfit.data.dataset.exclusions import Rows, exclusion_mask
from sheetfit.data.dataset.pairing import pairing_notes
from sheetfit.data.dataset.selection import merge_notes
from sheetfit.data.dataset.specification import Specification
from sheetfit.data.dataset.variables import TermSource, Variable
from sheetfit.data.notes import Note, list_addresses
from sheetfit.errors import SheetfitError
from sheetfit.stats.elementwise import any_true
from sheetfit.values import Floats, Ints, Mask, is_number

_MOST_CATEGORIES = 200  # a column with more holds names or remarks


class Observations(NamedTuple):
    """The complete cases of a regression, with the variables that they come from."""

    response: Variable
    predictors: list[Variable]
    y: Floats  # (points,)
    x: Floats  # (points, predictors); a category is its place among the variable's
    used: Ints  # each point's place in the variables
    notes: list[Note]
    columns: ColumnSet  # all that was read, with the unused rows at the ends
    specification: Specification
    start: int  # the place in the columns at which the variables begin
    unobserved: Ints  # the places in the columns of the rows that have every x, but no y
    weighting: Variable | None = None

    @property
    def given(self) -> list[Variable]:
        return self.columns.given

    @property
    def weights(self) -> Floats | None:
        """Each point's weight, if they have any."""
        return None if self.weighting is None else self.weighting.values[self.used]

    @property
    def rows(self) -> Ints:
        """Each point's row on the response's sheet; its column, for data in rows."""
        return self.used + self.response.line.first

    @property
    def is_plain(self) -> bool:
        """True if the variables' cells are the points, with nothing left out or converted."""
        if self.weighting or len(self.used) < len(self.response.values):
            return False
        return all(variable.is_plain for variable in (self.response, *self.predictors))

    def cells(self, variable: Variable, chosen: Mask) -> str:
        """A list of a variable's cells at the chosen points."""
        mask = np.zeros(len(variable.values), bool)
        mask[self.used[chosen]] = True
        return list_addresses(variable.cells(mask))

    def subset(self, points: Ints, unobserved: Ints) -> "Observations":
        """These points alone, in this order."""
        return self._replace(
            y=self.y[points], x=self.x[points], used=self.used[points], unobserved=unobserved
        )

    def refuse_undefined(self) -> None:
        """Refuse points at which a term's formula gives an error, or a weight is not above zero."""
        for variable in filter(None, (self.response, *self.predictors, self.weighting)):
            if variable.is_derived and (errors := np.isinf(variable.values[self.used])).any():
                cells = self.cells(variable, errors)
                raise SheetfitError("terms.undefined", term=variable.name, cells=cells)
        if self.weighting and (faults := self.weighting.values[self.used] <= 0).any():
            raise SheetfitError("terms.bad_weights", cells=self.cells(self.weighting, faults))


class DataSet(NamedTuple):
    """Columns, the terms that are to be made of them, and notes on how they were read."""

    given: list[Variable]
    specification: Specification
    notes: Sequence[Note] = ()
    date1904: bool = False
    block: Floats | None = None  # if the columns' values are the rows of one array

    def observations(self, text_y: bool = False) -> list[Observations]:
        """The complete cases for each y. With `text_y`, a y may hold categories."""
        _check_lengths(self.given)
        terms = self.specification
        columns = ColumnSet(self.given, self.date1904, terms.by)
        predictors = columns.predictors(terms.xs)
        weighting = columns.variable(terms.weights[0]) if terms.weights else None
        if weighting and weighting.categories:
            raise SheetfitError("terms.text_weights", weights=str(weighting))
        responses = [columns.variable(y) for y in terms.ys]
        for y in responses:
            if y.categories and not text_y:
                raise SheetfitError("data.y_is_text", y=str(y), text=y.categories[0])
        return [self._observe(columns, y, predictors, weighting) for y in responses]

    def _observe(
        self, columns: ColumnSet, y: Variable, xs: list[Variable], weighting: Variable | None
    ) -> Observations:
        needed = [*xs, *filter(None, [columns.groups])]
        used, unobserved, notes = _usable_rows(columns, y, needed, weighting)
        if not len(used):
            raise SheetfitError("data.no_complete_row", ranges=[v.address for v in self.given])
        start, stop = int(used[0]), int(used[-1]) + 1
        y, *xs = (variable.part(start, stop) for variable in (y, *xs))
        weighting, used = weighting and weighting.part(start, stop), used - start
        x = self._side_by_side(xs, start, stop)
        x = (x if len(used) == stop - start else x.take(used, axis=1)).T
        terms = self.specification
        data = Observations(
            y, xs, y.values[used], x, used, [], columns, terms, start, unobserved, weighting
        )
        if not terms.is_many:  # else a fault stops only its own fit
            data.refuse_undefined()
        notes += [_category_note(variable, used) for variable in xs if variable.categories]
        data.notes.extend(merge_notes([*self.notes, *notes]))
        return data

    def _side_by_side(self, xs: list[Variable], start: int, stop: int) -> Floats:
        """The variables' values as rows: a view of the block, where that spares a copy."""
        first = self.specification.xs[0].columns[0] if xs else 0
        neighbours = [TermSource((first + place,)) for place in range(len(xs))]
        if self.block is not None and [variable.term for variable in xs] == neighbours:
            return self.block[first : first + len(xs), start:stop]
        return np.array([variable.values for variable in xs]).reshape(len(xs), stop - start)


def complete_cases(variables: Sequence[Variable], exclude: Rows = ()) -> tuple[Ints, list[Note]]:
    """The places where every variable has a value, and notes on the rest."""
    first = variables[0]
    _check_lengths(variables)
    excluded = exclusion_mask(first.line, exclude)
    noted = np.logical_or.reduce([excluded, *(variable.skipped for variable in variables)])
    empty = np.logical_and.reduce([~noted, *(variable.blank for variable in variables)])
    missing = [~is_number(variable.values) & ~noted & ~empty for variable in variables]
    notes = [Note("excluded", first.cells(excluded)), Note("empty", first.cells(empty))]
    notes += [Note("incomplete", v.cells(cells)) for v, cells in zip(variables, missing)]
    used = ~np.logical_or.reduce([noted, empty, *missing])
    return np.flatnonzero(used), merge_notes(notes + pairing_notes(variables, used))


def _check_lengths(variables: Sequence[Variable]) -> None:
    first = variables[0]
    for other in variables:
        if other.line.length != first.line.length:
            counts = {"count": first.line.length, "other_count": other.line.length}
            raise SheetfitError(
                "data.lengths_differ", one=first.address, other=other.address, **counts
            )


def _usable_rows(
    columns: ColumnSet, y: Variable, xs: list[Variable], weighting: Variable | None
) -> tuple[Ints, Ints, list[Note]]:
    """The rows that are complete, those that lack only y, and notes on what is left out."""
    variables = [y, *xs, *filter(None, [weighting])]
    if not any(v.is_found or any_true(v.skipped | np.isnan(v.values)) for v in variables):
        return np.arange(len(y.values)), np.arange(0), []
    has_x = np.logical_and.reduce([is_number(x.values) & ~x.skipped for x in xs])
    unobserved = has_x & y.blank & ~y.skipped
    forecasts = unobserved.copy()
    forecasts[: np.flatnonzero(is_number(y.values)).max(initial=-1) + 1] = False
    terms = [variable.term for variable in variables if variable.term]
    lacks_lag = np.zeros_like(has_x)
    for x in xs:
        if x.term and x.term.lag:
            lacks_lag |= np.isnan(x.values) & ~y.skipped & ~y.blank
    notes = [Note("forecast", y.cells(forecasts)), Note("lagged", y.cells(lacks_lag))]
    # A gap is named in the column that has it, and not in the terms that are made of that.
    places = dict.fromkeys(place for term in terms if not term.lag for place in term.columns)
    first, *others = (columns[place] for place in places)
    first = first._replace(skipped=first.skipped | forecasts | lacks_lag)
    used, left_out = complete_cases([first, *others])
    return used[has_x[used]], np.flatnonzero(unobserved), notes + left_out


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
