"""Whether an .xls or .xlsb file has formulas, which calamine gives only the results of."""

import io
import struct
import zipfile

_XLS_FORMULA = {0x0006, 0x0206, 0x0406}  # [MS-XLS] Formula, and its numbers in BIFF3 and BIFF4
_XLSB_FORMULA = {8, 9, 10, 11}  # [MS-XLSB] BrtFmlaString, BrtFmlaNum, BrtFmlaBool, BrtFmlaError


def has_formulas(data: bytes, kind: str) -> bool:
    """A file that cannot be looked through may have some."""
    try:
        return _in_xls(data) if kind == "xls" else _in_xlsb(data)
    except (OSError, IndexError, ValueError, zipfile.BadZipFile):
        return True


def _in_xls(data: bytes) -> bool:
    from olefile import OleFileIO

    with OleFileIO(io.BytesIO(data)) as file:
        stream = file.openstream("Workbook" if file.exists("Workbook") else "Book").read()
    at = 0
    while at + 4 <= len(stream):
        record, size = struct.unpack_from("<HH", stream, at)
        if record in _XLS_FORMULA:
            return True
        at += 4 + size
    return False


def _in_xlsb(data: bytes) -> bool:
    with zipfile.ZipFile(io.BytesIO(data)) as package:
        for part in package.namelist():
            if "sheets/" not in part or not part.endswith(".bin"):
                continue
            stream, at = package.read(part), 0
            while at < len(stream):
                record, at = _varint(stream, at)
                if record in _XLSB_FORMULA:
                    return True
                size, at = _varint(stream, at)
                at += size
    return False


def _varint(stream: bytes, at: int) -> tuple[int, int]:
    """A number in up to four bytes of seven bits, and the place after it."""
    number = 0
    for step in range(4):
        number |= (stream[at + step] & 0x7F) << 7 * step
        if stream[at + step] < 0x80:
            break
    return number, at + step + 1
