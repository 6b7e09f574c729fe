"""Step 1: finding the ToolPak's output by its numbers."""

from collections.abc import Iterable
from functools import cached_property

from sheetfit.formula.address import Address, AddressSet
from sheetfit.toolpak.output.regressions import RegressionBlock, find_blocks
from sheetfit.toolpak.output.summaries import Summary
from sheetfit.toolpak.output.summary_tables import find_summaries
from sheetfit.xlsx.document import Document

Piece = RegressionBlock | Summary


class PastedOutput:
    """The ToolPak output that a workbook holds now. `excluded` is sheetfit's own reports."""

    def __init__(self, document: Document, excluded: Iterable[Address] = ()) -> None:
        self.document, self.excluded = document, AddressSet(excluded)
        self.blocks = [
            block
            for block in find_blocks(document.workbook)
            if not self.excluded.overlaps(Address(block.sheet, block.anova))
        ]
        # Reports and regression output: all that is not taken for data.
        self.occupied = self.excluded | (area for block in self.blocks for area in block.areas)

    @cached_property
    def summaries(self) -> list[Summary]:
        """The output of the tools other than Regression."""
        taken = self.excluded | (Address(b.sheet, area) for b in self.blocks for area in b.cells)
        return [s for s in find_summaries(self.document.workbook) if not taken.overlaps(s.address)]

    @property
    def pieces(self) -> list[Piece]:
        return [*self.blocks, *self.summaries]


def output_areas(document: Document) -> AddressSet:
    """The cells that the ToolPak's regression output covers."""
    return PastedOutput(document).occupied
