"""The predictors of a least-squares fit: scaled, factored, and rid of collinear columns."""

from collections.abc import Iterator
from functools import cached_property
from math import frexp, sqrt
from typing import Any

import numpy as np

from sheetfit import limits
from sheetfit.errors import SheetfitError
from sheetfit.stats.elementwise import all_true, any_true, largest_size
from sheetfit.stats.error_free import EPSILON, Slices, norms, product, sliced, sliced_rows
from sheetfit.stats.normal_equations import matrix_norm, rough_inverse
from sheetfit.values import Floats, Mask

_BLOCK_VALUES = 1 << 17  # few enough to stay in the processor's cache
_HARMLESS_CONDITION = 64  # costs the standard errors about one digit at most
_MOST_SQUARED_CONDITION = 2.0**26  # one step of refinement then makes an inverse of X'X exact
_MOST_TERMS_BY_INVERSE = 24  # for more, error-free cross-products take longer than QR does


class Design:
    """A batch of design matrices, from x shaped (designs, points, predictors).

    columns: (designs, terms, points). Term 0 is the intercept's, all zeros if there is none.
    scale: (designs, 1, terms), the powers of two that brought each column to at most 1 in size.
    """

    def __init__(
        self, x: Floats, const: bool, in_order: bool = False, present: Mask | None = None
    ) -> None:
        """Scale x. Of collinear columns, `in_order` keeps the earliest, and not Excel's choice.

        `present`, shaped (designs, points), is for designs that have only some of the points.
        """
        self.const, self.present = const, None if present is None else present[:, None]
        self._in_order = in_order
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

    @cached_property
    def rough_inverse(self) -> Floats | None:
        """The inverse of X'X in plain doubles, if the normal equations suit all the designs."""
        _, terms, points = self.columns.shape
        if not self.const or terms >= points or terms > _MOST_TERMS_BY_INVERSE:
            return None
        columns = without_lone_axis(self.columns)
        inverse = rough_inverse(columns @ columns.mT)
        return (
            inverse if all_true(matrix_norm(inverse) < _MOST_SQUARED_CONDITION / points) else None
        )

    @cached_property
    def kept(self) -> Mask:
        """Shaped (designs, 1, terms): true for each term that is not collinear with others."""
        if self.rough_inverse is not None:
            return self.scale > 0
        return self.spreads > 0

    @cached_property
    def basis(self) -> Floats:
        """Shaped (designs, rank, terms), so that `basis @ columns` has nearly orthonormal rows.

        The entries for a dropped column are zero.
        """
        noise = norms(self._factor) * self.rounding
        return _pivoted_basis(self._factor, noise, self.scale.mT, self.const, self._in_order)

    @cached_property
    def spreads(self) -> Floats:
        """Shaped (designs, 1, terms): how far a unit of change in y can move each coefficient."""
        return norms(self.basis.mT).mT

    @cached_property
    def condition(self) -> Floats:
        """Shaped (designs, 1, 1): by how much a rounding error in the columns can grow."""
        return self.spreads @ norms(self._factor)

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

    @cached_property
    def _factor(self) -> Floats:
        """R' of the QR factoring: short rows with the same lengths and angles as the columns."""
        parts = [_triangle(self.columns[..., block].mT) for block in self.blocks]
        return (parts[0] if len(parts) == 1 else _triangle(np.hstack(parts))).mT


def without_lone_axis(batch: Floats) -> Floats:
    """The one member of a batch, which is quicker to work with; a larger batch as it is."""
    return batch[0] if len(batch) == 1 else batch


def _triangle(matrix: Floats) -> Any:
    return np.linalg.qr(matrix, mode="r")


def unit_scale(rows: Floats) -> Floats:
    """For each row, the power of two that brings its largest entry just under 1."""
    if rows.size == rows.shape[-1]:  # one row
        exponent = frexp(largest_size(rows))[1]
        return np.array(2.0 ** min(-exponent, 1022), ndmin=rows.ndim)
    if rows.size <= _BLOCK_VALUES:
        largest = np.maximum.reduce(np.abs(rows), axis=-1, keepdims=True)
    else:  # two passes are quicker than a copy
        largest = np.maximum(rows.max(axis=-1, keepdims=True), -rows.min(axis=-1, keepdims=True))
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
        if const and step == 0:
            pivot = rows[:, :1] / np.abs(rows[:, :1, :1])
        else:
            length, uncertainty = norms(remains), np.abs(recipes) @ noise
            is_independent = length > uncertainty
            eligible = is_independent
            if not in_order:
                size = is_independent * length / scale
                largest = size.max(axis=1, keepdims=True)
                eligible = size + is_independent * uncertainty / scale >= largest
            chosen = each, eligible.argmax(axis=1)[:, 0], None
            pivot = rows[chosen] / np.where(is_independent, length, np.inf)[chosen]
            rows *= is_independent
            rows[chosen] = 0
        basis[:, step] = pivot[:, 0, rank:]
        if step < rank - 1:
            rows -= (remains @ pivot[..., :rank].mT) * pivot
    return basis
