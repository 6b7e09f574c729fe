"""The guard: formulas by which a report shows on its sheet that the data have outrun it.

A report's `Assumptions` are summed into checksums. The guard compares them with the values that
they had when it was made, in whichever program has the workbook open.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from sheetfit import limits
from sheetfit.data.vectors import Vector
from sheetfit.engine.workbook import NotCalculated, Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address, AddressSet, Area
from sheetfit.formula.parser import FormulaError, parse
from sheetfit.reports.model.description import NOTES, Paragraph, Report
from sheetfit.reports.model.layout import ReportLayout, address_of
from sheetfit.reports.model.sentences import choice
from sheetfit.reports.sheet.edit_tracking import masked_areas
from sheetfit.values import is_error, is_logical, is_number, is_text

_LONGEST_CONDITION = 2_000  # characters; Excel's Name Manager takes no more
_NOISE = 1e-12  # relative; programs add in different orders, and LibreOffice saves 15 digits
_WATCHED_ROWS = 3  # under the data, since new rows may follow an empty one or a remark


def conditions(
    workbook: Workbook,
    layout: ReportLayout,
    values: bool,
    growing: Sequence[Address],
    excluded: AddressSet,
) -> list[str]:
    """The guard's formulas: all false now, and one true once the report is out of date.

    `growing` are the ranges that take in new rows, which cannot stand in `excluded` cells.
    """
    recipe = layout.report.recipe
    gaps, texts, numbers, figures = recipe.assumptions
    if values:
        gaps = texts = numbers = recipe.data
        figures = {}
    checksums = [_new_rows(workbook, cells, excluded) for cells in _joined_lines(growing)]
    checksums += map(_gap_checksum, _joined(gaps))
    checksums += map(_text_count, _joined(set(texts) - set(gaps)))
    checksums += map(_text_checksum, _with_text(workbook, texts))
    tests = [_differs(workbook, checksum) for checksum in checksums]
    logicals = [cells for cells in numbers if _holds_logicals(workbook, cells)]
    for cells in _without_errors(workbook, logicals):
        checksum = f"SUMPRODUCT(({cells.absolute()}=TRUE)*{_weights(cells)})"
        tests.append(_differs(workbook, checksum))
    for cells in _without_errors(workbook, set(numbers) - set(logicals)):
        checksum = f"SUMPRODUCT({cells.absolute()},{_weights(cells)})"
        tests.append(_differs(workbook, checksum, _magnitude(workbook, cells)))
    for name, total in figures.items():
        tests.append(f"SUM({address_of(name, layout.names).absolute()})<>{total}")
    return [f"IFERROR(OR({','.join(batch)}),TRUE)" for batch in _batches(tests)]


def with_warning(report: Report, guard: Sequence[str]) -> Report:
    """The report with a last sentence among its notes that is empty until the guard is raised."""
    warnings = [choice((condition, report.words("outdated"))) for condition in guard]
    blocks = [
        block._replace(sentences=[*block.sentences, *warnings])
        if isinstance(block, Paragraph) and block.key == NOTES
        else block
        for block in report.blocks
    ]
    return report._replace(blocks=blocks)


def is_raised(workbook: Workbook, guard: Iterable[str]) -> bool:
    """True if a condition of the guard holds, or cannot be calculated."""
    try:
        return any(_value(workbook, f"IF({condition},1,0)") != 0 for condition in guard)
    except (SheetfitError, FormulaError, NotCalculated):
        return True


def _value(workbook: Workbook, formula: str) -> float:
    return float(workbook.evaluate(parse(formula), workbook.sheets[0]).flat[0])


def _differs(workbook: Workbook, checksum: str, magnitude: float = 0) -> str:
    """A formula that is true once a checksum differs from its value now, beyond rounding."""
    now = _value(workbook, checksum)
    return f"ABS({checksum}-({now:.15G}))>{_NOISE * max(abs(now), magnitude):.1G}"


def _new_rows(workbook: Workbook, data: tuple[Address, bool], excluded: AddressSet) -> str:
    """A formula that counts the numbers just after the data, also in rows inserted there."""
    cells, in_rows = data
    lines = Vector.of(workbook.sheet(cells.sheet), cells.area, in_rows)
    end = lines[0].last
    last = min(end + _WATCHED_ROWS, limits.COLUMNS if in_rows else limits.ROWS)
    for line in lines:
        for area in excluded.on(cells.sheet):
            if taken := line.between(end, last).part_in(area):
                last = max(end, taken.first - 1)
    final = lines[0].at(end).area.span(lines[-1].at(end).area)
    watched = Address(cells.sheet, final.span(lines[0].at(last).area))
    is_typed = not all(line.sheet.run_at(*line.at(end).area[:2]) for line in lines)
    # Under typed numbers, a formula is a total and no new row.
    count = "SUMPRODUCT(ISNUMBER({0})*(1-ISFORMULA({0})))" if is_typed else "COUNT({0})"
    return "-".join(
        count.format(part.absolute()) for part in (watched, Address(cells.sheet, final))
    )


def _gap_checksum(cells: Address) -> str:
    """A checksum of which cells hold a number, a text or nothing.

    A logical counts as a number, since it is one in LibreOffice.
    """
    own = cells.absolute()
    return f"SUMPRODUCT(((ISNUMBER({own})+ISLOGICAL({own})>0)+3*ISTEXT({own}))*{_weights(cells)})"


def _text_count(cells: Address) -> str:
    return f"COUNTA({cells.absolute()})-COUNT({cells.absolute()})"


def _text_checksum(cells: Address) -> str:
    """A checksum of each text's length and first and last character."""
    own = cells.absolute()
    letters = f'LEN({own})+3*UNICODE({own}&" ")+7*UNICODE(RIGHT(" "&{own}))'
    return f"SUMPRODUCT(ISTEXT({own})*({letters})*{_weights(cells)})"


def _weights(cells: Address) -> str:
    """A formula for a different irrational weight in each cell, so that sorting shows."""
    area, own = cells.area, cells.absolute()
    first = cells._replace(area=Area.cell(area.top, area.left)).absolute()
    terms = ["PI()"]
    if area.height > 1:
        terms.append(f"ROW({own})-ROW({first})")
    if area.width > 1:
        terms.append(f"(COLUMN({own})-COLUMN({first}))*{area.height}")
    return f"SQRT({'+'.join(terms)})"


def _magnitude(workbook: Workbook, cells: Address) -> float:
    """A bound on the terms of the checksum of numbers, which may cancel."""
    values = workbook.read(workbook.sheet(cells.sheet), cells.area)
    return float(np.abs(values[is_number(values)]).sum() * np.sqrt(np.pi + cells.area.size))


def _holds_logicals(workbook: Workbook, cells: Address) -> bool:
    """True for logicals with no numbers. SUMPRODUCT skips them in Excel, but not in LibreOffice."""
    values = workbook.read(workbook.sheet(cells.sheet), cells.area)
    return bool(is_logical(values).any() and not is_number(values).any())


def _without_errors(workbook: Workbook, addresses: Iterable[Address]) -> Iterator[Address]:
    """The ranges without their error cells, which an excluded row may hold."""
    for sheet, area in _joined(addresses):
        errors = is_error(workbook.read(workbook.sheet(sheet), area))
        yield from (Address(sheet, part) for part in masked_areas(area, ~errors))


def _with_text(workbook: Workbook, addresses: Iterable[Address]) -> list[Address]:
    """Each column from its first text to its last, since turning numbers into text is slow."""
    found = []
    for name, area in _without_errors(workbook, addresses):
        for line in Vector.of(workbook.sheet(name), area):
            rows = np.flatnonzero(is_text(line.read())) + line.first
            if len(rows):
                found.append(line.between(int(rows[0]), int(rows[-1])).address)
    return _joined(found)


def _joined_lines(lines: Sequence[Address]) -> Iterator[tuple[Address, bool]]:
    """Neighbouring variables as blocks, each with whether its variables lie in rows."""
    for in_rows in (False, True):
        alike = [line for line in lines if (line.area.width > 1) is in_rows]
        yield from ((block, in_rows) for block in _joined(alike))


def _joined(addresses: Iterable[Address]) -> list[Address]:
    """The ranges, with those that make a rectangle joined, which keeps the formulas short."""
    blocks: list[Address] = []
    for sheet, area in sorted(set(addresses)):
        if blocks and blocks[-1].sheet == sheet:
            last = blocks[-1].area
            if not last.overlap(area) and last.span(area).size == last.size + area.size:
                area = blocks.pop().area.span(area)
        blocks.append(Address(sheet, area))
    return blocks


def _batches(tests: Iterable[str]) -> list[list[str]]:
    """The tests in groups that are each short enough for a defined name."""
    batches: list[list[str]] = []
    available = 0
    for test in tests:
        if len(test) > available:
            batches.append([])
            available = _LONGEST_CONDITION
        batches[-1].append(test)
        available -= len(test) + 1
    return batches
