"""Choosing among the columns that a stale block may have been made from, or declining to."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sheetfit.toolpak.inputs.candidates import Column, values_of, window_of
from sheetfit.toolpak.inputs.evidence import Strength, distance
from sheetfit.toolpak.output.regressions import Block, close

_NEAR = 0.25  # how near a likeness must be to the block's fit, unless it is the whole table


class Suspect(NamedTuple):
    strength: Strength
    why: str
    y: Column
    x: tuple[Column, ...]
    is_whole_table: bool


def is_changed_copy(block: Block, suspect: Suspect) -> bool:
    return suspect.strength >= Strength.SOME_ROWS and suspect.y.line.length == block.points


def likeliest(block: Block, suspects: list[Suspect]) -> Suspect | None:
    """On the block's own sheet if possible. Where other data would do as well, there is none."""

    def rank(suspect: Suspect) -> tuple[bool, Strength]:
        return suspect.y.line.sheet.name == block.sheet, suspect.strength

    if not suspects:
        return None
    best = max(suspects, key=rank)
    if best.strength == Strength.LIKENESS:  # too little to outweigh evidence on other sheets
        best = max(suspects, key=lambda suspect: rank(suspect)[::-1])
    if any(_is_rival(other, best) and not _same_data(other, best) for other in suspects):
        return None
    is_weak = best.strength == Strength.LIKENESS and not best.is_whole_table
    return None if is_weak and distance(block, best.y, best.x) > _NEAR else best


def _is_rival(other: Suspect, best: Suspect) -> bool:
    """As good evidence anywhere, or good evidence in the same rows."""
    is_beside = window_of(other.y.line) == window_of(best.y.line)
    return other.strength >= best.strength or (is_beside and other.strength >= Strength.SOME_ROWS)


def _same_data(one: Suspect, other: Suspect) -> bool:
    data = [values_of((suspect.y, *suspect.x)) for suspect in (one, other)]
    return data[0].shape == data[1].shape and bool(close(data[0], data[1]).all())


def has_near_copy(suspect: Suspect, columns: Iterable[Column]) -> bool:
    """Whether one of its columns has a twin that differs in some rows, and may be the real one."""
    own = (suspect.y, *suspect.x)
    others = [c.values for c in columns if all(c.line != column.line for column in own)]
    for column in own if others else ():
        distinct, counts = np.unique(column.values, return_counts=True)
        telling = column.values != distinct[counts.argmax()]  # any two dummies share their zeros
        same = close(np.array(others), column.values)
        if (~same.all(axis=1) & (2 * same[:, telling].sum(axis=1) > telling.sum())).any():
            return True
    return False
