"""Whether an .xls or .xlsb file has formulas, which calamine gives only the results of."""

import io
import struct
import zipfile

_XLS_FORMULA = {0x0006, 0x0206, 0x0406}  # [MS-XLS] Formula, and its numbers in BIFF3 and BIFF4
_XLSB_FORMULA = {8, 9, 10, 11}  # [MS-XLSB] BrtFmlaString, BrtFmlaNum, BrtFmlaBool, BrtFmlaError


def has_formulas(data: bytes, kind: str) -> bool:
    """True if the file has a formula record, or cannot be searched for one."""
    try:
        return _in_xls(data) if kind == "xls" else _in_xlsb(data)
    except (OSError, IndexError, ValueError, zipfile.BadZipFile):
        return True


def _in_xls(data: bytes) -> bool:
    from olefile import OleFileIO

    with OleFileIO(io.BytesIO(data)) as file:
        stream = file.openstream("Workbook" if file.exists("Workbook") else "Book").read()
    offset = 0
    while offset + 4 <= len(stream):
        record, size = struct.unpack_from("<HH", stream, offset)
        if record in _XLS_FORMULA:
            return True
        offset += 4 + size
    return False


def _in_xlsb(data: bytes) -> bool:
    with zipfile.ZipFile(io.BytesIO(data)) as package:
        for part in package.namelist():
            if "sheets/" not in part or not part.endswith(".bin"):
                continue
            stream, offset = package.read(part), 0
            while offset < len(stream):
                record, offset = _varint(stream, offset)
                if record in _XLSB_FORMULA:
                    return True
                size, offset = _varint(stream, offset)
                offset += size
    return False


def _varint(stream: bytes, offset: int) -> tuple[int, int]:
    """A number in up to four bytes of seven bits, and the place after it."""
    number = 0
    for step in range(4):
        number |= (stream[offset + step] & 0x7F) << 7 * step
        if stream[offset + step] < 0x80:
            break
    return number, offset + step + 1
