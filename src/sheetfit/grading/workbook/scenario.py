"""A submission on changed data, with its earlier mistakes put right one after another."""

from collections.abc import Iterator, Sequence

import numpy as np

from sheetfit.formula.address import Address
from sheetfit.grading.workbook.comparable import comparable
from sheetfit.grading.workbook.fits import EmbeddedRegression, RegressionSignature
from sheetfit.grading.workbook.formulas import Filled
from sheetfit.grading.workbook.indexed import Chain, Edits, IndexedWorkbook
from sheetfit.grading.workbook.what_if import Entry, Replica
from sheetfit.values import BLANK, Boxed, Ints, is_error, is_number

Trials = Sequence[Sequence[Entry]]


class Working:
    def __init__(self, paper: IndexedWorkbook, trials: Trials) -> None:
        self.paper, self.trials = paper, trials
        self.edits: Edits = {}
        self.is_mended = np.zeros(paper.cells.count + 1, bool)
        self._mends: list[tuple[Address, Boxed]] = []
        self._dropped: set[Filled] = set()
        self._replicas = [paper.replica, *map(self._replica, trials[1:])]
        self._observed = np.array([paper.values, *map(self._snapshot, range(1, len(trials)))])
        self._is_stale = False

    @property
    def values(self) -> Boxed:
        """Every cell, in every trial."""
        self._catch_up()
        return self._observed

    def signature(self, fit: EmbeddedRegression) -> RegressionSignature | None:
        self._catch_up()
        return fit.signature(self._replicas[0].workbook)

    def chain(self, indexes: Ints) -> Chain:
        """With the formulas as they now stand."""
        chain = self.paper.chain(indexes, self.edits, self.is_mended)
        return chain._replace(
            formulas=[self.edits.get(filled, filled) for filled in chain.formulas]
        )

    def edit(self, edits: Edits) -> None:
        self.edits = edits
        self._rebuild()

    def mend(self, indexes: Ints, right: Boxed) -> None:
        """From now on these cells have the right values."""
        paper = self.paper
        owners = (paper.formulas[place] for place in set(paper.owners[indexes].tolist()) - {-1})
        if arrays := {filled for filled in owners if filled.is_array} - self._dropped:
            # No part of an array can be written alone, so the rest of it stays as it is now.
            for array in arrays:
                self.supply(array.address, self._observed[:, paper.cells.line(array.address)])
            self._dropped |= arrays
            self._rebuild()
        for address, part in paper.cells.parts(indexes):
            self.supply(address, right[:, part])
        self.is_mended[indexes[indexes >= 0]] = True

    def supply(self, address: Address, values: Boxed) -> None:
        self._mends.append((address, _writable(values)))
        self._is_stale = True

    def variant(self, indexes: Ints, edits: Edits, trials: Trials | None = None) -> Iterator[Boxed]:
        """The cells' values with other formulas or data, one trial at a time."""
        paper = self.paper
        needed, fits = paper.needed_for(indexes, self.edits, self.is_mended)
        formulas = [edits.get(filled, filled) for filled in self._standing(needed)]
        for trial, data in enumerate(trials or self.trials):
            replica = Replica(paper.constants, formulas, fits, data)
            replica.enter(overruling=self._mends_in(trial))
            values = np.full(len(indexes), BLANK)
            for address, part in paper.cells.parts(indexes):
                values[part] = replica.read(address)
            yield comparable(values, paper.texts)

    def supposing(self, indexes: Ints, values: Boxed) -> Boxed:
        """Every cell in every trial, if these cells had those values."""
        paper, snapshots = self.paper, []
        for trial, data in enumerate(self.trials):
            supposed = [
                (where, _writable(values[trial, at])) for where, at in paper.cells.parts(indexes)
            ]
            replica = self._replica(data, without=paper.formula_at(indexes[0]))
            replica.enter(overruling=self._mends_in(trial) + supposed)
            snapshots.append(self._observe(replica))
        return np.array(snapshots)

    def _standing(self, formulas: list[Filled]) -> list[Filled]:
        return [self.edits.get(f, f) for f in formulas if f not in self._dropped]

    def _replica(self, data: Sequence[Entry], without: Filled | None = None) -> Replica:
        paper = self.paper
        formulas = self._standing([filled for filled in paper.formulas if filled is not without])
        return Replica(paper.constants, formulas, paper.fits_for(self.edits), data)

    def _rebuild(self) -> None:
        self._replicas, self._is_stale = list(map(self._replica, self.trials)), True

    def _catch_up(self) -> None:
        if self._is_stale:
            self._observed = np.array(list(map(self._snapshot, range(len(self.trials)))))
            self._is_stale = False

    def _mends_in(self, trial: int) -> list[Entry]:
        return [(address, values[trial]) for address, values in self._mends]

    def _snapshot(self, trial: int) -> Boxed:
        self._replicas[trial].enter(overruling=self._mends_in(trial))
        return self._observe(self._replicas[trial])

    def _observe(self, replica: Replica) -> Boxed:
        replica.workbook.calculate()
        return comparable(self.paper.cells.snapshot(replica.workbook), self.paper.texts)


def _writable(values: Boxed) -> Boxed:
    """Text is known only by a code for its wording, which no workbook can hold."""
    return np.where(is_number(values) | is_error(values), values, BLANK)
