"""The report of a curve that is fitted by nonlinear least squares."""

from collections.abc import Callable, Iterator
from typing import cast

import numpy as np

from sheetfit.data.dataset.observations import DataSet, Observations
from sheetfit.data.dataset.selection import Data
from sheetfit.errors import SheetfitError
from sheetfit.formula.locales import ENGLISH, locale_named
from sheetfit.formula.printer import to_display
from sheetfit.reports.calculation import Snapshot
from sheetfit.reports.model.description import (
    DATE,
    Block,
    Cells,
    Curve,
    Figure,
    Lane,
    Objective,
    Paragraph,
    Plot,
    Report,
    ReportTable,
    labelled,
)
from sheetfit.reports.options import RegressionOptions
from sheetfit.reports.regression import calibration, prediction, summary
from sheetfit.reports.regression.kinds.common import refuse_options, wording
from sheetfit.reports.regression.kinds.curve_formula import (
    formula_text,
    named_curve,
    names_in,
    read_curve,
    squares_a_negative,
)
from sheetfit.reports.regression.kinds.curve_model import CurveModel
from sheetfit.reports.regression.kinds.headlines import curve_headline
from sheetfit.reports.regression.kinds.iterated import (
    Estimate,
    FitSummary,
    IteratedKind,
    describe_iterated,
    next_step,
    step_table,
)
from sheetfit.reports.regression.leverage import cross_products, leverage_formula
from sheetfit.reports.regression.linking import DataLinks
from sheetfit.reports.regression.model import RegressionModel
from sheetfit.reports.regression.plots import fit_plot, toolpak_plots
from sheetfit.reports.regression.result import Coefficient, RegressionResult, coefficient_of
from sheetfit.values import Floats

_NOT_WITH = "model intercept robust select season ahead diagnostics explain"
_LOG_AXIS = 10  # x whose median is so many times below its largest are a dilution series


class CurveResult(RegressionResult):
    """A fitted curve. Its coefficients are its parameters, in the order of their starts."""

    _is_linear = False

    def __init__(self, model: CurveModel, describe: Callable[[], Report], inputs: Snapshot) -> None:
        super().__init__(model, describe, inputs)
        self.parameters = dict(zip(model.starts, model.estimates.coefficients.tolist()))

    @property
    def coefficients(self) -> list[Coefficient]:
        rows = np.transpose(self.estimates.table(self._level)).tolist()
        return [coefficient_of(name, True, row) for name, row in zip(self.parameters, rows)]

    @property
    def intercept(self) -> float:
        raise SheetfitError("fitting.no_figure", name="intercept")

    @property
    def slope(self) -> float:
        raise SheetfitError("fitting.no_figure", name="slope")


class CurveKind(IteratedKind):
    """Nonlinear least squares."""

    model, name = CurveModel, "curve"

    def predictors(self, given: list[Data], options: RegressionOptions) -> list[Data]:
        """Those that are given, or else the formula's names that have no start."""
        if given or not options["start"] or named_curve(str(options["curve"])):
            return given
        parameters = {setting.partition("=")[0].strip().lower() for setting in options["start"]}
        names = names_in(read_curve(str(options["curve"]), None))
        return [name for name in names if name.lower() not in parameters]

    def observe_each(self, data: DataSet, options: RegressionOptions) -> list[Observations]:
        refuse_options(options, _NOT_WITH, "curve")
        return data.observations()

    def summarise(self, model: RegressionModel) -> FitSummary:
        curve = cast(CurveModel, model)
        estimates, values = [], curve.estimates.coefficients.tolist()
        for place, (label, value) in enumerate(zip(curve.starts, values)):
            error = f"fit[1,{curve.size - 1 - place}]"
            p = f"T.DIST.2T(ABS(b_{place}/{error}),fit[3,1])"
            estimates.append(Estimate(label, f"b_{place}", value, error, p))
        formulas = {
            "r_squared": f"1-SUMSQ(misses)/{_total_squares(curve)}",
            "standard_error": "SQRT(SUMSQ(misses)/fit[3,1])",
        }
        statistics = {name: (model.words(name), formula) for name, formula in formulas.items()}
        working = [_at_each_point(curve), step_table(wording(curve), curve.size)]
        return FitSummary(estimates, statistics, working, [f"y = {_text(curve)[1:]}"])

    def describe(self, model: RegressionModel, links: DataLinks, choice: str = "") -> Report:
        curve = cast(CurveModel, model)
        report = describe_iterated(model, links, _blocks(curve), choice, self.name)
        report = curve_headline(report, model, curve.starts)
        objective = Objective("ss_residual", "min", [f"b_{place}" for place in range(curve.size)])
        return report._replace(facts={**report.facts, "formula": _text(curve)}, objective=objective)

    def result(
        self, model: RegressionModel, report: Callable[[], Report], inputs: Snapshot
    ) -> CurveResult:
        return CurveResult(cast(CurveModel, model), report, inputs)


def _blocks(model: CurveModel) -> Iterator[Block]:
    yield _equation(model)
    yield from _plot(model)
    yield from _summary(model)
    yield from next_step(model, model.size)
    yield cross_products(model.words, "slopes", model.size, False, Lane.WORKING)
    if model.has_samples:
        yield from calibration.solutions(model, lambda x: _value_at(model, x), _working)
    if model.has_points:
        yield from prediction.predictions(model, _working)
    if model.options["plots"]:
        yield from toolpak_plots(model)
    yield from summary.per_point(model)
    yield _at_each_point(model)


def _text(model: CurveModel) -> str:
    """The curve's formula, in the language that it was typed in."""
    locale = model.reader.locale
    return to_display(model.tree, locale_named(locale) if locale else ENGLISH)


def _equation(model: CurveModel) -> Paragraph:
    words, own = model.words, wording(model)
    sentences = [f"{words('fitted_y')} = {_text(model)[1:]}"]
    legend = {"y": model.y_label}
    if len(model.labels) == 1 and "x" in map(str.lower, names_in(model.tree)):
        legend["x"] = model.labels[0]
    meanings = [words("stands_for", symbol=s, name=n) for s, n in legend.items() if s != n.lower()]
    if meanings:
        sentences.append(words("where", meanings=words.listing(meanings)))
    if squares_a_negative(model.tree):
        sentences.append(own("negative_squared"))
    return Paragraph("equation", [*sentences, own("approximate")], words("fitted_equation"))


def _summary(model: CurveModel) -> Iterator[Block]:
    """The statistics and the coefficients."""
    words, own = model.words, wording(model)
    rows: Cells = [
        *labelled(own, {"ss_residual": "SUMSQ(misses)"}),
        *labelled(words, {"r_squared": f"1-ss_residual/{_total_squares(model)}"}),
        *labelled(words, {"standard_error": "SQRT(ss_residual/df_residual)"}),
        *labelled(own, {"df_residual": f"observations-{model.size}"}),
        *labelled(words, {"observations": "COUNT(y)"}),
    ]
    head = [words("statistics"), None]
    yield ReportTable("statistics", rows, head, words("summary"), title_gap=1, across=True)
    rows = [
        summary.coefficient_row(name, f"_{place}", estimate, f"fit[1,{model.size - 1 - place}]")
        for place, (name, estimate) in enumerate(
            zip(model.starts, model.estimates.coefficients.tolist())
        )
    ]
    yield summary.coefficient_table(model, rows)
    yield summary.constants(model)


def _total_squares(model: CurveModel) -> str:
    if model.is_weighted:
        return "SUMPRODUCT(weight*(y-SUMPRODUCT(weight,y)/SUM(weight))^2)"
    return "DEVSQ(y)"


def _at_each_point(model: CurveModel) -> ReportTable:
    """The curve, its miss and its slopes at each of the data's points."""
    words, formula, points = wording(model), model.formula, model.points
    x = [f"@{term.x}" for term in model.terms]
    weighted = "@root_weight*({})" if model.is_weighted else "{}"
    row = [
        Figure(formula_text(formula.tree, x), "on_curve", points),
        Figure(weighted.format("@y-@on_curve"), "misses", points),
        *(Figure(weighted.format(formula_text(s, x)), "slopes", points) for s in formula.slopes),
    ]
    head = [model.words("fitted_line"), model.words("residuals"), *_slope_names(model)]
    return ReportTable(
        "at_each_point", [row], head, words("at_each_point"), Lane.WORKING, beside=True
    )


def _working(given: RegressionModel, prefix: str, height: int, lane: Lane) -> ReportTable:
    """The curve, its leverage and its slopes at the points named by a prefix."""
    model = cast(CurveModel, given)
    x = [f"@{prefix}_{place}" for place in range(len(model.labels))]
    formula, words = model.formula, model.words
    row = [
        Figure(formula_text(formula.tree, x), f"{prefix}_fitted", height),
        Figure(leverage_formula(f"{prefix}_basis", model.size), f"{prefix}_leverage", height),
        *(Figure(formula_text(slope, x), f"{prefix}_basis", height) for slope in formula.slopes),
        *prediction.terms_at(model, prefix, height),
    ]
    head = [words("prediction_estimate"), words("leverage"), *_slope_names(model)]
    return ReportTable(f"{prefix}_working", [row], head, lane=lane, beside=lane is Lane.UNSEEN)


def _slope_names(model: CurveModel) -> list[str]:
    return [wording(model)("slope_by", name=name) for name in model.starts]


def _value_at(model: CurveModel, x: str) -> str:
    """The formula for the curve at a value of its one input."""
    return formula_text(model.formula.tree, model.inputs.formulas([x]))


def _plot(model: CurveModel) -> Iterator[Block]:
    """The regression's main plot, which for a curve also stands on the sheet."""
    for block in fit_plot(model, _working):
        if isinstance(block, Plot):
            yield _on_sheet(model, block)
        elif isinstance(block, ReportTable):
            table = block._replace(lane=Lane.WORKING, beside=True)
            yield _with_grid(model, table) if table.key == "curve" else table


def _with_grid(model: CurveModel, table: ReportTable) -> ReportTable:
    """The table of the drawn curve, on x that keep to the data, beyond which it may not exist."""
    [(grid, *results)] = cast(list[list[Figure]], table.rows)
    x = _input_values(model)
    values = np.linspace(x.min(), x.max(), grid.rows)
    if _scale(x) != "linear":
        values = np.geomspace(x[x > 0].min() / (1 if x.min() else _LOG_AXIS), x.max(), grid.rows)
        values[0] = x.min()
    grid = grid._replace(content=values, number_format=DATE if model.inputs.is_date(0) else None)
    ends = ("estimate", "lower", "upper", "mean_lower", "mean_upper")
    head = [model.inputs.predictors[0].label, *(model.words(f"prediction_{end}") for end in ends)]
    return table._replace(rows=[[grid, *results]], head=head, title=wording(model)("curve_plot"))


def _on_sheet(model: CurveModel, plot: Plot) -> Plot:
    if plot.bands:
        words, (_, x, lower, upper) = wording(model), plot.bands[0]
        level = words.format_number(100 * model.options["confidence"])
        limits = [
            Curve(words("lower_limit", level=level), x, lower, "dashed"),
            Curve(words("upper_limit", level=level), x, upper, "dashed"),
        ]
        plot = plot._replace(curves=[*plot.curves, *limits], x_scale=_scale(_input_values(model)))
    return plot._replace(on_sheet=True, span=plot.span if model.has_points else None)


def _input_values(model: CurveModel) -> Floats:
    """The values of the one input: in the data, and to predict at."""
    [x] = model.inputs.predictors
    values = model.values(0) if model.inputs.are_predictors else np.array([x.lowest, x.highest])
    return np.append(values, [point[0] for point in model.new_points])


def _scale(x: Floats) -> str:
    """The scale of the x axis: logarithmic for a dilution series, which may have a blank at 0."""
    if x.min() < 0 or np.median(np.unique(x)) * _LOG_AXIS > x.max():
        return "linear"
    return "log" if x.min() else "symlog"
