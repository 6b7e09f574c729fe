"""What `complete` did: the cells that it filled, and the blanks that it left."""

from typing import NamedTuple

from sheetfit.formula.address import Address
from sheetfit.i18n.messages import Message


class FilledBlank(NamedTuple):
    """Cells that got a formula. `formula` and `value` are those of the first."""

    address: Address
    label: str
    formula: str
    value: float


class LeftBlank(NamedTuple):
    """Cells that a label asks for and that are still empty, with the way to settle them."""

    address: Address
    label: str
    reason: Message


class Completion(NamedTuple):
    """The result of `Book.complete`. `notes` say which data were used."""

    filled: list[FilledBlank]
    left: list[LeftBlank]
    notes: list[Message]

    def to_json(self) -> dict[str, object]:
        """The document that `sheetfit complete --json` prints."""
        return {
            "filled": [_entry(blank) for blank in self.filled],
            "left": [_entry(blank) for blank in self.left],
            "notes": self.notes,
        }


def _entry(blank: FilledBlank | LeftBlank) -> dict[str, object]:
    fields = blank._asdict()
    return {"cells": str(fields.pop("address")), **fields}
