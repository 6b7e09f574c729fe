"""A data table's results: one scenario for each trial value, or for each pair of them."""

import numpy as np

from sheetfit.engine.model.data_tables import DataTable
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.what_if.scenarios import Scenarios
from sheetfit.functions.signals import Unsupported
from sheetfit.values import NO_RESULT, Boxed, bits, identical


def table_results(
    sheet: Sheet, table: DataTable, scenarios: Scenarios, has_moving_trials: bool
) -> Boxed:
    """The results, shaped as the block. The table's inputs and margins must be calculated.

    The scenarios' outputs are the table's formulas and, with `has_moving_trials`, its trial values.
    """
    if has_moving_trials:
        trials = _drifting_trials(sheet, table, scenarios)
    else:
        trials = [sheet.read(area).ravel() for area in table.trials]
    sets = np.stack([values.ravel() for values in np.meshgrid(*trials)], axis=1)
    results, moved = np.hsplit(scenarios(_known(sets)), [table.formulas.size])
    if has_moving_trials and len(trials) == 2:
        grid = bits(moved).reshape(table.block.height, table.block.width, -1)
        above, beside = np.dsplit(grid, [table.block.width])
        if (above != above[:1]).any() or (beside != beside[:, :1]).any():
            raise Unsupported("what_if.trials_follow_other_input")
    if table.column_input is None:
        return _known(results).T
    return _known(results).reshape(table.block.height, table.block.width)


def _drifting_trials(sheet: Sheet, table: DataTable, scenarios: Scenarios) -> list[Boxed]:
    """Trial values that depend on their input. Excel reads each while the last is in the input."""
    trials, output = [], table.formulas.size
    for axis, area in enumerate(table.trials):
        inputs = np.array([[sheet.get(cell.top, cell.left) for cell in table.inputs]])
        values = np.empty(area.size)
        for place in range(area.size):
            values[place] = inputs[0, axis] = scenarios(_known(inputs))[0, output + place]
        trials.append(values)
        output += area.size
    return trials


def _known(values: Boxed) -> Boxed:
    if identical(values, NO_RESULT).any():
        raise Unsupported("engine.depends")
    return values
