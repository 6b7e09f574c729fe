"""The former place of these classes."""

from sheetfit.engine.model.formulas import Formula, Mode
from sheetfit.engine.model.sheet import Run

__all__ = ["Formula", "Mode", "Run"]
