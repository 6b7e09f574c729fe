"""Opening a file of any kind that holds data. What is not .xlsx becomes a new workbook."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from sheetfit.data.text_values.ambiguous_values import Doubt
from sheetfit.files import Source, name_of, read_bytes
from sheetfit.xlsx.document import Document
from sheetfit.xlsx.package import Package

Kind = Literal["xlsx", "xls", "xlsb", "ods", "text"]
_ZIP, _COMPOUND = b"PK\3\4", b"\xd0\xcf\x11\xe0"
_NOT_TABLES = (b"%pdf", b"{\\rtf", b"\x1f\x8b", b"<?xml", b"<!doctype", b"<html", b"<table")


class Opened(NamedTuple):
    document: Document
    notes: list[str]  # how the file was read, and what was converted
    doubts: Sequence[Doubt] = ()


def open_data(
    source: Source,
    locale: str | None = None,
    encoding: str | None = None,
    seed: int | None = None,
    name: str | None = None,
) -> Opened:
    data, name = read_bytes(source), name or name_of(source)
    kind = kind_of(data, name)
    if kind == "xlsx":
        document = Document(Package.open(data, name), seed)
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
    """By content. Only what is named .xlsx must be that, as in Excel, since it may be saved over.

    What cannot be read at all counts as .xlsx, whose reader tells the user what it is.
    """
    if not data or name.lower().endswith((".xlsx", ".xlsm")):
        return "xlsx"
    if data.startswith(_ZIP):
        listing = data[-200_000:]  # a zip ends with the names of its parts
        if b"META-INF/manifest.xml" in listing or data[30:38] == b"mimetype":
            return "ods"
        return "xlsb" if b"xl/workbook.bin" in listing else "xlsx"
    if data.startswith(_COMPOUND):
        return "xlsx" if "EncryptedPackage".encode("utf-16-le") in data else "xls"
    start = data[:400].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").lower()
    return "xlsx" if start.startswith(_NOT_TABLES) else "text"
