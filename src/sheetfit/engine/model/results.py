"""Results beside the saved ones: whether they agree, and the cells that could not be calculated."""

from typing import NamedTuple

import numpy as np

from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula.address import Address, Area
from sheetfit.i18n.messages import PYTHON, Interface, Message
from sheetfit.values import NO_RESULT, Boxed, Mask, bits, identical

# Far above the noise of another order of operations, and far below a change that anyone types.
_RELATIVE_NOISE, _ABSOLUTE_NOISE = 1e-9, 1e-12


class Problem(NamedTuple):
    """Cells that could not be calculated."""

    address: Address
    reason: Message
    kept: bool  # they keep the result that the file came with; otherwise they have none

    @property
    def is_circular(self) -> bool:
        return self.reason.code in ("engine.circular", "engine.many_circular")

    @property
    def message(self) -> Message:
        code = "engine.problem_kept" if self.kept else "engine.problem_empty"
        return Message(code, address=self.address, reason=self.reason)

    def worded(self, language: str = "en", interface: Interface = PYTHON) -> str:
        return self.message.worded(language, interface)

    def __str__(self) -> str:
        return self.worded()


def agree(ours: Boxed, saved: Boxed) -> Mask:
    """True where the values are the same but for rounding noise."""
    with np.errstate(invalid="ignore"):
        close = np.abs(ours - saved) <= _RELATIVE_NOISE * np.abs(saved) + _ABSOLUTE_NOISE
    return close | (bits(ours) == bits(saved))


def is_as_saved(sheet: Sheet, area: Area) -> bool:
    """True if every cell of the area has a value that agrees with the file's."""
    return all(
        agree(values, sheet.saved.read(part)[:, 0]).all() and not identical(values, NO_RESULT).any()
        for part, values in sheet.values.columns(area)
    )
