"""Changed data, on which a formula that is right stays right and a typed answer does not."""

import zlib
from functools import lru_cache

import numpy as np

from sheetfit.values import Floats

TRIALS = 2  # the data as they are, and changed
_SCATTER = 0.5  # of the data's own standard deviation
_MOST_DECIMALS = 6


def perturbed(values: Floats, seed: int) -> Floats:
    """A row for each trial. The data keep their kind, which a formula may rightly rely on.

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
    steps = random.uniform(0.4, 1) + random.uniform(-1, 1, len(levels))
    changed = sizes + _SCATTER * np.std(levels) * steps
    changed = np.where(changed > sizes / 4, changed, sizes * random.uniform(0.6, 1, len(levels)))
    changed = np.sign(levels) * (_apart(changed, unit) if unit else changed)
    is_sorted = (np.diff(which) >= 0).all() or (np.diff(which) <= 0).all()
    trials[1, known] = (np.sort(changed) if is_sorted else changed)[which]
    return trials


def perturbed_like(values: Floats, trials: Floats) -> Floats:
    """A copy of some data, in any order, with the same change."""
    alike = np.empty_like(trials)
    alike[:, np.argsort(values)] = trials[:, np.argsort(trials[0])]
    return alike


def _are_codes(levels: Floats) -> bool:
    """Such as 0 and 1, or 1, 2, 3 and so on, for which a formula may well use ROW."""
    return len(levels) < 3 or (levels[0] in (0, 1) and bool((np.diff(levels) == 1).all()))


def _unit(levels: Floats) -> int | None:
    """How many steps of its last digit make 1."""
    exact = (places for places in range(_MOST_DECIMALS) if (levels.round(places) == levels).all())
    return next((10**places for places in exact), None)


def _apart(sizes: Floats, unit: int) -> Floats:
    """Rounded, with those that would then be equal moved up."""
    order, ranks = np.argsort(sizes), np.arange(len(sizes))
    steps = np.maximum(np.round(sizes[order] * unit), 1)
    apart = np.empty_like(sizes)
    apart[order] = (np.maximum.accumulate(steps - ranks) + ranks) / unit
    return apart
