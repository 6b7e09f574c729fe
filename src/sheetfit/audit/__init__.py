"""Auditing a workbook: stale saved results, doubtful regression formulas, and what to regress."""
