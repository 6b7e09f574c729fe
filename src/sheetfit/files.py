"""Reading a file, and replacing one so that no failure leaves it half written."""

import errno
import io
import os
import stat
from contextlib import suppress
from typing import IO, TypeAlias

from sheetfit import limits
from sheetfit.errors import SheetfitError

FilePath: TypeAlias = str | os.PathLike[str]
Target: TypeAlias = FilePath | IO[bytes]
Source: TypeAlias = Target | bytes

_READ_FAILURES = {
    errno.ENOENT: "there is no such file; check the name and the folder",
    errno.EISDIR: "it is a folder; name a file in it",
    errno.EACCES: "permission is denied; close it in other programs, or get access to it",
}
_WRITE_FAILURES = {
    errno.ENOENT: "its folder does not exist; make the folder first",
    errno.EISDIR: "it is a folder; name a file in it",
    errno.EACCES: "it is open in another program, or it or its folder is read-only; "
    "close it, or save elsewhere",
    errno.EROFS: "the disk is read-only; save elsewhere",
    errno.ENOSPC: "the disk is full; free some space, or save elsewhere",
}


def path_of(source: Source) -> str | None:
    path = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    return os.fspath(path) if isinstance(path, str | os.PathLike) else None


def name_of(source: Source) -> str:
    """What to call the source in a message."""
    path = path_of(source)
    return "the workbook" if path is None else os.path.basename(path)


def read_bytes(source: Source) -> bytes:
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    if not isinstance(source, str | os.PathLike):
        if not hasattr(source, "read"):
            cure = "give a path, bytes, a binary file or an openpyxl Workbook"
            raise SheetfitError(f"a {type(source).__name__} cannot be opened; {cure}")
        if not (data := source.read()) and source.seekable():  # it has just been written
            source.seek(0)
            data = source.read()
        if not isinstance(data, bytes):
            raise SheetfitError(f'{name_of(source)} is open as text; open it with mode "rb"')
        return data
    try:
        with open(source, "rb") as file:
            if os.fstat(file.fileno()).st_size > limits.UNPACKED_BYTES:
                raise too_large(name_of(source))
            return file.read()
    except OSError as failure:
        raise SheetfitError(f"cannot read {source}: {_cause(failure, _READ_FAILURES)}") from None


def too_large(name: str) -> SheetfitError:
    most = limits.UNPACKED_BYTES // 10**6
    return SheetfitError(f"{name} holds more than {most:,} MB, which is the limit; split it")


def write_atomically(path: FilePath, data: bytes) -> None:
    """The file comes to hold all of the data, or stays as it was."""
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
        raise SheetfitError(f"cannot save {path}: {_cause(failure, _WRITE_FAILURES)}") from None


def write_to_handle(file: IO[bytes], data: bytes, old: bytes | None) -> None:
    """With `old`, the data take the place of that content, which a failure puts back."""
    if isinstance(file, io.TextIOBase) or not getattr(file, "writable", lambda: True)():
        cure = 'open it with mode "wb" or "r+b", or give its path'
        raise SheetfitError(f"{name_of(file)} is not open for writing bytes; {cure}")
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


def _cause(failure: OSError, known: dict[int, str]) -> str:
    return known.get(failure.errno or 0) or f"{failure.strerror}; check the name and the disk"
