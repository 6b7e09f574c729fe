"""Rows that are worked out from a table's data: totals, other statistics, and forecasts.

A formula proves a total. A label or a sum only suggests one, and needs other evidence.
"""

import numpy as np

from sheetfit.data.detection.arithmetic import (
    FEWEST_ADDED,
    compare_with_sums,
    is_mean_of,
    statistics_among,
)
from sheetfit.data.detection.excerpt import Excerpt
from sheetfit.data.detection.labels import LabelKind, label_kinds
from sheetfit.values import Ints, Mask, bits, is_number, is_text

_LAST_ROWS = 20  # where totals are sought in a column whose cells each have a formula of their own
_SURELY_ADDED = 5  # with fewer, as in 1, 2, 3, 6, a sum without a label is no proof


def totals_in(excerpt: Excerpt, rows: Mask) -> tuple[Mask, Mask]:
    """Masks of the rows that are totals, and of those that may be either totals or data."""
    totals, unclear = _formula_totals(excerpt, rows), np.zeros_like(rows)
    kinds = _row_label_kinds(excerpt) * rows
    if (rows & ~totals & ~kinds.any(axis=0)).any():
        if kinds.any():
            totals, unclear = _labelled_totals(excerpt, rows, kinds, totals)
        places, is_total, is_unclear = _unlabelled_totals(excerpt, rows & ~totals & ~unclear)
        totals[places], unclear[places] = is_total, is_unclear
    return totals, unclear & ~totals


def forecasts_in(excerpt: Excerpt, data: Mask) -> Mask:
    """A mask of the formulas that end a column of typed numbers, unless they only read it."""
    line, found = excerpt.line, np.zeros_like(data)
    if not excerpt.is_formula.any():
        return found
    typed = np.flatnonzero(data & ~excerpt.is_formula)
    if excerpt.is_numeric and len(typed) > data.sum() / 2:
        found[typed[-1] + 1 :] = data[typed[-1] + 1 :]
    if found.any():
        precedents = excerpt.precedents(excerpt.own, int(found.argmax()))
        if all(map(line.part_in, precedents)):
            found[:] = False
    return found


def _row_label_kinds(excerpt: Excerpt) -> Ints:
    """The `LabelKind` of each cell, except for the labels of results beside the table."""
    kinds = label_kinds(excerpt.workbook.texts, excerpt.cells)
    for index in range(excerpt.own + 1, len(kinds)):
        if kinds[index].any() and (beyond := excerpt.columns[index].beside(1)).area.on_sheet:
            kinds[index, is_number(beyond.read())] = LabelKind.NOTHING
    return kinds


def _labelled_totals(excerpt: Excerpt, rows: Mask, kinds: Ints, proven: Mask) -> tuple[Mask, Mask]:
    """The totals and the unclear rows among those labelled as totals, means or statistics.

    The `proven` rows are totals by their formulas.
    """
    labelled = np.asarray(kinds.any(axis=0))
    places, data = np.flatnonzero(labelled), rows & ~labelled & ~proven
    column = (kinds[:, places] > 0).argmax(axis=0)
    kind = kinds[column, places]
    is_certain, says_mean = kind == LabelKind.TOTAL, kind == LabelKind.MEAN
    says_other = kind == LabelKind.STATISTIC
    says_sum = ~says_mean & ~says_other
    found = compare_with_sums(excerpt, data, places)
    is_confirmed = proven[places] | (says_sum & found.is_sum) | (says_mean & found.is_mean)
    is_near = says_sum & found.is_near_sum
    values = excerpt.values
    is_statistic, is_plausible = statistics_among(values[:, data], values[:, places])

    # A label that is repeated, and mostly not confirmed, is a category such as "Average".
    names = bits(excerpt.cells[column, places])
    _, which, counts = np.unique(names, return_inverse=True, return_counts=True)
    is_category = (counts > 1) & (np.bincount(which, is_confirmed | is_near) <= counts / 2)
    labelled[places] = is_certain | ~is_category[which]

    # Under the data, it is enough that the row stands apart or among other such rows.
    at_end = places > np.flatnonzero(data & excerpt.is_regular).max(initial=-1)
    known = np.pad(labelled | proven, 1)
    stands_apart = ~rows[places - 1] | known[places] | known[places + 2]
    is_wide = excerpt.numbers[:, places].sum(axis=0) > 1
    closes = at_end & (is_certain | stands_apart | (says_other & is_statistic & is_wide))
    totals, unclear = proven.copy(), np.zeros_like(rows)
    totals[places] |= labelled[places] & (is_confirmed | closes)
    follows_total = totals[places - 1] & (places > 0)
    totals[places] |= is_certain & follows_total

    may_close = at_end & np.where(says_other, is_statistic, is_plausible)
    holds_labels = is_text(excerpt.cells[:, data]).sum(axis=1) > data.sum() / 2
    is_claimed = is_certain & ((column <= excerpt.own) | holds_labels[column])  # and not a remark
    may_be_total = is_claimed | is_near | may_close | follows_total
    unclear[places] = labelled[places] & ~totals[places] & may_be_total
    if unclear.any():  # rows that turned out to be data may complete a sum
        found = compare_with_sums(excerpt, rows & ~totals & ~unclear, places)
        totals[places] |= unclear[places] & says_sum & found.is_sum
    return totals, unclear


def _unlabelled_totals(excerpt: Excerpt, data: Mask) -> tuple[Ints, Mask, Mask]:
    """The rows that could be totals without a label, with masks of those that are and may be."""
    has_label = np.asarray(excerpt.labels.any(axis=0))
    lacks_label = data & ~has_label & (has_label[data].sum() > data.sum() / 2)
    ends_stretch = ~np.append(data[1:], False)
    ends_stretch[np.flatnonzero(data)[-2:]] = True  # a sum, and then a mean
    places = np.flatnonzero(data & (ends_stretch | lacks_label))
    added, added_in_one, *_ = compare_with_sums(excerpt, data & ~lacks_label, places)
    figures = excerpt.values[:, places]
    is_doubled = figures == 2 * excerpt.values[:, places - 1]  # 1, 1, 2, 4, 8 are sums, too
    added[(is_doubled | np.isnan(figures)).all(axis=0)] = 0
    is_wide: Mask = is_number(figures).sum(axis=0) > 1
    follows_gap = ~excerpt.has_number[places - 1]
    stands_apart = follows_gap | lacks_label[places] | ~excerpt.numbers[0, places]
    is_total = (added >= _SURELY_ADDED) | ((added > 1) & is_wide & stands_apart)
    is_unclear = (added >= FEWEST_ADDED) & is_wide
    is_unclear[-1] |= added_in_one[-1] >= _SURELY_ADDED and not is_doubled[:, -1].any()
    rest = data.copy()
    rest[places[is_total]] = False
    last = places[-1]
    if rest.sum() > _SURELY_ADDED and is_wide[-1] and is_mean_of(excerpt.values, rest, last):
        is_total[-1] |= stands_apart[-1] | ~rest[last - 1]
        is_unclear[-1] |= (figures[:, -1] % 1 > 0).any()
    return places, is_total, is_unclear


def _formula_totals(excerpt: Excerpt, rows: Mask) -> Mask:
    """A mask of the cells whose own formula reads several cells of the same column."""
    line, found = excerpt.line, np.zeros_like(rows)
    if not excerpt.is_formula.any():
        return found
    owners = np.pad(line.sheet.run_ids(line.area).ravel(), 1, constant_values=-1)
    # Subtotals of equal groups share a formula, but unlike filled cells they are not neighbours.
    is_filled = (owners[1:-1] == owners[:-2]) | (owners[1:-1] == owners[2:])
    places = np.flatnonzero(rows & excerpt.is_formula & ~is_filled)
    if len(places) > rows.sum() / 2:  # so many are the data themselves
        places = places[-_LAST_ROWS:]
    _, firsts, which = np.unique(owners[places + 1], return_index=True, return_inverse=True)
    read = [excerpt.precedents(excerpt.own, row) for row in places[firsts].tolist()]
    lengths = np.array([sum(p.length for p in map(line.part_in, areas) if p) for areas in read])
    found[places] = lengths[which] > 1
    return found
