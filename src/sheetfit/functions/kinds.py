"""The kinds of argument that a function's annotations name. They drive all coercion."""

from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np

from sheetfit.functions.caller import caller
from sheetfit.functions.coercion import as_text, to_numbers, to_truths
from sheetfit.functions.operands import as_array
from sheetfit.functions.references import Ref
from sheetfit.functions.signals import ExcelError, Split, common_value
from sheetfit.stats.elementwise import all_true, any_true, clipped, where
from sheetfit.values import (
    BLANK,
    BLANK_TAG,
    NA,
    VALUE,
    Boxed,
    Error,
    OneOrMany,
    bits,
    from_bits,
    highest_tag,
    is_error,
    is_logical,
    is_text,
)

_LARGEST_INT = 2.0**62  # it fits in an int64
_PLAIN_INTEGERS = 1e14  # up to here, Excel writes whole numbers as Python does
_as_texts = np.frompyfunc(as_text, 1, 1)


def _unchanged(operand: Any) -> Any:
    return operand


class Kind(NamedTuple):
    """How an argument reaches the body of a function.

    An argument that is `scalar` stands for one value: a plain formula intersects a range given
    for it, and an array makes the function work element by element. If not all its values are
    numbers, `coerce` has them first. Errors among them then become the result, and `convert` sees
    1 in their place. One value for all cells comes to both as a NumPy scalar, not as an array.

    Any other argument goes to `convert` as the operand that it is. That may raise ExcelError, or
    give an object whose `errors`, shaped (cells, 1, 1), hold the error of each cell that has one.
    """

    convert: Callable[[Any], Any] = _unchanged
    scalar: bool = False
    coerce: Callable[[OneOrMany], OneOrMany] = _unchanged
    checks_numbers: bool = False  # `coerce` has the values even when all are numbers
    empty: float = BLANK  # what a required argument is when it is left empty
    sees_errors: bool = False
    raw: bool = False  # a scalar that the body gets as it is: a float, an array or a Tall
    forces_array: bool = False  # as inside SUMPRODUCT: no intersection even in a plain formula
    gathers: bool = False  # it takes this argument and all after it, as a list
    counts_logicals: bool = False  # in the ranges that it gathers, as 1 and 0
    branch: bool = False  # it is evaluated only on request
    demands_reference: bool = False  # Excel lets one type nothing else here
    takes_reference_arrays: bool = False  # the function is called once for each reference
    refuses_range: bool = False  # a range is #VALUE!, though an array is taken element by element
    per_value: bool = False  # the function is called once for each value, with Python objects
    convert_one: Callable[[float], Any] | None = None  # in place of `convert`, for one value

    @property
    def coerces(self) -> bool:
        return self.coerce is not _unchanged


def _strict_numbers(values: Boxed) -> Boxed:
    """The values as numbers, except that a logical is #VALUE!."""
    return to_numbers(where(is_logical(values), VALUE, values))


def _truncated(numbers: Boxed) -> Boxed:
    return np.trunc(numbers) + 0.0


def _python_ints(numbers: Boxed) -> Any:
    return clipped(numbers, -_LARGEST_INT, _LARGEST_INT).astype(np.int64)


def _python_int(number: float) -> int:
    return int(clipped(number, -_LARGEST_INT, _LARGEST_INT))


def _python_values(values: Boxed) -> Any:
    return caller().texts.unbox_all(values)


def _python_value(value: float) -> Any:
    return caller().texts.unbox(value)


def _string(value: float) -> str:
    return as_text(caller().texts.unbox(value))


def _strings(values: Boxed) -> Any:
    if highest_tag(values) < BLANK_TAG:
        whole = clipped(values, -_PLAIN_INTEGERS, _PLAIN_INTEGERS).astype(np.int64)
        if all_true(whole == values):
            strings = np.fromiter(map(str, whole.ravel().tolist()), object, whole.size)
            return strings.reshape(whole.shape)
    plain, is_other = _python_values(values), ~is_text(values)
    return _as_texts(plain, out=plain, where=is_other) if any_true(is_other) else plain


def _as_reference(operand: Any) -> Ref:
    """The operand if it is one range. An error is passed on, and all else is #VALUE!."""
    if type(operand) is Ref:
        return operand
    if (
        type(operand) is np.ndarray
        and len(operand) > 1
        and not common_value(is_error(operand[:, 0, 0]))
    ):
        raise Split  # one by one, these cells may have references
    fail_if_error(operand)
    raise ExcelError(Error.VALUE)


def fail_if_error(operand: Any) -> None:
    """Raise ExcelError if an error value is given in place of a range or an array."""
    if type(operand) is np.ndarray and operand.shape[1:] == (1, 1):
        operand = from_bits(common_value(bits(np.where(is_error(operand), operand, 0.0))))
    if type(operand) is float and operand != operand:
        value = caller().texts.unbox(operand)
        if isinstance(value, Error):
            raise ExcelError(value)


NUMBER = Kind(scalar=True, coerce=to_numbers)
INTEGER = NUMBER._replace(convert=_truncated)
STRICT_NUMBER = NUMBER._replace(coerce=_strict_numbers, empty=NA, refuses_range=True)
LOGICAL = Kind(lambda numbers: numbers != 0, scalar=True, coerce=to_truths)
TEXT = Kind(_strings, scalar=True, convert_one=_string)
SCALAR = Kind(scalar=True)
ANYTHING = Kind(scalar=True, sees_errors=True)
ARRAY = Kind(as_array, forces_array=True)
REFERENCE = Kind(_as_reference, demands_reference=True, takes_reference_arrays=True)
OPERAND = Kind()
ARRAY_OPERAND = Kind(forces_array=True)
BRANCH = Kind(branch=True)

# For whole batches. These are arrays shaped (cells, rows, columns), or NumPy scalars, that
# broadcast together.
Number: TypeAlias = Annotated[Any, NUMBER]
Integer: TypeAlias = Annotated[Any, INTEGER]  # doubles, cut toward zero
StrictNumber: TypeAlias = Annotated[Any, STRICT_NUMBER]  # TRUE is #VALUE!, as in EDATE
Logical: TypeAlias = Annotated[Any, LOGICAL]  # bools
Text: TypeAlias = Annotated[Any, TEXT]  # one str, or an array of them
Scalar: TypeAlias = Annotated[Any, SCALAR]  # boxed, but never an error
Anything: TypeAlias = Annotated[Any, ANYTHING]  # boxed, errors too

Array: TypeAlias = Annotated[Boxed, ARRAY]  # a whole range or array, boxed, with the same 3 axes
Reference: TypeAlias = Annotated[Ref, REFERENCE]  # unread
Operand: TypeAlias = Annotated[Any, OPERAND]  # as it is: see `operands`
RangeOrValue: TypeAlias = Annotated[Any, Kind(takes_reference_arrays=True)]  # as it is
Ranges: TypeAlias = Annotated[Any, REFERENCE._replace(convert=_unchanged)]  # maybe a union
ArrayOperand: TypeAlias = Annotated[Any, ARRAY_OPERAND]
# Called with the cells that take the branch, or None for all of them; gives an operand.
Branch: TypeAlias = Annotated[Callable[[Any], Any], BRANCH]

# For one value at a time, besides float, int, str and bool.
ITEM = Kind(_python_values, scalar=True, per_value=True, convert_one=_python_value)
Item: TypeAlias = Annotated[Any, ITEM]  # a Value, but no error
StrictItem: TypeAlias = Annotated[Any, ITEM._replace(refuses_range=True)]
AnyItem: TypeAlias = Annotated[Any, ITEM._replace(sees_errors=True)]
StrictFloat: TypeAlias = Annotated[Any, STRICT_NUMBER._replace(per_value=True, convert_one=float)]
Grid: TypeAlias = Annotated[
    Boxed, ARRAY._replace(per_value=True)
]  # one cell's array: (rows, columns)

PYTHON_KINDS: dict[Any, Kind] = {
    float: NUMBER._replace(per_value=True, convert_one=float),
    int: NUMBER._replace(convert=_python_ints, per_value=True, convert_one=_python_int),
    str: TEXT._replace(per_value=True),
    bool: LOGICAL._replace(per_value=True, convert_one=bool),
}
