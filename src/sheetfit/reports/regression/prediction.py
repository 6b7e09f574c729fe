"""Estimates with their intervals, and the x at which the line reaches a value."""

from collections.abc import Iterator, Sequence

from sheetfit.errors import SheetfitError
from sheetfit.reports.model import sentences
from sheetfit.reports.model.description import (
    DATE,
    Block,
    Figure,
    Lane,
    Paragraph,
    ReportTable,
)
from sheetfit.reports.model.sentences import Sentence, choice, joined, literal
from sheetfit.reports.regression.leverage import leverage_of, powers
from sheetfit.reports.regression.model import RegressionModel, Term

_ESTIMATES = ("estimate", "lower", "upper", "mean_lower", "mean_upper")
_MOST_SENTENCES, _MOST_NAMED = 10, 6


def predictions(model: RegressionModel) -> Iterator[Block]:
    words, points = model.words, model.options.predict
    inputs = [
        Figure(column, f"at_{place}", number_format=_format(model, place), is_input=True)
        for place, column in enumerate(zip(*points))
    ]
    kind = _kind(model, "@at_{}", "at_kind", len(points))
    row = [*inputs, *estimates(model, "at", len(points)), kind]
    level = words.shown(100 * model.options.confidence)
    head = [*model.labels, *map(words, (f"prediction_{name}" for name in _ESTIMATES)), None]
    fields = [*["x"] * len(inputs), *_ESTIMATES, "kind"]
    title = words("predictions", level=level)
    yield ReportTable("predictions", [row], head, title, Lane.BESIDE, fields=fields)
    told = range(min(len(points), _MOST_SENTENCES))
    yield Paragraph("predictions_in_words", [_prediction(model, at, level) for at in told], gap=0)
    yield working(model, "at", len(points), Lane.WORKING)


def solutions(model: RegressionModel) -> Iterator[Block]:
    words, trendline, targets = model.words, model.trendline, model.options.solve
    model.require_simple("--solve")
    if trendline.degree > 1:
        raise SheetfitError("a polynomial may reach a value at several x; leave out --solve")
    if trendline.logs_y and min(targets) <= 0:
        raise SheetfitError(
            f"the {trendline.name} model never reaches {min(targets):g}; solve for y > 0"
        )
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
    told = range(min(len(targets), _MOST_SENTENCES))
    yield Paragraph("solutions_in_words", [_solution(model, at) for at in told], gap=0)


def estimates(model: RegressionModel, at: str, height: int) -> list[Figure]:
    """With a logarithm of y, the intervals are made on that scale and then turned back."""
    margins = (f"SQRT(1+@{at}_leverage)", f"SQRT(@{at}_leverage)")
    formulas = [f"@{at}_fitted"]
    formulas += [
        f"@{at}_fitted{sign}t_critical*standard_error*{m}" for m in margins for sign in "-+"
    ]
    return [
        Figure(model.trendline.back(formula), f"{at}_{name}", height)
        for name, formula in zip(_ESTIMATES, formulas)
    ]


def working(model: RegressionModel, at: str, height: int, lane: Lane) -> ReportTable:
    words, terms = model.words, [_term_at(model, term, at) for term in model.kept]
    basis = powers(model, f"@{at}_0") if model.trendline.degree > 1 else terms
    fitted = "+".join(["b", *(f"{term.b}*{x}" for term, x in zip(model.kept, terms))])
    row = [
        Figure(fitted, f"{at}_fitted", height),
        Figure(leverage_of(model, f"{at}_basis"), f"{at}_leverage", height),
        *(Figure(formula, f"{at}_basis", height) for formula in basis),
    ]
    head = [words("prediction_estimate"), words("leverage"), *(term.name for term in model.kept)]
    return ReportTable(f"{at}_working", [row], head, lane=lane, beside=lane is Lane.UNSEEN)


def _term_at(model: RegressionModel, term: Term, at: str) -> str:
    x = f"@{at}_{term.predictor}"
    if term.category is None:
        return model.trendline.of_x(x, term.power)
    text, otherwise = f'{x}&""', "0"  # a category may be a number
    if term == next(kept for kept in model.kept if kept.predictor == term.predictor):
        # An unknown category must not pass for the base. One term's #N/A reaches every result.
        known = ",".join(literal(name).formula for name in model.categories(term.predictor))
        otherwise = f"IF(OR({text}={{{known}}}),0,NA())"
    return f"IF({text}={literal(term.category).formula},1,{otherwise})"


def _kind(model: RegressionModel, x: str, name: str, height: int) -> Figure:
    """Whether any x lies beyond its data. `x` has a gap for the predictor's place."""
    tests = [f"{x.format(p)}<MIN(raw_{p}),{x.format(p)}>MAX(raw_{p})" for p in model.numeric]
    beyond = (f"OR({','.join(tests) or 'FALSE'})", model.words("extrapolation"))
    kind = choice(beyond, otherwise=model.words("interpolation"))
    return Figure(kind.formula, name, height, centred=True)


def _prediction(model: RegressionModel, at: int, level: str) -> Sentence | str:
    words = model.words
    where = [
        joined([f"{label} = ", _x_text(model, place, f"at_{place}[{at}]")])
        for place, label in enumerate(model.labels)
    ]
    point = (
        joined(where, words("comma"))
        if len(where) <= _MOST_NAMED
        else words("point", number=at + 1)
    )
    figures = {name: words.number(f"at_{name}[{at}]") for name in _ESTIMATES}
    parts: Sequence[Sentence | str] = (
        words.sentence("prediction", point=point, y=model.y_label, level=level, **figures),
        _range_remark(model, f"at_kind[{at}]"),
    )
    negative = choice(
        (f"AND(at_estimate[{at}]<0,MIN(raw_y)>0)", words("space") + words("negative"))
    )
    return joined([joined(parts, words("space")), negative])


def _solution(model: RegressionModel, at: int) -> Sentence | str:
    words, x = model.words, _x_text(model, 0, f"solution[{at}]")
    names = {"y": model.y_label, "x": model.labels[0]}
    reached = words.sentence("solution", target=words.number(f"target[{at}]"), value=x, **names)
    return joined([reached, _range_remark(model, f"solution_kind[{at}]")], words("space"))


def _range_remark(model: RegressionModel, kind: str) -> Sentence:
    """Whether it is interpolation or extrapolation."""
    words, ends, suffix = model.words, {}, "_several"
    if model.is_simple:
        suffix = ""
        ends = {end.lower(): _x_text(model, 0, f"{end}(raw_0)") for end in ("MIN", "MAX")}
    beyond, within = (words.sentence(key + suffix, **ends) for key in ("beyond", "within"))
    return choice((f"{kind}={literal(words('extrapolation')).formula}", beyond), otherwise=within)


def _x_text(model: RegressionModel, place: int, formula: str) -> Sentence:
    if model.bases[place] is not None:
        return Sentence(formula, 12)
    is_date = model.is_date(place)
    return sentences.date(formula) if is_date else model.words.number(formula)


def _format(model: RegressionModel, place: int) -> str | None:
    return DATE if model.is_date(place) else None
