"""The tools, and what each of them takes."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from sheetfit import limits
from sheetfit.errors import SheetfitError
from sheetfit.reports.analysis import anova, histogram, series, summaries, two_samples
from sheetfit.reports.analysis.study import Gaps, Study
from sheetfit.reports.model.description import Block
from sheetfit.reports.options import flag


class Tool(NamedTuple):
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
        """Of its words."""
        return self.name.replace("-", "_")

    def refuse_others(self, settings: Iterable[str]) -> None:
        if others := [name for name in settings if name not in self.settings]:
            own = ", ".join(map(flag, self.settings))
            cure = f"it takes {own}" if own else "leave it out"
            raise SheetfitError(f"{flag(others[0])} does not apply to {self.name}; {cure}")


def _test(name: str, blocks: Callable[[Study], Iterator[Block]], *settings: str) -> Tool:
    return Tool(name, blocks, Gaps.SKIP, ("alpha", *settings), 2, 2, "variable")


def _series(name: str, blocks: Callable[[Study], Iterator[Block]], setting: str) -> Tool:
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
        raise SheetfitError(f"there is no tool {name}; use one of {', '.join(TOOLS)}")
    return tool
