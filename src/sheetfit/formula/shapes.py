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
from sheetfit.formula.references import range_node, sheets_in
from sheetfit.formula.tree import Constant, Node, Reference, walk

Parameters: TypeAlias = tuple[Reference | float, ...]

MOST_SHAPES = 2_000  # that are remembered; a large financial model has about a hundred
_LONGEST_SHARED = 2_000  # characters, which bounds the memory of each
_MOST_TOKENS = 20_000

# The first group is a parameter. The second is matched only so that nothing inside it is.
_TOKENS = re.compile(
    rf"""(?![-+*/^&=<>(),% ])(?:  # only so that the search moves on quickly
    (?<![:!$\#\]'])(?<!{syntax.NAME_CHARACTER})
    ( (?:(?:{syntax.NAME_CHARACTER}++|'(?:[^'\[:]++|'')++')!)?{syntax.RANGE}
    | (?:[0-9]++(?:\.[0-9]*+)?|\.[0-9]++)(?:[Ee][-+]?[0-9]++)?+(?![!:]|{syntax.NAME_CHARACTER}) )
    | ({syntax.TEXT}|{syntax.QUOTED_SHEET}|{syntax.BRACKETS}|\{{(?:{syntax.TEXT}|[^"}}])*+) )""",
    re.VERBOSE,
)


class Shape:
    """The tree of one formula of this shape, and which of its nodes stand for parameters."""

    __slots__ = ("places", "tree")

    def __init__(self, tree: Node, places: dict[int, int]) -> None:
        self.tree = tree
        self.places = places  # among the parameters, by the id of the node


_shapes: dict[Hashable, Shape] = {}


def read(text: str) -> tuple[Shape, Parameters]:
    """The shape and parameters of a formula as files spell it. Raises FormulaError."""
    if len(text) > _LONGEST_SHARED:
        return of_tree(Parser(text, ENGLISH).formula())
    parts = _TOKENS.split(text)
    tokens = [*map(_read_token, filter(None, parts[1::3]))]
    parameters, forms = zip(*tokens) if tokens else ((), ())
    del parts[1::3]
    key = (forms, *parts)
    if (shape := _shapes.get(key)) is not None:
        return shape, parameters
    shape, parsed = of_tree(Parser(text, ENGLISH).formula())
    if parsed == parameters:  # else it has a rare form, such as Jan:Dec!A1, and is not shared
        if len(_shapes) >= MOST_SHAPES:
            _shapes.clear()
        _shapes[key] = shape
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


@lru_cache(_MOST_TOKENS)
def _read_token(token: str) -> tuple[Reference | float | None, str]:
    """A token's parameter, and its form, which is part of the shape."""
    if token[0] in "0123456789." and ":" not in token and "!" not in token:
        number = float(token)
        return (number, "number") if number < inf else (None, token)
    prefix, _, address = token.rpartition("!")
    node = range_node(address, sheets_in(prefix)[0] if prefix else None)
    if type(node) is not Reference:
        return None, token
    return node, "cell" if node.is_cell else "range"
