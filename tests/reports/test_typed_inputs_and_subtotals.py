"""What a user types beside a live report never gives a wrong figure in silence."""

import numpy as np
import pytest

from sheetfit.formula.address import Area
from sheetfit.reports.sheet import records
from tests.reports.books import book_of, reopened
from tests.reports.test_freshness import HEAD, ROWS

PAIRS = [row[:2] for row in ROWS]
NEW = [[50, 14], [49, 15], [60, 16], [58, 17]]


@pytest.mark.parametrize("typed", ["a", "B", "c", "d", "a*", 1, None])
def test_a_typed_category_is_predicted_only_if_it_is_known(typed):
    book = book_of([HEAD, *ROWS])
    book.regress("y", ["x", "shop"], to="Fit", predict=[[3, "c"]])
    [record] = records.load(book.document)
    table = record.areas(record.corner(book.document))["predictions"]
    book[f"Fit!{Area.cell(table.bottom, table.left + 1)}"] = typed
    results = Area.sized(table.bottom, table.left + 2, 1, 5)
    shown = list(np.ravel(np.array(reopened(book)[f"Fit!{results}"], object)))
    if str(typed).lower() in ("a", "b", "c"):
        design = [[x, *(shop == name for name in "abc")] for _, x, _, shop in ROWS]
        slope, *levels = np.linalg.lstsq(design, [row[0] for row in ROWS], rcond=None)[0]
        assert shown[0] == pytest.approx(3 * slope + levels["abc".index(typed.lower())])
    else:
        assert [error.value for error in shown] == ["#N/A"] * 5


@pytest.mark.parametrize("values", [False, True])
def test_given_ranges_grow_past_a_new_subtotal(values):
    book = book_of([HEAD[:2], *PAIRS])
    book.regress("A2:A13", "B2:B13", to="Fit", values=values)
    book.analyze("descriptive", "A2:A13", to="Summary", values=values, sheet=book.sheets[0])
    rows = {"A14": NEW[:2], "A16:B16": "=SUM(A14:A15)", "A17": NEW[2:]}
    book.fill(rows, book.sheets[0])
    book, (y, x) = reopened(book), zip(*PAIRS, *NEW)
    assert book["Fit!B18"] == pytest.approx(np.polyfit(x, y, 1)[0])
    assert book["Summary!B3"] == pytest.approx(np.mean(y))
    assert not book.check().reports


def test_one_group_does_not_grow_past_its_subtotal():
    book = book_of([HEAD[:2], *PAIRS[:6], [None, None], *PAIRS[6:]])
    book["A8:B8"] = "=SUM(A2:A7)"
    book.regress("A2:A7", "B2:B7", to="Fit")
    (book := reopened(book)).refresh()
    assert book["Fit!B8"] == 6
