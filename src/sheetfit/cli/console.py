"""Arguments and output streams, as consoles and pipes of all kinds give them."""

import errno
import io
import os
import re
import sys
from typing import TYPE_CHECKING, TextIO

from sheetfit.errors import SheetfitError

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

_READER_GONE = (errno.EPIPE, errno.EINVAL)  # Windows gives the second
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")
_STANDARD_OUTPUT = 1


def decoded(text: str) -> str:
    """The text, with letters for any bytes that Python could not decode in an argument or path."""
    if not _UNDECODED_BYTE.search(text):
        return text
    raw = text.encode("utf-8", "surrogateescape")
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw.decode("cp1252", "replace")


def prepare_streams() -> None:
    """Make printing survive a closed stream, a closed pipe, and letters that the console lacks."""
    sys.stdout, sys.stderr = _tolerant(sys.stdout), _tolerant(sys.stderr)


def _tolerant(stream: TextIO | None) -> TextIO:
    if not isinstance(stream, io.TextIOWrapper):  # it is None if it was closed
        return stream or open(os.devnull, "w", errors="replace")
    if not stream.isatty():
        raw = _RedirectedOutput(stream.fileno(), "w", closefd=False)
        stream = io.TextIOWrapper(io.BufferedWriter(raw), stream.encoding, line_buffering=True)
    stream.reconfigure(errors="backslashreplace")
    return stream


class _RedirectedOutput(io.FileIO):
    """A pipe or file that drops output once its reader has gone, as `head` does."""

    _has_failed = False

    def write(self, data: "ReadableBuffer") -> int:
        try:
            if not self._has_failed:
                return super().write(data)
        except OSError as failure:
            self._has_failed = True
            if failure.errno not in _READER_GONE and self.fileno() == _STANDARD_OUTPUT:
                raise SheetfitError("command.cannot_print", cause=failure.strerror) from None
        return memoryview(data).nbytes
