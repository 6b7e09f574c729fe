"""Whether columns of different tables may be paired row by row."""

from collections.abc import Sequence
from operator import attrgetter

import numpy as np

from sheetfit.data.dataset.variables import Variable
from sheetfit.data.notes import Note
from sheetfit.data.vectors import Vector
from sheetfit.errors import SheetfitError
from sheetfit.values import Mask, bits, is_blank, is_text


def pairing_notes(variables: Sequence[Variable], used: Mask) -> list[Note]:
    """Notes on columns of different tables that are paired with no key, such as a date.

    Tables whose keys disagree are refused.
    """
    found = [variable for variable in variables if variable.is_found and variable.label]
    if not used.any():
        return []
    unkeyed = [other for other in found[1:] if not _rows_match(found[0], other, used)]
    return [Note("paired", (found[0].address, other.address)) for other in unkeyed]


def _rows_match(one: Variable, two: Variable, used: Mask) -> bool:
    """True if two variables are in one table, or their tables have a key that agrees."""
    first, second = _table_columns(one), _table_columns(two)
    is_one_table = two.line in first.values()
    pairs = {(first[head], second[head]): True for head in first if head in second}
    if first and second:  # the first columns may be keys under different headers
        by_place = attrgetter("place")
        pairs.setdefault(
            (min(first.values(), key=by_place), min(second.values(), key=by_place)), False
        )
    conflicts = []
    for (left, right), has_one_header in pairs.items():
        if left == right or left == one.line or right == two.line:
            continue
        keys, others = bits(left.read())[used], bits(right.read())[used]
        is_unique, is_same = len(np.unique(keys)) == len(keys), (keys == others).all()
        if is_same and is_unique:
            return True
        is_shared = (np.isin(keys, others) & ~is_blank(keys.view(float))).mean() > 0.5
        signs = [is_shared, is_unique, has_one_header and not is_one_table]  # that these are keys
        if not is_same and np.count_nonzero(signs) > 1:
            row = int(np.flatnonzero(used)[(keys != others).argmax()])
            conflicts.append([line.at(line.first + row).address for line in (left, right)])
    if conflicts:
        raise SheetfitError("data.rows_differ", one=str(one), other=str(two), cells=conflicts[0])
    return is_one_table


def _table_columns(variable: Variable) -> dict[int, Vector]:
    """The columns of a variable's table, by header. Of two alike, the nearer on its left."""
    line = variable.line
    row = Vector.of(line.sheet, (variable.label or line.address).area, line.in_rows)[0]
    places = row.adjoining()
    heads = row.across(row.first, places[0], places[-1]).read()
    named = [place for place, is_named in zip(places, is_text(heads)) if is_named]
    named.sort(key=lambda place: (place <= line.place, place))
    return {int(bits(heads)[p - places[0]]): line._replace(place=p) for p in named}
