"""Descriptive statistics, correlation, covariance, and rank and percentile."""

from collections.abc import Iterator

import numpy as np

from sheetfit.reports.analysis.study import Sample, Study
from sheetfit.reports.model.description import (
    DATE,
    PERCENT,
    Block,
    Cells,
    Figure,
    Lane,
    ReportTable,
)
from sheetfit.reports.options import alpha_of

_DESCRIPTIVE = {
    "mean": "AVERAGE({v})",
    "standard_error": "standard_deviation_{key}/SQRT(count_{key})",
    "median": "MEDIAN({v})",
    "mode": "{mode}",
    "standard_deviation": "SQRT(sample_variance_{key})",
    "sample_variance": "VAR.S({v})",
    "kurtosis": "KURT({v})",
    "skewness": "SKEW({v})",
    "range": "maximum_{key}-minimum_{key}",
    "minimum": "MIN({v})",
    "maximum": "MAX({v})",
    "sum": "SUM({v})",
    "count": "COUNT({v})",
}


def descriptive(study: Study) -> Iterator[Block]:
    """The Descriptive Statistics tool: a column of labels and one of figures for each variable."""
    figures, modes = list(_descriptive_figures(study)), list(map(_mode, study.samples))
    rows: Cells = [[]]
    for field, label, formula in figures:
        rows.append([])
        for s, mode in zip(study.samples, modes):
            figure = Figure(formula.format(v=s.name, key=s.key, mode=mode), f"{field}_{s.key}")
            rows[-1] += [label, figure]
    head = [cell for label in study.labels for cell in (label, None)]
    yield ReportTable(
        "descriptive",
        rows,
        head,
        across=True,
        fields=("name", *(field for field, *_ in figures)),
        turned=True,
        sheet_only=range(2, len(head), 2),
        reading_head=[None, *head[:-1]],
    )


def correlation(study: Study) -> Iterator[Block]:
    yield _triangle(study, "correlation", "CORREL", None)


def covariance(study: Study) -> Iterator[Block]:
    yield _triangle(study, "covariance", "COVARIANCE.P", "VAR.P")


def rank_and_percentile(study: Study) -> Iterator[Block]:
    for sample in study.samples:
        yield from _ranks(study, sample)


def _descriptive_figures(study: Study) -> Iterator[tuple[str, str, str]]:
    """The field, label and formula of each row of descriptive statistics."""
    words, options = study.words, study.options
    yield from ((field, words(field), formula) for field, formula in _DESCRIPTIVE.items())
    ends = (("largest", "LARGE", options["largest"]), ("smallest", "SMALL", options["smallest"]))
    for field, function, k in ends:
        if k:
            min(study.samples, key=lambda sample: sample.count).require(k, str(k), field)
            yield field, words(field, k=k), f"{function}({{v}},{k})"
    if level := options["confidence"]:
        margin = f"T.INV.2T({alpha_of(level):.12G},count_{{key}}-1)*standard_error_{{key}}"
        yield "margin", words("margin", level=words.percentage(level)), margin


def _mode(sample: Sample) -> str:
    """A formula for the mode that gives the first of several, in LibreOffice as in Excel."""
    v, counts = sample.name, np.unique(sample.numbers, return_counts=True)[1]
    is_tied = counts.max() > 1 and (counts == counts.max()).sum() > 1
    return f"INDEX({v},MODE(IF(ISNUMBER({v}),MATCH({v},{v},0))))" if is_tied else f"MODE({v})"


def _triangle(study: Study, key: str, of_pair: str, of_one: str | None) -> ReportTable:
    """The lower triangle of a matrix, from the functions for a pair and for the diagonal."""
    rows: Cells = []
    for place, sample in enumerate(study.samples):
        sample.require(2, key)
        pairs = [Figure(f"{of_pair}({s.name},{sample.name})") for s in study.samples[:place]]
        rows.append([sample.label, *pairs, Figure(f"{of_one}({sample.name})" if of_one else 1)])
    return ReportTable(key, rows, [None, *study.labels])


def _ranks(study: Study, sample: Sample) -> Iterator[ReportTable]:
    """A sample's table of ranks. A key of rank and place sorts it, keeping ties in order."""
    words, v, key, count = study.words, sample.name, sample.key, sample.count
    base = len(sample.variable.values) + 1
    number_format = DATE if sample.variable.is_date else None
    # As Excel's PERCENTRANK, which cuts off what LibreOffice's would round.
    percent = f"INT(1000*(RANK(@value_{key},{v},1)-1)/(ROWS(value_{key})-1))/1000"
    row = [
        Figure(f"MOD(SMALL(key_{key},@order_{key}),{base})", f"point_{key}", count),
        Figure(f"LARGE({v},@order_{key})", f"value_{key}", count, number_format=number_format),
        Figure(f"RANK(@value_{key},{v})", f"rank_{key}", count),
        Figure(percent if count > 1 else 1, f"percent_{key}", count, number_format=PERCENT),
    ]
    head = [words("point"), sample.label, words("rank"), words("percent")]
    fields = ("point", "value", "rank", "percent")
    yield ReportTable(f"ranks_{key}", [row], head, beside=True, gap=0, fields=fields)
    places = len(sample.used)
    place = f"@{'order' if v in study.inputs else 'place'}_{key}"
    working = [
        Figure(np.arange(1, places + 1), f"order_{key}"),
        Figure(f'IF(ISNUMBER(@{v}),RANK(@{v},{v})*{base}+{place},"")', f"key_{key}", places),
    ]
    head = [words("order"), words("sort_key")]
    yield ReportTable(
        f"sorting_{key}", [working], head, words("working"), Lane.WORKING, beside=True
    )
