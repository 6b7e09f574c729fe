"""The copy of its cells' values that a chart keeps, which is all that previews draw."""

from lxml import etree

from sheetfit.formula.address import Address
from sheetfit.values import is_number, is_text
from sheetfit.xlsx.chart_caches import sample_of
from sheetfit.xlsx.document import Document
from sheetfit.xlsx.styles import number_format

CHART = "{http://schemas.openxmlformats.org/drawingml/2006/chart}"


def fill_cache(document: Document, reference: etree._Element, address: Address) -> None:
    """Point a `numRef` or `strRef` at the address. A long series is cached as an even sample."""
    workbook, (name, area) = document.workbook, address
    sheet = workbook.sheet(name)
    values = workbook.read(sheet, area).ravel()
    places = sample_of(len(values))
    holds_text = reference.tag == CHART + "strRef"
    places = places[is_number(values[places]) | (holds_text & is_text(values[places]))]

    reference[:] = []
    etree.SubElement(reference, CHART + "f").text = address.absolute()
    cache = etree.SubElement(reference, CHART + ("strCache" if holds_text else "numCache"))
    if not holds_text:
        code = number_format(document, sheet, area.top, area.left)
        etree.SubElement(cache, CHART + "formatCode").text = code
    etree.SubElement(cache, CHART + "ptCount", val=str(len(values)))
    for place, value in zip(places.tolist(), workbook.texts.unbox_all(values[places])):
        point = etree.SubElement(cache, CHART + "pt", idx=str(place))
        text = printable(value) if isinstance(value, str) else repr(value).removesuffix(".0")
        etree.SubElement(point, CHART + "v").text = text


def printable(text: str) -> str:
    """Without the characters that XML cannot hold."""
    return "".join(character if character.isprintable() else " " for character in text)
