"""The key worked out on one student's data."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple, cast

import numpy as np

from sheetfit.formula.address import Address
from sheetfit.grading.answer_key.items import Item
from sheetfit.grading.answer_key.key import Key, Thing
from sheetfit.grading.answer_key.perturbation import TRIALS
from sheetfit.grading.answer_key.resizing import KeyResizing
from sheetfit.grading.workbook.cells import CellIndex
from sheetfit.grading.workbook.fits import EmbeddedRegression, FitFigures, read_line, summarise_fit
from sheetfit.grading.workbook.formulas import Filled
from sheetfit.grading.workbook.indexed import Edits
from sheetfit.grading.workbook.tolerance import comparable
from sheetfit.grading.workbook.what_if import Entry, WhatIf
from sheetfit.values import Boxed, Floats, Ints, Value, is_number


class Data(NamedTuple):
    """A student's values for the key's inputs. Numbers have a row for each trial."""

    series: Sequence[Floats]
    categories: Sequence[Sequence[Value]]
    given: Mapping[int, Floats]  # only those that differ from the key's

    @property
    def identity(self) -> Hashable:
        given = tuple((index, values.tobytes()) for index, values in self.given.items())
        return tuple(v.tobytes() for v in self.series), tuple(map(tuple, self.categories)), given


class KeyModel:
    """The key's formulas, or some of them, ready for data of certain lengths."""

    def __init__(
        self,
        key: Key,
        data: Data,
        formulas: list[Filled],
        fits: Sequence[EmbeddedRegression],
        is_normalised: bool,
    ) -> None:
        self._key = key
        lines = key.inputs.series + [line for _, line in key.inputs.categories]
        sizes = [values.shape[1] for values in data.series] + list(map(len, data.categories))
        growths = {line.address: size - len(line.indexes) for line, size in zip(lines, sizes)}
        self.resizing = resizing = KeyResizing({a: g for a, g in growths.items() if g}, formulas)
        moved = [resizing.formula(filled, counts=is_normalised) for filled in formulas]
        constants = key.book.unrounded_constants if is_normalised else key.book.constants
        moved_fits = list(map(resizing.fit, fits))
        self.what_if = WhatIf(constants, moved, moved_fits, more_sheets=resizing.sheets)
        self._lines = [resizing.address(line.address) for line in lines]
        self._indexes: dict[Address, Ints] = {}
        self._given: set[int] = set()
        self._entered: tuple[Data | None, int] = (None, 0)

    def observe(self, data: Data, trial: int) -> Boxed:
        """The value of every cell, on one trial's data."""
        workbook = self.what_if.workbook
        self.enter(data, trial)
        workbook.calculate()
        return comparable(self._cells.snapshot(workbook), workbook.texts)

    def enter(self, data: Data, trial: int) -> None:
        """Put one trial's data into the model, unless they are there already."""
        if self._entered[0] is data and self._entered[1] == trial:
            return
        book = self._key.book
        lines = [values[trial] for values in data.series]
        lines += [book.texts.box_all(words) for words in data.categories]
        entries: list[Entry] = list(zip(self._lines, lines))
        self._given |= data.given.keys()
        for index in self._given:
            value = data.given[index][trial] if index in data.given else book.raw[index]
            entries.append((book.cells.bounds([index]), np.array([value])))
        self.what_if.enter(entries)
        self._entered = (data, trial)

    def indexes(self, address: Address) -> Ints:
        """The positions of a key address's cells among the values that `observe` gives."""
        if address not in self._indexes:
            self._indexes[address] = self._cells.line(self.resizing.address(address))
        return self._indexes[address]

    @cached_property
    def _cells(self) -> CellIndex:
        return CellIndex(self.what_if.workbook)


class _KeyVersion(NamedTuple):
    """One fair way to calculate the key."""

    is_normalised: bool
    has_student_numbers: bool  # in place of the key's given numbers


class Case:
    """The right answers for one set of data, which all students with those data share."""

    def __init__(self, key: Key, data: Data) -> None:
        self.key, self.data = key, data
        self._cache: dict[Hashable, object] = {}
        self._sizes = tuple(values.shape[1] for values in data.series)
        self.is_resized = self._sizes != tuple(len(line.indexes) for line in key.inputs.series)
        forms = [False]  # whether it is normalised; the likeliest comes first
        if self.is_resized:
            forms = [True, False]
        elif key.normalised or key.book.has_display_precision:
            forms = [False, True]
        numbers = [True, False] if data.given else [True]
        self._versions = [_KeyVersion(form, own) for own in numbers for form in forms]

    def cached(self, name: Hashable, make: Callable[[], Thing]) -> Thing:
        """The value under a name, which is made once for these data."""
        if name not in self._cache:
            self._cache[name] = make()
        return cast(Thing, self._cache[name])

    def versions(self, item: Item) -> Iterator[Boxed]:
        """The item's right values by each version of the key, the likeliest first."""
        return (self._values(item.address, version) for version in self._versions)

    def rights(self, item: Item) -> Iterator[Boxed]:
        """Those values, and then any others that the rubric accepts."""
        others = (self._by_alternative(item, edit) for edit in self.key.formulas_for(item))
        for values in chain(self.versions(item), others):
            yield values
            if self.key.rules[item].either_sign:
                yield np.where(is_number(values), -values, values)

    def right(self, item: Item) -> Boxed:
        return self.at(item.address)

    def at(self, address: Address) -> Boxed:
        return self._values(address, self._versions[0])

    def table(self, fit: EmbeddedRegression, trial: int = 0) -> Floats:
        """The data that a regression of the key should have here. Its inputs must be known."""

        def make() -> Floats:
            model = self._model(self._versions[0].is_normalised)
            model.enter(self.data, trial)
            return model.resizing.fit(fit).table(model.what_if.workbook)

        return self.cached((fit, trial), make)

    def read(self, address: Address) -> Boxed:
        """The values of a range that a chart or a tool reads, on the unchanged data."""

        def make() -> Boxed:
            model = self._model(self._versions[0].is_normalised)
            model.enter(self.data, 0)
            return read_line(model.what_if.workbook, model.resizing.range(address)).copy()

        return self.cached(address, make)

    def summary(self, fit: EmbeddedRegression) -> FitFigures | None:
        if fit.inputs:
            return summarise_fit(self.table(fit), fit.const)
        return fit.summary(self.key.book.constants)

    def variant(self, item: Item, edits: Edits, data: Data) -> Iterator[Boxed]:
        """The item's values with other formulas or data, one trial at a time."""
        key = self.key

        def make() -> KeyModel:
            formulas, fits = key.book.needed_for(item.indexes, {**key.normalised, **edits})
            chosen = [
                edits.get(filled) or key.normalised.get(filled, filled) for filled in formulas
            ]
            return KeyModel(key, data, chosen, fits, is_normalised=True)

        sizes = tuple(values.shape[1] for values in data.series)
        changes = tuple((filled, edit.formula.text) for filled, edit in edits.items())
        model = key.cached((item, sizes, changes), make)
        for trial in range(TRIALS):
            yield model.observe(data, trial)[model.indexes(item.address)]

    def _by_alternative(self, item: Item, edits: Edits) -> Boxed:
        name = (item, *edits.values())
        return self.cached(name, lambda: np.array([*self.variant(item, edits, self.data)]))

    def _values(self, address: Address, version: _KeyVersion) -> Boxed:
        """The values of a key address in each trial, by one version of the key."""

        def make() -> Boxed:
            model, cells = self.cached(version, lambda: self._calculate(version))
            return cells[:, model.indexes(address)]

        return self.cached((address, version), make)

    def _calculate(self, version: _KeyVersion) -> tuple[KeyModel, Boxed]:
        """The version's model and all its cells. The model is left with the unchanged data."""
        model = self._model(version.is_normalised)
        data = self.data if version.has_student_numbers else self.data._replace(given={})
        trials = [model.observe(data, trial) for trial in reversed(range(TRIALS))]
        return model, np.array(trials[::-1])

    def _model(self, normalised: bool) -> KeyModel:
        """The model of all the key's formulas for data of these lengths."""
        key, book = self.key, self.key.book

        def make() -> KeyModel:
            edits = key.normalised if normalised else {}
            formulas = [edits.get(filled, filled) for filled in book.formulas]
            return KeyModel(key, self.data, formulas, book.fits_for(edits), normalised)

        return key.cached((self._sizes, normalised), make)


def case_for(key: Key, data: Data) -> Case:
    """The case for these data, from the key's cache if another student had them."""
    return key.cached(data.identity, lambda: Case(key, data))
