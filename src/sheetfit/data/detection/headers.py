"""Finding a column by the text of its header."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

import numpy as np

from sheetfit.data.detection.cell_kinds import contents_of
from sheetfit.data.detection.headings import heading_of
from sheetfit.data.detection.labels import cell_label, name_and_unit, normalise_label
from sheetfit.data.detection.sources import Source, starting_at
from sheetfit.data.lines import Vector
from sheetfit.data.notes import listed
from sheetfit.data.text_values import text_columns
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address
from sheetfit.values import bits, is_blank, is_number, is_text, payload

_MOST_IN_A_COLUMN = 50  # a text that is repeated more often is a value, not a header
_GLANCE = 4  # cells under a header that show whether it heads numbers
_COLUMNS_LISTED, _COLUMNS_TRIED = 20, 60


class Headers:
    """The headers on some sheets of a calculated workbook, outside the areas to avoid."""

    def __init__(self, workbook: Workbook, sheets: Sequence[Sheet], avoid: Sequence[Address]):
        self._workbook, self._sheets, self._avoid = workbook, sheets, avoid

    def find(self, text: str) -> list[Source]:
        """The columns that the text may mean. Those that suit it less well are left out."""
        ranked: list[tuple[tuple[bool, ...], Source]] = []
        for cell in self._cells_with(text):
            headers = cell, cell.across(cell.first, cell.place, cell.place)
            if any(_is_among(h, source) for _, source in ranked for h in headers):
                continue  # the header again, as on each page of a printout
            for header in headers:
                source = self._under(header)
                if source and not (faults := self._faults(source, header, text))[0]:
                    ranked.append((faults, source))
        fewest = min((faults for faults, _ in ranked), default=None)
        return [source for faults, source in ranked if faults == fewest]

    def numeric(self, in_rows: bool = False) -> Iterator[Source]:
        """Each column of numbers that has a header. A remark among the data heads nothing."""
        ends: dict[tuple[Sheet, int], int] = {}
        for header in self._heads(in_rows):
            column = header.sheet, header.place
            if header.first <= ends.get(column, 0):
                continue
            if (source := self._under(header)) and source.line.length > 1:
                ends[column] = source.line.last
                yield source

    def name_of(self, source: Source) -> str:
        return cell_label(self._workbook, source.label.read()[0]) if source.label else ""

    def listing(self) -> str:
        """The end of a message that asks for a choice of columns."""
        if not (sources := self._first_columns):
            return "no column of numbers has a header, so give ranges such as B2:B9"
        names = [f"{self.name_of(s)} ({s.line.address})" for s in sources[:_COLUMNS_LISTED]]
        more = " and more" * (len(sources) > len(names))
        return f"the columns of numbers are {', '.join(names)}{more}"

    def unknown(self, text: str) -> SheetfitError:
        from difflib import get_close_matches

        for cell in self._cells_with(text):
            if is_blank(cell.between(cell.first + 1, cell.first + _GLANCE).read()).all():
                cause = f'there are no data under "{text}" in {cell.address}'
                return SheetfitError(f"{cause}; {self.listing()}")
        names = {normalise_label(name): name for name in map(self.name_of, self._first_columns)}
        bare = {normalise_label(name_and_unit(name)[0]): name for name in names.values()} | names
        close = get_close_matches(normalise_label(text), bare, 1) or [
            n for n in names if normalise_label(text) in n
        ]
        hint = f' (did you mean "{bare[close[0]]}"?)' if close else ""
        if re.fullmatch("[A-Z]{1,2}", text):
            hint = f" (for the whole column, give {text}:{text})"
        elif re.search("[,;]", text) and not close:
            hint = " (for several, repeat the option)"
        return SheetfitError(f'"{text}" is no header, range or name{hint}; {self.listing()}')

    @cached_property
    def _first_columns(self) -> list[Source]:
        """Enough of them for a message."""
        in_columns = list(islice(self.numeric(), _COLUMNS_TRIED))
        return in_columns or list(islice(self.numeric(in_rows=True), _COLUMNS_TRIED))

    def _under(self, header: Vector) -> Source | None:
        return starting_at(self._workbook, header.at(header.first + 1), header, self._avoid)

    def _cells_with(self, text: str) -> Iterator[Vector]:
        """Where a text stands, or a number that it spells, such as a year, starts a column."""
        wanted = normalise_label(text)
        strings = self._workbook.texts.strings
        word = wanted.partition(" ")[0]  # a quick sieve, as there may be a million strings
        places = [place for place, s in enumerate(strings) if not s.isascii() or word in s.lower()]
        places = [place for place in places if wanted in _spellings(strings[place])]
        [number] = text_columns.read_column([text], date1904=self._workbook.date1904).values
        for sheet in self._sheets if places or not np.isnan(number) else ():
            for area, cells in sheet.values.columns():
                found = (cells == number) & ~np.append(False, is_number(cells)[:-1])
                texts = is_text(cells)
                found[texts] = np.isin(payload(cells[texts]), places)
                rows = (np.flatnonzero(found)[:_MOST_IN_A_COLUMN] + area.top).tolist()
                lines = (Vector(sheet, False, area.left, row, row) for row in rows)
                yield from filter(self._is_allowed, lines)

    def _heads(self, in_rows: bool) -> Iterator[Vector]:
        """The cells that head two or more numbers."""
        for cell in filter(self._is_allowed, self._starts(in_rows)):
            if in_rows:
                yield from [cell] if self._leading_numbers(cell).sum() > 1 else []
            elif self._leading_numbers(cell.at(cell.first - 1)).sum() > 1:
                yield from filter(None, [heading_of(self._workbook, cell)])

    def _starts(self, in_rows: bool) -> Iterator[Vector]:
        """The first cell of each stretch of numbers; in rows, each word that something follows."""
        for sheet in self._sheets:
            for area, cells in sheet.values.columns():
                contents = contents_of(self._workbook, cells)
                if in_rows:
                    starts = contents.words & ~is_blank(sheet.read(area.moved(0, 1))[:, 0])
                else:
                    starts = contents.numbers & ~np.append(False, contents.numbers[:-1])
                for row in (np.flatnonzero(starts)[:_MOST_IN_A_COLUMN] + area.top).tolist():
                    yield Vector.of(sheet, area._replace(top=row, bottom=row), in_rows)[0]

    def _is_allowed(self, cell: Vector) -> bool:
        return not any(a.sheet == cell.sheet.name and cell.part_in(a.area) for a in self._avoid)

    def _leading_numbers(self, header: Vector) -> np.ndarray:
        glance = header.between(header.first + 1, header.first + _GLANCE)
        return contents_of(self._workbook, glance.read()).numbers

    def _faults(self, source: Source, header: Vector, text: str) -> tuple[bool, ...]:
        """What speaks against a column, the worst first. The first rules it out."""
        name, contents = self.name_of(source), contents_of(self._workbook, source.line.read())
        is_figure = bool(is_number(header.read())[0])
        return (
            not contents.is_numeric and (is_figure or not self._heads_words(header)),
            is_figure and (header.in_rows or heading_of(self._workbook, header) != header),
            source.line.length < 2,
            not contents.is_numeric,
            header.in_rows,
            is_in_summary(header),
            bool(contents.is_numeric and contents.words[0]),
            normalise_label(name) != normalise_label(text),
            len(text.strip()) == 1 and name != text.strip(),  # x and X may be different things
        )

    def _heads_words(self, header: Vector) -> bool:
        """Whether a cell above words is their header: it is in a row of headers over numbers."""
        sides = [header.beside(steps) for steps in (-3, -2, -1, 1, 2, 3)]
        sides = [side for side in sides if side.area.on_sheet]
        heads = [side for side in sides if contents_of(self._workbook, side.read()).words[0]]
        return any(self._leading_numbers(head).sum() > 1 for head in heads)


def repeated(text: str, sources: Sequence[Source]) -> SheetfitError | None:
    """The refusal of a header that stands over different data in different places."""
    if all(np.array_equal(bits(s.line.read()), bits(sources[0].line.read())) for s in sources):
        return None
    cells = listed([source.label.address for source in sources if source.label])
    return SheetfitError(
        f'"{text}" heads different data in {cells}; give the range that you mean, '
        f"such as {sources[0].line.address}"
    )


def _is_among(cell: Vector, source: Source) -> bool:
    """Whether the cell lies under some of a column's numbers, and above the rest."""
    line = source.line
    is_inside = cell == line.at(cell.first) and line.first < cell.first < line.last
    return is_inside and bool(is_number(line.between(line.first, cell.first).read()).any())


def _spellings(header: str) -> tuple[str, str]:
    whole = normalise_label(header)
    return whole, name_and_unit(whole)[0]


def is_in_summary(header: Vector) -> bool:
    """Whether its table has row labels under an empty corner, as tests and correlations have."""
    corner = header.between(header.first, header.first + 1)
    while corner.place > 1 and not is_blank((corner := corner.beside(-1)).read())[0]:
        pass
    cells = corner.read()
    return bool(is_blank(cells)[0] and is_text(cells)[1])
