"""What the kinds of model share: their words, their refusals, and the watch on their constants."""

from collections.abc import Mapping, Sequence

from sheetfit.data.dataset.variables import Variable
from sheetfit.errors import SheetfitError
from sheetfit.reports.model.description import Report
from sheetfit.reports.model.sentences import ReportWording
from sheetfit.reports.options import RegressionOptions, declared
from sheetfit.reports.regression.model import RegressionModel


def wording(model: RegressionModel) -> ReportWording:
    """The words that these reports have beyond the regression's, in the model's language."""
    return ReportWording(model.words.language, "fits")


def refuse_options(
    options: Mapping[str, object], names: str, other: str, setting: str = ""
) -> None:
    """Refuse any of the named options that is given, as it does not go with the `other`."""
    for name in names.split():
        value, default = options[name], declared(RegressionOptions)[name].default
        is_empty = isinstance(value, list | tuple) and not value
        if not is_empty and (type(value) is not type(default) or value != default):
            raise SheetfitError("fitting.not_with", name=name, other=other, setting=setting)


def watching(report: Report, variables: Sequence[Variable]) -> Report:
    """The report with its guard on every value of the variables that its constants come from."""
    assumed, cells = report.recipe.assumptions, [variable.address for variable in variables]
    texts = [variable.address for variable in variables if variable.categories]
    assumed = assumed._replace(
        gaps=[*assumed.gaps, *cells],
        texts=[*assumed.texts, *texts],
        numbers=[*assumed.numbers, *cells],
    )
    return report._replace(recipe=report.recipe._replace(assumptions=assumed))
