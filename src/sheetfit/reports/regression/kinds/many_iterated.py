"""Many curves or logit models: a search for each, and one table with a row for each."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import cast

import numpy as np

from sheetfit.data.dataset.observations import DataSet, Observations
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address
from sheetfit.reports.model.description import (
    POSITIVE,
    STATISTIC,
    Block,
    Cell,
    Figure,
    Lane,
    Paragraph,
    Report,
    ReportTable,
)
from sheetfit.reports.options import RegressionOptions
from sheetfit.reports.regression.groups import GroupedRows, GroupFits
from sheetfit.reports.regression.kinds.common import watching, wording
from sheetfit.reports.regression.kinds.iterated import (
    IS_SETTLED,
    FitSummary,
    IteratedKind,
    verdict_on_constants,
)
from sheetfit.reports.regression.linking import link
from sheetfit.reports.regression.many_fits import RegressionFits, column_of
from sheetfit.reports.regression.many_report import (
    charts,
    fit_label,
    naming_columns,
    numbered,
    numbered_formula,
    remark,
    renamed_table,
    report_on_fits,
)
from sheetfit.reports.regression.model import RegressionModel
from sheetfit.values import Floats

_NOTHING = '""'


class IteratedGroups(GroupedRows):
    """The curves or logit models of one y, with a model for each group that can be fitted."""

    def __init__(
        self,
        kind: IteratedKind,
        data: Observations,
        options: RegressionOptions,
        locale: str | None,
        date1904: bool,
    ) -> None:
        super().__init__(data, options | {"model": "linear"}, locale, date1904)
        self.pooled.options = options
        self.models: dict[int, RegressionModel] = {}
        self.first_refusal: SheetfitError | None = None
        for group in range(len(self.names)):
            try:
                model = kind.model(self.observations(group), options, locale, date1904)
            except SheetfitError as refusal:
                self._refuse(group, refusal)
                self.first_refusal = self.first_refusal or refusal
            else:
                self.models[group] = model
                self._remark_on(group, model)

    def model(self, group: int) -> RegressionModel:
        return self.models[group]


class IteratedFits(RegressionFits):
    """The curves or logit models of each group, or of each y."""

    _kind: IteratedKind

    def _fit_all(
        self, data: DataSet, options: RegressionOptions, locale: str | None
    ) -> Sequence[GroupFits]:
        self._groups = [
            IteratedGroups(self._kind, y, options, locale, data.date1904)
            for y in self._kind.observe_each(data, options)
        ]
        refusal = self._groups[0].first_refusal
        if refusal and not any(self._models):  # as when the curve itself is at fault
            raise refusal
        return cast(list[GroupFits], self._groups)

    def __getstate__(self) -> dict[str, object]:
        return {**super().__getstate__(), "_groups": [], "_models": []}

    @cached_property
    def _models(self) -> list[RegressionModel | None]:
        """The model of each row of the table."""
        return [ys.models.get(group) for ys in self._groups for group in range(len(ys.names))]

    @cached_property
    def _summaries(self) -> list[FitSummary | None]:
        return [self._kind.summarise(model) if model else None for model in self._models]

    @cached_property
    def _labels(self) -> list[str]:
        """The coefficients that any of the fits has."""
        summaries = filter(None, self._summaries)
        return list(dict.fromkeys(one.label for fit in summaries for one in fit.estimates))

    @cached_property
    def _statistics(self) -> dict[str, str]:
        """The label of each statistic, by its name."""
        summaries = filter(None, self._summaries)
        return {name: label for fit in summaries for name, (label, _) in fit.statistics.items()}

    def _figure_columns(self) -> dict[str, Floats]:
        names = [field for label in self._labels for field in _fields(label)]
        columns = {name: np.full(len(self.fits), np.nan) for name in (*names, *self._statistics)}
        for row, (_, _, result, _, _) in enumerate(self.fits):
            if result is None:
                continue
            for one in result.coefficients:
                if one.standard_error is not None:
                    figures = one.estimate, one.standard_error, one.p
                    for field, figure in zip(_fields(one.name), figures):
                        columns[field][row] = np.nan if figure is None else figure
            for name in self._statistics:
                columns[name][row] = getattr(result, name)
        return {"observations": np.concatenate([ys.counts for ys in self._groups]), **columns}

    def _describe_all(self) -> Report:
        pooled = self._groups[0].pooled
        words, name = wording(pooled), self._kind.name
        inputs: dict[str, Address] = {}
        working = []
        for number, (model, summary) in enumerate(zip(self._models, self._summaries)):
            if model and summary:
                links = link(model, self._workbook)
                inputs |= {numbered(key, number): cells for key, cells in links.inputs.items()}
                first, *rest = (renamed_table(t, number) for t in (*links.tables, *summary.working))
                working.append(first._replace(beside=False, title=self._fit_labels[number]))
                working += [table._replace(beside=True) for table in rest]
        said = dict.fromkeys(text for fit in filter(None, self._summaries) for text in fit.remarks)
        verdict = verdict_on_constants(words, "MIN(is_settled)=1")
        compared = [
            pair for pair in enumerate(self._labels) if pair[1] != pooled.words("intercept")
        ]
        blocks: list[Block] = [
            self._summary(),
            Paragraph("estimates_in_words", [*said, *verdict.sentences], lane=Lane.MAIN),
            *charts(self._groups, compared),
            self._settled(),
            *working,
        ]
        report = report_on_fits(self._groups, inputs, blocks, words.templates[f"{name}_title"], {})
        return watching(report._replace(sheet_name=words(f"{name}_sheet")), pooled.data.given)

    @cached_property
    def _fit_labels(self) -> list[str]:
        return [fit_label(self._groups, ys, name) for ys in self._groups for name in ys.names]

    def _summary(self) -> ReportTable:
        """The table of each fit's estimates and statistics."""
        words, naming = self._groups[0].pooled.words, naming_columns(self._groups)
        head, fields = [column[0] for column in naming], [column[1] for column in naming]
        for label in self._labels:
            head += [label, words("error_of", name=label), words("p_of", name=label)]
            fields += _fields(label)
        head += self._statistics.values()
        fields += self._statistics
        rows: list[list[Cell]] = []
        for number, summary in enumerate(self._summaries):
            cells = [_row_of(figure, number) for _, _, figure in naming]
            rows.append([*cells, *self._figures(summary, number)])
        remarks = [remark(ys, group) for ys in self._groups for group in range(len(ys.names))]
        if any(remarks):
            head.append(words("remark"))
            fields.append("remark")
            rows = [[*row, Figure([text], "remark")] for row, text in zip(rows, remarks)]
        table = ReportTable("summary", rows, head, words("summary"), title_gap=1, fields=fields)
        # A printed line has no room for the tests.
        tests = {_fields(label)[2] for label in self._labels if self._kind.name == "curve"}
        return table._replace(sheet_only=[n for n, field in enumerate(fields) if field in tests])

    def _figures(self, summary: FitSummary | None, number: int) -> Iterator[Figure]:
        """One fit's figures, under the names of their columns and those that its formulas use."""
        estimates = {one.label: one for one in summary.estimates} if summary else {}
        for place, label in enumerate(self._labels):
            if one := estimates.get(label):
                yield Figure(one.value, f"b_{place} {numbered(one.name, number)}")
                yield Figure(numbered_formula(one.error, number), f"se_{place}")
                yield Figure(numbered_formula(one.p, number), f"p_{place}", number_format=POSITIVE)
            else:
                yield from (Figure(_NOTHING, f"{name}_{place}") for name in ("b", "se", "p"))
        for name in self._statistics:
            formula = summary.statistics[name][1] if summary else _NOTHING
            style = STATISTIC if name == "r_squared" else None
            yield Figure(numbered_formula(formula, number), name, number_format=style)

    def _settled(self) -> ReportTable:
        """Each fit's name, and 1 for as long as its estimates fit the data."""
        rows = []
        for number, (label, model) in enumerate(zip(self._fit_labels, self._models)):
            is_settled = numbered_formula(f"IF({IS_SETTLED},1,0)", number) if model else 1
            rows.append([Figure([label], "fit_label"), Figure(is_settled, "is_settled")])
        head = [None, self._groups[0].pooled.words("fitted_line")]
        return ReportTable("settled", rows, head, lane=Lane.WORKING)


def _fields(label: str) -> list[str]:
    """The names of a coefficient's three columns."""
    name = column_of(label)
    return [name, f"{name} standard_error", f"{name} p"]


def _row_of(column: Figure, row: int) -> Figure:
    return column._replace(content=cast(Sequence[float], column.content)[row : row + 1])
