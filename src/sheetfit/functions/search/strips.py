"""Strips: the ranges of a batch as one flat row of values, in which each cell has a stretch.

Fixed, growing, rolling and per-row ranges then differ only in where the stretches start and stop.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from sheetfit.functions.caller import Place, caller, check_array_size
from sheetfit.functions.operands import TallArray, as_array
from sheetfit.functions.references import SHORT_RANGE, Ref, as_place, highest, lowest
from sheetfit.functions.search.index import groups_of
from sheetfit.functions.signals import Split, common_value
from sheetfit.values import UNCALCULATED_TAG, OneOrMany, highest_tag

_SHORT = 32  # values in a range that is quicker copied for each cell than shared
_STRIP_COST = 2_000  # values that could be copied in the time that one more strip takes
_MANY_GROUPS = 64  # with fewer, a pass over the strip for each is always cheap enough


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
    def is_whole(self) -> bool:
        """True if every query's stretch is the whole strip."""
        return type(self.starts) is type(self.stops) is int

    def for_queries(self, queries: Any) -> "Strip":
        return Strip(self.sources, *(for_queries(edge, queries) for edge in self[1:]))


# Some cells of the batch, the sources of their strip, and where their stretches start and stop.
_Placement = tuple[Any, list[Any], Place, Place]


def for_queries(values: Any, queries: Any) -> Any:
    """The values for some of the queries. One value, in an array or not, holds for all."""
    return values[queries] if type(values) is ndarray and len(values) > 1 else values


def for_each_strip(
    ranges: list[Any], queries: list[OneOrMany], answer: Callable[[Strip, list[OneOrMany]], Any]
) -> Any:
    """Answer each element of the queries over its cell's ranges, which are all of one shape.

    Any operand will do as the only range; several must be references. `answer` gets each query
    as a flat array, or as a scalar if it is one value for all cells.
    """
    shapes = {query.shape for query in queries if type(query) is ndarray}
    if type(ranges[0]) is Ref:
        cells, sizes, placements = _place_ranges(ranges)
    else:
        cells, sizes, placements = _place_array(ranges[0])
    if cells == 1 and not shapes:
        _, sources, start, stop = placements[0]
        return answer(Strip(sources, start, stop, sizes), queries)
    caller().batch_wanted = max(caller().batch_wanted, highest(sizes))
    if cells > 1:
        shapes.add((cells, 1, 1))
    shape = np.broadcast_shapes(*shapes) if len(shapes) > 1 else shapes.pop()
    results, each = np.empty(shape), shape[1] * shape[2]
    for chosen, sources, starts, stops in placements:
        asked = [q.item() if q.size == 1 else _broadcast(q, shape)[chosen].ravel() for q in queries]
        edges = (starts, stops, for_queries(sizes, chosen))
        strip = Strip(sources, *(e if type(e) is int else e.repeat(each) for e in edges))
        answers = np.asarray(answer(strip, asked))
        results[chosen] = answers if answers.size == 1 else answers.reshape(-1, *shape[1:])
    return results


def in_groups(strip: Strip, traits: list[Any], answer: Callable[[Strip, Any], Any]) -> Any:
    """Call `answer` for each group of queries with equal traits, and gather the results."""
    groups = groups_of(traits)
    if len(groups) == 1:
        return answer(strip, groups[0])
    results = np.empty(sum(map(len, groups)))
    if not strip.is_whole and len(groups) > _MANY_GROUPS:
        # Each group goes over the whole strip, and each cell alone only over its own stretch.
        alone = np.sum(strip.stops - strip.starts + _STRIP_COST)
        if len(groups) * highest(strip.stops) > alone:
            raise Split
    for group in groups:
        caller().check_time()
        results[group] = answer(strip.for_queries(group), group)
    return results


def _place_ranges(refs: list[Ref]) -> tuple[int, Place, list[_Placement]]:
    if all(0 < ref.fixed_size <= SHORT_RANGE for ref in refs):
        size = refs[0].fixed_size
        return 1, size, [(slice(None), refs, 0, size)]
    refs = [ref if ref.errors is None else ref._replace(errors=None) for ref in refs]
    cells, sizes = max(ref.batch for ref in refs), refs[0].height * refs[0].width
    if highest(sizes) > _SHORT:
        refs = _without_blank_tail(refs)
    return cells, sizes, _choose_placements(refs, cells)


def _place_array(array: Any) -> tuple[int, Place, list[_Placement]]:
    values = array.head if type(array) is TallArray else as_array(array)
    cells, size = len(values), values.size // len(values)
    starts = np.arange(cells) * size if cells > 1 else 0
    true_size = array.height * values.shape[2] if type(array) is TallArray else size
    return cells, true_size, [(slice(None), [values], starts, starts + size)]


def _broadcast(values: Any, shape: tuple[int, ...]) -> Any:
    return values if np.shape(values) == shape else np.full(shape, values)


def _without_blank_tail(refs: list[Ref]) -> list[Ref]:
    """The ranges, cut after the first row and column that are blank in all of them."""
    height, width = refs[0].height, refs[0].width
    rows = columns = 1
    for ref in refs:
        bounds = ref.bounds
        if used := ref.sheet.used(bounds):
            rows = max(rows, used.bottom - bounds.top + 2)
            columns = max(columns, used.right - bounds.left + 2)
    if rows >= highest(height) and columns >= highest(width):
        return refs
    height, width = as_place(np.minimum(height, rows)), as_place(np.minimum(width, columns))
    return [ref.part(0, 0, height, width) for ref in refs]


def _choose_placements(refs: list[Ref], cells: int) -> list[_Placement]:
    """Shared strips where the ranges slide in step, and else a copy for each cell."""
    first = refs[0]
    size = first.height * first.width
    if cells == 1:
        return [(slice(None), refs, 0, size)]
    total = int(np.sum(size)) if np.ndim(size) else size * cells
    if total > _SHORT * cells:
        across = highest(first.height) == 1
        groups = _sliding_groups(refs, across)
        if total > _STRIP_COST * len(groups):
            placements = [_sliding_placement(refs, group, across) for group in groups]
            if all(_is_calculated(box) for placement in placements for box in placement[1]):
                return placements
    return [_copied_placement(refs, cells)]


def _sliding_groups(refs: list[Ref], across: bool) -> list[Any]:
    """The groups of cells whose ranges only slide, all together, down or else across."""
    along, side = (1, 0) if across else (0, 1)
    ranges = [ref[1:5] for ref in refs]
    traits = [(edges[side], edges[side + 2], edges[along] - ranges[0][along]) for edges in ranges]
    return groups_of([edge for edges in traits for edge in edges])


def _sliding_placement(refs: list[Ref], cells: Any, across: bool) -> _Placement:
    """One strip over the bounding box of ranges that slide down or across together."""
    refs = [
        Ref(ref.sheet, *(e if type(e) is int else as_place(e[cells]) for e in ref[1:5]))  # type: ignore[arg-type]
        for ref in refs
    ]
    first = refs[0]
    if across:
        starts = first.left - lowest(first.left)
    else:
        starts = (first.top - lowest(first.top)) * first.width
    boxes = [Ref(ref.sheet, *ref.bounds) for ref in refs]
    return cells, boxes, starts, starts + first.height * first.width


def _is_calculated(box: Ref) -> bool:
    """True if the box holds no pending value. If it does, only the ranges may be read."""
    return highest_tag(box.sheet.read(box.bounds)) < UNCALCULATED_TAG


def _copied_placement(refs: list[Ref], cells: int) -> _Placement:
    """One strip that holds a copy of each cell's range, one after the other."""
    height, width = refs[0].height, refs[0].width
    if highest(height) > 1:
        common_value(width)
    shape = (cells, highest(height), highest(width))
    check_array_size(cells, shape[1] * shape[2])
    starts = np.arange(cells) * (shape[1] * shape[2])
    copies = [_broadcast(ref.padded(), shape) for ref in refs]
    return slice(None), copies, starts, starts + height * width
