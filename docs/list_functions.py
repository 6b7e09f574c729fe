"""Writes functions.md and the index of families: `python docs/list_functions.py`."""

import textwrap
from itertools import groupby
from pathlib import Path

from sheetfit.formula.locales import locale_named
from sheetfit.functions import catalogue, listing

PAGE = Path(__file__).with_name("functions.md")
HEAD = """\
<!-- Written by list_functions.py. -->
# Functions

sheetfit calculates {count} of Excel's functions. Norwegian names are in parentheses.
`sheetfit functions --locale de` lists them in another language, with their arguments.
"""
MISSING = """\
## Not calculated

A cell that calls one of these, or an add-in's function, is
[reported](filling.md#cells-that-cannot-be-calculated).
"""


def paragraph(names):
    return textwrap.fill(", ".join(names), 100).replace("~", " ") + "\n"


def page():
    functions = listing.calculated(locale_named("nb"))
    parts = [HEAD.format(count=len(functions))]
    for family, members in groupby(functions, lambda function: function.family):
        names = (f.name + f"~({f.local_name})" * (f.local_name != f.name) for f in members)
        parts += [f"## {family.capitalize()}\n", paragraph(names)]
    return "\n".join([*parts, MISSING, paragraph(listing.missing())])


if __name__ == "__main__":
    Path(catalogue.INDEX).write_text(catalogue.index(), "utf-8")
    PAGE.write_text(page(), "utf-8")
