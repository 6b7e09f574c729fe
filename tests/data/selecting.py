"""Variables by their headers or ranges, for the tests of detection."""

from sheetfit.data.dataset.selection import DataFinder, read_variables


def select(document, data, locale=None):
    found = DataFinder(document, None, ()).sources(data, None)
    return read_variables(document, [source for sources in found for source in sources], (), locale)
