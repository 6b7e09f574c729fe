"""Calibration: the x that gives a reading, with its interval, and the limits of detection."""

from collections.abc import Callable, Iterator
from functools import partial
from statistics import fmean

import numpy as np

from sheetfit.reports.model.description import (
    DATE,
    Block,
    Cell,
    Figure,
    Lane,
    Paragraph,
    ReportTable,
    labelled,
)
from sheetfit.reports.model.sentences import Sentence, choice, joined
from sheetfit.reports.regression import prediction
from sheetfit.reports.regression.inversion import STEP, STRETCHES, check_solvable
from sheetfit.reports.regression.model import RegressionModel
from sheetfit.reports.regression.prediction import (
    MOST_SENTENCES,
    Working,
    kind_column,
    moved_down,
    own_variance,
    range_remark,
    x_text,
)

_HALVINGS = 42  # of one stretch, which then leaves 15 digits of the data's range
_DETECTION, _QUANTIFICATION = 3.3, 10  # standard deviations, by the guideline ICH Q2
_FIELDS = ("y", "x", "kind", "lower", "upper", "standard_error", "replicates")


def solutions(
    model: RegressionModel,
    function: Callable[[str], str] | None = None,
    working: Working = prediction.working,
) -> Iterator[Block]:
    """The table of the x that gives each sample's reading, with sentences and working.

    `function` gives the formula for the fitted value at an x, if the model is no linear one.
    """
    check_solvable(model.reader, list(map(fmean, model.targets)))
    words, name = model.words, model.inputs.names[0]
    is_straight = function is None and len(model.terms) == 1 and model.inputs.are_predictors
    if model.is_brief:
        yield from _brief_solutions(model)
        return
    groups = list(_samples(model))
    count = sum(target.rows for target, _ in groups)
    rows: list[list[Cell]] = []
    done = 0
    for target, readings in groups:
        rows.append(
            [target, *moved_down(_results(model, target.rows, is_straight), done), readings]
        )
        done += target.rows
    head = [model.y_label, model.inputs.predictors[0].label, None]
    level = words.format_number(100 * model.options["confidence"])
    head += [words(end, level=level) for end in ("lower", "upper")]
    head += [words("standard_error"), words("readings")]
    yield ReportTable("solutions", rows, head, words("solutions"), Lane.BESIDE, fields=_FIELDS)
    worded = [_sentence(model, n, level, is_straight) for n in range(min(count, MOST_SENTENCES))]
    if model.is_weighted and model.inputs.weight is None:
        worded.append(words("unit_weight"))
    yield Paragraph("solutions_in_words", worded, gap=0)
    if is_straight:
        row = [
            Figure(_on_the_line(model), f"root_{name}", count),
            Figure(model.terms[0].b, "root_slope", count),
        ]
        yield ReportTable("roots", [row], [head[1], words("slope")], lane=Lane.WORKING)
    else:
        yield from _bisection(model, function or partial(_fitted, model), count)
    yield working(model, "root", count, Lane.WORKING)


def detection_limits(model: RegressionModel) -> Iterator[Block]:
    """The limits of detection and quantification, for a line or a polynomial in x itself."""
    words, trendline = model.words, model.trendline
    if trendline.logs_x or trendline.logs_y or not model.is_simple or model.is_date(0):
        return
    if model.is_brief or not model.inputs.are_predictors or (model.is_weighted and not model.const):
        return
    # With weights, the residual standard deviation is not in the units of y.
    sigma, key = ("se", "of_intercept") if model.is_weighted else ("standard_error", "of_residuals")
    limits = {"lod": _DETECTION, "loq": _QUANTIFICATION}
    rows = labelled(words, {name: f"{k}*{sigma}/ABS(b_0)" for name, k in limits.items()})
    yield ReportTable("limits", rows, title=words("limits"), lane=Lane.BESIDE)
    slope = words("slope_at_zero" if trendline.degree > 1 else "slope_of_line")
    convention = words("limits_convention", sigma=words(f"sigma_{key}"), slope=slope)
    yield Paragraph("limits_in_words", [convention], gap=0)


def _samples(model: RegressionModel) -> Iterator[tuple[Figure, Figure]]:
    """The columns of mean readings and of their counts: those typed, and then of each range."""
    each = model.options["replicates"]
    if model.targets:
        counts = [float(each * len(readings)) for readings in model.targets]
        means = Figure(list(map(fmean, model.targets)), "target", is_input=True)
        yield means, Figure(counts, "readings", is_input=True)
    for linked in model.linked.samples:
        cells = ",".join(f"@raw_{linked.key}_{place}" for place in range(len(linked.variables)))
        height = len(linked.places)
        mean = Figure(f"AVERAGE({cells})", "target", height)
        yield mean, Figure(f"{each}*COUNT({cells})", "readings", height)


def _results(model: RegressionModel, height: int, is_straight: bool) -> list[Figure]:
    """The columns of x, its kind, its limits and its standard error."""
    x, own = f"@root_{model.inputs.names[0]}", own_variance(model, "root")
    error = f"standard_error*SQRT({own}/@readings+@root_leverage)/ABS(@root_slope)"
    limits = [f"@solution{sign}t_critical*@solution_error" for sign in "-+"]
    if is_straight and model.trendline.logs_x:  # the interval is found for ln x
        error = f"@solution*{error}"
        limits = [f"@solution*EXP({sign}t_critical*@solution_error/@solution)" for sign in "-+"]
    number_format = DATE if model.inputs.is_date(0) else None
    column = partial(Figure, height=height, number_format=number_format)
    return [
        column(x, "solution"),
        kind_column(model, "root", height)._replace(name="solution_kind"),
        *map(column, limits, ("solution_lower", "solution_upper")),
        Figure(error, "solution_error", height),
    ]


def _on_the_line(model: RegressionModel) -> str:
    """The formula for the x at which a straight line reaches a target."""
    root = f"({model.trendline.of_y('@target')}-b)/{model.terms[0].b}"
    return f"EXP({root})" if model.trendline.logs_x else root


def _brief_solutions(model: RegressionModel) -> Iterator[Block]:
    """The solutions without their intervals."""
    words, count = model.words, len(model.targets)
    x, kind, *_ = _results(model, count, is_straight=True)
    [(target, _)] = _samples(model)
    row = [target, x._replace(content=_on_the_line(model), name="solution root_0"), kind]
    head = [model.y_label, model.labels[0], None]
    yield ReportTable("solutions", [row], head, words("solutions"), Lane.BESIDE, fields=_FIELDS[:3])
    worded = [_sentence(model, n, "", is_straight=True) for n in range(min(count, MOST_SENTENCES))]
    yield Paragraph("solutions_in_words", worded, gap=0)


def _fitted(model: RegressionModel, x: str) -> str:
    return prediction.fitted_at(model, model.inputs.formulas([x]))


def _bisection(
    model: RegressionModel, function: Callable[[str], str], count: int
) -> Iterator[ReportTable]:
    """The working that finds where a curve crosses each reading, if it does so once."""
    words, name = model.words, model.inputs.names[0]
    target, raw = model.trendline.of_y("@target"), f"raw_{name}"
    figures = {"grid_start": f"MIN({raw})", "grid_width": f"MAX({raw})-grid_start"}
    yield ReportTable("grid_ends", labelled(words, figures), lane=Lane.WORKING, ruled=False)
    formulas = {
        "crossings": f"SUMPRODUCT(--((grid_y[1:]>={target})<>(grid_y[:-1]>={target})))",
        "starts_above": f"grid_y[0]>={target}",
        # With one crossing, the points on its first side count the stretches up to it.
        "halving_0": "IF(@crossings=1,"
        f"INDEX(grid_x,SUMPRODUCT(--((grid_y>={target})=@starts_above))),NA())",
    }
    for step in range(1, _HALVINGS + 1):
        last = f"@halving_{step - 1}"
        middle = f"({last}+grid_width/{STRETCHES}/2^{step})"
        is_first_side = f"({function(middle)}>={target})=@starts_above"
        formulas[f"halving_{step}"] = f"IF({is_first_side},{middle},{last})"
    root = f"@halving_{_HALVINGS}"
    above, below = (function(f"({root}{sign}{STEP:G}*grid_width)") for sign in "+-")
    formulas[f"root_{name}"] = root
    formulas["root_slope"] = f"(({above})-({below}))/({2 * STEP:G}*grid_width)"
    row = [Figure(formula, key, count) for key, formula in formulas.items()]
    yield ReportTable("roots", [row], title=words("bisection"), lane=Lane.WORKING, ruled=False)
    row = [
        Figure(np.linspace(0, 1, STRETCHES + 1), "grid_share"),
        Figure("grid_start+@grid_share*grid_width", "grid_x", STRETCHES + 1),
        Figure(function("@grid_x"), "grid_y", STRETCHES + 1),
    ]
    head = [None, model.inputs.predictors[0].label, words("fitted_line")]
    yield ReportTable("grid", [row], head, lane=Lane.WORKING)


def _sentence(model: RegressionModel, index: int, level: str, is_straight: bool) -> Sentence | str:
    """The sentence on one solution, or on why there is none."""
    words = model.words
    fields: dict[str, Sentence | str] = {
        "y": model.y_label,
        "x": model.inputs.predictors[0].label,
        "target": words.number(f"target[{index}]"),
    }
    value, lower, upper = (
        x_text(model, 0, f"solution{end}[{index}]") for end in ("", "_lower", "_upper")
    )
    parts = [
        words.sentence("solution", value=value, **fields),
        words.sentence("solution_interval", level=level, lower=lower, upper=upper),
        range_remark(model, f"solution_kind[{index}]"),
    ]
    if model.is_brief:
        del parts[1]
    found = joined(parts, words("space"))
    if is_straight:
        return found
    return choice(
        (f"crossings[{index}]=0", words.sentence("not_reached", **fields)),
        (f"crossings[{index}]>1", words.sentence("reached_twice", **fields)),
        otherwise=found,
    )
