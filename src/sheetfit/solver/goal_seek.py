"""Goal Seek: the value of one cell at which another reaches a target."""

from contextlib import suppress

import numpy as np
from scipy.optimize import brentq

from sheetfit.solver.problem import OptimisationProblem
from sheetfit.values import Floats

_REACH = 2.0 ** np.arange(-30, 60, 0.125)  # distances from the start, relative to its size
_STAGES = (1, np.inf)  # most roots are near, and far values are slow, since they overflow
_MOST_CROSSINGS = 20  # that are followed, since a pole or a jump also changes the sign
_RESIDUAL = 1e-9  # relative to the misses on either side; more than this is a jump


def seek_goal(problem: OptimisationProblem, start: Floats) -> Floats | None:
    """The root nearest to the start, to full precision. None if the goal is never crossed."""
    size = max(abs(start[0]), 1)
    near_zero = np.r_[0, _REACH, -_REACH]  # where a rate is, however far off the start may be
    grid = np.r_[start, start + size * _REACH, start - size * _REACH, near_zero]
    grid = np.unique(np.clip(grid, problem.lower, problem.upper))
    for reach in _STAGES:
        root = _nearest_root(problem, start, grid[abs(grid - start) <= reach * size])
        if root is not None:
            return root
    return None


def _nearest_root(problem: OptimisationProblem, start: Floats, grid: Floats) -> Floats | None:
    """The root nearest to the start, among those that two neighbours in the grid bracket."""

    def miss(value: float) -> float:
        return float(problem(np.array([[value]])).excess[0, 0])

    misses = problem(grid[:, None]).excess[:, 0]
    signs = np.sign(misses)
    crossings = np.flatnonzero(signs[:-1] * signs[1:] <= 0)
    distances = np.minimum(abs(grid[crossings] - start), abs(grid[crossings + 1] - start))
    if misses[grid == start] == 0:
        return start
    for index in crossings[distances.argsort(kind="stable")][:_MOST_CROSSINGS]:
        with suppress(ValueError):  # an error value between the two
            root = brentq(miss, grid[index], grid[index + 1], xtol=1e-300, maxiter=500, disp=False)
            nearby = np.array([root, np.nextafter(root, np.inf), np.nextafter(root, -np.inf)])
            nearby = np.clip(np.r_[float(f"{root:.14g}"), nearby], problem.lower, problem.upper)
            left = np.nan_to_num(abs(problem(nearby[:, None]).excess[:, 0]), nan=np.inf)
            scale = max(abs(misses[index : index + 2]).min(), abs(problem.model.target), 1)
            if left.min() <= _RESIDUAL * scale:
                return nearby[[left.argmin()]]
    return None
