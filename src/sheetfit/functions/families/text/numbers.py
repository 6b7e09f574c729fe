"""TEXT, VALUE and their kin: numbers to text and back, by the region's settings."""

import re
from typing import Annotated, Any

from sheetfit.formula.coercion import text_to_number
from sheetfit.functions.caller import caller
from sheetfit.functions.coercion import as_text
from sheetfit.functions.declare import function
from sheetfit.functions.families.text.digits import fixed_digits, grouped
from sheetfit.functions.families.text.format_tokens import american_code, restore_literals
from sheetfit.functions.families.text.formats import number_format
from sheetfit.functions.kinds import STRICT_NUMBER, Item, Number
from sheetfit.functions.signals import Unsupported
from sheetfit.values import Error

_MOST_DECIMALS = 127  # Excel's limit


@function("TEXT")
def text(value: Item, code: str) -> str:
    date1904, region = caller().date1904, caller().region
    number = text_to_number(value, date1904, region) if type(value) is str else value
    is_local = region.decimal != "."
    layout = number_format(american_code(code, region) if is_local else code, date1904)
    if type(number) is not float and value is not None:
        formatted = layout.show_text(as_text(value))
        return restore_literals(formatted) if is_local else formatted
    formatted = layout.show(number or 0.0)
    return restore_literals(region.with_marks(formatted)) if is_local else formatted


@function("FIXED")
def fixed(number: float, decimals: int = 2, no_commas: bool = False) -> str | Error:
    if decimals > _MOST_DECIMALS:
        return Error.VALUE
    whole, fraction = fixed_digits(number, decimals)
    sign = "-" if number < 0 and (whole + fraction).strip("0") else ""
    whole = whole if no_commas else grouped(whole)
    return caller().region.with_marks(sign + f"{whole or 0}.{fraction}".removesuffix("."))


@function("DOLLAR", "USDOLLAR")
def dollar(number: float, decimals: int = 2) -> str | Error:
    if caller().region.decimal != ".":
        raise Unsupported("functions.local_currency")
    amount = fixed(number, decimals)
    if isinstance(amount, Error):
        return amount
    return f"(${amount[1:]})" if amount.startswith("-") else f"${amount}"


@function("VALUE")
def value(text: Annotated[Any, STRICT_NUMBER._replace(refuses_range=False)]) -> Number:
    return text


@function("NUMBERVALUE", empty_is_default=True)
def number_value(text: str, decimal: str | None = None, group: str | None = None) -> float | Error:
    decimal = caller().region.decimal if decimal is None else decimal
    if group is None:
        group = "." if decimal.startswith(",") else ","
    if not decimal or decimal[0] == group[:1]:
        return Error.VALUE
    bare = "".join(text.split())
    whole, point, fraction = bare.rstrip("%").partition(decimal[0])
    whole = whole.replace(group[:1], "")
    if re.search("[.,]", whole + fraction):
        return Error.VALUE
    plain = f"{whole}.{fraction}" if point else whole
    number = text_to_number(plain, caller().date1904) if bare else 0.0
    return Error.VALUE if number is None else number / 100.0 ** (len(bare) - len(bare.rstrip("%")))
