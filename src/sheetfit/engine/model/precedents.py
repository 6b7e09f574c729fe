"""Precedents: the cells that a formula refers to, found from its syntax tree alone."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple, TypeAlias, cast

import numpy as np

from sheetfit import limits
from sheetfit.engine.model.data_tables import data_table_of
from sheetfit.engine.model.names import Names, as_reference
from sheetfit.engine.model.sheet import Run, Sheet
from sheetfit.formula import tree
from sheetfit.formula.parser import FormulaError
from sheetfit.formula.shapes import MOST_SHAPES, Shape
from sheetfit.formula.vocabulary import DATA_TABLE
from sheetfit.functions import catalogue
from sheetfit.functions.caller import Place
from sheetfit.functions.references import Ref, as_place

_DYNAMIC_OPERATORS = (":", "#")  # they give cells which their operands do not name

# The cell that a formula was written for. A defined name's formula has none, and counts from A1.
Origin: TypeAlias = tuple[int, int] | None


class Precedent(NamedTuple):
    """A reference in a formula, with the sheet that it points to."""

    sheet: Sheet
    reference: tree.Reference
    origin: Origin

    def at(self, rows: Place, columns: Place) -> Ref:
        """The range that the reference means when the formula is in these cells."""
        sheet, reference, origin = self
        top, left, bottom, right, fixed, _, _ = reference
        if origin:
            top, bottom = moved_edges(top, fixed[0], bottom, fixed[2], rows - origin[0])
            left, right = moved_edges(left, fixed[1], right, fixed[3], columns - origin[1])
        else:
            top, bottom = _wrapped_edges(top, fixed[0], bottom, fixed[2], rows, limits.ROWS)
            left, right = _wrapped_edges(left, fixed[1], right, fixed[3], columns, limits.COLUMNS)
        return Ref(sheet, top, left, bottom, right)


class Dependencies(NamedTuple):
    """What a formula's result depends on."""

    precedents: list[Precedent]
    volatile: bool  # it is random, or tells the time or the file's path
    has_dynamic_references: bool  # it may read cells that it does not name


def read(run: Run, names: Names) -> Dependencies:
    """The dependencies of a run's formula, also through defined names."""
    precedents, is_volatile, is_dynamic = [], False, False
    try:
        for node, origin in _walk_through_names(run, names):
            if type(node) is tree.Reference:
                sheets = names.sheets_of(node, run.sheet)
                precedents += [Precedent(sheet, node, origin) for sheet in sheets]
            elif type(node) is tree.Call and node.name == DATA_TABLE:
                precedents += _margins(run)
                # With other inputs, its model may read other cells.
                is_dynamic = is_called(names, "OFFSET", "INDIRECT")
            elif type(node) is tree.Call and (function := catalogue.find(node.name)):
                is_volatile |= function.volatile or _asks_for_filename(node)
                is_dynamic |= function.has_dynamic_references
            elif type(node) is tree.Operation and node.symbol in _DYNAMIC_OPERATORS:
                is_dynamic = True
    except FormulaError:
        is_dynamic = True
    return Dependencies(precedents, is_volatile, is_dynamic)


def is_called(names: Names, *functions: str) -> bool:
    """True if any formula or defined name of the workbook may call one of these functions."""
    texts = [run.formula.text for sheet in names.sheets.values() for run in sheet.runs]
    everything = "".join([*texts, *(name.text for name in names.defined.values())]).upper()
    return any(f"{function}(" in everything for function in functions)


def lesser(one: Place, other: Place) -> Place:
    return min(one, other) if type(one) is type(other) is int else as_place(np.minimum(one, other))


def greater(one: Place, other: Place) -> Place:
    return max(one, other) if type(one) is type(other) is int else as_place(np.maximum(one, other))


def moved_edges(
    first: Place, first_fixed: bool, last: Place, last_fixed: bool, shift: Place
) -> tuple[Place, Place]:
    """A range's first and last row, or column, in order, when its formula is filled so far.

    One row or column is given as the same object twice.
    """
    start = first if first_fixed else first + shift
    if first_fixed is last_fixed and type(first) is type(last) is int:
        if first == last:
            return start, start
        end = last if last_fixed else last + shift
        return (start, end) if first < last else (end, start)
    if first is last and first_fixed is last_fixed:
        return start, start
    end = last if last_fixed else last + shift
    return lesser(start, end), greater(start, end)


def _wrapped_edges(
    first: int, first_fixed: bool, last: int, last_fixed: bool, cells: Place, size: int
) -> tuple[Place, Place]:
    """As `moved_edges` for a defined name, whose references go round the edge of the sheet."""
    start = first if first_fixed else (first + cells - 2) % size + 1
    if first == last and first_fixed == last_fixed:
        return start, start
    end = last if last_fixed else (last + cells - 2) % size + 1
    return lesser(start, end), greater(start, end)


def _margins(run: Run) -> list[Precedent]:
    """The cells around a data table, with its formulas and trial values."""
    table = data_table_of(run)
    areas = [table.formulas, *table.trials] if table else []
    return [Precedent(run.sheet, tree.Reference(*area, (True,) * 4), (1, 1)) for area in areas]


def _asks_for_filename(call: tree.Call) -> bool:
    match call:
        case tree.Call("CELL", (tree.Constant(str(topic)), *_)):
            return topic.lower() == "filename"
    return False


@lru_cache(MOST_SHAPES)
def _nodes_that_may_refer(shape: Shape) -> list[tuple[tree.Node, int | None]]:
    """All nodes but constants and arithmetic, each with its place if it is a parameter."""
    return [
        (node, shape.places.get(id(node)))
        for node in tree.walk(shape.tree)
        if type(node) is not tree.Constant
        and (type(node) is not tree.Operation or node.symbol in _DYNAMIC_OPERATORS)
    ]


def _walk_through_names(run: Run, names: Names) -> Iterator[tuple[tree.Node, Origin]]:
    """The nodes of a formula and of the defined names that it uses, with tables as references."""
    formula, seen = run.formula, set()
    shape, parameters = formula.shaped
    own = [
        node if place is None else cast(tree.Reference, parameters[place])
        for node, place in _nodes_that_may_refer(shape)
    ]
    roots: list[tuple[Iterable[tree.Node], Origin]] = [(own, (formula.row, formula.column))]
    for nodes, origin in roots:
        for node in nodes:
            if type(node) is tree.TableReference:
                table = names.table_of(node, run.sheet, formula.row, formula.column)
                node = as_reference(node, table, origin[0] if origin else 1)
            elif (names.defined or names.tables) and isinstance(node, tree.Name | tree.Call):
                name = node if type(node) is tree.Name else tree.Name(node.name)
                if name not in seen and (meaning := names.meaning(name, run.sheet)) is not None:
                    seen.add(name)
                    roots.append((tree.walk(meaning), None))
            yield node, origin
