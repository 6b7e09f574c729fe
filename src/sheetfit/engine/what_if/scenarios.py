"""Scenarios: the outputs of a model for many sets of inputs, prepared once and called often."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Protocol, Self

import numpy as np

from sheetfit.engine.model.contents import Contents
from sheetfit.engine.model.formulas import Mode
from sheetfit.engine.model.grid import Grid
from sheetfit.engine.model.sheet import Run, Sheet
from sheetfit.engine.recalc.dependants import Reach, SheetArea
from sheetfit.engine.what_if.batches import BatchCalculator, NeedsEditing
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address, Area
from sheetfit.values import PENDING, TRUE, Boxed, Floats, Ints, bits, is_blank

_MANY_TASKS = 100  # with more steps than this, one scenario alone is quicker by editing


class Editable(Protocol):
    """A fork of a `Workbook`, as scenarios use it."""

    sheets: list[Sheet]

    def fork(self) -> Self: ...
    def write_flat(self, areas: Iterable[SheetArea], values: Boxed) -> None: ...
    def read(self, sheet: Sheet, area: Area) -> Boxed: ...
    def redraw(self) -> None: ...
    def dynamic_reads(self) -> list[SheetArea]: ...


class Scenarios:
    """A model as a function from its inputs to its outputs. `Workbook.scenarios` makes it.

    It works on a fork, so it neither changes the workbook nor sees later edits. Cells are counted
    area by area, and row by row in each. Values are boxed, and NO_RESULT stands for an output
    that cannot be calculated. What a batch cannot do is done by editing, one scenario at a time.
    """

    def __init__(
        self,
        fork: Editable,
        inputs: Sequence[SheetArea],
        outputs: Sequence[SheetArea],
        reach: Reach,
        draw_round: int,
        redraws: bool = False,
    ) -> None:
        """`reach` has the inputs' dependants.

        RAND gives the numbers of `draw_round`; with `redraws`, each scenario has its own.
        """
        assert isinstance(fork, Contents)
        self._fork, self._inputs, self._outputs, self._redraws = fork, inputs, outputs, redraws
        self.input_count = sum(area.size for _, area in inputs)
        self.output_count = sum(area.size for _, area in outputs)
        sheets = fork.sheets
        reach.mark(lambda sheet: sheets[sheet.index].values, PENDING)
        spilling = (run for run in reach.arrays if run.formula.mode is Mode.DYNAMIC)
        spills = [sheets[run.sheet.index].runs[run.id] for run in spilling]
        inputs, outputs = _on(sheets, inputs), _on(sheets, outputs)
        self._only_edits = fork.settings.display_rounding is not None
        for sheet, area in inputs:
            self._only_edits |= any(run.block for run in sheet.runs_in(area))
            sheet.values.write(area, PENDING)
        self._dynamic_reads: dict[Sheet, Area] = {}
        self._batches = BatchCalculator(fork, inputs, outputs, spills, self._add_dynamic_read)
        self._batches.context.round = draw_round
        self.has_edited = False

    @property
    def is_volatile(self) -> bool:
        """True if the results so far may be random or tell the time."""
        return bool(self._batches.evaluator.volatile) or (self.has_edited and self._redraws)

    def __call__(self, inputs: Boxed) -> Boxed:
        """The outputs, shaped (scenarios, output cells), for (scenarios, input cells)."""
        if len(inputs) == 1 and self._batches.task_count > _MANY_TASKS and not self._redraws:
            return self._by_editing(inputs[0])[None]
        return self._in_batches(inputs)

    def _in_batches(self, inputs: Boxed) -> Boxed:
        results, start = np.empty((len(inputs), self.output_count)), 0
        while start < len(inputs):
            batch = slice(start, start + self._batches.batch_size)
            self._batches.context.first_draw = start if self._redraws else None
            results[batch], start = self._calculate(inputs[batch]), batch.stop
        return results

    def vary_each(self, base: Floats, changed: Floats) -> tuple[Ints, Ints, Boxed]:
        """Give each input in turn its `changed` value, while the others stay at `base`.

        Returns only the results that differ from those at `base`, as three arrays: which output,
        which input, and the result. So memory grows with the nonzeros of the model's Jacobian.
        """
        at_base = bits(self._in_batches(base[None]))
        found = [(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))]
        for chosen in self._input_batches():
            inputs = np.tile(base, (len(chosen), 1))
            inputs[np.arange(len(chosen)), chosen] = changed[chosen]
            results = self._in_batches(inputs)
            scenarios, outputs = np.nonzero(bits(results) != at_base)
            found.append((outputs, chosen[scenarios], results[scenarios, outputs]))
        outputs, varied, results = map(np.concatenate, zip(*found))
        return outputs, varied, results

    def dynamic_reads(self) -> list[SheetArea]:
        """What the scenarios have read without naming it, as through OFFSET, on forks' sheets."""
        edited = self._edited.dynamic_reads() if self.has_edited else []
        return [*self._dynamic_reads.items(), *edited]

    def _input_batches(self) -> Iterator[Ints]:
        size = self._batches.batch_size
        for start in range(0, self.input_count, size):
            yield np.arange(start, min(start + size, self.input_count))

    def _calculate(self, inputs: Boxed) -> Boxed:
        if not self._only_edits:
            with suppress(NeedsEditing):
                return self._batches.calculate(inputs)
        return np.array([self._by_editing(values) for values in inputs])

    def _by_editing(self, values: Boxed) -> Boxed:
        workbook, self.has_edited = self._edited, True
        workbook.write_flat(_on(workbook.sheets, self._inputs), values)
        if self._redraws:
            workbook.redraw()
        outputs = _on(workbook.sheets, self._outputs)
        return np.concatenate([[], *(workbook.read(*output).ravel() for output in outputs)])

    @cached_property
    def _edited(self) -> Editable:
        return self._fork.fork()

    def _add_dynamic_read(self, run: Run, sheet: Sheet, area: Area) -> None:
        self._dynamic_reads[sheet] = self._dynamic_reads.get(sheet, area).span(area)


def check_inputs(inputs: Iterable[SheetArea]) -> None:
    """Raise if a cell is among the inputs twice."""
    written: dict[Sheet, Grid] = defaultdict(Grid)
    for sheet, area in inputs:
        if not is_blank(written[sheet].read(area)).all():
            raise SheetfitError("what_if.input_twice", address=Address(sheet.name, area))
        written[sheet].write(area, TRUE)


def _on(sheets: list[Sheet], areas: Iterable[SheetArea]) -> list[SheetArea]:
    """The same areas on a fork's sheets."""
    return [(sheets[sheet.index], area) for sheet, area in areas]
