"""Inserting and deleting cells, as Excel's "shift cells down" and "shift cells up" do."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from sheetfit import limits
from sheetfit.engine.model.formulas import Mode
from sheetfit.engine.model.sheet import Sheet
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address, Area
from sheetfit.formula.parser import parse
from sheetfit.formula.printer import to_file
from sheetfit.formula.shifting import shifted
from sheetfit.formula.tree import Constant, Node, Reference, transform
from sheetfit.formula.vocabulary import DATA_TABLE
from sheetfit.values import Error
from sheetfit.xlsx.comments import move_comments
from sheetfit.xlsx.formatting.merged_cells import merge, unmerge
from sheetfit.xlsx.loaded_file import LoadedFile
from sheetfit.xlsx.references import ReferenceSite, areas_held, fill_formula, rewrite_references


class _MovedFormula(NamedTuple):
    """A formula at the place that its cells have been shifted to."""

    area: Area
    text: str
    mode: Mode
    is_block: bool


class CellShift:
    """The `ReferenceMapping` for cells that move down or up, and `make`, which moves them.

    `moved` has no rows if nothing stands under the cut. `deleted` are the cells that go.
    """

    def __init__(self, sheet: Sheet, moved: Area, rows: int, deleted: Area | None = None) -> None:
        self.sheet, self.moved, self.rows, self.deleted = sheet, moved, rows, deleted
        self.broken: list[ReferenceSite] = []  # they read deleted cells, or cannot follow

    def make(self, document: LoadedFile) -> None:
        """Move the cells with their styles, and all that refers to them or is anchored there."""
        workbook, sheet, moved = document.workbook, self.sheet, self.moved
        if self.rows > 0 or moved.height:
            self._move_drawings(document)
        if not moved.height and not self.deleted:
            return
        target = moved.moved(self.rows, 0)
        if moved.height:
            formulas = list(self._moved_formulas(document))
            constants, styles = sheet.read_constants(moved), document.styles_in(sheet, moved)
        for area in filter(None, (self.deleted, moved if moved.height else None)):
            under = area._replace(top=moved.bottom + 1, bottom=moved.bottom + 1)
            workbook.write(sheet, area, None)
            document.restyle(sheet, area, document.styles_in(sheet, under))
        self._move_attachments(document)
        rewrite_references(document, self, splits_short_fills=True)
        if moved.height:
            workbook.write(sheet, target, constants)
            document.restyle(sheet, target, styles)
            for area, text, mode, is_block in formulas:
                if is_block:
                    workbook.fill(sheet, area, parse(text), mode)
                else:
                    fill_formula(workbook, sheet, area, text, mode)

    def address(self, address: Address) -> Address:
        """Where some cells are after the shift."""
        if address.sheet != self.sheet.name:
            return address
        return address._replace(area=self.area(self.sheet, address.area))

    def area(self, sheet: Sheet, area: Area) -> Area:
        return (self._new_area(area) or area) if sheet is self.sheet else area

    def formulas(self, trees: list[Node], site: ReferenceSite) -> list[Node]:
        return [transform(tree, lambda node: self._new_node(node, site)) for tree in trees]

    def cannot_rewrite(self, text: str, site: ReferenceSite) -> None:
        """Record a formula as broken, if its text seems to name a row that moves."""
        name = self.sheet.name.replace("'", "''").lower()
        rows = map(int, re.findall(r"\b[A-Z]{1,3}\$?(\d+)\b", text))
        may_be_here = site.sheet is self.sheet or name in text.lower()
        if may_be_here and any(self.moved.top <= row <= self.moved.bottom for row in rows):
            self.broken.append(site)

    def _new_area(self, area: Area) -> Area | None:
        """An area after the shift, or None if all of it is deleted."""
        moved, deleted, rows = self.moved, self.deleted, self.rows
        if area.bottom == limits.ROWS:
            return area
        if moved.height and area.bottom >= moved.top:
            is_inside = _spans_columns(moved, area)
            if is_inside and area.top >= moved.top:
                return area.moved(rows, 0)
            is_stretched = is_inside or (rows > 0 and area.top < moved.top and area.overlap(moved))
            if is_stretched and area.bottom <= moved.bottom + max(rows, 0):
                return area._replace(top=min(area.top, moved.top + rows), bottom=area.bottom + rows)
        if deleted and _spans_columns(deleted, area) and deleted.holds(area.bottom, area.left):
            return area._replace(bottom=deleted.top - 1) if area.top < deleted.top else None
        return area

    def _new_node(self, node: Node, site: ReferenceSite) -> Node:
        if type(node) is not Reference or node.last_sheet:
            return node
        name = node.sheet or (site.sheet.name if site.sheet else "")
        is_relative_name = bool(site.name) and not node.fixed[0]
        if name.lower() != self.sheet.name.lower() or is_relative_name:
            return node
        if (new := self._new_area(node.area)) is None:
            self.broken.append(site)
            return Constant(Error.REF)
        if node.top > node.bottom:
            return node._replace(top=new.bottom, bottom=new.top)
        return node._replace(top=new.top, bottom=new.bottom)

    def _moved_formulas(self, document: LoadedFile) -> Iterator[_MovedFormula]:
        """The formulas in the cells that move, as they will be. Raises if one cannot move."""
        for run in self.sheet.runs_in(self.moved):
            formula = run.formula
            for area in filter(None, map(self.moved.overlap, areas_held(run))):
                first = self._new_text(document, formula.text_at(area.top, area.left), area)
                if run.block:
                    block = Area.cell(*area[:2]) if formula.mode is Mode.DYNAMIC else area
                    yield _MovedFormula(block.moved(self.rows, 0), first, formula.mode, True)
                    continue
                last = self._new_text(document, formula.text_at(area.bottom, area.left), area)
                if shifted(first, area.height - 1, 0) == last:
                    yield _MovedFormula(area.moved(self.rows, 0), first, formula.mode, False)
                    continue
                for row, column in area.cells():  # they are no longer a fill of one formula
                    text = self._new_text(document, formula.text_at(row, column), area)
                    cell = Area.cell(row + self.rows, column)
                    yield _MovedFormula(cell, text, formula.mode, False)

    def _new_text(self, document: LoadedFile, text: str, area: Area) -> str:
        label = str(Address(self.sheet.name, area.moved(self.rows, 0)))
        if not text.startswith(f"{DATA_TABLE}("):
            with suppress(SheetfitError):
                [tree] = self.formulas([parse(text)], ReferenceSite(label, self.sheet, area))
                return to_file(document.workbook.as_typed(self.sheet, area, tree))
        raise SheetfitError("template.formula_stuck", cell=Address(self.sheet.name, area))

    def _move_attachments(self, document: LoadedFile) -> None:
        """Move the tables, merged cells, hyperlinks and comments."""
        workbook, sheet = document.workbook, self.sheet
        for table in list(workbook.names.tables.values()):
            if table.sheet is sheet and self.moved.holds(*table.area[:2]):
                workbook.set_table(table._replace(area=table.area.moved(self.rows, 0)))
        merged = [area for area in sheet.merged if self._new_area(area) != area]
        unmerge(document, sheet, merged)
        merge(document, sheet, list(filter(None, map(self._new_area, merged))))
        for link in document.frame(sheet).iterfind("{*}hyperlinks/*"):
            with suppress(ValueError):
                link.set("ref", str(self.area(sheet, Area.parse(link.get("ref", "")))))
        move_comments(document.package, document.part_of(sheet), self._new_area)

    def _move_drawings(self, document: LoadedFile) -> None:
        """Move the charts, pictures and shapes whose first cell is under the cut."""
        package, moved = document.package, self.moved
        for part in package.related(document.part_of(self.sheet), "drawing").values():
            for anchor in package.xml(part).iter("{*}twoCellAnchor", "{*}oneCellAnchor"):
                rows = anchor.findall("*/{*}row")
                column = int(anchor.findtext("{*}from/{*}col") or 0) + 1
                if not rows or not moved.left <= column <= moved.right:
                    continue
                if int(rows[0].text or 0) + 1 >= moved.top:
                    package.edit(part)
                    for row in rows:
                        row.text = str(min(int(row.text or 0) + self.rows, limits.ROWS - 1))


def _spans_columns(outer: Area, inner: Area) -> bool:
    return outer.left <= inner.left and inner.right <= outer.right
