"""Fingerprints of answers, which tell whether one has changed since the teacher decided on it."""

import hashlib
from collections.abc import Container, Iterable, Iterator, Mapping
from functools import cache
from typing import cast

import numpy as np

from sheetfit.formula.address import Address
from sheetfit.grading.answer_key.items import Item
from sheetfit.grading.checking.verdicts import ItemVerdict
from sheetfit.grading.workbook.charts import corner_of, ranges_of
from sheetfit.grading.workbook.indexed import IndexedWorkbook
from sheetfit.values import Ints, is_text, numbers_or_zero

_LENGTH = 12  # hexadecimal digits: short enough to copy by hand


def of_texts(texts: Iterable[str]) -> str:
    joined = "\0".join(texts).encode(errors="replace")
    return hashlib.sha256(joined).hexdigest()[:_LENGTH]


def of_answers(
    book: IndexedWorkbook,
    findings: Mapping[Item, ItemVerdict],
    items: Iterable[Item],
    sheets: Container[str],
) -> dict[Item, str]:
    """Each item's fingerprint. A missing answer gets that of all unclaimed cells on `sheets`."""
    unclaimed = cache(lambda: _of_unclaimed_cells(book, findings.values(), sheets))

    def of_answer(item: Item) -> str:
        place = findings[item].found
        if place is None:
            return unclaimed()
        return _of_chart(book, place) if item.kind == "chart" else _of_finding(book, findings[item])

    return {item: of_answer(item) for item in items}


def _of_chart(book: IndexedWorkbook, place: Address) -> str:
    """The fingerprint of the kind and the data of the charts at a place."""
    charts = [chart for chart in book.charts if corner_of(chart) == place]
    cells = np.flatnonzero(book.mask(line for chart in charts for line in ranges_of(chart)))
    return of_texts([*(chart.kind for chart in charts), *_as_text(book, cells)])


def _of_finding(book: IndexedWorkbook, finding: ItemVerdict) -> str:
    """The fingerprint of the formulas and values in the cells that were found."""
    places = [finding.found] if finding.found else []
    if finding.reason == "two-answers":
        places = cast(list[Address], finding.details["cells"])
    return of_texts(text for place in places for text in _contents(book, place))


def _of_unclaimed_cells(
    book: IndexedWorkbook, findings: Iterable[ItemVerdict], sheets: Container[str]
) -> str:
    """The fingerprint of all cells but the answers that were found."""
    places = [place for place, name in enumerate(book.cells.sheet_names) if name in sheets]
    found = book.mask(finding.found for finding in findings if finding.found)
    chosen = np.isin(book.cells.sheets, places) & ~book.is_blank & ~found
    return of_texts(_as_text(book, np.flatnonzero(chosen)))


def _contents(book: IndexedWorkbook, place: Address) -> Iterator[str]:
    for fit in book.fits:
        if fit.where == place and fit.trendline:
            place = fit.outputs  # its equation, and not the cells under the chart
            break
    return _as_text(book, book.cells.line(place))


def _as_text(book: IndexedWorkbook, indexes: Ints) -> Iterator[str]:
    """The cells' formulas, texts and numbers, as strings to hash."""
    for owner in sorted(set(book.owners[indexes].tolist()) - {-1}):
        filled = book.formulas[owner]
        yield filled.formula.text_at(*filled.address.area[:2])
    values = book.raw[indexes]
    yield from (str(book.texts.unbox(value)) for value in values[is_text(values)])
    # Single precision, since the last digits may differ between machines and releases.
    with np.errstate(all="ignore"):
        numbers = numbers_or_zero(values).astype("<f4")
    yield numbers.tobytes().hex()
