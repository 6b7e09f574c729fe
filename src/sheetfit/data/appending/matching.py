"""Which data a file's rows belong to, and which column each of its columns goes into."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from sheetfit.data.appending.blocks import DataBlock, FoundRows, block_under, blocks_on
from sheetfit.data.appending.filled import last_prepared_row
from sheetfit.data.appending.incoming import Incoming
from sheetfit.data.detection import Headers, is_in_summary
from sheetfit.data.detection.labels import cell_label, normalise_label
from sheetfit.data.vectors import Vector
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address, AddressSet, Area
from sheetfit.values import is_blank
from sheetfit.xlsx.document import Document

_ROWS_UNDER_HEADER = 3  # data start within these, after units or an empty row


class Destination(NamedTuple):
    """The block that a file's rows go under, and how the file's columns map to it."""

    block: DataBlock
    header: int  # the file's header row, or the row before its first
    columns: dict[int, int]  # for each column of the file, that of the sheet


def destination(
    document: Document,
    incoming: Incoming,
    sheet: str | None,
    excluded: AddressSet,
    may_be_empty: bool = False,
    found_rows: FoundRows | None = None,
) -> Destination:
    """Find where a file's rows go. Without a sheet's name, the active sheet is tried first.

    With `may_be_empty`, headers with nothing under them will do if no data fit.
    """
    workbook = document.workbook
    first = workbook.sheet(sheet) if sheet else document.active_sheet
    others = [] if sheet else [other for other in workbook.sheets if other is not first]
    search = _DestinationSearch(workbook, incoming, excluded, found_rows)
    ways = [search.by_header, search.by_position]
    for way in [*ways, search.by_bare_header] if may_be_empty else ways:
        for sheets in ([first], others):
            found = [match for candidate in sheets for match in way(candidate)]
            if len(found) > 1:
                places = [Address(match.block.sheet.name, match.block.area) for match in found[:2]]
                raise SheetfitError("append.fits_two", file=incoming.name, places=places)
            if found:
                return found[0]
    raise search.refusal(first)


class _DestinationSearch:
    """The search for the block of data that incoming rows belong to."""

    def __init__(
        self,
        workbook: Workbook,
        incoming: Incoming,
        excluded: AddressSet,
        found_rows: FoundRows | None,
    ) -> None:
        self.found_rows = found_rows
        self.workbook, self.file, self.excluded = workbook, incoming, excluded
        self.most_matched = 0  # headers, in the row that came nearest to matching
        self.nearest_fault: SheetfitError | None = None

    def by_header(self, sheet: Sheet) -> Iterator[Destination]:
        """The blocks on a sheet that have the file's headers."""
        for header, names in self.file.headers.items():
            found = []
            for row, labels in self._labels(sheet, names).items():
                if not (columns := self._columns(sheet, row, labels, names)):
                    continue
                wanted = sorted(columns.values())
                block = block_under(
                    self.workbook, sheet, row, wanted, self.excluded, self.found_rows
                )
                if block and set(wanted) <= set(block.columns):
                    found.append(Destination(block, header, columns))
            if self.most_matched >= len(names):  # the real data may have a header twice
                found = [match for match in found if not match.block.is_summary]
            if found:
                yield from found
                return

    def by_bare_header(self, sheet: Sheet) -> Iterator[Destination]:
        """The rows of a sheet that have the file's headers, and nothing typed under them."""
        for header, names in self.file.headers.items():
            for row, labels in self._labels(sheet, names).items():
                columns = self._columns(sheet, row, labels, names)
                block = DataBlock(sheet, row + 1, row + 1, sorted(columns.values()))
                if columns and is_blank(sheet.read_constants(block.area)).all():
                    yield Destination(
                        block._replace(last=last_prepared_row(block)), header, columns
                    )

    def by_position(self, sheet: Sheet) -> Iterator[Destination]:
        """For a file with no header: the blocks with as many columns, or as many typed ones."""
        if self.file.headers:
            return
        for block in blocks_on(self.workbook, sheet, self.excluded):
            for columns in (block.typed_columns, block.columns):
                if len(columns) == len(self.file.used):
                    chosen, start = dict(zip(self.file.used, columns)), self.file.start
                    header = start if self._repeats_header(block, chosen) else start - 1
                    yield Destination(block, header, chosen)
                    break

    def refusal(self, sheet: Sheet) -> SheetfitError:
        """The error that says why no destination was found."""
        if self._lies_in_rows(sheet):
            return SheetfitError("append.in_rows", sheet=sheet.name)
        if self.nearest_fault:
            return self.nearest_fault
        if self.file.headers:
            names = ", ".join(self.file.headers[max(self.file.headers)].values())
            return SheetfitError(
                "append.no_such_headers", sheet=sheet.name, file=self.file.name, names=names
            )
        return SheetfitError(
            "append.no_such_width", file=self.file.name, sheet=sheet.name, count=len(self.file.used)
        )

    def _lies_in_rows(self, sheet: Sheet) -> bool:
        """True if the file's headers stand under each other in one column."""
        for names in self.file.headers.values():
            rows = self._labels(sheet, names).values()
            places = {(name, columns[0]) for row in rows for name, columns in row.items()}
            if len(places) == len(names) > 1 and len({column for _, column in places}) == 1:
                return True
        return False

    def _labels(self, sheet: Sheet, names: dict[int, str]) -> dict[int, dict[str, list[int]]]:
        """By row of the sheet, the columns in which each of the file's headers stands."""
        found: dict[int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        for cell in Headers(self.workbook, [sheet], self.excluded).cells_with(names.values()):
            label = normalise_label(cell_label(self.workbook, cell.read()[0]))
            found[cell.first][label].append(cell.place)
        return found

    def _columns(
        self, sheet: Sheet, row: int, labels: dict[str, list[int]], names: dict[int, str]
    ) -> dict[int, int]:
        """The sheet's column for each of the file's, by one row's labels; empty if any lacks one.

        A header that stands twice counts where typed data, and no summary, are under it.
        """
        columns: dict[int, int] = {}
        for place, name in names.items():
            found = labels.get(normalise_label(name), [])
            below = {c: Area(row + 1, c, row + _ROWS_UNDER_HEADER, c) for c in found}
            typed = [c for c in found if not is_blank(sheet.read_constants(below[c])).all()]
            own = [c for c in typed if not is_in_summary(Vector(sheet, False, c, row, row))]
            found = own or typed or found
            if len(found) == 1 and found[0] not in columns.values():
                columns[place] = found[0]
            elif found or place in self.file.used:
                if len(labels) > self.most_matched:
                    code = "append.header_twice" if found else "append.header_lacking"
                    self.most_matched = len(labels)
                    self.nearest_fault = SheetfitError(
                        code, row=row, sheet=sheet.name, name=name.strip(), file=self.file.name
                    )
                return {}
        return columns

    def _repeats_header(self, block: DataBlock, columns: dict[int, int]) -> bool:
        """True if the file's first row is the block's header, as when the headers are years."""
        above = [block.sheet.values.get(block.top - 1, column) for column in columns.values()]
        first = self.file.cells.values[self.file.start, list(columns)].tolist()
        label = partial(cell_label, self.workbook)
        return list(map(label, above)) == list(map(label, first))
