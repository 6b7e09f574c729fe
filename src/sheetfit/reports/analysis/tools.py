"""The table of analysis tools, with the data and options that each takes."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from sheetfit import limits
from sheetfit.errors import SheetfitError
from sheetfit.i18n.messages import Message
from sheetfit.reports.analysis import anova, histogram, series, summaries, two_samples
from sheetfit.reports.analysis.study import Gaps, Study
from sheetfit.reports.model.description import Block


class Tool(NamedTuple):
    """One of the ToolPak's tools: the function that makes its blocks, and what it takes."""

    name: str
    blocks: Callable[[Study], Iterator[Block]]
    gaps: Gaps = Gaps.SKIP
    settings: tuple[str, ...] = ()
    fewest: int = 1  # variables
    most: int = limits.VARIABLES
    unnamed: str = "column"  # what a variable with no label is called
    by_point: bool = False  # it has a row for each value
    is_grid: bool = False  # its rows are a factor too, and may have labels

    @property
    def key(self) -> str:
        """The tool's name as the catalogue spells it."""
        return self.name.replace("-", "_")

    def check_options(self, given: Iterable[str]) -> None:
        """Refuse the options that this tool does not take."""
        for name in given:
            if not self.settings:
                raise SheetfitError("reports.takes_no_options", name=name, tool=self.name)
            if name not in self.settings:
                own = [Message("reports.option", name=setting) for setting in self.settings]
                raise SheetfitError("reports.other_option", name=name, tool=self.name, own=own)


def _test(name: str, blocks: Callable[[Study], Iterator[Block]], *settings: str) -> Tool:
    """A test of two samples."""
    return Tool(name, blocks, Gaps.SKIP, ("alpha", *settings), 2, 2, "variable")


def _series(name: str, blocks: Callable[[Study], Iterator[Block]], setting: str) -> Tool:
    """A tool that smooths a time series."""
    return Tool(name, blocks, Gaps.REFUSE, (setting, "standard_errors", "chart"), by_point=True)


_ALL = (
    Tool("descriptive", summaries.descriptive, settings=("confidence", "largest", "smallest")),
    Tool("correlation", summaries.correlation, Gaps.SKIP_PAIR, fewest=2),
    Tool("covariance", summaries.covariance, Gaps.SKIP_PAIR, fewest=2),
    Tool("histogram", histogram.histogram, settings=("bins", "cumulative", "pareto", "chart")),
    _test("t-test-paired", two_samples.paired, "difference")._replace(gaps=Gaps.SKIP_ROW),
    _test("t-test-equal", two_samples.equal_variances, "difference"),
    _test("t-test-unequal", two_samples.unequal_variances, "difference"),
    _test("z-test", two_samples.z_test, "difference", "variances"),
    _test("f-test", two_samples.f_test),
    Tool("anova", anova.single_factor, settings=("alpha",), fewest=2),
    Tool(
        "anova-two-factor",
        anova.two_factor,
        Gaps.REFUSE,
        ("alpha", "rows_per_sample"),
        fewest=2,
        is_grid=True,
    ),
    _series("moving-average", series.moving_average, "interval"),
    _series("exponential-smoothing", series.exponential_smoothing, "damping"),
    Tool("rank-percentile", summaries.rank_and_percentile, by_point=True),
)
TOOLS = {tool.name: tool for tool in _ALL}


def tool_named(name: str) -> Tool:
    if (tool := TOOLS.get(str(name).strip().lower().replace("_", "-"))) is None:
        raise SheetfitError("reports.no_tool", tool=str(name), tools=", ".join(TOOLS))
    return tool
