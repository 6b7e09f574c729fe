"""Precedents: the cells that others are calculated from, directly or through formulas."""

from collections.abc import Iterable

from sheetfit.engine.model import precedents
from sheetfit.engine.model.sheet import Run
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Address


class Ancestry:
    """Some cells, with all their direct and indirect precedents."""

    def __init__(self, workbook: Workbook, cells: Iterable[Address]) -> None:
        self._reached = set(cells)
        self._is_unbounded = False  # as with OFFSET and INDIRECT
        pending = list(self._reached)
        seen: set[Run] = set()
        while pending and not self._is_unbounded:
            name, area = pending.pop()
            for run in set(workbook.sheet(name).runs_in(area)) - seen:
                seen.add(run)
                reading = precedents.read(run, workbook.names)
                self._is_unbounded |= reading.has_dynamic_references
                refs = (precedent.at(run.rows, run.columns) for precedent in reading.precedents)
                sources = {Address(ref.sheet.name, ref.bounds) for ref in refs}
                pending += sources - self._reached
                self._reached |= sources

    def touches(self, cells: Address) -> bool:
        """True if any of the cells is among these, or may feed them."""
        return self._is_unbounded or any(map(cells.overlaps, self._reached))
