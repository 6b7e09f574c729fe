"""The inputs of a model: the columns that a new point gives, from which its predictors follow."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sheetfit.data.dataset.observations import Observations
from sheetfit.data.dataset.term_formulas import as_typed, evaluate_term, operand, with_operands
from sheetfit.data.dataset.variables import TermSource, Variable
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address
from sheetfit.reports.model.linked_copies import holds_dates
from sheetfit.reports.regression.points import Point, category_of
from sheetfit.reports.regression.terms import Derivation, Predictor
from sheetfit.values import Floats, Ints, is_error, is_number


class Inputs:
    """The original columns of a model's predictors. A lag is an input of its own.

    `names` are their suffixes in formulas, as in `raw_0` and `at_c2`. One that is a predictor as
    it stands has that predictor's place.
    """

    def __init__(
        self, data: Observations, labels: Sequence[str], categories: Sequence[list[str]]
    ) -> None:
        self._data = data
        self.targets = [  # what is remembered of each predictor
            _predictor(label, variable, names, data.x[:, place])
            for place, (variable, label, names) in enumerate(
                zip(data.predictors, labels, categories)
            )
        ]
        self.variables: list[Variable] = []
        self.names: list[str] = []
        self.predictors: list[Predictor] = []
        self.derivations = [self._derivation(place) for place in range(len(labels))]
        self.weight = self._weight()

    @property
    def is_one_number(self) -> bool:
        return len(self.predictors) == 1 and not self.predictors[0].categories

    @property
    def are_predictors(self) -> bool:
        """True if no predictor is a formula."""
        return not any(derivation.formula for derivation in self.derivations)

    @property
    def addresses(self) -> list[Address]:
        return list(dict.fromkeys(variable.address for variable in self.variables))

    def is_date(self, place: int) -> bool:
        return holds_dates(self.variables[place])

    def formulas(self, inputs: Sequence[str]) -> list[str]:
        """A formula for each predictor, from one for each input."""
        return [
            f"({with_operands(formula, [inputs[p] for p in places])})"
            if formula
            else inputs[places[0]]
            for places, formula in self.derivations
        ]

    def values_at(self, points: Sequence[Point], date1904: bool) -> list[Sequence[float | str]]:
        """Each predictor's values at some points."""
        inputs = list(zip(*points))
        return [derived(*pair, inputs, date1904) for pair in zip(self.derivations, self.targets)]

    def _derivation(self, place: int) -> Derivation:
        term = self._data.predictors[place].term
        if term and term.formula and not term.lag:
            return Derivation(tuple(map(self._column, term.columns)), term.formula)
        return Derivation((self._as_it_stands(place),))

    def _as_it_stands(self, place: int) -> int:
        """The place of the input that a predictor is."""
        return self._add(str(place), self._data.predictors[place], self.targets[place])

    def _column(self, column: int) -> int:
        """The place of the input that is one of the data's columns."""
        data = self._data
        for place, predictor in enumerate(data.predictors):
            if _is_column(predictor, column):
                return self._as_it_stands(place)
        variable = data.columns.variable(TermSource((column,)))
        values, label = variable.values[data.used + data.start], variable.name or str(variable)
        categories = [*variable.categories]
        return self._add(
            column_name(column), variable, _predictor(label, variable, categories, values)
        )

    def _add(self, name: str, variable: Variable, predictor: Predictor) -> int:
        if name not in self.names:
            self.names.append(name)
            self.variables.append(variable)
            self.predictors.append(predictor)
        return self.names.index(name)

    def _weight(self) -> Derivation | None:
        """How a new point's weight follows from its inputs and then its y, if it does."""
        if not self._data.weighting or not (term := self._data.weighting.term):
            return None
        known, places = [*self.variables, self._data.response], []
        for column in term.columns:
            matches = [place for place, v in enumerate(known) if _is_column(v, column)]
            if not matches:
                return None
            places.append(matches[0])
        return Derivation(tuple(places), term.formula or operand(0))


class LinkedRange(NamedTuple):
    """A range of points to predict at, or of readings to solve for."""

    role: str  # "predict" or "solve"
    key: str  # in the names of its figures
    address: Address
    variables: list[Variable]  # one for each input, or for each replicate
    places: Ints  # of the rows that are used


class LinkedCells(NamedTuple):
    """The ranges that a report reads besides its data."""

    ranges: Sequence[LinkedRange] = ()

    @property
    def points(self) -> list[LinkedRange]:
        return [linked for linked in self.ranges if linked.role == "predict"]

    @property
    def samples(self) -> list[LinkedRange]:
        return [linked for linked in self.ranges if linked.role == "solve"]

    @property
    def variables(self) -> list[Variable]:
        return [variable for linked in self.ranges for variable in linked.variables]

    @property
    def addresses(self) -> dict[str, Address]:
        """The cells of each variable, by their name in formulas."""
        return {
            f"source_{linked.key}_{place}": variable.address
            for linked in self.ranges
            for place, variable in enumerate(linked.variables)
        }


def column_name(column: int) -> str:
    """The suffix in formulas of one of the data's columns, or of the count of its rows."""
    return f"c{column}" if column >= 0 else "count"


def derived(
    derivation: Derivation,
    predictor: Predictor,
    inputs: Sequence[Sequence[float | str]],
    date1904: bool,
) -> Sequence[float | str]:
    """A predictor's values, from a column of values for each input."""
    if not derivation.formula:
        return inputs[derivation.inputs[0]]
    cells, workbook = evaluate_term(derivation.formula, _operands(derivation, inputs), date1904)
    if (errors := is_error(cells)).any():
        point = "; ".join(str(column[int(errors.argmax())]) for column in inputs)
        raise SheetfitError("terms.undefined_at", term=predictor.label, point=point)
    values = list(workbook.texts.unbox_all(cells))
    if predictor.categories:
        return [category_of(predictor, value) for value in values]
    return [float(value) for value in values]


def weights_at(
    weight: Derivation, inputs: Sequence[Sequence[float | str]], date1904: bool
) -> Floats:
    """The weight of each new point, or NaN where it has none above zero."""
    cells, _ = evaluate_term(weight.formula, _operands(weight, inputs), date1904)
    return np.where(is_number(cells) & (cells > 0), cells, np.nan)


def _operands(
    derivation: Derivation, inputs: Sequence[Sequence[float | str]]
) -> list[list[float | str]]:
    columns = (inputs[place] for place in derivation.inputs)
    return [[as_typed(v) if isinstance(v, str) else v for v in column] for column in columns]


def _is_column(variable: Variable, column: int) -> bool:
    """True if a variable is that column of the data, as it stands."""
    return variable.term is not None and variable.term[:4] == TermSource((column,))[:4]


def _predictor(label: str, variable: Variable, categories: list[str], values: Floats) -> Predictor:
    return Predictor(label, variable.bare_name, categories, values.min(), values.max())
