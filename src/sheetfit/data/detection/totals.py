"""Rows that are worked out from a table's data: totals, other statistics, and forecasts.

A formula proves a total. A label or a sum alone only suggests one, so each must bear the other out.
"""

import re
from typing import NamedTuple

import numpy as np

from sheetfit.data.contents import texts_where
from sheetfit.data.detection.excerpt import Excerpt
from sheetfit.values import BLANK, Boxed, Floats, Ints, Mask, bits, is_number

_CERTAIN = (  # no firm, person or category is called this
    r"(?:sums?|totals|totalsum|sub-?total|grand total|delsum|i alt|til sammen|insgesamt|итого)\b"
    r"|st\w*\W*(?:dev|avv)|[合總总小][計计]|[總总]和|加總|標準差|标准差"
)
_SUM = r"(?:tota(?:l|lt|al|le)|summ?[ae]|somm?[ae]|samlet|gesamt|всего|сумма|σ)\b|∑"
_MEAN = (
    r"(?:average|avg|mean|(?:gjennom)?snitt|gennemsnit|middel(?:verdi)?|medel(?:värde)?|mittelwert"
    r"|durchschnitt|moyenne|promedio|média|gemiddelde|среднее)\b|平均"
)
_OTHER = (
    r"(?:(?:min|max|maks)(?:imum)?|lowest|highest|lavest|høyest|median|count|antall|n|sd|var|vari[aâ]n\w+)\b"
    r"|最[大小]|中位數|變異數"
)
_SUM_LAST = r".*(?:\s(?:total|totalt|sum|i alt)|[合總总小][計计])\W*$"
_FORMULAS_READ = 200  # more formulas than this, each of its own, are the data themselves
_FEWEST_ADDED = 3  # two numbers often add up to a third by chance
_SURELY_ADDED = 5  # nor is 1, 2, 3, 6 proof, without a label
_ROUNDING = 0.005  # how far a total may be from the sum of rounded figures
_OUTDATED = 0.25  # how far it may be after some of them have been changed


class _Evidence(NamedTuple):
    """How some rows compare with the data of their group, or of the whole table."""

    added: Ints  # how many numbers add up to it, in every column
    is_sum: Mask  # in one column exactly, or in all but for rounding
    is_near_sum: Mask
    is_mean: Mask


def totals_in(excerpt: Excerpt, rows: Mask) -> tuple[Mask, Mask]:
    """Which of the rows are totals, and which may be either totals or data."""
    totals, unclear = _aggregates(excerpt, rows), np.zeros_like(rows)
    labels = _labels(excerpt, rows)
    labelled = bits(labels) != bits(np.array(BLANK))
    has_label = excerpt.labels.any(axis=0)
    lacks_label = rows & ~has_label & (has_label[rows].sum() > rows.sum() / 2)
    data = rows & ~labelled & ~totals
    at_end = np.cumsum((data & excerpt.is_regular)[::-1])[::-1] == 0
    set_off = ~np.append(True, rows[:-1])
    if labelled.any():
        totals, unclear = _by_label(excerpt, rows, labels, totals, at_end, set_off)
    data = rows & ~totals & ~unclear
    ends_stretch = ~np.append(data[1:], False)
    ends_stretch[np.flatnonzero(data)[-2:]] = True  # a sum, and then a mean
    at = np.flatnonzero(data & (ends_stretch | lacks_label))
    evidence = _compare(excerpt, data & ~lacks_label, at)
    figures, before = excerpt.values[:, at], excerpt.values[:, at - 1]
    is_wide = is_number(figures).sum(axis=0) > 1
    added = np.where(((figures == 2 * before) | np.isnan(figures)).all(axis=0), 0, evidence.added)
    stands_out = (set_off | lacks_label | ~excerpt.numbers[0])[at]
    totals[at] = (added >= _SURELY_ADDED) | ((added > 1) & is_wide & stands_out)
    unclear[at] = (added >= _FEWEST_ADDED) & is_wide
    last = np.flatnonzero(data & ~totals)[-1:]
    if (data & ~totals).sum() > _SURELY_ADDED and excerpt.numbers[:, last].sum() > 1:
        is_mean = _compare(excerpt, data & ~totals, last, whole_only=True).is_mean
        totals[last] = is_mean & (totals[last - 1] | (set_off | lacks_label)[last])
        unclear[last] |= is_mean & (excerpt.values[:, last] % 1 > 0).any()
    return totals, unclear & ~totals


def forecasts_in(excerpt: Excerpt, data: Mask) -> Mask:
    """The formulas at the end of a column of typed numbers, unless they only fetch or count on."""
    line, typed = excerpt.line, np.flatnonzero(data & ~excerpt.is_formula)
    found = np.zeros_like(data)
    if excerpt.is_numeric and len(typed) > data.sum() / 2:
        found[typed[-1] + 1 :] = data[typed[-1] + 1 :]
    if found.any():
        place = line.at(line.first + int(found.argmax())).area
        read = excerpt.workbook.precedents(line.sheet, place.top, place.left)
        found &= any(a.sheet == line.sheet.name and not line.part_in(a.area) for a in read)
    return found


def _labels(excerpt: Excerpt, rows: Mask) -> Boxed:
    """Each row's leftmost text that names a statistic, and a blank where it has none."""
    labels = np.full(len(rows), BLANK)
    for index in reversed(range(len(excerpt.cells))):
        cells = excerpt.cells[index]
        found = _begins(excerpt, cells, _CERTAIN, _SUM, _MEAN, _OTHER, _SUM_LAST) & rows
        if index > excerpt.own and found.any():  # it may label a result on its right
            beyond = excerpt.columns[index].beside(1)
            found &= ~is_number(beyond.read()) if beyond.area.on_sheet else True
        labels[found] = cells[found]
    return labels


def _begins(excerpt: Excerpt, cells: Boxed, *patterns: str) -> Mask:
    pattern = re.compile(rf"(?is)\W*(?:{'|'.join(patterns)})")
    return texts_where(excerpt.workbook, cells, pattern.match)


def _by_label(
    excerpt: Excerpt, rows: Mask, labels: Boxed, proven: Mask, at_end: Mask, set_off: Mask
) -> tuple[Mask, Mask]:
    labelled = bits(labels) != bits(np.array(BLANK))
    at, data = np.flatnonzero(labelled), rows & ~labelled & ~proven
    totals, unclear = proven.copy(), np.zeros_like(rows)
    if not data.any():
        return totals, unclear
    is_certain, says_mean, says_other = (
        _begins(excerpt, labels[at], pattern) for pattern in (_CERTAIN, _MEAN, _OTHER)
    )
    says_sum = ~says_mean & ~says_other
    evidence = _compare(excerpt, data, at)
    is_borne_out = proven[at] | (says_sum & evidence.is_sum) | (says_mean & evidence.is_mean)
    is_near = says_sum & evidence.is_near_sum
    # A label that is repeated, and mostly not borne out, is a category such as "Average".
    _, which, counts = np.unique(bits(labels[at]), return_inverse=True, return_counts=True)
    is_category = (counts > 1) & (np.bincount(which, is_borne_out | is_near) <= counts / 2)
    labelled[at] = is_certain | ~is_category[which]
    is_statistic, is_plausible = _statistics(excerpt.values[:, data], excerpt.values[:, at])
    is_wide = excerpt.numbers[:, at].sum(axis=0) > 1
    known = np.pad(labelled | proven, 1)
    in_company = (set_off | known[:-2] | known[2:])[at]
    closes = at_end[at] & (is_certain | in_company | (says_other & is_statistic & is_wide))
    totals[at] |= labelled[at] & (is_borne_out | closes)
    may_close = at_end[at] & np.where(says_other, is_statistic, is_plausible)
    follows_total = np.append(False, totals[:-1])[at]
    totals[at] |= is_certain & follows_total
    # Inside the table, words on the right may belong to results that stand there.
    is_on_left = (bits(excerpt.cells[: excerpt.own + 1, at]) == bits(labels[at])).any(axis=0)
    is_doubted = (is_certain & is_on_left) | is_near | may_close | follows_total
    unclear[at] = labelled[at] & is_doubted
    # Rows that turned out to be data may complete a sum that did not add up without them.
    totals[at] |= unclear[at] & says_sum & _compare(excerpt, rows & ~totals & ~unclear, at).is_sum
    return totals, unclear


def _compare(excerpt: Excerpt, data: Mask, at: Ints, whole_only: bool = False) -> _Evidence:
    figures, rows = excerpt.values[:, at], np.arange(len(data))
    lacking, slack = np.isnan(figures), _half_unit(figures)
    after_other = np.where(excerpt.has_number & ~data, rows + 1, 0)
    spans = [(np.zeros_like(at), at), (np.zeros_like(at), np.full_like(at, len(data)))]
    if not whole_only:  # since the last empty row, since the last total, and up to the next
        last_datum = np.maximum.accumulate(np.where(data, rows, 0))[np.maximum(at - 1, 0)]
        for starts in (np.where(data, 0, rows + 1), after_other):
            spans.append((np.maximum.accumulate(starts)[last_datum].clip(max=at), at))
        others = np.append(np.flatnonzero(after_other), len(data))
        spans.append((at + 1, others[np.searchsorted(others, at + 1)]))
    added = np.zeros_like(at)
    is_sum, is_near, is_mean = np.zeros((3, len(at)), bool)
    complete = data & excerpt.numbers.all(axis=0)
    for counted in (data,) if (complete == data).all() else (data, complete):
        present = counted & is_number(excerpt.values)
        values = np.where(present, excerpt.values, 0)
        running = np.zeros((3, len(values), len(data) + 1))
        np.cumsum([values, present, np.sign(values)], axis=2, out=running[:, :, 1:])
        for start, stop in spans:
            sums, counts, signs = running[:, :, stop] - running[:, :, start]
            miss, size = np.abs(figures - sums), np.abs(figures)
            exact = miss <= 1e-9 * size
            terms = np.where(exact, np.abs(signs), 0).max(axis=0).astype(np.int64)
            added = np.maximum(added, terms * ((exact | lacking).all(axis=0) & (stop == at)))
            is_filled = (counts > 0).any(axis=0) & (size > 0).any(axis=0)
            is_sum |= terms >= _FEWEST_ADDED
            is_sum |= is_filled & ((miss <= _ROUNDING * size) | lacking).all(axis=0)
            is_group = (counts > 1).any(axis=0) & ~lacking.all(axis=0)
            is_near |= is_group & ((miss <= _OUTDATED * size) | lacking).all(axis=0)
            is_average = np.abs(figures - sums / np.maximum(counts, 1)) <= slack
            is_mean |= is_group & (is_average | lacking).all(axis=0)
    return _Evidence(added, is_sum, is_near, is_mean)


def _statistics(data: Floats, figures: Floats) -> tuple[Mask, Mask]:
    """Whether each row holds a statistic of the data; and whether it could be a sum or a mean."""
    is_statistic, is_plausible = np.ones((2, figures.shape[1]), bool)
    for column, figure in zip(data, figures):
        if len(column := column[is_number(column)]) > 1:
            spread, lacking = column.std(ddof=1), np.isnan(figure)
            results = [*np.percentile(column, [0, 50, 100]), len(column), spread**2, column.var()]
            misses = np.abs(figure - np.array([*results, spread, column.std()])[:, None])
            is_statistic &= lacking | (misses <= _half_unit(figure)).any(axis=0)
            is_central = np.abs(figure - column.mean()) <= spread / 2  # as a weighted mean is
            is_plausible &= lacking | is_central | (np.abs(figure) > np.abs(column).max())
    return is_statistic, is_plausible


def _half_unit(figures: Floats) -> Floats:
    """Half a unit in each figure's last decimal."""
    slack = 1e-9 * np.abs(figures)
    for decimals in range(8, -1, -1):
        slack[np.round(figures, decimals) == figures] = 0.500001 * 10.0**-decimals
    return slack


def _aggregates(excerpt: Excerpt, rows: Mask) -> Mask:
    """Cells with a formula of their own that takes in several cells of the same column."""
    line, found = excerpt.line, np.zeros_like(rows)
    owners = np.pad(line.sheet.owners.read(line.area).ravel(), 1, constant_values=np.nan)
    # Subtotals of equal groups share a formula, but unlike filled cells they are not neighbours.
    is_filled = (owners[1:-1] == owners[:-2]) | (owners[1:-1] == owners[2:])
    suspects = np.flatnonzero(rows & excerpt.is_formula & ~is_filled)
    for index in suspects[-_FORMULAS_READ:].tolist():
        place = line.at(line.first + index).area
        read = excerpt.workbook.precedents(line.sheet, place.top, place.left)
        parts = [line.part_in(a.area) for a in read if a.sheet == line.sheet.name]
        found[index] = sum(part.length for part in parts if part) > 1
    return found
