"""Writing CSV files in which text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

_LOOKS_LIKE_FORMULA = re.compile(r"\s*(?![-+]?[\d.,]*$)[-+=@]|[\t\r]")


def as_text(cell: str) -> str:
    """The text, with an apostrophe first if a spreadsheet would run it as a formula."""
    return "'" + cell if _LOOKS_LIKE_FORMULA.match(cell) else cell


def csv_bytes(rows: Iterable[Sequence[str]], separator: str, encoding: str) -> bytes:
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue().encode(encoding)
