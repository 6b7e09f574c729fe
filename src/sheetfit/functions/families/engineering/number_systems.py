"""Binary, octal and hexadecimal numbers: ten digits, in two's complement."""

from itertools import permutations
from typing import Annotated, Any, TypeAlias

from sheetfit.functions.coercion import as_text
from sheetfit.functions.declare import function
from sheetfit.functions.kinds import ITEM, STRICT_NUMBER, StrictFloat, StrictItem
from sheetfit.functions.signals import ExcelError
from sheetfit.values import NA, Error, Value

_WIDTH = 10
_RADIXES = {"BIN": 2, "OCT": 8, "HEX": 16}
_FORMATS = {2: "b", 8: "o", 16: "X"}

# Excel judges the number of places first, and only then the number.
FloatOrError: TypeAlias = Annotated[
    Any, ITEM._replace(coerce=STRICT_NUMBER.coerce, empty=NA, refuses_range=True, sees_errors=True)
]


def _parse(number: Value, radix: int) -> int:
    if isinstance(number, bool):
        raise ExcelError(Error.VALUE)
    digits = as_text(number).upper() or "0"
    if len(digits) > _WIDTH or digits.strip("0123456789ABCDEF"[:radix]):
        raise ExcelError(Error.NUM)
    half = radix**_WIDTH // 2
    return int((int(digits, radix) + half) % (2 * half) - half)


def _format(number: int, radix: int, places: float | None) -> str | Error:
    half = radix**_WIDTH // 2
    digits = format(number % (2 * half), _FORMATS[radix])
    width = len(digits) if places is None else int(places)
    fits = -half <= number < half and (number < 0 or len(digits) <= width)
    return digits.zfill(width) if fits and 1 <= width <= _WIDTH else Error.NUM


def _declare_decimal(name: str, radix: int) -> None:
    @function(f"{name}2DEC")
    def to_decimal(number: StrictItem) -> float:
        return float(_parse(number, radix))

    @function(f"DEC2{name}", empty_is_default=True)
    def from_decimal(number: FloatOrError, places: StrictFloat = None) -> str | Error:
        if places is not None and not 1 <= int(places) <= _WIDTH:
            return Error.NUM
        if isinstance(number, Error):
            return number
        return _format(int(number), radix, places)


def _declare_between(source: str, target: str) -> None:
    @function(f"{source}2{target}", empty_is_default=True)
    def convert(number: StrictItem, places: StrictFloat = None) -> str | Error:
        return _format(_parse(number, _RADIXES[source]), _RADIXES[target], places)


for _name, _radix in _RADIXES.items():
    _declare_decimal(_name, _radix)
for _pair in permutations(_RADIXES, 2):
    _declare_between(*_pair)
