"""What a check found, as text and as JSON."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from sheetfit.audit.differences import Difference, Differences
from sheetfit.audit.warnings import RangeWarning
from sheetfit.data.notes import list_addresses
from sheetfit.engine.model.results import Problem
from sheetfit.formula.address import Address
from sheetfit.formula.locales import locale_named
from sheetfit.formula.printer import to_display
from sheetfit.formula.tree import Constant
from sheetfit.i18n.messages import PYTHON, Interface, Message
from sheetfit.solver.checking import BrokenSolution, DamagedModel
from sheetfit.toolpak.recording.verdicts import STALE, BlockAudit, StaleSummary
from sheetfit.values import Error, Value

_MOST_LINES = 50  # of each kind in the text, about a screenful; the JSON has them all
_WIDEST_VALUE = 60  # characters, so that a long text does not bury its line


class StaleReport(NamedTuple):
    """One of sheetfit's own reports that no longer follows its data."""

    address: Address
    reason: Message

    def worded(self, language: str = "en", interface: Interface = PYTHON) -> str:
        return Message("audit.stale_report", **self._asdict()).worded(language, interface)

    def __str__(self) -> str:
        return self.worded()


class CheckResult(NamedTuple):
    """All that a check of one workbook found."""

    file: str
    has_unread_formulas: bool  # of an .xls, .xlsb or .ods file
    compared: int  # formula cells that have both a saved result and one of ours
    random: int  # not compared, since they follow from a random number or the time
    differences: Differences
    unsaved: list[Address]  # formulas with no saved result
    regional: list[Address]  # they differ, but regional settings may be why
    circular: list[Address]  # they differ, but follow from a circular reference
    problems: list[Problem]
    warnings: list[RangeWarning]
    blocks: list[BlockAudit]  # the ToolPak's regression output
    summaries: list[StaleSummary]  # of the ToolPak's other tools
    reports: list[StaleReport]
    solutions: list[BrokenSolution]  # of saved Solver models
    damaged_models: list[DamagedModel]  # a warning, since no result depends on them
    locale: str  # in which formulas and values are spelled

    @property
    def found_something(self) -> bool:
        """True if something is stale, or cannot be read or calculated. Warnings do not count."""
        if self.has_unread_formulas or any(audit.verdict == STALE for audit in self.blocks):
            return True
        return any((self.differences, self.problems, self.summaries, self.reports, self.solutions))

    def to_json(self) -> dict[str, object]:
        """The findings as plain data, with the fields that docs/checking.md lists."""
        return {
            "file": self.file,
            "error": None,
            "unread_formulas": self.has_unread_formulas,
            "compared": self.compared,
            "random": self.random,
            "differences": [
                {"cell": str(cell), "saved": _json(old), "calculated": _json(new), "formula": text}
                for cell, old, new, text in self.differences
            ],
            "no_saved_result": list(map(str, self.unsaved)),
            "regional": list(map(str, self.regional)),
            "circular": list(map(str, self.circular)),
            "not_calculated": [
                {"cells": str(problem.address), "reason": problem.reason}
                for problem in self.problems
            ],
            "warnings": [warning.to_json() for warning in self.warnings],
            "toolpak": [audit.to_json() for audit in self.blocks],
            "toolpak_other": [
                {"cells": str(cells), "tool": tool, "inputs": list(map(str, inputs))}
                for cells, tool, inputs in self.summaries
            ],
            "reports": [{"cells": str(cells), "reason": reason} for cells, reason in self.reports],
            "solver": [
                {"sheet": sheet, "broken": list(map(str, cells))} for sheet, cells in self.solutions
            ],
            "solver_damaged": [model._asdict() for model in self.damaged_models],
        }

    def worded(self, language: str = "en", interface: Interface = PYTHON) -> str:
        """The findings as text: a headline, and a line for each."""
        problems = (
            Message("audit.not_calculated", cells=problem.address, reason=problem.reason)
            for problem in self.problems
        )
        lines: list[Message | StaleReport] = [
            Message("audit.headline", file=self.file, outcome=self._outcome()),
            *_abridged(map(self._difference, self.differences), len(self.differences)),
            *self._not_compared(),
            *_abridged(problems, len(self.problems)),
            *_abridged((warning.message for warning in self.warnings), len(self.warnings)),
            *(audit.message for audit in self.blocks),
            *(summary.message for summary in self.summaries),
            *self.reports,
            *(
                Message("solver.broken_solution", sheet=sheet, cells=list_addresses(cells))
                for sheet, cells in self.solutions
            ),
            *(Message("solver.cannot_be_checked", cause=cause) for _, cause in self.damaged_models),
        ]
        return "\n  ".join(line.worded(language, interface) for line in lines)

    def __repr__(self) -> str:
        return self.worded()

    def _outcome(self) -> Message:
        if self.has_unread_formulas:
            return Message("audit.unread_formulas")
        results = _counted("audit.saved_results", self.compared)
        if self.differences:
            return _counted("audit.differences", len(self.differences), results=results)
        if self.compared:
            return Message("audit.no_differences", results=results)
        return Message("audit.nothing_to_compare")

    def _not_compared(self) -> Iterator[Message]:
        if self.unsaved:
            count = sum(address.area.size for address in self.unsaved)
            yield _counted("audit.unsaved", count, cells=list_addresses(self.unsaved))
        if self.regional:
            yield Message("audit.regional", cells=list_addresses(self.regional))
        if self.circular:
            yield Message("audit.circular", cells=list_addresses(self.circular))
        if self.random:
            yield _counted("audit.random", self.random)

    def _difference(self, difference: Difference) -> Message:
        saved, ours = map(self._format_value, (difference.saved, difference.calculated))
        cell, formula = difference.cell, " ".join(difference.formula.split())
        return Message("audit.difference", cell=cell, saved=saved, calculated=ours, formula=formula)

    def _format_value(self, value: Value) -> str:
        """The value as a formula would spell it, with 12 digits and on one short line."""
        if isinstance(value, float):
            value = float(f"{value:.12g}")
        formula = to_display(Constant(value), locale_named(self.locale))
        text = " ".join(formula.removeprefix("=").splitlines())
        return text if len(text) <= _WIDEST_VALUE else text[:_WIDEST_VALUE] + "..."


def _counted(code: str, count: int, **fields: str) -> Message:
    """A message about a number of things. Its singular has the template `NAME_one`."""
    return Message(f"{code}_one" if count == 1 else code, count=count, **fields)


def _abridged(lines: Iterable[Message], count: int) -> Iterator[Message]:
    """The first of `count` lines, and then how many are left out."""
    yield from islice(lines, _MOST_LINES)
    if count > _MOST_LINES:
        yield Message("audit.more_lines", count=count - _MOST_LINES)


def _json(value: Value) -> object:
    return {"error": value.value} if isinstance(value, Error) else value
