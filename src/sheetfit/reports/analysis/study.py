"""The data of one analysis, and the names by which its formulas reach them.

v_0, v_1...  each variable's numbers: its own cells if they will do, and else a linked copy
grid         all of them, if they lie side by side
"""

from collections.abc import Iterator, Sequence
from enum import Enum, auto

import numpy as np

from sheetfit.data.dataset.observations import complete_cases
from sheetfit.data.dataset.variables import Variable
from sheetfit.data.notes import Note, list_addresses
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address
from sheetfit.i18n.messages import Message
from sheetfit.reports.model.description import Figure, Lane, ReportTable
from sheetfit.reports.model.linked_copies import Column, copy_columns
from sheetfit.reports.model.sentences import ReportWording, Sentence, choice
from sheetfit.reports.options import AnalysisOptions
from sheetfit.values import Ints, Mask, is_blank, is_number, is_text


class Gaps(Enum):
    """A tool's policy for cells that have no number."""

    SKIP = auto()  # the variables have nothing to do with each other
    SKIP_PAIR = auto()  # two variables are compared on the rows that both have
    SKIP_ROW = auto()
    REFUSE = auto()  # closing a gap would shift a series or unbalance a design


class Sample:
    """A variable, with the places in it that are used. Some of those may be gaps."""

    def __init__(self, variable: Variable, key: str, label: str, used: Ints) -> None:
        self.variable, self.key, self.label, self.used = variable, key, label, used
        self.name = f"v_{key}"
        values = variable.values[used]
        self.numbers = values[is_number(values)]
        self.count = len(self.numbers)

    @property
    def is_direct(self) -> bool:
        """True if functions that skip text and blanks find just these numbers in its cells."""
        cells, variable = self.variable.line.read(), self.variable
        skipped = is_blank(cells) | is_text(cells)
        is_whole = len(self.used) == len(cells)
        return is_whole and bool((skipped != is_number(variable.values)).all())

    def require(self, fewest: int, purpose: str, option: str = "") -> None:
        """Refuse too few values. `purpose` is a tool's name, or the value of the named option."""
        if self.count < fewest:
            subject = (
                Message("reports.option_value", name=option, value=purpose) if option else purpose
            )
            raise SheetfitError(
                "reports.too_few_values",
                subject=subject,
                fewest=fewest,
                variable=str(self.variable),
                count=self.count,
            )


class Study:
    """The samples, options and words of one analysis, from which a tool makes its blocks."""

    def __init__(self, workbook: Workbook, words: ReportWording, options: AnalysisOptions) -> None:
        self.workbook, self.words, self.options = workbook, words, options
        self.alpha = options["alpha"]
        self.samples: list[Sample] = []
        self.bins: Sample | None = None
        self.row_names: list[str] = []
        self.inputs: dict[str, Address] = {}
        self.copies: list[ReportTable] = []

    @property
    def labels(self) -> list[str]:
        return [sample.label for sample in self.samples]

    def verdict(self, claim: str, p: str, two_tailed: bool = False) -> Sentence:
        """A test's outcome in words, with its level, which the ToolPak's tables leave out."""
        words, p_text = self.words, self.words.p_value(p)
        fields = {
            "claim": words(f"claim_{claim}"),
            "p": words.sentence("two_tailed", p=p_text) if two_tailed else p_text,
            "level": words.format_number(100 * self.alpha),
        }
        is_significant = (f"{p}<{self.alpha:.12G}", words.sentence("shown", **fields))
        return choice(is_significant, otherwise=words.sentence("not_shown", **fields))

    def link(self, samples: Sequence[Sample], as_columns: bool, as_grid: bool = False) -> None:
        """Name samples that have the same rows: by their own cells, or else by a linked copy."""
        self.inputs |= {f"source_{s.key}": s.variable.address for s in samples}
        is_turned = as_columns and any(sample.variable.in_rows for sample in samples)
        is_apart = as_grid and block_of(samples) is None
        if is_turned or is_apart or not all(sample.is_direct for sample in samples):
            self.copies.append(self._copy(samples, as_grid))
            return
        self.inputs |= {sample.name: sample.variable.address for sample in samples}
        if as_grid and (block := block_of(samples)):
            self.inputs["grid"] = block

    def _copy(self, samples: Sequence[Sample], as_grid: bool) -> ReportTable:
        """The linked copy of some samples, as columns side by side."""
        words, place = self.words, f"place_{samples[0].key}"
        helpers: list[Column] = [(words("place"), Figure(samples[0].used + 1, place))]
        numbers: list[Column] = []
        for s in samples:
            *own, (label, figure) = copy_columns(
                words, self.workbook, s.variable, s.used, s.key, s.label, place, lacking='""'
            )
            helpers += own
            ignored = ignored_numbers(s.variable)[s.used]
            if ignored.any():
                helpers.append((words("left_out"), Figure(ignored, f"left_out_{s.key}")))
                figure = figure._replace(content=f'IF(@left_out_{s.key}=1,"",{figure.content})')
            numbers.append((label, figure._replace(name=f"{s.name} grid" if as_grid else s.name)))
        head, figures = zip(*helpers, *numbers)
        key = f"copy_{samples[0].key}"
        return ReportTable(key, [figures], head, words("copy"), Lane.WORKING, beside=True)


def block_of(samples: Sequence[Sample]) -> Address | None:
    """The range that holds the samples, or None if they are not neighbours."""
    first, last = samples[0].variable.line, samples[-1].variable.line
    if any(s.variable.line != first.beside(steps) for steps, s in enumerate(samples)):
        return None
    return first.address._replace(area=first.area.span(last.area))


def ignored_numbers(variable: Variable) -> Mask:
    """The numbers in a variable's range that are not data, such as a total under it."""
    return is_number(variable.line.read()) & ~is_number(variable.values)


def places_used(variables: Sequence[Variable], gaps: Gaps) -> tuple[list[Ints], list[Note]]:
    """The places that are used in each variable, and notes on the cells with no number."""
    if gaps is Gaps.SKIP:
        used = [np.flatnonzero(~variable.skipped) for variable in variables]
        return used, [Note("gaps", v.cells(_missing(v))) for v in variables]
    rows, notes = complete_cases(variables)
    if gaps is Gaps.SKIP_PAIR:
        rows = np.flatnonzero(~np.logical_and.reduce([variable.skipped for variable in variables]))
        notes = [n._replace(kind="pairs") if n.kind == "incomplete" else n for n in notes]
    elif gaps is Gaps.REFUSE and (cells := list(_holes(variables))):
        raise SheetfitError("reports.gaps", cells=list_addresses(cells))
    return [rows] * len(variables), notes


def _missing(variable: Variable) -> Mask:
    """The cells that lack a number, apart from the empty ones after a short variable."""
    return ~is_number(variable.values) & ~variable.skipped & _up_to_last(~variable.blank)


def _holes(variables: Sequence[Variable]) -> Iterator[Address]:
    """The cells that lack a number, between the first and last rows that have any."""
    some = np.logical_or.reduce([is_number(variable.values) for variable in variables])
    skipped = np.logical_or.reduce([variable.skipped for variable in variables])
    within = np.logical_or.accumulate(some) & _up_to_last(some) & ~skipped
    for variable in variables:
        yield from variable.cells(within & ~is_number(variable.values))


def _up_to_last(chosen: Mask) -> Mask:
    """A mask that is True up to the last True of the given one."""
    return np.logical_or.accumulate(chosen[::-1])[::-1]
