"""Which data a file's rows belong to, and which column each of its columns goes into."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sheetfit.data.appending.blocks import Block, areas_on, block_under, blocks_on, typed_in
from sheetfit.data.appending.incoming import Incoming
from sheetfit.data.detection import is_in_summary
from sheetfit.data.detection.labels import cell_label, normalise_label
from sheetfit.data.lines import Vector
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address, Area
from sheetfit.values import bits, is_blank
from sheetfit.xlsx.document import Document


class Destination(NamedTuple):
    block: Block
    header: int  # the file's header row, or the row before its first
    columns: dict[int, int]  # for each column of the file, that of the sheet


def destination(
    document: Document, incoming: Incoming, sheet: str | None, leave: Sequence[Address]
) -> Destination:
    """Without a sheet's name, the active sheet is tried before the others."""
    workbook = document.workbook
    first = workbook.sheet(sheet) if sheet else document.active_sheet
    others = [] if sheet else [other for other in workbook.sheets if other is not first]
    search = _Search(workbook, incoming, leave)
    for way in (search.by_header, search.by_position):
        for sheets in ([first], others):
            found = [match for candidate in sheets for match in way(candidate)]
            if len(found) > 1:
                places = " and ".join(
                    str(Address(f.block.sheet.name, f.block.area)) for f in found[:2]
                )
                raise SheetfitError(
                    f"the rows of {incoming.name} fit both {places}; name the sheet with --sheet, "
                    "or tell the two apart by their headers, also in the file"
                )
            if found:
                return found[0]
    raise search.refusal(first)


def _is_summary(block: Block) -> bool:
    return is_in_summary(
        Vector(block.sheet, False, block.columns[-1], block.top - 1, block.top - 1)
    )


class _Search:
    def __init__(self, workbook: Workbook, incoming: Incoming, leave: Sequence[Address]) -> None:
        self.workbook, self.file, self.leave = workbook, incoming, leave
        self.nearest: tuple[int, str] = (0, "")  # how many headers matched, and what was amiss

    def by_header(self, sheet: Sheet) -> Iterator[Destination]:
        for header, names in self.file.headers.items():
            wanted = {p: normalise_label(name) for p, name in names.items()}
            found = [
                Destination(block, header, columns)
                for row, labels in self._labels(sheet, set(wanted.values())).items()
                if (columns := self._columns(sheet, row, labels, names))
                and (
                    block := block_under(
                        self.workbook, sheet, row, sorted(columns.values()), self.leave
                    )
                )
                and set(columns.values()) <= set(block.columns)
            ]
            if self.nearest[0] >= len(names):  # the real data may have a header twice
                found = [match for match in found if not _is_summary(match.block)]
            if found:
                yield from found
                return

    def by_position(self, sheet: Sheet) -> Iterator[Destination]:
        """The file has all of the block's columns, or those that are typed in."""
        if self.file.headers:
            return
        for block in blocks_on(self.workbook, sheet, self.leave):
            typed = [c for c in block.columns if not is_blank(block.typed(c)).all()]
            for columns in (typed, block.columns):
                if len(columns) == len(self.file.used):
                    chosen = dict(zip(self.file.used, columns))
                    yield Destination(
                        block, self.file.start - (not self._repeats(block, chosen)), chosen
                    )
                    break

    def refusal(self, sheet: Sheet) -> SheetfitError:
        if self._lies_in_rows(sheet):
            return SheetfitError(
                f"the data on {sheet.name} run along rows, and only data in columns can be "
                "appended to; type the new values in with --set"
            )
        if self.nearest[0]:
            return SheetfitError(self.nearest[1])
        if self.file.headers:
            names = ", ".join(self.file.headers[max(self.file.headers)].values())
            return SheetfitError(
                f"{sheet.name} has no data under the headers of {self.file.name} ({names}); "
                "use the workbook's headers, or none to match columns by position"
            )
        return SheetfitError(
            f"{self.file.name} has no header, and {sheet.name} has no data with "
            f"{len(self.file.used)} columns like it; give the file the workbook's headers"
        )

    def _lies_in_rows(self, sheet: Sheet) -> bool:
        """Whether the file's headers stand under each other in one column."""
        for names in self.file.headers.values():
            rows = self._labels(sheet, set(map(normalise_label, names.values()))).values()
            places = {(name, columns[0]) for row in rows for name, columns in row.items()}
            if len(places) == len(names) > 1 and len({column for _, column in places}) == 1:
                return True
        return False

    def _labels(self, sheet: Sheet, keys: set[str]) -> dict[int, dict[str, list[int]]]:
        """By row, the columns in which each of these headers stands."""
        texts, left = self.workbook.texts, areas_on(sheet, self.leave)
        boxes = texts.box_all([text for text in texts.strings if normalise_label(text) in keys])
        found: dict[int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        for area, values in sheet.values.columns():
            for offset in np.flatnonzero(np.isin(bits(values), bits(boxes))).tolist():
                if not any(other.holds(area.top + offset, area.left) for other in left):
                    found[area.top + offset][
                        normalise_label(str(texts.unbox(values[offset])))
                    ].append(area.left)
        return found

    def _columns(
        self, sheet: Sheet, row: int, labels: dict[str, list[int]], names: dict[int, str]
    ) -> dict[int, int]:
        """A header that stands twice counts where typed data, and no summary, are under it."""
        columns: dict[int, int] = {}
        faults = []
        for place, name in names.items():
            found = labels.get(normalise_label(name), [])
            typed = [
                c
                for c in found
                if not is_blank(typed_in(sheet, Area(row + 1, c, row + 3, c))).all()
            ]
            own = [c for c in typed if not is_in_summary(Vector(sheet, False, c, row, row))]
            if len(found := own or typed or found) == 1 and found[0] not in columns.values():
                columns[place] = found[0]
            elif found or place in self.file.used:
                count = "more than one" if found else "no"
                faults.append(
                    f'row {row} of {sheet.name} has {count} header "{name.strip()}" for that column'
                    f" of {self.file.name}; use the same headers in both, and each only once"
                )
        if faults:
            self.nearest = max(self.nearest, (len(labels), faults[0]))
        return {} if faults else columns

    def _repeats(self, block: Block, columns: dict[int, int]) -> bool:
        """Whether the first row is the block's header, as when the headers are years."""
        above = [block.sheet.values.get(block.top - 1, column) for column in columns.values()]
        first = self.file.cells.values[self.file.start, list(columns)].tolist()
        return all(
            cell_label(self.workbook, a) == cell_label(self.workbook, b)
            for a, b in zip(above, first)
        )
