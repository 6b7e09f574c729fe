"""The names of Excel's functions, whether or not sheetfit calculates them."""

import os
from functools import cache

DATA_TABLE = "TABLE"  # Excel shows a data table as a call of this, though it is no function


def word_rows(code: str) -> list[list[str]]:
    """The words on each line of a file in languages/."""
    path = os.path.join(os.path.dirname(__file__), "languages", f"{code}.txt")
    with open(path, encoding="utf-8") as lines:
        return [line.split() for line in lines if not line.startswith("//")]


@cache
def excel_functions() -> dict[str, str]:
    """Each English name, with the prefix that it has in files."""
    return {name: "".join(prefix) for name, *prefix in word_rows("en")}
