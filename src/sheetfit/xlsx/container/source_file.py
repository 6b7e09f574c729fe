"""The file that a workbook was read from, and whether it is still as it was then."""

import os
from contextlib import suppress
from typing import IO

from isal import isal_zlib

from sheetfit import files


class SourceFile:
    """The file that was opened. A checksum shows changes, as time stamps may be coarse."""

    def __init__(self, source: files.Source, data: bytes) -> None:
        path = files.path_of(source)
        self.path = path and os.path.realpath(path)
        self._handle = source if hasattr(source, "read") else None
        self.remember(data)

    def remember(self, data: bytes) -> None:
        self._checksum = len(data), isal_zlib.crc32(data)

    def is_same(self, target: files.Target) -> bool:
        """True if the target is this file, by whatever name, link or handle."""
        if target is self._handle:
            return True
        path = files.path_of(target)
        with suppress(OSError):
            if self.path and path:
                return os.path.samefile(path, self.path)
        return False

    def content(self) -> bytes:
        """The file's bytes now: none if it is gone, or was just opened for writing."""
        if self.path and os.path.isfile(self.path):
            return files.read_bytes(self.path)
        handle: IO[bytes] | None = self._handle  # type: ignore[assignment]
        if handle is None or handle.closed or not handle.seekable():
            return b""
        handle.seek(0)
        return handle.read()

    def has_changed(self, content: bytes) -> bool:
        """True if the content is not what was last read or written here."""
        return (len(content), isal_zlib.crc32(content)) != self._checksum
