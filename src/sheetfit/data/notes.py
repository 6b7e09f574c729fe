"""Notes on what was done with cells, and lists of cells for messages."""

from collections.abc import Sequence
from typing import NamedTuple

from sheetfit.formula.address import Address


class Note(NamedTuple):
    """A record of what was done with some cells. Reports have a sentence for each kind."""

    kind: str  # a row's role, such as totals; or hidden, paired, excluded, converted, categories
    addresses: tuple[Address, ...]
    name: str = ""
    detail: str = ""


def list_addresses(addresses: Sequence[Address], most: int = 8) -> str:
    """Addresses as `Ark1!B3, B7:B9 (+12)`: a sheet is named once, and the rest are counted."""
    names = [
        str(address.area if place and address.sheet == addresses[place - 1].sheet else address)
        for place, address in enumerate(addresses[:most])
    ]
    return ", ".join(names) + (f" (+{len(addresses) - most})" if len(addresses) > most else "")
