"""Results that submissions share when they calculate the same thing from the same cells."""

import hashlib
from collections.abc import Callable, Hashable

import numpy as np

from sheetfit.grading.workbook.indexed import IndexedWorkbook
from sheetfit.values import Boxed, Ints, bits, is_text

_MOST_KEPT = 256  # calculations; a class has far fewer that recur
_MOST_CELLS = 20_000  # of a workbook, so that all that is kept stays within 200 MB


class SharedResults:
    """A class's latest calculations, each kept as the cells that it changed."""

    def __init__(self) -> None:
        self._changes: dict[Hashable, tuple[tuple[Ints, ...], Boxed]] = {}

    def values(self, name: Hashable, start: Boxed, calculate: Callable[[], Boxed]) -> Boxed:
        """What `calculate` makes of the values `start`. It is called only if the name is new."""
        if name in self._changes:
            places, changed = self._changes[name] = self._changes.pop(name)
            values = start.copy()
            values[places] = changed
            return values
        values = calculate()
        places = np.nonzero(bits(values) != bits(start))
        self._changes[name] = places, values[places]
        if len(self._changes) > _MOST_KEPT:
            del self._changes[next(iter(self._changes))]
        return values


def model_identity(book: IndexedWorkbook) -> Hashable | None:
    """What a workbook's results depend on, or None if they are not to be shared.

    That is its formulas, regressions and values, but not words that nothing reads, such as a name.
    """
    if book.cells.count > _MOST_CELLS or book.has_dynamic_references or book.has_display_precision:
        return None
    is_words = is_text(book.raw)
    is_used = is_words & (book.is_read | book.is_answerable)
    digest = hashlib.blake2b(np.where(is_words, 0.0, book.raw).tobytes())
    for array in (is_words, book.cells.sheets, book.cells.rows, book.cells.columns):
        digest.update(array.tobytes())
    words = list(book.texts.unbox_all(book.raw[is_used]))
    formulas = [(f.address, f.is_array, f.formula.mode, f.tree) for f in book.formulas]
    fits = [
        (fit.outputs, fit.inputs, fit.const, fit.trendline, fit.counts_x, fit.intercept_row)
        for fit in book.fits
    ]
    # As text, since nodes are tuples, of which those of different kinds may be equal.
    digest.update(repr((book.cells.sheet_names, words, formulas, fits)).encode())
    return digest.digest()
