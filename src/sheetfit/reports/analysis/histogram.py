"""Frequencies of all the variables together. A bin holds the values up to and with its limit."""

from collections.abc import Iterator
from math import isqrt

import numpy as np

from sheetfit.reports.analysis.study import Study, block_of
from sheetfit.reports.model.description import (
    DATE,
    PERCENT,
    Block,
    Cells,
    Curve,
    Figure,
    Lane,
    Plot,
    ReportTable,
)


def histogram(study: Study) -> Iterator[Block]:
    """The Histogram tool's table, its Pareto table if asked for, and its chart."""
    words, options, parts = study.words, study.options, _parts(study)
    limits = _limits(study, ",".join(parts))
    bins, total = limits.rows, f"COUNT({','.join(parts)})"
    counts = "+".join(f"FREQUENCY({part},limits)" for part in parts)
    rows: Cells = [
        [limits, Figure(counts, "counts frequency", bins, array=True)],
        [Figure([words("more")], "bin"), Figure(f"{total}-SUM(counts)", "frequency")],
    ]
    head = [study.bins.label if study.bins else words("bin"), words("frequency")]
    if options["cumulative"]:
        head.append(words("cumulative"))
        rows[0].append(_cumulative("", bins))
        rows[1].append(Figure("SUM(frequency)/SUM(frequency)", "cumulative", number_format=PERCENT))
    fields = ("bin", "frequency", "cumulative")[: len(head)]
    yield ReportTable("histogram", rows, head, fields=fields)
    working = [(words("order"), Figure(np.arange(1, bins + 2), "order"))]
    if options["pareto"]:
        yield ReportTable(
            "pareto", [_pareto(study, limits)], head, beside=True, gap=0, fields=fields
        )
        key = Figure(f"@frequency-@order/{bins + 2}", "key", bins + 1)
        place = Figure("MATCH(LARGE(key,@order),key,0)", "place", bins + 1)
        working += [(words("sort_key"), key), (words("bin"), place)]
    prefix = "sorted_" if options["pareto"] else ""
    labels = f"{prefix}bin"
    if options["chart"] and not (options["bins"] or study.bins or limits.number_format):
        working.append((words("chart_label"), _rounded(labels, bins)))
        labels = "rounded"
    if options["pareto"] or not options["bins"]:
        titles, figures = zip(*working)
        yield ReportTable("working", [figures], titles, words("working"), Lane.WORKING)
    yield _chart(study, head, labels, prefix)


def _parts(study: Study) -> list[str]:
    """The names of the data's ranges. Neighbouring columns are one, for shorter formulas."""
    names = [sample.name for sample in study.samples]
    if not study.inputs.keys() >= set(names) or not (block := block_of(study.samples)):
        return names
    study.inputs["grid"] = block
    return ["grid"]


def _limits(study: Study, data: str) -> Figure:
    """The bins' upper limits: as given, or the ToolPak's √n equal steps from the least value."""
    number_format = DATE if study.samples[0].variable.is_date else None
    if study.options["bins"]:
        return Figure(np.array(study.options["bins"]), "limits bin", number_format=number_format)
    if study.bins:
        formula, count = f"SMALL({study.bins.name},@order)", study.bins.count
    else:
        count = isqrt(sum(sample.count for sample in study.samples))
        formula = f"MIN({data})+(@order-1)*((MAX({data})-MIN({data}))/{count})"
    return Figure(formula, "limits bin", count, number_format=number_format)


def _pareto(study: Study, limits: Figure) -> list[Figure]:
    """The columns of the histogram, in order of falling frequency."""
    height, number_format = limits.rows + 1, limits.number_format
    columns = [
        Figure("INDEX(bin,@place)", "sorted_bin", height, number_format=number_format),
        Figure("INDEX(frequency,@place)", "sorted_frequency", height),
    ]
    if study.options["cumulative"]:
        columns.append(_cumulative("sorted_", height))
    return columns


def _cumulative(prefix: str, height: int) -> Figure:
    """The column of cumulative percentages."""
    counts = f"{prefix}frequency"
    formula = f"SUM({counts}[0]:@{counts})/SUM(frequency)"
    return Figure(formula, f"{prefix}cumulative", height, number_format=PERCENT)


def _rounded(name: str, bins: int) -> Figure:
    """The limits as labels for the chart, whose axis their fifteen digits would crowd."""
    places = f"2-INT(LOG10((MAX(limits)-MIN(limits))/{bins}))"
    return Figure(f"IFERROR(ROUND(@{name},{places}),@{name})", "rounded", bins + 1)


def _chart(study: Study, head: list[str], labels: str, prefix: str) -> Plot:
    curves = [Curve(head[1], labels, f"{prefix}frequency")]
    if study.options["cumulative"]:
        curves.append(Curve(head[2], labels, f"{prefix}cumulative", "both", True))
    titles = (study.words("name_histogram"), head[0], head[1])
    return Plot("chart", "column", curves, *titles, study.options["chart"], wide=True)
