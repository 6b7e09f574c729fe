"""Confidence levels: as they are given, used and shown."""

from sheetfit.errors import SheetfitError
from sheetfit.reports.model.wording import Wording


def alpha_of(level: float) -> float:
    return float(f"{1 - level:.12g}")


def percentage(level: float, words: Wording) -> str:
    """With at least one decimal, as the ToolPak writes it."""
    text = words.shown(100 * level, 12)
    return text if words.decimal in text else f"{text}{words.decimal}0"


def confidence_level(level: float) -> float:
    """The ToolPak's dialog takes a percentage, so that is accepted too."""
    if 50 <= level < 100:
        return float(f"{level / 100:.15g}")
    if not 0 < level < 1:
        raise SheetfitError(f"a confidence level of {level:g} is not possible; give 0.95 or 95")
    return float(level)
