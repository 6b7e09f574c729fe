"""The model that is fitted: its terms, and whether the data can bear it.

Formulas throughout the report use these names:

    raw_y, raw_0, raw_1     y and each numeric predictor as given, for the rows that are used
    y, x_0, x_1, xs         what is fitted: y, each term, and all the kept terms side by side
    b, b_0, b_1             the intercept, and each term's coefficient
    weight, root_weight     of a weighted fit, which also has weighted_y and weighted_xs
"""

from collections.abc import Sequence
from functools import cached_property, partial
from itertools import compress

import numpy as np

from sheetfit.data.dataset.observations import Observations
from sheetfit.data.dataset.variables import Variable
from sheetfit.data.detection.labels import normalise_label
from sheetfit.data.notes import list_addresses
from sheetfit.errors import SheetfitError
from sheetfit.reports.model.linked_copies import holds_dates
from sheetfit.reports.model.sentences import ReportWording
from sheetfit.reports.options import RegressionOptions, alpha_of
from sheetfit.reports.regression.inputs import Inputs, LinkedCells
from sheetfit.reports.regression.points import PointReader
from sheetfit.reports.regression.terms import SUPERSCRIPTS, CurveForm, Term
from sheetfit.stats.elementwise import all_true, any_true, largest_size
from sheetfit.stats.estimates import LinearDesign
from sheetfit.stats.least_squares import least_squares
from sheetfit.values import Floats

_NOISE = 1e-10  # of a term's size; a smaller departure from a relation is rounding
LARGEST_VALUE = 1e150  # the square of a larger one would overflow
HIGHEST_LEVERAGE = 1 - 1e-9  # a point with more has a term to itself

# A predictor's place, and one of its categories or None. A category with no term is the base.
Key = tuple[int, str | None]


class RegressionModel:
    """A regression's data, options and terms. Making one refuses what cannot be fitted.

    `keys` and `bases` are those of an earlier report, whose rows must stay where they are.
    """

    # A report of release 0.1.0 keeps its layout, with no intervals for x and no rows without y.
    is_brief = False

    def __init__(
        self,
        data: Observations,
        options: RegressionOptions,
        locale: str | None,
        date1904: bool,
        keys: Sequence[Key] = (),
        bases: Sequence[str | None] = (),
    ) -> None:
        self.data, self.options, self.points = data, options, len(data.y)
        self.const, self.alpha = options["intercept"], alpha_of(options["confidence"])
        self.words = ReportWording(options["language"], "regression")
        self.trendline = CurveForm.named(options["model"])
        self.compares = options["model"].strip().lower() == "compare"
        self.y_label = data.response.name or "Y"
        self.y_name = f"ln({self.y_label})" if self.trendline.logs_y else self.y_label
        self.labels = [
            variable.name or self.words("x_variable", number=number)
            for number, variable in enumerate(data.predictors, 1)
        ]
        if len(bases) != len(data.predictors):  # a product has terms for other categories now
            keys = bases = ()
        self.bases = [*bases] or [next(iter(self._present(v)), None) for v in data.predictors]
        self.keys = self._keys(keys)
        self.terms = self._terms()
        self._locale, self._date1904 = locale, date1904
        self._estimate()
        predict, solve = options["predict"], options["solve"]
        self.new_points = [] if _is_unset(predict) else self.reader.points(predict)[0]
        if self.new_points:
            self.inputs.values_at(self.new_points, date1904)  # refuses where a formula has none
        self.targets = [] if _is_unset(solve) else self.reader.samples(solve)[0]
        self.linked = LinkedCells()

    @cached_property
    def inputs(self) -> Inputs:
        return Inputs(self.data, self.labels, list(map(self.categories, range(len(self.labels)))))

    @cached_property
    def reader(self) -> PointReader:
        return PointReader(self.inputs.predictors, self.trendline, self._locale, self._date1904)

    def _estimate(self) -> None:
        """Refuse what cannot be fitted, and find the terms that can."""
        self._check_data()
        self.design = self._design()
        self.kept = list(compress(self.terms, self.design.kept))
        self.dropped = list(compress(self.terms, ~self.design.kept))
        # Call it for the estimates.
        self.fit = partial(self.design.fit, self.response, self.options["robust"])
        if self.options["robust"]:
            self._check_leverages()
        if self.compares and self.is_weighted:
            raise SheetfitError("terms.compare_weighted")

    @cached_property
    def response(self) -> Floats:
        """y on the scale of the fit."""
        return np.log(self.data.y) if self.trendline.logs_y else self.data.y

    @cached_property
    def matrix(self) -> Floats:
        """The design matrix without the intercept, shaped (points, terms)."""
        is_as_given = len(self.numeric) == len(self.labels) and self.trendline.name == "linear"
        return self.data.x if is_as_given else np.array(list(map(self._column, self.terms))).T

    @property
    def y_formula(self) -> str:
        """The formula for y on the scale of the fit, to fill down beside `raw_y`."""
        return self.trendline.of_y("@raw_y")

    @property
    def takes_y_as_given(self) -> bool:
        return not self.trendline.logs_y

    @property
    def has_points(self) -> bool:
        """True if there is anything to predict at."""
        return bool(self.new_points or self.linked.points or len(self.data.unobserved))

    @property
    def has_samples(self) -> bool:
        """True if there is anything to solve for."""
        return bool(self.targets or self.linked.samples)

    @property
    def needs_leverage(self) -> bool:
        """True if the sheet needs the working for leverage."""
        options = self.options
        solves = self.has_samples and not self.is_brief
        return self.has_points or solves or options["diagnostics"] or options["robust"]

    @property
    def is_weighted(self) -> bool:
        return self.data.weighting is not None

    @property
    def judged(self) -> str:
        """The name of the residuals that should be alike in spread, which the checks look at."""
        return "weighted_residual" if self.is_weighted else "residual"

    @property
    def is_ordinary(self) -> bool:
        """True for a fit with neither weights nor robust errors."""
        return not self.is_weighted and not self.options["robust"]

    @property
    def predictors_text(self) -> str:
        """The predictors' names and ranges, for a message."""
        return ", ".join(map(str, self.data.predictors))

    @property
    def is_simple(self) -> bool:
        """True if there is one predictor, and it is numeric."""
        return self.bases == [None]

    @property
    def numeric(self) -> list[int]:
        """The places of the numeric predictors."""
        return [place for place, base in enumerate(self.bases) if base is None]

    @property
    def fitted(self) -> str:
        """The formula for a fitted value, to fill down beside the data."""
        return "+".join(["b", *(f"{term.b}*@{term.x}" for term in self.kept)])

    def values(self, predictor: int) -> Floats:
        return self.data.x[:, predictor]

    def categories(self, predictor: int) -> list[str]:
        """A predictor's base category, and then those that have terms."""
        others = (term.category for term in self.terms if term.predictor == predictor)
        return [name for name in (self.bases[predictor], *others) if name is not None]

    def is_date(self, predictor: int) -> bool:
        return holds_dates(self.data.predictors[predictor])

    def not_positive(self, trendline: CurveForm) -> str:
        """A list of the cells whose logarithm a trendline needs, but which are not above zero."""
        logged = [self.data.response] if trendline.logs_y else []
        if trendline.logs_x:
            logged += [self.data.predictors[place] for place in self.numeric]
        if not logged:
            return ""
        used = np.zeros(len(self.data.response.values), bool)
        used[self.data.used] = True
        return list_addresses([cell for v in logged for cell in v.cells(used & (v.values <= 0))])

    def relation(self, dropped: Term) -> tuple[list[float], float]:
        """The constant and factors that give a dropped term from the kept ones, and their error."""
        target = self._column(dropped)
        columns = np.array([np.ones(self.points), *map(self._column, self.kept)])
        factors = least_squares(target, columns[1:].T, self.const).coefficients.copy()
        noise = _NOISE * np.abs(target).max()
        factors[np.abs(factors) * np.abs(columns).max(axis=1) <= noise] = 0
        return factors.tolist(), max(noise, 2 * np.abs(factors @ columns - target).max())

    def _require_simple(self, option: str, value: str = "") -> None:
        """Refuse an option that needs one numeric predictor, if the model has others."""
        if not self.is_simple:
            setting = f" {value}".rstrip()
            raise SheetfitError(
                "reports.needs_one_x", name=option, setting=setting, x=self.predictors_text
            )

    def _check_leverages(self) -> None:
        """Refuse robust errors where a point is fitted exactly, as HC3 then divides by zero."""
        if (is_alone := self.design.leverages()[0] > HIGHEST_LEVERAGE).any():
            cells = self.data.cells(self.data.response, is_alone)
            raise SheetfitError("terms.robust_alone", cells=cells)

    def _present(self, variable: Variable) -> list[str]:
        """A variable's categories that occur in the rows used."""
        if not variable.categories:
            return []
        places = np.unique(variable.values[self.data.used])
        return [variable.categories[int(place)] for place in places[np.isfinite(places)]]

    def _keys(self, earlier: Sequence[Key]) -> list[Key]:
        """The key of each term: the earlier report's, and then those that are new."""
        keys = {(place, name and normalise_label(name)): (place, name) for place, name in earlier}
        for place, (variable, base) in enumerate(zip(self.data.predictors, self.bases)):
            if (base is None) == bool(variable.categories):
                raise SheetfitError("reports.changed_kind", variable=str(variable))
            if base is None:
                keys[place, None] = (place, None)
            for name in self._present(variable):
                if normalise_label(name) != normalise_label(base or ""):
                    keys.setdefault((place, normalise_label(name)), (place, name))
        return list(keys.values())

    def _terms(self) -> list[Term]:
        if self.trendline.degree > 1:
            self._require_simple("model", self.trendline.name)
        terms: list[Term] = []
        for predictor, category in self.keys:
            name = self.labels[predictor]
            if category is not None:
                name = f"{name}: {category}"
            elif self.trendline.logs_x:
                name = f"ln({name})"
            for power in range(1, self.trendline.degree + 1):
                terms.append(
                    Term(len(terms), name + SUPERSCRIPTS[power], predictor, category, power)
                )
        return terms

    def _check_data(self) -> None:
        """Refuse too few rows, a constant y, and values that have no logarithm."""
        fewest = len(self.terms) + self.const + 1
        if self.points < fewest:
            cells = list_addresses([v.address for v in (self.data.response, *self.data.predictors)])
            raise SheetfitError(
                "reports.too_few_rows", fewest=fewest, cells=cells, rows=self.points
            )
        if not self.terms:
            raise SheetfitError("reports.constant", variable=self.predictors_text, letter="x")
        if all_true(self.data.y == self.data.y[0]):
            raise SheetfitError("reports.constant", variable=str(self.data.response), letter="y")
        if cells := self.not_positive(self.trendline):
            raise SheetfitError("reports.not_positive", model=self.trendline.name, cells=cells)

    def _design(self) -> LinearDesign:
        """The factored design, in which columns that follow from earlier ones are not kept."""
        x, y = self.matrix, self.data.y
        if max(largest_size(x), largest_size(y)) >= LARGEST_VALUE:
            raise SheetfitError("reports.too_large")
        design = LinearDesign(x, self.const, self.data.weights)
        is_kept = design.kept
        if not any_true(is_kept):
            raise SheetfitError("reports.constant", variable=self.predictors_text, letter="x")
        if self.trendline.degree > 1 and not is_kept.all():
            raise SheetfitError(
                "reports.too_alike", x=self.predictors_text, model=self.trendline.name
            )
        return design

    def _column(self, term: Term) -> Floats:
        """A term's column of the design matrix."""
        values = self.values(term.predictor)
        if term.category is not None:
            names = map(normalise_label, self.data.predictors[term.predictor].categories)
            places = [
                place for place, name in enumerate(names) if name == normalise_label(term.category)
            ]
            return np.isin(values, places).astype(float)
        return term.column(values, self.trendline)


def _is_unset(points: object) -> bool:
    return isinstance(points, tuple) and not points
