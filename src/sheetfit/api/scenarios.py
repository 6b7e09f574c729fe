"""Scenarios from Python values: `Book.scenarios`."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from sheetfit import limits
from sheetfit.api.types import Content
from sheetfit.data.python_values import as_array, as_cell_value
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import NotCalculated, Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Area
from sheetfit.values import BLANK, NO_RESULT, Boxed, identical, is_number


def calculate_scenarios(
    workbook: Workbook,
    locate: Callable[[str], tuple[Sheet, Area]],
    inputs: Mapping[str, Content],
    outputs: str | Sequence[str],
) -> dict[str, np.ndarray]:
    """Each output's values, one for each set of inputs."""
    if not hasattr(inputs, "items") or not (given := dict(inputs.items())):
        raise SheetfitError("what_if.no_inputs")
    changing = [locate(cells) for cells in given]
    columns = [
        _boxed(workbook, cells, area, given[cells]) for cells, (_, area) in zip(given, changing)
    ]
    counts = {len(column) for column in columns if column.ndim == 2} or {1}
    if len(counts) > 1:
        lengths = (f"{cells}: {len(c)}" for cells, c in zip(given, columns) if c.ndim == 2)
        raise SheetfitError("what_if.unequal_inputs", lengths=", ".join(lengths))
    [count] = counts
    wanted = {
        cells: locate(cells) for cells in ([outputs] if isinstance(outputs, str) else outputs)
    }
    areas = [(sheet, workbook.occupied(sheet, area)) for sheet, area in wanted.values()]
    if count * sum(area.size for _, area in [*changing, *areas]) > limits.ARRAY_CELLS:
        raise SheetfitError("what_if.too_many_values", limit=limits.ARRAY_CELLS)
    sets = np.hstack([np.broadcast_to(c, (count, a.size)) for c, (_, a) in zip(columns, changing)])
    results, found, start = workbook.scenarios(changing, areas)(sets), {}, 0
    for (cells, (_, named)), (_, area) in zip(wanted.items(), areas):
        values = results[:, start : start + area.size]
        start += area.size
        if len(failed := np.flatnonzero(identical(values, NO_RESULT).any(axis=1))):
            raise NotCalculated("what_if.not_calculated", cells=cells, number=int(failed[0]) + 1)
        values = values[:, 0] if named.size == 1 else values.reshape(-1, area.height, area.width)
        found[cells] = (
            values.copy() if is_number(values).all() else workbook.texts.unbox_all(values)
        )
    return found


def _boxed(workbook: Workbook, cells: str, area: Area, content: Content) -> Boxed:
    """An input's values by scenario and cell, or one value for all."""
    given = as_array(content)
    shapes = [(area.height, area.width)]
    if 1 in shapes[0]:
        shapes.append((area.size,))  # type: ignore[arg-type]
    if given.ndim and given.shape[1:] not in shapes and not (given.ndim == area.size == 1):
        raise SheetfitError(
            "what_if.wrong_shape", cells=cells, rows=area.height, columns=area.width
        )
    if given.dtype == object and set(map(type, given.flat)) == {float}:
        given = given.astype(np.float64)
    if given.dtype.kind in "iuf" and not np.isinf(given).any():
        boxed = np.where(np.isnan(given), BLANK, given.astype(np.float64))
    else:
        date1904 = workbook.settings.date1904
        boxed = workbook.texts.box_all(as_cell_value(item, date1904)[0] for item in given.flat)
    return boxed.reshape(-1, area.size) if given.ndim else boxed.reshape(())
