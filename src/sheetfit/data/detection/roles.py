"""The role of each row under a header."""

from enum import IntEnum
from functools import partial

import numpy as np

from sheetfit.data.detection.excerpt import Excerpt
from sheetfit.data.detection.labels import cell_label, label_kinds, normalise_label
from sheetfit.data.detection.totals import forecasts_in, totals_in
from sheetfit.formula.address import true_spans
from sheetfit.values import Ints, Mask, bits

_LONGEST_GAP = 10  # empty rows that a table may have inside it
_TITLED_GAP = 5  # or this many, if one of them holds a title
_WIDE_GAP = 2  # rows, empty or with a title, that set a table apart from the one above
_FEWEST_ROWS = 2  # that show a table to go on
_CAPITALS = 3  # words with capitals that make a row of headers, and not one of values
_OTHER_SCALE = 10  # numbers that differ by this factor measure something else
_ROWS_FOR_SCALE = 8  # fewer do not show how far the numbers range


class Role(IntEnum):
    """A row's role under a header: data, a remark, a total and so on."""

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


def roles_in(excerpt: Excerpt) -> np.ndarray:
    """The `Role` of each row of the excerpt."""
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
    roles = np.zeros(len(rows), np.int8)
    for role, chosen in reversed(kinds.items()):  # the first that applies wins
        roles[chosen] = role
    end, may_go_on = _end_of_table(excerpt, repeated)
    totals, unclear = totals_in(excerpt, excerpt.has_number & (rows < end))
    closing = _closing_total(totals, excerpt.is_alike & ~totals & (rows < end))
    if closing < end:
        # A row right under the totals may have been added later, or be one more result.
        touches = np.logical_and.accumulate(excerpt.has_number[closing:end])
        unclear[closing:end] = (excerpt.is_alike & ~excerpt.is_formula)[closing:end] & touches
        may_go_on = may_go_on and bool(repeated[end:].any())
    if may_go_on:
        unclear[end:] = excerpt.is_alike[end:]
    elif closing >= end:
        unclear |= _unclear_last_rows(excerpt, excerpt.has_number & ~totals, end)
    roles[min(closing, end) :] = Role.BELOW
    roles[unclear & has_value] = Role.UNCLEAR
    roles[totals] = Role.TOTALS
    roles[forecasts_in(excerpt, (roles == Role.DATA) | (roles == Role.UNCLEAR))] = Role.FORECAST
    return roles


def _repeated_headers(excerpt: Excerpt) -> Mask:
    """A mask of the rows that only repeat the headers above the data."""
    found: Mask = excerpt.words.any(axis=0) & ~excerpt.has_number
    if not found.any():
        return found
    label_of = partial(cell_label, excerpt.workbook)
    for cells, heads in zip(excerpt.cells, excerpt.heads):
        names = {"", *(normalise_label(label_of(head)) for head in heads)}
        distinct, which = np.unique(bits(cells[found]), return_inverse=True)
        labels = map(label_of, distinct.view(np.float64))
        found[found] = np.array([normalise_label(label) in names for label in labels], bool)[which]
    return found


def _end_of_table(excerpt: Excerpt, repeated: Mask) -> tuple[int, bool]:
    """The first row that is not the table's, and whether it might go on there after all."""
    line = excerpt.line
    table = excerpt.workbook.names.table_at(line.sheet, line.area.top, line.area.left)
    if table and not line.in_rows:
        return table.data.bottom - line.first + 1, False
    if not excerpt.has_number.any():  # nothing but words, up to the first empty row
        return int(np.append(excerpt.contents.blank, True).argmax()), False
    if excerpt.first > _LONGEST_GAP:
        return 0, False
    if excerpt.has_number.all():
        return line.length, False
    return _end_among_gaps(excerpt, repeated)


def _end_among_gaps(excerpt: Excerpt, repeated: Mask) -> tuple[int, bool]:
    """`_end_of_table` where numbers come in several stretches: the first gap that ends it."""
    # The stretches of rows with numbers, and what stands in each gap between two of them.
    starts, stops = np.array(true_spans(excerpt.has_number)).T
    above, below = stops[:-1], starts[1:]

    def in_gaps(rows: Mask) -> Ints:
        counts = np.cumsum(rows)
        return np.asarray(counts[below] - counts[above])

    headers = _new_headers(excerpt) & ~repeated
    is_new, is_again = in_gaps(headers) > 0, in_gaps(repeated) > 0
    is_empty = np.asarray(excerpt.blank.all(axis=0))
    remarks = excerpt.words.any(axis=0) & ~headers & ~repeated & ~excerpt.has_number
    apart, titles = in_gaps(is_empty | remarks), in_gaps(remarks | is_empty & excerpt.labels.any(0))
    is_titled = (in_gaps(remarks) > 0) & (apart > _TITLED_GAP)
    is_new &= (apart > 0) | (len(excerpt.measures) > 1)  # else it stands in for a number
    is_copy = is_again & (excerpt.values[:, starts[0]] == excerpt.values[:, below].T).all(axis=1)
    # Stretches with no row like the data, and those of them that are a block of results.
    is_foreign = ~np.logical_or.reduceat(excerpt.is_alike, starts)
    has_stand_in = excerpt.numbers[0] & (~excerpt.numbers & ~excerpt.blank).any(axis=0)
    is_results = is_foreign & (stops > starts) & ~np.logical_or.reduceat(has_stand_in, starts)
    is_results[: is_foreign.argmin()] = False
    ends = is_new | is_copy | is_titled | is_results[:-1] | (apart > _LONGEST_GAP)
    ends |= is_again & (apart + titles > _WIDE_GAP)
    gap = int(np.append(ends, True).argmax())
    end = int(stops[np.flatnonzero(~is_foreign[: gap + 1]).max(initial=0)]) + 1
    if gap == len(ends) or is_copy[gap] or is_foreign[gap + 1]:
        return end, False
    if is_new[gap] and _stands_as_header(excerpt, below[gap] - 1, apart[gap]):
        return end, False
    return end, bool(is_again[gap] and not is_new[gap]) or _has_same_scale(excerpt, end, below[gap])


def _new_headers(excerpt: Excerpt) -> Mask:
    """A mask of the rows with no number, and with different words over the numeric columns."""
    found = (excerpt.words.sum(axis=0) >= min(2, len(excerpt.measures))) & ~excerpt.has_number
    cells = bits(excerpt.cells[excerpt.measures][:, found])
    found[found] = (cells != cells[0]).any(axis=0) | (len(cells) == 1)
    return np.asarray(found & ~excerpt.contents.blank)


def _stands_as_header(excerpt: Excerpt, row: int, apart: int) -> bool:
    """True if a row of words is set off enough to be a header, and not data such as "sold"."""
    initials = [cell_label(excerpt.workbook, cell)[:1] for cell in excerpt.cells[:, row]]
    capitals = sum(initial.isupper() or initial.isdigit() for initial in initials)
    return apart >= (1 if capitals >= _CAPITALS else _WIDE_GAP)


def _has_same_scale(excerpt: Excerpt, end: int, start: int) -> bool:
    """True if the rows from `start` on are of about the size of those before `end`."""
    above, sizes = np.abs(excerpt.values[:, :end]), np.abs(excerpt.values[:, start : start + 2])
    is_larger = np.fmax.reduce(above, axis=1) * _OTHER_SCALE < sizes.T
    is_smaller = np.fmin.reduce(above, axis=1) / _OTHER_SCALE > sizes.T
    is_other_scale = (is_larger | is_smaller).all(axis=0).any()
    return excerpt.is_regular[:end].sum() < _ROWS_FOR_SCALE or not is_other_scale


def _unclear_last_rows(excerpt: Excerpt, rows: Mask, end: int) -> Mask:
    """A mask of the rows around the end that may or may not be data.

    They are a lone last row of another scale, or the stretch after the end if only its labels
    or formulas differ from the data.
    """
    unclear, spans = np.zeros_like(rows), true_spans(rows)
    inside = [span for span in spans if span[0] < end]
    if len(inside) > 1:
        start, stop = inside[-1]
        is_set_off = not excerpt.has_number[start - 1] and stop - start < _FEWEST_ROWS
        unclear[start : stop + 1] = is_set_off and not _has_same_scale(excerpt, start, start)
    if len(spans) > len(inside):
        start, stop = spans[len(inside)]
        is_next = start == end + 1 and rows[end - 1] and excerpt.blank[:, end].all()
        if is_next and stop > start and excerpt.numbers[:, start : start + 2].all():
            is_derived = any(excerpt.precedents(index, start) for index in excerpt.measures)
            is_derived |= bool(label_kinds(excerpt.workbook.texts, excerpt.cells[:, start]).any())
            unclear[start : stop + 1] = not is_derived and _has_same_scale(excerpt, end, start)
    return unclear


def _closing_total(totals: Mask, data: Mask) -> int:
    """The first total under the data after which they do not go on; else the number of rows."""
    rows, seen = np.flatnonzero(totals), np.cumsum(data)
    following = np.diff(seen[rows], append=seen[-1])
    is_inside = (following >= _FEWEST_ROWS) | (seen[rows] == 0)
    is_inside[:-1] |= following[:-1] > 0  # a group of one, with its own subtotal
    return int(rows[rows > rows[is_inside].max(initial=-1)].min(initial=len(totals)))
