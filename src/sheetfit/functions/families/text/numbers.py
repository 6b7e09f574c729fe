"""TEXT, VALUE and their kin: numbers to text and back, by the region's settings."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Annotated, Any

import numpy as np

from sheetfit.formula.coercion import text_to_number
from sheetfit.formula.regions import Region
from sheetfit.functions.caller import caller
from sheetfit.functions.coercion import as_text
from sheetfit.functions.declare import function
from sheetfit.functions.families.text.digits import fixed_digits, grouped
from sheetfit.functions.families.text.format_tokens import american_code, restore_literals
from sheetfit.functions.families.text.formats import number_format
from sheetfit.functions.kinds import STRICT_NUMBER, TEXT, Item, Number
from sheetfit.functions.signals import ExcelError, Unsupported
from sheetfit.values import Error, Value

_MOST_DECIMALS = 127  # Excel's limit


@lru_cache(maxsize=256)
def _formatter(code: str, date1904: bool, region: Region) -> Callable[[Value], str]:
    """A function that formats a value as TEXT does."""
    is_local = region.decimal != "."
    layout = number_format(american_code(code, region) if is_local else code, date1904)

    def formatted(value: Value) -> str:
        number = text_to_number(value, date1904, region) if type(value) is str else value
        if type(number) is not float and value is not None:
            shown = layout.show_text(as_text(value))
            return restore_literals(shown) if is_local else shown
        shown = layout.show(number or 0.0)  # type: ignore[arg-type]
        return restore_literals(region.with_marks(shown)) if is_local else shown

    return formatted


def _read_format(code: str) -> Callable[[Value], str]:
    """The formatter for a code. One that cannot be read fails only when it is used."""
    arguments = code, caller().date1904, caller().region
    try:
        return _formatter(*arguments)
    except (ExcelError, Unsupported):
        return lambda value: _formatter(*arguments)(value)


_FORMAT = TEXT._replace(
    convert=lambda codes: np.frompyfunc(_read_format, 1, 1)(TEXT.convert(codes)),
    convert_one=lambda code: _read_format(as_text(caller().texts.unbox(code))),
    per_value=True,
)


@function("TEXT")
def text(value: Item, code: Annotated[Callable[[Value], str], _FORMAT]) -> str:
    return code(value)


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
