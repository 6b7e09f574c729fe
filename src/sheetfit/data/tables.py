"""Moved to `detection`."""

from sheetfit.data.detection import Source, grown, rows_above, rows_below, starting_at  # noqa: F401
