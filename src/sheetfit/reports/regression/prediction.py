"""Estimates with their intervals, and the x at which the line reaches a value."""

from collections.abc import Iterator

from sheetfit.reports.model import sentences
from sheetfit.reports.model.description import DATE, Block, Figure, Lane, Paragraph, ReportTable
from sheetfit.reports.model.sentences import Sentence, choice, joined, literal
from sheetfit.reports.regression.leverage import leverage_of, powers
from sheetfit.reports.regression.model import RegressionModel
from sheetfit.reports.regression.terms import Term

_ESTIMATES = ("estimate", "lower", "upper", "mean_lower", "mean_upper")
_MOST_SENTENCES, _MOST_NAMED = 10, 6


def predictions(model: RegressionModel) -> Iterator[Block]:
    """The table of predictions at the new points, with a sentence for each of the first."""
    words, points = model.words, model.new_points
    inputs = [
        Figure(column, f"at_{place}", number_format=_format(model, place), is_input=True)
        for place, column in enumerate(zip(*points))
    ]
    kind = _kind(model, "@at_{}", "at_kind", len(points))
    row = [*inputs, *estimates(model, "at", len(points)), kind]
    level = words.format_number(100 * model.options["confidence"])
    head = [*model.labels, *map(words, (f"prediction_{name}" for name in _ESTIMATES)), None]
    fields = [*["x"] * len(inputs), *_ESTIMATES, "kind"]
    title = words("predictions", level=level)
    yield ReportTable("predictions", [row], head, title, Lane.BESIDE, fields=fields)
    worded = range(min(len(points), _MOST_SENTENCES))
    yield Paragraph(
        "predictions_in_words", [_prediction(model, index, level) for index in worded], gap=0
    )
    yield working(model, "at", len(points), Lane.WORKING)


def solutions(model: RegressionModel) -> Iterator[Block]:
    """The table of the x at which the fit reaches each target, with sentences."""
    words, trendline, targets = model.words, model.trendline, model.targets
    x = f"({trendline.of_y('@target')}-b)/b_0"
    row = [
        Figure(targets, "target", is_input=True),
        Figure(
            f"EXP({x})" if trendline.logs_x else x,
            "solution",
            len(targets),
            number_format=_format(model, 0),
        ),
        _kind(model, "@solution", "solution_kind", len(targets)),
    ]
    head, title = [model.y_label, model.labels[0], None], words("solutions")
    yield ReportTable("solutions", [row], head, title, Lane.BESIDE, fields=("y", "x", "kind"))
    worded = range(min(len(targets), _MOST_SENTENCES))
    yield Paragraph("solutions_in_words", [_solution(model, index) for index in worded], gap=0)


def estimates(model: RegressionModel, prefix: str, height: int) -> list[Figure]:
    """The columns of estimates and limits at the points named by a prefix, on the scale of y."""
    margins = (f"SQRT(1+@{prefix}_leverage)", f"SQRT(@{prefix}_leverage)")
    formulas = [f"@{prefix}_fitted"]
    formulas += [
        f"@{prefix}_fitted{sign}t_critical*standard_error*{m}" for m in margins for sign in "-+"
    ]
    return [
        Figure(model.trendline.back(formula), f"{prefix}_{name}", height)
        for name, formula in zip(_ESTIMATES, formulas)
    ]


def working(model: RegressionModel, prefix: str, height: int, lane: Lane) -> ReportTable:
    """The table of fitted values, leverages and terms at the points named by a prefix."""
    words, terms = model.words, [_term_at(model, term, prefix) for term in model.kept]
    basis = powers(model, f"@{prefix}_0") if model.trendline.degree > 1 else terms
    fitted = "+".join(["b", *(f"{term.b}*{x}" for term, x in zip(model.kept, terms))])
    row = [
        Figure(fitted, f"{prefix}_fitted", height),
        Figure(leverage_of(model, f"{prefix}_basis"), f"{prefix}_leverage", height),
        *(Figure(formula, f"{prefix}_basis", height) for formula in basis),
    ]
    head = [words("prediction_estimate"), words("leverage"), *(term.name for term in model.kept)]
    return ReportTable(f"{prefix}_working", [row], head, lane=lane, beside=lane is Lane.UNSEEN)


def _term_at(model: RegressionModel, term: Term, prefix: str) -> str:
    """The formula for a term at the points named by a prefix."""
    x = f"@{prefix}_{term.predictor}"
    if term.category is None:
        return model.trendline.of_x(x, term.power)
    text, otherwise = f'{x}&""', "0"  # a category may be a number
    if term == next(kept for kept in model.kept if kept.predictor == term.predictor):
        # An unknown category must not pass for the base. One term's #N/A reaches every result.
        known = ",".join(literal(name).formula for name in model.categories(term.predictor))
        otherwise = f"IF(OR({text}={{{known}}}),0,NA())"
    return f"IF({text}={literal(term.category).formula},1,{otherwise})"


def _kind(model: RegressionModel, x: str, name: str, height: int) -> Figure:
    """A column that says "interpolation" or "extrapolation". `x` has a {} for the predictor."""
    tests = [f"{x.format(p)}<MIN(raw_{p}),{x.format(p)}>MAX(raw_{p})" for p in model.numeric]
    beyond = (f"OR({','.join(tests) or 'FALSE'})", model.words("extrapolation"))
    kind = choice(beyond, otherwise=model.words("interpolation"))
    return Figure(kind.formula, name, height, centred=True)


def _prediction(model: RegressionModel, index: int, level: str) -> Sentence | str:
    """The sentence on one prediction."""
    words = model.words
    where = [
        joined([f"{label} = ", _x_text(model, place, f"at_{place}[{index}]")])
        for place, label in enumerate(model.labels)
    ]
    point = (
        joined(where, words("comma"))
        if len(where) <= _MOST_NAMED
        else words("point", number=index + 1)
    )
    figures = {name: words.number(f"at_{name}[{index}]") for name in _ESTIMATES}
    parts = (
        words.sentence("prediction", point=point, y=model.y_label, level=level, **figures),
        _range_remark(model, f"at_kind[{index}]"),
    )
    negative = choice(
        (f"AND(at_estimate[{index}]<0,MIN(raw_y)>0)", words("space") + words("negative"))
    )
    return joined([joined(parts, words("space")), negative])


def _solution(model: RegressionModel, index: int) -> Sentence | str:
    """The sentence on one solution."""
    words, x = model.words, _x_text(model, 0, f"solution[{index}]")
    names = {"y": model.y_label, "x": model.labels[0]}
    reached = words.sentence("solution", target=words.number(f"target[{index}]"), value=x, **names)
    return joined([reached, _range_remark(model, f"solution_kind[{index}]")], words("space"))


def _range_remark(model: RegressionModel, kind: str) -> Sentence:
    """The sentence on whether a point lies within the range of the data."""
    words, ends, suffix = model.words, {}, "_several"
    if model.is_simple:
        suffix = ""
        ends = {end.lower(): _x_text(model, 0, f"{end}(raw_0)") for end in ("MIN", "MAX")}
    beyond, within = (words.sentence(key + suffix, **ends) for key in ("beyond", "within"))
    return choice((f"{kind}={literal(words('extrapolation')).formula}", beyond), otherwise=within)


def _x_text(model: RegressionModel, place: int, formula: str) -> Sentence:
    """A predictor's value in a sentence: as a category, a date or a number."""
    if model.bases[place] is not None:
        return Sentence(formula, 12)
    is_date = model.is_date(place)
    return sentences.date(formula) if is_date else model.words.number(formula)


def _format(model: RegressionModel, place: int) -> str | None:
    return DATE if model.is_date(place) else None
