"""The web page, in a real browser, and the wording of all languages."""

import pytest

from tests.reports.books import book_of
from tests.tables import CARS

HEADER = "<b>$Pris$</b> 價格"


@pytest.mark.parametrize(
    ("language", "slope", "span"),
    [
        ("en", "-14.36082", "Range of the data"),
        ("nb", "-14,36082", "Dataområdet"),
        ("zh-TW", "-14.36082", "資料範圍"),
    ],
)
def test_the_page_stands_alone_and_fits_on_paper(browser, tmp_path, language, slope, span):
    book = book_of([["Kjørelengde", HEADER], *CARS[1:]])
    fit = book.regress(predict=30, explain=True, diagnostics=language == "en", language=language)
    fit.to_html(path := tmp_path / "report.html")
    page, requests = browser.new_page(viewport={"width": 670, "height": 900}), []
    page.on("request", lambda request: requests.append(request.url))
    page.emulate_media(media="print")
    page.goto(path.as_uri())
    assert requests == [path.as_uri()]
    assert HEADER in page.inner_text("h1") and page.locator("b").count() == 0
    assert slope in page.inner_text("#coefficients")
    plot = page.locator("#fit_plot svg")
    assert plot.bounding_box()["width"] > 600
    assert plot.text_content().count("95") >= 2
    assert span in plot.text_content() and HEADER in plot.text_content()
    assert page.evaluate("document.documentElement.scrollWidth") <= 670
