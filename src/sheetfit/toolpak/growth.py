"""Rows under a block's inputs.

They may have been added since, or held back on purpose to test the model, and the cells cannot
tell which. Only rows that we append ourselves are known to be new.
"""

from collections.abc import Sequence

from sheetfit.data.detection import rows_below
from sheetfit.formula.address import Address
from sheetfit.toolpak.inputs.columns import Inputs
from sheetfit.toolpak.output.regressions import Block, close
from sheetfit.xlsx.custom_properties import load_settings
from sheetfit.xlsx.document import Document

_SETTING = "outgrown"  # each block's residual sum of squares, which a refit changes


def longer(document: Document, inputs: Inputs, avoid: Sequence[Address]) -> Inputs | None:
    """The inputs with the rows of numbers that follow them, if any do."""
    columns = (inputs.y, *inputs.x)
    if not (rows := rows_below(document, columns, avoid)):
        return None
    y, *x = (a._replace(area=a.area._replace(bottom=a.area.bottom + rows)) for a in columns)
    return extended if (extended := Inputs(y, tuple(x))).read(document) else None


def is_outgrown(document: Document, block: Block) -> bool:
    """Whether sheetfit 0.1.0 appended rows. It noted the block, and not its inputs."""
    marks = load_settings(document).get(_SETTING, ())
    return any(close(mark, block.ss_residual, 1e-12) for mark in marks)
