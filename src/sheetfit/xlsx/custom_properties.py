"""sheetfit's settings in a workbook: a JSON document, kept in its custom properties.

It is held in custom document properties, since Excel, LibreOffice and openpyxl all keep those when
they save. Excel cuts a property at 255 characters, so it takes several.
"""

import json
import re
from typing import Any

from lxml import etree

from sheetfit.errors import SheetfitError
from sheetfit.xlsx.container.markup import Element, add
from sheetfit.xlsx.container.package import Package
from sheetfit.xlsx.loaded_file import LoadedFile

_LONGEST = 250  # characters in one property
_CONTENT_TYPE = "application/vnd.openxmlformats-officedocument.custom-properties+xml"
_USER_DEFINED = "{D5CDD505-2E9C-101B-9397-08002B2CF9AE}"
# The relationship's kind, and the namespaces of properties and their values.
_TRANSITIONAL = (
    "custom-properties",
    "http://schemas.openxmlformats.org/officeDocument/2006/custom-properties",
    "http://schemas.openxmlformats.org/officeDocument/2006/docPropsVTypes",
)
_STRICT = (
    "customProperties",
    "http://purl.oclc.org/ooxml/officeDocument/customProperties",
    "http://purl.oclc.org/ooxml/officeDocument/docPropsVTypes",
)


def load_settings(document: LoadedFile) -> dict[str, Any]:
    """The JSON object that the workbook holds, which is empty if it has none."""
    part = _part(document.package)
    pieces = _own_properties(document.package.xml(part)) if part else []
    try:
        settings = json.loads("".join(piece.findtext("*", "") for piece in pieces) or "{}")
    except (ValueError, RecursionError):
        settings = None
    if not isinstance(settings, dict):
        raise SheetfitError("xlsx.changed_properties", name=document.name)
    return settings


def save_settings(document: LoadedFile, settings: dict[str, Any]) -> None:
    """Replace the JSON object that the workbook holds."""
    package = document.package
    kind, namespace, types = _STRICT if package.is_strict else _TRANSITIONAL
    if (part := _part(package)) is None:
        if not settings:
            return
        part = "docProps/custom.xml"
        empty = f'<Properties xmlns="{namespace}" xmlns:vt="{types}"/>'
        package.add("", kind, part, empty.encode(), _CONTENT_TYPE)
    root = package.edit(part)
    for piece in _own_properties(root):
        root.remove(piece)
    last_id = max((int(other.get("pid", 1)) for other in root), default=1)
    text = _json_text(settings) if settings else ""
    for number, start in enumerate(range(0, len(text), _LONGEST), 1):
        name = f"sheetfit.{number}"
        piece = add(root, "property", fmtid=_USER_DEFINED, pid=last_id + number, name=name)
        value = etree.SubElement(piece, f"{{{types}}}lpwstr", nsmap={"vt": types})
        value.text = text[start : start + _LONGEST]


def _json_text(settings: dict[str, Any]) -> str:
    """JSON without spaces, which may be trimmed, or "_x", which may be taken for an escape."""
    text = json.dumps(settings, separators=(",", ":"))
    return text.replace(" ", r"\u0020").replace("_x", r"\u005fx")


def _part(package: Package) -> str | None:
    return package.find(_TRANSITIONAL[0], owner="") or package.find(_STRICT[0], owner="")


def _own_properties(root: Element) -> list[Element]:
    """The properties sheetfit.1, sheetfit.2 and so on, in order."""
    named = ((re.fullmatch(r"sheetfit\.(\d{1,9})", p.get("name", "")), p) for p in root)
    ours = {int(name[1]): piece for name, piece in named if name}
    return [ours[number] for number in sorted(ours)]
