"""Chart caches: the copies of cells in charts and text boxes, which are all that previews draw.

Only points that an edit has outdated are written, so any other part keeps its bytes.
"""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from lxml import etree

from sheetfit.engine.model.sheet import Sheet
from sheetfit.errors import SheetfitError
from sheetfit.formula.parser import parse
from sheetfit.formula.printer import to_file
from sheetfit.formula.tree import Name, Node, Operation, Reference
from sheetfit.stats.tolerances import NEAR_ZERO, RECALCULATED
from sheetfit.values import NA, Boxed, Ints, Mask, Value, bits_of, is_blank, is_number, is_text
from sheetfit.xlsx.cells.keys import columns_of, keys_in, rows_of
from sheetfit.xlsx.cells.strings import plain_text
from sheetfit.xlsx.container import markup
from sheetfit.xlsx.container.markup import Element, local_name
from sheetfit.xlsx.container.package import CONTENT_TYPES, Package
from sheetfit.xlsx.copies.edits import Edits

MOST_POINTS = 2_000  # more than a preview can show; our own charts cache a sample of this size
_CHART_TYPES = ("drawingml.chart+xml", "ms-office.chartex+xml")
_FORMULA = re.compile(rb"f>([^<]+)</")  # the text of an <f> or an <sqref>
_CACHES = [f"{{*}}{k}Cache" for k in ("num", "str", "multiLvlStr", "dlblRange", "dlblFieldTable")]
_FORMULA_OF_CACHE = ("{*}f", "{*}extLst/{*}ext/{*}formulaRef/{*}sqref")
_WITH_GAPS = 'IF(ISBLANK({0}),"",{0})'  # a formula would give 0 for an empty cell
_CATEGORY_TAGS = ("cat", "xVal")

FormatAt = Callable[[Sheet, int, int], str]


class _SourceCells(NamedTuple):
    """The cells behind a cache. The arrays are shaped (rows, columns); several ranges are a row."""

    values: Boxed
    is_suspect: Mask  # the copy of the cell may be out of date
    sheets: Ints  # each cell's sheet, row and column; a sheet of -1 for the result of a formula
    rows: Ints
    columns: Ints

    def map(self, change: Callable[[np.ndarray], np.ndarray]) -> "_SourceCells":
        return _SourceCells(*map(change, self))


class ChartCaches:
    """Brings the caches in a package up to date with the edits of one save."""

    def __init__(self, package: Package, edits: Edits, format_at: FormatAt) -> None:
        self._package, self._edits, self._format_at = package, edits, format_at
        self._workbook = edits.workbook
        self._known: dict[str, _SourceCells | None] = {}

    def update_charts(self) -> None:
        for entry in self._package.xml(CONTENT_TYPES):
            part = entry.get("PartName", "").lstrip("/")
            if entry.get("ContentType", "").endswith(_CHART_TYPES) and part in self._package:
                # A chart that cannot be read is left as it is.
                with suppress(SheetfitError, ValueError):
                    self._update_chart(part)

    def update_text_boxes(self, sheet: Sheet, sheet_part: str) -> None:
        """Update the text boxes that show a cell's text."""
        for part in self._package.related(sheet_part, "drawing").values():
            if not re.search(rb'textlink="[^"]', self._package.read(part)):
                continue
            for shape in self._package.xml(part).iterfind(".//{*}sp[@textlink]"):
                cells = self._read_source(shape.get("textlink", ""), sheet)
                if self._update_text(shape.find(".//{*}fld/{*}t"), cells):
                    self._package.edit(part)

    def _update_chart(self, part: str) -> None:
        formulas = map(plain_text, _FORMULA.findall(self._package.read(part)))
        # Most charts are not reached, and then need not be parsed.
        if not any(map(self._source, formulas)):
            return
        root, changes = self._package.xml(part), []
        for cache in list(root.iter(*_CACHES)):
            owner = next(cache.iterancestors())
            formula = next(filter(None, map(owner.findtext, _FORMULA_OF_CACHE)), "")
            if cells := self._source(formula):
                changes.append(self._update_cache(owner, cache, cells))
        for title in root.iter("{*}txData"):  # as the newer kinds of chart have it
            cells = self._source(title.findtext("{*}f", ""))
            changes.append(self._update_text(title.find("{*}v"), cells))
        if any(changes):
            self._package.edit(part)

    # What the cells hold

    def _source(self, formula: str) -> _SourceCells | None:
        """The cells that a chart's formula stands for, or None if no copy can be out of date."""
        if formula not in self._known:
            self._known[formula] = self._read_source(formula, self._workbook.sheets[0])
        return self._known[formula]

    def _read_source(self, formula: str, default_sheet: Sheet) -> _SourceCells | None:
        """The cells of a chart's formula. None if it is unreadable, or no edit may affect them."""
        try:
            nodes = _union_members(parse(formula.removeprefix("[0]!")))
            if not any(self._may_be_affected(node, default_sheet) for node in nodes):
                return None
            found = [self._read_range(node, default_sheet) for node in nodes]
        except SheetfitError:
            return None
        pieces = [piece for piece in found if piece is not None]
        if len(pieces) < len(found):
            return None
        cells = pieces[0]
        if len(pieces) > 1:
            cells = _SourceCells(
                *(np.concatenate(field, axis=None)[None] for field in zip(*pieces))
            )
        return cells if cells.is_suspect.any() else None

    def _may_be_affected(self, node: Node, default_sheet: Sheet) -> bool:
        """False for a reference to a sheet on which nothing has changed."""
        if type(node) is not Reference:
            return True
        sheets = self._workbook.names.sheets_of(node, default_sheet)
        return any(map(self._edits.may_have_changed, sheets))

    def _read_range(self, node: Node, default_sheet: Sheet) -> _SourceCells | None:
        """The cells of a reference or a name. None for all else, which no edit reaches."""
        workbook = self._workbook
        is_named = type(node) is Name
        meaning = workbook.names.meaning(node, default_sheet) if type(node) is Name else node
        sheets = (
            workbook.names.sheets_of(meaning, default_sheet) if type(meaning) is Reference else []
        )
        if type(meaning) is Reference and sheets:
            area = workbook.occupied(sheets[0], meaning.area)
            area = area.span(sheets[0].saved.used(meaning.area) or area)
            workbook.read(sheets[0], area)  # it refuses a range past the limits
            is_suspect = self._edits.may_differ(sheets[0], area)
            is_suspect |= is_named and workbook.is_edited  # the name may have a new range
            keys = keys_in(area)
            rows, columns = rows_of(keys), columns_of(keys)
            values, index = self._edits.values(sheets[0], area), sheets[0].index
            return _SourceCells(values, is_suspect, np.full_like(rows, index), rows, columns)
        if not (is_named and meaning and workbook.is_edited):
            return None
        values = workbook.evaluate(parse(_WITH_GAPS.format(to_file(node))), default_sheet)
        nowhere = np.full(values.shape, -1)
        return _SourceCells(values, np.ones(values.shape, bool), nowhere, nowhere, nowhere)

    def _displayed_text(self, cells: _SourceCells, place: int) -> str:
        """The text that the sheet shows for one of the cells, which are flat."""
        value: Value = self._workbook.texts.unbox(cells.values[place])
        if not isinstance(value, float):
            return str(value).upper() if isinstance(value, bool) else str(value or "")
        from sheetfit.functions.families.text.formats import number_format
        from sheetfit.functions.signals import ExcelError, Unsupported

        index, row, column = (int(field[place]) for field in cells[2:])
        code = self._format_at(self._workbook.sheets[index], row, column) if index >= 0 else ""
        with suppress(ExcelError, Unsupported):
            if code not in ("", "General"):
                return number_format(code, self._workbook.settings.date1904).show(value)
        return f"{value:.10g}"

    # Writing

    def _update_text(self, holder: Element | None, cells: _SourceCells | None) -> bool:
        if holder is None or cells is None:
            return False
        text = self._displayed_text(cells.map(np.ravel), 0)
        if _is_same_text(holder.text or "", text):
            return False
        holder.text = markup.encode_controls(text)
        return True

    def _update_cache(self, owner: Element, cache: Element, cells: _SourceCells) -> bool:
        """Update one cache, or each level of one with several. True if it changed."""
        counter, count = cache.find("{*}ptCount"), _number(markup.attribute(cache, "{*}ptCount"))
        if levels := cache.findall("{*}lvl"):
            # A level is a column of the range, or else a row. The innermost comes first.
            height, width = cells.values.shape
            if height != count and width == count:
                cells = cells.map(np.transpose)
            lines = [_SourceCells(*column) for column in zip(*cells.map(np.transpose))]
            pairs = list(zip(levels, reversed(lines)))
        else:
            pairs = [(cache, cells.map(np.ravel))]
        is_changed = False
        for holder, line in pairs:
            line = self._plotted_cells(line, count)
            if local_name(cache.tag) == "numCache" and self._needs_text_cache(owner, line):
                _make_text_cache(owner, cache)
                line, is_changed = line._replace(is_suspect=np.ones_like(line.is_suspect)), True
            is_changed |= self._update_points(holder, line, local_name(cache.tag) != "numCache")
            if is_changed and counter is not None:
                counter.set("val", str(len(line.values)))
        return is_changed

    def _plotted_cells(self, line: _SourceCells, count: float) -> _SourceCells:
        """The cells that points stand for: no hidden rows, if the count leaves them out."""
        is_visible = np.ones(len(line.values), bool)
        if count < len(line.values):
            for sheet in self._workbook.sheets:
                is_hidden = np.isin(line.rows, list(sheet.hidden_rows))
                is_visible &= ~(is_hidden & (line.sheets == sheet.index))
        if np.count_nonzero(is_visible) == count:
            return line.map(lambda field: field[is_visible])
        if self._workbook.is_edited:  # nothing says which cell a point stands for
            return line._replace(is_suspect=np.ones_like(is_visible))
        return line

    def _needs_text_cache(self, owner: Element, line: _SourceCells) -> bool:
        """True if an edit has put text among categories that were numbers."""
        source = local_name(next(owner.iterancestors()).tag)
        texts = line.values[line.is_suspect & is_text(line.values)]
        is_reached = source in _CATEGORY_TAGS and self._workbook.is_edited
        return is_reached and any(self._workbook.texts.unbox_all(texts))

    def _update_points(self, holder: Element, line: _SourceCells, holds_text: bool) -> bool:
        """Rewrite the points of a cache that differ from their cells. True if any did."""
        points = holder.findall("{*}pt")
        cached = np.array([point.get("idx", -1) for point in points], float).astype(np.int64)
        is_inside = (cached >= 0) & (cached < len(line.values))
        for outside in np.flatnonzero(~is_inside).tolist():
            holder.remove(points[outside])
        point_at = np.full(len(line.values), -1)
        point_at[cached[is_inside]] = np.flatnonzero(is_inside)

        is_wanted = ~is_blank(line.values) if holds_text else is_number(line.values)
        if len(points) <= MOST_POINTS and np.count_nonzero(is_wanted) > 2 * MOST_POINTS:
            # A sample stays one.
            is_wanted &= np.isin(np.arange(len(is_wanted)), sample_of(len(is_wanted)))
        is_changed = not is_inside.all()
        is_same = _is_same_text if holds_text else _is_same_number
        places = np.flatnonzero(line.is_suspect & (is_wanted | (point_at >= 0)))
        values = line.values[places].tolist()
        for place, at, value in zip(places.tolist(), point_at[places].tolist(), values):
            point = points[at] if at >= 0 else None
            old = "" if point is None or not len(point) else point[0].text or ""
            new = self._displayed_text(line, place) if holds_text else _plotted_number(value)
            if old != new and not is_same(old, new):
                _set_point(holder, point, place, new)
                is_changed = True
        if is_changed and (is_wanted & line.is_suspect & (point_at < 0)).any():
            holder[:] = sorted(holder, key=_order)  # new points were put last
        return is_changed


def sample_of(count: int) -> Ints:
    """Evenly spread places in a series of this length."""
    return np.linspace(0, count - 1, min(count, MOST_POINTS)).round().astype(np.int64)


def _union_members(tree: Node) -> list[Node]:
    """The members of a union, or else the tree itself."""
    if type(tree) is Operation and tree.symbol in ("()", ","):
        return [member for operand in tree.operands for member in _union_members(operand)]
    return [tree]


def _make_text_cache(owner: Element, cache: Element) -> None:
    owner.tag = owner.tag.replace("numRef", "strRef")
    cache.tag = cache.tag.replace("numCache", "strCache")
    cache[:] = cache.findall("{*}ptCount")


def _set_point(holder: Element, point: Element | None, place: int, text: str) -> None:
    if point is None:
        # Also inside an extension, points are in the chart's own namespace.
        namespace = holder.getroottree().getroot().tag.removesuffix("chartSpace")
        point = etree.SubElement(holder, namespace + "pt", idx=str(place))
    holds_value = len(point) == 1 and point[0].tag.endswith("}v")
    if not holds_value:
        point[:] = []
        markup.add(point, "v")
    point[0].text = markup.encode_controls(text)
    if not text:
        holder.remove(point)


def _order(child: Element) -> float:
    kind = local_name(child.tag)
    if kind == "pt":
        return _number(child.get("idx"))
    return math.inf if kind == "extLst" else -1


def _plotted_number(value: float) -> str:
    if math.isfinite(value):
        return repr(value).removesuffix(".0")
    return "#N/A" if bits_of(value) == bits_of(NA) else ""


def _number(text: str | None) -> float:
    try:
        return float(text or "")
    except ValueError:
        return math.nan


def _is_same_number(old: str, new: str) -> bool:
    """True if a cached number still holds. Excel caches 0 for text and most errors."""
    number = _number(new)
    if math.isnan(number):
        return old in ("", "0") or old.startswith("#")
    return math.isclose(_number(old), number, rel_tol=RECALCULATED, abs_tol=NEAR_ZERO)


def _is_same_text(old: str, new: str) -> bool:
    return markup.decode_controls(old).strip() == new.strip()
