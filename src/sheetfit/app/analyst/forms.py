"""Declared options as the fields of a form, and a filled form as Python's keywords."""

from collections.abc import Mapping

from flask import request

from sheetfit.app.wording import typed_lines, typed_number
from sheetfit.reports.options import Option, declared

_SET_BY_THE_APP = ("sheet", "language")
_POLYNOMIALS = [f"poly:{degree}" for degree in range(2, 7)]  # those of Excel's trendlines

# The options that are picked from a list. Any other gets the field for its declared kind.
CHOICES = {
    "model": ["linear", "exponential", "logarithmic", "power", *_POLYNOMIALS, "logit", "compare"],
    "select": ["aic", "bic"],
    "grouped_by": ["columns", "rows"],
}


def fields_of(kind: type) -> dict[str, Option]:
    """The options of a job that the user sets in its form."""
    return {name: option for name, option in declared(kind).items() if name not in _SET_BY_THE_APP}


def keywords(fields: Mapping[str, Option]) -> dict[str, object]:
    """The options that are filled in. Those left empty keep their defaults."""
    given = {name: request.args.get(name, "").strip() for name in fields}
    values = {name: _value(name, fields[name], text) for name, text in given.items() if text}
    return {name: value for name, value in values.items() if value != fields[name].default}


def _value(name: str, option: Option, text: str) -> object:
    if option.kind in ("flag", "switch"):
        return text == "yes"
    if option.kind == "texts":
        return typed_lines(name)
    if option.kind == "text":
        return text
    number = typed_number(text)
    return int(number) if option.kind == "integer" and number.is_integer() else number
