"""DSUM and its like: other functions, on the records that meet a range of criteria."""

from typing import Any

import numpy as np

from sheetfit.formula import tree
from sheetfit.formula.parser import parse
from sheetfit.functions import catalogue
from sheetfit.functions.caller import caller
from sheetfit.functions.calling import call
from sheetfit.functions.coercion import as_text
from sheetfit.functions.declare import DECLARED, function
from sheetfit.functions.kinds import Anything, Operand, Reference
from sheetfit.functions.operands import as_array, shape_of
from sheetfit.functions.references import Ref
from sheetfit.functions.search.criteria import Criteria, open_ended
from sheetfit.functions.search.selection import mask_of
from sheetfit.functions.signals import ExcelError, Split, Unsupported
from sheetfit.values import BLANK, NUM, VALUE, Boxed, Error, Mask, Value, is_blank

_SUMMARIES = {
    **{f"D{name}": name for name in ("AVERAGE", "COUNT", "COUNTA", "MAX", "MIN", "PRODUCT", "SUM")},
    "DSTDEV": "STDEV.S",
    "DSTDEVP": "STDEV.P",
    "DVAR": "VAR.S",
    "DVARP": "VAR.P",
}


def _declare(name: str, summary: str) -> None:
    @function(name)
    def summarise(database: Reference, field: Operand, criteria: Reference) -> Anything:
        if field is None and not summary.startswith("COUNT"):
            return VALUE
        values = np.append(
            _matching_values(database, field, criteria), [BLANK] * 2
        )  # a range, not a value
        catalogue.find(summary)
        return call(DECLARED[summary], [values.reshape(1, -1, 1)])


for _name, _summary in _SUMMARIES.items():
    _declare(_name, _summary)


@function("DGET")
def get(database: Reference, field: Operand, criteria: Reference) -> Anything:
    values = _matching_values(database, as_array(field), criteria)
    values = values[~is_blank(values)]
    if len(values) > 1:
        return NUM
    return values if len(values) else VALUE


def _matching_values(database: Ref, field: Any, criteria: Ref) -> Boxed:
    """The field's values in the records that meet the criteria; without a field, 1 for each."""
    if max(database.batch, criteria.batch, len(as_array(field))) > 1:
        raise Split
    if min(database.height, criteria.height) < 2 or shape_of(field) != (1, 1):
        raise ExcelError(Error.VALUE)
    used = database.used()
    headers = _python_rows(database.part(0, 0, 1, database.width))[0]
    records = database.part(1, 0, max(used.height - 1, 1), database.width)
    column = None if field is None else _field_column(headers, as_array(field).item())
    chosen = _matching_records(records, headers, criteria)
    if column is None:
        return np.ones(np.count_nonzero(chosen))
    return records.part(0, column, records.height).values().ravel()[chosen]


def _field_column(headers: list[Value], boxed_field: float) -> int:
    """The position of a field that is given by its name or by its number."""
    field = caller().texts.unbox(boxed_field)
    if isinstance(field, Error):
        raise ExcelError(field)
    column = _column_named(headers, field) if isinstance(field, str) else int(field or 0) - 1
    if not 0 <= column < len(headers):
        raise ExcelError(Error.VALUE)
    return column


def _column_named(headers: list[Value], name: Value) -> int:
    names, wanted = [as_text(header).lower() for header in headers], as_text(name).lower()
    return names.index(wanted) if wanted and wanted in names else -1


def _matching_records(records: Ref, headers: list[Value], criteria: Ref) -> Mask:
    """A mask of the records that meet all the criteria in any one row of criteria."""
    height = min(criteria.height, criteria.used().height + 1)
    names, *rows = _python_rows(criteria.part(0, 0, height, criteria.width))
    columns = [_column_named(headers, name) for name in names]
    chosen = np.zeros(records.height, np.bool_)
    for row, given in enumerate(rows, 1):
        meets = np.ones(records.height, np.bool_)
        for place, (column, criterion) in enumerate(zip(columns, given)):
            if criterion is None or criterion == "":
                continue
            if column < 0:
                meets &= _holds_for_all(criteria.part(row, place), criterion)
            else:
                boxed = np.array([caller().texts.box(open_ended(criterion))])
                cells = records.part(0, column, records.height)
                meets &= mask_of(Criteria.read(boxed).condition(cells))
        chosen |= meets
    return chosen


def _holds_for_all(cell: Ref, criterion: Value) -> bool:
    """The truth of a criterion under a heading that names no field."""
    nodes = tree.walk(parse(cell.sheet.formula_text(cell.top, cell.left) or "0"))
    if any(type(node) in (tree.Reference, tree.Name, tree.TableReference) for node in nodes):
        raise Unsupported("functions.computed_criteria")
    return isinstance(criterion, float | bool) and bool(criterion)


def _python_rows(ref: Ref) -> list[list[Value]]:
    return caller().texts.unbox_all(ref.values()[0]).tolist()
