"""What a report says, apart from where it stands and how it is shown.

Each figure is written once, as an Excel formula in which lower-case words name other figures or
the report's inputs:

    slope           a name's cells, fixed
    y[0]  y[1:]     some of them, counted as in Python; `fit[2,0]` is by row and column
    @y    @y[0:3]   the first row (or those cells), moving down as the formula is filled
"""

from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from sheetfit.formula.address import Address
from sheetfit.reports.model.sentences import ReportWording, Sentence
from sheetfit.values import Value

NOTES = "data_in_words"  # the key of the text that tells how the data were read
TITLE = "headline"  # the key of the paragraph that holds the report's title on a sheet
LAPSING = "order_p"  # the key of a table of constants that turn to #N/A when the data change
DATE, PERCENT = "yyyy-mm-dd", "0.00%"
STATISTIC = "0.0000"  # of modest size
POSITIVE = "[<0.0001]0.00E+00;[>=1000000]0.00E+00;0.0000"  # of any size


class Lane(IntEnum):
    """A column of blocks. On a sheet, lanes stand side by side."""

    MAIN = 0  # the ToolPak's own layout
    BESIDE = 1
    CHARTS = 2
    DETAILS = 3
    WORKING = 4  # only on the sheet
    UNSEEN = 5  # only to draw the page's plots from


class Figure(NamedTuple):
    """A formula or some constants. A tall formula is filled down, unless it is one `array`."""

    content: str | float | Sequence[Value] | np.ndarray
    name: str = ""  # may be several, with spaces between; a name used again in its table spans both
    height: int = 1  # of a formula; constants bring their own
    width: int = 1
    array: bool = False
    number_format: str | None = None
    centred: bool = False
    is_input: bool = False  # the user may type another value over it, which a refresh keeps

    @property
    def rows(self) -> int:
        return self.height if isinstance(self.content, str | float | int) else len(self.content)


Cell: TypeAlias = Figure | Value  # a plain text is a label, never a formula
Cells: TypeAlias = list[list[Cell]]  # by row


class ReportTable(NamedTuple):
    """A table of labels and figures. A row is as tall as its tallest figure."""

    key: str
    rows: Sequence[Sequence[Cell]]
    head: Sequence[str | None] = ()
    title: str = ""
    lane: Lane = Lane.MAIN
    gap: int = 1  # empty rows above it
    title_gap: int = 0  # empty rows under its title
    beside: bool = False  # to the right of the table before it, with `gap` columns between
    across: bool = False  # each heading is centred over the empty ones that follow it
    ruled: bool = True  # under the last row
    fields: Sequence[str] = ()  # makes it a list of records in JSON
    turned: bool = False  # the fields are of its head and rows, and each column is a record
    sheet_only: Sequence[int] = ()  # columns that the terminal and the page leave out
    reading_head: Sequence[str | None] = ()  # their head, if it is not the sheet's
    subheads: Sequence[int] = ()  # rows of cells that are styled as headings
    is_plotted: bool = False  # the terminal and the page leave it out, since a plot shows it


def labelled(words: ReportWording, formulas: Mapping[str, str]) -> list[list[Cell]]:
    """A row for each named formula, with the label that the wording has under that name."""
    return [[words(name), Figure(formula, name)] for name, formula in formulas.items()]


class Paragraph(NamedTuple):
    """Sentences under a title, which may be plain or hold live figures."""

    key: str
    sentences: Sequence[Sentence | str]
    title: str = ""
    lane: Lane = Lane.BESIDE
    gap: int = 1
    may_grow: bool = False  # so it stands last in its lane, where a refresh moves nothing for it


class Curve(NamedTuple):
    """A series of a plot. `x` and `y` are names."""

    label: str
    x: str | None
    y: str
    look: str | None = None  # "markers", "line", "dashed" or "both"; None is the kind's usual
    second_axis: bool = False
    live_label: str | None = None  # the name of a cell, whose text the legend on a sheet shows


class Band(NamedTuple):
    """A shaded band of a plot, between two named columns."""

    label: str
    x: str
    lower: str
    upper: str


class Plot(NamedTuple):
    """A chart on the sheet, or a drawing on the page."""

    key: str
    kind: str  # "scatter", "column" or "line"
    curves: Sequence[Curve]
    title: str
    x_title: str = ""
    y_title: str = ""
    on_sheet: bool = True
    x_is_date: bool = False
    x_scale: str = "linear"  # or "log"; or "symlog", which has room for 0, on the page alone
    share_axes: str = ""  # "y" or "xy": those that run from 0 to 1 on a sheet
    # The rest is drawn on the page alone.
    bands: Sequence[Band] = ()
    span: tuple[str, str] | None = None  # a label, and the name of values whose range is marked
    wide: bool = False


Block: TypeAlias = ReportTable | Paragraph | Plot


class Assumptions(NamedTuple):
    """What a report's live formulas take for granted about the data. The guard watches it."""

    gaps: Sequence[Address] = ()  # which of these cells hold a number, a text or nothing
    texts: Sequence[Address] = ()  # the texts in these cells
    numbers: Sequence[Address] = ()  # the numbers in these cells
    figures: Mapping[str, int] = {}  # the sums of these named figures


class Recipe(NamedTuple):
    """What is kept in the workbook, so that `refresh` can describe the report again.

    Addresses follow their cells when those are moved. `data` also takes in new rows, and
    `excluded` follows its observations through a sort.
    """

    kind: str  # one of refreshing.KINDS
    options: Mapping[str, Any]  # as JSON can hold them
    data: Sequence[Address]
    marked: Sequence[Address] = ()
    excluded: Sequence[Address] = ()
    assumptions: Assumptions = Assumptions()

    @property
    def detects(self) -> bool:
        """Whether the data were found under headers, and so may have totals among them."""
        return bool(self.options.get("detect"))

    @property
    def variables(self) -> Sequence[Address]:
        """The ranges of `data` whose rows are the observations: all but row labels and bins."""
        return self.data[: self.options.get("variables")]


class Objective(NamedTuple):
    """The figure that a report's constant `estimates` make least or greatest, for Solver."""

    name: str
    sense: Literal["min", "max"]
    estimates: Sequence[str]


class Report(NamedTuple):
    """The description of a report: its blocks, its inputs, and the recipe to make it again."""

    title: str
    sheet_name: str  # for a new sheet
    words: ReportWording
    inputs: Mapping[str, Address]  # names for the source cells
    blocks: Sequence[Block]  # in reading order
    recipe: Recipe
    notes: Sequence[str] = ()  # on how the data were read
    facts: Mapping[str, object] = {}  # more for JSON
    objective: Objective | None = None
    headline: Sequence[str] = ()  # the keys of the blocks that stand first beside the main lane
    sheet_blocks: Sequence[Block] = ()  # more blocks, which only a sheet has
