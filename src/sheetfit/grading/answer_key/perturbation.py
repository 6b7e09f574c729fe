"""Changed data, on which a formula that is right stays right and a typed answer does not."""

import zlib
from functools import lru_cache

import numpy as np

from sheetfit.stats.tolerances import SAVED_DIGITS
from sheetfit.values import Floats

TRIALS = 2  # the data as they are, and changed
_SCATTER = 0.5  # of the data's own standard deviation
_MOST_DECIMALS = 6  # data with more are taken as not rounded at all


def perturbed(values: Floats, seed: int) -> Floats:
    """The values as they are and changed, a row for each. Their kind is kept for formulas.

    Whole numbers stay whole, signs stay, equal values stay equal and others different, a sorted
    column stays sorted, and codes and row numbers are left as they are.
    """
    return _perturbed(values.tobytes(), seed)


@lru_cache(64)  # most of a class has the same data
def _perturbed(data: bytes, seed: int) -> Floats:
    values = np.frombuffer(data)
    trials = np.tile(values, (TRIALS, 1))
    known = ~np.isnan(values)
    levels, which = np.unique(values[known], return_inverse=True)
    if _are_codes(levels):
        return trials
    random = np.random.default_rng([seed, zlib.crc32(levels.astype(np.float32).tobytes())])
    sizes, unit = np.abs(levels), _unit(levels)
    # All move one way, which changes means, and each moves by itself, which changes slopes.
    steps = random.uniform(0.4, 1) + random.uniform(-1, 1, len(levels))
    changed = sizes + _SCATTER * np.std(levels) * steps
    # One that would come near 0 shrinks a little instead, so that its sign stays.
    changed = np.where(changed > sizes / 4, changed, sizes * random.uniform(0.6, 1, len(levels)))
    changed = np.sign(levels) * (_apart(changed, unit) if unit else changed)
    is_sorted = (np.diff(which) >= 0).all() or (np.diff(which) <= 0).all()
    trials[1, known] = (np.sort(changed) if is_sorted else changed)[which]
    return trials


def perturbed_like(values: Floats, trials: Floats) -> Floats:
    """The trials for a reordered copy or a part of some data, changed as they are in `trials`."""
    order = np.argsort(trials[0])
    above = values - SAVED_DIGITS * np.abs(values)
    places = np.searchsorted(trials[0, order], above).clip(max=len(order) - 1)
    return np.where(np.isnan(values), np.nan, trials[:, order[places]])


def _are_codes(levels: Floats) -> bool:
    """True for codes such as 0 and 1, and for row numbers, which a formula may get from ROW."""
    return len(levels) < 3 or (levels[0] in (0, 1) and bool((np.diff(levels) == 1).all()))


def _unit(levels: Floats) -> int | None:
    """10 to the power of the data's decimals, or None if they are not rounded."""
    exact = (places for places in range(_MOST_DECIMALS) if (levels.round(places) == levels).all())
    return next((10**places for places in exact), None)


def _apart(sizes: Floats, unit: int) -> Floats:
    """The sizes rounded to steps of 1/`unit`, with those that would be equal moved up."""
    order, ranks = np.argsort(sizes), np.arange(len(sizes))
    steps = np.maximum(np.round(sizes[order] * unit), 1)
    apart = np.empty_like(sizes)
    apart[order] = (np.maximum.accumulate(steps - ranks) + ranks) / unit
    return apart
