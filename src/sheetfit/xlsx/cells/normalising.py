"""Rewriting a sheet or a table of strings from any legal form of XML to the plain one."""

import math
import re
from array import array
from functools import lru_cache
from typing import Any

import numpy as np

from sheetfit import limits
from sheetfit.formula.address import cell_name, column_number
from sheetfit.xlsx.cells.keys import keys_of
from sheetfit.xlsx.cells.scanning import is_plain
from sheetfit.xlsx.cells.spans import ByteSpans
from sheetfit.xlsx.container import markup
from sheetfit.xlsx.container.archive import Damaged
from sheetfit.xlsx.container.markup import Element, escape, local_name

_ROW_START, _ROW_END = 0, limits.COLUMNS + 1  # the columns that a row's tags are sorted into
_Pairs = tuple[tuple[Any, Any], ...]  # attributes or namespaces, as lxml gives them
_PREFIXED_ROOT = re.compile(
    rb'[^<]*+(?:<\?[^<]*+)?<(\w+):(?:worksheet|sst|externalLink)\b[^<>]*?\sxmlns:\1(="[^"]*")'
)
_XML = (("xml", "http://www.w3.org/XML/1998/namespace"),)


def without_prefix(xml: bytes) -> bytes:
    """The XML with <c> for <x:c>, as the Open XML SDK writes a sheet that is otherwise plain."""
    root = _PREFIXED_ROOT.match(xml)
    if root is None or not is_plain(xml) or b" xmlns=" in xml:
        return xml
    xml = b"%b xmlns%b%b" % (xml[: root.end()], root[2], xml[root.end() :])
    return xml.replace(b"<%b:" % root[1], b"<").replace(b"</%b:" % root[1], b"</")


def plain_sheet(xml: bytes) -> bytes:
    rows = _Rows()
    for element in markup.elements(xml, ["{*}row", "{*}worksheet"]):
        parent = element.getparent()
        if parent is None and (sheet_data := element.find("{*}sheetData")) is not None:
            sheet_data.clear()
            return rows.in_order().join(around_rows(element))
        if parent is not None and local_name(parent.tag) == "sheetData":
            rows.add(element, (*parent.nsmap.items(), *_XML))
            element.clear()
    raise Damaged("xlsx.no_sheet_data")


def plain_strings(xml: bytes) -> bytes:
    texts = []
    for item in markup.elements(xml, ["{*}si"]):
        texts.append(_element(item))
        item.clear()
    return "".join(texts).encode()


def around_rows(root: Element) -> tuple[bytes, bytes]:
    """What comes before and after the rows, for a sheet whose `sheetData` is empty."""
    empty = rb"<(?:[^<>\s]+:)?sheetData\b[^<>]*/>"
    head, tail = re.split(empty, markup.serialized(root), maxsplit=1)
    namespace = root.tag[1:].partition("}")[0]
    declared = f' xmlns="{namespace}"' if root.prefix else ""
    return head + f"<sheetData{declared}>".encode(), b"</sheetData>" + tail


class _Rows:
    """Collects plain row tags and cells in any order. Of several for one place, the last counts."""

    def __init__(self) -> None:
        self._text, self._places, self._number = bytearray(), array("i"), 0

    def add(self, row: Element, prefixes: _Pairs) -> None:
        self._number = number = _row_number(row.get("r"), self._number)
        column = 0
        for cell in row.iterchildren("{*}c"):
            cell_row, column = _cell_position(cell.get("r"), number, column)
            self._put(cell_row, column, _cell(cell, cell_name(cell_row, column)))
            if cell_row != number:
                self._put_row(cell_row, "")
        self._put_row(number, _attributes(_other_attributes(row), prefixes))

    def in_order(self) -> bytes:
        rows, columns, lengths = np.array(self._places, np.int64).reshape(-1, 3).T
        _, last = np.unique(keys_of(rows, columns)[::-1], return_index=True)
        pieces = ByteSpans(bytes(self._text), lengths.cumsum() - lengths, lengths)
        return pieces.pick(len(rows) - 1 - last).joined()

    def _put_row(self, number: int, attributes: str) -> None:
        self._put(number, _ROW_START, f'<row r="{number}"{attributes}>')
        self._put(number, _ROW_END, "</row>")

    def _put(self, row: int, column: int, text: str) -> None:
        encoded = text.encode()
        self._text += encoded
        self._places.extend((row, column, len(encoded)))


def _row_number(text: str | None, previous: int) -> int:
    text = text or str(previous + 1)
    number = re.fullmatch(r"\s*\+?0*([0-9]{1,7})(\.0*)?\s*", text)
    if not number or not 1 <= int(number[1]) <= limits.ROWS:
        raise Damaged("xlsx.bad_row", text=text[:20])
    return int(number[1])


def _cell_position(text: str | None, row: int, previous: int) -> tuple[int, int]:
    column = previous + 1
    if text:
        address = re.fullmatch(r"\s*\$?([A-Za-z]{1,3})\$?([0-9]{1,7})\s*", text)
        row, column = (int(address[2]), column_number(address[1])) if address else (0, 0)
    if not (1 <= row <= limits.ROWS and column <= limits.COLUMNS):
        raise Damaged("xlsx.bad_address", text=(text or "XFE")[:20])
    return row, column


def _cell(cell: Element, name: str) -> str:
    formula = value = inline = ""
    for child in cell:
        tag = local_name(child.tag)
        if tag == "f":
            formula = _element(child)
        elif tag == "is":
            inline = _element(child)
        elif tag == "v":
            is_number = cell.get("t", "n") in ("n", "s")
            value = _number(cell, child.text or "", name) if is_number else _element(child)
    return f'<c r="{name}"{_attributes(_other_attributes(cell))}>{formula}{value}{inline}</c>'


def _number(cell: Element, text: str, name: str) -> str:
    if not text.strip():
        return ""
    try:
        number = float(text)
    except ValueError:
        raise Damaged("xlsx.bad_number", cell=name, text=text[:20]) from None
    if math.isfinite(number):
        return f"<v>{repr(number).removesuffix('.0')}</v>"
    cell.set("t", "e")
    return "<v>#NUM!</v>"


def _element(element: Element) -> str:
    name = local_name(element.tag)
    if len(element):
        content = "".join(map(_element, element))
    else:
        content = escape(element.text or "").replace("\r", "&#13;")
    return f"<{name}{_attributes(tuple(element.items()))}>{content}</{name}>"


def _other_attributes(row_or_cell: Element) -> _Pairs:
    """The attributes other than the address."""
    return tuple([pair for pair in row_or_cell.items() if pair[0] != "r"])


@lru_cache(maxsize=1024)
def _attributes(items: _Pairs, prefixes: _Pairs = _XML) -> str:
    """Attributes as XML text, but not those whose namespace has none of the prefixes."""
    text, known = "", {"": ""} | {uri: f"{prefix}:" for prefix, uri in prefixes if prefix}
    for name, value in items:
        namespace, _, local = name.removeprefix("{").rpartition("}")
        if namespace in known:
            quoted = escape(value.strip()).replace('"', "&quot;")
            text += f' {known[namespace]}{local}="{quoted}"'
    return text
