"""Which sheets are read on opening, and which of them together: a pass has a high fixed cost."""

from collections.abc import Iterator
from contextlib import suppress

from sheetfit.xlsx.cells import scanning
from sheetfit.xlsx.cells.chunks import read_chunks
from sheetfit.xlsx.cells.scanning import NotPlain, may_have_formulas
from sheetfit.xlsx.cells.value_reading import ValueReader
from sheetfit.xlsx.container.archive import Damaged
from sheetfit.xlsx.container.package import Package
from sheetfit.xlsx.parts.sheet_part import SheetPart

_UNUSUAL = (NotPlain, Damaged, UnicodeDecodeError)  # loading the sheet alone tells what it is


def load_sheets(
    package: Package, parts: list[SheetPart], reader: ValueReader, is_lazy: bool
) -> None:
    """Load all sheets; or if `is_lazy`, those with formulas and those that they seem to name."""
    for group in _groups(package, parts):
        if len(group) > 1:
            _load_together(group, reader, is_lazy)
        elif not is_lazy or _may_have_formulas(group[0]):
            group[0].load()


def _groups(package: Package, parts: list[SheetPart]) -> Iterator[list[SheetPart]]:
    """The sheets in groups that fit in one chunk. A larger one is alone."""
    group: list[SheetPart] = []
    group_size = 0
    for part in parts:
        size = package.size_of(part.part)
        if group and group_size + size > scanning.CHUNK:
            yield group
            group, group_size = [], 0
        group.append(part)
        group_size += size
    yield group


def _may_have_formulas(part: SheetPart) -> bool:
    try:
        return any(map(may_have_formulas, part.chunks()))
    except _UNUSUAL:
        return True


def _load_together(parts: list[SheetPart], reader: ValueReader, is_lazy: bool) -> None:
    with suppress(*_UNUSUAL):
        rows = {part: b"".join(part.chunks()) for part in parts}
        if is_lazy:
            parts = _needed(rows)
        chunks = read_chunks([rows[part] for part in parts], reader) if parts else []
        for part, chunk in zip(parts, chunks):
            part.load_from([chunk])
    for part in parts:
        part.load()


def _needed(rows: dict[SheetPart, bytes]) -> list[SheetPart]:
    """The sheets with formulas, and those that are named there and so will soon be asked for."""
    with_formulas = {part: xml for part, xml in rows.items() if may_have_formulas(xml)}
    referring = b"".join(xml for xml in with_formulas.values() if b"!" in xml)
    return [part for part in rows if part in with_formulas or part.sheet.name.encode() in referring]
