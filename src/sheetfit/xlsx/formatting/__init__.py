"""Formatting: cell styles, merged cells, conditional formats and frozen panes."""
