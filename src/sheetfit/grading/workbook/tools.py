"""The output of the ToolPak's tools other than Regression."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sheetfit.data.detection.numeric_runs import FEWEST_POINTS
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Address, Area
from sheetfit.toolpak.inputs.candidates import Candidates
from sheetfit.toolpak.inputs.columns import Columns
from sheetfit.toolpak.inputs.search import possible_inputs
from sheetfit.toolpak.output import PastedOutput
from sheetfit.toolpak.output.summaries import KeyFigure, SampleSummary, Summary
from sheetfit.values import is_number, is_text
from sheetfit.xlsx.document import Document

_WIDEST_GAP = 4  # rows from one table of an ANOVA's groups to the next
_ANOVA_ROWS = 14  # from the last group to the Total of the longest ANOVA table
_OPTIONAL_ROWS = 3  # of descriptive statistics: Largest, Smallest and Confidence Level


@dataclass(frozen=True, eq=False)
class ToolOutput:
    """What one run of a tool has printed, with a piece for each sample or matrix."""

    pieces: tuple[Summary, ...]
    inputs: tuple[Columns, ...]  # for each piece; empty if they are not known
    areas: tuple[Address, ...]  # all of its numbers, also those that only some options print

    @property
    def tool(self) -> str:
        return self.pieces[0].tool

    @property
    def results(self) -> list[Address]:
        """Where it has the numbers that it is known by."""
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
    for piece in [*output.summaries, *_rankings(document.workbook)]:
        run = next((run for run in runs if _are_one_run(run[-1], piece)), None)
        if run is None:
            runs.append([piece])
        else:
            run.append(piece)
    candidates = Candidates(document.workbook) if runs and with_inputs else None

    def inputs(piece: Summary) -> Columns:
        return next(iter(possible_inputs(output, candidates, piece)), ()) if candidates else ()

    return [
        ToolOutput(tuple(run), tuple(map(inputs, run)), _areas(document.workbook, run))
        for run in runs
    ]


def _rankings(workbook: Workbook) -> Iterator[Summary]:
    """The tables of Rank and Percentile: each point's number, value, rank and per cent."""
    for sheet in workbook.sheets:
        for area, ranks in sheet.values.columns():
            for start in np.flatnonzero((ranks[1:] == 1) & is_text(ranks[:-1])) + 1:
                count = int(np.append(is_number(ranks[start:]), False).argmin())
                if area.left > 2 and count >= FEWEST_POINTS:
                    table = Area.sized(area.top + int(start), area.left - 2, count, 4)
                    yield from _ranking(sheet, table)


def _ranking(sheet: Sheet, table: Area) -> Iterator[Summary]:
    points, values, ranks, shares = sheet.read_constants(table).T
    is_numbered = np.array_equal(np.sort(points), np.arange(1, len(points) + 1))
    is_ranked = np.array_equal(ranks, 1 + np.searchsorted(-values, -values))
    if is_numbered and is_ranked and (np.diff(values) <= 0).all() and 0 < shares[0] <= 1:
        first = Address(sheet.name, Area.cell(table.top, table.left + 1))
        yield SampleSummary(
            "rank and percentile",
            Address(sheet.name, table),
            KeyFigure(first, values[0]),
            len(values),
            values.mean(),
            values.var(ddof=1),
        )


def _areas(workbook: Workbook, run: list[Summary]) -> tuple[Address, ...]:
    """The pieces, with the table of an ANOVA and the rows and columns that options add."""
    sheet, tool = workbook.sheet(run[0].address.sheet), run[0].tool
    areas = list(dict.fromkeys(piece.address.area for piece in run))
    top, left, bottom, right = areas[-1]
    if tool == "ANOVA":
        df = sheet.read_constants(Area.sized(bottom + 1, left + 1, _ANOVA_ROWS, 1))[:, 0]
        rows = np.flatnonzero(is_number(df))
        totals = [row for row in rows[2:] if df[row] == df[rows[rows < row]].sum()]
        if totals:
            first, last = bottom + 1 + int(rows[0]), bottom + 1 + int(totals[0])
            areas.append(Area(first, left, last, left + 5))
    elif tool == "descriptive statistics":
        for place, area in enumerate(areas):
            below = sheet.read_constants(Area.sized(area.bottom + 1, area.left, _OPTIONAL_ROWS, 1))
            added = int(np.append(is_number(below), False).argmin())
            areas[place] = area._replace(bottom=area.bottom + added)
    elif tool == "histogram" and sheet.values.get(bottom, right + 1) == 1:  # cumulative per cent
        areas[-1] = Area(top, left, bottom, right + 1)
    return tuple(Address(sheet.name, area) for area in areas)


def _are_one_run(last: Summary, piece: Summary) -> bool:
    if (last.tool, last.address.sheet) != (piece.tool, piece.address.sheet):
        return False
    one, other = last.address.area, piece.address.area
    if piece.tool == "ANOVA":
        return one.left == other.left and other.top - one.bottom <= _WIDEST_GAP
    if piece.tool == "rank and percentile":
        return (one.top, one.right + 1) == (other.top, other.left)
    if piece.tool == "descriptive statistics":  # people move its columns about to fit a page
        assert isinstance(last, SampleSummary) and isinstance(piece, SampleSummary)
        return last.count == piece.count or one.top == other.top
    return one == other
