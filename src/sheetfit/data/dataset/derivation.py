"""The variables that terms stand for: columns as they are, formulas over them, and lags."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product

import numpy as np

from sheetfit.data.dataset.conversion import categories_in
from sheetfit.data.dataset.term_formulas import (
    as_typed,
    evaluate_term,
    factors_of,
    operand,
    with_operands,
)
from sheetfit.data.dataset.variables import ROW_NUMBERS, TermSource, Variable
from sheetfit.values import Floats, Ints, Mask, Value, is_blank, is_error, is_number, is_text


class ColumnSet:
    """The columns of a data set, all of one length, from which its terms are derived."""

    def __init__(
        self, given: list[Variable], date1904: bool = False, by: Sequence[TermSource] = ()
    ) -> None:
        self.given, self.date1904 = given, date1904
        self.groups: Variable | None = None
        if by:
            self.groups = self.variable(by[0])

    def __getitem__(self, place: int) -> Variable:
        """A column by its place, or the count of the data's rows."""
        if place != ROW_NUMBERS:
            return self.given[place]
        rows = self._data_rows
        none, numbers = np.zeros_like(rows), np.where(rows, rows.cumsum(), np.nan)
        return Variable("ROW()", self.given[0].line, None, numbers, none, False, (), ~rows, none)

    def variable(self, term: TermSource) -> Variable:
        """A term's variable. Where its formula gives an error, its value is infinite."""
        if term.formula:
            variable = self._calculated(term)
        else:
            variable = self[term.columns[0]]._replace(term=term)
        if term.is_category and not variable.categories:
            variable = _as_categories(variable)
        if term.lag:
            earlier = self.earlier(term.lag)
            values = np.where(earlier < 0, np.nan, variable.values[earlier])
            name = f"{variable.bare_name or variable.address} (t-{term.lag})"
            variable = variable._replace(name=name, values=values)
        return variable

    def predictors(self, terms: Sequence[TermSource]) -> list[Variable]:
        """The variables of the terms. A product with a category gives one for each but the base."""
        declared = {t.columns[0] for t in terms if t.is_category and not t.formula}
        return [self.variable(part) for term in terms for part in self._expanded(term, declared)]

    def earlier(self, lag: int) -> Ints:
        """For each row, the place of the row that many before it in its group, or -1."""
        rows = np.flatnonzero(self._data_rows)
        groups = self.groups.values[rows] if self.groups else np.zeros(len(rows))
        order = np.argsort(groups, kind="stable")
        rows, groups = rows[order], groups[order]
        places = np.full(len(self.given[0].values), -1)
        places[rows[lag:]] = np.where(groups[lag:] == groups[:-lag], rows[:-lag], -1)
        return places

    @cached_property
    def _data_rows(self) -> Mask:
        """The rows that count as periods: all but totals, remarks and rows that are all empty."""
        first = self.given[0]
        rows = ~np.logical_or.reduce([variable.skipped for variable in self.given])
        if first.is_found and first.blank.any():
            line, places = first.line, first.line.adjoining()
            # In a lone column, an empty cell is a period that has no value.
            if len(places) > 1:
                table = (line._replace(place=place).read() for place in places)
                rows &= ~np.logical_and.reduce([is_blank(cells) for cells in table])
        return np.asarray(rows | first.excluded)

    def _expanded(self, term: TermSource, declared: set[int]) -> Iterator[TermSource]:
        if not term.formula:
            yield term
            return
        choices = []
        for factor in factors_of(term.formula):
            column = self[term.columns[factor]]
            if term.columns[factor] in declared and not column.categories:
                column = _as_categories(column)
            if column.categories and term.formula != operand(factor):
                choices.append([(factor, category) for category in column.categories[1:]])
        for chosen in product(*choices):
            operands = [operand(place) for place in range(len(term.columns))]
            for factor, category in chosen:
                quoted = category.replace('"', '""')
                operands[factor] = f'({operand(factor)}&""="{quoted}")'
            name = ": ".join([term.name, *(category for _, category in chosen)])
            yield term._replace(formula=with_operands(term.formula, operands), name=name)

    def _calculated(self, term: TermSource) -> Variable:
        operands = [self[place] for place in term.columns]
        rows = np.logical_and.reduce([is_number(column.values) for column in operands])
        values, categories = np.full(len(rows), np.nan), tuple[str, ...]()
        if rows.any():
            columns = [_as_operand(column, rows) for column in operands]
            cells, workbook = evaluate_term(term.formula, columns, self.date1904)
            if is_text(cells).any():
                values[rows], categories = categories_in(workbook, cells, ~is_error(cells), ())
            elif not (is_number(cells) | is_error(cells)).all():  # TRUE and FALSE count as 1 and 0
                return self._calculated(term._replace(formula=f"--({term.formula})"))
            else:
                values[rows] = cells
            values[rows & np.isnan(values)] = np.inf
        return operands[0]._replace(
            name=term.name,
            term=term,
            values=values,
            converted=np.zeros_like(rows),
            is_date=False,
            categories=categories,
            blank=np.logical_or.reduce([column.blank for column in operands]),
            skipped=np.logical_or.reduce([column.skipped for column in operands]),
        )


def _as_operand(column: Variable, rows: Mask) -> Floats | list[Value]:
    """A column's values in some rows, as a formula is to see them."""
    if not column.categories:
        return column.values[rows]
    categories = list(map(as_typed, column.categories))
    return [categories[place] for place in column.values[rows].astype(int).tolist()]


def _as_categories(variable: Variable) -> Variable:
    """A variable of numbers as one of categories, from the lowest up."""
    values, known = variable.values.copy(), np.isfinite(variable.values)
    numbers, values[known] = np.unique(values[known], return_inverse=True)
    names = tuple(f"{number:.15g}" for number in numbers.tolist())
    return variable._replace(values=values, categories=names)
