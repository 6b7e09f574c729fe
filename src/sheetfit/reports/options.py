"""What can be asked of the tools."""

from collections.abc import Sequence
from math import isfinite
from numbers import Integral, Real
from typing import Any, NamedTuple

from sheetfit.errors import SheetfitError
from sheetfit.reports.model.confidence_levels import confidence_level


class Settings(NamedTuple):
    alpha: float = 0.05
    difference: float = 0.0  # between the means, if the hypothesis holds
    variances: Sequence[float] = ()
    confidence: float | None = None
    largest: int | None = None
    smallest: int | None = None
    bins: Sequence[float] = ()  # unless they are in cells
    cumulative: bool = False
    pareto: bool = False
    chart: bool = False
    rows_per_sample: int | None = None
    interval: int = 3
    damping: float = 0.3
    standard_errors: bool = False


def checked(asked: dict[str, Any]) -> Settings:
    return Settings(**{name: _CHECKS[name](flag(name), value) for name, value in asked.items()})


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def split_numbers(text: str) -> list[float] | None:
    """None if it is no list of numbers. With semicolons between them, a comma is a decimal mark."""
    items = text.replace(",", ".").split(";") if ";" in text else text.split(",")
    try:
        return [float(item.replace("\N{MINUS SIGN}", "-")) for item in items if item.strip()]
    except ValueError:
        return None


def _number(option: str, value: Any) -> float:
    if not isinstance(value, Real) or not isfinite(value):
        raise SheetfitError(f"{option} cannot use {value!r}; give a number")
    return float(value)


def _numbers(option: str, value: Any) -> list[float]:
    items: Any = split_numbers(value) if isinstance(value, str) else value
    if not hasattr(items, "__len__") or not len(items):
        raise SheetfitError(f"{option} cannot use {value!r}; give numbers, such as 10,20")
    return [_number(option, item) for item in items]


def _share(option: str, value: Any) -> float:
    if not 0 < (share := _number(option, value)) < 1:
        raise SheetfitError(f"{option} cannot be {share:g}; give a number between 0 and 1")
    return share


def _count(option: str, value: Any) -> int:
    if not isinstance(value, Integral) or int(value) < 1:
        raise SheetfitError(f"{option} cannot be {value!r}; give a whole number from 1 up")
    return int(value)


def _variances(option: str, value: Any) -> list[float]:
    if len(variances := _numbers(option, value)) != 2 or min(variances) <= 0:
        raise SheetfitError(f"{option} needs two numbers above zero, such as 4,9")
    return variances


_CHECKS: dict[str, Any] = {
    **dict.fromkeys(["alpha", "damping"], _share),
    **dict.fromkeys(["largest", "smallest", "rows_per_sample", "interval"], _count),
    **dict.fromkeys(["cumulative", "pareto", "chart", "standard_errors"], lambda _, on: bool(on)),
    "difference": _number,
    "variances": _variances,
    "confidence": lambda option, level: confidence_level(_number(option, level)),
    "bins": lambda option, limits: sorted(_numbers(option, limits)),
}
