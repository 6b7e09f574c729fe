"""The report of an iterated fit, whose estimates are constants.

Near its estimates such a fit is a linear one, of the column `misses` on the columns `slopes`. So
one LINEST gives the standard errors, and also the step that the search would take next: none, for
as long as the estimates fit the data.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sheetfit.data.dataset.observations import DataSet, Observations
from sheetfit.reports.model.description import Block, Figure, Lane, Paragraph, Report, ReportTable
from sheetfit.reports.model.sentences import ReportWording, choice
from sheetfit.reports.options import RegressionOptions
from sheetfit.reports.regression.kinds.common import watching, wording
from sheetfit.reports.regression.linear_kind import LinearKind
from sheetfit.reports.regression.linking import DataLinks
from sheetfit.reports.regression.model import RegressionModel
from sheetfit.reports.regression.report import describe

# A next step that would explain less than this share of the misses' squares is none. It is
# looser than our own search, so that Solver's answer passes too.
_SETTLED = "1E-10"
_EXACT = "1E-24"  # of the squares of y; a smaller miss is rounding
IS_SETTLED = f"IFERROR(fit[4,0]<={_SETTLED}*fit[4,1]+{_EXACT}*SUMSQ(y),FALSE)"


class Estimate(NamedTuple):
    """A coefficient of an iterated fit, with the formulas for its standard error and p-value."""

    label: str
    name: str  # in formulas
    value: float
    error: str
    p: str


class FitSummary(NamedTuple):
    """One fit as a row among many: its estimates, its statistics, and the tables behind them."""

    estimates: list[Estimate]
    statistics: dict[str, tuple[str, str]]  # the label and formula of each, by name
    working: list[ReportTable]
    remarks: list[str]


class IteratedKind(LinearKind, ABC):
    """A kind of model whose estimates are found by a search."""

    name: str  # in the keys of its wording

    @abstractmethod
    def observe_each(self, data: DataSet, options: RegressionOptions) -> list[Observations]:
        """The rows to fit, for each y."""

    @abstractmethod
    def summarise(self, model: RegressionModel) -> FitSummary:
        """The fit as a row among many."""

    def observe(self, data: DataSet, options: RegressionOptions) -> Observations:
        return self.observe_each(data, options)[0]


def next_step(model: RegressionModel, size: int) -> Iterator[Block]:
    """The LINEST of the misses on `size` slopes, and the sentence on whether the estimates fit."""
    words = wording(model)
    yield verdict_on_constants(words, IS_SETTLED)
    yield step_table(words, size)


def verdict_on_constants(words: ReportWording, is_settled: str) -> Paragraph:
    verdict = choice((is_settled, words("constants_fit")), otherwise=words("constants_misfit"))
    return Paragraph("estimates_in_words", [verdict])


def step_table(words: ReportWording, size: int) -> ReportTable:
    fit = Figure('IFNA(LINEST(misses,slopes,0,1),"")', "fit", 5, size + 1, array=True)
    return ReportTable("fit", [[fit]], title=words("next_step"), lane=Lane.WORKING, ruled=False)


def describe_iterated(
    model: RegressionModel, links: DataLinks, blocks: Iterable[Block], choice: str, kind: str
) -> Report:
    """The report of a "curve" or "logit" fit, with a guard that any change of its data raises."""
    report, words = describe(model, links, [*blocks, *links.tables], choice), wording(model)
    assumed = report.recipe.assumptions._replace(figures={})
    x = model.words.subject(model.labels, "predictors")
    report = report._replace(
        title=words(f"{kind}_title", y=model.y_label, x=x),
        sheet_name=words(f"{kind}_sheet"),
        recipe=report.recipe._replace(assumptions=assumed),
        facts={**report.facts, "model": kind},
    )
    return watching(report, model.data.given)
