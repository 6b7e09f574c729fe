"""An exercise: one table of data, the labels that belong to it, and their cells."""

import re
from collections.abc import Mapping, Sequence
from functools import cache, cached_property, partial
from typing import NamedTuple

import numpy as np

from sheetfit.completion.cells import CellMap
from sheetfit.completion.conventions import LabelConventions
from sheetfit.completion.tables import WorkedTable
from sheetfit.data.vectors import Vector
from sheetfit.formula.address import Area
from sheetfit.formula.tree import Node
from sheetfit.quantities.reading import read_label
from sheetfit.quantities.vocabulary import UNKNOWN, phrase_key, tokens

Place = tuple[int, int]
REACH = 4  # columns that a long label may run over
NEARBY = 8  # rows within which labels are one list
# What the label of a value to predict at may hold beside its predictor: "New x₀ =".
AROUND_AN_INPUT = frozenset(("new", "at", "(", ")", ":", "=", "0", "*", "fitted"))


class Slot(NamedTuple):
    """The cells that a label speaks of, empty or not."""

    area: Area
    label: str
    readings: Sequence[Node]
    line: Vector | None = None  # the same cells, if they are a working column
    is_clear: bool = True  # else a finished sheet could look like this too
    doubt: str = ""  # the message that says why it is left, if its surroundings admit two readings


class SheetExercise:
    """A table and the labels that are nearest to it. `view` is their sheet, and is upright.

    `equations` are those of the whole sheet, which count if the labels have none.
    """

    def __init__(
        self,
        view: CellMap,
        table: WorkedTable,
        labels: Mapping[Place, str],
        equations: Sequence[str],
    ) -> None:
        self.view, self.table, self.labels = view, table, labels
        self.is_alone = True  # on its sheet
        self.names = table.names()
        for label in labels.values():  # "h = a + bx" gives the fitted values a name
            match = re.fullmatch(r"(\w+)\s*=.*\+.*", label)
            if match and tokens(match[1], self.names) == [UNKNOWN]:
                self.names[phrase_key(match[1])] = "fitted"
        # Each label is looked at many times, and a column of words repeats a few.
        self.words = cache(partial(tokens, names=self.names))
        self.read = cache(partial(read_label, names=self.names))
        texts = list(labels.values())
        for (row, column), label in labels.items():  # "Slope | b" and "y = | ax + b"
            beside = labels.get((row, column + 1), "")
            if beside and (beside.endswith("=") or label.endswith(("=", ":"))):
                texts.append(f"{label.rstrip('=:')} = {beside}")
        if not any("+" in text and "=" in text for text in texts):
            texts += equations
        self.conventions = LabelConventions(texts, self.read, max(len(table.x), 1))

    @property
    def is_at_home(self) -> bool:
        """True if the data are on the same sheet as the labels."""
        return self.table.view.sheet is self.view.sheet

    @cached_property
    def last(self) -> int:
        """The last row that has a y. The x values may run on, for forecasts."""
        table = self.table
        if table.y is None:
            return table.last
        has_y = table.view.is_number[table.first : table.last + 1, table.y]
        return table.last - int(np.argmax(has_y[::-1]))

    @cached_property
    def data(self) -> dict[str, Vector]:
        table = self.table
        lines = {name: table.vector(column) for name, column in table.variables().items()}
        return {name: line._replace(last=self.last) for name, line in lines.items()}

    @property
    def predictors(self) -> list[str]:
        return [name for name in self.data if name.startswith("x")]

    @cached_property
    def has_ranks(self) -> bool:
        """True if the sheet's name or a header speaks of ranks, as for Spearman's correlation."""
        top = self.table.header_row
        headers = [text for (row, _), text in self.labels.items() if row == top]
        return any("rank" in tokens(text, {}) for text in (self.view.sheet.name, *headers))

    def is_data(self, row: int, column: int) -> bool:
        return self.is_at_home and self.table.area.holds(row, column)

    def after(self, row: int, column: int) -> int:
        """The first column after a label, which may be merged."""
        return self.view.merged.get((row, column), Area.cell(row, column)).right + 1

    def answer_beside(self, row: int, column: int) -> Area | None:
        """The nearest cell to the right that holds a number or formula, if no text is between."""
        view, start = self.view, self.after(row, column)
        for right in range(start, min(start + REACH, view.values.shape[1])):
            if view.holds_answer(row, right):
                return None if self.is_data(row, right) else Area.cell(row, right)
            if view.text(row, right) not in ("", "=", ":"):
                break
        return None
