"""Whether columns that we found in different tables may be paired row by row."""

from collections.abc import Sequence

import numpy as np

from sheetfit.data.dataset.variables import Note, Variable
from sheetfit.data.lines import Vector
from sheetfit.errors import SheetfitError
from sheetfit.values import Mask, bits, is_blank, is_text


def pairing_notes(variables: Sequence[Variable], used: Mask) -> list[Note]:
    """Refuses columns whose keys, such as dates, disagree, and notes those that have none."""
    found = [variable for variable in variables if variable.is_found and variable.label]
    unkeyed = [other for other in found[1:] if used.any() and not _agree(found[0], other, used)]
    return [Note("paired", (found[0].address, other.address)) for other in unkeyed]


def _agree(one: Variable, two: Variable, used: Mask) -> bool:
    """Whether they are of one table, or have a key that is the same in each row."""
    ours, theirs = _columns(one), _columns(two)
    is_one_table = two.line in ours.values()
    pairs = {(ours[head], theirs[head]): True for head in ours if head in theirs}
    if ours and theirs:  # the first columns may be keys under different headers
        pairs.setdefault((min(ours.values(), key=_place), min(theirs.values(), key=_place)), False)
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
        raise SheetfitError(
            f"the rows of {one} and {two} do not match, as {conflicts[0][0]} and {conflicts[0][1]} "
            "differ; sort both tables alike, or give ranges to pair them as they stand"
        )
    return is_one_table


def _columns(variable: Variable) -> dict[int, Vector]:
    """Its table's columns by their headers. Of two with one header, the nearer on its left."""
    line = variable.line
    row = Vector.of(line.sheet, (variable.label or line.address).area, line.in_rows)[0]
    places = row.adjoining()
    heads = row.across(row.first, places[0], places[-1]).read()
    named = [place for place, is_named in zip(places, is_text(heads)) if is_named]
    named.sort(key=lambda place: (place <= line.place, place))
    return {int(bits(heads)[p - places[0]]): line._replace(place=p) for p in named}


def _place(line: Vector) -> int:
    return line.place
