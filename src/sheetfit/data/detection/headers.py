"""Headers: finding a column by its header, and the header of a column of numbers."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import islice

import numpy as np

from sheetfit.data.detection.cell_kinds import CellKinds, classify_cells
from sheetfit.data.detection.labels import YEARS, cell_label, name_and_unit, normalise_label
from sheetfit.data.detection.sources import DataRange, find_data
from sheetfit.data.text_values.text_columns import TextColumn
from sheetfit.data.vectors import Vector
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address, AddressSet
from sheetfit.i18n.messages import Message
from sheetfit.values import TEXT_TAG, bits, is_blank, is_number, is_text

_REACH = 4  # cells above and below a column's first number that are looked at
_COMPARED = 20  # numbers under a cell that show their usual size
_OUTLIER_RANGES = 2  # a number this many ranges from their median is not one of them
_ONLY_A_UNIT = r"[(\[（].*[)\]）]"
_MOST_IN_A_COLUMN = 50  # a text that is repeated more often is a value, not a header
_GLANCE = 4  # cells under a header that show whether it heads numbers
_COLUMNS_LISTED = 20  # in a message
_COLUMNS_TRIED = 60  # for a header that resembles an unknown one
_NEIGHBOURS = (-3, -2, -1, 1, 2, 3)  # steps to the cells that show a row to be headers


class Headers:
    """The headers on some sheets of a calculated workbook, outside the excluded cells."""

    def __init__(self, workbook: Workbook, sheets: Sequence[Sheet], excluded: Iterable[Address]):
        self._workbook, self._sheets, self._excluded = workbook, sheets, AddressSet(excluded)

    def find(self, text: str, in_rows: bool = False) -> list[DataRange]:
        """The columns that the text may mean. Those that suit it less well are left out.

        Where it heads both a column and a row, `in_rows` says which to prefer.
        """
        ranked: list[tuple[tuple[bool, ...], DataRange]] = []
        for cell in self._candidates(text):
            headers = cell, cell.across(cell.first, cell.place, cell.place)
            if any(_is_among(h, source) for _, source in ranked for h in headers):
                continue  # the header again, as on each page of a printout
            for header in headers:
                source = self._under(header)
                if source and (faults := self._faults(source, header, text, in_rows)):
                    ranked.append((faults, source))
        fewest = min((faults for faults, _ in ranked), default=None)
        return [source for faults, source in ranked if faults == fewest]

    def numeric(self, in_rows: bool = False) -> Iterator[DataRange]:
        """Each column of numbers that has a header. A remark among the data heads nothing."""
        ends: dict[tuple[Sheet, int], int] = {}
        for header in self._heads(in_rows):
            column = header.sheet, header.place
            if header.first <= ends.get(column, 0):
                continue
            if (source := self._under(header)) and source.line.length > 1:
                ends[column] = source.line.last
                yield source

    def name_of(self, source: DataRange) -> str:
        return cell_label(self._workbook, source.label.read()[0]) if source.label else ""

    def listing(self) -> Message:
        """The numeric columns, for the end of a message that asks for a choice."""
        if not (sources := self._first_columns):
            return Message("data.no_columns")
        names = [f"{self.name_of(s)} ({s.line.address})" for s in sources[:_COLUMNS_LISTED]]
        code = "data.first_columns" if len(sources) > len(names) else "data.columns"
        return Message(code, names=", ".join(names))

    def unknown(self, text: str) -> SheetfitError:
        """The refusal of a text that heads no data, with a hint at what may be meant."""
        from difflib import get_close_matches

        refusal = partial(SheetfitError, text=text, columns=self.listing())
        for cell in self._candidates(text):
            if is_blank(cell.between(cell.first + 1, cell.first + _GLANCE).read()).all():
                return refusal("data.nothing_under_header", cell=cell.address)
        if re.fullmatch("[A-Z]{1,2}", text):
            return refusal("data.header_is_letter")
        wanted = normalise_label(text)
        names = {normalise_label(name): name for name in map(self.name_of, self._first_columns)}
        bare = {normalise_label(name_and_unit(name)[0]): name for name in names.values()} | names
        if close := get_close_matches(wanted, bare, 1) or [n for n in names if wanted in n]:
            return refusal("data.header_misspelt", meant=bare[close[0]])
        return refusal("data.header_is_list" if re.search("[,;]", text) else "data.no_header")

    @cached_property
    def _first_columns(self) -> list[DataRange]:
        """The first numeric columns with headers, or else such rows."""
        in_columns = list(islice(self.numeric(), _COLUMNS_TRIED))
        return in_columns or list(islice(self.numeric(in_rows=True), _COLUMNS_TRIED))

    def _under(self, header: Vector) -> DataRange | None:
        """The data under a header."""
        return find_data(self._workbook, header.at(header.first + 1), header, self._excluded)

    def cells_with(self, labels: Iterable[str]) -> Iterator[Vector]:
        """The cells that hold any of the labels, whatever their case and spacing."""
        wanted, strings = set(map(normalise_label, labels)), self._workbook.texts.strings
        return self._cells_holding(
            [p for p, s in enumerate(strings) if normalise_label(s) in wanted]
        )

    def _candidates(self, text: str) -> Iterator[Vector]:
        """The cells that hold the text with or without a unit, or the number that it spells."""
        wanted, strings = normalise_label(text), self._workbook.texts.strings
        word = wanted.partition(" ")[0]  # a quick sieve, as there may be a million strings
        places = [place for place, s in enumerate(strings) if not s.isascii() or word in s.lower()]
        places = [place for place in places if wanted in _spellings(strings[place])]
        [number] = TextColumn([text], self._workbook.settings.date1904).read().values
        return self._cells_holding(places, number)

    def _cells_holding(self, texts: list[int], number: float = np.nan) -> Iterator[Vector]:
        """The cells with one of these texts of the pool, or that start a column with the number."""
        if not texts and np.isnan(number):
            return
        patterns = np.array(texts, np.int64) + TEXT_TAG
        for sheet in self._sheets:
            for area in sheet.values.blocks():
                cells = sheet.values.read(area).T
                found = np.isin(bits(cells), patterns)
                if not np.isnan(number):
                    is_first = cells == number
                    is_first[:, 1:] &= ~is_number(cells[:, :-1])
                    found |= is_first
                for offset in np.flatnonzero(found.any(axis=1)).tolist():
                    rows = (np.flatnonzero(found[offset])[:_MOST_IN_A_COLUMN] + area.top).tolist()
                    lines = (Vector(sheet, False, area.left + offset, row, row) for row in rows)
                    yield from filter(self._is_allowed, lines)

    def _heads(self, in_rows: bool) -> Iterator[Vector]:
        """The cells that head two or more numbers."""
        for cell in filter(self._is_allowed, self._starts(in_rows)):
            above = cell if in_rows else cell.at(cell.first - 1)
            if self._leading_numbers(above).sum() < 2:
                continue
            if header := cell if in_rows else heading_of(self._workbook, cell):
                yield header

    def _starts(self, in_rows: bool) -> Iterator[Vector]:
        """The first cell of each stretch of numbers; in rows, each word that something follows."""
        for sheet in self._sheets:
            for area, cells in sheet.values.columns():
                contents = classify_cells(self._workbook, cells)
                if in_rows:
                    starts = contents.words & ~is_blank(sheet.read(area.moved(0, 1))[:, 0])
                else:
                    starts = contents.numbers & ~np.append(False, contents.numbers[:-1])
                for row in (np.flatnonzero(starts)[:_MOST_IN_A_COLUMN] + area.top).tolist():
                    yield Vector.of(sheet, area._replace(top=row, bottom=row), in_rows)[0]

    def _is_allowed(self, cell: Vector) -> bool:
        return not self._excluded.overlaps(cell.address)

    def _leading_numbers(self, header: Vector) -> np.ndarray:
        """A mask of the numbers among the first cells under a header."""
        glance = header.between(header.first + 1, header.first + _GLANCE)
        return classify_cells(self._workbook, glance.read()).numbers

    def _faults(
        self, source: DataRange, header: Vector, text: str, in_rows: bool
    ) -> tuple[bool, ...] | None:
        """The signs that this is not the column meant, worst first; None if it cannot be."""
        name, contents = self.name_of(source), classify_cells(self._workbook, source.line.read())
        is_figure = bool(is_number(header.read())[0])
        if not contents.is_numeric and (is_figure or not self._heads_words(header)):
            return None
        return (
            is_figure and (header.in_rows or heading_of(self._workbook, header) != header),
            source.line.length < 2,
            not contents.is_numeric,
            header.in_rows != in_rows,
            is_in_summary(header),
            bool(contents.is_numeric and contents.words[0]),
            normalise_label(name) != normalise_label(text),
            len(text.strip()) == 1 and name != text.strip(),  # x and X may be different things
        )

    def _heads_words(self, header: Vector) -> bool:
        """True if a cell above words is their header: its neighbours head numbers."""
        sides = [header.beside(steps) for steps in _NEIGHBOURS]
        sides = [side for side in sides if side.area.on_sheet]
        heads = [side for side in sides if classify_cells(self._workbook, side.read()).words[0]]
        return any(self._leading_numbers(head).sum() > 1 for head in heads)


def _is_among(cell: Vector, source: DataRange) -> bool:
    """True if the cell lies under some of a column's numbers, and above the rest."""
    line = source.line
    is_inside = cell == line.at(cell.first) and line.first < cell.first < line.last
    return is_inside and bool(is_number(line.between(line.first, cell.first).read()).any())


def _spellings(header: str) -> tuple[str, str]:
    """The normalised header with and without its unit."""
    whole = normalise_label(header)
    return whole, name_and_unit(whole)[0]


def is_in_summary(header: Vector) -> bool:
    """True if the header is in a summary table: one with row labels under an empty corner."""
    corner = header.between(header.first, header.first + 1)
    while corner.place > 1:
        corner = corner.beside(-1)
        if is_blank(corner.read())[0]:
            break
    cells = corner.read()
    return bool(is_blank(cells)[0] and is_text(cells)[1])


def heading_of(workbook: Workbook, first: Vector) -> Vector | None:
    """The header of the numbers that begin in this cell. It may be that cell, as a year can be."""
    around = first.between(max(first.first - _REACH, 1), first.first + _REACH)
    own, here = classify_cells(workbook, around.read()), first.first - around.first
    sides = [around.beside(step) for step in (-1, 1) if first.beside(step).area.on_sheet]
    tops = [classify_cells(workbook, side.read()) for side in sides]
    tops = [top for top in tops if top.numbers[here + 1 :].sum() > 1]  # the numeric neighbours
    start = np.flatnonzero(own.numbers[:here]).max(initial=-1) + 1
    places = (np.flatnonzero(own.words[start:here]) + start).tolist()
    may_be_name = here - 1 not in places and own.numbers[here + 1]
    if may_be_name and _is_number_as_name(workbook, first, tops, here, places):
        return first
    if not places:
        return None
    place = places.pop()
    for upper in reversed(places):
        text = cell_label(workbook, around.at(around.first + place).read()[0])
        is_row_of_headers = any(top.words[upper] and not top.words[place] for top in tops)
        if is_row_of_headers or re.fullmatch(_ONLY_A_UNIT, text):
            place = upper
    is_among_data = start == place > 0 and (not tops or any(top.numbers[place] for top in tops))
    return None if is_among_data else around.at(around.first + place)


def _is_number_as_name(
    workbook: Workbook, cell: Vector, sides: list[CellKinds], here: int, words_above: list[int]
) -> bool:
    """True if a number is a header: it stands beside another header, or in a row of years."""
    if any(side.words[place] for side in sides for place in words_above):
        return False
    if any(side.words[here] and not side.numbers[:here].any() for side in sides):
        return _is_outlier(workbook, cell)
    years = [_is_year(workbook, cell.beside(step)) for step in (-1, 1) if cell.place + step > 0]
    return any(years) and _is_year(workbook, cell) and _is_outlier(workbook, cell)


def _is_year(workbook: Workbook, cell: Vector) -> bool:
    text = cell_label(workbook, cell.read()[0])
    return text.isdecimal() and int(text) in YEARS


def _is_outlier(workbook: Workbook, cell: Vector) -> bool:
    """True if the cell holds text, or a number far from those under it."""
    first, *rest = cell.between(cell.first, cell.first + _COMPARED).read().tolist()
    numbers = np.array(rest)[~np.isnan(rest)]
    if len(numbers) < 2:
        return False
    return not abs(first - np.median(numbers)) <= _OUTLIER_RANGES * np.ptp(numbers)
