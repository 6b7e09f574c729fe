"""Which column of a table is y and which are x. Only evidence settles it, never their order."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sheetfit.completion.tables import WorkedTable, marker
from sheetfit.data.vectors import Vector
from sheetfit.formula.address import Address
from sheetfit.formula.tree import Name
from sheetfit.quantities.expressions import is_variable
from sheetfit.quantities.vocabulary import NUMBER, mentions, tokens

Roles = tuple[int | None, list[int]]


class Pairing(NamedTuple):
    """Cells that a formula, a chart or ToolPak output uses as y and x."""

    sheet: str  # where that stands
    y: Address
    x: Sequence[Address]


def assign_roles(
    table: WorkedTable, pairings: Sequence[Sequence[Pairing]], labels: Sequence[str]
) -> None:
    """Set the table's y and x by the first kind of evidence that admits one reading."""
    candidates = [column for column in table.columns if not _is_index(table, column)]
    if len(candidates) < 2:
        candidates = table.columns
    for y, x in _evidence(table, pairings, labels):
        others = [column for column in candidates if column != y and column not in x]
        if y is None and x and len(others) == 1:
            y = others[0]
        elif y is not None and not x and len(others) == 1:
            x = others
        if y is not None and x and y not in x:
            table.y, table.x, table.is_settled = y, x, True
            return
    if len(candidates) == 2:
        table.x, table.y = candidates[:1], candidates[1]


def copy_roles(table: WorkedTable, others: Sequence[WorkedTable]) -> None:
    """Give a table without roles those of another that has the same headers."""
    columns = {table.header(column): column for column in reversed(table.columns)}
    for other in (other for other in others if other.is_settled):
        headers = [other.header(column) for column in (other.y or 0, *other.x)]
        if not table.is_settled and all(h and h in columns for h in headers):
            table.y, *table.x = (columns[header] for header in headers)
            table.is_settled = True


def _evidence(
    table: WorkedTable, pairings: Sequence[Sequence[Pairing]], labels: Sequence[str]
) -> Iterator[Roles]:
    marked_y, marked_x = _by_markers(table)
    yield marked_y, marked_x
    for alike in pairings:
        uses = [(p.sheet, roles) for p in alike if (roles := _columns_of(table, p))]
        at_home = {roles for sheet, roles in uses if sheet == table.view.sheet.name}
        found = at_home or {roles for _, roles in uses}
        if len(found) == 1:
            first, *rest = found.pop()
            yield first, rest
    y, x = _by_labels(table, labels)
    y = y or marked_y
    yield y, x or _listed_with_intercept(table, labels, y)
    times = [column for column in table.columns if tokens(table.header(column), {}) == ["time"]]
    words = {word for label in labels for word in tokens(label, {})}
    is_trend = "slope" in words or ("fitted" in words and "other" not in words)
    if len(times) == 1 and len(table.columns) == 2 and is_trend:
        values = table.view.values[table.first : table.last + 1, times[0]]
        if np.all(values[1:] > values[:-1]):
            yield None, times
    if words & {"slope", "intercept", "fitted"} and y is None and not x:
        yield _by_subject(table)


def _by_subject(table: WorkedTable) -> Roles:
    """The roles of a usual cause and a usual outcome, such as mileage and price."""
    columns = [column for column in table.columns if not _is_index(table, column)]
    causes = [column for column in columns if mentions(table.header(column), "cause")]
    outcomes = [c for c in columns if c not in causes and mentions(table.header(c), "outcome")]
    if len(columns) == 2 and len(causes) == len(outcomes) == 1:
        return outcomes[0], causes
    return None, []


def _listed_with_intercept(table: WorkedTable, labels: Sequence[str], y: int | None) -> list[int]:
    """The columns whose headers stand again as labels, where the intercept is asked for."""
    if y is None or not any(tokens(label, {}) == ["intercept"] for label in labels):
        return []
    counts = Counter(labels)
    return [column for column in table.columns if column != y and counts[table.header(column)] > 1]


def _by_markers(table: WorkedTable) -> Roles:
    marks = {c: next(filter(None, map(marker, table.headers(c))), "") for c in table.columns}
    ys = [column for column, mark in marks.items() if mark == "y"]
    xs = sorted((mark, column) for column, mark in marks.items() if mark.startswith("x"))
    if len(ys) > 1 or len(dict(xs)) < len(xs):
        return None, []
    if not ys and len(xs) > 1 and len(xs) + 1 != len(table.columns):
        return None, []
    return next(iter(ys), None), [column for _, column in xs]


def _columns_of(table: WorkedTable, pairing: Pairing) -> tuple[int, ...] | None:
    """The table's columns that a pairing uses, y first; None if it uses other cells."""
    columns = []
    for address in (pairing.y, *pairing.x):
        if address.sheet != table.view.sheet.name or not address.area.overlap(table.area):
            return None
        columns += [
            v.place for v in Vector.of(table.view.sheet, address.area, table.view.is_turned)
        ]
    return tuple(columns) if set(columns) <= set(table.columns) else None


def _by_labels(table: WorkedTable, labels: Sequence[str]) -> Roles:
    """The roles in "Predicted price", "Price at 10", "y = Price" and "Price = a + b·Age"."""
    names, columns = table.names(), table.variables()
    ys: set[int] = set()
    xs: set[int] = set()
    for label in set(labels):
        words = tokens(re.sub(r"^[^:=]*:(?=.*=.*\+)", "", label), names)  # "Model: y = a + bx"
        named = list(dict.fromkeys(columns[word] for word in words if word in columns))
        plain = [word for word in words if word not in ("(", ")", ":", "=", ",", "-", "&")]
        has_number = any(NUMBER.fullmatch(word) for word in words)
        if not named or "r" in words:
            continue
        if len(plain) == 2 and len(named) == 1 and {"y", "response", "fitted"} & set(plain):
            ys.add(named[0])
        elif len(plain) == 2 and len(named) == 1 and {"x", "predictor", "coefficient"} & set(plain):
            xs.add(named[0])
        elif words[1:2] == ["="] and words[0] in columns and "+" in words and named[1:]:
            ys.add(named[0])
            xs.update(named[1:])
        elif has_number and {"at", "fitted"} & set(words) and "0" not in words:
            if _asks_for_first(plain):
                ys.add(named[0])
                xs.update(named[1:])
            elif "fitted" in plain[-2:] and is_variable(Name(plain[-1])):  # 當x為10時,預測y
                ys.add(named[-1])
                xs.update(named[:-1])
    if len(ys) > 1 or ys & xs:
        return None, []
    return next(iter(ys), None), sorted(xs)


def _asks_for_first(words: list[str]) -> bool:
    """True if a column is named before the condition: "Price at 10 km"."""
    start = words[1:] if words[0] == "fitted" else words
    return start[0].startswith("column") and start[1:2] == ["at"]


def _is_index(table: WorkedTable, column: int) -> bool:
    """True for a column that only numbers the rows."""
    header = table.header(column)
    if marker(header):
        return False
    values = table.view.values[table.first : table.last + 1, column]
    return tokens(header, {}) == ["index"] or np.array_equal(values, np.arange(len(values)) + 1)
