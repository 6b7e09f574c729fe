"""Variables by their headers or ranges, for the tests of detection."""

from sheetfit.data.dataset.selection import Finder, read


def select(document, data, locale=None):
    found = Finder(document, None, ()).sources(data, None)
    return read(document, [source for sources in found for source in sources], (), locale)
