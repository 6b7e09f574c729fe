"""Excel's regression work without Excel: calculate, fill, report on and grade workbooks."""

from importlib import import_module

# The public names, by module. Each is imported when it is first used, which keeps start-up short.
# Type checkers read the same names in __init__.pyi.
_EXPORTS = {
    "api.array_reports": "analyze regress",
    "api.arrays": "UnfitData correl forecast growth intercept linest logest rsq slope steyx trend",
    "api.book": "Book evaluate open",
    "api.replacing": "Replaced",
    "api.templates": "FilledBatch FilledFile fill",
    "api.solving": "SolveOptions",
    "api.types": "Array CellValues Columns Content Rows",
    "audit.findings": "CheckResult StaleReport",
    "completion.result": "Completion FilledBlank LeftBlank",
    "data.appending": "Appended",
    "engine.model.results": "Problem",
    "engine.workbook": "NotCalculated",
    "errors": "SheetfitError",
    "formula.address": "Address",
    "grading": "Decision Grades Handouts Mark MarkedClass Similarity SubmissionResult grade "
    "handout",
    "i18n.messages": "Message",
    "reports.optimisation.result": "SolverResult",
    "reports.options": "AnalysisOptions RegressionOptions",
    "reports.refreshing": "Refreshed",
    "reports.regression.inversion": "Solution",
    "reports.regression.kinds.curve": "CurveResult",
    "reports.regression.kinds.logit": "LogitResult",
    "reports.regression.kinds.selection": "RankedSubset SelectionResult",
    "reports.regression.many_fits": "GroupFit RegressionFits",
    "reports.regression.result": "Coefficient Prediction RegressionResult",
    "reports.result": "ReportResult",
    "stats.estimates": "LinearEstimates",
    "stats.logit": "LogitEstimates",
    "values": "Error Value",
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names.split()}

__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> object:
    if name == "limits":
        return import_module(f"{__name__}.limits")
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "limits"]
