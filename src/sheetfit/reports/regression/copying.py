"""Columns of live formulas that copy a model's variables, or calculate them from their columns."""

from collections.abc import Iterator

from sheetfit.data.dataset.term_formulas import with_operands
from sheetfit.data.dataset.variables import ROW_NUMBERS, TermSource, Variable
from sheetfit.engine.workbook import Workbook
from sheetfit.reports.model.description import Figure, Lane, ReportTable
from sheetfit.reports.model.linked_copies import Column, copy_columns
from sheetfit.reports.model.sentences import ReportWording
from sheetfit.reports.regression.inputs import LinkedRange, column_name
from sheetfit.reports.regression.model import RegressionModel
from sheetfit.values import Ints


class VariableCopier:
    """A maker of the columns of one table, which holds some rows of the data.

    `places` are those rows in the data's columns, and `tag` sets the table's names apart.
    """

    def __init__(
        self, model: RegressionModel, workbook: Workbook, places: Ints, tag: str = ""
    ) -> None:
        self._model, self._workbook, self._places, self._tag = model, workbook, places, tag
        self._made: set[str] = set()

    def columns(self, variable: Variable, suffix: str, label: str) -> Iterator[Column]:
        """The columns that a variable needs and the table lacks. The last is `raw_SUFFIX`."""
        term, model = variable.term, self._model
        if term is None or not (variable.is_derived or self._tag or suffix == "weight"):
            used = model.data.used
            yield from _copy(
                model.words, self._workbook, variable, used, suffix, suffix, "place", label
            )
            return
        operands = []
        for column in term.columns:
            name = f"{self._tag}{column_name(column)}" + (f"_{term.lag}" if term.lag else "")
            yield from self._column(column, term.lag, name)
            operands.append(f"@raw_{name}")
        formula = with_operands(term.formula, operands) if term.formula else operands[0]
        yield label, Figure(formula, f"raw_{suffix}", len(self._places))

    def _column(self, column: int, lag: int, name: str) -> Iterator[Column]:
        """The copy of one of the data's columns, from some rows earlier if it has a lag."""
        if name in self._made:
            return
        words, columns = self._model.words, self._model.data.columns
        variable, place = columns.variable(TermSource((column,))), f"place_{self._tag}{lag}"
        places = columns.earlier(lag)[self._places] if lag else self._places
        if column == ROW_NUMBERS:
            yield variable.name, Figure(variable.values[places], f"raw_{name}")
        else:
            if place not in self._made:
                yield words("place"), Figure(places + 1, place)
                self._made.add(place)
            source = column_name(column)
            yield from _copy(
                words, self._workbook, variable, places, name, source, place, variable.name
            )
        self._made.add(name)


def linked_tables(model: RegressionModel, workbook: Workbook) -> Iterator[ReportTable]:
    """The copies of the ranges to predict at or solve for, and of the rows that lack only y."""
    for linked in model.linked.ranges:
        yield _table(model, linked.key, list(_range_columns(model, workbook, linked)))
    if len(places := model.data.unobserved):
        copier = VariableCopier(model, workbook, places, "new")
        columns = _row_columns(model.words, model.data.given[0], places, "new", "source_c0")
        for place, (variable, x) in enumerate(zip(model.inputs.variables, model.inputs.predictors)):
            columns += copier.columns(variable, f"new_{place}", x.label)
        if model.data.weighting and model.inputs.weight is None:
            columns += copier.columns(model.data.weighting, "new_weight", model.words("weight"))
        yield _table(model, "new", columns)


def _range_columns(
    model: RegressionModel, workbook: Workbook, linked: LinkedRange
) -> Iterator[Column]:
    words, key, places = model.words, linked.key, linked.places
    yield from _row_columns(words, linked.variables[0], places, key, f"source_{key}_0")
    lacking = '""' if linked.role == "solve" else "#VALUE!"  # a sample may lack a replicate
    for place, variable in enumerate(linked.variables):
        name, label = f"{key}_{place}", variable.name
        yield from _copy(
            words, workbook, variable, places, name, name, f"place_{key}", label, lacking
        )


def _row_columns(
    words: ReportWording, variable: Variable, places: Ints, key: str, source: str
) -> list[Column]:
    """The columns of some cells' places in a variable, and their rows on its sheet."""
    first = f"{'COLUMN' if variable.in_rows else 'ROW'}({source}[0])"
    row = Figure(f"{first}-1+@place_{key}", f"row_{key}", len(places))
    return [(words("place"), Figure(places + 1, f"place_{key}")), (words("source_row"), row)]


def _copy(
    words: ReportWording,
    workbook: Workbook,
    variable: Variable,
    places: Ints,
    name: str,
    source: str,
    place: str,
    label: str,
    lacking: str = "#VALUE!",
) -> Iterator[Column]:
    """The columns that copy `source_SOURCE` as `raw_NAME`, be it numbers or categories."""
    if variable.categories:
        cell = f"INDEX(source_{source},@{place})"
        yield label, Figure(f"IF(ISNUMBER({cell}),{cell},TRIM({cell}))", f"raw_{name}", len(places))
        return
    for head, figure in copy_columns(
        words, workbook, variable, places, name, label, place, lacking
    ):
        if isinstance(figure.content, str):
            figure = figure._replace(
                content=figure.content.replace(f"source_{name},", f"source_{source},")
            )
        yield head, figure


def _table(model: RegressionModel, key: str, columns: list[Column]) -> ReportTable:
    head, figures = zip(*columns)
    return ReportTable(
        f"{key}_copy", [figures], head, model.words("copy"), Lane.WORKING, beside=True
    )
