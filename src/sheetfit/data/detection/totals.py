"""Rows that are worked out from a table's data: totals, other statistics, and forecasts.

A formula proves a total. A label or a sum only suggests one, and needs more to bear it out.
"""

import numpy as np

from sheetfit.data.detection.arithmetic import FEWEST_ADDED, compare, is_mean_of, statistics_among
from sheetfit.data.detection.excerpt import Excerpt
from sheetfit.data.detection.total_labels import Says, said_by
from sheetfit.values import Ints, Mask, bits, is_number, is_text

_LAST_ROWS = 20  # where totals are sought in a column whose cells each have a formula of their own
_SURELY_ADDED = 5  # with fewer, as in 1, 2, 3, 6, a sum without a label is no proof


def totals_in(excerpt: Excerpt, rows: Mask) -> tuple[Mask, Mask]:
    """Which of the rows are totals, and which may be either totals or data."""
    totals, unclear = _aggregates(excerpt, rows), np.zeros_like(rows)
    said = _labels(excerpt) * rows
    if (rows & ~totals & ~said.any(axis=0)).any():
        if said.any():
            totals, unclear = _by_label(excerpt, rows, said, totals)
        at, is_total, is_unclear = _by_sum(excerpt, rows & ~totals & ~unclear)
        totals[at], unclear[at] = is_total, is_unclear
    return totals, unclear & ~totals


def forecasts_in(excerpt: Excerpt, data: Mask) -> Mask:
    """The formulas at the end of a column of typed numbers, unless they only fetch or count on."""
    line, typed = excerpt.line, np.flatnonzero(data & ~excerpt.is_formula)
    found = np.zeros_like(data)
    if excerpt.is_numeric and len(typed) > data.sum() / 2:
        found[typed[-1] + 1 :] = data[typed[-1] + 1 :]
    if found.any():
        found &= not all(map(line.part_in, excerpt.read_by(excerpt.own, int(found.argmax()))))
    return found


def _labels(excerpt: Excerpt) -> Ints:
    """What each cell says, unless it is the label of a result on its right."""
    said = said_by(excerpt.workbook.texts, excerpt.cells)
    for index in range(excerpt.own + 1, len(said)):
        if said[index].any() and (beyond := excerpt.columns[index].beside(1)).area.on_sheet:
            said[index, is_number(beyond.read())] = Says.NOTHING
    return said


def _by_label(excerpt: Excerpt, rows: Mask, said: Ints, proven: Mask) -> tuple[Mask, Mask]:
    labelled = np.asarray(said.any(axis=0))
    at, data = np.flatnonzero(labelled), rows & ~labelled & ~proven
    column = (said[:, at] > 0).argmax(axis=0)
    says = said[column, at]
    is_certain, says_mean, says_other = (says == s for s in (Says.TOTAL, Says.MEAN, Says.STATISTIC))
    says_sum = ~says_mean & ~says_other
    found = compare(excerpt, data, at)
    is_borne_out = proven[at] | (says_sum & found.is_sum) | (says_mean & found.is_mean)
    is_near = says_sum & found.is_near_sum
    is_statistic, is_plausible = statistics_among(excerpt.values[:, data], excerpt.values[:, at])

    # A label that is repeated, and mostly not borne out, is a category such as "Average".
    names = bits(excerpt.cells[column, at])
    _, which, counts = np.unique(names, return_inverse=True, return_counts=True)
    is_category = (counts > 1) & (np.bincount(which, is_borne_out | is_near) <= counts / 2)
    labelled[at] = is_certain | ~is_category[which]

    # Under the data, it is enough that the row stands apart or among other such rows.
    at_end = at > np.flatnonzero(data & excerpt.is_regular).max(initial=-1)
    known = np.pad(labelled | proven, 1)
    stands_apart = ~rows[at - 1] | known[at] | known[at + 2]
    is_wide = excerpt.numbers[:, at].sum(axis=0) > 1
    closes = at_end & (is_certain | stands_apart | (says_other & is_statistic & is_wide))
    totals, unclear = proven.copy(), np.zeros_like(rows)
    totals[at] |= labelled[at] & (is_borne_out | closes)
    follows_total = totals[at - 1] & (at > 0)
    totals[at] |= is_certain & follows_total

    may_close = at_end & np.where(says_other, is_statistic, is_plausible)
    holds_labels = is_text(excerpt.cells[:, data]).sum(axis=1) > data.sum() / 2
    is_claimed = is_certain & ((column <= excerpt.own) | holds_labels[column])  # and not a remark
    unclear[at] = labelled[at] & ~totals[at] & (is_claimed | is_near | may_close | follows_total)
    if unclear.any():  # rows that turned out to be data may complete a sum
        totals[at] |= (
            unclear[at] & says_sum & compare(excerpt, rows & ~totals & ~unclear, at).is_sum
        )
    return totals, unclear


def _by_sum(excerpt: Excerpt, data: Mask) -> tuple[Ints, Mask, Mask]:
    """The rows that might be totals without saying so; which of them are, and which may be."""
    has_label = np.asarray(excerpt.labels.any(axis=0))
    lacks_label = data & ~has_label & (has_label[data].sum() > data.sum() / 2)
    ends_stretch = ~np.append(data[1:], False)
    ends_stretch[np.flatnonzero(data)[-2:]] = True  # a sum, and then a mean
    at = np.flatnonzero(data & (ends_stretch | lacks_label))
    added, added_in_one, *_ = compare(excerpt, data & ~lacks_label, at)
    figures = excerpt.values[:, at]
    is_doubled = figures == 2 * excerpt.values[:, at - 1]  # 1, 1, 2, 4, 8 are sums, too
    added[(is_doubled | np.isnan(figures)).all(axis=0)] = 0
    is_wide: Mask = is_number(figures).sum(axis=0) > 1
    stands_apart = ~excerpt.has_number[at - 1] | lacks_label[at] | ~excerpt.numbers[0, at]
    is_total = (added >= _SURELY_ADDED) | ((added > 1) & is_wide & stands_apart)
    is_unclear = (added >= FEWEST_ADDED) & is_wide
    is_unclear[-1] |= added_in_one[-1] >= _SURELY_ADDED and not is_doubled[:, -1].any()
    rest = data.copy()
    rest[at[is_total]] = False
    if rest.sum() > _SURELY_ADDED and is_wide[-1] and is_mean_of(excerpt.values, rest, at[-1]):
        is_total[-1] |= stands_apart[-1] | ~rest[at[-1] - 1]
        is_unclear[-1] |= (figures[:, -1] % 1 > 0).any()
    return at, is_total, is_unclear


def _aggregates(excerpt: Excerpt, rows: Mask) -> Mask:
    """Cells with a formula of their own that takes in several cells of the same column."""
    line, found = excerpt.line, np.zeros_like(rows)
    owners = np.pad(line.sheet.owners.read(line.area).ravel(), 1, constant_values=np.nan)
    # Subtotals of equal groups share a formula, but unlike filled cells they are not neighbours.
    is_filled = (owners[1:-1] == owners[:-2]) | (owners[1:-1] == owners[2:])
    suspects = np.flatnonzero(rows & excerpt.is_formula & ~is_filled)
    if len(suspects) > rows.sum() / 2:  # so many are the data themselves
        suspects = suspects[-_LAST_ROWS:]
    _, firsts, which = np.unique(owners[suspects + 1], return_index=True, return_inverse=True)
    parts = (
        map(line.part_in, excerpt.read_by(excerpt.own, row)) for row in suspects[firsts].tolist()
    )
    lengths = np.array([sum(part.length for part in read if part) for read in parts])
    found[suspects] = lengths[which] > 1
    return found
