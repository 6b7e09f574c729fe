"""Which of a sheet's tables each label speaks of."""

import re
from collections.abc import Iterable, Mapping, Sequence

from sheetfit.completion.exercises import NEARBY, Place
from sheetfit.completion.tables import WorkedTable
from sheetfit.formula.address import Area

_LABELS_OVER_TABLE = 3  # rows


def share_labels(
    tables: Sequence[WorkedTable], labels: Mapping[Place, str]
) -> dict[WorkedTable, dict[Place, str]]:
    """Each table's labels: those under its title, or else those that are nearest to it."""
    if len(tables) < 2:
        return {table: dict(labels) for table in tables}
    owned: dict[WorkedTable, dict[Place, str]] = {table: {} for table in tables}
    areas = {table: table.area for table in tables}
    tops = {table: _top_of_band(area, areas.values()) for table, area in areas.items()}
    titled = _repeated_titles(tables, labels)
    for (row, column), text in labels.items():
        over = ((row - up, column + side) for up in range(1, NEARBY) for side in (0, 1))
        owner = next((titled[place] for place in over if place in titled), None)
        if owner is None or any(area.holds(row + 1, column) for area in areas.values()):
            owner = min(tables, key=lambda table: _distance(areas[table], tops[table], row, column))
        owned[owner][row, column] = text
    return owned


def _top_of_band(area: Area, areas: Iterable[Area]) -> int:
    """The first row of the tables that stand side by side with one."""
    return min(other.top for other in areas if other.top <= area.top <= other.bottom)


def _repeated_titles(
    tables: Sequence[WorkedTable], labels: Mapping[Place, str]
) -> dict[Place, WorkedTable]:
    """The places where a table's title is said again, as in "Results for Class A"."""
    found: dict[Place, list[WorkedTable]] = {}
    for table in tables:
        top, left = table.area.top, table.area.left
        home = next((p for p in ((top - 2, left), (top - 3, left)) if p in labels), None)
        if home is None or table.view.is_turned:
            continue
        title = re.compile(rf"(?i)(?<![a-z\d]){re.escape(labels[home].rstrip(':'))}(?![a-z\d])")
        for place, text in labels.items():
            if place != home and title.search(text):
                found.setdefault(place, []).append(table)
    return {place: owners[0] for place, owners in found.items() if len(owners) == 1}


def _distance(table: Area, top: int, row: int, column: int) -> tuple[bool, int, bool, int]:
    """How far a label is from a table. The last one that starts over or left of it is nearest."""
    rows, columns = row - (top - _LABELS_OVER_TABLE), column - table.left
    return rows < 0, abs(rows), columns < -1, abs(columns)
