"""The role of each row under a header."""

from enum import IntEnum

import numpy as np

from sheetfit.data.contents import shown
from sheetfit.data.detection.excerpt import Excerpt
from sheetfit.data.detection.totals import forecasts_in, totals_in
from sheetfit.values import Ints, Mask, bits, is_blank

_LONGEST_GAP = 10  # empty rows that a table may have inside it
_WIDE_GAP = 2  # rows, empty or with a title, that set a table apart from the one above
_FEWEST_ROWS = 2  # that show a table to go on
_OTHER_SCALE = 10  # numbers that differ by this factor measure something else


class Role(IntEnum):
    EMPTY = 0
    DATA = 1
    INCOMPLETE = 2  # a row of the table that has no value in this column
    TITLE = 3  # words above the first number, such as units
    HEADER = 4  # the header again
    REMARK = 5
    TOTALS = 6
    FORECAST = 7
    BELOW = 8  # another table, or whatever else follows this one
    UNCLEAR = 9  # data, or else a total or another table


def roles_in(excerpt: Excerpt) -> Ints:
    own, rows = excerpt.contents, np.arange(excerpt.line.length)
    has_value = own.numbers & excerpt.has_number
    if not excerpt.is_numeric:
        has_value = (own.words | own.numbers) & (excerpt.has_number | ~excerpt.has_number.any())
    repeated = _repeated_headers(excerpt)
    kinds = {
        Role.DATA: has_value,
        Role.INCOMPLETE: excerpt.has_number,
        Role.TITLE: (own.words | own.numbers) & (rows < excerpt.first),
        Role.HEADER: repeated,
        Role.REMARK: own.words | own.numbers,
    }
    roles = np.select(list(kinds.values()), list(kinds), Role.EMPTY)
    end, may_go_on = _end_of_table(excerpt, repeated)
    totals, unclear = totals_in(excerpt, excerpt.has_number & (rows < end))
    closing = _closing_total(totals, excerpt.is_alike & ~totals & (rows < end))
    if closing < end:
        # A row right under the totals may have been added later, or be one more result.
        touches = np.logical_and.accumulate(excerpt.has_number[closing:end])
        unclear[closing:end] = (excerpt.is_alike & ~excerpt.is_formula)[closing:end] & touches
        may_go_on = may_go_on and bool(repeated[end])
    if may_go_on:
        unclear[end:] = excerpt.is_regular[end:]
    roles[min(closing, end) :] = Role.BELOW
    roles[unclear & has_value] = Role.UNCLEAR
    roles[totals] = Role.TOTALS
    roles[forecasts_in(excerpt, (roles == Role.DATA) | (roles == Role.UNCLEAR))] = Role.FORECAST
    return roles


def _repeated_headers(excerpt: Excerpt) -> Mask:
    """The rows that hold nothing but what stands above the data."""
    found = excerpt.words.any(axis=0) & ~excerpt.has_number
    for cells, heads in zip(excerpt.cells, excerpt.heads):
        found[found] = np.isin(bits(cells[found]), bits(heads)) | is_blank(cells[found])
    return found


def _end_of_table(excerpt: Excerpt, repeated: Mask) -> tuple[int, bool]:
    """The first row that is not the table's, and whether it might go on there after all."""
    line, filled = excerpt.line, np.flatnonzero(excerpt.has_number)
    table = excerpt.workbook.names.table_at(line.sheet, line.area.top, line.area.left)
    if table and not line.in_rows:
        return table.data.bottom - line.first + 1, False
    if not len(filled):  # nothing but words, up to the first empty row
        return int(np.append(excerpt.contents.blank, True).argmax()), False
    if filled[0] > _LONGEST_GAP:
        return 0, False
    breaks = np.flatnonzero(np.diff(filled) > 1)
    above, below = filled[breaks], filled[breaks + 1]

    def between(rows: Mask) -> Ints:
        counts = np.cumsum(rows)
        return np.asarray(counts[below - 1] - counts[above])

    is_new, is_again = between(_new_headers(excerpt) & ~repeated) > 0, between(repeated) > 0
    gaps = between(excerpt.blank.all(axis=0))
    if len(excerpt.measures) == 1:  # a lone word among numbers only stands in for one
        is_new &= gaps > 0
    is_copy = is_again & (excerpt.values[:, filled[0]] == excerpt.values[:, below].T).all(axis=1)
    ends = is_new | is_copy | (is_again & (gaps >= _WIDE_GAP)) | (gaps > _LONGEST_GAP)
    last = filled[-1]
    if ends.any():
        at = int(ends.argmax())
        last, start = above[at], int(below[at])
        if is_again[at] and not is_new[at] and not is_copy[at]:
            return int(last + repeated[last:].argmax()), True
        is_header = is_new[at] and _is_set_as_header(excerpt, start - 1, gaps[at])
        if not is_copy[at] and not is_header and _resembles(excerpt, start):
            return int(last) + 1, True
    # Results and notes under the table stand in stretches that have no regular row.
    regular = np.flatnonzero(excerpt.is_regular[: last + 1]).max(initial=filled[0])
    return int(above[above >= regular].min(initial=last)) + 1, False


def _new_headers(excerpt: Excerpt) -> Mask:
    """The rows with a word of its own over each column of numbers."""
    found = excerpt.words.all(axis=0)
    cells = bits(excerpt.cells[excerpt.measures][:, found])
    found[found] = (cells[1:] != cells[:-1]).all(axis=0)
    return np.asarray(found)


def _is_set_as_header(excerpt: Excerpt, row: int, gap: int) -> bool:
    """Whether it stands apart, and so is no row of data with "unknown" and "sold" for values."""
    words = [shown(excerpt.workbook, cell) for cell in excerpt.cells[excerpt.measures, row]]
    has_capitals = len(words) > 1 and all(word[:1].isupper() for word in words)
    return gap >= (1 if has_capitals else _WIDE_GAP)


def _resembles(excerpt: Excerpt, start: int) -> bool:
    """Whether the rows from here on are typed as those above are, and of the same size."""
    above, size = np.abs(excerpt.values[:, :start]), np.abs(excerpt.values[:, start])
    is_larger = size > np.fmax.reduce(above, axis=1) * _OTHER_SCALE
    is_smaller = size < np.fmin.reduce(above, axis=1) / _OTHER_SCALE
    return bool(
        excerpt.is_alike[start : start + _FEWEST_ROWS].any() and not (is_larger | is_smaller).any()
    )


def _closing_total(totals: Mask, data: Mask) -> int:
    """The first total under the data after which they do not go on; else the number of rows."""
    rows, seen = np.flatnonzero(totals), np.cumsum(data)
    following = np.diff(seen[rows], append=seen[-1])
    is_inside = (following >= _FEWEST_ROWS) | (seen[rows] == 0)
    is_inside[:-1] |= following[:-1] > 0  # a group of one, with its own subtotal
    return int(rows[rows > rows[is_inside].max(initial=-1)].min(initial=len(totals)))
