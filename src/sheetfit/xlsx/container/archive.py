"""The zip container. Unlike `zipfile`, this passes members on without recompressing them."""

import struct
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from isal import isal_zlib
from isal.igzip_lib import IsalError

from sheetfit.errors import SheetfitError

_STORED, _DEFLATED = 0, 8
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_NEW_YEAR_1980 = 0x21 << 16
_SEE_ZIP64 = 0xFFFF_FFFF
_BLOCK = 1 << 20
_WORTH_A_THREAD = 6 * _BLOCK  # for less, starting the thread costs more than it saves

# Version needed, flags, method, time, checksum, packed size, size, and lengths of name and extras.
_DESCRIPTION = struct.Struct("<3H4I2H")
_ENTRY_END = struct.Struct("<3H2I")  # comment length, disk, two sets of attributes, offset
_ENTRY = struct.Struct("<4s4x2H4I3H8xI")  # the two above in a whole entry, as far as they are read
_HEADER = struct.Struct("<4s22x2H")  # before a member's data, with the lengths of name and extras
_END = struct.Struct("<4s4H2IH")


class Damaged(SheetfitError):
    """A way in which a file breaks its format. `Package.damaged` words it for the user."""


class Member(NamedTuple):
    """One file in the archive, as it is compressed there."""

    packed: bytes | memoryview
    size: int
    checksum: int
    method: int = _DEFLATED
    time: int = _NEW_YEAR_1980

    @classmethod
    def of(cls, blocks: Iterable[bytes], likely_size: int = 0) -> "Member":
        deflater, size, checksum = isal_zlib.compressobj(1, wbits=-15), 0, 0

        def pack(block: bytes) -> bytes:
            nonlocal size, checksum
            size, checksum = size + len(block), isal_zlib.crc32(block, checksum)
            return deflater.compress(block)

        is_large = likely_size > _WORTH_A_THREAD
        packed = list(_map_in_thread(pack, blocks) if is_large else map(pack, blocks))
        return cls(b"".join([*packed, deflater.flush()]), size, checksum)

    def blocks(self) -> Iterator[bytes]:
        """The unpacked content, a little at a time, and never more than its declared size."""
        size = checksum = 0
        for block in self._unpacked():
            size, checksum = size + len(block), isal_zlib.crc32(block, checksum)
            if size > self.size:
                break
            yield block
        if (size, checksum) != (self.size, self.checksum):
            raise Damaged("xlsx.checksum")

    def _unpacked(self) -> Iterator[bytes]:
        if self.method == _STORED:
            yield from (
                bytes(self.packed[position : position + _BLOCK])
                for position in range(0, self.size, _BLOCK)
            )
            return
        if self.method != _DEFLATED:
            raise Damaged("xlsx.compression")
        inflater, step = isal_zlib.decompressobj(-15), _BLOCK // 8
        try:
            for position in range(0, len(self.packed), step):
                block = inflater.decompress(self.packed[position : position + step], _BLOCK)
                while block:
                    yield block
                    if inflater.eof:
                        return
                    block = inflater.decompress(inflater.unconsumed_tail, _BLOCK)
        except IsalError:  # type: ignore[misc]
            raise Damaged("xlsx.not_unpacked") from None


def unzip(data: bytes, file_name: str) -> dict[str, Member]:
    """The members of an archive by name, still compressed."""
    try:
        return dict(_members(data, file_name))
    except (struct.error, ValueError, OverflowError, StopIteration):
        raise Damaged("xlsx.zip_directory") from None


def zipped(members: dict[str, Member]) -> bytes:
    body: list[bytes | memoryview] = []
    directory, offset = [], 0
    for name, (packed, size, checksum, method, time) in members.items():
        encoded, flags = name.encode(), 0 if name.isascii() else _UTF8_NAME
        sizes = (len(packed), size, len(encoded), 0)
        description = _DESCRIPTION.pack(20, flags, method, time, checksum, *sizes)
        directory += [b"PK\1\2\x14\0", description, _ENTRY_END.pack(0, 0, 0, 0, offset), encoded]
        header = b"PK\3\4" + description + encoded
        body += [header, packed]
        offset += len(header) + len(packed)
    listing, count = b"".join(directory), len(members)
    end = _END.pack(b"PK\5\6", 0, 0, count, count, len(listing), offset, 0)
    return b"".join([*body, listing, end])


def _map_in_thread(work: Callable[[bytes], bytes], blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Like `map`, but another thread works on each block while this one makes the next."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as worker:
        previous = worker.submit(bytes)
        for block in blocks:
            yield previous.result()
            previous = worker.submit(work, block)
        yield previous.result()


def _members(data: bytes, file_name: str) -> Iterator[tuple[str, Member]]:
    end = data.rindex(b"PK\5\6")
    *_, count, _, position, _ = _END.unpack_from(data, end)
    if data[end - 20 : end - 16] == b"PK\6\7":
        (zip64_end,) = struct.unpack_from("<Q", data, end - 12)
        count, _, position = struct.unpack_from("<3Q", data, zip64_end + 32)
    if count >= 0xFFFF:
        raise Damaged("xlsx.too_many_parts")
    view = memoryview(data)
    for _ in range(count):
        mark, flags, method, time, checksum, packed, size, name, extras, comment, offset = (
            _ENTRY.unpack_from(data, position)
        )
        if flags & _ENCRYPTED:
            raise SheetfitError("xlsx.is_encrypted", name=file_name)
        name_start = position + _ENTRY.size
        name_end = name_start + name
        position = name_end + extras + comment
        if _SEE_ZIP64 in (size, packed, offset):
            size, packed, offset = _zip64_fields([size, packed, offset], data, name_end)
        header_mark, name, extras = _HEADER.unpack_from(data, offset)
        if mark != b"PK\1\2" or header_mark != b"PK\3\4":
            raise ValueError
        start = offset + _HEADER.size + name + extras
        member = Member(view[start : start + packed], size, checksum, method, time)
        yield data[name_start:name_end].decode(errors="replace").replace("\\", "/"), member


def _zip64_fields(fields: list[int], data: bytes, extras: int) -> list[int]:
    """The fields, with those that are too large for their place taken from the Zip64 extra."""
    while (extra := struct.unpack_from("<2H", data, extras))[0] != 1:
        extras += 4 + extra[1]
    wide = iter(struct.unpack_from(f"<{fields.count(_SEE_ZIP64)}Q", data, extras + 4))
    return [next(wide) if field == _SEE_ZIP64 else field for field in fields]
