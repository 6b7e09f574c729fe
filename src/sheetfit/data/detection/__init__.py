"""Finding data on a sheet: a column's header, and the role of each row under it."""

from sheetfit.data.detection.headers import Headers, is_in_summary
from sheetfit.data.detection.headings import heading_of
from sheetfit.data.detection.sources import Source, grown, rows_above, rows_below, starting_at

__all__ = [
    "Headers",
    "Source",
    "grown",
    "heading_of",
    "is_in_summary",
    "rows_above",
    "rows_below",
    "starting_at",
]
