"""Which formula cells a change reaches. The index is built at the first edit that needs it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from sheetfit.engine.model import precedents
from sheetfit.engine.model.grid import meets
from sheetfit.engine.model.names import Names
from sheetfit.engine.model.precedents import Precedent
from sheetfit.engine.model.runs import Run
from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula.address import Area
from sheetfit.functions.references import highest, lowest
from sheetfit.values import Mask

Reader = tuple[Run, Precedent | None]  # None if any of the run's cells may read any of the area

# A run that is reached more often than this feeds on itself, and would be followed cell by cell.
_VISITS = 4


class _Readers:
    """The runs that read one sheet."""

    def __init__(self) -> None:
        self.of_cell: dict[tuple[int, int], list[Reader]] = defaultdict(list)
        self.of_area: list[Reader] = []
        self.areas: list[Area] = []
        self._edges = np.zeros((4, 0), int)

    def add(self, area: Area, reader: Reader) -> None:
        if area.size == 1:
            self.of_cell[area.top, area.left].append(reader)
        else:
            self.of_area.append(reader)
            self.areas.append(area)

    def of(self, area: Area, replaced: set[Run]) -> Iterator[Reader]:
        """The readers of an area. Those among the replaced runs are dropped as they are met."""
        few = area.size < len(self.of_cell)
        for cell in area.cells() if few else (c for c in self.of_cell if area.holds(*c)):
            if readers := self.of_cell.get(cell):
                if replaced:
                    readers[:] = [reader for reader in readers if reader[0] not in replaced]
                yield from readers
        if newer := self.areas[self._edges.shape[1] :]:
            self._edges = np.hstack([self._edges, np.array(newer).T])
        if not self.areas:
            return
        for place in np.flatnonzero(meets(self._edges, area)).tolist():
            if self.of_area[place][0] in replaced:
                self._edges[:, place] = 0  # no area meets this
            else:
                yield self.of_area[place]


class Dependants:
    def __init__(self, names: Names) -> None:
        self._names = names
        self._readers: dict[Sheet, _Readers] = defaultdict(_Readers)
        self._indexed: dict[Sheet, int] = defaultdict(int)
        self._roamed: dict[tuple[Run, Sheet], Area] = {}
        self._roamed_further: set[tuple[Run, Sheet]] = set()
        self.replaced: set[Run] = set()  # runs that are known to have no cell left

    def reindexed(self) -> "Dependants":
        """A new index of the runs that the sheets list now, with what they were seen to read."""
        fresh = Dependants(self._names)
        for run, sheet, area in self.noted():
            fresh.note(run, sheet, area)
        return fresh

    def noted(self) -> list[tuple[Run, Sheet, Area]]:
        return [(run, sheet, area) for (run, sheet), area in self._roamed.items()]

    def note(self, run: Run, sheet: Sheet, area: Area) -> None:
        """Record cells that a run was seen to read, as through OFFSET."""
        if run.id == Run.IN_NO_CELL:
            return
        known = self._roamed.get((run, sheet))
        self._roamed[run, sheet] = area = area if known is None else known.span(area)
        if area != known:
            self._roamed_further.add((run, sheet))

    @property
    def has_news(self) -> bool:
        """Whether reads were noted after changes were last followed up."""
        return bool(self._roamed_further)

    def reached_by(self, changes: Iterable[tuple[Sheet, Area]]) -> dict[Run, Mask]:
        """For each run that depends on the changes, directly or not, which of its cells do."""
        self._catch_up()
        reached: dict[Run, Mask] = {}
        visits: dict[Run, int] = defaultdict(int)
        changed = list(changes)
        for sheet, area in changed:
            for run, precedent in self._readers[sheet].of(area, self.replaced):
                if run.size == 1:
                    if run not in reached:
                        reached[run] = np.ones(1, bool)
                        changed.append((run.sheet, run.bounds))
                    continue
                if run not in reached:
                    reached[run] = np.zeros(run.size, bool)
                elif reached[run].all():
                    continue
                fresh = ~reached[run]
                if precedent is not None and visits[run] < _VISITS:
                    fresh &= meets(precedent.at(run.rows, run.columns)[1:5], area)
                if fresh.any():
                    visits[run] += 1
                    reached[run] |= fresh
                    rows, columns = run.places(fresh)
                    cells = Area(lowest(rows), lowest(columns), highest(rows), highest(columns))
                    changed.append((run.sheet, cells))
        return reached

    def _catch_up(self) -> None:
        for sheet in self._names.sheets.values():
            for run in sheet.runs[self._indexed[sheet] :]:
                for precedent in precedents.read(run, self._names).precedents:
                    area = precedent.at(run.rows, run.columns).bounds
                    self._readers[precedent.sheet].add(area, (run, precedent))
            self._indexed[sheet] = len(sheet.runs)
        for run, sheet in self._roamed_further:
            self._readers[sheet].add(self._roamed[run, sheet], (run, None))
        self._roamed_further.clear()
