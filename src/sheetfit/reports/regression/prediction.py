"""Estimates at new points, with their intervals."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import starmap
from typing import TypeAlias

from sheetfit.data.dataset.term_formulas import with_operands
from sheetfit.reports.model import sentences
from sheetfit.reports.model.description import (
    DATE,
    Block,
    Cell,
    Figure,
    Lane,
    Paragraph,
    ReportTable,
)
from sheetfit.reports.model.sentences import Sentence, choice, joined, literal
from sheetfit.reports.regression.leverage import leverage_of, powers
from sheetfit.reports.regression.model import RegressionModel
from sheetfit.reports.regression.points import Point
from sheetfit.reports.regression.robust import relative_variance
from sheetfit.reports.regression.terms import Term

PREDICTION_FIELDS = ("estimate", "lower", "upper", "mean_lower", "mean_upper")
MOST_SENTENCES, _MOST_NAMED = 10, 6

# Of a model, a prefix, a height and a lane: the table of PREFIX_fitted and PREFIX_leverage.
Working: TypeAlias = Callable[[RegressionModel, str, int, Lane], ReportTable]
# Of a model, a prefix and a height: the columns that are shown for the points of that prefix.
Results: TypeAlias = Callable[[RegressionModel, str, int], list[Figure]]
# The input columns of some points, and their rows if they stand on a sheet.
PointGroup: TypeAlias = tuple[list[Figure], Figure | None]


def working(model: RegressionModel, prefix: str, height: int, lane: Lane) -> ReportTable:
    """The table of fitted values, leverages and terms at the points named by a prefix."""
    words = model.words
    values = [f"@{prefix}_{place}" for place in range(len(model.labels))]
    basis = [term_at(model, term, values) for term in model.kept]
    if model.trendline.degree > 1:
        basis = powers(model, values[0])
    variance = relative_variance if model.options["robust"] else leverage_of
    row = [
        Figure(fitted_at(model, values), f"{prefix}_fitted", height),
        Figure(variance(model, f"{prefix}_basis"), f"{prefix}_leverage", height),
        *(Figure(formula, f"{prefix}_basis", height) for formula in basis),
        *terms_at(model, prefix, height),
    ]
    head = [words("prediction_estimate"), words("leverage"), *(term.name for term in model.kept)]
    return ReportTable(f"{prefix}_working", [row], head, lane=lane, beside=lane is Lane.UNSEEN)


def predictions(model: RegressionModel, working: Working = working) -> Iterator[Block]:
    """The tables of predictions, each with a sentence for each of the first, and its working."""
    words = model.words
    level = words.format_number(100 * model.options["confidence"])
    head = {name: words(f"prediction_{name}") for name in PREDICTION_FIELDS}
    for table, prefix, count in point_tables(model, estimates, head):
        yield table
        indexes = range(min(count, MOST_SENTENCES))
        worded = [_prediction(model, prefix, index, level) for index in indexes]
        if model.is_weighted and model.inputs.weight is None:
            worded.append(words("unit_weight"))
        yield Paragraph(f"{table.key}_in_words", worded, gap=0)
        yield working(model, prefix, count, Lane.WORKING)


def point_tables(
    model: RegressionModel, results: Results, head: Mapping[str, str]
) -> Iterator[tuple[ReportTable, str, int]]:
    """The tables of the points that were asked for, and then of the rows that lack only y.

    Each comes with the prefix of its names, and its height. `head` labels the results by field.
    """
    asked = [(linked.key, len(linked.places)) for linked in model.linked.points]
    unobserved = [("new", len(model.data.unobserved))] if len(model.data.unobserved) else []
    groups = _point_groups(model, "at", model.new_points, asked)
    if groups:
        yield _table(model, results, head, "predictions", "at", groups)
    if unobserved:
        key, prefix = ("rows_without_y", "other") if groups else ("predictions", "at")
        yield _table(
            model, results, head, key, prefix, _point_groups(model, prefix, [], unobserved)
        )


def _table(
    model: RegressionModel,
    results: Results,
    labelled: Mapping[str, str],
    key: str,
    prefix: str,
    groups: list[PointGroup],
) -> tuple[ReportTable, str, int]:
    words, inputs = model.words, model.inputs
    has_rows = any(source_row for _, source_row in groups)
    rows: list[list[Cell]] = []
    count = 0
    for figures, source_row in groups:
        height = figures[0].rows
        columns = [*results(model, prefix, height), kind_column(model, prefix, height)]
        row: list[Cell] = [*figures, *moved_down(columns, count)]
        rows.append([*row, source_row] if has_rows else row)
        count += height
    labels = [predictor.label for predictor in inputs.predictors]
    head = [*labels, *labelled.values(), None]
    fields = [*["x"] * len(labels), *labelled, "kind"]
    if has_rows:
        head.append(words("source_column" if model.data.response.in_rows else "source_row"))
        fields.append("row")
    title = words("predictions", level=words.format_number(100 * model.options["confidence"]))
    return ReportTable(key, rows, head, title, Lane.BESIDE, fields=fields), prefix, count


def _point_groups(
    model: RegressionModel, prefix: str, typed: list[Point], copied: list[tuple[str, int]]
) -> list[PointGroup]:
    """The typed points, and those of each copy, which is given by its key and its height."""
    names = model.inputs.names

    def column(place: int, content: str | Sequence[float | str], height: int = 1) -> Figure:
        number_format = DATE if model.inputs.is_date(place) else None
        figure = Figure(content, f"{prefix}_{names[place]}", height, number_format=number_format)
        return figure._replace(is_input=not isinstance(content, str))

    groups: list[PointGroup] = []
    if typed:
        groups.append((list(starmap(column, enumerate(zip(*typed)))), None))
    for key, height in copied:
        figures = [column(place, f"@raw_{key}_{place}", height) for place in range(len(names))]
        groups.append((figures, Figure(f"@row_{key}", height=height)))
    return groups


def moved_down(figures: Sequence[Figure], rows: int) -> list[Figure]:
    """Columns of formulas, as they go on after some rows."""
    pattern = re.compile(r'"[^"]*"|(@\w+)')

    def moved(match: re.Match[str]) -> str:
        return f"{match[1]}[{rows},:]" if match[1] else match[0]

    return [figure._replace(content=pattern.sub(moved, str(figure.content))) for figure in figures]


def estimates(model: RegressionModel, prefix: str, height: int) -> list[Figure]:
    """The columns of estimates and limits at the points named by a prefix, on the scale of y."""
    margins = (
        f"SQRT({own_variance(model, prefix)}+@{prefix}_leverage)",
        f"SQRT(@{prefix}_leverage)",
    )
    formulas = [f"@{prefix}_fitted"]
    formulas += [
        f"@{prefix}_fitted{sign}t_critical*standard_error*{m}" for m in margins for sign in "-+"
    ]
    return [
        Figure(model.trendline.back(formula), f"{prefix}_{name}", height)
        for name, formula in zip(PREDICTION_FIELDS, formulas)
    ]


def own_variance(model: RegressionModel, prefix: str) -> str:
    """The formula for a new observation's variance, relative to that of one with weight 1."""
    if (weight := model.inputs.weight) is None:
        is_asked = model.new_points or model.linked.points
        is_in_data = prefix == ("other" if is_asked else "at")
        return "IFERROR(1/@raw_new_weight,1)" if model.is_weighted and is_in_data else "1"
    values = [f"@{prefix}_{name}" for name in model.inputs.names]
    values.append(model.trendline.back(f"@{prefix}_fitted"))
    return f"1/({with_operands(weight.formula, [values[place] for place in weight.inputs])})"


def terms_at(model: RegressionModel, prefix: str, height: int) -> list[Figure]:
    """The columns of the predictors that are formulas, at the points named by a prefix."""
    values = model.inputs.formulas([f"@{prefix}_{name}" for name in model.inputs.names])
    return [
        Figure(values[place], f"{prefix}_{place}", height)
        for place, derivation in enumerate(model.inputs.derivations)
        if derivation.formula
    ]


def fitted_at(model: RegressionModel, values: Sequence[str]) -> str:
    """The formula for the fitted value, from one for each predictor."""
    return "+".join(["b", *(f"{term.b}*{term_at(model, term, values)}" for term in model.kept)])


def term_at(model: RegressionModel, term: Term, values: Sequence[str]) -> str:
    """The formula for a term, from one for each predictor."""
    x = values[term.predictor]
    if term.category is None:
        return model.trendline.of_x(x, term.power)
    text, otherwise = f'{x}&""', "0"  # a category may be a number
    if term == next(kept for kept in model.kept if kept.predictor == term.predictor):
        # An unknown category must not pass for the base. One term's #N/A reaches every result.
        known = ",".join(literal(name).formula for name in model.categories(term.predictor))
        otherwise = f"IF(OR({text}={{{known}}}),0,NA())"
    return f"IF({text}={literal(term.category).formula},1,{otherwise})"


def kind_column(model: RegressionModel, prefix: str, height: int) -> Figure:
    """A column that says "interpolation" or "extrapolation" of the points named by a prefix."""
    tests = [
        f"@{prefix}_{name}<MIN(raw_{name}),@{prefix}_{name}>MAX(raw_{name})"
        for name, predictor in zip(model.inputs.names, model.inputs.predictors)
        if not predictor.categories
    ]
    beyond = (f"OR({','.join(tests) or 'FALSE'})", model.words("extrapolation"))
    kind = choice(beyond, otherwise=model.words("interpolation"))
    return Figure(kind.formula, f"{prefix}_kind", height, centred=True)


def _prediction(model: RegressionModel, prefix: str, index: int, level: str) -> Sentence | str:
    """The sentence on one prediction."""
    words = model.words
    where = [
        joined([f"{x.label} = ", x_text(model, place, f"{prefix}_{name}[{index}]")])
        for place, (name, x) in enumerate(zip(model.inputs.names, model.inputs.predictors))
    ]
    point = (
        joined(where, words("comma"))
        if len(where) <= _MOST_NAMED
        else words("point", number=index + 1)
    )
    figures = {name: words.number(f"{prefix}_{name}[{index}]") for name in PREDICTION_FIELDS}
    parts = (
        words.sentence("prediction", point=point, y=model.y_label, level=level, **figures),
        range_remark(model, f"{prefix}_kind[{index}]"),
    )
    negative = choice(
        (f"AND({prefix}_estimate[{index}]<0,MIN(raw_y)>0)", words("space") + words("negative"))
    )
    return joined([joined(parts, words("space")), negative])


def range_remark(model: RegressionModel, kind: str) -> Sentence:
    """The sentence on whether a point lies within the range of the data."""
    words, ends, suffix = model.words, {}, "_several"
    if model.inputs.is_one_number:
        suffix, raw = "", f"raw_{model.inputs.names[0]}"
        ends = {end.lower(): x_text(model, 0, f"{end}({raw})") for end in ("MIN", "MAX")}
    beyond, within = (words.sentence(key + suffix, **ends) for key in ("beyond", "within"))
    return choice((f"{kind}={literal(words('extrapolation')).formula}", beyond), otherwise=within)


def x_text(model: RegressionModel, place: int, formula: str) -> Sentence:
    """An input's value in a sentence: as a category, a date or a number."""
    if model.inputs.predictors[place].categories:
        return Sentence(formula, 12)
    is_date = model.inputs.is_date(place)
    return sentences.date(formula) if is_date else model.words.number(formula)
