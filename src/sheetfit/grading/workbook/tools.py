"""The output of the ToolPak's tools other than Regression."""

from dataclasses import dataclass

import numpy as np

from sheetfit.formula.address import Address
from sheetfit.toolpak.inputs.candidates import Candidates
from sheetfit.toolpak.inputs.columns import Columns
from sheetfit.toolpak.inputs.search import possible_inputs
from sheetfit.toolpak.output import PastedOutput
from sheetfit.toolpak.output.summaries import SampleSummary, Summary
from sheetfit.xlsx.document import Document

_WIDEST_GAP = 4  # rows from one table of an ANOVA's groups to the next


@dataclass(frozen=True, eq=False)
class ToolOutput:
    """What one run of a tool has printed, with a piece for each sample or matrix."""

    pieces: tuple[Summary, ...]
    inputs: tuple[Columns, ...]  # for each piece; empty if they are not known

    @property
    def tool(self) -> str:
        return self.pieces[0].tool

    @property
    def results(self) -> list[Address]:
        """Where it has its numbers."""
        return list(dict.fromkeys(piece.address for piece in self.pieces))

    @property
    def where(self) -> Address:
        sheet, area = self.pieces[0].address
        for piece in self.pieces:
            area = area.span(piece.address.area)
        return Address(sheet, area)


@np.errstate(all="ignore")
def tools_in(document: Document, with_inputs: bool) -> list[ToolOutput]:
    """The tools' output. Seeking its inputs takes time, and is needed only in the key."""
    output, runs = PastedOutput(document), list[list[Summary]]()
    for piece in output.summaries:
        run = next((run for run in runs if _are_one_run(run[-1], piece)), None)
        if run is None:
            runs.append([piece])
        else:
            run.append(piece)
    candidates = Candidates(document.workbook) if runs and with_inputs else None

    def inputs(piece: Summary) -> Columns:
        return next(iter(possible_inputs(output, candidates, piece)), ()) if candidates else ()

    return [ToolOutput(tuple(run), tuple(map(inputs, run))) for run in runs]


def _are_one_run(last: Summary, piece: Summary) -> bool:
    if (last.tool, last.address.sheet) != (piece.tool, piece.address.sheet):
        return False
    one, other = last.address.area, piece.address.area
    if piece.tool == "ANOVA":
        return one.left == other.left and other.top - one.bottom <= _WIDEST_GAP
    if piece.tool == "descriptive statistics":  # people move its columns about to fit a page
        assert isinstance(last, SampleSummary) and isinstance(piece, SampleSummary)
        return last.count == piece.count or one.top == other.top
    return one == other
