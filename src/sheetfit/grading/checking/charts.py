"""Verdicts on charts, which count by their kind and the numbers that they show."""

from collections.abc import Callable, Iterator

import numpy as np

from sheetfit.formula.address import Address
from sheetfit.grading.answer_key.items import Item
from sheetfit.grading.checking.attempt import Attempt
from sheetfit.grading.checking.verdicts import CORRECT, MISSING, WRONG, ItemVerdict
from sheetfit.grading.matching.assignment import Match, assign, signs_of
from sheetfit.grading.workbook.charts import corner_of, ranges_of
from sheetfit.grading.workbook.labels import label_key
from sheetfit.grading.workbook.tolerance import contained
from sheetfit.values import Boxed, Floats, Ints, is_number
from sheetfit.xlsx.charts import ChartInfo

_SAME_KINDS = {"bar": "column", "doughnut": "pie", "ofPie": "pie"}  # a matter of taste
_ROUNDED = 5e-3  # relative: half a unit in the last of three digits, which no chart shows
_SHARED = 0.5  # of the numbers, which a chart with a range or a filter amiss still has


def chart_verdicts(attempt: Attempt, items: list[Item]) -> Iterator[tuple[Item, ItemVerdict, Ints]]:
    """Each item with its verdict, and the cells that the student's chart shows."""
    if not items:
        return
    book = attempt.book
    wanted = {item: _points(item.chart, attempt.case.read) for item in items if item.chart}
    shown = {
        chart: _points(chart, attempt.scenario.read)
        for chart in book.charts
        if chart.sheet not in attempt.key.private_sheets
    }
    offers = (_match(item, wanted[item], chart, shown[chart]) for item in items for chart in shown)
    matched = {match.item: match for match in assign(offers)}
    for item in items:
        if (match := matched.get(item)) is None:
            yield item, _by_counts(attempt, item), np.array([], int)
        else:
            finding = _verdict(match, wanted[item], shown[match.answer])
            plotted = np.flatnonzero(book.mask(ranges_of(match.answer)))
            yield (
                item,
                finding._replace(found=corner_of(match.answer), signs=match.reasons),
                plotted,
            )


def _match(
    item: Item, wanted: list[Floats], chart: ChartInfo, shown: list[Floats]
) -> Match[ChartInfo]:
    assert item.chart
    is_same_kind, has_all = _kinds(item.chart) == _kinds(chart), _shows(shown, wanted)
    shared = max((_shared(own, points) for own in shown for points in wanted), default=0.0)
    signs = signs_of(
        right=is_same_kind and has_all,
        value=has_all and not is_same_kind,
        data=shared > _SHARED,
        kind=is_same_kind,
        heading=chart.title and label_key(chart.title) == label_key(item.chart.title),
        place=corner_of(chart) == item.address,
    )
    return Match(item, chart, chart, signs, shared)


def _verdict(match: Match[ChartInfo], wanted: list[Floats], shown: list[Floats]) -> ItemVerdict:
    if match.is_right:
        return ItemVerdict(CORRECT)
    if "kind" not in match.signs:
        return ItemVerdict(WRONG, reason="chart-kind")
    if _shows([points[::-1] for points in shown], wanted):
        return ItemVerdict(WRONG, mistake="swapped-xy", reason="swapped-xy-trendline")
    return ItemVerdict(WRONG, reason="other-chart")


def _by_counts(attempt: Attempt, item: Item) -> ItemVerdict:
    """Correct if the data's frequencies stand for a histogram chart, and else missing."""
    assert item.chart
    if item.chart.kind != "histogram":
        return ItemVerdict(MISSING)
    values = attempt.case.read(ranges_of(item.chart)[0])
    for own in attempt.book.tools:
        if own.tool == "histogram" and own.pieces[0].matches(values):
            return ItemVerdict(CORRECT, own.where, signs=("data",))
    for chart in attempt.book.charts:
        for series in chart.series:
            if series.kind == "column" and series.x and series.y:
                bins, counts = map(attempt.scenario.read, (series.x, series.y))
                if _are_frequencies(values[is_number(values)], bins[is_number(bins)], counts):
                    return ItemVerdict(CORRECT, corner_of(chart), signs=("data",))
    return ItemVerdict(MISSING)


def _are_frequencies(values: Floats, bins: Floats, counts: Boxed) -> bool:
    """Whether the counts are those up to each bin. The count above the last may be left out."""
    right = np.bincount(np.searchsorted(bins, values), minlength=len(bins) + 1)
    return len(bins) > 1 and np.array_equal(counts[: len(bins)], right[:-1])


def _kinds(chart: ChartInfo) -> set[str]:
    return {_SAME_KINDS.get(series.kind, series.kind) for series in chart.series}


def _points(chart: ChartInfo, read: Callable[[Address], Boxed]) -> list[Floats]:
    """Each series' points: a row for y, and one for x where that is a number on an axis."""
    found = []
    for series in chart.series:
        if series.y is None:
            continue
        lines = [read(series.y)]
        if series.x and series.kind in ("scatter", "bubble"):
            lines += [x for x in [read(series.x)] if is_number(x).any()]
        points = np.array([line[: min(map(len, lines))] for line in lines])
        # A pivot table leaves a cell empty where a formula counts 0.
        found.append(points[:, is_number(points).all(0) & (points != 0).any(0)])
    return found


def _shows(shown: list[Floats], wanted: list[Floats]) -> bool:
    """Whether every wanted series is there in any order, or with rows and columns switched."""
    if all(any(_are_same(own, points) for own in shown) for points in wanted):
        return True
    is_flat = all(len(points) == 1 for points in shown + wanted)
    return is_flat and _are_same(_numbers(shown)[None], _numbers(wanted)[None])


def _shared(own: Floats, wanted: Floats) -> float:
    """The share of its values that a series has of the wanted one's, on the worse axis."""
    if not own.size or not wanted.size:
        return 0.0
    return float(min(max(contained(line, axis).mean() for axis in own) for line in wanted))


def _are_same(one: Floats, other: Floats) -> bool:
    if one.shape != other.shape:
        return False
    one, other = (points[:, np.lexsort(points.astype(np.float32))] for points in (one, other))
    return bool(np.allclose(one, other, _ROUNDED, 1e-9 * np.abs(other).max(initial=0)))


def _numbers(series: list[Floats]) -> Floats:
    return np.concatenate([np.zeros(0), *(points.ravel() for points in series)])
