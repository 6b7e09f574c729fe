"""The report of an iterated fit, whose estimates are constants.

Near its estimates such a fit is a linear one, of the column `misses` on the columns `slopes`. So
one LINEST gives the standard errors, and also the step that the search would take next: none, for
as long as the estimates fit the data.
"""

from collections.abc import Iterable, Iterator

from sheetfit.reports.model.description import Block, Figure, Lane, Paragraph, Report, ReportTable
from sheetfit.reports.model.sentences import choice
from sheetfit.reports.regression.kinds.common import watching, wording
from sheetfit.reports.regression.linking import DataLinks
from sheetfit.reports.regression.model import RegressionModel
from sheetfit.reports.regression.report import describe

# A next step that would explain less than this share of the misses' squares is none. It is
# looser than our own search, so that Solver's answer passes too.
_SETTLED = "1E-10"
_EXACT = "1E-24"  # of the squares of y; a smaller miss is rounding


def next_step(model: RegressionModel, size: int) -> Iterator[Block]:
    """The LINEST of the misses on `size` slopes, and the sentence on whether the estimates fit."""
    words = wording(model)
    is_settled = f"IFERROR(fit[4,0]<={_SETTLED}*fit[4,1]+{_EXACT}*SUMSQ(y),FALSE)"
    verdict = choice((is_settled, words("constants_fit")), otherwise=words("constants_misfit"))
    yield Paragraph("estimates_in_words", [verdict])
    fit = Figure('IFNA(LINEST(misses,slopes,0,1),"")', "fit", 5, size + 1, array=True)
    yield ReportTable("fit", [[fit]], title=words("next_step"), lane=Lane.WORKING, ruled=False)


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
