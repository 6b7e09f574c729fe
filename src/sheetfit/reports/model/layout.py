"""Where on a sheet each part of a report stands, and so what the names in its formulas mean."""

import re
from collections.abc import Iterator, Mapping
from math import ceil
from typing import NamedTuple

from sheetfit.formula.address import Address, Area, column_letters, quote_sheet
from sheetfit.reports.model.description import (
    Block,
    Cell,
    Figure,
    Lane,
    Paragraph,
    Plot,
    Report,
    ReportTable,
)
from sheetfit.reports.model.sentences import Sentence, literal, unless_error

_QUOTED = r""""[^"]*"|'[^']*'|[\w.]+!"""
_NAME = re.compile(rf"{_QUOTED}|(?P<moving>@?)\b(?P<name>[a-z]\w*)(?:\[(?P<index>[^]]*)\])?")
PROSE_COLUMNS, PROSE_LENGTH = 8, 114  # of a line of a sentence
# A report with a headline is narrower, so that it fits a screen and a page.
_HEADLINE_COLUMNS, _HEADLINE_LENGTH = 7, 84
_HEADLINE_CHART_ROWS = 20
_GROWING_ROWS = 5  # for an equation that may gain terms, so that the tables under it stay put
_CHARTS_ACROSS = 3  # as many as fit a page's width
# More empty columns before a lane, to keep it off the first page or the first screen.
_EXTRA_GAPS = {Lane.CHARTS: 1, Lane.WORKING: 7}
CHART_ROWS, CHART_COLUMNS = 17, 6
_WIDE_CHART = 28, 9


class Piece(NamedTuple):
    """A figure, label or sentence, with the cells that it takes."""

    area: Area
    figure: Figure
    role: str  # "title", "head", "body" or "prose"
    extent: Area  # a sentence is merged over more than its own cell


class PlacedBlock(NamedTuple):
    """A block with its cells, and the pieces in them."""

    block: Block
    area: Area
    body: Area  # without title and head
    pieces: list[Piece]
    lane: Lane = Lane.MAIN
    rows_above: int = 0  # in its lane


class ReportLayout:
    """A report's blocks placed from a corner cell, and the address of each named figure."""

    def __init__(self, report: Report, corner: Address) -> None:
        self.report, self.sheet = report, corner.sheet
        self.corner = Area.cell(corner.area.top, corner.area.left)
        self.blocks: dict[str, PlacedBlock] = {}
        left = self.corner.left
        for lane in Lane:
            if report.headline:
                left += _EXTRA_GAPS.get(lane, 0)
            if placed := list(self._lane(lane, left)):
                self.blocks |= {one.block.key: one for one in placed}
                left = max(one.area.right for one in placed) + 2
        self.names = dict(report.inputs)
        for key, block in self.blocks.items():
            own = _named_areas(block.pieces)
            if clashes := own.keys() & self.names.keys():
                raise ValueError(f"{key} reuses the name {min(clashes)}")
            self.names |= {name: Address(self.sheet, area) for name, area in own.items()}

    def _lane(self, lane: Lane, left: int) -> Iterator[PlacedBlock]:
        """The blocks of a lane, placed from the top down."""
        last: Area | None = None
        bottom = 0
        blocks = [block for block in self.report.blocks if self._lane_of(block) is lane]
        is_grid = lane is Lane.CHARTS and bool(self.report.headline)
        for place, block in enumerate(sorted(blocks, key=self._rank)):
            gap = 1 if isinstance(block, Plot) else block.gap
            if last is None:
                corner = self.corner.top, left
            elif is_grid and place % _CHARTS_ACROSS:
                corner = last.top, last.right + 1
            elif isinstance(block, ReportTable) and block.beside:
                corner = last.top, last.right + gap + 1
            else:
                corner = bottom + gap + 1, left
            placed = self._block(block, *corner)
            yield placed._replace(lane=lane, rows_above=placed.area.top - self.corner.top)
            last, bottom = placed.area, max(bottom, placed.area.bottom)
            if _may_grow(block) and block.key in self.report.headline:
                bottom = max(bottom, last.top + _GROWING_ROWS - 1)

    def _lane_of(self, block: Block) -> Lane:
        if block.key in self.report.headline:
            return Lane.BESIDE
        if isinstance(block, Plot):
            return Lane.CHARTS if block.on_sheet else Lane.UNSEEN
        return block.lane

    def _rank(self, block: Block) -> int:
        """The order in a lane: the headline first, and last what may grow."""
        headline = self.report.headline
        if block.key in headline:
            return headline.index(block.key) - len(headline)
        return int(_may_grow(block))

    def _chart_size(self, plot: Plot) -> tuple[int, int]:
        if plot.key in self.report.headline:
            return _HEADLINE_CHART_ROWS, _HEADLINE_COLUMNS
        return (
            _WIDE_CHART if plot.wide and not self.report.headline else (CHART_ROWS, CHART_COLUMNS)
        )

    def _block(self, block: Block, top: int, left: int) -> PlacedBlock:
        """A block, placed with its first cell at this row and column."""
        if isinstance(block, Plot):
            area = Area.sized(top, left, *self._chart_size(block))
            return PlacedBlock(block, area, area, [])
        above, row = [], top
        if block.title:
            above.append(_piece(block.title, row, left, "title"))
            row += 1 + (block.title_gap if isinstance(block, ReportTable) else 0)
        if isinstance(block, Paragraph):
            body = list(self._prose(block, row, left))
            bottom, right = max((p.extent.bottom for p in body), default=row - 1), left
        else:
            heads = enumerate(block.head, left)
            above += [_piece(label, row, column, "head") for column, label in heads if label]
            if block.head:
                row += 1
            body, bottom = _body(block, row, left)
            right = left + max(map(len, [block.head, *block.rows])) - 1
        right = max([left, right, *(piece.extent.right for piece in body)])
        area = Area(top, left, bottom, right)
        return PlacedBlock(block, area, area._replace(top=row), above + body)

    def _prose(self, text: Paragraph, row: int, left: int) -> Iterator[Piece]:
        """A paragraph's sentences, each with as many rows as it may need."""
        columns, length = PROSE_COLUMNS, PROSE_LENGTH
        if self.report.headline:
            columns, length = _HEADLINE_COLUMNS, _HEADLINE_LENGTH
        for sentence in text.sentences:
            if isinstance(sentence, Sentence):
                figure = Figure(unless_error(sentence, self.report.words("no_figure")).formula)
            else:
                figure = Figure([sentence])
            lines = max(1, ceil(literal(sentence).length / length))
            extent = Area.sized(row, left, lines, columns)
            yield Piece(Area.cell(row, left), figure, "prose", extent)
            row += lines


def _may_grow(block: Block) -> bool:
    return isinstance(block, Paragraph) and block.may_grow


def _named_areas(pieces: list[Piece]) -> dict[str, Area]:
    """The area that each name spans."""
    areas: dict[str, Area] = {}
    for piece in pieces:
        for name in piece.figure.name.split():
            areas[name] = areas.get(name, piece.area).span(piece.area)
    return areas


def _body(table: ReportTable, row: int, left: int) -> tuple[list[Piece], int]:
    """The pieces of a table's rows, and the number of its last row."""
    pieces = []
    for cells in table.rows:
        column, height = left, 1
        for cell in cells:
            piece = _piece(cell, row, column, "body")
            if cell is not None:
                pieces.append(piece)
            column, height = piece.area.right + 1, max(height, piece.area.height)
        row += height
    return pieces, row - 1


def _piece(cell: Cell, row: int, column: int, role: str) -> Piece:
    figure = cell if isinstance(cell, Figure) else Figure([cell])
    area = Area.sized(row, column, figure.rows, figure.width)
    return Piece(area, figure, role, area)


def with_addresses(formula: str, names: Mapping[str, Address], sheet: str) -> str:
    """A formula with its names replaced by addresses, as its first cell on that sheet has it."""

    def reference(match: re.Match[str]) -> str:
        if match["name"] is None:
            return match[0]
        home, area = names[match["name"]]
        area = _part(area, match["index"] or ("0,:" if match["moving"] else ":,:"))
        prefix = "" if home == sheet else quote_sheet(home) + "!"
        return prefix + _text(area, "" if match["moving"] else "$")

    return _NAME.sub(reference, formula)


def address_of(name: str, names: Mapping[str, Address]) -> Address:
    """The cells that `y` or `y[1:]` stands for."""
    bare, _, index = name.removesuffix("]").partition("[")
    sheet, area = names[bare]
    return Address(sheet, _part(area, index or ":,:"))


def _part(area: Area, index: str) -> Area:
    """The part of an area that an index such as `1:` or `2,0` picks."""
    if "," not in index:
        index = f":,{index}" if area.height == 1 else f"{index},:"
    down, across = index.split(",")
    rows = _picked(range(area.top, area.bottom + 1), down)
    columns = _picked(range(area.left, area.right + 1), across)
    return Area(rows[0], columns[0], rows[-1], columns[-1])


def _picked(places: range, index: str) -> range | list[int]:
    """The row or column numbers that an index or a slice picks."""
    if ":" not in index:
        return [places[int(index)]]
    return places[slice(*(int(end) if end else None for end in index.split(":")))]


def _text(area: Area, row_mark: str) -> str:
    """An area as a reference with fixed columns. Its rows are fixed if `row_mark` is `$`."""
    corners = dict.fromkeys([(area.top, area.left), (area.bottom, area.right)])
    return ":".join(f"${column_letters(column)}{row_mark}{row}" for row, column in corners)
