"""XML: parsing it safely, its namespaces, and how text is escaped in it."""

import re
from collections.abc import Iterator
from io import BytesIO
from typing import TypeAlias

from lxml import etree

from sheetfit.xlsx.container.archive import Damaged

Element: TypeAlias = etree._Element

DECLARATION = b'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
SPREADSHEET = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
MAIN, RELATIONSHIP_ID = f"{{{SPREADSHEET}}}", f"{{{RELATIONSHIPS}}}id"
TRUTHS = ("1", "true")

_SAFE = {"resolve_entities": False, "no_network": True, "remove_comments": True, "remove_pis": True}
_PARSER = etree.XMLParser(**_SAFE)  # type: ignore[arg-type]
_ILL_FORMED = (SyntaxError, ValueError, LookupError)
_ENTITIES = {"&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'", "&amp;": "&"}
_FAMILIES = rb"(spreadsheetml|drawingml|officeDocument)"
_SHARED_NAMES = rb"(?=main|chart|spreadsheetDrawing|relationships)"

etree.register_namespace("r", RELATIONSHIPS)  # some readers know it by no other prefix


def parse(data: bytes) -> Element:
    """The root element of some XML. Raises Damaged if it is ill formed or could have entities."""
    _refuse_entities(data)
    try:
        return etree.fromstring(data, _PARSER)
    except _ILL_FORMED:
        raise Damaged("xlsx.bad_xml") from None


def elements(data: bytes, tags: list[str]) -> Iterator[Element]:
    """The elements with these tags, each as soon as it is parsed."""
    _refuse_entities(data)
    try:
        yield from (element for _, element in etree.iterparse(BytesIO(data), tag=tags, **_SAFE))
    except _ILL_FORMED:
        raise Damaged("xlsx.bad_xml") from None


def serialized(root: Element) -> bytes:
    return DECLARATION + etree.tostring(root, encoding="UTF-8", xml_declaration=False)


def add(parent: Element, tag: str, **attributes: object) -> Element:
    """Append a child in its parent's namespace."""
    namespace = parent.tag[: parent.tag.find("}") + 1]
    texts = {name: str(value) for name, value in attributes.items()}
    return etree.SubElement(parent, namespace + tag, texts)


def add_counted(parent: Element, tag: str, **attributes: object) -> Element:
    """Append a child to a list that has a `count` attribute."""
    parent.set("count", str(len(parent) + 1))
    return add(parent, tag, **attributes)


def attribute(parent: Element, path: str, name: str = "val") -> str | None:
    """An attribute of the first element at the path, or None if either is missing."""
    found = parent.find(path)
    return None if found is None else found.get(name)


def local_name(tag: str) -> str:
    return tag.rpartition("}")[2]


def from_strict(data: bytes) -> bytes:
    """Strict Open XML with the transitional namespaces, which are all that other code knows."""
    strict = rb"""(?<==["'])http://purl\.oclc\.org/ooxml/%b/%b""" % (_FAMILIES, _SHARED_NAMES)
    return re.sub(strict, rb"http://schemas.openxmlformats.org/\1/2006/", data)


def to_strict(data: bytes) -> bytes:
    usual = rb"""(?<==["'])http://schemas\.openxmlformats\.org/%b/2006/%b"""
    return re.sub(usual % (_FAMILIES, _SHARED_NAMES), rb"http://purl.oclc.org/ooxml/\1/", data)


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def unescape(text: str) -> str:
    """Character data with its entities and line ends resolved, as an XML parser gives it."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return re.sub(r"&[#\w]*;?", _character, text) if "&" in text else text


def encode_controls(text: str) -> str:
    """Text with _xHHHH_ escapes for the characters that XML cannot hold, and for a literal _x."""
    if text.isprintable() and "_x" not in text:
        return text
    control = r"\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff"
    unsafe = rf"_(?=x[0-9A-Fa-f]{{4}}[_{control}])|[{control}]"
    return re.sub(unsafe, lambda found: f"_x{ord(found[0]):04X}_", text)


def decode_controls(text: str) -> str:
    if "_x" not in text:
        return text
    text = re.sub(r"_x([0-9A-Fa-f]{4})_", lambda found: chr(int(found[1], 16)), text)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _character(reference: re.Match[str]) -> str:
    text = reference[0]
    if text in _ENTITIES:
        return _ENTITIES[text]
    if code := re.fullmatch(r"&#(?:x0*([0-9A-Fa-f]{1,6})|0*([0-9]{1,7}));", text):
        number = int(code[1], 16) if code[1] else int(code[2])
        if 0 < number < 0xD800 or 0xE000 <= number <= 0x10FFFF:
            return chr(number)
    raise Damaged("xlsx.stray_ampersand")


def _refuse_entities(data: bytes) -> None:
    # Only a DOCTYPE can declare entities. Without its zero bytes, UTF-16 reads as ASCII.
    if b"!" in data and b"<!DOCTYPE" in data.replace(b"\0", b""):
        raise Damaged("xlsx.doctype")
