"""The record, in a workbook, of where the inputs of its ToolPak output are.

Places are kept as hidden names, which Excel keeps right when rows are inserted or sheets renamed.
A record holds only while the output's key figure is unchanged, so it lapses when the tool is run
again in the same place.
"""

from contextlib import suppress

from sheetfit.engine.model.names import DefinedName
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address
from sheetfit.stats.tolerances import SAVED_DIGITS, is_close
from sheetfit.toolpak.inputs.columns import Columns
from sheetfit.toolpak.output.summaries import KeyFigure
from sheetfit.xlsx.charts.reading import address_in
from sheetfit.xlsx.custom_properties import load_settings, save_settings
from sheetfit.xlsx.document import Document

_RECORDS = "toolpak"  # the setting that has each key figure's value, and its count of inputs
_APPENDED = "outgrown"  # release 0.1.0's setting: the key figures of blocks that it appended to


class InputRecords:
    """A workbook's records. The hidden names of each are its key figure's cell, then its inputs."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._entries: list[tuple[float, int]] = []
        self._appended: list[float] = []
        with suppress(SheetfitError, TypeError, ValueError):  # then the inputs are sought anew
            settings = load_settings(document)
            self._entries = [(float(value), int(n)) for value, n in settings.get(_RECORDS, ())]
            self._appended = [float(value) for value in settings.get(_APPENDED, ())]
        self._numbers = {self._address(number, 0): number for number in range(len(self._entries))}

    def __len__(self) -> int:
        return len(self._entries)

    def inputs(self, key: KeyFigure) -> Columns | None:
        """Where the inputs are now, unless they were never recorded or have been deleted."""
        number = self._numbers.get(key.cell)
        if number is None:
            return None
        value, count = self._entries[number]
        if not is_close(key.value, value, SAVED_DIGITS):
            return None
        addresses = (self._address(number, place) for place in range(1, count + 1))
        columns = tuple(address for address in addresses if address and address.area.width == 1)
        is_whole = len(columns) == count and len({area.height for _, area in columns}) == 1
        return columns if is_whole else None

    def has_appended_rows(self, key: KeyFigure) -> bool:
        """True if release 0.1.0 appended to a block's data. It noted the block, not its inputs."""
        return any(is_close(value, key.value, SAVED_DIGITS) for value in self._appended)

    def record(self, key: KeyFigure, inputs: Columns) -> None:
        """Record the inputs of the output with this key figure."""
        document = self._document
        try:
            settings = load_settings(document)
        except SheetfitError:  # damaged settings must not keep the user's edits from being saved
            return
        number = self._numbers.setdefault(key.cell, len(self._entries))
        self._entries[number : number + 1] = [(key.value, len(inputs))]
        # No formula uses the names, so the engine need not recalculate for them.
        for place, address in enumerate([key.cell, *inputs]):
            name = _name(number, place)
            document.workbook.names.defined[None, name] = DefinedName(name, address.absolute())
        save_settings(document, {**settings, _RECORDS: self._entries})

    def _address(self, number: int, place: int) -> Address | None:
        name = self._document.workbook.names.defined.get((None, _name(number, place)))
        return address_in(self._document, name.text) if name else None


def _name(number: int, place: int) -> str:
    return f"_sheetfit.toolpak.{number + 1}.{place}"
