"""The ranges of a batch as flat rows of values, of which each cell has one stretch.

Fixed, growing, rolling and per-row ranges then differ only in where the stretches start and stop.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from sheetfit.functions.caller import Place, caller, check_array_size
from sheetfit.functions.operands import Tall, as_array
from sheetfit.functions.references import Ref, highest, lowest, simplest
from sheetfit.functions.search.index import groups_of
from sheetfit.functions.signals import Split, agreed
from sheetfit.values import UNSETTLED_TAG, Boxed, highest_tag

_SHORT = 32  # values in a range that is quicker copied for each cell than shared
_STRIP_COST = 2_000  # values that could be copied in the time that one more strip takes
_MANY_GROUPS = 64


class Strip(NamedTuple):
    """Ranges or arrays of one size, to be read row by row, and each query's stretch of them.

    The empty end of a long range is left out, so its true size may be more than the stretch. The
    last value of such a stretch is the one that the rest repeats.
    """

    sources: list[Any]
    starts: Place
    stops: Place
    sizes: Place

    @property
    def whole(self) -> bool:
        """Whether every stretch is all of it."""
        return type(self.starts) is type(self.stops) is int

    def of(self, queries: Any) -> "Strip":
        return Strip(self.sources, *(picked(edge, queries) for edge in self[1:]))


Layout = tuple[Any, list[Any], Place, Place]  # cells, sources, and those cells' starts and stops


def picked(values: Any, queries: Any) -> Any:
    """Those of some queries. An int, or an array of one value, holds for all of them."""
    return values if type(values) is int or len(values) == 1 else values[queries]


def for_each_strip(
    ranges: list[Any], queries: list[Boxed], answer: Callable[[Strip, list[Boxed]], Any]
) -> Any:
    """Answer each element of the queries over its cell's ranges, which are all of one shape.

    Any operand will do as the only range; several must be references. `answer` gets flat queries.
    """
    cells, sizes, layouts = _of_ranges(ranges) if type(ranges[0]) is Ref else _of_array(ranges[0])
    if cells == 1 and all(query.size == 1 for query in queries):
        _, sources, start, stop = layouts[0]
        return answer(Strip(sources, start, stop, sizes), [query.ravel() for query in queries])
    caller().batch_wanted = max(caller().batch_wanted, highest(sizes))
    shape = np.broadcast_shapes((cells, 1, 1), *(query.shape for query in queries))
    results, each = np.empty(shape), shape[1] * shape[2]
    for chosen, sources, starts, stops in layouts:
        asked = [(q if q.size == 1 else _spread(q, shape)[chosen]).ravel() for q in queries]
        edges = (starts, stops, picked(sizes, chosen))
        strip = Strip(sources, *(e if type(e) is int else e.repeat(each) for e in edges))
        answers = np.asarray(answer(strip, asked))
        results[chosen] = answers if answers.size == 1 else answers.reshape(-1, *shape[1:])
    return results


def in_groups(strip: Strip, traits: list[Any], answer: Callable[[Strip, Any], Any]) -> Any:
    """Answer together the queries that agree in these traits. `answer` is told which they are."""
    groups = groups_of(traits)
    if len(groups) == 1:
        return answer(strip, groups[0])
    results = np.empty(sum(map(len, groups)))
    if not strip.whole and len(groups) > _MANY_GROUPS:
        # Each group goes over the whole strip, and each cell alone only over its own stretch.
        alone = np.sum(strip.stops - strip.starts + _STRIP_COST)
        if len(groups) * highest(strip.stops) > alone:
            raise Split
    for group in groups:
        caller().check_time()
        results[group] = answer(strip.of(group), group)
    return results


def _of_ranges(refs: list[Ref]) -> tuple[int, Place, list[Layout]]:
    refs = [ref if ref.errors is None else ref._replace(errors=None) for ref in refs]
    cells, sizes = max(ref.batch for ref in refs), refs[0].height * refs[0].width
    return cells, sizes, _laid_out(refs if highest(sizes) <= _SHORT else _trimmed(refs), cells)


def _of_array(array: Any) -> tuple[int, Place, list[Layout]]:
    values = array.head if type(array) is Tall else as_array(array)
    cells, size = len(values), values[0].size
    starts = np.arange(cells) * size if cells > 1 else 0
    true_size = array.height * values.shape[2] if type(array) is Tall else size
    return cells, true_size, [(slice(None), [values], starts, starts + size)]


def _spread(values: Any, shape: tuple[int, ...]) -> Any:
    return values if np.shape(values) == shape else np.full(shape, values)


def _trimmed(refs: list[Ref]) -> list[Ref]:
    """Cut after the first row and column that are blank in all of them."""
    height, width = refs[0].height, refs[0].width
    rows = columns = 1
    for ref in refs:
        if used := ref.sheet.used(bounds := ref.bounds):
            rows = max(rows, used.bottom - bounds.top + 2)
            columns = max(columns, used.right - bounds.left + 2)
    if rows >= highest(height) and columns >= highest(width):
        return refs
    height, width = simplest(np.minimum(height, rows)), simplest(np.minimum(width, columns))
    return [ref.part(0, 0, height, width) for ref in refs]


def _laid_out(refs: list[Ref], cells: int) -> list[Layout]:
    first = refs[0]
    size = first.height * first.width
    if cells == 1:
        return [(slice(None), refs, 0, size)]
    total = int(np.sum(size)) if np.ndim(size) else size * cells
    if total > _SHORT * cells:
        across = highest(first.height) == 1
        groups = _in_step(refs, across)
        if total > _STRIP_COST * len(groups):
            layouts = [_sliding(refs, group, across) for group in groups]
            if all(_is_settled(box) for layout in layouts for box in layout[1]):
                return layouts
    return [_copied(refs, cells)]


def _in_step(refs: list[Ref], across: bool) -> list[Any]:
    """The groups of cells whose ranges only slide, all together, down or else across."""
    along, side = (1, 0) if across else (0, 1)
    ranges = [ref[1:5] for ref in refs]
    traits = [(edges[side], edges[side + 2], edges[along] - ranges[0][along]) for edges in ranges]
    return groups_of([edge for edges in traits for edge in edges])


def _sliding(refs: list[Ref], cells: Any, across: bool) -> Layout:
    refs = [
        Ref(ref.sheet, *(e if type(e) is int else simplest(e[cells]) for e in ref[1:5]))  # type: ignore[arg-type]
        for ref in refs
    ]
    first = refs[0]
    if across:
        starts = first.left - lowest(first.left)
    else:
        starts = (first.top - lowest(first.top)) * first.width
    boxes = [Ref(ref.sheet, *ref.bounds) for ref in refs]
    return cells, boxes, starts, starts + first.height * first.width


def _is_settled(box: Ref) -> bool:
    """If not, only the ranges themselves can tell which cells wait for which."""
    return highest_tag(box.sheet.read(box.bounds)) < UNSETTLED_TAG


def _copied(refs: list[Ref], cells: int) -> Layout:
    height, width = refs[0].height, refs[0].width
    if highest(height) > 1:
        agreed(width)
    shape = (cells, highest(height), highest(width))
    check_array_size(cells, shape[1] * shape[2])
    starts = np.arange(cells) * (shape[1] * shape[2])
    copies = [_spread(ref.padded(), shape) for ref in refs]
    return slice(None), copies, starts, starts + height * width
