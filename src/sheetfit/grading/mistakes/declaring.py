"""The four ways to describe a mistake. Each is a generator that yields its possibilities.

- `@result`: from the right values, the wrong ones.
- `@rewrite`: from one node of a formula, what it may be mixed up with. It is tried both ways:
  on the key, to reproduce the student's values, and on the student's formulas, to put them right.
- `@sample`: from the right data, with the variables first and the points last, the wrong ones.
- `@repair`: from a formula of the student's, its tree as it should be.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, TypeVar

from sheetfit.formula.address import Address
from sheetfit.formula.tree import Node
from sheetfit.grading.workbook.formulas import Filled
from sheetfit.values import Floats


class Facts(NamedTuple):
    """What a mistake needs to know about an item and its data."""

    points: int
    predictors: int
    functions: frozenset[str]  # all that it is worked out with in the key
    table: Floats  # the main data: variables, trials, points


Function = TypeVar("Function", bound=Callable[..., object])
RESULTS: list[tuple[str, Callable[[Floats, Facts], Iterator[Floats]]]] = []
REWRITES: list[tuple[str, Callable[[Node, Facts], Iterator[Node]]]] = []
SAMPLES: list[tuple[str, Callable[[Floats], Iterator[Floats]]]] = []
REPAIRS: list[tuple[str, Callable[[Filled, list[Address]], Node]]] = []


def _declare(kind: list[tuple[str, Function]], mistake: str) -> Callable[[Function], None]:
    """A decorator that adds a function to one of the lists, under a mistake's name."""
    return lambda function: kind.append((mistake, function))


result, rewrite = partial(_declare, RESULTS), partial(_declare, REWRITES)
sample, repair = partial(_declare, SAMPLES), partial(_declare, REPAIRS)
