"""Reading a pivot table's layout, for GETPIVOTDATA."""

from contextlib import suppress
from datetime import datetime

from sheetfit.engine.model.pivots import PivotField, PivotLine, PivotTable, pivot_key
from sheetfit.formula.address import Area
from sheetfit.formula.dates import to_serial
from sheetfit.xlsx.container.markup import (
    RELATIONSHIP_ID,
    TRUTHS,
    Element,
    decode_controls,
    local_name,
)
from sheetfit.xlsx.container.package import Package

_DATA_FIELDS = -2  # stands among an axis's fields where the data fields lie along it
_PERIODS = ("months", "quarters")  # their items may be given by number


def read_pivot_tables(package: Package, sheet_part: str, date1904: bool) -> list[PivotTable]:
    tables = []
    for part in package.related(sheet_part, "pivotTable").values():
        definition = package.xml(part)
        location, cache = definition.find("{*}location"), package.find("pivotCacheDefinition", part)
        if location is None:
            continue
        with suppress(ValueError):
            area = Area.parse(location.get("ref", ""))
            tables.append(PivotTable(area, None, None, False, False, [], [], {}, [], []))
            if cache:
                with suppress(IndexError):  # it then stays unreadable
                    tables[-1] = _table(definition, location, package.xml(cache), date1904)
    return tables


def _table(definition: Element, location: Element, cache: Element, date1904: bool) -> PivotTable:
    area = Area.parse(location.get("ref", ""))
    cached = cache.findall("{*}cacheFields/*")
    fields = [
        _field(field, cached[number], date1904)
        for number, field in enumerate(definition.findall("{*}pivotFields/*"))
    ]
    data_fields = [
        _keys(field.get("name"), cached[int(field.get("fld", ""))].get("name"))
        for field in definition.findall("{*}dataFields/*")
    ]
    pages = definition.findall("{*}pageFields/*")
    filters = {int(p.get("fld", "")): int(p.get("item", "")) for p in pages if p.get("item")}
    above = area._replace(top=max(area.top - len(pages) - 1, 1), right=area.left + 1)
    rows = _lines(definition, "row", area.top + int(location.get("firstDataRow", "")))
    columns = _lines(definition, "col", area.left + int(location.get("firstDataCol", "")))
    kind = cache.find("{*}cacheSource")
    is_plain = kind is not None and kind.get("type") in ("worksheet", "external")
    is_olap = cache.find("{*}cacheHierarchies") is not None
    has_other_subtotals = any(
        item.get("t", "data") not in ("data", "default", "grand", "blank")
        for item in definition.iterfind("*/{*}i")
    )
    # So a save marks a cache whose source it has changed.
    is_outdated = cache.get("refreshOnLoad") in TRUTHS and cache.get("missingItemsLimit") == "0"
    return PivotTable(
        area=area,
        filter_area=above if pages else None,
        source=_source(cache),
        is_outdated=is_outdated and cache.get("saveData") == "0",
        is_readable=bool(rows and columns) and is_plain and not (is_olap or has_other_subtotals),
        fields=fields,
        data_fields=data_fields,
        filters=filters,
        rows=rows,
        columns=columns,
    )


def _source(cache: Element) -> str | None:
    source = cache.find("{*}cacheSource/{*}worksheetSource")
    if source is None or source.get(RELATIONSHIP_ID):
        return None
    cells, sheet = source.get("name") or source.get("ref", ""), source.get("sheet")
    return f"{decode_controls(sheet)}!{cells}" if sheet else cells


def _field(field: Element, cached: Element, date1904: bool) -> PivotField:
    values = cached.findall("{*}fieldGroup/{*}groupItems/*") or cached.findall("{*}sharedItems/*")
    ranges = cached.find("{*}fieldGroup/{*}rangePr")
    is_period = ranges is not None and ranges.get("groupBy") in _PERIODS
    items = []
    for item in field.findall("{*}items/*"):
        keys = _keys(item.get("n"))
        if (index := item.get("x")) is not None:
            keys |= _value_keys(values[int(index)], date1904, is_grouped=ranges is not None)
            if is_period:
                keys |= {float(index)}
        items.append(keys)
    return PivotField(_keys(field.get("name"), cached.get("name")), items)


def _value_keys(value: Element, date1904: bool, is_grouped: bool) -> frozenset[object]:
    kind, text = local_name(value.tag), value.get("v", "")
    if kind == "n":
        return frozenset([float(text)])
    if kind == "d":
        return frozenset([to_serial(datetime.fromisoformat(text), date1904)])
    if kind == "b":
        return frozenset([pivot_key(text in TRUTHS)])
    keys = _keys(text, "(blank)" if kind == "m" else None)
    with suppress(ValueError):  # a year, or the lower end of a group such as 10-19
        keys |= {float(text[:1] + text[1:].partition("-")[0] if is_grouped else text)}
    return keys


def _keys(*names: str | None) -> frozenset[object]:
    return frozenset(pivot_key(decode_controls(name)) for name in names if name is not None)


def _lines(definition: Element, axis: str, first_place: int) -> list[PivotLine]:
    """The rows or columns of values. Each repeats `r` items of the one before, and adds its own."""
    fields = [int(field.get("x", "")) for field in definition.findall(f"{{*}}{axis}Fields/*")]
    if not fields:
        return [PivotLine(first_place, {}, None)]
    lines: list[PivotLine] = []
    path: list[int] = []
    for place, line in enumerate(definition.findall(f"{{*}}{axis}Items/*"), first_place):
        kind = line.get("t", "data")
        path = path[: int(line.get("r", "0"))] + [int(item.get("v", "0")) for item in line]
        items = {} if kind == "grand" else dict(zip(fields, path))
        is_heading = kind == "data" and _DATA_FIELDS in fields and _DATA_FIELDS not in items
        if kind == "data" and len(path) < len(fields):
            is_heading |= not _has_subtotal_on_top(definition, fields[len(path) - 1])
        data_field = items.pop(_DATA_FIELDS, int(line.get("i", "0")))
        if kind != "blank" and not is_heading:
            lines.append(PivotLine(place, items, data_field if _DATA_FIELDS in fields else None))
    return lines


def _has_subtotal_on_top(definition: Element, number: int) -> bool:
    if number == _DATA_FIELDS:
        return False
    field = definition.findall("{*}pivotFields/*")[number]
    return all(field.get(key, "1") in TRUTHS for key in ("defaultSubtotal", "subtotalTop"))
