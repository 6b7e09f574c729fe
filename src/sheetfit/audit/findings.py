"""What a check found, as text and as JSON."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from sheetfit import toolpak
from sheetfit.audit.differences import Difference, Differences
from sheetfit.audit.warnings import Pitfall
from sheetfit.data.dataset.variables import listed
from sheetfit.engine.recalc.saved_results import Problem
from sheetfit.formula.address import Address
from sheetfit.formula.locales import Locale
from sheetfit.formula.printer import to_display
from sheetfit.formula.tree import Constant
from sheetfit.values import Error, Value

_MOST_LINES = 50  # of each kind
_WIDEST_VALUE = 60


class StaleReport(NamedTuple):
    """One of sheetfit's own reports that no longer follows its data."""

    address: Address
    reason: str

    def __str__(self) -> str:
        return (
            f"The report at {self.address} is stale: {self.reason}; `sheetfit refresh` updates it"
        )


class CheckResult(NamedTuple):
    file: str
    has_unread_formulas: bool  # of an .xls, .xlsb or .ods file
    compared: int  # formula cells that have both a saved result and one of ours
    random: int  # not compared, since they follow from a random number or the time
    differences: Differences
    unsaved: list[Address]  # formulas with no saved result
    regional: list[Address]  # they differ, but regional settings may be why
    circular: list[Address]  # they differ, but follow from a circular reference
    problems: list[Problem]
    pitfalls: list[Pitfall]
    blocks: list[toolpak.Audit]
    summaries: list[toolpak.StaleSummary]  # of the ToolPak's other tools
    reports: list[StaleReport]
    language: Locale

    @property
    def found_something(self) -> bool:
        """Whether something is stale, or cannot be read or calculated. Warnings do not count."""
        if self.has_unread_formulas:
            return True
        stale = any(audit.verdict == toolpak.STALE for audit in self.blocks)
        return bool(self.differences or self.problems or self.summaries or self.reports or stale)

    def to_json(self) -> dict[str, Any]:
        return {
            "file": self.file,
            "error": None,
            "unread_formulas": self.has_unread_formulas,
            "compared": self.compared,
            "random": self.random,
            "differences": list(map(_difference_json, self.differences)),
            "no_saved_result": list(map(str, self.unsaved)),
            "regional": list(map(str, self.regional)),
            "circular": list(map(str, self.circular)),
            "not_calculated": [
                {"cells": str(cells), "reason": reason} for cells, reason, _ in self.problems
            ],
            "warnings": [
                {
                    "kind": pitfall.kind,
                    "cells": list(map(str, pitfall.cells)),
                    "missed": list(map(str, pitfall.missed)),
                    "message": str(pitfall),
                }
                for pitfall in self.pitfalls
            ],
            "toolpak": list(map(_block_json, self.blocks)),
            "toolpak_other": [
                {"cells": str(cells), "tool": tool, "inputs": list(map(str, inputs))}
                for cells, tool, inputs in self.summaries
            ],
            "reports": [{"cells": str(cells), "reason": reason} for cells, reason in self.reports],
        }

    def __str__(self) -> str:
        lines = [
            *_first(map(self._difference, self.differences), len(self.differences)),
            *self._gaps(),
            *_first(map(_problem, self.problems), len(self.problems)),
            *_first(map(str, self.pitfalls), len(self.pitfalls)),
            *map(_block, self.blocks),
            *map(str, self.summaries),
            *map(str, self.reports),
        ]
        return "\n  ".join([f"{self.file}: {self._summary()}", *lines])

    def __repr__(self) -> str:
        return str(self)

    def _summary(self) -> str:
        if self.has_unread_formulas:
            return "its formulas cannot be read, so they are not checked; save it as .xlsx"
        if count := len(self.differences):
            verb = "differs" if count == 1 else "differ"
            return f"{count:,} of {_counted(self.compared, 'saved result')} {verb} from ours"
        if self.compared:
            return f"no differences in {_counted(self.compared, 'saved result')}"
        return "no saved results of formulas to compare"

    def _gaps(self) -> Iterator[str]:
        if count := sum(address.area.size for address in self.unsaved):
            yield (
                f"no saved result in {_counted(count, 'formula cell')} ({listed(self.unsaved)}); "
                "`sheetfit recalc` adds them"
            )
        if self.regional:
            yield (
                f"not judged: {listed(self.regional)}, where regional settings decide how numbers "
                "and dates are read from text or written as text"
            )
        if self.circular:
            yield f"not judged: {listed(self.circular)}, where a circular reference decides"
        if self.random:
            yield f"not compared: {_counted(self.random, 'cell')} with random numbers or the time"

    def _difference(self, difference: Difference) -> str:
        cell, saved, ours, formula = difference
        formula = " ".join(formula.split())
        return f"{cell}: saved {self._value(saved)}, calculated {self._value(ours)}  {formula}"

    def _value(self, value: Value) -> str:
        value = float(f"{value:.12g}") if isinstance(value, float) else value
        text = " ".join(to_display(Constant(value), self.language)[1:].splitlines())
        return text if len(text) <= _WIDEST_VALUE else text[:_WIDEST_VALUE] + "..."


def _counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def _first(lines: Iterable[str], count: int) -> Iterator[str]:
    yield from islice(lines, _MOST_LINES)
    if count > _MOST_LINES:
        yield f"... and {count - _MOST_LINES:,} more, which --json lists"


def _difference_json(difference: Difference) -> dict[str, object]:
    cell, saved, calculated, formula = difference
    return {
        "cell": str(cell),
        "saved": _value_json(saved),
        "calculated": _value_json(calculated),
        "formula": formula,
    }


def _value_json(value: Value) -> object:
    return {"error": value.value} if isinstance(value, Error) else value


def _problem(problem: Problem) -> str:
    return f"{problem.address} is not calculated: {problem.reason}"


def _block(audit: toolpak.Audit) -> str:
    text = f"ToolPak regression at {audit.block.address}"
    if audit.inputs is None:
        return f"{text}: its inputs were not found, so it is not checked"
    inputs = f"y {audit.inputs.y}, x {listed(_side_by_side(audit.inputs.x))}"
    if audit.verdict == toolpak.STALE:
        text += f" is stale: {audit.evidence} ({inputs}); `sheetfit refresh` updates it"
    else:
        text += f" matches its data ({inputs})"
    if audit.longer:
        text += (
            f"; the data go on to row {audit.longer.y.area.bottom}, "
            "and `sheetfit refresh --extend` takes those rows in"
        )
    if audit.block.has_wrong_statistics:
        text += (
            f"; Excel dropped the collinear {', '.join(map(repr, _dropped(audit.block)))}, "
            "and so printed a wrong df, Adjusted R Square and Significance F"
        )
    return ". ".join([text, *audit.notes])


def _block_json(audit: toolpak.Audit) -> dict[str, Any]:
    inputs = audit.inputs
    return {
        "cells": str(audit.block.address),
        "verdict": audit.verdict,
        "y": inputs and str(inputs.y),
        "x": inputs and list(map(str, inputs.x)),
        "evidence": audit.evidence or None,
        "data_end_at_row": audit.longer and audit.longer.y.area.bottom,
        "dropped": _dropped(audit.block),
        "notes": list(audit.notes),
    }


def _dropped(block: toolpak.Block) -> list[str]:
    return [name for name, dropped in zip(block.names, block.dropped) if dropped]


def _side_by_side(columns: Iterable[Address]) -> list[Address]:
    joined: list[Address] = []
    for sheet, area in columns:
        if joined and joined[-1].area.right + 1 == area.left:
            area = joined.pop().area.span(area)
        joined.append(Address(sheet, area))
    return joined
