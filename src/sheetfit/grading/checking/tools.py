"""Verdicts on the output of the ToolPak's tools other than Regression."""

from collections.abc import Sequence

import numpy as np

from sheetfit.grading.answer_key.items import Item
from sheetfit.grading.checking.attempt import Attempt
from sheetfit.grading.checking.verdicts import CORRECT, MISSING, REVIEW, WRONG, ItemVerdict
from sheetfit.grading.matching.assignment import Match, assign, signs_of
from sheetfit.grading.matching.series import same
from sheetfit.grading.workbook.charts import corner_of, ranges_of
from sheetfit.grading.workbook.indexed import IndexedWorkbook
from sheetfit.grading.workbook.lines import title_of
from sheetfit.grading.workbook.tolerance import contained
from sheetfit.grading.workbook.tools import ToolOutput
from sheetfit.toolpak.inputs.columns import Columns
from sheetfit.toolpak.output.summaries import Summary
from sheetfit.values import Floats, is_number

_TESTS = ("two-sample test", "z-test")  # whose statistic has the sign of the samples' order


def tool_verdicts(attempt: Attempt) -> dict[Item, ItemVerdict]:
    """The verdict on each item that is a tool's output."""
    wanted = {item: item.tool for item in attempt.key.items if item.tool}
    offers = [
        _match(attempt, item, tool, own)
        for item, tool in wanted.items()
        for own in attempt.book.tools
        if own.tool == tool.tool
    ]
    matched = {match.item: match for match in assign(offers)}
    return {item: _verdict(attempt, tool, matched.get(item)) for item, tool in wanted.items()}


def _match(attempt: Attempt, item: Item, tool: ToolOutput, own: ToolOutput) -> Match[ToolOutput]:
    """The signs of any output of the same tool, which is a real candidate as such."""
    is_there = [_has(attempt, [own], *piece) for piece in zip(tool.pieces, tool.inputs)]
    wanted = _figures(attempt.key.book, tool.pieces)
    shared = contained(wanted, _figures(attempt.book, own.pieces)).mean()
    signs = signs_of(right=all(is_there), tool=True, place=own.where == tool.where)
    return Match(item, own, own, signs, (np.mean(is_there) + shared) / 2)


def _verdict(attempt: Attempt, tool: ToolOutput, match: Match[ToolOutput] | None) -> ItemVerdict:
    """Correct if all of its pieces are there, also if they are spread over several runs."""
    book = attempt.book
    like = [own for own in book.tools if own.tool == tool.tool]
    pieces = zip(tool.pieces, tool.inputs)
    lacking = [inputs for piece, inputs in pieces if not _has(attempt, like, piece, inputs)]
    if match is None and lacking:
        return _by_chart(attempt, tool) or _by_formulas(attempt, tool)
    own, signs = (match.answer, match.reasons) if match else (like[0], ("right",))
    if not lacking:
        return ItemVerdict(CORRECT, own.where, signs=signs)
    if tool.tool == "histogram" and _is_of_data(attempt, own.pieces[0], tool.inputs[0]):
        return ItemVerdict(REVIEW, own.where, reason="other-bins", signs=signs)
    if all(lacking) and len(lacking) < len(tool.pieces):
        names = [title_of(attempt.key.book, inputs[0]) for inputs in lacking]
        return ItemVerdict(WRONG, own.where, None, "tool-left-out", {"names": names}, signs)
    return ItemVerdict(WRONG, own.where, reason="other-tool", signs=signs)


def _has(attempt: Attempt, outputs: list[ToolOutput], piece: Summary, inputs: Columns) -> bool:
    """Whether the outputs hold a piece's figures, or those that the student's own data give."""
    pieces = [own for output in outputs for own in output.pieces]
    if inputs and attempt.data.differs:
        height = piece.address.area.height
        same_kind = (p for p in pieces if p.tool not in _TESTS or p.address.area.height == height)
        return any(_is_of_data(attempt, own, inputs) for own in same_kind)
    wanted = _figures(attempt.key.book, [piece])
    return bool(contained(wanted, _figures(attempt.book, pieces)).all())


def _is_of_data(attempt: Attempt, own: Summary, inputs: Columns) -> bool:
    columns = [attempt.case.read(address) for address in inputs]
    if len(set(map(len, columns))) != 1 or len(columns) not in (1, own.address.area.width):
        return False
    return own.matches(np.column_stack(columns))


def _by_chart(attempt: Attempt, tool: ToolOutput) -> ItemVerdict | None:
    """Correct if a histogram chart shows the data of the ToolPak's histogram."""
    if tool.tool != "histogram" or not tool.inputs[0]:
        return None
    wanted = attempt.case.read(tool.inputs[0][0])
    for chart in attempt.book.charts:
        for line in ranges_of(chart) if chart.kind == "histogram" else ():
            own = attempt.scenario.read(line)
            if same(np.sort(own[is_number(own)]), np.sort(wanted[is_number(wanted)])):
                return ItemVerdict(CORRECT, corner_of(chart), signs=("data",))
    return None


def _by_formulas(attempt: Attempt, tool: ToolOutput) -> ItemVerdict:
    """Correct if formulas give all of a matrix or a table of statistics, and else missing."""
    book, wanted = attempt.book, _figures(attempt.key.book, tool.pieces)
    cells = np.flatnonzero((book.owners >= 0) & attempt.search.is_free)
    wanted = wanted[wanted % 1 != 0]  # counts, and the ones of a diagonal, may be typed
    if not len(wanted) or attempt.data.differs or not contained(wanted, book.values[cells]).all():
        return ItemVerdict(MISSING)
    where = book.cells.bounds(cells[contained(book.values[cells], wanted)])
    return ItemVerdict(CORRECT, where, signs=("value",))


def _figures(book: IndexedWorkbook, pieces: Sequence[Summary]) -> Floats:
    values = book.values[book.mask(piece.address for piece in pieces)]
    values = values[is_number(values)]
    return np.abs(values) if pieces and pieces[0].tool in _TESTS else values
