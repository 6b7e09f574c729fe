"""A report as plain text."""

import re
from collections.abc import Iterator, Sequence

from sheetfit.reports.model.description import Paragraph, ReportTable
from sheetfit.reports.model.sentences import width_of
from sheetfit.reports.rendering.cells import Shown, shown
from sheetfit.reports.result import ReportResult

_LINE = 96
# A line may break after a space, or between Chinese characters except before their punctuation.
_WORD = re.compile(r"(?:[^\s\u2e80-\uffef]+|\S)[，。、；：）」]*\s*")


def as_text(result: ReportResult) -> str:
    lines = [result.report.title]
    for block in result.blocks():
        if isinstance(block, Paragraph):
            body = [line for sentence in result.data(block.key) for line in _wrapped(sentence)]
        elif isinstance(block, ReportTable):
            head, rows, remark = shown(result, block)
            body = [*aligned(head, rows), *filter(None, [remark])]
        else:
            continue
        if body or isinstance(block, ReportTable):
            lines += ["", *filter(None, [block.title]), *body]
    return "\n".join(map(_printable, lines))


def aligned(head: Sequence[str], rows: Sequence[Sequence[Shown]]) -> Iterator[str]:
    """Columns that hold numbers are flush right."""
    texts = [[cell.text for cell in row] for row in rows]
    if not texts:
        return
    widths = [max(map(width_of, column)) for column in zip(*texts, *[head] * bool(head))]
    flush_right = [any(cell.is_number for cell in column) for column in zip(*rows)]

    def line(cells: Sequence[str]) -> str:
        gaps = [" " * (width - width_of(cell)) for cell, width in zip(cells, widths)]
        padded = (g + c if right else c + g for c, g, right in zip(cells, gaps, flush_right))
        return "  ".join(padded).rstrip()

    if head:
        yield line(head)
        yield "-" * (sum(widths) + 2 * len(widths) - 2)
    yield from map(line, texts)


def _wrapped(sentence: str) -> Iterator[str]:
    line = ""
    for word in _WORD.findall(sentence):
        if line and width_of(line + word.rstrip()) > _LINE:
            yield line.rstrip()
            line = "  "
        line += word
    yield line.rstrip()


def _printable(line: str) -> str:
    """A header must not send codes to the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", line)
