"""Rewriting the references throughout a workbook, when cells move or a range changes size."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from sheetfit.engine.model.precedents import DATA_TABLE
from sheetfit.engine.model.runs import Mode, Run
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address, Area
from sheetfit.formula.parser import FormulaError, parse
from sheetfit.formula.printer import to_file
from sheetfit.formula.shifting import shifted
from sheetfit.formula.tree import Node
from sheetfit.xlsx.charts import charts_in
from sheetfit.xlsx.charts.ranges import change_ranges
from sheetfit.xlsx.document import Document
from sheetfit.xlsx.markup import Element, local_name

# The elements that apply to areas of a sheet, and what a user calls each.
_RULES = {
    "autoFilter": "the filter",
    "conditionalFormatting": "the conditional format",
    "dataValidation": "the validation",
    "protectedRange": "the editable range",
    "sparkline": "the sparkline",
    "sortState": "",
    "sortCondition": "",
    "ignoredError": "",
}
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
    document: Document, mapping: ReferenceMapping, leave: Sequence[Address] = ()
) -> list[str]:
    """Apply the mapping to formulas, rules, charts, pivot sources and names; list what changed.

    Whatever stands in the areas to `leave` stays as it is. Names come last, so that the mapping
    can look up what they meant.
    """
    rewriter = _Rewriter(document, mapping, leave)
    for sheet in document.workbook.sheets:
        rewriter.cells(sheet)
        rewriter.rules(sheet)
    rewriter.charts()
    rewriter.pivots()
    rewriter.names()
    return list(dict.fromkeys(filter(None, rewriter.changed)))


def fill_formula(workbook: Workbook, sheet: Sheet, area: Area, text: str, mode: Mode) -> None:
    """Fill a formula down an area. An array formula is put into each cell by itself."""
    parts = [Area.cell(*cell) for cell in area.cells()] if mode is Mode.ARRAY else [area]
    for part in parts:
        workbook.fill(sheet, part, parse(shifted(text, part.top - area.top, 0)), mode)


class _Rewriter:
    def __init__(
        self, document: Document, mapping: ReferenceMapping, leave: Sequence[Address]
    ) -> None:
        self.document, self.workbook = document, document.workbook
        self.mapping, self.leave = mapping, leave
        self.changed: list[str] = []

    def cells(self, sheet: Sheet) -> None:
        for run in sheet.runs_in(sheet.extent) if sheet.extent else ():
            for area in _strips(run):
                if self._is_left(sheet.name, area):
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

    def rules(self, sheet: Sheet) -> None:
        for rule in self.document.frame(sheet).iter(*("{*}" + tag for tag in _RULES)):
            with suppress(ValueError):  # Excel too passes over a rule for no valid area
                self._rule(sheet, rule)
        if sheet.filtered:
            sheet.filtered = self.mapping.area(sheet, sheet.filtered)

    def charts(self) -> None:
        for chart in charts_in(self.document):
            is_ours = chart.name.startswith("sheetfit ")  # a refresh brings it up to date
            if is_ours or (chart.anchor and self._is_left(chart.sheet, chart.anchor)):
                continue
            site = ReferenceSite(f'the chart "{chart.title or chart.name}"')
            if change_ranges(self.document, chart, partial(self.mapping.formulas, site=site)):
                self.changed.append(site.label)

    def pivots(self) -> None:
        package = self.document.package
        for part in package.related(package.workbook_part, "pivotCacheDefinition").values():
            for source in package.xml(part).iter("{*}worksheetSource") if part in package else ():
                sheet = self.workbook.names.sheets.get(source.get("sheet", "").lower())
                is_elsewhere = any(local_name(str(key)) == "id" for key in source.attrib)
                if sheet is None or is_elsewhere:
                    continue
                with suppress(ValueError):
                    old = Area.parse(source.get("ref", ""))
                    if (new := self.mapping.area(sheet, old)) != old:
                        package.edit(part)
                        source.set("ref", str(new))
                        self.changed.append(f"the pivot table of {Address(sheet.name, old)}")

    def names(self) -> None:
        changed = []
        for name in self.workbook.names.defined.values():
            shown = name.name.removeprefix("_xlnm.")
            is_hidden = shown.lower().startswith(("_sheetfit.", "_filterdatabase"))
            site = ReferenceSite(
                "" if is_hidden else f"the name {shown}", name.sheet, name=name.name
            )
            if text := self._rewritten(name.text, site):
                changed.append(name._replace(text=text))
                self.changed.append(site.label)
        for name in changed:
            self.workbook.define(name)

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
        self.workbook.fill(sheet, area, parse(text), mode)

    def _rule(self, sheet: Sheet, rule: Element) -> None:
        """The areas are in an attribute, or in an element of their own in Excel 2010's rules."""
        inner, key = rule.find("{*}sqref"), "ref" if "ref" in rule.attrib else "sqref"
        listing = rule.get(key, "") if inner is None else inner.text or ""
        olds = [Area.parse(text) for text in listing.split()]
        if not olds or self._is_left(sheet.name, olds[0]):
            return
        called = _RULES[local_name(rule.tag)]
        site = ReferenceSite(
            called and f"{called} of {Address(sheet.name, olds[0])}", sheet, olds[0]
        )
        for holder in rule.iter(*_FORMULA_TAGS):
            old = holder.get("val") or holder.text or ""
            if old.strip() and (text := self._rewritten(old, site)):
                _put(holder, "val", text)
                self.changed.append(site.label)
        is_one_cell = local_name(rule.tag) == "sparkline"
        news = olds if is_one_cell else [self.mapping.area(sheet, old) for old in olds]
        if news != olds:
            _put(rule if inner is None else inner, key, " ".join(map(str, news)))
            self.changed.append(site.label)

    def _is_left(self, sheet: str, area: Area) -> bool:
        return any(other.sheet == sheet and other.area.overlap(area) for other in self.leave)


def _put(element: Element, attribute: str, text: str) -> None:
    """Set the attribute if the element has it, and else its text."""
    if attribute in element.attrib:
        element.set(attribute, text)
    else:
        element.text = text


def _strips(run: Run) -> Iterator[Area]:
    """An array formula's block, or else each unbroken part of a column that the run still holds."""
    if run.block or run.size == 1:
        yield from [run.bounds] if run.owned().all() else []
        return
    for part, owners in list(run.sheet.owners.columns(run.bounds)):
        edges = np.flatnonzero(np.diff(owners == run.id, prepend=False, append=False)) + part.top
        for top, stop in edges.reshape(-1, 2).tolist():
            yield part._replace(top=top, bottom=stop - 1)
