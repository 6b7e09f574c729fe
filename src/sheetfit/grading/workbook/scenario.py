"""A submission on changed data, with its earlier mistakes put right one after another."""

from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Address
from sheetfit.grading.workbook.fits import EmbeddedRegression, FitFigures, read_line
from sheetfit.grading.workbook.formulas import Filled
from sheetfit.grading.workbook.indexed import Chain, Edits, IndexedWorkbook
from sheetfit.grading.workbook.shared_results import SharedResults, model_identity
from sheetfit.grading.workbook.tolerance import comparable
from sheetfit.grading.workbook.what_if import Entry, WhatIf
from sheetfit.values import BLANK, Boxed, Floats, Ints, is_error, is_number, is_text

Trials = Sequence[Sequence[Entry]]


class Scenario:
    """A submission calculated on each trial's data, with right values put in for wrong ones."""

    def __init__(self, book: IndexedWorkbook, trials: Trials, shared: SharedResults) -> None:
        self.book, self.trials = book, trials
        self.edits: Edits = {}
        self._constants = book.constants
        self.is_substituted = np.zeros(book.cells.count + 1, bool)
        self._substitutions: list[tuple[Address, Boxed]] = []
        self._dropped: set[Filled] = set()
        self._shared, self._model = shared, model_identity(book)
        self._what_ifs = {0: book.what_if}  # by trial; each is made when it is first needed
        self._up_to_date = {0}  # the trials whose workbooks have all substitutions
        self._observed = self._all_trials()
        self._is_stale = False

    @property
    def values(self) -> Boxed:
        """The value of every cell, with a row for each trial."""
        if self._is_stale:
            self._observed, self._is_stale = self._all_trials(), False
        return self._observed

    def summary(self, fit: EmbeddedRegression) -> FitFigures | None:
        return fit.summary(self._workbook(0))

    def table(self, fit: EmbeddedRegression) -> Floats:
        return fit.table(self._workbook(0))

    def read(self, address: Address) -> Boxed:
        """The values of a range on the unchanged data."""
        return read_line(self._workbook(0), address)

    def chain(self, indexes: Ints) -> Chain:
        """The precedents of the cells, with the edits and substitutions so far."""
        chain = self.book.chain(indexes, self.edits, self.is_substituted)
        return chain._replace(
            formulas=[self.edits.get(filled, filled) for filled in chain.formulas]
        )

    def normalise(self, edits: Edits) -> None:
        """From now on, calculate with the normalised formulas, and in full precision."""
        self.edits, self._constants = edits, self.book.unrounded_constants
        self._rebuild()

    def substitute(self, indexes: Ints, right: Boxed) -> None:
        """Give these cells the right values from now on."""
        book = self.book
        owners = (book.formulas[place] for place in set(book.owners[indexes].tolist()) - {-1})
        if arrays := {filled for filled in owners if filled.is_array} - self._dropped:
            # No part of an array can be written alone, so the rest of it stays as it is now.
            for array in arrays:
                self.supply(array.address, self._observed[:, book.cells.line(array.address)])
            self._dropped |= arrays
            self._rebuild()
        for address, part in book.cells.parts(indexes):
            self.supply(address, right[:, part])
        self.is_substituted[indexes[indexes >= 0]] = True

    def supply(self, address: Address, values: Boxed) -> None:
        """Give an address these values from now on. They have a row for each trial."""
        self._substitutions.append((address, _writable(values)))
        self._up_to_date, self._is_stale = set(), True

    def variant(self, indexes: Ints, edits: Edits, trials: Trials | None = None) -> Iterator[Boxed]:
        """The cells' values with other formulas or data, one trial at a time."""
        book = self.book
        needed, fits = book.needed_for(indexes, self.edits, self.is_substituted)
        formulas = [edits.get(filled, filled) for filled in self._current_formulas(needed)]
        for trial, data in enumerate(trials or self.trials):
            what_if = WhatIf(self._constants, formulas, fits, data)
            what_if.enter(overruling=self._substitutions_in(trial))
            values = np.full(len(indexes), BLANK)
            for address, part in book.cells.parts(indexes):
                values[part] = what_if.read(address)
            yield comparable(values, book.texts)

    def supposing(self, indexes: Ints, values: Boxed) -> Boxed:
        """Every cell in every trial, if these cells had those values."""
        book, snapshots = self.book, []
        for trial, data in enumerate(self.trials):
            supposed = [
                (where, _writable(values[trial, part])) for where, part in book.cells.parts(indexes)
            ]
            what_if = self._what_if(data, without=book.formula_at(indexes[0]))
            what_if.enter(overruling=self._substitutions_in(trial) + supposed)
            snapshots.append(self._observe(what_if.workbook))
        return np.array(snapshots)

    def _current_formulas(self, formulas: list[Filled]) -> list[Filled]:
        return [self.edits.get(f, f) for f in formulas if f not in self._dropped]

    def _what_if(self, data: Sequence[Entry], without: Filled | None = None) -> WhatIf:
        book = self.book
        formulas = self._current_formulas(
            [filled for filled in book.formulas if filled is not without]
        )
        return WhatIf(self._constants, formulas, book.fits_for(self.edits), data)

    def _rebuild(self) -> None:
        self._what_ifs, self._up_to_date, self._is_stale = {}, set(), True

    def _all_trials(self) -> Boxed:
        """Every cell in every trial, from a classmate's equal workbook if there has been one."""
        trials = range(len(self.trials))

        def calculate() -> Boxed:
            return np.array([self._snapshot(trial) for trial in trials])

        if self._model is None:
            return calculate()
        start = np.array([self.book.values for _ in trials])
        return self._shared.values((self._model, self._changes()), start, calculate)

    def _changes(self) -> Hashable:
        """All that sets the trials apart from the workbook as it was handed in."""
        entries = [*(entry for data in self.trials for entry in data), *self._substitutions]
        texts = self.book.texts
        return (
            tuple((address, values.tobytes()) for address, values in entries),
            tuple(word for _, v in entries for word in texts.unbox_all(v[is_text(v)])),
            tuple((filled.address, edit.formula.text) for filled, edit in self.edits.items()),
            frozenset(filled.address for filled in self._dropped),
        )

    def _substitutions_in(self, trial: int) -> list[Entry]:
        return [(address, values[trial]) for address, values in self._substitutions]

    def _snapshot(self, trial: int) -> Boxed:
        workbook = self._workbook(trial)
        if workbook is self.book.what_if.workbook and not self._substitutions:
            return self.book.values
        return self._observe(workbook)

    def _workbook(self, trial: int) -> Workbook:
        """The trial's workbook, with the edits and substitutions so far."""
        if trial not in self._what_ifs:
            self._what_ifs[trial] = self._what_if(self.trials[trial])
        if trial not in self._up_to_date:
            self._what_ifs[trial].enter(overruling=self._substitutions_in(trial))
            self._up_to_date.add(trial)
        return self._what_ifs[trial].workbook

    def _observe(self, workbook: Workbook) -> Boxed:
        workbook.calculate()
        return comparable(self.book.cells.snapshot(workbook), self.book.texts)


def _writable(values: Boxed) -> Boxed:
    """The values with text as blanks, since `comparable` has kept only its hash."""
    return np.where(is_number(values) | is_error(values), values, BLANK)
