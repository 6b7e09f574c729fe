"""A report as plain text."""

import io
import re
from collections.abc import Iterator, Sequence

from rich.box import Box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from sheetfit.reports.calculation import CalculatedReport
from sheetfit.reports.model.description import Paragraph, ReportTable
from sheetfit.reports.model.sentences import width_of
from sheetfit.reports.rendering.cells import CellText, table_text

_LINE_WIDTH = 96
_UNLIMITED_WIDTH = 10**7  # a table is never squeezed, since that would cut digits off
_RULE_UNDER_HEAD = Box("    \n    \n -- \n" + "    \n" * 5, ascii=True)
# A line may break after a space, or between Chinese characters except before their punctuation.
_WORD = re.compile(r"(?:[^\s\u2e80-\uffef]+|\S)[，。、；：）」]*\s*")


def as_text(calculated: CalculatedReport) -> str:
    """The report's title, paragraphs and tables."""
    lines = [calculated.report.title]
    for block in calculated.visible_blocks():
        if isinstance(block, ReportTable) and not block.is_plotted:
            head, rows, remark = table_text(calculated, block)
            body = table_lines(head, rows) + ([remark] if remark else [])
        elif isinstance(block, Paragraph) and (sentences := calculated.sentences(block)):
            body = [line for sentence in sentences for line in _wrapped(sentence)]
        else:
            continue
        lines += ["", block.title, *body] if block.title else ["", *body]
    return "\n".join(map(_printable, lines))


def table_lines(head: Sequence[str], rows: Sequence[Sequence[CellText]]) -> list[str]:
    """A table's lines, with the columns that hold numbers flush right."""
    if not rows:
        return []
    table = Table(
        box=_RULE_UNDER_HEAD,
        show_header=bool(head),
        show_edge=False,
        pad_edge=False,
        padding=(0, 1, 0, 0),
    )
    for index, column in enumerate(zip(*rows)):
        heading = Text(_printable(head[index]) if head else "")
        has_numbers = any(cell.is_number for cell in column)
        table.add_column(heading, justify="right" if has_numbers else "left", no_wrap=True)
    # rich is slow for each cell, so each column is given as one cell of many lines.
    table.add_row(*(Text("\n".join(_printable(cell.text) for cell in c)) for c in zip(*rows)))
    text = io.StringIO()
    Console(file=text, width=_UNLIMITED_WIDTH, color_system=None, force_jupyter=False).print(table)
    return [line.rstrip() for line in text.getvalue().splitlines()]


def _wrapped(sentence: str) -> Iterator[str]:
    """A sentence's lines, with all but the first indented."""
    line = ""
    for word in _WORD.findall(sentence):
        if line and width_of(line + word.rstrip()) > _LINE_WIDTH:
            yield line.rstrip()
            line = "  "
        line += word
    yield line.rstrip()


def _printable(text: str) -> str:
    """The text without control characters, by which a header could send codes to the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)
