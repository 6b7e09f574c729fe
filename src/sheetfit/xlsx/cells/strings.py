"""The text of shared and inline strings, without its formatting and phonetic guides."""

import re

from sheetfit.xlsx.cells.normalising import plain_strings, without_prefix
from sheetfit.xlsx.cells.scanning import NotPlain, is_plain
from sheetfit.xlsx.container.markup import decode_controls, unescape

_END = "<\0"  # marks where an item ends; XML cannot hold a zero
_PREFIXED_END = re.compile(rb":si\s*>")
_EMPTY_ITEM = re.compile(r"<si\s*/>")
# Each piece starts at a "<", which lets the search skip ahead.
_PIECE = re.compile(r"<(?:t(?:\s[^<>]*)?(?<!/)>|(?=\0))(\0|[^<]*)")


def shared_strings(xml: bytes) -> list[str]:
    xml = without_prefix(xml)
    if not is_plain(xml) or _PREFIXED_END.search(xml[-4000:]):
        xml = plain_strings(xml)
    return _texts(_EMPTY_ITEM.sub(_END, xml.decode()).replace("</si", _END))


def inline_strings(elements: list[bytes]) -> list[str]:
    """The text of each <is> element."""
    if not is_plain(b"".join(elements)):
        raise NotPlain
    return _texts(_END.encode().join([*elements, b""]).decode())


def plain_text(xml: bytes) -> str:
    text = xml.decode()
    return decode_controls(unescape(text)) if "&" in text or "_" in text or "\r" in text else text


def _texts(xml: str) -> list[str]:
    if "<rPh" in xml:
        xml = re.sub(r"<rPh\b[^<>]*(?<!/)>(?:[^<]++|<(?!/?rPh\b|\0))*+", "", xml)
    text = unescape("".join(_PIECE.findall(xml)))
    texts = text.split("\0")[:-1]
    return list(map(decode_controls, texts)) if "_x" in text else texts
