"""A workbook's contents: its sheets, names, texts and calculation settings."""

from functools import cached_property

from sheetfit.engine.model.names import Names
from sheetfit.engine.model.settings import CalcSettings
from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula.regions import Region
from sheetfit.values import Texts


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

    def sheet(self, name: str) -> Sheet:
        return self.names.sheet(name)
