"""Regression on arrays. Plain numbers are fitted as they are, and all else by way of a sheet."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from sheetfit import limits
from sheetfit.api.array_columns import ArraySnapshot, NamedColumn, as_variable, new_document
from sheetfit.data.dataset.observations import DataSet
from sheetfit.data.dataset.selection import Data
from sheetfit.data.dataset.specification import Specification
from sheetfit.data.dataset.variables import TermSource, Variable
from sheetfit.data.detection.labels import cell_label
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address
from sheetfit.reports import regression
from sheetfit.reports.model.description import Report
from sheetfit.reports.options import RegressionOptions, with_defaults
from sheetfit.reports.regression.inversion import check_solvable
from sheetfit.reports.regression.linear_kind import LinearKind
from sheetfit.reports.regression.linking import link
from sheetfit.reports.regression.many_fits import RegressionFits
from sheetfit.reports.regression.model import RegressionModel
from sheetfit.reports.regression.model_kinds import fit_many, kind_of
from sheetfit.reports.regression.result import RegressionResult
from sheetfit.values import Ints
from sheetfit.xlsx.document import Document

Roles = Mapping[str, list[NamedColumn]]  # the columns of "y", "x", and maybe "weights" and "by"

# These name headers, rows or cells.
_NEED_A_SHEET = ("category", "lag", "exclude", "to", "sheet", "curve", "season", "ahead")


def regress(
    roles: Roles, options: RegressionOptions, locale: str | None
) -> RegressionResult | RegressionFits:
    """The fit of columns of one length."""
    checked = with_defaults(RegressionOptions, options)
    kind = kind_of(checked)
    is_logit = checked["model"].strip().lower() == "logit"
    if not is_logit and any(column.codes is not None for column in roles["y"]):
        raise SheetfitError("api.categorical_y")
    data = _data_set(roles, options)
    if data is None:
        return _on_a_sheet(roles, options, locale)
    columns = [column for role in roles.values() for column in role]
    cells = ArraySnapshot(
        [  # with copies of the values, which the caller may change
            NamedColumn(name, values.copy() if variable.categories else variable.values, codes)
            for (name, values, codes), variable in zip(columns, data.given)
        ]
    )
    if data.specification.is_many:
        return fit_many(data, checked, locale, cells)
    observations = kind.observe(data, checked)
    model = kind.model(observations, checked, locale, False)
    if model.targets:
        check_solvable(model.reader, list(map(max, model.targets)))
    return kind.result(model, partial(_describe, kind, model, cells), cells)


def _data_set(roles: Roles, options: Mapping[str, object]) -> DataSet | None:
    """The columns as a data set, unless their values or the options need a sheet."""
    is_named = any(role not in roles and options.get(role) for role in ("weights", "by"))
    if is_named or any(options.get(name) is not None for name in _NEED_A_SHEET):
        return None
    if not roles["x"] or len(roles["y"][0].values) >= limits.ROWS:
        return None
    given: list[Variable] = []
    block = np.empty((sum(map(len, roles.values())), len(roles["y"][0].values)))
    terms = dict[str, list[TermSource]](weights=[], by=[])
    for role, columns in roles.items():
        terms[role] = []
        for column in columns:
            terms[role].append(TermSource((len(given),), is_category=role == "by"))
            variable = as_variable(column, len(given) + 1, role == "by", block[len(given)])
            if variable is None:
                return None
            given.append(variable)
    if len(terms["weights"]) > 1 or len(terms["by"]) > 1:
        return None
    specification = Specification(terms["y"], terms["x"], terms["weights"], terms["by"])
    return DataSet(given, specification, block=block)


def _describe(kind: LinearKind, model: RegressionModel, cells: ArraySnapshot) -> Report:
    return kind.describe(model, link(model, cells.to_workbook()))


def _on_a_sheet(
    roles: Roles, options: RegressionOptions, locale: str | None
) -> RegressionResult | RegressionFits:
    """The fit of the columns in a new workbook."""
    columns = [column for role in roles.values() for column in role]
    document, addresses = new_document(columns)
    remaining = iter(addresses)
    cells = {role: [next(remaining) for _ in own] for role, own in roles.items()}
    if "weights" in cells:
        options["weights"] = cells["weights"]
    if "by" in cells:
        options["by"] = cells["by"]
    categorical: dict[Data, tuple[str, ...]] = {
        address: _categories(document, address, column.codes)
        for address, column in zip(addresses, columns)
        if column.codes is not None
    }
    return regression.regress(document, cells["y"], cells["x"], options, locale, categorical)


def _categories(document: Document, column: Address, codes: Ints) -> tuple[str, ...]:
    """The labels of the categories that occur in a column, in their declared order."""
    cells = document.active_sheet.read(column.area)[1:, 0]
    distinct, firsts = np.unique(codes, return_index=True)
    return tuple(cell_label(document.workbook, cell) for cell in cells[firsts[distinct >= 0]])
