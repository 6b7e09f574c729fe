"""GETPIVOTDATA: a value of a pivot table as it was saved, while its source is unchanged."""

from collections.abc import Sequence
from functools import partial
from typing import cast

from sheetfit.engine.model.contents import Contents
from sheetfit.engine.model.pivots import PivotTable
from sheetfit.engine.model.results import agree
from sheetfit.engine.model.sheet import Sheet
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Area
from sheetfit.formula.coercion import text_to_number
from sheetfit.functions.caller import caller
from sheetfit.functions.references import Ref
from sheetfit.functions.signals import Unsupported
from sheetfit.values import NO_RESULT, Error, Value, identical


def pivot_value(
    contents: Contents, ref: Ref, data_field: Value, pairs: Sequence[tuple[Value, Value]]
) -> Value:
    context, sheet = caller(), cast(Sheet, ref.sheet)
    tables = contents.settings.pivot_tables(sheet.index)
    met = [t for t in tables if any(a and a.overlap(ref.bounds) for a in (t.area, t.filter_area))]
    if not met:
        return Error.REF
    table = met[-1]
    if not table.is_readable:
        raise Unsupported("what_if.pivot_unreadable")
    if not context.remember(
        (pivot_value, id(table)), table, lambda: _holds(contents, sheet, table)
    ):
        raise Unsupported("what_if.pivot_outdated")
    as_number = partial(text_to_number, date1904=context.date1904)
    if (cell := table.cell_for(data_field, pairs, as_number)) is None:
        return Error.REF
    return context.texts.unbox(Ref(sheet, *Area.cell(*cell)).values().item()) or 0.0


def _holds(contents: Contents, sheet: Sheet, table: PivotTable) -> bool:
    """True if the table and its source have the values that the file came with."""
    areas = [(sheet, table.area)]
    if table.source:
        try:
            areas.append(contents.names.locate(table.source, sheet))
        except SheetfitError:  # a name such as OFFSET(...) may stand for any cells
            raise Unsupported("what_if.pivot_unreadable") from None
    return not table.is_outdated and all(_is_unchanged(*area) for area in areas)


def _is_unchanged(sheet: Sheet, area: Area) -> bool:
    caller().depend_on(Ref(sheet, *area))
    for block in {*sheet.values.blocks(area), *sheet.saved.blocks(area)}:
        saved = sheet.saved.read(block)
        is_first_result = identical(saved, NO_RESULT) & ~sheet.is_touched(block)
        if not (agree(Ref(sheet, *block).values()[0], saved) | is_first_result).all():
            return False
    return True
