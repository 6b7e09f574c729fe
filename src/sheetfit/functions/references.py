"""References as values: a range for each cell of a batch, read only when it is needed."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray
from numpy.lib.stride_tricks import as_strided

from sheetfit.formula.address import Area
from sheetfit.functions.caller import CellSource, Place, caller, check_array_size, per_cell
from sheetfit.functions.signals import Split, common_value
from sheetfit.stats.elementwise import all_true
from sheetfit.values import BLANK, UNCALCULATED_TAG, Boxed, Ints, highest_tag, is_error

_SPARSE_READ = 1 << 23  # cells (64 MB); a larger rectangle is read in pieces
SHORT_RANGE = 1_000  # cells; so many are quicker to read than to rid of their blank end
FEW_VALUES = 64  # values, up to which a Python list is quicker than an array
_FEW_IN_A_COLUMN = 256  # the same for one column, which is read in one step


def lowest(place: Place) -> int:
    """The smallest row or column of a place, over the whole batch."""
    return place if type(place) is int else place.item(place.argmin())  # quicker than min()


def highest(place: Place) -> int:
    """The largest row or column of a place, over the whole batch."""
    return place if type(place) is int else place.item(place.argmax())


def as_place(place: Place) -> Place:
    """Whole numbers as a place: one int if the whole batch agrees, and else a flat array."""
    if type(place) is int:
        return place
    if type(place) is not ndarray:
        return int(place)
    flat = place.ravel().astype(np.int64, copy=False)
    first = flat.item(0)
    is_uniform = first == flat.item(-1) and (len(flat) <= 2 or lowest(flat) == highest(flat))
    return first if is_uniform else flat


class Ref(NamedTuple):
    """A range on a sheet. An edge is an int, or an array if it differs across the batch."""

    sheet: CellSource
    top: Place
    left: Place
    bottom: Place
    right: Place
    errors: Boxed | None = None  # (cells, 1, 1): an error for each cell that has no range, else 0

    @property
    def fixed_size(self) -> int:
        """The number of cells in the range, if the whole batch has this one; otherwise 0."""
        _, top, left, bottom, right, errors = self
        if type(top) is type(left) is type(bottom) is type(right) is int and errors is None:
            return (bottom - top + 1) * (right - left + 1)
        return 0

    @property
    def batch(self) -> int:
        """The number of cells that it has a range for; 1 if they all have the same."""
        for edge in self:
            if type(edge) is ndarray:
                return len(edge)
        return 1

    @property
    def bounds(self) -> Area:
        """The area that holds the range of every cell."""
        _, top, left, bottom, right, _ = self
        return Area(lowest(top), lowest(left), highest(bottom), highest(right))

    @property
    def height(self) -> Place:
        return 1 if self.top is self.bottom else self.bottom - self.top + 1

    @property
    def width(self) -> Place:
        return 1 if self.left is self.right else self.right - self.left + 1

    @property
    def shape(self) -> tuple[int, int]:
        """Height and width. A batch whose ranges differ in these is regrouped."""
        return common_value(self.height), common_value(self.width)

    @property
    def key(self) -> tuple[Any, ...]:
        """A hashable value that is equal for references to the same cells."""
        return tuple(part.tobytes() if type(part) is ndarray else part for part in self)

    def of_cell(self, cell: int) -> "Ref":
        """The range of one cell of the batch."""
        edges = (edge if type(edge) is int else int(edge[cell]) for edge in self[1:5])
        return Ref(self.sheet, *edges)  # type: ignore[arg-type]

    def part(self, rows: Place, columns: Place, height: Place = 1, width: Place = 1) -> "Ref":
        """The range of this size that starts so many rows and columns from the corner."""
        top, left = as_place(self.top + rows), as_place(self.left + columns)
        bottom, right = _last(top, height), _last(left, width)
        return Ref(self.sheet, top, left, bottom, right, self.errors)

    def used(self) -> "Ref":
        """The range without blank rows and columns at its end, so that A:A is cheap."""
        bounds = self.bounds
        used = self.sheet.used(bounds) or Area.cell(bounds.top, bounds.left)
        bottom, right = self.bottom, self.right
        if _is_uniform(bottom):
            bottom = min(bottom, max(used.bottom, highest(self.top)))
        if _is_uniform(right):
            right = min(right, max(used.right, highest(self.left)))
        return Ref(self.sheet, self.top, self.left, bottom, right, self.errors)

    def values(self) -> Boxed:
        """Its values, shaped (cells, rows, columns). They may be a view: never change them."""
        sheet, top, left, bottom, right, errors = self
        if type(top) is type(left) is type(bottom) is type(right) is int and errors is None:
            check_array_size(1, (bottom - top + 1) * (right - left + 1))
            values = sheet.read(Area(top, left, bottom, right))[None]
        elif (
            top is bottom and type(left) is type(right) is int and left == right and errors is None
        ):
            first = lowest(top)
            values = sheet.read(Area(first, left, highest(top), left))[top - first, None]
        else:
            return self._read(*self.shape)
        if highest_tag(values) >= UNCALCULATED_TAG:
            return caller().require_calculated(sheet, values, top, left)
        return values

    def few(self) -> list[float] | None:
        """The values of one small range, calculated or not; None for any other reference."""
        sheet, top, left, bottom, right, errors = self
        if type(top) is type(left) is type(bottom) is type(right) is int and errors is None:
            if top == bottom and left == right:
                return [sheet.get(top, left)]
            most = _FEW_IN_A_COLUMN if left == right else FEW_VALUES
            if (bottom - top + 1) * (right - left + 1) <= most:
                return sheet.few(top, left, bottom, right)
        return None

    def padded(self) -> Boxed:
        """The values, with ranges of unequal size filled out with blanks."""
        if self.fixed_size:
            return self.values()
        height, width = as_place(self.height), as_place(self.width)
        is_even = type(height) is type(width) is int
        return self._read(highest(height), highest(width), pad=not is_even)

    def without_gaps(self) -> Boxed:
        """The values, maybe without blanks, so that a stray cell far from the data is cheap."""
        if 0 < self.fixed_size <= SHORT_RANGE:
            return self.values()
        if highest(self.height) * highest(self.width) <= FEW_VALUES:
            return self.padded()
        used = self.used()
        if used.fixed_size <= _SPARSE_READ or used.width == 1:  # the size is 0 in a batch
            return used.padded()
        bounds = used.bounds
        parts = [part for part, _ in self.sheet.columns(bounds)]
        held = sum(part.size for part in parts)
        if not 0 < held < bounds.size // 4:
            return used.padded()
        check_array_size(1, held)
        values = np.concatenate([Ref(self.sheet, *part).values().ravel() for part in parts])
        rows = np.concatenate([np.arange(part.top, part.bottom + 1) for part in parts])
        return values[rows.argsort(kind="stable")].reshape(1, -1, 1)

    def prefixes(self) -> tuple[Boxed, Ints] | None:
        """The values of a range that grows from a fixed end, as $A$2:A9 does when filled down.

        They run from that end, shaped (1, n), and come with how many of them each cell has.
        """
        if self.fixed_size:
            return None
        moving = [edge for edge in range(1, 5) if type(self[edge]) is not int]
        if len(moving) != 1 or self.errors is not None:
            return None
        bounds, along_rows = self.bounds, moving[0] in (1, 3)
        if not along_rows and bounds.height > 1:
            return None
        values = self.sheet.read(bounds)
        if highest_tag(values) >= UNCALCULATED_TAG:
            return None
        if moving[0] in (1, 2):
            values = values[::-1] if along_rows else values[:, ::-1]
        return values.reshape(1, -1), self.height * self.width

    def _read(self, height: int, width: int, pad: bool = False) -> Boxed:
        top, left, cells = self.top, self.left, self.batch
        check_array_size(cells, height * width)
        if type(top) is type(left) is int:
            box = Area(top, left, top + height - 1, left + width - 1)
        else:
            bottom, right = highest(top) + height - 1, highest(left) + width - 1
            box = Area(lowest(top), lowest(left), bottom, right)
        if cells > 1 and box.width > 1 and box.size > _SPARSE_READ:
            raise Split(cells // 2)
        block = self.sheet.read(box)
        values = _windows(block, top - box.top, left - box.left, height, width)
        if pad and cells > 1:
            inside = np.arange(height)[:, None] < per_cell(self.height)
            inside = inside & (np.arange(width) < per_cell(self.width))
            values = values if inside.all() else np.where(inside, values, BLANK)
        if self.errors is not None:
            values = np.where(is_error(self.errors), self.errors, values)
        if highest_tag(block if block.size < values.size else values) >= UNCALCULATED_TAG:
            return caller().require_calculated(self.sheet, values, top, left)
        return values


class Areas(NamedTuple):
    """Several ranges as one argument: (A1:A3,C1:C3), or Jan:Dec!A1."""

    refs: tuple[Ref, ...]


class ReferenceArray(NamedTuple):
    """An array of references, which only a batch of one cell has. See `reference_arrays`."""

    shape: tuple[int, int]
    elements: Callable[[Ints, Ints], Any]  # those in these rows and columns, as a batch


def ranges_in(operands: Iterable[Any]) -> list[Any]:
    """The operands, with each union taken apart."""
    return [ref for o in operands for ref in (o.refs if type(o) is Areas else [o])]


def _last(first: Place, length: Place) -> Place:
    """The other end of a span. For a length of 1 it is the same object, which marks one cell."""
    return first if type(length) is int and length == 1 else as_place(first + length - 1)


def _is_uniform(place: Place) -> bool:
    return type(place) is int


def _steps_by_one(offsets: Ints) -> bool:
    return all_true(offsets[1:] - offsets[:-1] == 1)


def _windows(block: Boxed, down: Place, across: Place, height: int, width: int) -> Boxed:
    """The windows of a block that start at these offsets; a view if they step evenly down."""
    if _is_uniform(down) and _is_uniform(across):
        return block[None]
    if height == width == 1:
        return block[down, across][:, None, None]
    if height == 1 and _is_uniform(across):
        return (block if len(block) == len(down) and _steps_by_one(down) else block[down])[:, None]
    if width == 1 and _is_uniform(down):
        return block.T[across, :, None]
    shape = (len(block) - height + 1, block.shape[1] - width + 1, height, width)
    windows = as_strided(block, shape, block.strides * 2, writeable=False)
    if _is_uniform(across) and len(down) == len(windows) and _steps_by_one(down):
        return windows[:, 0]
    return windows[down, across]
