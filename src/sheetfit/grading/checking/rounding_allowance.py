"""How far an answer may be off because of typed, rounded numbers, such as t from a table.

Each such number is nudged by half of its last digit, and the effects are added up.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import numpy as np

from sheetfit.formula.tree import Constant, Node, numbers, transform
from sheetfit.grading.answer_key.cases import Case
from sheetfit.grading.answer_key.items import Item
from sheetfit.grading.answer_key.perturbation import TRIALS
from sheetfit.grading.checking.attempt import Attempt
from sheetfit.grading.workbook import trees
from sheetfit.grading.workbook.formulas import Filled
from sheetfit.grading.workbook.normalisation import LEVELS
from sheetfit.grading.workbook.tolerance import DIGITS, decimals_in, significant_digits
from sheetfit.values import Boxed, Floats, Ints

_MOST_NUMBERS = 8  # that are nudged, since each costs a calculation
_MOST_CELLS = 50  # typed cells that are looked at; more are data
_NUDGE = 0.51  # of the last digit: a little over half, since the effects are not quite linear


def student_allowance(attempt: Attempt, answer: Ints) -> Floats | float:
    """How far the student's own rounded numbers can move the answer."""
    return _total(_own_nudges(attempt, answer), attempt.scenario.values[:, answer])


def key_allowance(case: Case, item: Item) -> Floats | float:
    """How far the key's rounded numbers, such as a calculator's, can move its answer."""
    return _total(_key_nudges(case, item), case.right(item))


def _own_nudges(attempt: Attempt, answer: Ints) -> Iterator[Iterable[Boxed]]:
    """The answer's values in each trial, with one rounded number nudged at a time."""
    book, scenario = attempt.book, attempt.scenario

    def is_rounded(number: float) -> bool:
        return _looks_rounded(number) and abs(number) not in attempt.key.numbers

    chain = scenario.chain(answer)
    for filled in chain.formulas:
        yield from (scenario.variant(answer, {filled: edit}) for edit in _edits(filled, is_rounded))
    typed = chain.reads & book.is_typed & ~attempt.data.cells & ~scenario.is_substituted
    for index in np.flatnonzero(typed)[:_MOST_CELLS].tolist():
        if is_rounded(number := book.values[index]):
            entry = (book.cells.bounds([index]), np.array([_nudged(number)]))
            yield scenario.variant(answer, {}, [[*entries, entry] for entries in scenario.trials])


def _key_nudges(case: Case, item: Item) -> Iterator[Iterable[Boxed]]:
    """The item's values in each trial, with one of the key's rounded numbers nudged at a time."""

    def is_rounded(number: float) -> bool:
        """More precise than what an exercise gives, such as 12.5."""
        return (
            _looks_rounded(number) and max(significant_digits(number) - 2, decimals_in(number)) > 1
        )

    key, data = case.key, case.data
    chain = key.book.chain(item.indexes, key.normalised)
    for filled in chain.formulas:
        edits = _edits(key.normalised.get(filled, filled), is_rounded)
        yield from (case.variant(item, {filled: edit}, data) for edit in edits)
    for index in key.inputs.given:
        if chain.reads[index] and index not in data.given and is_rounded(key.book.values[index]):
            given = {**data.given, index: np.full(TRIALS, _nudged(key.book.values[index]))}
            yield case.variant(item, {}, data._replace(given=given))


def _total(nudges: Iterator[Iterable[Boxed]], values: Boxed) -> Floats | float:
    effects = (np.abs(np.array([*trials]) - values) for trials in islice(nudges, _MOST_NUMBERS))
    return sum(map(np.nan_to_num, effects), 0.0)


def _edits(filled: Filled, is_rounded: Callable[[float], bool]) -> Iterator[Filled]:
    """A copy of the formula for each rounded number in it, with that number nudged."""
    for number in filter(is_rounded, dict.fromkeys(numbers(filled.tree))):

        def nudge(node: Node, number: float = number) -> Node:
            return Constant(_nudged(number)) if trees.number_in(node) == number else node

        yield filled.with_tree(transform(filled.tree, nudge))


def _looks_rounded(number: float) -> bool:
    return significant_digits(number) >= DIGITS and number % 1 != 0 and abs(number) not in LEVELS


def _nudged(number: float) -> float:
    return float(number + _NUDGE * 10.0 ** -decimals_in(number))
