"""Analysis of variance, with one factor or two."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, groupby

import numpy as np

from sheetfit import limits
from sheetfit.errors import SheetfitError
from sheetfit.reports.analysis.study import Study
from sheetfit.reports.model.description import Block, Cells, Figure, Lane, Paragraph, ReportTable

Sums = Mapping[str, tuple[str, str]]  # for each source of variation: SS and df. The error is last.
_SUMMARY = {"count": "COUNT", "sum": "SUM", "average": "AVERAGE", "variance": "VAR.S"}
_FIELDS = ("name", *_SUMMARY)


def single_factor(study: Study) -> Iterator[Block]:
    """Anova: Single Factor, with each variable as a group."""
    words, samples = study.words, study.samples
    max(samples, key=lambda sample: sample.count).require(2, "anova")
    yield ReportTable("title", [], title=words("anova_single"))
    rows: Cells = [[sample.label, *_summary(sample.name, "group")] for sample in samples]
    head = [words("groups"), *map(words, _SUMMARY)]
    yield ReportTable("summary", rows, head, words("summary"), fields=_FIELDS)
    between = "SUMPRODUCT(group_count,(group_average-SUM(group_sum)/SUM(group_count))^2)"
    sums = {
        "between_groups": (between, "ROWS(group_count)-1"),
        "within_groups": ("SUM(squares)", "SUM(group_count)-ROWS(group_count)"),
    }
    yield from _anova(study, sums)
    squares: Cells = [[s.label, Figure(f"DEVSQ({s.name})", "squares")] for s in samples]
    yield ReportTable(
        "squares", squares, [words("groups"), words("ss")], words("working"), Lane.WORKING
    )


def two_factor(study: Study) -> Iterator[Block]:
    """Anova: Two-Factor, with replication if a sample has several rows."""
    size, rows = study.options["rows_per_sample"] or 1, study.samples[0].count
    study.samples[0].require(2 * size, "anova-two-factor")
    if rows % size:
        raise SheetfitError(
            "reports.uneven_samples", rows=rows, variable=str(study.samples[0].variable), size=size
        )
    if size > 1:
        yield from _replicated(study, size, rows // size)
    else:
        yield from _unreplicated(study, rows)


def rows_per_sample(row_names: Sequence[str]) -> int:
    """The size of the samples that the row labels show, or 1 if they are not of one size.

    A sample's label is repeated in each of its rows, or stands in the first alone.
    """
    names: Iterable[str] = accumulate(row_names, lambda above, name: str(name or above))
    sizes = {len(list(rows)) for _, rows in groupby(names)}
    return sizes.pop() if len(sizes) == 1 else 1


def _unreplicated(study: Study, count: int) -> Iterator[Block]:
    """The two-factor tables for `count` rows, with one value for each combination."""
    words = study.words
    rows: Cells = [[Figure(_row_names(study, 1)), *_summary("@grid", "row", count)], []]
    rows += [[sample.label, *_summary(sample.name, "column")] for sample in study.samples]
    head = [words("summary"), *map(words, _SUMMARY)]
    yield ReportTable(
        "summary", rows, head, words("anova_unreplicated"), title_gap=1, fields=_FIELDS
    )
    error = "SUMPRODUCT((grid-row_average-TRANSPOSE(column_average)+AVERAGE(grid))^2)"
    sums = {
        "rows": ("COLUMNS(grid)*DEVSQ(row_average)", "ROWS(grid)-1"),
        "columns": ("ROWS(grid)*DEVSQ(column_average)", "COLUMNS(grid)-1"),
        "error": (error, "df_rows*df_columns"),
    }
    yield from _anova(study, sums)


def _replicated(study: Study, size: int, count: int) -> Iterator[Block]:
    """The two-factor tables for `count` samples of `size` rows."""
    words, width = study.words, len(study.samples)
    if count * width > limits.DESIGN_CELLS:
        raise SheetfitError(
            "reports.too_many_cells", samples=count, columns=width, limit=limits.DESIGN_CELLS
        )
    rows: Cells = []
    for place, name in enumerate(_row_names(study, size)):
        own = f"{place * size}:{(place + 1) * size}"
        rows += _group(study, name, [f"grid[{own},{column}]" for column in (*range(width), ":")])
    rows += _group(study, words("total"), [sample.name for sample in study.samples], "column")[:-1]
    head, title = [words("summary"), *study.labels, words("total")], words("anova_replicated")
    subheads = range(0, len(rows), len(_SUMMARY) + 2)
    yield ReportTable("summary", rows, head, title, title_gap=1, ruled=False, subheads=subheads)
    effects = "means-sample_average-column_average+AVERAGE(grid)"
    sums = {
        "sample": (f"{size}*COLUMNS(grid)*DEVSQ(sample_average)", "ROWS(means)-1"),
        "columns": ("ROWS(grid)*DEVSQ(column_average)", "COLUMNS(grid)-1"),
        "interaction": (f"{size}*SUMPRODUCT(({effects})^2)", "df_sample*df_columns"),
        "within": ("SUM(squares)", "COUNT(grid)-COUNT(means)"),
    }
    yield from _anova(study, sums)
    yield _working(study, size, count)


def _working(study: Study, size: int, count: int) -> ReportTable:
    """The mean and the sum of squares of each sample in each column."""
    words, names = study.words, [sample.name for sample in study.samples]
    parts = [f"INDEX({v},@first):INDEX({v},@first+{size - 1})" for v in names]
    row = [
        Figure(np.arange(count) * size + 1, "first"),
        *(Figure(f"AVERAGE({part})", "means", count) for part in parts),
        Figure("AVERAGE(@means)", "sample_average", count),
        *(Figure(f"DEVSQ({part})", "squares", count) for part in parts),
    ]
    squares = [f"{words('ss')}: {label}" for label in study.labels]
    head = [words("place"), *study.labels, words("average"), *squares]
    return ReportTable("cells", [row], head, words("working"), Lane.WORKING)


def _group(study: Study, name: str, parts: Sequence[str], prefix: str = "") -> Cells:
    """The summary rows of one sample, with a column for each range in `parts`."""
    figures = zip(*(_summary(part, prefix) for part in parts))
    return [[name], *([study.words(field), *own] for field, own in zip(_SUMMARY, figures)), []]


def _summary(cells: str, prefix: str, height: int = 1) -> list[Figure]:
    """The count, sum, average and variance of some cells, named if there is a prefix."""
    return [
        Figure(f"{function}({cells})", f"{prefix}_{field}" if prefix else "", height)
        for field, function in _SUMMARY.items()
    ]


def _row_names(study: Study, size: int) -> list[str]:
    """The label of each row or sample, or its number if it has none."""
    names = (study.row_names or [""] * study.samples[0].count)[::size]
    unnamed = "row_number" if size == 1 else "sample_number"
    return [name or study.words(unnamed, number=n) for n, name in enumerate(names, 1)]


def _anova(study: Study, sums: Sums) -> Iterator[Block]:
    """The ANOVA table of these sources of variation, and a verdict on each effect."""
    words, (*effects, error) = study.words, sums
    rows: Cells = []
    for source, (ss, df) in sums.items():
        formulas = {"ss": ss, "df": df, "ms": f"ss_{source}/df_{source}"}
        if source != error:
            formulas["f"] = f"ms_{source}/ms_{error}"
            formulas["p"] = f"F.DIST.RT(f_{source},df_{source},df_{error})"
            formulas["critical"] = f"F.INV.RT({study.alpha:.12G},df_{source},df_{error})"
        rows.append([words(source), *(Figure(f, f"{n}_{source}") for n, f in formulas.items())])
    totals = [Figure("+".join(f"{n}_{s}" for s in sums), f"{n}_total") for n in ("ss", "df")]
    rows += [[], [words("total"), *totals]]
    head = list(map(words, ("source", "ss", "df", "ms", "f", "p_value", "f_critical")))
    fields = ("source", "ss", "df", "ms", "f", "p", "f_critical")
    yield ReportTable("anova", rows, head, words("anova"), gap=2, fields=fields)
    verdicts = [study.verdict(effect, f"p_{effect}") for effect in effects]
    yield Paragraph("conclusion", verdicts, words("conclusion"))
