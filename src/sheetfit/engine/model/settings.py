"""Calculation settings: all that a workbook's results depend on, beside its cells and names."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula.regions import UNITED_STATES, Region
from sheetfit.functions.caller import Place
from sheetfit.values import Boxed

# Rounds values as the cells in these rows and columns show them.
Rounding: TypeAlias = Callable[[Sheet, Place, Place, Boxed], Boxed]


class CalcSettings(NamedTuple):
    """A workbook's calculation settings. New ones hold for the cells calculated from then on."""

    date1904: bool = False
    seed: int = 0
    keeps_volatile: bool = False  # RAND and NOW keep their saved results
    keeps_untouched: bool = False  # saved results that no edit reached are saved again as they are
    deadline: float | None = None  # by time.monotonic
    usual_region: Region = UNITED_STATES  # the user's own
    find_region: Callable[[], Region] | None = None  # the workbook's own, where it may differ
    as_shown: Rounding | None = None  # with "precision as displayed"
    has_macros: bool = False
    path: str = ""  # of its file, as far as it is known
