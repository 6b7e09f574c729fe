"""Finding the tables of observations on a sheet, with the working columns beside them."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from sheetfit.completion.cells import MARGIN, CellMap
from sheetfit.data.detection.labels import name_and_unit
from sheetfit.data.vectors import Vector
from sheetfit.formula.address import Area
from sheetfit.formula.tree import Name, walk
from sheetfit.quantities.expressions import is_per_row, is_variable
from sheetfit.quantities.reading import read_label
from sheetfit.quantities.vocabulary import UNKNOWN, fold, phrase_key, pieces, tokens

FEWEST_POINTS = 3
WIDEST_GAP = 3  # empty columns between the data and their working
_MOST_VARIABLES = 200  # a wider block is a matrix, or a long table seen on its side
_TAIL = 40  # rows at the end of a table among which its totals are looked for
_ENDINGS = ("s", "en", "et", "n", "er")  # plurals, and the Scandinavian definite forms
_AGGREGATE = re.compile(r"(?i)\b(?:SUM\w*|AVERAGE|SUBTOTAL|COUNTA?|STDEV[.\w]*|MEDIAN)\(([^()]*)")
_STATISTICS = {"sum", "mean", "bar", "observations", "sd", "variance", "slope", "intercept", "r"}


@dataclass(eq=False)
class WorkedTable:
    """Columns of data under headers. In a turned view, its rows are the sheet's columns."""

    view: CellMap
    first: int
    last: int
    columns: list[int]  # those that hold data
    y: int | None = None
    x: list[int] = field(default_factory=list)
    is_settled: bool = False  # else y and x are only the two columns that there are
    header_row: int = 0
    is_given: bool = False  # by the user, and not found

    def headers(self, column: int) -> list[str]:
        """A column's header, and the text over that."""
        lower, upper = (self.view.text(self.header_row - up, column) for up in (0, 1))
        return [text for text in (lower, upper) if text]

    def header(self, column: int) -> str:
        return next(iter(self.headers(column)), "")

    def vector(self, column: int) -> Vector:
        return self.view.vector(column, self.first, self.last)

    @property
    def area(self) -> Area:
        return self.vector(min(self.columns)).area.span(self.vector(max(self.columns)).area)

    def variables(self) -> dict[str, int]:
        """The column of each variable, by its name in expressions."""
        roles = {} if self.y is None else {"y": self.y}
        if len(self.x) == 1:
            roles["x"] = self.x[0]
        else:
            roles |= {f"x{place}": column for place, column in enumerate(self.x, 1)}
        return roles | {f"column{c}": c for c in self.columns if c not in roles.values()}

    def names(self) -> dict[str, str]:
        """The variable that each header stands for, and each word that only one header has."""
        whole: dict[str, str] = {}
        words: dict[str, set[str]] = {}
        for variable, column in self.variables().items():
            if len(self.x) > 1 and column in self.x:
                whole[variable] = variable
            for header in self.headers(column)[:1] if self._is_first_so_headed(column) else ():
                name = re.sub(r"(?i)[\s,]+[xy]$", "", name_and_unit(header)[0])
                if variable == "x" and re.fullmatch(r"t|.*\(t\)", header):  # y = a + bt
                    whole |= {"t": "x", "ty": "x y", "bt": "b x"}
                meanings = set(tokens(name, {}))
                is_measure = not meanings and name != header and not marker(header)  # "Value ($)"
                if is_measure or meanings & {UNKNOWN, "time", "other", "rank"}:
                    whole.setdefault(phrase_key(name), variable)
                    whole.setdefault(phrase_key(header), variable)
                for word in pieces(name):
                    is_word = word.isalpha() and (word.isascii() or len(word) > 1)
                    if (is_word and tokens(word, {}) == [UNKNOWN]) or re.fullmatch("[a-c]", word):
                        words.setdefault(word, set()).add(variable)
        unique = {word: min(found) for word, found in words.items() if len(found) == 1}
        names = {word: unique[word] for word in unique if len(word) > 1 or len(words) > 2} | whole
        inflected = {
            form: variable
            for word, variable in names.items()
            for form in (word.removesuffix("s"), *(word + ending for ending in _ENDINGS))
            if len(word) > 3 and word.isalpha() and tokens(form, {}) == [UNKNOWN]
        }
        return inflected | names

    def _is_first_so_headed(self, column: int) -> bool:
        return all(self.header(c) != self.header(column) for c in self.columns if c < column)


@lru_cache(4096)
def marker(header: str) -> str:
    """The letter that a header gives its column: "x", "x2", "y" or none."""
    plain = fold(header)
    match = re.fullmatch(r"(.{3,}?)\s*\(\s*([xy])\s?i?\s?(\d?)\s*\)", plain)
    if match and (UNKNOWN in tokens(match[1], {}) or not read_label(header, {}) or "^" in match[1]):
        return match[2] + match[3]
    words = tokens(header, {})
    if "response" in words or "predictor" in words:
        return "y" if "response" in words else "x"
    found = re.findall(r"(?<![a-z])([xy])\s?i?\s?(\d?)(?![a-z])", plain)
    operators = {"^", "*", "+", "hat", "bar", "fitted", "squared", "deviation", "ln", "mean"}
    if len(found) != 1 or operators & set(words) or (UNKNOWN not in words and "-" in words):
        return ""
    return "".join(found[0])


def find_tables(view: CellMap) -> list[WorkedTable]:
    """The tables that have at least two columns of data, from the top."""
    numbers = view.is_number
    starts = numbers[1:-2] & ~numbers[:-3] & (numbers[2:-1] | numbers[3:])
    if view.is_turned:
        starts &= view.is_text[:-3]
    tables: list[WorkedTable] = []
    covered = np.zeros_like(numbers)
    for row, column in (np.argwhere(starts) + np.array([1, 0])).tolist():
        if covered[row, column]:
            continue
        if table := table_at(view, row, column):
            covered[row : table.last + 1, min(table.columns) : max(table.columns) + 1] = True
            tables.append(table)
        elif numbers[row, column : column + MARGIN].all():  # a matrix, which is tried only once
            covered[row, column : column + int(np.argmin(numbers[row, column:]))] = True
    return tables


def table_at(view: CellMap, first: int, start: int) -> WorkedTable | None:
    """The table whose first number is in this cell."""
    header_row = first - 1
    if (
        first > 2
        and not view.is_text[first - 1, start : start + 3].any()
        and view.text(first - 2, start)
    ):
        header_row = first - 2
    table = WorkedTable(view, first, first, [], header_row=header_row)
    has_headers = bool(table.header(start))
    gap, column = 0, start
    while gap <= (1 if has_headers and len(table.columns) < 2 else 0):
        has_data = view.is_number[first : first + FEWEST_POINTS, column].sum() > 1
        if has_data and (table.header(column) or not has_headers or column == start + 1):
            table.columns.append(column)
        if len(table.columns) > _MOST_VARIABLES:
            return None
        is_used = has_data or view.text(header_row, column)
        gap, column = 0 if is_used else gap + 1, column + 1
    if len(table.columns) < 2:
        return None
    marks = {marker(table.header(column)) for column in table.columns}
    table.columns = [c for c in table.columns if not _is_working(table.header(c), marks)]
    if view.is_turned:  # rows of totals under a table are no table
        table.columns = [c for c in table.columns if not _is_statistic(table.header(c))]
    if len(table.columns) < 2:
        return None
    table.last = last_row(view, first, table.columns)
    counts = view.is_number[first : table.last + 1, table.columns].sum(axis=1)
    is_summary = _is_statistic(view.text(first, start - 1))
    return table if (counts > 1).sum() >= FEWEST_POINTS and not is_summary else None


def _is_working(header: str, marks: set[str]) -> bool:
    """True for a header such as xy, which names something calculated from the data."""
    if mark := marker(header):
        return mark in ("x2", "y2") and mark[0] in marks and f"{mark[0]}1" not in marks
    readings = read_label(header, {})
    nodes = [node for reading in readings if is_per_row(reading) for node in walk(reading)]
    return any(map(is_variable, nodes)) or Name("residual") in nodes or Name("fitted") in nodes


def _is_statistic(header: str) -> bool:
    words = set(tokens(header, {}))
    return bool(words & _STATISTICS) and UNKNOWN not in words


def last_row(view: CellMap, first: int, columns: list[int]) -> int:
    """The last row of observations. Totals end them; an empty row among them does not."""
    counts = view.is_number[:, columns].sum(axis=1)
    start = first
    while True:
        end = start + int(np.argmin(counts[start:] > 0))
        for row in range(max(start, first + 2, end - _TAIL), end):
            is_last = row == end - 1 or not counts[row + 1 : row + 3].all()
            if _is_total(view, first, row, columns, is_last):
                return _filled_row_before(counts, row)
        following = (end + 1, columns)
        is_typed = view.is_number[following].all() and not view.has_formula[following].any()
        if not (view.is_empty[end, columns].all() and is_typed and counts[end + 2] == len(columns)):
            return end - 1
        start = end + 1


def _filled_row_before(counts: np.ndarray, row: int) -> int:
    return row - 1 if counts[row - 1] else row - 2


def _is_total(view: CellMap, first: int, row: int, columns: list[int], is_last: bool) -> bool:
    """True for a row that a label, a formula or its numbers show to be no observation."""
    for column in range(max(columns[0] - MARGIN // 2, 1), columns[-1] + 1):
        words = set(tokens(view.text(row, column), {}))
        if words & _STATISTICS and (column >= columns[0] - 1 or UNKNOWN not in words):
            return True
    for column in columns:
        called = _AGGREGATE.search(view.formula(row, column))
        if called and not _AGGREGATE.search(view.formula(first, column)):
            return True
        if called and str(first) in re.findall(r"\d+", called[1]) and is_last:
            return not view.is_turned
    filled = [column for column in columns if view.is_number[row, column]]
    above, values = view.values[first:row, filled], view.values[row, filled]
    above = np.where(view.is_number[first:row, filled], above, 0)
    if row - first < FEWEST_POINTS or not (is_last or row - first > FEWEST_POINTS):
        return False
    is_sum = np.isclose(above.sum(axis=0), values, rtol=1e-9, atol=0) & (values != 0)
    return bool(is_sum.all() or is_sum.sum() > 1)
