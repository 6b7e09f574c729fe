"""A report as one self-contained web page, or as a part of a notebook."""

from collections.abc import Iterator
from pathlib import Path

from jinja2 import Environment, FileSystemLoader

from sheetfit.reports.calculation import CalculatedReport
from sheetfit.reports.model.description import Plot, ReportTable
from sheetfit.reports.rendering.cells import table_text

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)


def as_page(calculated: CalculatedReport) -> str:
    """The report as a whole page, with all its plots."""
    parts = list(_parts(calculated, with_plots=True))
    return _TEMPLATES.get_template("page.html").render(report=calculated.report, parts=parts)


def as_fragment(calculated: CalculatedReport) -> str:
    """The report as HTML for a notebook, with only the plots that were asked for."""
    parts = list(_parts(calculated, with_plots=False))
    return _TEMPLATES.get_template("parts.html").render(report=calculated.report, parts=parts)


def _parts(calculated: CalculatedReport, with_plots: bool) -> Iterator[dict[str, object]]:
    """Each block with what the template shows of it: a table, sentences or a drawing."""
    for block in calculated.visible_blocks():
        if isinstance(block, ReportTable):
            if not block.is_plotted:
                yield {"block": block, "table": table_text(calculated, block)}
        elif not isinstance(block, Plot):
            if sentences := calculated.sentences(block):
                yield {"block": block, "sentences": sentences}
        elif with_plots or block.on_sheet:
            from sheetfit.reports.rendering.drawing import as_svg

            yield {"block": block, "svg": as_svg(calculated, block)}
