"""Filling a chart's cache: the copy of its cells' values, which is all that previews draw."""

from lxml import etree

from sheetfit.formula.address import Address
from sheetfit.values import is_number, is_text
from sheetfit.xlsx.container.markup import Element, add, escape, local_name, parse
from sheetfit.xlsx.copies.chart_caches import sample_of
from sheetfit.xlsx.loaded_file import LoadedFile


def fill_cache(document: LoadedFile, reference: Element, address: Address) -> None:
    """Point a `numRef` or `strRef` at the address. A long series is cached as an even sample."""
    workbook, (name, area) = document.workbook, address
    sheet = workbook.sheet(name)
    values = workbook.read(sheet, area).ravel()
    places = sample_of(len(values))
    holds_text = local_name(reference.tag) == "strRef"
    places = places[is_number(values[places]) | (holds_text & is_text(values[places]))]

    reference[:] = []
    add(reference, "f").text = address.absolute()
    cache = add(reference, "strCache" if holds_text else "numCache")
    if not holds_text:
        add(cache, "formatCode").text = document.number_format(sheet, area.top, area.left)
    add(cache, "ptCount", val=len(values))
    points = []  # as text, since parsing thousands is much quicker than adding each
    for place, value in zip(places.tolist(), workbook.texts.unbox_all(values[places])):
        text = (
            escape(printable(value)) if isinstance(value, str) else repr(value).removesuffix(".0")
        )
        points.append(f'<pt idx="{place}"><v>{text}</v></pt>')
    namespace = etree.QName(cache).namespace
    cache.extend(parse(f'<points xmlns="{namespace}">{"".join(points)}</points>'.encode()))


def printable(text: str) -> str:
    """The text with a space for each character that is not printable, as XML may refuse it."""
    return "".join(character if character.isprintable() else " " for character in text)
