"""Renaming and copying a sheet, with all references to it following."""

import posixpath
import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from sheetfit.engine.model.sheet import Sheet
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Area
from sheetfit.formula.parser import FormulaError, parse
from sheetfit.formula.printer import to_file
from sheetfit.formula.tree import Name, Node, Reference, TableReference, transform
from sheetfit.xlsx.cells.changes import changes_in
from sheetfit.xlsx.cells.metadata import Metadata
from sheetfit.xlsx.cells.writing import CellWriter
from sheetfit.xlsx.container import markup
from sheetfit.xlsx.container.markup import Element
from sheetfit.xlsx.container.package import CONTENT_TYPES, Package, relationships_part
from sheetfit.xlsx.copies import pivots
from sheetfit.xlsx.loaded_file import LoadedFile
from sheetfit.xlsx.parts import prefixes, workbook_part
from sheetfit.xlsx.references import ReferenceSite, rename_on_sheet, rewrite_references
from sheetfit.xlsx.saving import save_tables

_LINK_ATTRIBUTES = ("location", "textlink", "fmlaLink", "fmlaRange", "linkedCell", "listFillRange")
_SHARED_PARTS = ("image", "pivotCacheDefinition")  # a copy refers to the same ones
_UNCOPIED_PARTS = ("slicer", "timeline", "control", "queryTable", "threadedComment")
_OWN_ATTRIBUTES = rb'\s(?:tabSelected|codeName|xr\d*:uid)="[^"]*"'  # no two sheets share these


class _Renames(NamedTuple):
    """The reference mapping that gives a sheet and some tables new names."""

    sheet: str
    new_sheet: str
    tables: Mapping[str, str]  # by the old name in lower case

    def area(self, sheet: Sheet, area: Area) -> Area:
        return area

    def formulas(self, trees: list[Node], site: ReferenceSite) -> list[Node]:
        return [transform(tree, self._renamed) for tree in trees]

    def cannot_rewrite(self, text: str, site: ReferenceSite) -> None:
        """A formula that cannot be parsed stays as it is."""

    def text(self, formula: str) -> str:
        with suppress(FormulaError):
            old = parse(formula)
            if (new := transform(old, self._renamed)) != old:
                return to_file(new)
        return formula

    def _renamed(self, node: Node) -> Node:
        if type(node) is Reference:
            first, last = map(self._sheet_name, (node.sheet, node.last_sheet))
            return node._replace(sheet=first, last_sheet=last)
        if type(node) is Name:
            name = self.tables.get(node.name.lower(), node.name)
            return node._replace(name=name, sheet=self._sheet_name(node.sheet))
        if type(node) is TableReference and node.table:
            return node._replace(table=self.tables.get(node.table.lower(), node.table))
        return node

    def _sheet_name(self, name: str | None) -> str | None:
        return self.new_sheet if name and name.lower() == self.sheet.lower() else name


def rename_sheet(document: LoadedFile, sheet: Sheet, name: str) -> None:
    """Rename a sheet, also in formulas, names, rules, charts, links and pivot sources."""
    package, renames = document.package, _Renames(sheet.name, name, {})
    others = [tab.name for tab in workbook_part.tabs(package) if tab.name != sheet.name]
    workbook_part.check_sheet_name(name, others)
    rewrite_references(document, renames, is_renaming=True)
    for other in document.workbook.sheets:
        _rename_in_links(document, other, renames)
    for part in pivots.cache_parts(package):
        for source in pivots.sources_in(package.xml(part)):
            if markup.decode_controls(source.get("sheet", "")).lower() == sheet.name.lower():
                package.edit(part)
                source.set("sheet", markup.encode_controls(name))
    workbook_part.rename_tab(package, sheet.name, name)
    document.workbook.rename_sheet(sheet, name)


def copy_sheet(document: LoadedFile, sheet: Sheet, name: str) -> Sheet:
    """Put a copy of a sheet last. Its formulas, charts and names refer to the copy's own cells."""
    package, workbook = document.package, document.workbook
    original = document.part_of(sheet)
    if any(package.related(original, kind) for kind in _UNCOPIED_PARTS):
        raise SheetfitError("template.cannot_copy", sheet=sheet.name)
    workbook_part.check_sheet_name(name, [tab.name for tab in workbook_part.tabs(package)])
    save_tables(document)
    content = _current_xml(document, sheet)
    part = workbook_part.add_worksheet(package, name)
    head, start, rest = content.partition(b"<sheetData")
    package.write(part, [re.sub(_OWN_ATTRIBUTES, b"", head), start, rest])
    _copy_related(package, original, part)
    renames = _Renames(sheet.name, name, _rename_tables(document, part))
    copy = document.load_sheet(name, part)
    rename_on_sheet(document, copy, renames)
    _rename_in_links(document, copy, renames)
    for defined in list(workbook.names.defined.values()):
        text = renames.text(defined.text)
        is_about_sheet = defined.sheet is None and text != defined.text
        is_shadowed = (
            defined.sheet is None and (sheet, defined.name.lower()) in workbook.names.defined
        )
        is_ours = defined.name.startswith("_sheetfit.")  # a copy of a report is plain formulas
        if (defined.sheet is sheet or is_about_sheet) and not (is_shadowed or is_ours):
            workbook.define(defined._replace(text=text, sheet=copy))
    workbook.note_loaded(copy)
    return copy


def _current_xml(document: LoadedFile, sheet: Sheet) -> bytes:
    """The sheet's part as it would be saved now."""
    workbook, part = document.workbook, document.sheet_parts[sheet]
    prefixed = prefixes.prefixed_runs(workbook, sheet, prefixes.lacking_in_cells(workbook))
    results = workbook.results_to_save(sheet)
    changes = changes_in(sheet, results, part.styles.new, part.shared, prefixed.values())
    writer = CellWriter(sheet, workbook.texts, Metadata(document.package), prefixed)
    return b"".join(part.patched(changes, writer))


def _copy_related(package: Package, original: str, copy: str) -> None:
    """Give a part's copy its own copies of the parts that the original refers to."""
    if relationships_part(original) not in package:
        return
    package.write(relationships_part(copy), [package.read(relationships_part(original))])
    targets = package.related(original)
    for link in package.edit(relationships_part(copy)):
        target = targets.get(link.get("Id", ""))
        if target is None:
            continue
        if link.get("Type", "").rpartition("/")[2] not in _SHARED_PARTS:
            target = _copy_part(package, target)
        link.set("Target", posixpath.relpath(f"/{target}", f"/{posixpath.dirname(copy)}"))


def _copy_part(package: Package, part: str) -> str:
    stem, extension = posixpath.splitext(part)
    copy = package.free_name(stem.rstrip("0123456789") + "{}" + extension)
    package.write(copy, [package.read(part)])
    for entry in list(package.xml(CONTENT_TYPES)):
        if entry.get("PartName", "").lower() == f"/{part.lower()}":
            package.declare(copy, entry.get("ContentType"))
    _copy_related(package, part, copy)
    return copy


def _rename_tables(document: LoadedFile, sheet_part: str) -> dict[str, str]:
    """Give the copied tables numbers and names of their own, and return those by the old names."""
    package, renamed = document.package, dict[str, str]()
    owners = package.related(package.workbook_part, "worksheet").values()
    parts = [part for owner in owners for part in package.related(owner, "table").values()]
    last_id = max((int(package.xml(part).get("id", "0")) for part in parts), default=0)
    taken = {name.lower() for name in document.workbook.names}
    for number, part in enumerate(package.related(sheet_part, "table").values(), last_id + 1):
        root = package.edit(part)
        old = root.get("displayName") or root.get("name", "")
        new = next(free for n in count(2) if (free := f"{old}_{n}").lower() not in taken)
        taken.add(new.lower())
        root.attrib.update({"id": str(number), "name": new, "displayName": new})
        renamed[old.lower()] = new
    return renamed


def _rename_in_links(document: LoadedFile, sheet: Sheet, renames: _Renames) -> None:
    """Rename in a sheet's hyperlinks, and in the shapes and controls that are linked to cells."""
    package = document.package
    _rename_in_attributes(document.frame(sheet), renames)
    for kind in ("drawing", "ctrlProp"):
        for part in package.related(document.part_of(sheet), kind).values():
            if _rename_in_attributes(package.xml(part), renames):
                package.edit(part)


def _rename_in_attributes(root: Element, renames: _Renames) -> bool:
    is_changed = False
    for element in root.iter("{*}*"):
        for key in _LINK_ATTRIBUTES:
            if (old := element.get(key)) and (new := renames.text(old)) != old:
                element.set(key, new)
                is_changed = True
    return is_changed
