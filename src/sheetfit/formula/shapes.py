"""The shape of a formula: what is left without its references and numbers, its *parameters*.

`A1*2` and `Data!$C$7*0.5` have one shape, which is parsed once however many workbooks use it.
"""

import re
from collections.abc import Hashable
from functools import lru_cache
from math import inf
from typing import TypeAlias

from sheetfit.formula import syntax
from sheetfit.formula.locales import ENGLISH
from sheetfit.formula.parser import Parser
from sheetfit.formula.references import cell_node, range_node, sheets_in
from sheetfit.formula.tree import Constant, Node, Reference, walk

Parameters: TypeAlias = tuple[Reference | float, ...]

MOST_SHAPES = 1_000  # that are remembered; a large financial model has about a hundred
_LONGEST_SHARED = 600  # characters, which bounds the memory of each
_MOST_WORDS = 2_000  # more would crowd the processor's cache

# All but operators and separators. A word has its sheet, its brackets and its "(", if it is called.
_WORD = re.compile(
    rf"""([0-9.]++[Ee][-+][0-9]++|{syntax.TEXT}|\{{(?:{syntax.TEXT}|[^"}}])*+"""
    rf"|(?:[^-+*/^&=<>(),%\s\"'\[{{]++|{syntax.QUOTED_SHEET}|{syntax.BRACKETS})++\(?)"
)
_PARAMETER = re.compile(
    rf"(\$?{syntax.COLUMN}\$?)({syntax.ROW})|((?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[Ee][-+]?[0-9]++)?)"
    rf"|(?:({syntax.NAME_CHARACTER}++|'(?:[^'\[:]++|'')++')!)?({syntax.RANGE})"
)
_NUMBER, _CELL, _RANGE = range(3)  # what stands for a parameter in the key of a shape


class Shape:
    """The tree of one formula of this shape, and which of its nodes stand for parameters."""

    __slots__ = ("is_shared", "places", "tree")

    def __init__(self, tree: Node, places: dict[int, int]) -> None:
        self.tree = tree
        self.places = places  # among the parameters, by the id of the node
        self.is_shared = False  # other formulas may get it too


_shapes: dict[Hashable, Shape] = {}


def read(text: str) -> tuple[Shape, Parameters]:
    """The shape and parameters of a formula as files spell it. Raises FormulaError."""
    if len(text) > _LONGEST_SHARED:
        return of_tree(Parser(text, ENGLISH).formula())
    parts, found = _WORD.split(text), []
    for place in range(1, len(parts), 2):
        parameter, parts[place] = _read_word(parts[place])
        if parameter is not None:
            found.append(parameter)
    key, parameters = tuple(parts), tuple(found)
    if (shape := _shapes.get(key)) is not None:
        return shape, parameters
    shape, parsed = of_tree(Parser(text, ENGLISH).formula())
    if parsed == parameters:  # else it has a rare form, such as Jan:Dec!A1, and is not shared
        if len(_shapes) >= MOST_SHAPES:
            _shapes.clear()
        _shapes[key], shape.is_shared = shape, True
    return shape, parsed


def of_tree(root: Node) -> tuple[Shape, Parameters]:
    """A formula's parameters, and a shape that has this very tree."""
    places: dict[int, int] = {}
    parameters: list[Reference | float] = []
    for node in walk(root):
        if type(node) is Reference and node.last_sheet is None:
            places[id(node)] = len(parameters)
            parameters.append(node)
        elif type(node) is Constant and type(node.value) is float:
            places[id(node)] = len(parameters)
            parameters.append(node.value)
    return Shape(root, places), tuple(parameters)


@lru_cache(_MOST_WORDS)
def _read_word(word: str) -> tuple[Reference | float | None, Hashable]:
    """The parameter that a word is, if any, and what stands for the word in the shape."""
    if (match := _PARAMETER.fullmatch(word)) is None:
        return None, word
    head, row, digits, sheet, address = match.groups()
    if head:  # by far the commonest
        return cell_node(head, int(row)), _CELL
    if digits:
        number = float(digits)
        return (number, _NUMBER) if number < inf else (None, word)
    node = range_node(address, sheet and sheets_in(sheet)[0])
    if type(node) is not Reference:
        return None, word
    return node, _CELL if node.is_cell else _RANGE
