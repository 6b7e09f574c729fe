"""Excel's regression work without Excel: calculate, fill, report on and grade workbooks."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sheetfit.api.array_reports import analyze, regress
    from sheetfit.api.arrays import (
        correl,
        forecast,
        growth,
        intercept,
        linest,
        logest,
        rsq,
        slope,
        steyx,
        trend,
    )
    from sheetfit.api.book import Book, evaluate, open
    from sheetfit.engine.workbook import NotCalculated
    from sheetfit.errors import SheetfitError
    from sheetfit.grading import grade
    from sheetfit.values import Error

# Each name is imported when it is first used, which keeps start-up short.
_HOMES = {
    "api.book": "Book evaluate open",
    "api.arrays": "correl forecast growth intercept linest logest rsq slope steyx trend",
    "engine.workbook": "NotCalculated",
    "errors": "SheetfitError",
    "grading": "grade",
    "api.array_reports": "analyze regress",
    "values": "Error",
}

__all__ = [
    "Book",
    "Error",
    "NotCalculated",
    "SheetfitError",
    "analyze",
    "correl",
    "evaluate",
    "forecast",
    "grade",
    "growth",
    "intercept",
    "linest",
    "logest",
    "open",
    "regress",
    "rsq",
    "slope",
    "steyx",
    "trend",
]


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names.split():
            globals()[name] = getattr(import_module(f"{__name__}.{home}"), name)
            return globals()[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
