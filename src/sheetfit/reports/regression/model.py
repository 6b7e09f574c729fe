"""The model that is fitted: its terms, and whether the data can bear it.

Formulas throughout the report use these names:

    raw_y, raw_0, raw_1     y and each numeric predictor as given, for the rows that are used
    y, x_0, x_1, xs         what is fitted: y, each term, and all the kept terms side by side
    b, b_0, b_1             the intercept, and each term's coefficient
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sheetfit.data.dataset.observations import Observations
from sheetfit.data.dataset.variables import Variable, listed
from sheetfit.data.detection.cell_kinds import folded
from sheetfit.errors import SheetfitError
from sheetfit.reports.model.linked_copies import holds_dates
from sheetfit.reports.model.wording import Wording
from sheetfit.reports.regression.options import Options, Trendline
from sheetfit.stats.design import Design
from sheetfit.stats.least_squares import least_squares
from sheetfit.values import Floats

_NOISE = 1e-10  # of a term's size; a smaller departure from a relation is rounding
POWERS = dict(enumerate(["", "²", "³", "⁴", "⁵", "⁶"], 1))

# A predictor's place, and one of its categories or None. A category with no term is the base.
Key = tuple[int, str | None]


class Term(NamedTuple):
    place: int  # among the terms
    name: str
    predictor: int
    category: str | None
    power: int

    @property
    def x(self) -> str:
        return f"x_{self.place}"

    @property
    def b(self) -> str:
        return f"b_{self.place}"


class RegressionModel:
    """`keys` and `bases` are those of an earlier report, whose rows must stay where they are."""

    def __init__(
        self,
        data: Observations,
        options: Options,
        keys: Sequence[Key] = (),
        bases: Sequence[str | None] = (),
    ) -> None:
        self.data, self.options, self.points = data, options, len(data.y)
        self.words, self.trendline = (
            Wording(options.language, "regression"),
            Trendline.named(options.model),
        )
        self.y_label = data.response.name or "Y"
        self.y_name = f"ln({self.y_label})" if self.trendline.logs_y else self.y_label
        self.labels = [
            variable.name or self.words("x_variable", number=number)
            for number, variable in enumerate(data.predictors, 1)
        ]
        self.bases = [*bases] or [next(iter(self._present(v)), None) for v in data.predictors]
        self.keys = self._keys(keys)
        self.terms = self._terms()
        self._refuse_unfit()
        self.kept = self._independent_terms()

    @property
    def is_simple(self) -> bool:
        """Whether there is one predictor, and it is numeric."""
        return self.bases == [None]

    @property
    def numeric(self) -> list[int]:
        return [place for place, base in enumerate(self.bases) if base is None]

    @property
    def fitted(self) -> str:
        """A formula to fill down beside the data."""
        return "+".join(["b", *(f"{term.b}*@{term.x}" for term in self.kept)])

    def values(self, predictor: int) -> Floats:
        return self.data.x[:, predictor]

    def categories(self, predictor: int) -> list[str]:
        """The base, and then those that have terms."""
        others = (term.category for term in self.terms if term.predictor == predictor)
        return [name for name in (self.bases[predictor], *others) if name is not None]

    def is_date(self, predictor: int) -> bool:
        return holds_dates(self.data.predictors[predictor])

    def not_positive(self, trendline: Trendline) -> str:
        """The cells whose logarithm this trendline would need, but which have none."""
        logged = [self.data.response] * trendline.logs_y
        logged += [self.data.predictors[place] for place in self.numeric if trendline.logs_x]
        used = np.zeros(len(self.data.response.values), bool)
        used[self.data.used] = True
        return listed([cell for v in logged for cell in v.cells(used & (v.values <= 0))])

    def relation(self, dropped: Term) -> tuple[list[float], float]:
        """The constant and factors that give a dropped term from the kept ones, and how closely."""
        target = self._column(dropped)
        columns = np.array([np.ones(self.points), *map(self._column, self.kept)])
        factors = least_squares(target, columns[1:].T, self.options.intercept).coefficients.copy()
        noise = _NOISE * np.abs(target).max()
        factors[np.abs(factors) * np.abs(columns).max(axis=1) <= noise] = 0
        return factors.tolist(), max(noise, 2 * np.abs(factors @ columns - target).max())

    def require_simple(self, option: str) -> None:
        if not self.is_simple:
            given = ", ".join(map(str, self.data.predictors))
            raise SheetfitError(f"{option} needs one numeric x, but has {given}; give one --x")

    def _present(self, variable: Variable) -> list[str]:
        if not variable.categories:
            return []
        return [variable.categories[int(at)] for at in np.unique(variable.values[self.data.used])]

    def _keys(self, earlier: Sequence[Key]) -> list[Key]:
        keys = {(place, name and folded(name)): (place, name) for place, name in earlier}
        for place, (variable, base) in enumerate(zip(self.data.predictors, self.bases)):
            if (base is None) == bool(variable.categories):
                raise SheetfitError(f"{variable} has changed between numbers and text; correct it")
            if base is None:
                keys[place, None] = (place, None)
            for name in self._present(variable):
                if folded(name) != folded(base or ""):
                    keys.setdefault((place, folded(name)), (place, name))
        return list(keys.values())

    def _terms(self) -> list[Term]:
        if self.trendline.degree > 1:
            self.require_simple(f"--model {self.trendline.name}")
        terms: list[Term] = []
        for predictor, category in self.keys:
            name = self.labels[predictor]
            if category is not None:
                name = f"{name}: {category}"
            elif self.trendline.logs_x:
                name = f"ln({name})"
            for power in range(1, self.trendline.degree + 1):
                terms.append(Term(len(terms), name + POWERS[power], predictor, category, power))
        return terms

    def _refuse_unfit(self) -> None:
        fewest = len(self.terms) + self.options.intercept + 1
        if self.points < fewest:
            cells = listed([v.address for v in (self.data.response, *self.data.predictors)])
            raise SheetfitError(
                f"too few rows: this model needs {fewest} complete ones, and {cells} have "
                f"{self.points}; add rows, or fit fewer terms"
            )
        if np.ptp(self.data.y) == 0:
            raise SheetfitError(
                f"{self.data.response} has the same value in every row; y must vary"
            )
        if cells := self.not_positive(self.trendline):
            raise SheetfitError(
                f"the {self.trendline.name} model takes logarithms, so {cells} must be above zero; "
                "choose another model, or leave those rows out with --exclude"
            )

    def _independent_terms(self) -> list[Term]:
        columns = np.array([self._column(term) for term in self.terms])
        if not np.abs(columns).max() < 1e150 > np.abs(self.data.y).max():
            raise SheetfitError("the values are too large to be squared; give them in larger units")
        design = Design(columns.T[None], self.options.intercept, in_order=True)
        kept = [term for term, keep in zip(self.terms, design.kept.ravel()[1:]) if keep]
        if not kept:
            given = ", ".join(map(str, self.data.predictors))
            raise SheetfitError(f"{given} has the same value in every row; x must vary")
        if len(kept) < len(self.terms) and self.trendline.degree > 1:
            raise SheetfitError(
                f"the values of {self.data.predictors[0]} are too few or too alike for "
                f"{self.trendline.name}; take a lower degree, or count x from its first value"
            )
        return kept

    def _column(self, term: Term) -> Floats:
        values = self.values(term.predictor)
        if term.category is not None:
            names = map(folded, self.data.predictors[term.predictor].categories)
            places = [place for place, name in enumerate(names) if name == folded(term.category)]
            return np.isin(values, places).astype(float)
        with np.errstate(over="ignore"):
            return np.log(values) if self.trendline.logs_x else values**term.power
