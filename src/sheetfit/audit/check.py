"""Checking a workbook: its saved results, its regression formulas and its ToolPak output."""

from collections.abc import Callable, Iterable

from sheetfit.audit.differences import Differences
from sheetfit.audit.findings import CheckResult, StaleReport
from sheetfit.audit.stale_values import SavedCells, compare_saved_results
from sheetfit.audit.warnings import range_warnings
from sheetfit.formula.address import Address, AddressSet, areas_of_cells
from sheetfit.formula.locales import locale_named
from sheetfit.solver.checking import broken_solutions, damaged_models
from sheetfit.toolpak.output import output_areas
from sheetfit.toolpak.recording.tracking import record_inputs
from sheetfit.toolpak.recording.verdicts import audit_blocks, stale_summaries
from sheetfit.xlsx.document import Document


def check(
    document: Document,
    locale: str | None = None,
    excluded: Iterable[Address] = (),
    stale_reports: Callable[[], Iterable[StaleReport]] = tuple,
) -> CheckResult:
    """Check a workbook, and show its formulas in the locale's language.

    `excluded` holds sheetfit's own reports. `stale_reports` is called after the comparison, which
    must be the first to calculate, so that random cells keep their saved results.
    """
    workbook, excluded = document.workbook, AddressSet(excluded)
    locale = locale_named(locale or "en").code
    comparison = compare_saved_results(workbook)
    record_inputs(document, excluded)
    return CheckResult(
        file=document.name,
        has_unread_formulas=document.has_unread_formulas(),
        compared=comparison.compared,
        random=comparison.random,
        differences=Differences(comparison.different, workbook.texts, locale),
        unsaved=_addresses(comparison.unsaved),
        regional=_addresses(comparison.regional),
        circular=_addresses(comparison.circular),
        problems=comparison.problems,
        warnings=list(range_warnings(document, excluded | output_areas(document))),
        blocks=audit_blocks(document, excluded),
        summaries=stale_summaries(document, excluded),
        reports=list(stale_reports()),
        solutions=list(broken_solutions(workbook)),
        damaged_models=list(damaged_models(workbook)),
        locale=locale,
    )


def _addresses(groups: list[SavedCells]) -> list[Address]:
    return [
        Address(cells.sheet.name, area)
        for cells in groups
        for area in areas_of_cells(cells.rows, cells.columns)
    ]
