"""The words that stand beside numbers and say what they are."""

import re
from collections import defaultdict
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from sheetfit.data.detection.labels import label_letters
from sheetfit.grading.workbook.cells import NOWHERE, CellIndex
from sheetfit.quantities.vocabulary import synonyms
from sheetfit.values import Boxed, Mask, Texts, is_blank, is_text, payload


class Side(NamedTuple):
    """The way from a label to what it labels, and how many cells away that may be."""

    down: int
    across: int
    reach: int


# A long label runs over several empty cells, and a heading may have one empty row under it.
BESIDE, UNDER = Side(0, 1, 4), Side(1, 0, 2)
_PARTLY = 0.9  # so that the very same label wins over a longer one with its words
_FURTHEST_HEADING = 30  # numbers between a cell and the heading of its row or column


@lru_cache(4096)
def label_key(text: str) -> str:
    """The form in which labels are compared: plain, and with synonyms made the same."""
    plain = label_letters(text)
    return _synonyms().get(plain, plain)


@lru_cache(4096)
def shared_words(one: str, other: str) -> float:
    """From 0 to 1: the share of the shorter label's words that the other has too."""
    if label_key(one) == label_key(other):
        return 1.0
    words = [set(map(label_key, re.findall(r"\w+", label))) for label in (one, other)]
    return _PARTLY * len(words[0] & words[1]) / max(min(map(len, words)), 1)


@cache
def _synonyms() -> dict[str, str]:
    groups = [list(map(label_letters, group)) for group in synonyms()]
    return {word: group[0] for group in groups for word in group}


class Labels:
    """A workbook's texts, and the cells that they label."""

    def __init__(self, cells: CellIndex, values: Boxed, texts: Texts, skipped: Mask) -> None:
        self._cells, self._blank = cells, is_blank(values)
        written = np.flatnonzero(is_text(values) & ~skipped)
        strings = (texts.strings[place] for place in payload(values[written]).tolist())
        self.texts: dict[int, str] = {}
        self.places: dict[str, list[int]] = defaultdict(list)  # by `label_key`
        for index, text in zip(written.tolist(), strings):
            if words := label_key(text):
                self.texts[index] = text
                self.places[words].append(index)
            else:
                self._blank[index] = True

    def of(self, index: int, side: Side) -> str:
        """The label that the cell has on that side, if any."""
        return self.texts.get(self._next(index, side, -1), "")

    def nearest(self, index: int, side: Side) -> str:
        """The heading of its row or column, also past other numbers."""
        for _ in range(_FURTHEST_HEADING):
            index = self._next(index, side, -1)
            if index == NOWHERE or index in self.texts:
                break
        return self.texts.get(index, "")

    def labelled(self, words: str, side: Side) -> list[int]:
        """The cells whose label on that side has this `label_key`."""
        found = (self._next(index, side, 1) for index in self.places.get(words, ()))
        return [index for index in found if index != NOWHERE]

    def next_to(self, index: int, side: Side) -> int:
        """The cell that a text at this index would label."""
        return self._next(index, side, 1)

    def _next(self, index: int, side: Side, sense: int) -> int:
        """The nearest cell within reach that is not blank: ahead if `sense` is 1, or back if -1."""
        sheet, row, column = self._cells.place(index)
        for step in range(sense, sense * (side.reach + 1), sense):
            found = self._cells.index_at(sheet, row + step * side.down, column + step * side.across)
            if not self._blank[found]:
                return found
        return NOWHERE
