"""Key figures, by which pieces of output are known again."""

from typing import NamedTuple

from sheetfit.formula.address import Address


class KeyFigure(NamedTuple):
    """One number of a piece of output, which changes when its tool is run on other data."""

    cell: Address
    value: float
