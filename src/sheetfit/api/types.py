"""The types of what the Python interface takes and gives."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, time, timedelta
from typing import TypeAlias

from numpy.typing import ArrayLike

from sheetfit.values import Value

Scalar: TypeAlias = Value | date | time | timedelta
# A list, a list of lists, a NumPy array, or a pandas column or frame.
Array: TypeAlias = ArrayLike | Sequence[Scalar] | Sequence[Sequence[Scalar]]
Columns: TypeAlias = Array | Mapping[str, Array]
Content: TypeAlias = Scalar | Array
# A frame, rows of values or of dictionaries, or one row.
Rows: TypeAlias = Array | Mapping[str, Content] | Iterable[Mapping[str, Scalar] | Sequence[Scalar]]
_Entry: TypeAlias = tuple[str, Content]
# With Iterable in the union, mypy would infer no type for a dict of mixed contents.
Entries: TypeAlias = Mapping[str, Content] | Sequence[_Entry] | Iterator[_Entry]
CellValues: TypeAlias = Value | list[list[Value]]  # of one cell, or the rows of a range
