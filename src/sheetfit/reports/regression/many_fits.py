"""Many fits as Python programs get them: as a table, and each as a result of its own."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from sheetfit.data.dataset.observations import DataSet
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.i18n.messages import Message
from sheetfit.reports.calculation import CalculatedReport, Snapshot
from sheetfit.reports.model.description import Report
from sheetfit.reports.options import RegressionOptions
from sheetfit.reports.regression.groups import Group, GroupFits
from sheetfit.reports.regression.linear_kind import LinearKind
from sheetfit.reports.regression.linking import link
from sheetfit.reports.regression.many_report import (
    coefficient_names,
    describe_many,
    details_asked,
    own_places,
    remark,
)
from sheetfit.reports.regression.model import RegressionModel
from sheetfit.reports.regression.result import RegressionResult
from sheetfit.reports.rendering.json_data import as_json
from sheetfit.reports.result import ReportResult
from sheetfit.stats.distributions import t_two_tails
from sheetfit.values import Floats, Ints

if TYPE_CHECKING:
    from pandas import DataFrame  # type: ignore[import-untyped]

_FOR_ONE_FIT = ("select", "season", "ahead")
_OWN_COLUMNS = ("y", "group", "observations", "r_squared", "standard_error", "remark")


class GroupFit(NamedTuple):
    """One of many fits: its result, or else the reason why there is none."""

    y: str
    group: Group
    result: RegressionResult | None
    error: Message | None
    cells: str  # of y


class RegressionFits(ReportResult):
    """The fits of each group, or of each y. It prints as a table with a row for each."""

    def __init__(
        self,
        kind: LinearKind,
        data: DataSet,
        options: RegressionOptions,
        locale: str | None,
        inputs: Snapshot,
    ) -> None:
        super().__init__(self._describe_all, inputs)
        self._kind = kind
        self._sets = self._fit_all(data, options, locale)
        self._has_details = details_asked(self._sets[0].pooled)

    @cached_property
    def fits(self) -> list[GroupFit]:
        """Each fit with its own result, in the order of the table's rows."""
        return [self._fit(fits, group) for fits in self._sets for group in range(len(fits.names))]

    def to_frame(self) -> "DataFrame":
        """The table as a pandas DataFrame. A figure that a fit lacks is NaN."""
        from pandas import DataFrame

        return DataFrame(self._table)

    def to_json(self) -> dict[str, Any]:
        """The table as `summary`, and under `fits` each one as a single fit gives it."""
        results = {place: fit.result for place, fit in enumerate(self.fits) if fit.result}
        figures, last = {}, None
        for place in sorted(results, key=lambda place: _shape(self.fits[place])):
            calculated = CalculatedReport(results[place].report, self._cells)
            if last:
                calculated.take_over(last)
            figures[place], last = {**as_json(calculated), "address": None}, calculated
        fits = [
            {"y": {"name": fit.y, "cells": fit.cells}, **figures.get(place, {})}
            | {"group": fit.group, "error": fit.error}
            for place, fit in enumerate(self.fits)
        ]
        report = super().to_json()
        report["summary"] = [  # on the sheet, a figure that a fit lacks is an empty text
            {name: None if value == "" else value for name, value in row.items()}
            for row in report["summary"]
        ]
        return {"fits": fits, **report}

    def __repr__(self) -> str:
        fits = self.fits if self._has_details else []
        details = [f"{fit.group or fit.y}\n{fit.result!r}" for fit in fits if fit.result]
        return "\n\n".join([super().__repr__(), *details])

    def __getstate__(self) -> dict[str, object]:
        """What is pickled: the results, and not the data's sheets."""
        results = {"fits": self.fits, "_table": self._table, "_cells": self._cells}
        return {**super().__getstate__(), **results, "_sets": [], "_workbook": None}

    @cached_property
    def _workbook(self) -> Workbook:
        return self._inputs.to_workbook()

    @cached_property
    def _cells(self) -> Snapshot:
        """The cells that the single fits read, which are not those that only name the groups."""
        data = self._sets[0].pooled.data
        ys, xs, weights, _ = data.specification
        places = {max(place, 0) for term in (*ys, *xs, *weights) for place in term.columns}
        return Snapshot(self._workbook, [data.given[place].address for place in places])

    @cached_property
    def _table(self) -> dict[str, Sequence[object] | Floats]:
        """The table's columns by name."""
        return {
            "y": [fits.pooled.y_name for fits in self._sets for _ in fits.names],
            "group": [name for fits in self._sets for name in fits.names],
            **self._figure_columns(),
            "remark": [remark(fits, n) for fits in self._sets for n in range(len(fits.names))],
        }

    def _figure_columns(self) -> dict[str, Floats]:
        names = coefficient_names(self._sets)
        parts = [dict(_figures(fits, names)) for fits in self._sets]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def _fit_all(
        self, data: DataSet, options: RegressionOptions, locale: str | None
    ) -> Sequence[GroupFits]:
        _check_options(options)
        return [GroupFits(y, options, locale, data.date1904) for y in data.observations()]

    def _describe_all(self) -> Report:
        return describe_many(self._sets, self._workbook)

    def _describe_one(self, model: RegressionModel) -> Report:
        return self._kind.describe(model, link(model, self._workbook))

    def _fit(self, fits: GroupFits, group: int) -> GroupFit:
        result, error = None, fits.refusals.get(group)
        if not error:
            try:
                model = fits.model(group)
                result = self._kind.result(model, partial(self._describe_one, model), self._cells)
            except SheetfitError as refusal:  # such as a category to predict at that it lacks
                error = refusal.message
        y = fits.pooled.data.response
        return GroupFit(fits.pooled.y_label, fits.names[group], result, error, str(y.address))


def _check_options(options: RegressionOptions) -> None:
    """Refuse the kinds of model that no LINEST gives."""
    asked = [name for name in _FOR_ONE_FIT if options.get(name)]
    if options["model"].strip().lower() == "compare":
        raise SheetfitError("terms.one_fit_only", name="model", setting=f" {options['model']}")
    if asked:
        raise SheetfitError("terms.one_fit_only", name=asked[0], setting="")


def _figures(fits: GroupFits, names: list[str]) -> Iterator[tuple[str, Floats | Ints]]:
    """The columns of figures for the fits of one y."""
    coefficients, errors, explained, unexplained, df = fits.estimates
    yield "observations", fits.counts
    own = {place: index for index, place in enumerate(own_places(fits, names))}
    with np.errstate(all="ignore"):
        for place, name in enumerate(names):
            b = se = np.full(len(df), np.nan)
            if place in own:
                b, se = coefficients[:, own[place]], errors[:, own[place]]
            name = column_of(name)
            yield from ((name, b), (f"{name} standard_error", se))
            yield f"{name} p", t_two_tails(b / se, df)
        share = unexplained / (explained + unexplained)
        yield "r_squared", explained / (explained + unexplained)
        yield "adjusted_r_squared", 1 - share * (fits.counts - fits.pooled.const) / df
        yield "standard_error", np.sqrt(unexplained / df)


def column_of(coefficient: str) -> str:
    """The name of a coefficient's column, which no other column has."""
    return f"{coefficient} estimate" if coefficient in _OWN_COLUMNS else coefficient


def _shape(fit: GroupFit) -> tuple[str, int]:
    """A key that brings together the fits whose reports have the same shape."""
    return fit.y, len(fit.result.fitted) if fit.result else 0
