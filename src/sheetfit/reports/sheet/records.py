"""The records that a workbook stores of its reports, from which they are refreshed.

Places are kept as defined names, since Excel keeps those right when rows are inserted or sheets
renamed. All else is JSON among the workbook's settings.
"""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from sheetfit.engine.model.names import DefinedName
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address, Area
from sheetfit.formula.parser import FormulaError, parse
from sheetfit.formula.tree import Reference
from sheetfit.xlsx.custom_properties import load_settings, save_settings
from sheetfit.xlsx.document import Document

VERSION = 2  # format 1 lacks the fields of a Record that have defaults


class Record(NamedTuple):
    """One report's stored record. Areas are as if the report began in A1."""

    number: int
    kind: str
    options: dict[str, Any]
    values: bool
    growing: list[bool]  # for each range of data, whether it went to the end of its table
    marked: int  # how many other ranges it follows
    blocks: dict[str, str]  # the area of each
    marks: list[str]  # see edit_tracking.py
    sizes: Sequence[int] = ()  # of the ranges of data, whose names an insertion may stretch
    guards: int = 0  # how many defined names hold its guard; see guard_formulas.py
    traces: list[list[Any]] | None = None  # an ExclusionTrace of each stretch of excluded rows
    charts: Mapping[str, list[str]] = MappingProxyType({})  # the captions of each, as we wrote them
    passes_totals: bool = False  # the data were a whole table, and not one group above its subtotal
    chart_areas: Mapping[str, str] = MappingProxyType({})  # where we put each chart
    print_ranges: Sequence[str] = ()

    @property
    def chart_prefix(self) -> str:
        return f"sheetfit {self.number} "

    @property
    def guard_prefix(self) -> str:
        return f"_sheetfit.{self.number}.guard."

    def addresses(self, document: Document, role: str, count: int) -> list[Address | None]:
        """The ranges that the report follows in a role, with None for those that are deleted."""
        return [_address_named(document, self._name(role, place)) for place in range(count)]

    def follow(self, document: Document, role: str, addresses: Sequence[Address]) -> None:
        """Define a name for each range, so that it is followed when rows are inserted."""
        self.define(document, role, [address.absolute() for address in addresses])

    def define(self, document: Document, role: str, formulas: Sequence[str]) -> list[str]:
        """Give each formula a name. No cell uses them, so the engine need not start afresh."""
        names = [self._name(role, place) for place in range(len(formulas))]
        for name, formula in zip(names, formulas):
            document.workbook.names.defined[None, name] = DefinedName(name, formula)
        return names

    def guard(self, document: Document) -> list[str]:
        """The guard's conditions; none if a program has dropped any of them."""
        defined = document.workbook.names.defined
        names = [defined.get((None, self._name("guard", place))) for place in range(self.guards)]
        return [name.text for name in names if name] if all(names) else []

    def corner(self, document: Document) -> Address | None:
        return self.addresses(document, "corner", 1)[0]

    def areas(self, corner: Address) -> dict[str, Area]:
        """The area of each block, with the report at this corner."""
        return {key: absolute(text, corner.area) for key, text in self.blocks.items()}

    def _name(self, role: str, place: int) -> str:
        return f"_sheetfit.{self.number}.{role}.{place + 1}"


def relative(area: Area, corner: Area) -> str:
    """An area's text as if the corner were A1."""
    return str(area.moved(1 - corner.top, 1 - corner.left))


def absolute(text: str, corner: Area) -> Area:
    """The area that `relative` gave this text for, with the report at this corner."""
    return Area.parse(text).moved(corner.top - 1, corner.left - 1)


def load(document: Document) -> list[Record]:
    """The records of the workbook's reports, in the order of their making."""
    kept = load_settings(document).get("reports", {"version": VERSION, "made": []})
    try:
        if kept["version"] not in range(1, VERSION + 1):
            raise SheetfitError("reports.newer_format", found=str(kept["version"]), known=VERSION)
        return [_checked(Record(**fields)) for fields in kept["made"]]
    except (KeyError, TypeError, ValueError, AttributeError):
        raise SheetfitError("reports.damaged") from None


def save(document: Document, records: Sequence[Record]) -> None:
    made = [
        {**record._asdict(), "charts": dict(record.charts), "chart_areas": dict(record.chart_areas)}
        for record in records
    ]
    kept = {"version": VERSION, "made": made}
    save_settings(document, {**load_settings(document), "reports": kept})


def readable(document: Document) -> list[Record]:
    """The records, or none if they are damaged, for callers that change no report."""
    try:
        return load(document)
    except SheetfitError:
        return []


def report_areas(document: Document) -> list[Address]:
    """The areas of our reports, which are not to be taken for data."""
    return [
        Address(corner.sheet, area)
        for record in readable(document)
        if (corner := record.corner(document))
        for area in record.areas(corner).values()
    ]


def _checked(record: Record) -> Record:
    """The record, once its areas and numbers have been seen to parse."""
    areas = [*record.blocks.values(), *record.chart_areas.values(), *record.print_ranges]
    for text in [*areas, *(mark.split("/")[0] for mark in record.marks)]:
        Area.parse(text)
    return record._replace(number=int(record.number), marked=int(record.marked))


def _address_named(document: Document, name: str) -> Address | None:
    """The range of a defined name, or None if the name or its cells are gone."""
    names = document.workbook.names
    try:
        node = parse(names.defined[None, name].text)
    except (KeyError, FormulaError):
        return None
    if type(node) is Reference and (sheet := names.sheets.get(str(node.sheet).lower())):
        return Address(sheet.name, Area(*node[:4]))
    return None
