"""The predictors of a least-squares fit: scaled, factored, and rid of collinear columns."""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from math import sqrt
from typing import Any

import numpy as np

from sheetfit import limits
from sheetfit.errors import SheetfitError
from sheetfit.stats.elementwise import any_true
from sheetfit.stats.error_free import EPSILON, Slices, norms, product, sliced, sliced_rows
from sheetfit.values import Floats, Mask

_BLOCK_VALUES = 1 << 17  # few enough to stay in the processor's cache
_HARMLESS_CONDITION = 64  # costs the standard errors about one digit at most


class Design:
    """A batch of design matrices, from x shaped (designs, points, predictors).

    columns: (designs, terms, points). Term 0 is the intercept's, all zeros if there is none.
    scale: (designs, 1, terms), the powers of two that brought each column to at most 1 in size.
    basis: (designs, rank, terms). `basis @ columns` has nearly orthonormal rows, and the entries
        for a dropped column are zero.
    condition: (designs, 1, 1), by how much a rounding error in the columns can grow.
    """

    def __init__(
        self, x: Floats, const: bool, in_order: bool = False, present: Mask | None = None
    ) -> None:
        """Factor x. Of collinear columns, `in_order` keeps the earliest, and not Excel's choice.

        `present`, shaped (designs, points), is for designs that have only some of the points.
        """
        self.const, self.present = const, None if present is None else present[:, None]
        points, terms = x.shape[1], x.shape[2] + 1
        if x.shape[2] > limits.PREDICTORS:
            raise SheetfitError("functions.fit_too_wide", count=x.shape[2], limit=limits.PREDICTORS)
        step = max(_BLOCK_VALUES // terms, 4 * terms)
        self.blocks = [slice(start, start + step) for start in range(0, points, step)]
        self._longest = max(min(step, points), terms)
        self.columns = self._with_intercept(x)
        if self.present is not None:
            self.columns *= self.present
        scale = unit_scale(self.columns)
        self.columns *= scale
        self.scale = scale.mT

        # Data typed with 15 digits, and the sums of the factoring, are each this uncertain.
        self.rounding = EPSILON * (8 + sqrt(self._longest))
        factor = self._factor()
        lengths = norms(factor)
        self.basis = _pivoted_basis(factor, lengths * self.rounding, scale, const, in_order)
        self.spreads = norms(self.basis.mT).mT
        self.kept: Mask = self.spreads > 0
        self.condition = self.spreads @ lengths

    def sliced_blocks(self) -> Iterator[tuple[slice, Slices]]:
        """The columns, some points at a time, sliced for error-free products."""
        for block in self.blocks:
            yield block, sliced(self.columns[..., block], sqrt(self._longest), self._longest)

    def sliced_points(self, x: Floats) -> Slices:
        """New points of x, scaled and sliced as the columns are."""
        return sliced_rows(self._with_intercept(x).mT * self.scale).transposed()

    def inverse_root(self) -> Floats:
        """A matrix R, shaped (designs, rank, terms), with R'R the inverse of X'X as scaled."""
        return self.basis if self._correction is None else self._correction @ self.basis

    def leverage(self, x: Floats) -> Floats:
        """The leverage x (X'X)^-1 x' of each point of x, shaped (designs, 1, points)."""
        return np.square(self.coordinates(x)).sum(axis=1, keepdims=True)

    def coordinates(self, x: Floats) -> Floats:
        """Each point of x in the orthonormal basis, shaped (designs, rank, points)."""
        coordinates = product(self._sliced_basis, self.sliced_points(x))
        return coordinates if self._correction is None else self._correction @ coordinates

    @cached_property
    def _sliced_basis(self) -> Slices:
        return sliced_rows(self.basis)

    @cached_property
    def _correction(self) -> Floats | None:
        """The matrix that makes the basis orthonormal to the last digit, if it is not so yet."""
        # The factoring's rounding errors average out over the points.
        harmless = max(_HARMLESS_CONDITION, 8 * sqrt(self.columns.shape[-1]))
        if not any_true(self.condition > harmless):
            return None
        gram = np.eye(self.basis.shape[1]) * (norms(self.basis) == 0)
        for _, columns in self.sliced_blocks():
            coordinates = product(self._sliced_basis, columns)
            gram += coordinates @ coordinates.mT
        return np.linalg.inv(np.linalg.cholesky(gram))

    def _with_intercept(self, x: Floats) -> Floats:
        columns = np.empty((len(x), x.shape[2] + 1, x.shape[1]))
        columns[:, 0] = self.const
        columns[:, 1:] = x.mT
        return columns

    def _factor(self) -> Floats:
        """R' of the QR factoring: short rows with the same lengths and angles as the columns."""
        parts = [_triangle(self.columns[..., block].mT) for block in self.blocks]
        return (parts[0] if len(parts) == 1 else _triangle(np.hstack(parts))).mT


def _triangle(matrix: Floats) -> Any:
    """R of the QR factoring. The mode "r" takes twice as long on a small matrix."""
    reflected = np.linalg.qr(matrix, mode="raw")[0].mT[:, : matrix.shape[-1]]
    return reflected * _upper_mask(*reflected.shape[1:])


@lru_cache(maxsize=16)
def _upper_mask(rows: int, columns: int) -> Mask:
    return np.arange(rows)[:, None] <= np.arange(columns)


def unit_scale(rows: Floats) -> Floats:
    """For each row, the power of two that brings its largest entry just under 1."""
    highest, lowest = (step.reduce(rows, -1, keepdims=True) for step in (np.maximum, np.minimum))
    largest = np.maximum(highest, -lowest)
    return np.ldexp(1.0, np.minimum(-np.frexp(largest)[1], 1022))


def _pivoted_basis(
    factor: Floats, noise: Floats, scale: Floats, const: bool, in_order: bool
) -> Floats:
    """Gram-Schmidt in Excel's order, which decides what goes when columns are collinear.

    After the intercept comes the column with the largest remaining sum of squares, the leftmost
    on a tie. A column is dropped when what remains of it could be rounding error.
    """
    designs, terms, rank = factor.shape
    # Each row holds what remains of a column, and then the recipe for that from all the columns.
    rows = np.zeros((designs, terms, rank + terms))
    remains, recipes = rows[..., :rank], rows[..., rank:]
    remains[:] = factor
    recipes[:] = np.eye(terms)
    basis = np.empty((designs, rank, terms))
    each = np.arange(designs)
    for step in range(rank):
        is_last = step == rank - 1
        if const and step == 0:
            pivot = rows[:, :1] / np.abs(rows[:, :1, :1])
        else:
            length, uncertainty = norms(remains), np.abs(recipes) @ noise
            is_independent = length > uncertainty
            eligible = is_independent
            if not in_order and step < terms - 1:  # else only one column is left
                size = is_independent * length / scale
                largest = np.maximum.reduce(size, axis=1, keepdims=True)
                eligible = size + is_independent * uncertainty / scale >= largest
            chosen = each, eligible.argmax(axis=1)[:, 0], None
            pivot = rows[chosen] / np.where(is_independent, length, np.inf)[chosen]
            if not is_last:
                rows *= is_independent
                rows[chosen] = 0
        basis[:, step] = pivot[:, 0, rank:]
        if not is_last:
            rows -= (remains @ pivot[..., :rank].mT) * pivot
    return basis
