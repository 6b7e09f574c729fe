"""Keeping the copies of cells in charts and text boxes true. Previews draw nothing else.

Only points that an edit has made untrue are written, so any other part keeps its bytes.
"""

import math
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from sheetfit.engine.model.sheet import Sheet
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Area
from sheetfit.formula.parser import parse
from sheetfit.formula.printer import to_file
from sheetfit.formula.tree import Name, Node, Operation, Reference, walk
from sheetfit.values import NA, Boxed, Ints, Mask, Value, bits_of, is_blank, is_number, is_text
from sheetfit.xlsx import markup
from sheetfit.xlsx.archive import Damaged
from sheetfit.xlsx.cells.strings import plain_text
from sheetfit.xlsx.edits import Edits
from sheetfit.xlsx.markup import Element, local_name
from sheetfit.xlsx.package import CONTENT_TYPES, Package

MOST_POINTS = 2_000  # more than a preview can show; our own charts cache a sample of this size
_CHART_TYPES = ("drawingml.chart+xml", "ms-office.chartex+xml")
_FORMULA = re.compile(rb"f>([^<]+)</")  # the text of an <f> or an <sqref>
_CACHES = [f"{{*}}{k}Cache" for k in ("num", "str", "multiLvlStr", "dlblRange", "dlblFieldTable")]
_FORMULA_OF_CACHE = ("{*}f", "{*}extLst/{*}ext/{*}formulaRef/{*}sqref")
_WITH_GAPS = 'IF(ISBLANK({0}),"",{0})'  # a formula would give 0 for an empty cell
_TAKE_WORDS = ("cat", "xVal")

FormatAt = Callable[[Sheet, int, int], str]


class _Cells(NamedTuple):
    """What a cache copies. The arrays are shaped (rows, columns), and several ranges are a row."""

    values: Boxed
    doubtful: Mask
    sheets: Ints  # each cell's sheet, row and column; a sheet of -1 for the result of a formula
    rows: Ints
    columns: Ints

    def map(self, change: Callable[[np.ndarray], np.ndarray]) -> "_Cells":
        return _Cells(*map(change, self))


class ChartCaches:
    def __init__(self, package: Package, edits: Edits, format_at: FormatAt) -> None:
        self._package, self._edits, self._format_at = package, edits, format_at
        self._workbook = edits.workbook
        self._known: dict[str, _Cells | None] = {}

    def update_charts(self) -> None:
        for entry in self._package.skim(CONTENT_TYPES):
            part = entry.get("PartName", "").lstrip("/")
            if entry.get("ContentType", "").endswith(_CHART_TYPES) and part in self._package:
                # A chart that cannot be read is left as it is.
                with suppress(SheetfitError, Damaged, ValueError):
                    self._update_chart(part)

    def update_text_boxes(self, sheet: Sheet, sheet_part: str) -> None:
        """Those that show a cell's text."""
        for part in self._package.related(sheet_part, "drawing").values():
            if not re.search(rb'textlink="[^"]', self._package.read(part)):
                continue
            for shape in self._package.xml(part).iterfind(".//{*}sp[@textlink]"):
                cells = self._read(shape.get("textlink", ""), sheet)
                if self._update_text(shape.find(".//{*}fld/{*}t"), cells):
                    self._package.edit(part)

    def _update_chart(self, part: str) -> None:
        formulas = map(plain_text, _FORMULA.findall(self._package.read(part)))
        # Most charts are not reached, and then need not be parsed.
        if not any(map(self._cells, formulas)):
            return
        root, changes = self._package.xml(part), []
        for cache in list(root.iter(*_CACHES)):
            owner = next(cache.iterancestors())
            formula = next(filter(None, map(owner.findtext, _FORMULA_OF_CACHE)), "")
            if cells := self._cells(formula):
                changes.append(self._update_cache(owner, cache, cells))
        for title in root.iter("{*}txData"):  # as the newer kinds of chart have it
            cells = self._cells(title.findtext("{*}f", ""))
            changes.append(self._update_text(title.find("{*}v"), cells))
        if any(changes):
            self._package.edit(part)

    # What the cells hold

    def _cells(self, formula: str) -> _Cells | None:
        """None if no copy of them can be out of date."""
        if formula not in self._known:
            self._known[formula] = self._read(formula, self._workbook.sheets[0])
        return self._known[formula]

    def _read(self, formula: str, home: Sheet) -> _Cells | None:
        try:
            tree = parse(formula.removeprefix("[0]!"))
            pieces = [self._piece(node, home) for node in _united(tree)]
        except SheetfitError:
            return None
        cells = pieces[0]
        if len(pieces) > 1:
            cells = _Cells(*(np.concatenate(field, axis=None)[None] for field in zip(*pieces)))
        return cells if cells.doubtful.any() else None

    def _piece(self, node: Node, home: Sheet) -> _Cells:
        workbook = self._workbook
        is_named = type(node) is Name
        meaning = workbook.names.meaning(node, home) if type(node) is Name else node
        if type(meaning) is Reference and len(sheets := workbook.names.sheets_of(meaning, home)):
            area = Area(*meaning[:4]).span(Area(*meaning[2:4], *meaning[:2]))
            area = workbook.occupied(sheets[0], area).span(_as_saved(sheets[0], area))
            workbook.read(sheets[0], area)  # it refuses a range past the limits
            doubtful = self._edits.doubtful(sheets[0], area)
            doubtful |= is_named and workbook.is_edited  # the name may have a new range
            rows, columns = np.mgrid[area.top : area.bottom + 1, area.left : area.right + 1]
            values, index = self._edits.values(sheets[0], area), sheets[0].index
            return _Cells(values, doubtful, np.full_like(rows, index), rows, columns)
        if not (is_named and meaning and workbook.is_edited):
            raise SheetfitError("no edit reaches it")
        values = workbook.evaluate(parse(_WITH_GAPS.format(to_file(node))), home)
        nowhere = np.full(values.shape, -1)
        return _Cells(values, np.ones(values.shape, bool), nowhere, nowhere, nowhere)

    def _shown(self, cells: _Cells, place: int) -> str:
        """A cell of a flat `cells` as the sheet shows it."""
        value: Value = self._workbook.texts.unbox(cells.values[place])
        if not isinstance(value, float):
            return str(value).upper() if isinstance(value, bool) else str(value or "")
        from sheetfit.functions.families.text.formats import number_format
        from sheetfit.functions.signals import ExcelError, Unsupported

        index, row, column = (int(field[place]) for field in cells[2:])
        code = self._format_at(self._workbook.sheets[index], row, column) if index >= 0 else ""
        with suppress(ExcelError, Unsupported):
            if code not in ("", "General"):
                return number_format(code, self._workbook.date1904).show(value)
        return f"{value:.10g}"

    # Writing

    def _update_text(self, holder: "Element | None", cells: _Cells | None) -> bool:
        if holder is None or cells is None:
            return False
        text = self._shown(cells.map(np.ravel), 0)
        if _is_same_text(holder.text or "", text):
            return False
        holder.text = markup.encode_controls(text)
        return True

    def _update_cache(self, owner: Element, cache: Element, cells: _Cells) -> bool:
        counter = cache.find("{*}ptCount")
        count = _number(counter.get("val") if counter is not None else "")
        if levels := cache.findall("{*}lvl"):
            # A level is a column of the range, or else a row. The innermost comes first.
            height, width = cells.values.shape
            if height != count and width == count:
                cells = cells.map(np.transpose)
            lines = [_Cells(*column) for column in zip(*cells.map(np.transpose))]
            pairs = list(zip(levels, reversed(lines)))
        else:
            pairs = [(cache, cells.map(np.ravel))]
        is_changed = False
        for holder, line in pairs:
            line = self._plotted(line, count)
            if local_name(cache.tag) == "numCache" and self._needs_words(owner, line):
                _to_words(owner, cache)
                line, is_changed = line._replace(doubtful=np.ones_like(line.doubtful)), True
            is_changed |= self._update_points(holder, line, local_name(cache.tag) != "numCache")
            if is_changed and counter is not None:
                counter.set("val", str(len(line.values)))
        return is_changed

    def _plotted(self, line: _Cells, count: float) -> _Cells:
        """Without hidden rows, where the count of points shows that the cache leaves them out."""
        is_shown = np.ones(len(line.values), bool)
        if count < len(line.values):
            for sheet in self._workbook.sheets:
                is_hidden = np.isin(line.rows, list(sheet.hidden_rows))
                is_shown &= ~(is_hidden & (line.sheets == sheet.index))
        if np.count_nonzero(is_shown) == count:
            return line.map(lambda field: field[is_shown])
        if self._workbook.is_edited:  # nothing says which cell a point stands for
            return line._replace(doubtful=np.ones_like(is_shown))
        return line

    def _needs_words(self, owner: Element, line: _Cells) -> bool:
        """Whether an edit has put text among categories that were numbers."""
        source = local_name(next(owner.iterancestors()).tag)
        words = line.values[line.doubtful & is_text(line.values)]
        is_reached = source in _TAKE_WORDS and self._workbook.is_edited
        return is_reached and any(self._workbook.texts.unbox_all(words))

    def _update_points(self, holder: Element, line: _Cells, holds_text: bool) -> bool:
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
        is_changed, is_same = not is_inside.all(), _is_same_text if holds_text else _is_same_number
        for place in np.flatnonzero(line.doubtful & (is_wanted | (point_at >= 0))).tolist():
            point = points[point_at[place]] if point_at[place] >= 0 else None
            old = "" if point is None else point.findtext("{*}v", "")
            new = self._shown(line, place) if holds_text else _plotted_number(line.values[place])
            if old != new and not is_same(old, new):
                _set_point(holder, point, place, new)
                is_changed = True
        if is_changed and (is_wanted & line.doubtful & (point_at < 0)).any():
            holder[:] = sorted(holder, key=_order)  # new points were put last
        return is_changed


def sample_of(count: int) -> Ints:
    """Evenly spread places in a series of this length."""
    return np.linspace(0, count - 1, min(count, MOST_POINTS)).round().astype(np.int64)


def _united(tree: Node) -> Iterator[Node]:
    """The ranges of a union, or the one thing that is no union."""
    if type(tree) is not Operation:
        yield tree
        return
    for node in walk(tree):
        if type(node) is not Operation:
            yield node
        elif node.symbol not in ("()", ","):
            raise SheetfitError("a chart has no such range")


def _as_saved(sheet: Sheet, area: Area) -> Area:
    return sheet.saved.used(area) or Area.cell(area.top, area.left)


def _to_words(owner: Element, cache: Element) -> None:
    owner.tag = owner.tag.replace("numRef", "strRef")
    cache.tag = cache.tag.replace("numCache", "strCache")
    cache[:] = cache.findall("{*}ptCount")


def _set_point(holder: Element, point: "Element | None", place: int, text: str) -> None:
    if point is None:
        namespace = _chart_namespace(holder)
        holder.append(point := holder.makeelement(namespace + "pt", {"idx": str(place)}))
    point[:] = []
    markup.add(point, "v").text = markup.encode_controls(text)
    if not text:
        holder.remove(point)


def _chart_namespace(element: Element) -> str:
    """Also inside an extension, points are in the chart's own."""
    return element.getroottree().getroot().tag.removesuffix("chartSpace")


def _order(child: Element) -> float:
    kind = local_name(child.tag)
    if kind == "pt":
        return _number(child.get("idx"))
    return math.inf if kind == "extLst" else -1


def _plotted_number(value: np.float64) -> str:
    if math.isfinite(value):
        return repr(float(value)).removesuffix(".0")
    return "#N/A" if bits_of(value) == bits_of(NA) else ""


def _number(text: str | None) -> float:
    try:
        return float(text or "")
    except ValueError:
        return math.nan


def _is_same_number(old: str, new: str) -> bool:
    """Excel caches 0 for text and most errors. The tolerance is that of saved results."""
    if math.isnan(_number(new)):
        return old in ("", "0") or old.startswith("#")
    return math.isclose(_number(old), _number(new), rel_tol=1e-9, abs_tol=1e-12)


def _is_same_text(old: str, new: str) -> bool:
    return markup.decode_controls(old).strip() == new.strip()
