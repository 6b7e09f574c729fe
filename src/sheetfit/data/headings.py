"""Moved to `detection`."""

from sheetfit.data.detection import heading_of  # noqa: F401
