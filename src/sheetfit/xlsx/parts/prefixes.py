"""The prefixes that newer functions have in files. Without them, Excel shows #NAME?."""

import re
from copy import copy
from functools import cache

from sheetfit.engine.model.formulas import Formula
from sheetfit.engine.model.sheet import Run, Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.formula import syntax
from sheetfit.formula.parser import FormulaError, parse
from sheetfit.formula.printer import to_file
from sheetfit.formula.vocabulary import excel_functions
from sheetfit.values import NAME, NO_RESULT, identical
from sheetfit.xlsx.container import markup
from sheetfit.xlsx.container.package import Package
from sheetfit.xlsx.parts.sheet_part import SheetPart

_PREFIX = r"(?i:_xl(?:fn|ws)\.)*"
_CALL = rf"{syntax.TEXT}|{syntax.QUOTED_SHEET}|{syntax.BRACKETS}|{_PREFIX}({syntax.NAME})(\(?)"
_DIGITS = b"0123456789"
_WITH_VARIABLES = ("LET", "LAMBDA")


def lacking_in_cells(workbook: Workbook) -> set[str]:
    """The functions that some cell may call without all their prefixes."""
    return _lacking(workbook, [run.formula.text for sheet in workbook.sheets for run in sheet.runs])


def prefixed_runs(workbook: Workbook, sheet: Sheet, lacking: set[str]) -> dict[int, Run]:
    """By id, a copy of each run whose formula lacks a prefix, with the formula as it should be."""
    if not lacking:
        return {}
    found = {}
    for run in sheet.runs:
        old = run.formula
        text = _prefixed(old.text, lacking)
        if text != old.text and not (workbook.settings.has_macros and _may_call_a_macro(run)):
            found[run.id] = copy(run)
            found[run.id].formula = Formula(text, old.row, old.column, old.mode)
    return found


def prefix_names(package: Package, workbook: Workbook) -> None:
    """Add the prefixes that the formulas of defined names lack."""
    texts = (name.text for name in workbook.names.defined.values())
    lacking = _lacking(workbook, [text for text in texts if "(" in text])
    if not lacking:
        return
    for entry in package.xml(package.workbook_part).iterfind("{*}definedNames/*"):
        old = markup.decode_controls(entry.text or "")
        text = _prefixed(old, lacking)
        if text != old:
            entry.text = markup.encode_controls(text)
            package.edit(package.workbook_part)


def prefix_rules(workbook: Workbook, part: SheetPart) -> None:
    """Add the prefixes that the formulas of conditional formats and validations lack."""
    if lacking := _lacking(workbook, part.rules_as_saved):
        for holder in part.frame.iter("{*}formula", "{*}formula1", "{*}formula2", "{*}f"):
            if holder.text:
                holder.text = _prefixed(holder.text, lacking)


def _lacking(workbook: Workbook, formulas: list[str]) -> set[str]:
    """The functions that some of these formulas may call without all their prefixes."""
    if not formulas:
        return set()
    # Without their digits, most formulas are alike, and few are left to search.
    alike = set("\0".join(formulas).encode(errors="replace").translate(None, _DIGITS).split(b"\0"))
    # Backwards, each match starts at a "(", which lets the search skip ahead.
    backwards = set(re.findall(rb"\(([\w.]+)", b" ".join(alike)[::-1]))
    lacking, prefixes = set(), excel_functions()
    for called in (word[::-1].upper() for word in backwards):
        bare = called.removeprefix(b"_XLFN.").removeprefix(b"_XLWS.")
        for name in _newer_functions().get(bare, ()):
            if called != prefixes[name].upper().encode() + bare or name in _WITH_VARIABLES:
                lacking.add(name)
    return {name for name in lacking if (None, name.lower()) not in workbook.names.defined}


@cache
def _newer_functions() -> dict[bytes, list[str]]:
    """The functions that need a prefix, by their names without digits."""
    names: dict[bytes, list[str]] = {}
    for name, prefix in excel_functions().items():
        if prefix:
            names.setdefault(name.encode().translate(None, _DIGITS), []).append(name)
    return names


def _prefixed(text: str, lacking: set[str]) -> str:
    """The formula with prefixes on its calls of the `lacking` functions."""
    called = set()

    def with_prefix(found: re.Match[str]) -> str:
        name = found[1].upper() if found[2] else None
        if name in lacking:
            called.add(name)
            return f"{excel_functions()[name]}{name}("
        return found[0]

    upper = text.upper()
    if not any(f"{name}(" in upper for name in lacking):
        return text
    text = re.sub(_CALL, with_prefix, text)
    return _with_variables(text) if called.intersection(_WITH_VARIABLES) else text


def _with_variables(text: str) -> str:
    """The formula with `_xlpm.` before the variables of LET and LAMBDA."""
    try:
        printed = to_file(parse(text))
    except FormulaError:
        return text
    gains = printed.count("_xlpm.") > text.count("_xlpm.")
    loses = printed.count("_xlfn.") < text.count("_xlfn.")  # a function that we do not know
    return printed if gains and not loses else text


def _may_call_a_macro(run: Run) -> bool:
    """True if Excel saved a result without the prefix, as it does for a macro of that name."""
    saved = run.sheet.saved.gather(run.rows, run.columns)
    return not (identical(saved, NO_RESULT) | identical(saved, NAME)).all()
