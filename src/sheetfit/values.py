"""Cell values, each held in one double.

A cell never holds a NaN, so the NaN bit patterns are free to carry all that is not a number: a
tag for the kind, and a payload that says which text, logical or error. Any range is then a plain
float array, which NumPy slices, gathers and selects without knowing about kinds. Arithmetic and
`np.sort` do not keep payloads: coerce before the one, and use `np.argsort` for the other.
"""

import struct
from collections.abc import Iterable
from enum import Enum
from itertools import filterfalse
from typing import Any, TypeAlias

import numpy as np
from numpy import ndarray
from numpy.typing import NDArray

from sheetfit import limits
from sheetfit.errors import SheetfitError

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]
Boxed: TypeAlias = Floats  # doubles that may carry any kind of value
OneOrMany: TypeAlias = Any  # an array, or one value as a scalar


class Error(Enum):
    """An Excel error value. It is a result, not an exception."""

    NULL = "#NULL!"
    DIV0 = "#DIV/0!"
    VALUE = "#VALUE!"
    REF = "#REF!"
    NAME = "#NAME?"
    NUM = "#NUM!"
    NA = "#N/A"
    GETTING_DATA = "#GETTING_DATA"
    SPILL = "#SPILL!"
    CONNECT = "#CONNECT!"
    BLOCKED = "#BLOCKED!"
    UNKNOWN = "#UNKNOWN!"
    FIELD = "#FIELD!"
    CALC = "#CALC!"

    def __str__(self) -> str:
        return str(self.value)


Value: TypeAlias = float | str | bool | Error | None  # None is a blank

# The top 16 bits. As signed integers, all numbers come before all of these.
BLANK_TAG, TEXT_TAG, LOGICAL_TAG, ERROR_TAG, UNCALCULATED_TAG = (
    (0x7FF9 + kind) << 48 for kind in range(5)
)
_PAYLOAD = (1 << 48) - 1
_BYTES_PER_TEXT = 150  # in a pool, beside its characters
_SHORT_ARRAY = 2_000  # values; up to so many, argmax is quicker than a reduction
_MANY_VALUES = 400  # from here on, sorting finds the distinct ones quicker than a dict does
_FEW_TEXTS = 16  # up to so many are quicker to box or unbox one by one
_BOOLS = (bool, np.bool_)
_DOUBLE, _INTEGER = struct.Struct("d"), struct.Struct("q")


def from_bits(pattern: int) -> float:
    return _DOUBLE.unpack(_INTEGER.pack(pattern))[0]


def bits_of(value: float) -> int:
    return _INTEGER.unpack(_DOUBLE.pack(value))[0]


BLANK = from_bits(BLANK_TAG)
FALSE, TRUE = from_bits(LOGICAL_TAG), from_bits(LOGICAL_TAG + 1)
# The payload of an error is its ERROR.TYPE.
ERRORS = {error: from_bits(ERROR_TAG + code) for code, error in enumerate(Error, 1)}
NULL, DIV0, VALUE, REF, NAME, NUM, NA = list(ERRORS.values())[:7]
SPILL, CALC = ERRORS[Error.SPILL], ERRORS[Error.CALC]
# What a formula cell holds in place of a value. No function ever sees these.
NO_RESULT = from_bits(UNCALCULATED_TAG)
PENDING_BITS = UNCALCULATED_TAG + 1
PENDING = from_bits(PENDING_BITS)

_FIXED: dict[int, Value] = {
    BLANK_TAG: None,
    LOGICAL_TAG: False,
    LOGICAL_TAG + 1: True,
    UNCALCULATED_TAG: None,
    **{bits_of(boxed): error for error, boxed in ERRORS.items()},
}


def bits(values: OneOrMany) -> OneOrMany:
    """The values' bit patterns, as a view. They are equal when the values are identical.

    This and the tests below also take one value, and then give a NumPy scalar.
    """
    if type(values) is ndarray:
        return values.view(np.int64)
    return np.int64(bits_of(values))


def payload(values: OneOrMany) -> Ints:
    """Which text, logical or error each value is, without the tag for its kind."""
    return bits(values) & _PAYLOAD


def identical(values: OneOrMany, value: float) -> Mask:
    """True where a value is this one, bit for bit. `==` is false for all but numbers."""
    return bits(values) == bits_of(value)


def is_number(values: OneOrMany) -> Mask:
    return values == values


def is_blank(values: OneOrMany) -> Mask:
    return bits(values) == BLANK_TAG


def is_text(values: OneOrMany) -> Mask:
    return bits(values) >> 48 == TEXT_TAG >> 48


def is_logical(values: OneOrMany) -> Mask:
    return bits(values) >> 48 == LOGICAL_TAG >> 48


def is_error(values: OneOrMany) -> Mask:
    return bits(values) >= ERROR_TAG


def highest_tag(values: OneOrMany) -> int:
    """The highest bit pattern among the values: below BLANK_TAG all are numbers, and so on."""
    if type(values) is not ndarray:
        return bits_of(values)
    patterns = values.view(np.int64)
    if 0 < patterns.size <= _SHORT_ARRAY:
        return patterns.item(patterns.argmax())
    return int(np.maximum.reduce(patterns, axis=None, initial=0))


def logicals(truth: Mask) -> Boxed:
    return np.asarray(np.add(truth, LOGICAL_TAG, dtype=np.int64)).view(np.float64)


def numbers_or_zero(values: Boxed) -> Floats:
    """The values, with 0 for all that is not a number."""
    return values if highest_tag(values) < BLANK_TAG else np.where(is_number(values), values, 0.0)


def distinct_values(values: Boxed) -> tuple[Boxed, Ints]:
    """The distinct values in no set order, and for each value of the flat array its place there."""
    patterns = bits(values).ravel()
    if len(patterns) > _MANY_VALUES:
        distinct, which = np.unique(patterns, return_inverse=True)
        return distinct.view(np.float64), which
    places: dict[int, int] = {}
    which = np.array([places.setdefault(p, len(places)) for p in patterns.tolist()], np.int64)
    return np.array(list(places), np.int64).view(np.float64), which


def first_error(values: Boxed) -> Boxed:
    """The first error along the last axis, and 0 where there is none."""
    if highest_tag(values) < ERROR_TAG:
        return np.zeros(values.shape[:-1])
    rows = values.reshape(-1, values.shape[-1])
    first = rows[np.arange(len(rows)), is_error(rows).argmax(1)]
    return np.where(is_error(first), first, 0.0).reshape(values.shape[:-1])


def unless_error(errors: Boxed | None, result: Boxed) -> Boxed:
    """The result, except where `errors` holds an error."""
    return result if errors is None else np.where(is_error(errors), errors, result)


class Texts:
    """The texts of one workbook. A boxed text is a place in this pool, and each is held once."""

    def __init__(self) -> None:
        self.strings: list[str] = []
        self._boxes: dict[str, float] = {}
        self._characters = 0
        self._folded: dict[str, int] = {}
        self._caseless = np.zeros(0, np.int64)
        self._caseless_count = 0
        self._free: list[int] = []  # the places of forgotten texts
        self._unfolded: list[int] = []  # the places below `_caseless_count` that are still to fold

    @property
    def nbytes(self) -> int:
        """Roughly the memory that the texts take."""
        return self._characters + _BYTES_PER_TEXT * len(self._boxes)

    def keeping(self, is_used: Mask) -> "Texts":
        """A new pool with only these texts, each in its old place. This one stays as it is."""
        pool = Texts()
        pool.strings = [text if used else "" for text, used in zip(self.strings, is_used.tolist())]
        pool._free = np.flatnonzero(~is_used)[::-1].tolist()
        pool._unfolded, pool._caseless_count = np.flatnonzero(is_used).tolist(), len(is_used)
        texts = [self.strings[place] for place in pool._unfolded]
        boxes = (np.flatnonzero(is_used) + TEXT_TAG).view(np.float64)
        pool._boxes, pool._characters = dict(zip(texts, boxes.tolist())), sum(map(len, texts))
        return pool

    def box(self, value: Any) -> float:
        """A Python value as a double."""
        if isinstance(value, str):
            boxed = self._boxes.get(value)
            if boxed is None:
                characters = self._characters_with(len(value))
                if self._free:
                    place = self._free.pop()
                    self._unfolded.append(place)
                    self.strings[place] = str(value)
                else:
                    place = len(self.strings)
                    self.strings.append(str(value))
                # Last, so that an interruption leaves no box without its text.
                boxed = self._boxes[value] = from_bits(TEXT_TAG + place)
                self._characters = characters
            return boxed
        if isinstance(value, _BOOLS):
            return TRUE if value else FALSE
        if isinstance(value, Error):
            return ERRORS[value]
        return BLANK if value is None else float(value)

    def unbox(self, boxed: float) -> Value:
        """A double as a Python value. A cell without a result gives None, as a blank does."""
        if boxed == boxed:
            return float(boxed)
        pattern = bits_of(boxed)
        if TEXT_TAG <= pattern < LOGICAL_TAG:
            return self.strings[pattern - TEXT_TAG]
        return _FIXED[pattern]

    def box_all(self, values: Iterable[Any]) -> Boxed:
        values = list(values)
        if len(values) > _FEW_TEXTS and not self._free and set(map(type, values)) == {str}:
            boxes = self._add(list(filterfalse(self._boxes.__contains__, dict.fromkeys(values))))
            if len(boxes) == len(values):  # all were new
                return boxes
            return np.fromiter(map(self._boxes.__getitem__, values), np.float64, len(values))
        return np.fromiter(map(self.box, values), np.float64, len(values))

    def _add(self, texts: list[str]) -> Boxed:
        """Put new texts at the end of the pool, and give their boxes."""
        characters, first = self._characters_with(sum(map(len, texts))), len(self.strings)
        self.strings += texts
        boxes = (np.arange(first, len(self.strings)) + TEXT_TAG).view(np.float64)
        self._boxes.update(zip(texts, boxes.tolist()))
        self._characters = characters
        return boxes

    def _characters_with(self, more: int) -> int:
        if self._characters + more > limits.CHARACTERS:
            raise SheetfitError("engine.too_much_text", limit=limits.CHARACTERS)
        return self._characters + more

    def unbox_all(self, values: Boxed) -> NDArray[np.object_]:
        """An object array of the same shape."""
        if values.size <= _FEW_TEXTS:
            plain = np.fromiter(map(self.unbox, values.ravel().tolist()), object, values.size)
            return plain.reshape(values.shape)
        if highest_tag(values) < BLANK_TAG:
            return values.astype(object)
        text = is_text(values)
        places = payload(values[text]).tolist()
        strings = np.fromiter(map(self.strings.__getitem__, places), object, len(places))
        if len(places) == values.size:
            return strings.reshape(values.shape)
        plain = values.astype(object)
        plain[text] = strings
        if (other := np.isnan(values) & ~text).any():
            plain[other] = np.fromiter(
                map(_FIXED.__getitem__, bits(values)[other].tolist()), object
            )
        return plain

    def caseless(self, values: Boxed) -> Ints:
        """Integer keys that are equal when the values are, with letter case ignored."""
        keys = bits(np.where(values == 0, 0.0, values))
        text = is_text(values)
        if np.count_nonzero(text):
            keys[text] = self._first_spellings()[keys[text] - TEXT_TAG]
        return keys

    def caseless_one(self, value: float) -> int:
        """The key that `caseless` gives one value."""
        key = 0 if value == 0 else bits_of(value)
        return (
            self._first_spellings().item(key - TEXT_TAG) if TEXT_TAG <= key < LOGICAL_TAG else key
        )

    def _first_spellings(self) -> Ints:
        """For each text, the bits of the first one that differs from it only in letter case."""
        done, count = self._caseless_count, len(self.strings)
        if done == count and not self._unfolded:
            return self._caseless
        if count > len(self._caseless):
            self._caseless = np.concatenate([self._caseless, np.empty(2 * count, np.int64)])
        places = [*self._unfolded, *range(done, count)]
        folded = map(str.lower, map(self.strings.__getitem__, places))
        firsts = np.fromiter(map(self._folded.setdefault, folded, places), np.int64, len(places))
        self._caseless[places if self._unfolded else slice(done, count)] = firsts + TEXT_TAG
        self._caseless_count, self._unfolded = count, []
        return self._caseless
