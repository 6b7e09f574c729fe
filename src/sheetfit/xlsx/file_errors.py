"""What to tell someone whose file is not a workbook that can be opened."""

from collections.abc import Collection

from sheetfit.errors import SheetfitError

_SAVE_AS = "open it in a spreadsheet program and save it as .xlsx"
_SIGNATURES = {
    b"%PDF": "a PDF document; use the workbook that it was printed from",
    b"\x89PNG": "a picture; use the workbook that it shows",
    b"\xff\xd8\xff": "a picture; use the workbook that it shows",
    b"Rar!": "a RAR archive; unpack it first",
    b"7z\xbc\xaf": "a 7-Zip archive; unpack it first",
    b"\x1f\x8b": "a gzip archive; unpack it first",
    b"version https://git-lfs": "a Git LFS pointer; fetch the file with `git lfs pull`",
}
_TELLING_PARTS = {
    "xl/workbook.bin": f"a binary workbook (.xlsb); {_SAVE_AS}",
    "content.xml": f"an OpenDocument file (.ods); {_SAVE_AS}",
    "index/document.iwa": "an Apple Numbers file; export it to Excel from Numbers",
    "index.zip": "an Apple Numbers file; export it to Excel from Numbers",
    "word/document.xml": "a Word document; use the workbook that its tables came from",
    "ppt/presentation.xml": "a PowerPoint file; use the workbook that its tables came from",
}


def damaged(name: str, how: object) -> SheetfitError:
    return SheetfitError(f"{name} is damaged: {how}; get a new copy, or let Excel repair it")


def encrypted(name: str) -> SheetfitError:
    return SheetfitError(f"{name} is encrypted with a password; save a copy without one")


def not_a_zip(name: str, data: bytes) -> SheetfitError:
    if not data:
        return SheetfitError(f"{name} is empty (0 bytes); save or download it again")
    if data.startswith(b"PK"):
        return SheetfitError(f"{name} is truncated: its end is missing; save or download it again")
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        if "EncryptedPackage".encode("utf-16-le") in data:
            return encrypted(name)
        return SheetfitError(f"{name} is in the old Excel format (.xls); {_SAVE_AS}")
    if name.startswith("~$"):
        return SheetfitError(f"{name} is Excel's lock file for an open workbook; use {name[2:]}")
    return SheetfitError(f"{name} is not a workbook but {_kind_of(data[:2048])}")


def not_a_workbook(name: str, parts: Collection[str]) -> SheetfitError:
    if any(part.startswith("xl/worksheets/") and part.endswith(".xml") for part in parts):
        return damaged(name, "its list of sheets is missing")
    kinds = (kind for part, kind in _TELLING_PARTS.items() if part in parts)
    kind = next(kinds, "a zip archive of other files; unpack it first")
    return SheetfitError(f"{name} is not an .xlsx workbook but {kind}")


def _kind_of(start: bytes) -> str:
    for signature, kind in _SIGNATURES.items():
        if start.startswith(signature):
            return kind
    if b"urn:schemas-microsoft-com:office:spreadsheet" in start:
        return f"an XML Spreadsheet 2003 file; {_SAVE_AS}"
    if any(tag in start.lower() for tag in (b"<html", b"<!doctype html", b"<table")):
        return f"a web page (HTML); download it again, or {_SAVE_AS}"
    if b"\0" not in start or start.startswith((b"\xff\xfe", b"\xfe\xff")):
        return f"text, such as CSV; rename it to .csv, or {_SAVE_AS}"
    return f"a file of an unknown kind; {_SAVE_AS}"
