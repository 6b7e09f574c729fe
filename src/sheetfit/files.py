"""Files: reading one, telling its format, and replacing one so that it is never half written."""

import errno
import io
import os
import stat
from contextlib import suppress
from typing import IO, Literal, TypeAlias

from sheetfit import limits
from sheetfit.errors import SheetfitError
from sheetfit.i18n.messages import Message

FilePath: TypeAlias = str | os.PathLike[str]
Target: TypeAlias = FilePath | IO[bytes]
Source: TypeAlias = Target | bytes

FileFormat: TypeAlias = Literal[
    "empty", "zip", "ods", "xlsb", "xls", "encrypted", "pdf", "picture", "rar", "7z", "gzip",
    "git_lfs", "rtf", "xml_2003", "xml", "html", "other",
]  # fmt: skip

_SIGNATURES: dict[bytes, FileFormat] = {
    b"PK\3\4": "zip",
    b"PK\5\6": "zip",
    b"\xd0\xcf\x11\xe0": "xls",
    b"%PDF": "pdf",
    b"\x89PNG": "picture",
    b"\xff\xd8\xff": "picture",
    b"Rar!": "rar",
    b"7z\xbc\xaf": "7z",
    b"\x1f\x8b": "gzip",
    b"version https://git-lfs": "git_lfs",
    b"{\\rtf": "rtf",
}
_HEAD = 2048  # bytes; the root element of XML or HTML starts within them
_ZIP_LISTING = 200_000  # bytes; a zip ends with the names of its members
_READ_FAILURES = {errno.ENOENT: "no_file", errno.EISDIR: "is_folder", errno.EACCES: "no_access"}
_WRITE_FAILURES = {
    errno.ENOENT: "no_folder",
    errno.EISDIR: "is_folder",
    errno.EACCES: "locked",
    errno.EROFS: "read_only_disk",
    errno.ENOSPC: "full_disk",
}


def file_format(data: bytes) -> FileFormat:
    """A file's format, told by its content. An .xlsx file is a "zip", and CSV is "other"."""
    if not data:
        return "empty"
    found = next((name for start, name in _SIGNATURES.items() if data.startswith(start)), None)
    if found == "zip":
        listing = data[-_ZIP_LISTING:]
        if b"META-INF/manifest.xml" in listing or data[30:38] == b"mimetype":
            return "ods"
        return "xlsb" if b"xl/workbook.bin" in listing else "zip"
    if found == "xls" and "EncryptedPackage".encode("utf-16-le") in data:
        return "encrypted"
    if found:
        return found
    # Without its zero bytes and byte order mark, UTF-16 reads as ASCII.
    head = data[:_HEAD].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").lower()
    if head.startswith(b"<") and b"urn:schemas-microsoft-com:office:spreadsheet" in head:
        return "xml_2003"
    if head.startswith(b"<") and any(tag in head for tag in (b"<html", b"<!doctype", b"<table")):
        return "html"
    return "xml" if head.startswith(b"<?xml") else "other"


def path_of(source: Source) -> str | None:
    path = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    return os.fspath(path) if isinstance(path, str | os.PathLike) else None


def name_of(source: Source) -> str:
    """What to call the source in a message."""
    path = path_of(source)
    return Message("files.the_workbook") if path is None else os.path.basename(path)


def read_bytes(source: Source) -> bytes:
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    if not isinstance(source, str | os.PathLike):
        if not hasattr(source, "read"):
            raise SheetfitError("files.not_a_source", type=type(source).__name__)
        data = source.read()
        if not data and source.seekable():  # it has just been written
            source.seek(0)
            data = source.read()
        if not isinstance(data, bytes):
            raise SheetfitError("files.open_as_text", name=name_of(source))
        return data
    try:
        with open(source, "rb") as file:
            if os.fstat(file.fileno()).st_size > limits.UNPACKED_BYTES:
                raise too_large(name_of(source))
            return file.read()
    except OSError as failure:
        cause = _cause(failure, _READ_FAILURES)
        raise SheetfitError("files.cannot_read", path=os.fspath(source), cause=cause) from None


def too_large(name: str) -> SheetfitError:
    return SheetfitError("files.too_large", name=name, megabytes=limits.UNPACKED_BYTES // 10**6)


def write_atomically(path: FilePath, data: bytes) -> None:
    """Write a file so that it holds all of the data, or stays as it was."""
    try:
        old = os.stat(path) if os.path.exists(path) else None
        if old and not stat.S_ISREG(old.st_mode):  # a pipe or a device cannot be replaced
            with open(path, "wb") as file:
                file.write(data)
        elif old and not os.access(path, os.W_OK):
            raise PermissionError(errno.EACCES, "")
        else:
            _replace(os.path.realpath(path) if old else os.fspath(path), data, old)
    except OSError as failure:
        cause = _cause(failure, _WRITE_FAILURES)
        raise SheetfitError("files.cannot_save", path=os.fspath(path), cause=cause) from None


def write_to_handle(file: IO[bytes], data: bytes, old: bytes | None) -> None:
    """Write to an open file. The data replace its `old` content, which a failure puts back."""
    if isinstance(file, io.TextIOBase) or not getattr(file, "writable", lambda: True)():
        raise SheetfitError("files.not_writable", name=name_of(file))
    if old is None or not file.seekable():
        file.write(data)
        return
    try:
        _rewrite(file, data)
    except BaseException:
        with suppress(OSError):
            _rewrite(file, old)
        raise


def _rewrite(file: IO[bytes], data: bytes) -> None:
    file.seek(0)
    file.truncate()
    file.write(data)
    file.flush()


def _replace(target: str, data: bytes, old: os.stat_result | None) -> None:
    draft = os.path.join(os.path.dirname(target), f".sheetfit-{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            if old:
                os.chmod(draft, stat.S_IMODE(old.st_mode))
            file.write(data)
            if old:  # a power cut must not cost both the old file and the new
                file.flush()
                os.fsync(file.fileno())
        os.replace(draft, target)
    except BaseException:
        with suppress(OSError):
            os.remove(draft)
        raise


def _cause(failure: OSError, codes: dict[int, str]) -> Message:
    return Message(f"files.{codes.get(failure.errno or 0, 'os_error')}", error=failure.strerror)
