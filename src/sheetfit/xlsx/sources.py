"""The file that a workbook was read from, and whether it is still as it was then."""

import os
from contextlib import suppress
from typing import IO

from isal import isal_zlib

from sheetfit import files
from sheetfit.errors import SheetfitError


class SourceFile:
    """It is known by its content, as a time stamp may be coarse, or change for no reason."""

    def __init__(self, source: files.Source, data: bytes) -> None:
        path = files.path_of(source)
        self.path = path and os.path.realpath(path)
        self._handle = source if hasattr(source, "read") else None
        self.now_holds(data)

    def now_holds(self, data: bytes) -> None:
        self._fingerprint = _fingerprint(data)

    def is_same(self, target: files.Target) -> bool:
        """By whatever name, link or handle."""
        if target is self._handle:
            return True
        with suppress(OSError):
            if self.path and (path := files.path_of(target)):
                return os.path.samefile(path, self.path)
        return False

    def content(self) -> bytes:
        """What it holds now: nothing if it is gone, or was just opened for writing."""
        if self.path and os.path.isfile(self.path):
            return files.read_bytes(self.path)
        handle: IO[bytes] | None = self._handle  # type: ignore[assignment]
        if handle is None or handle.closed or not handle.seekable():
            return b""
        handle.seek(0)
        return handle.read()

    def check_unchanged(self, content: bytes, name: str) -> None:
        if _fingerprint(content) != self._fingerprint:
            raise SheetfitError(
                f"{name} was saved by someone else after it was opened here, and their changes "
                "would be lost; open it again, or save under another name"
            )


def _fingerprint(data: bytes) -> tuple[int, int]:
    return len(data), isal_zlib.crc32(data)
