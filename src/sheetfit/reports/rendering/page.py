"""A report as one self-contained web page, or as a part of a notebook."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader

from sheetfit.reports.model.description import Plot, ReportTable
from sheetfit.reports.rendering.cells import shown
from sheetfit.reports.result import ReportResult

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)


def as_page(result: ReportResult) -> str:
    parts = list(_parts(result, with_plots=True))
    return _TEMPLATES.get_template("page.html").render(report=result.report, parts=parts)


def as_fragment(result: ReportResult) -> str:
    parts = list(_parts(result, with_plots=False))
    return _TEMPLATES.get_template("parts.html").render(report=result.report, parts=parts)


def _parts(result: ReportResult, with_plots: bool) -> Iterator[dict[str, Any]]:
    """Without `with_plots`, only those plots that were asked for."""
    for block in result.blocks():
        if isinstance(block, ReportTable):
            yield {"block": block, "table": shown(result, block)}
        elif not isinstance(block, Plot):
            if sentences := result.data(block.key):
                yield {"block": block, "sentences": sentences}
        elif with_plots or block.on_sheet:
            from sheetfit.reports.rendering.drawing import as_svg

            yield {"block": block, "svg": as_svg(result, block)}
