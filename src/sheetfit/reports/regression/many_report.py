"""The report on many fits: a table with a row for each, and a chart that compares them."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Address
from sheetfit.i18n.messages import Interface
from sheetfit.reports.model import notes
from sheetfit.reports.model.description import (
    NOTES,
    POSITIVE,
    STATISTIC,
    Assumptions,
    Block,
    Cell,
    Curve,
    Figure,
    Lane,
    Paragraph,
    Plot,
    Recipe,
    Report,
    ReportTable,
)
from sheetfit.reports.regression.groups import Group, GroupedRows, GroupFits
from sheetfit.reports.regression.headline import many_fits_headline
from sheetfit.reports.regression.linking import link
from sheetfit.reports.regression.model import RegressionModel
from sheetfit.reports.regression.report import recipe_of, remarks_on

# What these add is in each fit's own report, and not in the table.
_DETAILS = ("residuals", "probability", "plots", "diagnostics", "explain")
_LINEST_ROWS = 5
_MOST_CHARTS = 6
_ON_A_SHEET = Interface(option='"{}"'.format, command='"{}"'.format)  # whoever made the report
_NAME = re.compile(r'"[^"]*"|\b[a-z]\w*')


def describe_many(sets: Sequence[GroupFits], workbook: Workbook) -> Report:
    """The report on the fits of each y."""
    inputs: dict[str, Address] = {}
    copies: list[ReportTable] = []
    for number, fits in enumerate(sets):
        links = link(fits.pooled, workbook)
        inputs |= {numbered(name, number): cells for name, cells in links.inputs.items()}
        copies += [renamed_table(table, number) for table in links.tables]
    coefficients, words = _coefficients(sets)[sets[0].pooled.const :], sets[0].pooled.words
    blocks: list[Block] = [_summary(sets), *charts(sets, coefficients)]
    blocks += [_positions(sets), _linests(sets), *copies]
    # A new category, or a term that has become collinear, shows in the degrees of freedom.
    df = {"fit_df": int(sum(np.nansum(fits.estimates.df_residual) for fits in sets))}
    return report_on_fits(sets, inputs, blocks, words.templates["title"], df)


def report_on_fits(
    sets: Sequence[GroupedRows],
    inputs: dict[str, Address],
    blocks: Sequence[Block],
    title: str,
    figures: dict[str, int],
) -> Report:
    """A report of these blocks. `title` is a template, and the guard watches the `figures`."""
    model = sets[0].pooled
    words, groups = model.words, model.data.columns.groups
    remarks = list(dict.fromkeys(remark for fits in sets for remark in remarks_on(fits.pooled)))
    if details_asked(model):
        remarks.append(words("details_elsewhere"))
    ys = words.subject([fits.pooled.y_label for fits in sets], "responses")
    title = title.format(y=ys, x=words.subject(model.labels, "predictors"))
    if groups:
        title = words("title_by", title=title, by=groups.name or groups.address)
    said = [words("many_in_words"), *remarks]
    on_data = Paragraph(NOTES, said, words("notes"), Lane.MAIN, may_grow=True)
    blocks, recipe = [blocks[0], on_data, *blocks[1:]], _recipe(sets, figures)
    facts = {"noted_cells": notes.as_json(model.data.notes)}
    report = Report(title, words("sheet"), words, inputs, blocks, recipe, remarks, facts)
    return many_fits_headline(report)


def details_asked(model: RegressionModel) -> bool:
    """True if the options ask for more of each fit than the table has."""
    return bool(model.new_points or model.targets or any(map(model.options.get, _DETAILS)))


def naming_columns(sets: Sequence[GroupedRows]) -> list[tuple[str, str, Figure]]:
    """The head, field and figure of the first columns: each fit's y, group and count of rows."""
    words, groups = sets[0].pooled.words, sets[0].pooled.data.columns.groups
    columns: list[tuple[str, str, Figure]] = []
    if len(sets) > 1 or not groups:
        ys = [fits.pooled.y_name for fits in sets for _ in fits.names]
        columns.append(("y", "y", Figure(ys, "fit_y")))
    if groups:
        names = [name for fits in sets for name in fits.names]
        columns.append((groups.name or words("group"), "group", Figure(names, "fit_group")))
    counts = np.concatenate([fits.counts for fits in sets])
    columns.append((words("observations"), "observations", Figure(counts, "observations")))
    return columns


def _summary(sets: Sequence[GroupFits]) -> ReportTable:
    """The table of each fit's coefficients and statistics."""
    model, columns = sets[0].pooled, naming_columns(sets)
    words, count = model.words, sum(len(fits.names) for fits in sets)

    def add(head: str, field: str, name: str, test: str, formula: str, style: str | None) -> None:
        figure = Figure(f'IF({test}=0,"",{formula})', name, count, number_format=style)
        columns.append((head, field, figure))

    errors = _LINEST_ROWS + model.is_weighted + 1 if model.options["robust"] else 2
    for place, name in _coefficients(sets):
        at = f"@column_{place}"
        add(name, name, f"b_{place}", at, f"INDEX(linests,@top+1,{at})", None)
        error = f"INDEX(linests,@top+{errors},{at})"
        add(words("error_of", name=name), f"{name} standard_error", f"se_{place}", at, error, None)
        p = f"T.DIST.2T(ABS(@b_{place}/@se_{place}),INDEX(linests,@top+4,2))"
        add(words("p_of", name=name), f"{name} p", f"p_{place}", at, p, POSITIVE)
    r_squared = "INDEX(linests,@top+3,1)"
    if model.is_weighted and model.const:
        r_squared = "1-INDEX(linests,@top+5,2)/INDEX(linests,@top+6,1)"
    total = "(@observations-1)" if model.const else "@observations"
    statistics = {
        "r_squared": r_squared,
        "adjusted_r_squared": f"1-(1-@r_squared)*{total}/INDEX(linests,@top+4,2)",
        "standard_error": "INDEX(linests,@top+3,2)",
    }
    for name, formula in statistics.items():
        add(words(name), name, name, "@is_fitted", formula, STATISTIC if "r_sq" in name else None)
    if any(fits.refusals or fits.remarks for fits in sets):
        remarks = [remark(fits, group) for fits in sets for group in range(len(fits.names))]
        columns.append((words("remark"), "remark", Figure(remarks, "remark")))
    head, fields, figures = zip(*columns)
    table = ReportTable("summary", [figures], head, words("summary"), title_gap=1, fields=fields)
    # A printed line has no room for the intercept's test.
    of_intercept = [n for n, figure in enumerate(figures) if figure.name in ("se_0", "p_0")]
    return table._replace(sheet_only=of_intercept if model.const else ())


def remark(fits: GroupedRows, group: int) -> str | None:
    """Why a group is not fitted, or which terms it lacks."""
    words = fits.pooled.words
    if refusal := fits.refusals.get(group):
        return words("not_fitted", cause=refusal.worded(words.language, _ON_A_SHEET))
    return fits.remarks.get(group)


def coefficient_names(sets: Sequence[GroupedRows]) -> list[str]:
    """The coefficients that any of the fits has. The ys' rows may hold different categories."""
    model = sets[0].pooled
    names = dict.fromkeys(term.name for fits in sets for term in fits.pooled.terms)
    return [model.words("intercept"), *names] if model.const else list(names)


def _coefficients(sets: Sequence[GroupFits]) -> list[tuple[int, str]]:
    return list(enumerate(coefficient_names(sets)))


def own_places(fits: GroupFits, names: Sequence[str]) -> list[int]:
    """The place among the `names` of each of a y's coefficients, or -1 for a lacking intercept."""
    const = fits.pooled.const
    return [const - 1, *(names.index(term.name, const) for term in fits.pooled.terms)]


def _positions(sets: Sequence[GroupFits]) -> ReportTable:
    """For each fit, the row above its LINEST, and the column there of each coefficient."""
    model, names = sets[0].pooled, coefficient_names(sets)
    parts = []
    for fits in sets:
        backwards = fits.is_estimated[:, ::-1].cumsum(axis=1)[:, ::-1]  # LINEST has the last first
        own, part = slice(not model.const, None), np.zeros((len(fits.names), len(names)))
        part[:, own_places(fits, names)[own]] = (backwards * fits.is_estimated)[:, own]
        parts.append(part)
    columns = np.concatenate(parts)
    is_fitted = columns.any(axis=1)
    height = _LINEST_ROWS + model.is_weighted + model.options["robust"]
    labels = [fit_label(sets, fits, name) for fits in sets for name in fits.names]
    row = [
        Figure(labels, "fit_label"),
        Figure(np.asarray(is_fitted), "is_fitted"),
        Figure(height * (is_fitted.cumsum() - is_fitted), "top"),
        Figure("IF(@is_fitted=0,0,INDEX(linests,@top+4,2))", "fit_df", len(labels)),
        *(Figure(column, f"column_{place}") for place, column in enumerate(columns.T)),
    ]
    head = [None, model.words("fitted_line"), model.words("source_row"), model.words("df"), *names]
    return ReportTable("positions", [row], head, model.words("positions"), Lane.WORKING)


def _linests(sets: Sequence[GroupFits]) -> ReportTable:
    """One LINEST for each fit, on its rows of the copy."""
    rows = [
        row
        for number, fits in enumerate(sets)
        for group in np.flatnonzero(fits.is_estimated.any(axis=1)).tolist()
        for row in _linest(fits, group, number)
    ]
    title = sets[0].pooled.words("working")
    rows = rows or [[Figure(0, "linests")]]
    return ReportTable("linests", rows, title=title, lane=Lane.WORKING, beside=True, ruled=False)


def _linest(fits: GroupFits, group: int, number: int) -> Iterator[list[Cell]]:
    """A fit's LINEST; with weights, its total sum of squares; and its robust errors."""
    model, first = fits.pooled, int(fits.starts[group])
    rows, is_estimated = f"{first}:{first + fits.counts[group]}", fits.is_estimated[group]
    prefix, const, is_kept = "", model.const, is_estimated[1:]
    if model.is_weighted:
        prefix, const, is_kept = "weighted_", False, is_estimated[not model.const :]
    y, xs = (f"{numbered(prefix + name, number)}[{rows},:]" for name in ("y", "xs"))
    if not is_kept.all():
        xs = f"MMULT({xs},{_constant(np.eye(len(is_kept))[:, is_kept])})"
    width = int(is_kept.sum())
    linest = f'IFNA(LINEST({y},{xs},{int(const)},1),"")'
    yield [Figure(linest, "linests", _LINEST_ROWS, width + 1, array=True)]
    if model.is_weighted:
        roots = f"{numbered('root_weight', number)}[{rows},:]"
        yield [Figure(f"INDEX(LINEST({y},{roots},0,1),5,2)", "linests", array=True)]
    if model.options["robust"]:
        yield [Figure(_robust_errors(y, xs, width, const), "linests", 1, width + const, array=True)]


def _robust_errors(y: str, xs: str, width: int, const: bool) -> str:
    """The formula for a row of HC3 standard errors, in LINEST's order."""
    design = f"MMULT({xs},{_constant(np.eye(width + const)[::-1][const:])})"
    if const:
        design = f"({design}+{_constant(np.eye(width + 1)[-1:])})"
    effects = f"MMULT({design},MINVERSE(MMULT(TRANSPOSE({design}),{design})))"
    leverage = f"MMULT({effects}*{design},{_constant(np.ones((width + const, 1)))})"
    deleted = f"({y}-TREND({y},{xs},{xs},{int(const)}))/(1-{leverage})"
    return f"SQRT(MMULT(TRANSPOSE(({deleted})^2),{effects}^2))"


def _constant(matrix: np.ndarray) -> str:
    """A matrix of whole numbers as an array constant."""
    return "{" + ";".join(",".join(map(str, row)) for row in matrix.astype(int).tolist()) + "}"


def charts(sets: Sequence[GroupedRows], coefficients: Sequence[tuple[int, str]]) -> Iterator[Plot]:
    """A chart of each of the first terms' coefficients, with a column for each fit."""
    model = sets[0].pooled
    words, groups = model.words, model.data.columns.groups
    for place, name in coefficients[:_MOST_CHARTS]:
        curves = [Curve(name, "fit_label", f"b_{place}")]
        titles = words("coefficient_of", name=name), groups.name if groups else "", words("slope")
        yield Plot(f"compared_{place}", "column", curves, *titles, wide=True)


def fit_label(sets: Sequence[GroupedRows], fits: GroupedRows, group: Group) -> str:
    """A fit's name in the chart."""
    name = f"{group:.15g}" if isinstance(group, float) else group
    if name is None:
        return fits.pooled.y_label
    return name if len(sets) == 1 else f"{fits.pooled.y_label}: {name}"


def _recipe(sets: Sequence[GroupedRows], figures: dict[str, int]) -> Recipe:
    """The recipe. Any change may mend a fit that lacks terms, so then all numbers are watched."""
    data, recipe = sets[0].pooled.data, recipe_of(sets[0].pooled)
    given = [variable.address for variable in data.given]
    grouping = [given[place] for term in data.specification.by for place in term.columns]
    has_faults = any(fits.refusals or fits.remarks for fits in sets)
    _, texts, numbers, _ = recipe.assumptions
    watched = [*numbers, *(given if has_faults else grouping)]
    assumptions = Assumptions(given, [*texts, *grouping], watched, figures)
    return recipe._replace(assumptions=assumptions)


def numbered(name: str, number: int) -> str:
    """A name, set apart from the same one of the other ys or fits."""
    return f"y{number}_{name}"


def numbered_formula(text: str, number: int) -> str:
    """A formula with each of its names numbered."""
    return _NAME.sub(lambda m: m[0] if m[0][0] == '"' else numbered(m[0], number), text)


def renamed_table(table: ReportTable, number: int) -> ReportTable:
    """A table of one y or fit, with all its names set apart from those of the others."""

    renamed = partial(numbered_formula, number=number)

    def cell(figure: Cell) -> Cell:
        if not isinstance(figure, Figure):
            return figure
        content = renamed(figure.content) if isinstance(figure.content, str) else figure.content
        return figure._replace(content=content, name=renamed(figure.name))

    rows = [list(map(cell, row)) for row in table.rows]
    return table._replace(key=numbered(table.key, number), rows=rows)
