"""Searching a workbook for the inputs of a piece of output, which does not say where they were."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from sheetfit.data.detection.labels import normalise_label
from sheetfit.data.vectors import Vector
from sheetfit.i18n.messages import Message
from sheetfit.stats.tolerances import RECALCULATED, REFITTED, is_close
from sheetfit.toolpak.inputs.candidates import (
    CandidateColumn,
    Candidates,
    RowSpan,
    column_sets,
    values_of,
)
from sheetfit.toolpak.inputs.columns import Columns, RegressionInputs, is_fit_of, read_columns
from sheetfit.toolpak.inputs.evidence import (
    ChangedInputs,
    Strength,
    find_evidence,
    has_near_copy,
    likeliest,
)
from sheetfit.toolpak.output import PastedOutput, Piece
from sheetfit.toolpak.output.regressions import RegressionBlock
from sheetfit.toolpak.output.summaries import FrequencyTable, PairwiseMatrix, SampleSummary, Summary

# These limits keep the search quick in a workbook with very many rows or columns.
_SAMPLE = 200  # rows that sieve the pairs of x and y
_MOST_COPIES = 32  # of the same inputs
_MOST_LONE_YS = 4  # for which x is sought all over the workbook

_NEAR_THE_LINE = 3  # standard errors, within which nearly all of the old points lay


def possible_inputs(output: PastedOutput, candidates: Candidates, piece: Piece) -> list[Columns]:
    """Each copy of the columns that give a piece of output, or the inputs of a stale block."""
    if isinstance(piece, RegressionBlock):
        search = InputSearch(output, candidates, piece)
        inputs, change = search.likeliest()
        if inputs and change:
            return [inputs.columns]
        copies = (copy.columns for copy in search.exact())
    else:
        excluded = output.excluded | [piece.address]
        copies = (
            columns
            for columns in _summary_candidates(candidates, piece)
            if not excluded.overlaps(columns[0])
            and piece.matches(read_columns(candidates.workbook, columns))
        )
    return list(dict.fromkeys(islice(copies, _MOST_COPIES)))


def _summary_candidates(candidates: Candidates, summary: Summary) -> Iterator[Columns]:
    """The columns that are worth trying as a summary's inputs."""
    home = summary.address.sheet
    match summary:
        case SampleSummary(count=count, variance=float(variance)):
            for line in candidates.with_spread(home, count, variance * (count - 1)):
                yield (line.address,)
        case SampleSummary(count=count):
            for run in candidates.runs(home, count):
                for first in (run.first, run.last - count + 1):
                    yield (run.between(first, first + count - 1).address,)
        case FrequencyTable(counts=counts):
            yield from ((r.address,) for r in candidates.runs(home) if r.length == counts.sum())
        case PairwiseMatrix(tool="covariance", address=(_, area)):
            workbook, steps = candidates.workbook, range(area.height)
            diagonal = [(workbook.sheet(home), area.top + n, area.left + n) for n in steps]
            read = tuple(column for cell in diagonal for column in workbook.precedents(*cell))
            shapes = {(column.area.height, column.area.width) for column in read}
            if len(read) == len(diagonal) and shapes == {(read[0].area.height, 1)}:
                yield read
        case PairwiseMatrix(names=names, key_figure=(_, first_correlation)):
            for table, matrix in candidates.correlations:
                pairs = np.argwhere(np.abs(matrix - first_correlation) <= RECALCULATED).tolist()
                if first_two := {(table[one].line, table[other].line) for one, other in pairs}:
                    for columns in column_sets(names, table):
                        if (columns[0].line, columns[1].line) in first_two:
                            yield tuple(column.line.address for column in columns)


class InputSearch:
    """The search for one block's y and x.

    Another block's residuals count as inputs where they give this one exactly, but are never
    taken for inputs that have changed.
    """

    def __init__(
        self, output: PastedOutput, candidates: Candidates, block: RegressionBlock
    ) -> None:
        self._candidates, self._block = candidates, block
        self._not_inputs, self._not_data = output.excluded | block.areas, output.occupied
        # The columns with the block's total sum of squares, which may be its unchanged y.
        self._ys = candidates.with_spread(block.sheet, block.points, block.ss_total, block.const)

    def likeliest(self) -> tuple[RegressionInputs | None, Message | None]:
        """The block's inputs, and what has changed in them if they no longer give it."""
        block, exact = self._block, next(self.exact(), None)
        is_table = exact is not None and len({start[:2] for start in exact.starts}) == 1
        if exact and is_table and exact.y.sheet == block.sheet:
            return exact, None
        choices = list(self._changed_inputs(only_home=is_table))
        if exact:  # it may be a copy of the old numbers, but only strong evidence shows that
            choices = [
                choice
                for choice in choices
                if choice.strength >= Strength.SOME_ROWS and choice.y.line.length == block.points
            ]
        best = likeliest(block, choices)
        if best and not has_near_copy(best, self._rivals(best.y.line, exact)):
            return _inputs(best.y.line, best.x), best.change
        return exact, None

    def exact(self) -> Iterator[RegressionInputs]:
        """The columns that give the block. x is sought beside each y, and failing that anywhere."""
        ys = [y for y in self._ys if not self._not_inputs.overlaps(y.address)]
        is_found = False
        for y in ys:
            for inputs in self._exact_with_x_in(RowSpan.of(y), y):
                is_found = True
                yield inputs
        if is_found:
            return
        spans = [span for span in self._spans() if span.length == self._block.points]
        for y in ys[:_MOST_LONE_YS]:
            for span in spans:
                yield from self._exact_with_x_in(span, y)

    def _exact_with_x_in(self, span: RowSpan, y: Vector) -> Iterator[RegressionInputs]:
        block, values = self._block, y.read()
        columns = [c for c in self._candidates.columns(span, self._not_inputs) if c.line != y]
        for x in column_sets(block.names, columns):
            design = values_of(x)
            residuals = values - block.predict(design)
            is_near = abs(residuals @ residuals - block.ss_residual) <= REFITTED * block.ss_total
            if is_near and is_fit_of(block, values, design):
                yield _inputs(y, x)

    def _spans(self) -> list[RowSpan]:
        """The rows that may hold the inputs: first those of an unchanged y or single x."""
        block, lines = self._block, list(self._ys)
        if len(block.names) == 1 and block.standard_errors[1]:
            spread = (block.standard_error / block.standard_errors[1]) ** 2
            lines += self._candidates.with_spread(block.sheet, block.points, spread, block.const)
        others = self._candidates.spans(block.sheet, block.points)
        return list(dict.fromkeys([*map(RowSpan.of, lines), *others]))

    def _changed_inputs(self, only_home: bool) -> Iterator[ChangedInputs]:
        """Each y and x that there is evidence for, on all sheets or only on the block's own."""
        unchanged_ys = [y for y in self._ys if not self._not_data.overlaps(y.address)]
        for span in self._spans():
            if only_home and span.sheet.name != self._block.sheet:
                continue
            columns = self._candidates.columns(span, self._not_data)
            for y, x in self._plausible_pairs(columns):
                evidence = find_evidence(self._block, y, x)
                if evidence is None:
                    continue
                y_is_elsewhere = bool(unchanged_ys) and y.line not in unchanged_ys
                if evidence.strength > Strength.LIKENESS or not y_is_elsewhere:
                    yield evidence._replace(is_whole_table=len(columns) == len(x) + 1)

    def _plausible_pairs(
        self, columns: list[CandidateColumn]
    ) -> Iterator[tuple[CandidateColumn, tuple[CandidateColumn, ...]]]:
        """Each y and x where y has the block's name or spread, or is mostly near its line."""
        block = self._block
        if len(columns) <= len(block.names):
            return
        step = 1 + block.points // _SAMPLE
        samples = {column.line: column.values[::step] for column in columns}
        every = np.array(list(samples.values())).T
        name = normalise_label(block.response_name) or None
        is_known = [column.line in self._ys or column.name == name for column in columns]
        reach = _NEAR_THE_LINE * block.standard_error + REFITTED * np.sqrt(block.ss_total)
        for x in column_sets(block.names, columns):
            lines = [column.line for column in x]
            fitted = block.predict(np.array([samples[line] for line in lines]).T)
            is_near = (np.abs(every - fitted[:, None]) <= reach).sum(0) >= len(fitted) / 2
            ys = (columns[place] for place in np.flatnonzero(is_near | is_known))
            yield from ((y, x) for y in ys if y.line not in lines)

    def _rivals(self, y: Vector, exact: RegressionInputs | None) -> Iterator[CandidateColumn]:
        """The columns that are as long as y, but for copies of the block's old numbers.

        Data on the block's own sheet have no rivals on other sheets.
        """
        old = list(read_columns(self._candidates.workbook, exact.columns).T) if exact else []
        is_home = y.sheet.name == self._block.sheet
        for span in self._spans():
            if span.length != y.length or (is_home and span.sheet is not y.sheet):
                continue
            for column in self._candidates.columns(span, self._not_data):
                if not any(is_close(column.values, values, REFITTED).all() for values in old):
                    yield column


def _inputs(y: Vector, x: Sequence[CandidateColumn]) -> RegressionInputs:
    return RegressionInputs(y.address, tuple(column.line.address for column in x))
