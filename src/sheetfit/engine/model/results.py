"""Results beside the saved ones: whether they agree, and the cells that could not be calculated."""

from typing import NamedTuple

from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula.address import Address, Area
from sheetfit.i18n.messages import PYTHON, Interface, Message
from sheetfit.stats.tolerances import NEAR_ZERO, RECALCULATED, is_close
from sheetfit.values import NO_RESULT, Boxed, Mask, bits, identical


class Problem(NamedTuple):
    """Cells that could not be calculated."""

    address: Address
    reason: Message
    kept: bool  # they keep the result that the file came with; otherwise they have none

    @property
    def is_circular(self) -> bool:
        return self.reason.code in ("engine.circular", "engine.many_circular", "engine.unsettled")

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
    return is_close(ours, saved, RECALCULATED, NEAR_ZERO) | (bits(ours) == bits(saved))


def is_as_saved(sheet: Sheet, area: Area) -> bool:
    """True if every cell of the area has a value that agrees with the file's."""
    return all(
        agree(values, sheet.saved.read(part)[:, 0]).all() and not identical(values, NO_RESULT).any()
        for part, values in sheet.values.columns(area)
    )
