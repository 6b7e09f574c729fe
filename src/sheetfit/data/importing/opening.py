"""Opening a file of any kind that holds data. What is not .xlsx becomes a new workbook."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from sheetfit.data.text_values.ambiguous_values import AmbiguousColumn
from sheetfit.files import Source, file_format, name_of, read_bytes
from sheetfit.xlsx.container.package import Package
from sheetfit.xlsx.document import Document

Kind = Literal["xlsx", "xls", "xlsb", "ods", "text"]
_KINDS: dict[str, Kind] = {"ods": "ods", "xlsb": "xlsb", "xls": "xls", "other": "text"}


class Opened(NamedTuple):
    """A data file as a workbook."""

    document: Document
    notes: list[str]  # how the file was read, and what was converted
    doubts: Sequence[AmbiguousColumn] = ()


def open_data(
    source: Source,
    locale: str | None = None,
    encoding: str | None = None,
    seed: int | None = None,
    name: str | None = None,
) -> Opened:
    """Open a workbook, or a CSV, .xls, .xlsb or .ods file as a new workbook."""
    data, name = read_bytes(source), name or name_of(source)
    kind = kind_of(data, name)
    if kind == "xlsx":
        document = Document(Package.open(data, name), seed, is_lazy=True)
        document.came_from(source, data)
        return Opened(document, [])
    from sheetfit.data.importing import new_workbooks

    if kind == "text":
        opened = Opened(*new_workbooks.from_text(data, name, locale, encoding, seed))
    else:
        opened = Opened(*new_workbooks.from_other_format(data, name, kind, seed))
    opened.document.name = name
    opened.document.came_from(source, data)
    return opened


def kind_of(data: bytes, name: str) -> Kind:
    """The kind of a data file, by its content.

    What is named .xlsx must be that, as in Excel, since it may be saved over. What cannot be read
    at all counts as .xlsx too, whose reader tells the user what it is.
    """
    if not data or name.lower().endswith((".xlsx", ".xlsm")):
        return "xlsx"
    return _KINDS.get(file_format(data), "xlsx")
