"""What a workbook remembers of the inputs of its ToolPak output.

Places are kept as hidden names, which Excel keeps right when rows are inserted or sheets renamed.
A record holds only while one telling figure of the output is unchanged, so it lapses when the
tool is run again in the same place.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from sheetfit.engine.model.names import DefinedName
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address
from sheetfit.xlsx.charts.reading import address_in
from sheetfit.xlsx.custom_properties import load_settings, save_settings
from sheetfit.xlsx.document import Document

_SETTING = "toolpak"
_SAME_FIGURE = 1e-12  # some programs save only 15 digits


class Mark(NamedTuple):
    """The figure by which a piece of output is known."""

    cell: Address
    value: float


class Records:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._entries: list[tuple[float, int]] = []  # each mark's value, and its count of inputs
        with suppress(SheetfitError, TypeError, ValueError):  # then the inputs are sought anew
            kept = load_settings(document).get(_SETTING, ())
            self._entries = [(float(value), int(count)) for value, count in kept]
        self._numbers = {self._followed(number, 0): number for number in range(len(self._entries))}

    def __len__(self) -> int:
        return len(self._entries)

    def inputs(self, mark: Mark) -> tuple[Address, ...] | None:
        """Where the inputs are now, unless they were never recorded or have been deleted."""
        if (number := self._numbers.get(mark.cell)) is None:
            return None
        value, count = self._entries[number]
        if abs(value - mark.value) > _SAME_FIGURE * abs(value):
            return None
        found = []
        for place in range(1, count + 1):
            if (address := self._followed(number, place)) is None or address.area.width > 1:
                return None
            found.append(address)
        return tuple(found) if len({address.area.height for address in found}) == 1 else None

    def keep(self, mark: Mark, inputs: Sequence[Address]) -> None:
        """No formula uses the names, so the engine need not be told of them."""
        document = self._document
        try:
            settings = load_settings(document)
        except SheetfitError:  # damaged settings must not keep the user's edits from being saved
            return
        number = self._numbers.setdefault(mark.cell, len(self._entries))
        self._entries[number : number + 1] = [(mark.value, len(inputs))]
        for place, address in enumerate([mark.cell, *inputs]):
            name = _name(number, place)
            document.workbook.names.defined[None, name] = DefinedName(name, address.absolute())
        save_settings(document, {**settings, _SETTING: self._entries})

    def _followed(self, number: int, place: int) -> Address | None:
        name = self._document.workbook.names.defined.get((None, _name(number, place)))
        return name and address_in(self._document, name.text)


def _name(number: int, place: int) -> str:
    return f"_sheetfit.toolpak.{number + 1}.{place}"
