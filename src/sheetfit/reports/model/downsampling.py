"""Charts of very many points are drawn from a sample, since Excel crawls under all of them."""

import numpy as np

from sheetfit.formula.address import Address, Area
from sheetfit.reports.model.description import (
    DATE,
    Block,
    Curve,
    Figure,
    Lane,
    Plot,
    Report,
    ReportTable,
)
from sheetfit.reports.model.layout import ReportLayout, address_of

MOST_POINTS, SAMPLE = 4_000, 2_000


def downsampled(report: Report) -> Report:
    """The report with its long charts on linked samples. The page draws the original's points."""
    if not any(isinstance(block, Plot) and block.on_sheet for block in report.blocks):
        return report
    names = ReportLayout(report, Address("", Area.cell(1, 1))).names
    blocks: list[Block] = []
    for block in report.blocks:
        if isinstance(block, Plot) and block.on_sheet:
            sizes = {curve: address_of(curve.y, names).area.size for curve in block.curves}
            if (points := max(sizes.values())) > MOST_POINTS:
                longest = [curve for curve in block.curves if sizes[curve] == points]
                blocks += _sampled(block, longest, points, report)
                continue
        blocks.append(block)
    return report._replace(blocks=blocks)


def _sampled(plot: Plot, long: list[Curve], points: int, report: Report) -> list[Block]:
    """The plot with its long curves on evenly spaced points. A scatter also keeps its extremes."""
    used = dict.fromkeys(name for curve in long for name in (curve.x, curve.y) if name)
    samples = {name: f"{plot.key}_sample_{place}" for place, name in enumerate(used)}
    picks = f"{plot.key}_picks"
    rows = [[Figure(np.linspace(1, points, SAMPLE).round(), picks)]]
    if plot.kind == "scatter" and all(curve.look in (None, "markers") for curve in long):
        ends = [f"MATCH({end}({name}),{name},0)" for name in used for end in ("MIN", "MAX")]
        rows += [[Figure(formula, picks)] for formula in ends]
    height = SAMPLE + len(rows) - 1
    dates = {curve.x: DATE for curve in plot.curves if plot.x_is_date}
    columns = [
        Figure(f"INDEX({name},@{picks})", sample, height, number_format=dates.get(name))
        for name, sample in samples.items()
    ]
    title = report.words("sampled", title=plot.title, count=height, points=points)
    curves = [
        c._replace(x=samples[c.x] if c.x else picks, y=samples[c.y]) if c in long else c
        for c in plot.curves
    ]
    return [
        plot._replace(curves=curves, title=title),
        ReportTable(picks, rows, title=title, lane=Lane.WORKING, beside=True, ruled=False),
        ReportTable(
            f"{picks}_points", [[], columns], lane=Lane.WORKING, beside=True, gap=0, ruled=False
        ),
    ]
