"""Rewriting references throughout a workbook, when a range changes size or a name changes."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from itertools import product
from typing import NamedTuple, Protocol

from sheetfit.engine.model.formulas import Formula, Mode
from sheetfit.engine.model.grid import EVERYWHERE
from sheetfit.engine.model.sheet import Run, Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import NO_ADDRESSES, Address, AddressSet, Area, areas_of
from sheetfit.formula.parser import FormulaError, parse
from sheetfit.formula.printer import to_file
from sheetfit.formula.shifting import shifted
from sheetfit.formula.tree import Node
from sheetfit.formula.vocabulary import DATA_TABLE
from sheetfit.i18n.messages import Message
from sheetfit.xlsx.charts import charts_in
from sheetfit.xlsx.charts.ranges import change_ranges
from sheetfit.xlsx.container.markup import Element, local_name
from sheetfit.xlsx.copies import pivots
from sheetfit.xlsx.loaded_file import LoadedFile
from sheetfit.xlsx.parts.tables import tables_in

# The elements that apply to areas of a sheet: those that users know of, and the others.
_RULES = ("autoFilter", "conditionalFormatting", "dataValidation", "protectedRange", "sparkline")
_HIDDEN_RULES = ("sortState", "sortCondition", "ignoredError")
_SHORT_FILL = 3  # cells; so few may be alike by chance, as =B9 above =B10 is
_FORMULA_TAGS = ("{*}formula", "{*}formula1", "{*}formula2", "{*}f", "{*}cfvo")


class ReferenceSite(NamedTuple):
    """The place where a formula stands."""

    label: str  # empty for what users do not see
    sheet: Sheet | None = None  # that its plain references are to
    cells: Area | None = None  # it is written for the first of them
    run: Run | None = None  # if it stands in the cells, and is not a rule for them
    name: str = ""  # if it is a defined name


class ReferenceMapping(Protocol):
    """What becomes of references. It keeps its own account of those that cannot follow."""

    def area(self, sheet: Sheet, area: Area) -> Area:
        """The new extent of a rule, an array formula or a pivot table's source."""

    def formulas(self, trees: list[Node], site: ReferenceSite) -> list[Node]:
        """The new form of one formula, or of the ranges of one chart series."""

    def cannot_rewrite(self, text: str, site: ReferenceSite) -> None:
        """Called for a formula that sheetfit cannot read, or will not write."""


def rewrite_references(
    document: LoadedFile,
    mapping: ReferenceMapping,
    excluded: Iterable[Address] = NO_ADDRESSES,
    is_renaming: bool = False,
    splits_short_fills: bool = False,
) -> list[str]:
    """Apply the mapping to formulas, rules, charts, pivot sources and names; list what changed.

    Whatever stands in the `excluded` areas stays as it is. Names come last, so that the mapping
    can look up what they meant. With `is_renaming`, formulas mean what they did, and so keep
    their results. With `splits_short_fills`, each cell of a short fill is mapped by itself.
    """
    rewriter = _Rewriter(document, mapping, AddressSet(excluded))
    for sheet in document.workbook.sheets:
        if is_renaming:
            rewriter.rename_in_cells(sheet)
            rewriter.rename_in_tables(sheet)
        else:
            rewriter.cells(sheet, splits_short_fills)
        rewriter.rules(sheet)
    if is_renaming:
        rewriter.rename_in_charts()
    else:
        rewriter.charts()
    rewriter.pivots()
    rewriter.names()
    return list(dict.fromkeys(filter(None, rewriter.changed)))


def rename_on_sheet(document: LoadedFile, sheet: Sheet, mapping: ReferenceMapping) -> None:
    """Apply a mapping that only renames to one sheet's formulas, tables, rules and charts."""
    rewriter = _Rewriter(document, mapping, NO_ADDRESSES)
    rewriter.rename_in_cells(sheet)
    rewriter.rename_in_tables(sheet)
    rewriter.rules(sheet)
    rewriter.rename_in_charts(sheet)


def fill_formula(workbook: Workbook, sheet: Sheet, area: Area, text: str, mode: Mode) -> None:
    """Fill a formula down an area. An array formula is put into each cell by itself."""
    parts = [Area.cell(*cell) for cell in area.cells()] if mode is Mode.ARRAY else [area]
    for part in parts:
        workbook.fill(sheet, part, parse(shifted(text, part.top - area.top, 0)), mode)


class _Rewriter:
    """Applies a mapping to each kind of thing that has references, and lists what changes."""

    def __init__(
        self, document: LoadedFile, mapping: ReferenceMapping, excluded: AddressSet
    ) -> None:
        self.document, self.workbook = document, document.workbook
        self.mapping, self.excluded = mapping, excluded
        self.changed: list[str] = []

    def cells(self, sheet: Sheet, splits_short_fills: bool) -> None:
        for run in sheet.runs_in(EVERYWHERE):
            areas = areas_held(run)
            if splits_short_fills and not run.block:
                areas = [part for area in areas for part in _split_if_short(area)]
            for area in areas:
                if self.excluded.overlaps(Address(sheet.name, area)):
                    continue
                site = ReferenceSite(str(Address(sheet.name, area)), sheet, area, run)
                if run.formula.text.startswith(f"{DATA_TABLE}("):  # its shape is its meaning
                    self.mapping.cannot_rewrite(run.formula.text, site)
                elif text := self._rewritten(run.formula.text_at(area.top, area.left), site):
                    try:
                        self._refill(run, area, text)
                        self.changed.append(site.label)
                    except SheetfitError:
                        self.mapping.cannot_rewrite(text, site)

    def rename_in_cells(self, sheet: Sheet) -> None:
        for run in sheet.runs:
            old = run.formula
            site = ReferenceSite("", sheet, Area.cell(old.row, old.column), run)
            if text := self._rewritten(old.text, site):
                run.formula = Formula(text, old.row, old.column, old.mode)
                sheet.edited += areas_held(run)

    def rename_in_tables(self, sheet: Sheet) -> None:
        """Rewrite the formulas that table parts keep for calculated columns and totals."""
        package = self.document.package
        for table, part in tables_in(package, self.document.sheet_parts[sheet]):
            self._rewrite_texts(part, "{*}tableColumns/*/*", ReferenceSite("", sheet, table.area))

    def rules(self, sheet: Sheet) -> None:
        for rule in self.document.frame(sheet).iter(
            *("{*}" + tag for tag in _RULES + _HIDDEN_RULES)
        ):
            with suppress(ValueError):  # Excel too passes over a rule for no valid area
                self._rule(sheet, rule)
        if sheet.filtered:
            sheet.filtered = self.mapping.area(sheet, sheet.filtered)

    def charts(self) -> None:
        for chart in charts_in(self.document):
            is_ours = chart.name.startswith("sheetfit ")  # a refresh brings it up to date
            if is_ours or (
                chart.anchor and self.excluded.overlaps(Address(chart.sheet, chart.anchor))
            ):
                continue
            site = ReferenceSite(Message("xlsx.the_chart", name=chart.title or chart.name))
            if change_ranges(self.document, chart, partial(self.mapping.formulas, site=site)):
                self.changed.append(site.label)
            self._rewrite_texts(chart.part, ".//{*}tx/*/{*}f", site._replace(label=""))

    def rename_in_charts(self, sheet: Sheet | None = None) -> None:
        """Rewrite the ranges of all charts, or of those on one sheet."""
        package = self.document.package
        if sheet:
            owners = [self.document.part_of(sheet)]
        else:
            owners = list(package.related(package.workbook_part).values())
        drawings = [part for owner in owners for part in package.related(owner, "drawing").values()]
        for drawing, kind in product(drawings, ("chart", "chartEx")):
            for part, tag in product(package.related(drawing, kind).values(), ("f", "sqref")):
                self._rewrite_texts(part, ".//{*}" + tag, ReferenceSite(""))

    def pivots(self) -> None:
        package = self.document.package
        for part in pivots.cache_parts(package):
            for source in pivots.sources_in(package.xml(part)):
                sheet = self.workbook.names.sheets.get(source.get("sheet", "").lower())
                if sheet is None or local_name(source.tag) != "worksheetSource":
                    continue
                with suppress(ValueError):
                    old = Area.parse(source.get("ref", ""))
                    if (new := self.mapping.area(sheet, old)) != old:
                        package.edit(part)
                        source.set("ref", str(new))
                        address = Address(sheet.name, old)
                        self.changed.append(Message("xlsx.the_pivot_table", address=address))

    def names(self) -> None:
        changed = []
        for name in self.workbook.names.defined.values():
            title = name.name.removeprefix("_xlnm.")
            is_hidden = title.lower().startswith(("_sheetfit.", "_filterdatabase"))
            label = "" if is_hidden else Message("xlsx.the_name", name=title)
            site = ReferenceSite(label, name.sheet, name=name.name)
            if text := self._rewritten(name.text, site):
                changed.append(name._replace(text=text))
                self.changed.append(site.label)
        for name in changed:
            self.workbook.define(name)

    def _rewrite_texts(self, part: str, path: str, site: ReferenceSite) -> None:
        """Rewrite the formulas that are the texts of some elements in a part."""
        for formula in self.document.package.xml(part).iterfind(path):
            if text := self._rewritten(formula.text or "", site):
                formula.text = text
                self.document.package.edit(part)

    def _rewritten(self, text: str, site: ReferenceSite) -> str | None:
        """The formula's new text, or None if it stays as it is."""
        formula = site.run.formula if site.run else None
        try:
            old = formula.tree if formula and formula.text == text else parse(text)
        except FormulaError:
            self.mapping.cannot_rewrite(text, site)
            return None
        [new] = self.mapping.formulas([old], site)
        return None if new == old else to_file(new)

    def _refill(self, run: Run, area: Area, text: str) -> None:
        sheet, mode = run.sheet, run.formula.mode
        if run.block is None:
            fill_formula(self.workbook, sheet, area, text, mode)
            return
        if mode is Mode.DYNAMIC:
            area = Area.cell(area.top, area.left)
        elif area.height > 1:
            area = self.mapping.area(sheet, area)
        tree = self.workbook.as_typed(sheet, area, parse(text))
        if mode is Mode.ARRAY and area.height < run.block.height:
            self.workbook.write(sheet, run.block, None)
        self.workbook.fill(sheet, area, tree, mode)

    def _rule(self, sheet: Sheet, rule: Element) -> None:
        """Rewrite one rule. Its areas are in an attribute, or since Excel 2010 in an element."""
        inner, key = rule.find("{*}sqref"), "ref" if "ref" in rule.attrib else "sqref"
        listing = rule.get(key, "") if inner is None else inner.text or ""
        olds = [Area.parse(text) for text in listing.split()]
        if not olds or self.excluded.overlaps(Address(sheet.name, olds[0])):
            return
        tag, label = local_name(rule.tag), ""
        if tag in _RULES:
            label = Message(f"xlsx.the_{tag}", address=Address(sheet.name, olds[0]))
        site = ReferenceSite(label, sheet, olds[0])
        for holder in rule.iter(*_FORMULA_TAGS):
            old = holder.get("val") or holder.text or ""
            text = self._rewritten(old, site) if old.strip() else None
            if text:
                _set_attribute_or_text(holder, "val", text)
                self.changed.append(site.label)
        news = [self.mapping.area(sheet, old) for old in olds]
        if tag == "sparkline" and news[0].size > 1:  # it stands in one cell
            return
        if news != olds:
            _set_attribute_or_text(rule if inner is None else inner, key, " ".join(map(str, news)))
            self.changed.append(site.label)


def _split_if_short(area: Area) -> list[Area]:
    return [Area.cell(*cell) for cell in area.cells()] if area.height <= _SHORT_FILL else [area]


def _set_attribute_or_text(element: Element, attribute: str, text: str) -> None:
    if attribute in element.attrib:
        element.set(attribute, text)
    else:
        element.text = text


def areas_held(run: Run) -> list[Area]:
    """An array formula's block, or else each unbroken part of a column that the run still holds."""
    if run.block or run.size == 1:
        return [run.bounds] if run.owned().all() else []
    blocks = run.sheet.formula_blocks(run.bounds)
    return [
        area for block in blocks for area in areas_of(run.sheet.run_ids(block) == run.id, block)
    ]
