"""Each student's own data: the key's, stretched a little and with new noise.

A draw is kept if the exercise keeps its character on it: the same correlations, and answers with
the same signs, the same words and the same side of 5 %. If not, a gentler one is tried.
"""

import zlib
from collections.abc import Iterator
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Address
from sheetfit.grading.answer_key.key import Key
from sheetfit.grading.copying.stamps import column_fingerprints
from sheetfit.grading.workbook.lines import NumberColumn, numbers_in
from sheetfit.stats.least_squares import least_squares
from sheetfit.values import Floats, Mask, is_error, is_number, is_text

_STRENGTHS = (1, 1, 1, 0.7, 0.7, 0.7, 0.4, 0.4, 0.4, 0.2, 0.2, 0.1, 0.05)  # of the draws, in turn
_NOISE = 0.5  # of a column's own scatter about what the other columns predict
_STRETCH = 0.12  # the most by which a column's values all grow or shrink
_LEAST_SCATTER = 0.02  # of the standard deviation, so that an exact fit gets other data too
_OVERSHOOT = 0.15  # of a column's range, by which new values may pass its ends
_MOST_CODES, _MOST_DECIMALS = 7, 6  # levels of a scale such as Likert's; decimals of rounded data
_ROUNDED_SHARE = 0.8  # of a column, which may also hold an estimate or two
_CORRELATION_DRIFT, _LEVEL = 0.1, 0.05
_CEILINGS = (1, 100)  # of shares and percentages
_YEARS = (1900, 2100)
_WIDEST = 12  # columns of a table within which products are sought


class Draw(NamedTuple):
    """One student's data."""

    columns: dict[Address, Floats]  # NaN where a cell stays as it is
    keeps_character: bool

    @property
    def fingerprints(self) -> list[str]:
        return column_fingerprints(self.columns.values())


class _Column(NamedTuple):
    """A column of the key's data that is drawn anew, with the size of its noise."""

    line: NumberColumn
    values: Floats
    scatter: float
    stretch_group: int  # columns on the same scale, such as before and after, stretch alike


class DataDrawer:
    """Draws data like the key's, the same each time for one student and seed."""

    def __init__(self, key: Key, gone: Mask) -> None:
        self._key, book = key, key.book
        tables = [[li for li in table if not gone[li.indexes].any()] for table in key.inputs.tables]
        self._tables = [{li.address: numbers_in(book, li) for li in table} for table in tables]
        self._columns: list[_Column] = []
        for is_fixed in (_is_design, _is_index):  # designed data vary only if nothing else can
            for table in tables:
                self._add(table, [line for line in table if not is_fixed(numbers_in(book, line))])
            if self._columns:
                break
        self._singles = [i.address for i in key.scored if i.formula and i.address.area.size == 1]
        self._answers = self._answers_on({})
        self._drawn: set[tuple[str, ...]] = set()

    @property
    def has_data(self) -> bool:
        return bool(self._columns)

    def draw(self, student: str) -> Draw:
        """The student's data. No two students get the same, if the data allow it."""
        random = np.random.default_rng([self._key.rubric.seed, zlib.crc32(student.encode())])
        draws = []
        for strength in _STRENGTHS:
            columns = self._changed(random, strength)
            name = tuple(column_fingerprints(columns.values()))
            if not columns or name in self._drawn:
                continue
            draws.append(Draw(columns, self._keeps_character(columns)))
            if draws[-1].keeps_character:
                break
        chosen = draws[-1] if draws else Draw({}, True)
        self._drawn.add(tuple(chosen.fingerprints))
        return chosen

    def _add(self, table: list[NumberColumn], varying: list[NumberColumn]) -> None:
        """Take on a table's columns, but not those that are typed as a function of others."""
        values = {line.address: numbers_in(self._key.book, line) for line in table}
        tied = set(_tied_columns(values))
        for line in [line for line in varying if line.address not in tied]:
            own = values[line.address]
            others = [column for address, column in values.items() if address != line.address]
            alike = (c.stretch_group for c in self._columns if _share_a_scale(c.values, own))
            group = next(alike, len(self._columns))
            self._columns.append(_Column(line, own, _scatter(own, others), group))

    def _changed(self, random: np.random.Generator, strength: float) -> dict[Address, Floats]:
        stretches = 1 + strength * _STRETCH * random.uniform(-1, 1, len(self._columns))
        by_content: dict[bytes, Floats] = {}  # so that a copy of a column stays one
        changed = {}
        for line, values, scatter, group in self._columns:
            order, content = np.argsort(values, kind="stable"), np.sort(values).tobytes()
            if content not in by_content:
                noise = random.normal(0, strength * _NOISE * scatter, len(values))
                by_content[content] = _conformed(values, values * stretches[group] + noise)[order]
            new = np.empty_like(values)
            new[order] = by_content[content]
            if not np.array_equal(np.sort(new), np.sort(values), equal_nan=True):
                changed[line.address] = new
        return changed

    def _keeps_character(self, columns: dict[Address, Floats]) -> bool:
        for table in self._tables:
            before = _correlations(list(table.values()))
            after = _correlations([columns.get(address, old) for address, old in table.items()])
            if (np.abs(after - before) > _CORRELATION_DRIFT).any():
                return False
        old, new = self._answers, self._answers_on(columns)
        with np.errstate(invalid="ignore"):
            is_sizeable = np.abs(old) > _LEVEL**4  # and not what rounding leaves of 0
            turns = is_sizeable & (np.sign(old) != np.sign(new)) & is_number(new)
            crosses = (old > 0) & (old < 1) & (new > 0) & ((old < _LEVEL) != (new < _LEVEL))
        texts = self._key.book.texts
        pairs = zip(texts.unbox_all(old[is_text(old)]), texts.unbox_all(new[is_text(old)]))
        is_reworded = any(_words(one) != _words(other) for one, other in pairs)
        return not (is_reworded or (turns | crosses | (is_error(new) & ~is_error(old))).any())

    def _answers_on(self, columns: dict[Address, Floats]) -> Floats:
        """The key's single answers, with these data in place of its own."""
        workbook = self._key.book.document.workbook.fork()
        write_columns(workbook, columns)
        cells = (workbook.read(workbook.sheet(name), area)[0, 0] for name, area in self._singles)
        return np.array(list(cells))


def write_columns(workbook: Workbook, columns: dict[Address, Floats]) -> None:
    """Put new numbers in the cells that hold numbers. Gaps and texts stay."""
    for (name, area), values in columns.items():
        sheet, new = workbook.sheet(name), values.reshape(area.height, area.width)
        workbook.write(sheet, area, np.where(np.isnan(new), workbook.read(sheet, area), new))


def _conformed(old: Floats, new: Floats) -> Floats:
    """New values with the old ones' signs, zeros, bounds, decimals and sorted order."""
    known = ~np.isnan(old)
    low, high = old[known].min(), old[known].max()
    room = _OVERSHOOT * (high - low)
    ceiling = next((most for most in _CEILINGS if low >= 0 and most / 2 < high <= most), np.inf)
    new = np.clip(new - _mean_shift(old, new, room), low - room, min(high + room, ceiling))
    if low >= 0 or high <= 0:
        new = np.where(new * old > old**2 / 2, new, old * 0.75)  # small values stay small
        new = np.where(old == 0, 0, new)
    step = _step(old[known])
    rounded = np.round(np.round(new / step) * step, _MOST_DECIMALS) if step else new
    new = np.where(rounded == 0, old, rounded) if low > 0 else rounded
    for sense in (1, -1):
        if (sense * np.diff(old[known]) >= 0).all():
            new[known] = sense * np.sort(sense * new[known])
    return np.where(known, new, np.nan)


def _mean_shift(old: Floats, new: Floats, room: float) -> float:
    """The shift of the values' mean, less the `room` / 2 that is allowed either way."""
    shift = float(np.nanmean(new - old))
    return shift - float(np.clip(shift, -room / 2, room / 2))


def _step(values: Floats) -> float | None:
    """The unit that the values are rounded to, such as 100 or 0.01, or None if there is none."""
    for power in range(_MOST_DECIMALS, -_MOST_DECIMALS - 1, -1):
        is_fine = power <= 0 or 10.0**power * 20 <= np.ptp(values)
        if is_fine and (values.round(-power) == values).mean() >= _ROUNDED_SHARE:
            return 10.0**power
    return None


def _is_index(values: Floats) -> bool:
    """True for dummies, and for a column that counts: row numbers, years, evenly spaced doses."""
    known = values[~np.isnan(values)]
    levels, steps = np.unique(known), np.diff(known)
    if len(levels) < 3 or len(steps) == 0:
        return True
    is_years = _YEARS[0] <= levels[0] and levels[-1] <= _YEARS[1] and (levels % 1 == 0).all()
    return bool(is_years or np.allclose(steps, steps[0]))


def _is_design(values: Floats) -> bool:
    """True for what an experimenter chooses and does not measure: indexes, codes and dates."""
    known = values[~np.isnan(values)]
    levels, steps = np.unique(known), np.diff(known)
    if _is_index(values) or (len(levels) <= _MOST_CODES and len(known) >= 2 * len(levels)):
        return True
    is_even = np.allclose(np.diff(levels), levels[1] - levels[0]) and len(known) % len(levels) == 0
    is_months = steps.min() >= 28 and steps.max() <= 31
    return bool(is_even or is_months)


def _tied_columns(table: dict[Address, Floats]) -> Iterator[Address]:
    """The columns of any relation such as z = x * y, z = x + y or z = ln x."""
    pairs = combinations_with_replacement(list(table)[:_WIDEST], 2)
    with np.errstate(all="ignore"):
        for one, other in pairs:
            x, y = table[one], table[other]
            derived = (
                (x * x, np.log(x), np.log10(x), np.sqrt(x)) if one == other else (x * y, x + y)
            )
            for address in table.keys() - {one, other}:
                if any(np.allclose(table[address], z, equal_nan=True) for z in derived):
                    yield from (one, other, address)


def _share_a_scale(one: Floats, other: Floats) -> bool:
    gap = abs(np.nanmean(one) - np.nanmean(other))
    return bool(gap <= 2 * min(np.nanstd(one), np.nanstd(other)))


def _scatter(values: Floats, others: list[Floats]) -> float:
    """The size of a column's noise: what no plane or curve in the other columns explains."""
    spread = float(np.nanstd(values))
    table = np.array([values, *others])
    y, *xs = table[:, ~np.isnan(table).any(0)]
    estimates = [spread]
    if xs and len(y) > len(xs) + 2:
        unexplained = 1 - float(least_squares(y, np.array(xs).T, True).r_squared)
        estimates.append(spread * np.sqrt(max(unexplained, 0)))
        # Second differences along a smooth curve have six times the variance of the noise.
        estimates += [np.diff(y[np.argsort(x)], 2).std() / np.sqrt(6) for x in xs]
    return max(float(np.nanmin(estimates)), _LEAST_SCATTER * spread)


def _correlations(columns: list[Floats]) -> Floats:
    if len(columns) < 2:
        return np.zeros(0)
    table = np.array(columns)
    table = table[:, ~np.isnan(table).any(0)]
    with np.errstate(all="ignore"):
        return np.atleast_2d(np.corrcoef(table)) if table.shape[1] > 2 else np.zeros(0)


def _words(value: object) -> str:
    return "".join(filter(str.isalpha, str(value)))
