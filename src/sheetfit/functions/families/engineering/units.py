"""Units of measurement, from the table in `formulas`."""

import math
from functools import lru_cache

from sheetfit.functions.declare import function
from sheetfit.functions.formulas_adapter import call_formulas
from sheetfit.functions.kinds import StrictFloat
from sheetfit.values import Error

_FAR = 2.0**70  # so large that the distance between two scales' zeros is lost in it
_BINARY_PREFIXES = ("ki", "Mi", "Gi", "Ti", "Pi", "Ei", "Zi", "Yi")


@function("CONVERT")
def convert(number: StrictFloat, from_unit: str, to_unit: str) -> float | Error:
    line = _linear_map(from_unit, to_unit)
    if isinstance(line, Error):
        return line
    scale, offset = line
    if not offset:
        return float(number * scale)
    # Without the rounding, 32 degrees Fahrenheit would be just off 0 degrees Celsius.
    return float(round(number * scale + offset, 13 - math.ceil(math.log10(abs(offset)))))


@lru_cache(maxsize=4096)
def _linear_map(from_unit: str, to_unit: str) -> tuple[float, float] | Error:
    """The factor and the offset that convert from one unit to the other."""
    (source, source_size), (target, target_size) = _table_unit(from_unit), _table_unit(to_unit)
    offset, far = (call_formulas("eng.xconvert", x, source, target) for x in (0.0, _FAR))
    if isinstance(offset, Error) or isinstance(far, Error):
        return Error.NA
    return (far - offset) / _FAR * source_size / target_size, offset


def _table_unit(unit: str) -> tuple[str, float]:
    """A unit as a multiple of one that the table of `formulas` has right."""
    if unit.endswith("pond"):
        return unit.removesuffix("pond") + "N", 0.00980665
    if unit[:2] in _BINARY_PREFIXES and unit[2:] in ("bit", "byte"):
        return unit[2:], 1024.0 ** (1 + _BINARY_PREFIXES.index(unit[:2]))
    return "regton" if unit == "GRT" else unit, 1.0
