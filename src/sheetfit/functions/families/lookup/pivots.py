"""GETPIVOTDATA."""

from typing import Annotated

from sheetfit.functions.caller import caller
from sheetfit.functions.declare import function
from sheetfit.functions.kinds import ITEM, Item, Reference
from sheetfit.values import Value


@function("GETPIVOTDATA", has_dynamic_references=True)
def get_pivot_data(
    data_field: Item, pivot_table: Reference, *pairs: Annotated[Value, ITEM, ITEM]
) -> Item:
    return caller().pivot_value(pivot_table, data_field, list(zip(pairs[::2], pairs[1::2])))
