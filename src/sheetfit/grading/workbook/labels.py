"""The words that stand beside numbers and say what they are."""

import re
import unicodedata
from collections import defaultdict
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sheetfit.grading.workbook.cells import NOWHERE, CellIndex
from sheetfit.values import Boxed, Mask, Texts, is_blank, is_text, payload


class Side(NamedTuple):
    """The way from a label to what it labels, and how many cells away that may be."""

    down: int
    across: int
    reach: int


BESIDE, UNDER = Side(0, 1, 4), Side(1, 0, 2)


@lru_cache(4096)
def label_key(text: str) -> str:
    """The same for texts that say the same."""
    return _synonyms().get(plain := _plain(text), plain)


def _plain(text: str) -> str:
    """Without what does not change the meaning: case, spacing, punctuation and raised digits."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return re.sub(r"[\s:=^_.,;!?()\[\]'\"’：，。]+", "", folded)


@cache
def _synonyms() -> dict[str, str]:
    lines = Path(__file__).with_name("synonyms.txt").read_text("utf-8").splitlines()
    groups = [list(map(_plain, line.split("|"))) for line in lines if not line.startswith("//")]
    return {word: group[0] for group in groups for word in group}


class Labels:
    def __init__(self, cells: CellIndex, values: Boxed, texts: Texts, skipped: Mask) -> None:
        self._cells, self._blank = cells, is_blank(values)
        written = np.flatnonzero(is_text(values) & ~skipped)
        strings = (texts.strings[place] for place in payload(values[written]).tolist())
        self.texts: dict[int, str] = {}
        self.places: dict[str, list[int]] = defaultdict(list)  # by wording
        for index, text in zip(written.tolist(), strings):
            if words := label_key(text):
                self.texts[index] = text
                self.places[words].append(index)
            else:
                self._blank[index] = True

    def of(self, index: int, side: Side) -> str:
        """The label that the cell has on that side, if any."""
        return self.texts.get(self._next(index, side, -1), "")

    def nearest(self, index: int, side: Side, furthest: int = 30) -> str:
        """The heading of its row or column, also past other numbers."""
        for _ in range(furthest):
            index = self._next(index, side, -1)
            if index == NOWHERE or index in self.texts:
                break
        return self.texts.get(index, "")

    def labelled(self, words: str, side: Side) -> list[int]:
        """The cells that have this wording as their label."""
        found = (self._next(index, side, 1) for index in self.places.get(words, ()))
        return [index for index in found if index != NOWHERE]

    def next_to(self, index: int, side: Side) -> int:
        """What the cell would be a label for."""
        return self._next(index, side, 1)

    def _next(self, index: int, side: Side, sense: int) -> int:
        sheet, row, column = self._cells.place(index)
        for step in range(sense, sense * (side.reach + 1), sense):
            found = self._cells.at(sheet, row + step * side.down, column + step * side.across)
            if not self._blank[found]:
                return found
        return NOWHERE
