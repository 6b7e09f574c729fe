"""One description of each report, shown on a sheet, in the terminal, as a page or as JSON."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sheetfit.reports.refreshing import refresh
    from sheetfit.reports.regression import regress
    from sheetfit.reports.sheet.records import report_areas

__all__ = ["refresh", "regress", "report_areas"]
_HOMES = {"refresh": "refreshing", "regress": "regression", "report_areas": "sheet.records"}


def __getattr__(name: str) -> Any:
    """`check` needs only `report_areas`, and should not wait for the rest to be imported."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
