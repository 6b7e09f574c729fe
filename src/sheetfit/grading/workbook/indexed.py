"""A workbook, calculated afresh and indexed for marking."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address, Area
from sheetfit.grading.workbook import trees
from sheetfit.grading.workbook.cells import NOWHERE, CellIndex
from sheetfit.grading.workbook.fits import EQUATIONS, EmbeddedRegression, fits_in
from sheetfit.grading.workbook.formulas import Filled, formulas_in
from sheetfit.grading.workbook.labels import Labels
from sheetfit.grading.workbook.tolerance import comparable
from sheetfit.grading.workbook.tools import ToolOutput, tools_in
from sheetfit.grading.workbook.what_if import WhatIf
from sheetfit.limits import SOLVER_VARIABLES
from sheetfit.solver.model import SolverModel, load_model, sheets_with_models
from sheetfit.values import Ints, Mask, is_blank, is_number
from sheetfit.xlsx.charts.reading import charts_in, extended_charts_in
from sheetfit.xlsx.document import Document

Edits = Mapping[Filled, Filled]  # formulas, and what stands in for them
_DYNAMIC_REFERENCES = frozenset(("OFFSET", "INDIRECT"))
_RANDOM = frozenset(("RAND", "RANDBETWEEN", "RANDARRAY"))


class Chain(NamedTuple):
    """The precedents of some cells: all formulas and cells that they are calculated from."""

    formulas: list[Filled]  # their own first
    reads: Mask


class IndexedWorkbook:
    """A key or a submission. Its arrays and masks have one element for each of `cells`."""

    def __init__(self, document: Document, is_key: bool = False) -> None:
        self._is_key = is_key
        self.document, self.texts = document, document.workbook.texts
        self.constants = document.workbook.fork(constants_only=True)
        self.constants.add_sheet(EQUATIONS, is_listed=False)
        self.has_display_precision = document.workbook.settings.display_rounding is not None
        formulas = formulas_in(document.workbook)
        self.random = [f for f in formulas if "RAND" in f.formula.text.upper() and _is_random(f)]
        self.formulas = [filled for filled in formulas if filled not in self.random]
        _freeze(self.random, document.workbook, self.constants)
        self.what_if = WhatIf(self.constants, self.formulas)
        self.what_if.workbook.calculate()
        self.problems = self.what_if.workbook.problems()
        self._copy_results_to_document()
        self.charts = charts_in(document) + extended_charts_in(document)
        self.fits = fits_in(document, self.charts)
        self._fit_trendlines()
        self.what_if.fits = self.fits_for({})

        self.cells = CellIndex(self.what_if.workbook)
        self.raw = self.cells.snapshot(self.what_if.workbook)
        self.values = comparable(self.raw, self.texts)

        self.owners = np.full(self.cells.count + 1, -1)  # each cell's place in `formulas`
        for place, filled in enumerate(self.formulas):
            spill = self.what_if.runs[filled].block
            filled.address = Address(filled.address.sheet, spill or filled.address.area)
            for part in self.cells.slices(filled.address):
                self.owners[part] = place
        blocks = [fit for fit in self.fits if fit.block]
        self.in_block = self.mask(a for fit in blocks for a in fit.results) & (self.owners < 0)
        self.in_equation = self.mask(fit.outputs for fit in self.fits if fit.trendline)
        self.is_calculated = (self.owners >= 0) | self.in_block | self.in_equation
        self.is_typed = is_number(self.values) & ~self.is_calculated
        self.is_answerable = self.is_calculated | self.is_typed
        self.is_blank = is_blank(self.values)

    @cached_property
    def unrounded_constants(self) -> Workbook:
        """The constants, set to calculate in full even if the file has "precision as displayed"."""
        fork = self.constants.fork()
        fork.settings = fork.settings._replace(display_rounding=None)
        return fork

    @cached_property
    def labels(self) -> Labels:
        printed = self.mask(address for fit in self.fits for address in fit.words)
        return Labels(self.cells, self.raw, self.texts, printed | self.is_answerable)

    @cached_property
    def tools(self) -> list[ToolOutput]:
        """The output of the ToolPak's other tools. Only the key's has its inputs."""
        if not self._is_key and not (self.is_typed & ~self.is_read).any():
            return []  # all typed numbers are data
        return tools_in(self.document, with_inputs=self._is_key)

    @cached_property
    def solver_models(self) -> list[SolverModel]:
        """The saved Solver models, but for those whose cells are gone."""
        workbook, models = self.document.workbook, []
        for sheet in sheets_with_models(workbook):
            with suppress(SheetfitError):
                models.append(load_model(workbook, sheet))
        return [m for m in models if sum(a.area.size for a in m.variables) <= SOLVER_VARIABLES]

    def variables_of(self, model: SolverModel) -> Ints:
        """A model's variable cells, row by row as Solver takes them."""
        return np.concatenate([self.cells.grid(cells).ravel() for cells in model.variables])

    @cached_property
    def in_tool(self) -> Mask:
        return self.mask(address for tool in self.tools for address in tool.areas)

    @cached_property
    def reaches(self) -> list[Address]:
        """The ranges that any formula or regression refers to, or any tool of the key."""
        named = [address for filled in self.formulas for address in filled.reaches]
        if self._is_key:
            named += [line for tool in self.tools for columns in tool.inputs for line in columns]
        return list(dict.fromkeys(named + [line for fit in self.fits for line in fit.inputs]))

    @cached_property
    def is_read(self) -> Mask:
        return self.mask(self.reaches)

    @cached_property
    def has_dynamic_references(self) -> bool:
        """Whether any formula reads cells that it does not name."""
        return any(
            _DYNAMIC_REFERENCES.intersection(trees.functions(filled.tree))
            for filled in self.formulas
        )

    def fits_for(self, edits: Edits) -> list[EmbeddedRegression]:
        """The regressions to refit: the blocks, and the trendlines too if an edit refers to one."""
        is_copied = any(a.sheet == EQUATIONS for edit in edits.values() for a in edit.reaches)
        return [fit for fit in self.fits if fit.block or is_copied]

    @property
    def sheet_names(self) -> list[str]:
        return [name for name in self.cells.sheet_names if name != EQUATIONS]

    def mask(self, addresses: Iterable[Address]) -> Mask:
        chosen = np.zeros(self.cells.count + 1, bool)
        for address in addresses:
            for part in self.cells.slices(address):
                chosen[part] = True
        return chosen

    def outputs_of(self, fits: Iterable[EmbeddedRegression]) -> Mask:
        """The cells with the statistics and coefficients of these regressions."""
        return self.mask(fit.outputs for fit in fits) & (self.in_block | self.in_equation)

    def formula_at(self, index: int) -> Filled | None:
        return self.formulas[self.owners[index]] if self.owners[index] >= 0 else None

    def chain(
        self, indexes: Ints | Sequence[int], edits: Edits | None = None, ends: Mask | None = None
    ) -> Chain:
        """The precedents of the cells, followed back but not past the cells that `ends` marks."""
        reads = np.zeros(self.cells.count + 1, bool)
        queue = [place for place in dict.fromkeys(self.owners[indexes].tolist()) if place >= 0]
        seen = {-1, *queue}
        for place in queue:
            filled = self.formulas[place]
            for address in (edits or {}).get(filled, filled).reaches:
                for part in self.cells.slices(address):
                    reads[part] = True
                    owners = self.owners[part] if ends is None else self.owners[part][~ends[part]]
                    fresh = set(owners.tolist()) - seen
                    seen |= fresh
                    queue += sorted(fresh)
        reads[NOWHERE] = False
        return Chain([self.formulas[place] for place in queue], reads)

    def needed_for(
        self, indexes: Ints, edits: Edits, ends: Mask | None = None
    ) -> tuple[list[Filled], list[EmbeddedRegression]]:
        """The formulas and regressions that it takes to calculate these cells."""
        chain = self.chain(indexes, edits, ends)
        if self.has_dynamic_references or (chain.reads & (self.in_block | self.in_equation)).any():
            return self.formulas, self.fits_for(edits)
        return chain.formulas, []

    def _copy_results_to_document(self) -> None:
        """Spare the document from calculating again, if it would get exactly our results."""
        if self.problems or self.random or self.has_display_precision:
            return
        pairs = list(zip(self.document.workbook.sheets, self.what_if.workbook.sheets))
        if all(_array_areas(sheet) == _array_areas(twin) for sheet, twin in pairs):
            for sheet, twin in pairs:
                sheet.values.restore(twin.values)

    def _fit_trendlines(self) -> None:
        """Write each trendline's equation to the scratch sheet."""
        workbook = self.what_if.workbook
        for fit in self.fits:
            if fit.trendline and fit.inputs:
                for address, values in fit.refitted(fit.table(workbook)):
                    workbook.sheet(EQUATIONS).values.write(address.area, values[:, None])


def _array_areas(sheet: Sheet) -> list[Area]:
    return sorted(run.block for run in sheet.runs if run.block)


def _is_random(filled: Filled) -> bool:
    return not _RANDOM.isdisjoint(trees.functions(filled.tree))


def _freeze(random: Iterable[Filled], original: Workbook, constants: Workbook) -> None:
    """Turn random formulas into constants: their saved results, or else new numbers."""
    for filled in random:
        name, area = filled.address
        values = original.sheet(name).saved.read(area)
        if not is_number(values).all():
            values = original.read(original.sheet(name), area)
        constants.sheet(name).values.write(area, values)
