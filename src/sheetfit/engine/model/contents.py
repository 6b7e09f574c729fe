"""A workbook's contents: its sheets, names, texts and calculation settings."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from sheetfit.engine.model.names import Names
from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula.regions import UNITED_STATES, Region
from sheetfit.functions.caller import Place
from sheetfit.values import Boxed, Texts

if TYPE_CHECKING:
    from sheetfit.engine.model.pivots import PivotTable

# Rounds values as the cells in these rows and columns show them.
Rounding: TypeAlias = Callable[[Sheet, Place, Place, Boxed], Boxed]


class Iteration(NamedTuple):
    """How circular references are calculated. The defaults are Excel's."""

    passes: int = 100
    tolerance: float = 0.001  # a pass that changes every cell by less is the last


class CalcSettings(NamedTuple):
    """A workbook's calculation settings. New ones hold for the cells calculated from then on."""

    date1904: bool = False
    seed: int = 0
    keeps_volatile: bool = False  # RAND and NOW keep their saved results
    keeps_untouched: bool = False  # saved results that no edit reached are saved again as they are
    deadline: float | None = None  # by time.monotonic
    usual_region: Region = UNITED_STATES  # the user's own
    find_region: Callable[[], Region] | None = None  # the workbook's own, where it may differ
    display_rounding: Rounding | None = None  # with "precision as displayed"
    iteration: Iteration | None = None
    pivot_tables: Callable[[int], list["PivotTable"]] = lambda index: []  # by their sheet's index
    has_macros: bool = False
    path: str = ""  # of its file, as far as it is known


class Contents:
    """All that formulas can refer to. The engine's parts see a `Workbook` only as this."""

    def __init__(self, settings: CalcSettings) -> None:
        self.settings = settings
        self.sheets: list[Sheet] = []
        self.tabs: list[str] = []  # the names of all sheets in order, chart sheets too
        self.names = Names()
        self.texts = Texts()
        self.is_edited = False

    @cached_property
    def region(self) -> Region:
        """The region by which text and numbers are converted, found when a formula needs it."""
        settings = self.settings
        return settings.find_region() if settings.find_region else settings.usual_region

    @property
    def layout_changes(self) -> int:
        """A count that grows whenever a cell gains or loses a formula."""
        return sum(sheet.layout_changes for sheet in self.sheets)

    def sheet(self, name: str) -> Sheet:
        return self.names.sheet(name)
