"""Moved to `detection`."""

from sheetfit.data.detection import Headers, is_in_summary  # noqa: F401
