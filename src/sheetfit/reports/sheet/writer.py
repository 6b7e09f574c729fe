"""A report on a worksheet: its cells, the ToolPak's styles, and column widths."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula.address import Area
from sheetfit.reports.calculation import CalculatedReport, enter, transferred
from sheetfit.reports.model.description import NOTES, TITLE, Figure, Lane, Plot, ReportTable
from sheetfit.reports.model.layout import PlacedBlock, ReportLayout, address_of
from sheetfit.reports.model.sentences import width_of
from sheetfit.reports.sheet.number_formats import OWN_FORMATS, NumberStyle
from sheetfit.values import BLANK, identical
from sheetfit.xlsx.document import Document
from sheetfit.xlsx.formatting import merged_cells
from sheetfit.xlsx.formatting.conditional_formats import add_formula_rule
from sheetfit.xlsx.formatting.styles import Style, apply_style

_RED = "C00000"
_MOST_WATCHED_CELLS = 5_000  # Excel works the rule out for each cell that it paints
_HEAD = Style(italic=True, align="center", top="medium", bottom="thin")
_FOOT = Style(bottom="medium")
_SUBHEAD = Style(italic=True, align="right", bottom="medium")
_PROSE = Style(wrap=True, align="left", vertical="center")
_HEADING = Style(bold=True)
_QUIET = Style(color="7F7F7F")
_TITLE = Style(bold=True, size=14, color="1F3864")
_GAP_WIDTH, _PADDING, _WIDEST = 3.0, 1, 60  # in digits
_CASE_DIFFERENCE = 0.1  # of a digit's width
_LABELS_MEASURED = 100  # of a long column, the first are enough to choose its width


class UsualWidths(NamedTuple):
    """The least widths of a column of numbers, and of the first column of a sentence."""

    number: float
    prose: float


_ROOMY, _COMPACT = UsualWidths(13.5, 24), UsualWidths(10.5, 16)


def blocks_to_write(layout: ReportLayout, values: bool) -> list[PlacedBlock]:
    """The blocks that go on the sheet. Constants need no working, unless a chart is of it."""
    blocks = [placed for placed in layout.blocks.values() if placed.lane < Lane.UNSEEN]
    if not values:
        return blocks
    plots = [placed.block for placed in blocks if isinstance(placed.block, Plot)]
    names = [
        name for plot in plots for c in plot.curves for name in (c.x, c.y, c.live_label) if name
    ]
    charted = [
        a.area for name in names if (a := address_of(name, layout.names)).sheet == layout.sheet
    ]
    return [p for p in blocks if p.lane < Lane.WORKING or any(map(p.area.overlap, charted))]


def write_cells(
    document: Document,
    layout: ReportLayout,
    blocks: list[PlacedBlock],
    constants: CalculatedReport | None,
    kept: Collection[Area] = (),
) -> None:
    """Write formulas, or else the values that they have in `constants`."""
    workbook = document.workbook
    sheet = workbook.sheet(layout.sheet)
    for placed in blocks:
        sources = constants.layout.blocks[placed.block.key].pieces if constants else placed.pieces
        for piece, source in zip(placed.pieces, sources):  # constants lack the guard's sentence
            if piece.area in kept:
                continue
            if constants:
                values = transferred(constants.read(source.area), constants.workbook, workbook)
                values[identical(values, workbook.texts.box(""))] = BLANK
                workbook.write(sheet, piece.area, values)
            else:
                enter(workbook, layout, piece)


def apply_formatting(
    document: Document,
    sheet: Sheet,
    blocks: list[PlacedBlock],
    numbers: Sequence[NumberStyle],
    is_refresh: bool,
) -> None:
    """Give the blocks their styles, and merge the cells of sentences.

    A refresh keeps the number formats that the user has chosen.
    """
    for placed in blocks:
        for area, style in _styles(placed):
            apply_style(document, sheet, area, style)
    for area, code, _ in numbers:
        if code is None:
            apply_style(document, sheet, area, Style(align="center"))
            continue
        held = document.number_format(sheet, area.top, area.left)
        if not is_refresh or held in OWN_FORMATS:
            apply_style(document, sheet, area, Style(number_format=code))
    prose = [piece.extent for placed in blocks for piece in placed.pieces if piece.role == "prose"]
    merged_cells.merge(document, sheet, prose)


def column_widths(
    layout: ReportLayout, blocks: Sequence[PlacedBlock], numbers: Sequence[NumberStyle]
) -> dict[int, float]:
    """The width of each column up to the working, and of those that the working takes."""
    usual = _COMPACT if layout.report.headline else _ROOMY
    needs = [need for placed in blocks for need in _widths(placed, usual)]
    needs += [(style.area.left, style.width + _PADDING) for style in numbers]
    last = max(placed.area.right for placed in blocks if placed.lane < Lane.WORKING)
    widths = dict.fromkeys(range(layout.corner.left, last + 2), _GAP_WIDTH)
    for column, width in needs:
        widths[column] = max(widths.get(column, 0), min(width, _WIDEST))
    return widths


def _styles(placed: PlacedBlock) -> Iterator[tuple[Area, Style]]:
    """The areas of a block that have a style, each with that style."""
    block, area, body, pieces, *_ = placed
    if isinstance(block, ReportTable):
        if block.head:
            head = body._replace(top=body.top - 1, bottom=body.top - 1)
            yield head, _HEAD._replace(align="centerContinuous") if block.across else _HEAD
            if not block.across:
                yield from _aligned_heads(placed)
        if block.ruled and block.rows:
            yield area._replace(top=area.bottom), _FOOT
        for row in block.subheads:
            yield body._replace(top=body.top + row, bottom=body.top + row), _SUBHEAD
    for piece in pieces:
        if piece.role == "prose":
            yield piece.area, _PROSE
        elif piece.role == "title":
            yield piece.area, _TITLE if block.key == TITLE else _HEADING
        elif piece.figure.centred:
            yield piece.area, Style(align="center")
        if placed.lane is Lane.WORKING:
            if piece.role != "body":
                yield piece.area, _QUIET
            elif piece.figure.number_format:
                yield piece.area, Style(number_format=piece.figure.number_format)


def _aligned_heads(placed: PlacedBlock) -> Iterator[tuple[Area, Style]]:
    """Each heading's cell, aligned as the first cell under it is."""
    firsts = {p.area.left: p.figure for p in reversed(placed.pieces) if p.role == "body"}
    for piece in placed.pieces:
        figure = firsts.get(piece.area.left)
        if piece.role == "head" and figure and not figure.centred:
            is_text = isinstance(figure.content, list | tuple) and _longest_label(figure) > 0
            yield piece.area, Style(align="left" if is_text else "right")


def _widths(placed: PlacedBlock, usual: UsualWidths) -> Iterator[tuple[int, float]]:
    """The widths that a block needs, by column. A column may come several times."""
    area, block = placed.area, placed.block
    yield from ((column, usual.number) for column in range(area.left, area.right + 1))
    for piece in placed.pieces:
        if piece.role == "prose":
            yield piece.area.left, usual.prose
        elif piece.role == "body" or (piece.role == "head" and not getattr(block, "across", False)):
            yield piece.area.left, _longest_label(piece.figure) + _PADDING


def _longest_label(figure: Figure) -> float:
    content = figure.content
    labels = content[:_LABELS_MEASURED] if isinstance(content, list | tuple) else ()
    return max((_label_width(label) for label in labels if isinstance(label, str)), default=0)


def _label_width(label: str) -> float:
    """A label's width in digits, of which a small letter takes less and a capital more."""
    capitals, small = sum(map(str.isupper, label)), sum(map(str.islower, label))
    return width_of(label) + _CASE_DIFFERENCE * (capitals - small)


def add_strikethrough(
    document: Document, layout: ReportLayout, blocks: Sequence[PlacedBlock], names: Sequence[str]
) -> None:
    """Add conditional formats that strike the report through while a defined name is true.

    They put no formula in any cell, so they serve a report of constants too.
    """
    if not names:
        return
    sheet, formula = document.workbook.sheet(layout.sheet), f"OR({','.join(names)})"
    titles = [
        piece.area
        for placed in blocks
        for piece in placed.pieces
        if piece.role == "title"
        and (piece.area == layout.corner or placed.block.key in (NOTES, TITLE))
    ]
    tables = [p.body for p in blocks if isinstance(p.block, ReportTable) and p.lane < Lane.WORKING]
    tables = [body for body in tables if body.height > 0]
    if sum(cells.area.size for cells in layout.report.recipe.data) > _MOST_WATCHED_CELLS:
        tables = [tables[0]._replace(bottom=tables[0].top)]
    warning = f';;;"{layout.report.words("outdated")}"'  # a number format's section for text
    title_style = Style(bold=True, color=_RED, number_format=warning)
    add_formula_rule(document, sheet, titles, formula, title_style)
    add_formula_rule(document, sheet, tables, formula, Style(strike=True, color=_RED))
