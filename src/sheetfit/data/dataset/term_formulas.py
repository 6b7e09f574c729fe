"""Terms that are formulas over headers, such as `=LN(Price)`: reading and evaluating them."""

import re
from collections.abc import Sequence

import numpy as np

from sheetfit.engine.model.formulas import Mode
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula import syntax
from sheetfit.formula.address import Area, column_letters
from sheetfit.formula.locales import LOCALES, locale_named
from sheetfit.formula.parser import FormulaError, parse
from sheetfit.formula.printer import to_display
from sheetfit.formula.tree import Name, Node, Reference, calls, walk
from sheetfit.formula.user_input.formulas import read_formula
from sheetfit.values import Boxed, Floats, Value

ROW_NUMBER = "=ROW()"  # stands among a formula's headers for the count of the data's rows

_TOKEN = re.compile(
    rf"{syntax.TEXT}|\d[\d.]*(?:[eE][+-]?\d+)?|(?P<row>(?i:ROW)\(\s*\))"
    r"|\[@?(?P<bracketed>[^\[\]]+)\]|(?P<word>[^\W\d][\w.]*+)(?!\s*[(\uff08])"
)
_OPERAND = re.compile(rf"{syntax.TEXT}|_h(\d+)")
# Of one header, these would be taken for the whole column's, but give the row's own value.
_SUMMARIES = r"AVERAGE.*|SUM|MEDIAN|MIN|MAX|COUNTA?|STDEV.*|VAR.*|DEVSQ|GEOMEAN"
_UNREPEATABLE = r"RAND.*|NOW|TODAY|ROW|COLUMN|OFFSET|INDIRECT"


def is_formula(term: object) -> bool:
    return isinstance(term, str) and term.lstrip().startswith(("=", "\uff1d"))


def operand(place: int) -> str:
    """The name that stands for a formula's header, by its place among them."""
    return f"_h{place}"


def read_term(text: str, locale: str | None) -> tuple[str, list[str]]:
    """A typed term as an English formula over operands, and the header that each stands for."""
    headers: dict[str, str] = {}

    def to_operand(match: re.Match[str]) -> str:
        header = ROW_NUMBER if match["row"] else match["bracketed"] or match["word"]
        if not header or (match["word"] and any(header.upper() in e.logicals for e in LOCALES)):
            return match[0]
        return headers.setdefault(header.strip(), operand(len(headers)))

    language = locale_named(locale) if locale else None
    try:
        tree = read_formula(_TOKEN.sub(to_operand, text.strip()), language, headers.values())
    except FormulaError as mistake:
        raise SheetfitError("terms.unreadable", term=text, cause=mistake.cause) from None
    if not headers or any(type(node) is Reference for node in walk(tree)):
        raise SheetfitError("terms.needs_headers", term=text)
    check_by_row(tree, text)
    return to_display(tree)[1:], list(headers)


def check_by_row(tree: Node, text: str) -> None:
    """Refuse a formula whose value does not follow from one row's values alone."""
    for call in calls(tree):
        is_summary = len(call.operands) == 1 and re.fullmatch(_SUMMARIES, call.name)
        if is_summary or re.fullmatch(_UNREPEATABLE, call.name):
            raise SheetfitError("terms.not_by_row", term=text, function=call.name)


def with_operands(formula: str, operands: Sequence[str]) -> str:
    """A term's formula with these names or references for its operands."""
    return _OPERAND.sub(lambda match: operands[int(match[1])] if match[1] else match[0], formula)


def evaluate_term(
    formula: str, columns: Sequence[Floats | Sequence[Value]], date1904: bool
) -> tuple[Boxed, Workbook]:
    """A term's value in each row of its operands, and the workbook that holds its texts."""
    workbook, rows = Workbook(date1904), len(columns[0])
    sheet = workbook.add_sheet("Term")
    for place, column in enumerate(columns, 1):
        boxed = column if isinstance(column, np.ndarray) else workbook.texts.box_all(column)
        workbook.write(sheet, Area(1, place, rows, place), boxed[:, None])
    cells = [f"{column_letters(place)}1" for place in range(1, len(columns) + 1)]
    results = Area.sized(1, len(columns) + 1, rows, 1)
    workbook.fill(sheet, results, parse(with_operands(formula, cells)), Mode.PLAIN)
    return workbook.read(sheet, results).ravel(), workbook


def factors_of(formula: str) -> list[int]:
    """The operands that a formula multiplies as they are, as in `=LN(Price)*Region`."""
    found, waiting = [], [parse(formula)]
    while waiting:
        node = waiting.pop()
        if type(node) is Name:
            found.append(int(node.name.removeprefix("_h")))
        elif getattr(node, "symbol", None) == "*":
            waiting += getattr(node, "operands", ())
    return found


def as_typed(category: str) -> float | str:
    """A category as a formula sees it: a number if it spells one."""
    return float(category) if re.fullmatch(r"-?(0|[1-9]\d*)(\.\d*[1-9])?", category) else category
