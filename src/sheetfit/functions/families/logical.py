"""Conditions. A branch is evaluated only for the cells that take it."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy import ndarray

from sheetfit.functions.caller import for_cells
from sheetfit.functions.coercion import to_numbers, to_truths
from sheetfit.functions.declare import function
from sheetfit.functions.kinds import BRANCH, Branch, Kind, Logical, Operand
from sheetfit.functions.operands import (
    TallArray,
    aligned,
    as_array,
    as_value,
    compact,
    cut_tails,
    is_several,
    shape_of,
)
from sheetfit.functions.ordering import compare
from sheetfit.functions.references import Areas, Ref, as_place
from sheetfit.functions.sample import NumberSample, sample_kind
from sheetfit.functions.signals import Split
from sheetfit.stats.elementwise import all_true, any_true, where
from sheetfit.values import (
    BLANK_TAG,
    ERROR_TAG,
    FALSE,
    NA,
    TRUE,
    VALUE,
    Boxed,
    Ints,
    OneOrMany,
    highest_tag,
    identical,
    is_blank,
    is_error,
    is_logical,
    is_text,
    logicals,
    payload,
)

# One value that chooses: a float, an array or a Tall, with errors left in.
TEST = Kind(scalar=True, raw=True)
Test: TypeAlias = Annotated[Any, TEST]


def _logicals_as_numbers(values: Boxed) -> Boxed:
    return np.where(is_logical(values), payload(values), values)


def _typed_truths(values: Boxed) -> Boxed:
    truths = to_truths(values)
    return np.where(is_text(values) & is_error(truths), values, truths)


_TRUTHS = sample_kind(_logicals_as_numbers, _typed_truths)._replace(counts_logicals=True)
Truths: TypeAlias = Annotated[NumberSample, _TRUTHS]


@function("TRUE")
def true() -> Logical:
    return True


@function("FALSE")
def false() -> Logical:
    return False


@function("NOT")
def not_(truth: Logical) -> Logical:
    return ~truth


@function("AND", on_floats=True)
def and_(truths: Truths) -> Logical:
    return _combine_truths(truths, lambda true, all_: true == all_)


@function("OR", on_floats=True)
def or_(truths: Truths) -> Logical:
    return _combine_truths(truths, lambda true, _: true > 0)


@function("XOR", on_floats=True)
def xor(truths: Truths) -> Logical:
    return _combine_truths(truths, lambda true, _: true % 2 == 1)


def _combine_truths(truths: NumberSample, rule: Callable[[Any, Any], Any]) -> Boxed:
    """Apply a rule to the number of TRUEs and of all logicals; #VALUE! if there are none."""
    count = truths.count()
    holds = rule(truths.nonzero(), count)
    return np.where(count > 0, logicals(holds), VALUE) if any_true(count == 0) else holds


@function("IF")
def if_(test: Test, then: Branch, otherwise: Branch | None = None) -> Operand:
    otherwise = otherwise or _false
    if test is TRUE or test is FALSE:  # as a comparison gives them
        return then(None) if test is TRUE else otherwise(None)
    is_one_each = type(test) is ndarray and test.size == len(test)
    if is_one_each and all_true(identical(test, test.item(0))):
        test = test.item(0)  # the whole batch takes one branch
    if type(test) is float:
        truth = test if test == test else float(to_truths(test))
        if truth != truth:  # an error
            return truth
        return then(None) if truth else otherwise(None)

    def choose(values: Boxed) -> tuple[Ints, Boxed]:
        truths = to_truths(values)
        if highest_tag(truths) < BLANK_TAG:
            return truths == 0, truths
        return where(is_error(truths), -1, truths == 0), truths

    return _select_branches(test, choose, (then, otherwise))


def _false(cells: object) -> float:
    return FALSE


@function("IFERROR")
def if_error(value: Test, fallback: Branch) -> Operand:
    return _with_fallback(value, is_error, fallback)


@function("IFNA")
def if_na(value: Test, fallback: Branch) -> Operand:
    return _with_fallback(value, lambda values: identical(values, NA), fallback)


def _with_fallback(value: Any, fails: Callable[[OneOrMany], Any], fallback: Branch) -> Any:
    if type(value) is float:
        return fallback(None) if value != value and fails(value) else value
    if type(value) is ndarray and value.size == len(value) and highest_tag(value) < ERROR_TAG:
        return value
    return _select_branches(value, lambda values: (fails(values) - 1, values), [fallback])


@function("CHOOSE")
def choose_(index: Test, first: Branch, *others: Branch) -> Operand:
    def choose(values: Boxed) -> tuple[Ints, Boxed]:
        numbers = to_numbers(values)
        valid = (numbers >= 1) & (numbers < len(others) + 2)
        return where(valid, numbers // 1 - 1, -1), where(is_error(numbers), numbers, VALUE)

    return _select_branches(index, choose, [first, *others])


@function("IFS")
def ifs(test: Test, then: Branch, *more: Annotated[Any, TEST, BRANCH]) -> Operand:
    return if_(test, then, lambda cells: for_cells(cells, ifs, *more) if more else NA)


@function("SWITCH")
def switch(subject: Test, case: Test, then: Branch, *more: Branch) -> Operand:
    def otherwise(cells: Any) -> Any:
        if len(more) < 2:
            return more[0](cells) if more else NA
        return for_cells(cells, switch, subject, as_value(more[0](cells)), *more[1:])

    left, right = subject, case
    if type(left) is not float or type(right) is not float:
        left, right = aligned([as_array(subject), as_array(case)])
    # A blank is 0 here: unlike with =, it matches neither "" nor FALSE.
    one, other = (where(is_error(v) | is_blank(v), 0.0, v) for v in (left, right))
    equal = where(compare(one, other, ordered=False) == 0, TRUE, FALSE)
    test = where(is_error(left), left, where(is_error(right), right, equal))
    return if_(test if type(test) is float else compact(test), then, otherwise)


def _select_branches(
    test: Any, choose: Callable[[OneOrMany], tuple[Ints, Boxed]], branches: Sequence[Branch]
) -> Any:
    """Each element from the branch that `choose` picks; for -1, from its second result."""
    if type(test) is float:
        choice, own = choose(np.float64(test))
        return branches[int(choice)](None) if choice >= 0 else float(own)
    tested = test.head if type(test) is TallArray else as_array(test)
    choice, result = choose(tested)
    is_one_each, taken = choice.size == len(choice), {}
    for index, branch in enumerate(branches):
        cells = (choice == index).ravel() if is_one_each else (choice == index).any(axis=(1, 2))
        if count := np.count_nonzero(cells):
            taken[index] = branch(None if count == len(cells) else cells)
    if is_one_each:
        if len(taken) == 1 and not any_true(choice < 0):
            return taken.popitem()[1]
        if len(choice) > 1 and any(type(v) in (Ref, Areas) for v in taken.values()):
            return _one_reference(choice[:, 0, 0], taken)
        if len(choice) > 1 and len({*map(shape_of, taken.values()), (1, 1)}) > 1:
            raise Split
    options, more_rows = list(taken.values()), 0
    if not (is_one_each and all(map(_is_one_value_each, options))):
        arrays, more_rows = cut_tails([test, *options])
        values, *options = aligned(arrays)
        if values is not tested:  # it has been filled out
            choice, result = choose(values)
    for index, option in zip(taken, options):
        result = np.where(choice == index, option, result)
    if choice.shape[1:] != (1, 1):
        result = np.where(is_blank(result), 0.0, result)
    return TallArray(result, result.shape[1] + more_rows) if more_rows else result


def _is_one_value_each(operand: Any) -> bool:
    return type(operand) is float or (type(operand) is ndarray and not is_several(operand))


def _one_reference(choice: Ints, taken: dict[int, Any]) -> Ref:
    """One reference with each cell's chosen range. They must be on one sheet, or it splits."""
    refs = list(taken.values())
    alike = all(type(r) is Ref and r.sheet is refs[0].sheet and r.errors is None for r in refs)
    if not alike or choice.min() < 0:
        raise Split
    chosen = [choice == index for index in taken]
    edges = (as_place(np.select(chosen, [ref[edge] for ref in refs])) for edge in range(1, 5))
    return Ref(refs[0].sheet, *edges)
