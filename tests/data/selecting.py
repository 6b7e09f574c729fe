"""Variables by their headers or ranges, for the tests of detection and selection."""

from sheetfit.data.dataset.observations import DataSet
from sheetfit.data.dataset.selection import DataFinder, read_variables
from sheetfit.data.dataset.specification import Request, specify


def select(document, data, locale=None):
    found = DataFinder(document, None, ()).sources(data, None)
    return read_variables(document, [source for sources in found for source in sources], (), locale)


def select_observations(
    document, y, x, labels=None, exclude=(), locale=None, sheet=None, excluded=()
):
    """The complete cases of one y, by the steps that `regress` takes."""
    finder = DataFinder(document, sheet, excluded)
    sources, specification = specify(finder, Request([y], x), labels, locale)
    given, notes = read_variables(document, sources, exclude, locale)
    date1904 = document.workbook.settings.date1904
    return DataSet(given, specification, notes, date1904).observations()[0]
