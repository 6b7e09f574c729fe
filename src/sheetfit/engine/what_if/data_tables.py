"""A data table's results: one scenario for each trial value, or for each pair of them."""

import numpy as np

from sheetfit.engine.evaluation.evaluator import Evaluator
from sheetfit.engine.model.data_tables import DataTable
from sheetfit.engine.model.sheet import Run, Sheet
from sheetfit.engine.recalc.dependants import Dependants, Reach
from sheetfit.engine.what_if.scenarios import Editable, Scenarios
from sheetfit.functions.signals import Unsupported
from sheetfit.values import NO_RESULT, Boxed, bits, identical


def table_results(
    run: Run, table: DataTable, fork: Editable, evaluator: Evaluator, dependants: Dependants
) -> tuple[Boxed, bool]:
    """A data table's results, and whether they are volatile. Its margins must be calculated."""
    sheet, inputs = run.sheet, [(run.sheet, cell) for cell in table.inputs]
    reach = dependants.reach_of(inputs)
    has_moving_trials = any(reach.overlaps(sheet, area) for area in table.trials)
    outputs = [(sheet, a) for a in (table.formulas, *(table.trials if has_moving_trials else []))]
    # As in Excel, each cell has random numbers of its own, which simulations rely on.
    if volatile := evaluator.volatile:
        own = dependants.cells_of({each: each.owned() for each in volatile})
        reach = dependants.reach_of([*inputs, *((each.sheet, each.bounds) for each in volatile)])
        reach = Reach(reach.cells + own.cells, list(dict.fromkeys(reach.arrays + own.arrays)))
    fork.sheets[sheet.index].clear(table.block)  # so that it cannot feed on itself
    fork.sheets[sheet.index].values.write(table.block, NO_RESULT)
    scenarios = Scenarios(
        fork, inputs, outputs, reach.without(run), evaluator.context.round, bool(volatile)
    )
    try:
        return _tabulate(sheet, table, scenarios, has_moving_trials), scenarios.is_volatile
    finally:
        for read, area in scenarios.dynamic_reads():
            if original := evaluator.contents.names.sheets.get(read.name.lower()):
                dependants.add_dynamic_read(run, original, area)


def _tabulate(
    sheet: Sheet, table: DataTable, scenarios: Scenarios, has_moving_trials: bool
) -> Boxed:
    """The results, shaped as the block.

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
