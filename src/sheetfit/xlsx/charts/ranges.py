"""Pointing the series of an existing chart at other cells."""

from collections.abc import Callable

from sheetfit.formula.parser import FormulaError, parse
from sheetfit.formula.printer import to_file
from sheetfit.formula.tree import Node, Reference
from sheetfit.xlsx.charts.caches import fill_cache
from sheetfit.xlsx.charts.description import ChartInfo
from sheetfit.xlsx.charts.reading import address_in
from sheetfit.xlsx.container.markup import Element, local_name
from sheetfit.xlsx.loaded_file import LoadedFile

_SOURCES = ("xVal", "yVal", "cat", "val", "bubbleSize", "plus", "minus")


def change_ranges(
    document: LoadedFile, chart: ChartInfo, changed: Callable[[list[Node]], list[Node]]
) -> bool:
    """Map the ranges of each series through `changed`. True if any became different."""
    is_changed = False
    for series in document.package.xml(chart.part).iterfind(".//{*}ser"):
        sources = series.iter(*("{*}" + tag for tag in _SOURCES))
        references = [found for source in sources for found in source.iterfind("*[{*}f]")]
        references += series.iterfind(".//{*}datalabelsRange[{*}f]")
        try:
            olds = [parse(reference.findtext("{*}f", "")) for reference in references]
        except FormulaError:
            continue
        for reference, old, new in zip(references, olds, changed(olds)):
            if new != old:
                _set_range(document, reference, new)
                is_changed = True
    if is_changed:
        document.package.edit(chart.part)
    return is_changed


def _set_range(document: LoadedFile, reference: Element, target: Node) -> None:
    address = address_in(document, to_file(target)) if type(target) is Reference else None
    if address and local_name(reference.tag) in ("numRef", "strRef"):
        fill_cache(document, reference, address)
    else:  # Excel makes the cache anew
        reference[0].text = to_file(target)
        del reference[1:]
