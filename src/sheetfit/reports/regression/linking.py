"""How formulas reach the data: as they stand if LINEST can take them, else by a tidy copy."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sheetfit.data.dataset.term_formulas import as_typed
from sheetfit.data.detection.labels import normalise_label
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Address
from sheetfit.reports.model.description import Assumptions, Figure, Lane, ReportTable
from sheetfit.reports.model.linked_copies import Column, assumptions_about, cells_of
from sheetfit.reports.regression.copying import VariableCopier, linked_tables
from sheetfit.reports.regression.model import RegressionModel
from sheetfit.reports.regression.terms import Term
from sheetfit.values import bits


class DataLinks(NamedTuple):
    """The names of the source ranges, and the tables that copy them if a copy is needed."""

    inputs: dict[str, Address]
    tables: list[ReportTable]


def link(model: RegressionModel, workbook: Workbook) -> DataLinks:
    """The links by which the report's formulas reach the model's data."""
    data = model.data
    inputs = {"source_y": data.response.address}
    inputs |= {f"source_{place}": v.address for place, v in enumerate(data.predictors)}
    inputs |= {f"source_c{place}": v.address for place, v in enumerate(data.given)}
    inputs |= model.linked.addresses
    if not _is_direct(model):
        return DataLinks(inputs, [*_copy(model, workbook), *linked_tables(model, workbook)])
    first, last = data.predictors[0].address, data.predictors[-1].address
    inputs["xs"] = first._replace(area=first.area.span(last.area))
    inputs["y"] = inputs["raw_y"] = data.response.address
    for term, variable in zip(model.terms, data.predictors):
        inputs[term.x] = inputs[f"raw_{term.predictor}"] = variable.address
    return DataLinks(inputs, list(linked_tables(model, workbook)))


def assumptions(model: RegressionModel, excluded: list[Address]) -> Assumptions:
    """What the report's formulas take for granted about the data.

    A new category, or a term that has become collinear, shows in the degrees of freedom.
    """
    data, options = model.data, model.options
    gaps, texts, numbers, _ = assumptions_about([*data.given, *model.linked.variables], excluded)
    per_point = ("residuals", "probability", "plots", "diagnostics", "explain")
    needs_rows = any(map(options.get, per_point)) or model.has_points or model.compares
    needs_rows = needs_rows or options["robust"] or model.has_samples
    is_whole = _is_direct(model) and len(data.given[0].values) == model.points
    if is_whole and not needs_rows:
        gaps = []
    figures = {f"departs_{term.place}": 0 for term in model.dropped}
    return Assumptions(gaps, texts, numbers, {"df_regression": len(model.kept), **figures})


def source_row(model: RegressionModel) -> str:
    """The formula for each point's row on its own sheet, to fill down beside `observation`."""
    first = "COLUMN(source_y[0])" if model.data.response.in_rows else "ROW(source_y[0])"
    return f"{first}-1+" + ("@observation" if _is_direct(model) else "@place")


def _is_direct(model: RegressionModel) -> bool:
    """True if LINEST can take the data as they stand: whole, neighbouring columns of numbers."""
    lines = [variable.line for variable in model.data.predictors]
    return (
        model.trendline.name == "linear"
        and model.takes_y_as_given
        and model.data.is_plain
        and not model.data.specification.is_many
        and model.kept == model.terms
        and not (model.data.response.in_rows or lines[0].in_rows)
        and all(line == lines[0].beside(steps) for steps, line in enumerate(lines))
    )


def _copy(model: RegressionModel, workbook: Workbook) -> list[ReportTable]:
    """The linked copy of the data, with a column for each term."""
    data, words = model.data, model.words
    columns: list[Column] = [(words("place"), Figure(data.used + 1, "place"))]
    variables = VariableCopier(model, workbook, data.used + data.start)
    columns += variables.columns(data.response, "y", model.y_label)
    columns.append((model.y_name, Figure(model.y_formula, "y", model.points)))
    spellings = []
    for place, variable in enumerate(data.predictors):
        if variable.is_derived or not variable.categories:
            columns += variables.columns(variable, str(place), model.labels[place])
        if variable.categories:
            spellings.append(_spellings(model, workbook, place))
            cell = f"@raw_{place}" if variable.is_derived else f"INDEX(source_{place},@place)"
            code = f"SUMPRODUCT((spellings_{place}={cell})*codes_{place})"
            columns.append((model.labels[place], Figure(code, f"code_{place}", model.points)))
    columns += [
        (term.name, Figure(_term(model, term), f"{term.x} xs", model.points)) for term in model.kept
    ]
    columns += [_departures(model, term) for term in model.dropped]
    if data.weighting:
        columns += variables.columns(data.weighting, "weight", words("weight"))
        columns += _weighted(model)
    head, figures = zip(*_without_repeats(columns))
    return [
        *spellings,
        ReportTable("copy", [figures], head, words("copy"), Lane.WORKING, beside=True),
    ]


def _weighted(model: RegressionModel) -> Iterator[Column]:
    """The columns of a weighted fit: each row multiplied by the root of its weight."""
    words, points = model.words, model.points
    yield words("weight"), Figure("IF(@raw_weight>0,@raw_weight,#NUM!)", "weight", points)
    names = "root_weight weighted_xs" if model.const else "root_weight"
    yield words("root_weight"), Figure("SQRT(@weight)", names, points)
    for term in model.kept:
        figure = Figure(f"@{term.x}*@root_weight", f"weighted_{term.x} weighted_xs", points)
        yield words("weighted", name=term.name), figure
    yield words("weighted", name=model.y_name), Figure("@y*@root_weight", "weighted_y", points)


def _departures(model: RegressionModel, term: Term) -> Column:
    """A column with 1 in each row where a dropped term no longer follows from the kept ones."""
    (constant, *factors), tolerance = model.relation(term)
    parts = [f"{factor:+.15G}*@{kept.x}" for factor, kept in zip(factors, model.kept) if factor]
    formula = f"IF(ABS({constant:.15G}{''.join(parts)}-{_term(model, term)})>{tolerance:.1G},1,0)"
    head = model.words("departs", name=term.name)
    return head, Figure(formula, f"departs_{term.place}", model.points)


def _spellings(model: RegressionModel, workbook: Workbook, place: int) -> ReportTable:
    """A table of each way that a category is written, with its code. Others have code 0."""
    variable, used = model.data.predictors[place], model.data.used
    values, found = model.values(place), {}
    cells = values if variable.is_derived else cells_of(workbook, variable)[used]
    firsts = np.sort(np.unique(bits(cells), return_index=True)[1])
    firsts = firsts[np.isfinite(values[firsts])]
    if variable.is_derived:
        written = [as_typed(variable.categories[int(value)]) for value in values[firsts]]
    else:
        written = list(workbook.texts.unbox_all(cells[firsts]))
    for spelling, category in zip(written, values[firsts]):
        key = spelling.lower() if isinstance(spelling, str) else (type(spelling), spelling)
        found[key] = (spelling, _code(model, place, variable.categories[int(category)]))
    spellings, codes = zip(*found.values())
    row = [Figure(spellings, f"spellings_{place}"), Figure(codes, f"codes_{place}")]
    head = [model.labels[place], model.words("code")]
    title = model.words("categories")
    return ReportTable(f"spellings_{place}", [row], head, title, Lane.WORKING, beside=True)


def _code(model: RegressionModel, place: int, category: str) -> int:
    """A category's number, counted from 1 for the base."""
    return list(map(normalise_label, model.categories(place))).index(normalise_label(category)) + 1


def _term(model: RegressionModel, term: Term) -> str:
    """The formula for a term, to fill down in the copy."""
    if term.category is None:
        return model.trendline.of_x(f"@raw_{term.predictor}", term.power)
    code = f"@code_{term.predictor}"
    return f"IF({code}=0,#VALUE!,IF({code}={_code(model, term.predictor, term.category)},1,0))"


def _without_repeats(columns: list[Column]) -> list[Column]:
    """The columns, with one that would only repeat an earlier one merged with it."""
    kept: dict[str, Column] = {}
    for head, figure in columns:
        repeated = figure.content.removeprefix("@") if isinstance(figure.content, str) else ""
        if repeated in kept:
            _, original = kept.pop(repeated)
            figure = original._replace(name=f"{original.name} {figure.name}")
        kept[figure.name] = head, figure
    return list(kept.values())
