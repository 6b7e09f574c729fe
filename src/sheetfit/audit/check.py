"""Checking a workbook: its saved results, its regression formulas and its ToolPak output."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from sheetfit import toolpak
from sheetfit.audit.differences import Differences
from sheetfit.audit.findings import CheckResult, StaleReport
from sheetfit.audit.stale_values import Cells, compare
from sheetfit.audit.warnings import pitfalls_in
from sheetfit.formula.address import Address, Area
from sheetfit.formula.locales import ENGLISH, locale_named
from sheetfit.xlsx.document import Document


def check(
    document: Document,
    locale: str | None = None,
    avoid: Sequence[Address] = (),
    stale_reports: Callable[[], Iterable[StaleReport]] = tuple,
) -> CheckResult:
    """Check a workbook, and show its formulas in the locale's language.

    `avoid` holds sheetfit's own reports. `stale_reports` is called after the comparison, which
    must be the first to calculate, so that random cells keep their saved results.
    """
    language, workbook = locale_named(locale) if locale else ENGLISH, document.workbook
    comparison, problems = compare(workbook), workbook.problems()
    kept = sum(problem.address.area.size for problem in problems if problem.kept)
    toolpak.record_inputs(document, avoid)
    return CheckResult(
        file=document.name,
        has_unread_formulas=document.has_unread_formulas(),
        compared=max(comparison.compared - kept, 0),
        random=comparison.random,
        differences=Differences(workbook, comparison.different, language),
        unsaved=[address for cells in comparison.unsaved for address in _addresses(cells)],
        regional=[address for cells in comparison.regional for address in _addresses(cells)],
        circular=[address for cells in comparison.circular for address in _addresses(cells)],
        problems=problems,
        pitfalls=list(pitfalls_in(document, [*avoid, *toolpak.output_areas(document)])),
        blocks=toolpak.audit_blocks(document, avoid),
        summaries=toolpak.stale_summaries(document, avoid),
        reports=list(stale_reports()),
        language=language,
    )


def _addresses(cells: Cells) -> Iterator[Address]:
    """With cells under each other taken together."""
    rows, columns = cells.rows, cells.columns
    breaks = np.flatnonzero((np.diff(rows) != 1) | (np.diff(columns) != 0))
    for first, last in zip([0, *breaks + 1], [*breaks, -1]) if len(rows) else ():
        area = Area(*map(int, (rows[first], columns[first], rows[last], columns[last])))
        yield Address(cells.sheet.name, area)
