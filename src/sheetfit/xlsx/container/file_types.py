"""Workbook file suffixes. Excel will not open a file whose suffix contradicts its content."""

import os

from sheetfit.errors import SheetfitError
from sheetfit.files import FilePath
from sheetfit.xlsx.container.package import CONTENT_TYPES, SPREADSHEET_TYPE, Package

_WITH_MACROS = {
    ".xlsm": "application/vnd.ms-excel.sheet.macroEnabled.main+xml",
    ".xltm": "application/vnd.ms-excel.template.macroEnabled.main+xml",
    ".xlam": "application/vnd.ms-excel.addin.macroEnabled.main+xml",
}
_WORKBOOKS = _WITH_MACROS | {
    ".xlsx": SPREADSHEET_TYPE.format("sheet.main"),
    ".xltx": SPREADSHEET_TYPE.format("template.main"),
}
_OTHER_FORMATS = ".csv .tsv .txt .xls .xlsb .ods .numbers .pdf .html .htm .json .xml .docx .md"


def is_workbook_name(path: FilePath) -> bool:
    return os.path.splitext(path)[1].lower() in _WORKBOOKS


def match_content_type(package: Package, path: FilePath) -> None:
    """Declare the package to be what the file's name says, or refuse if it cannot be."""
    stem, extension = os.path.splitext(os.path.basename(path))
    extension = extension.lower()
    has_macros = any(map(package.find, ("vbaProject", "xlMacrosheet", "xlIntlMacrosheet")))
    better = stem + (".xlsm" if has_macros else ".xlsx")
    fields = {"path": os.fspath(path), "extension": extension, "better": better}
    if extension in _OTHER_FORMATS.split():
        raise SheetfitError("xlsx.other_extension", **fields)
    if extension not in _WORKBOOKS:
        return
    if has_macros and extension not in _WITH_MACROS:
        raise SheetfitError("xlsx.extension_without_macros", **fields)
    part, content_type = package.workbook_part, _WORKBOOKS[extension]
    if f'"/{part}" ContentType="{content_type}"'.encode() not in package.read(CONTENT_TYPES):
        package.declare(part, content_type)
