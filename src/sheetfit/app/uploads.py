"""Files to and from the browser: the limits on uploads, and names that stay within a folder."""

import io
import re
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from flask import Response, abort, request, send_file

from sheetfit.app.wording import language
from sheetfit.errors import SheetfitError
from sheetfit.grading.submissions.collecting import safe_name

MOST_BYTES = 500_000_000  # in one upload; a class of 1,000 with half a megabyte each
MOST_FILES = 5_000


class Upload(NamedTuple):
    """An uploaded file. No part of its path can lead out of a folder."""

    path: str  # with the folders that it was dropped in with
    data: bytes

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


def uploads() -> list[Upload]:
    """The files that were posted: at least one."""
    files = [file for file in request.files.getlist("files") if file.filename]
    if not files:
        raise SheetfitError("app.no_file")
    if len(files) > MOST_FILES:
        abort(413)
    return [Upload(safe_path(str(file.filename)), file.read()) for file in files]


def one_upload(suffixes: Sequence[str] = ("",)) -> Upload:
    """The one file that was posted, which must have one of the suffixes."""
    upload, *others = uploads()
    if others:
        raise SheetfitError("app.one_file")
    if not upload.name.lower().endswith(tuple(suffixes)):
        raise SheetfitError("app.other_kind", file=upload.name, kinds=", ".join(suffixes))
    return upload


def example_file(name: str) -> Upload:
    """One of the examples that come with the app, in the user's language."""
    return Upload(name, (Path(__file__).with_name("example") / language() / name).read_bytes())


def download(name: str, data: bytes) -> Response:
    response = send_file(io.BytesIO(data), as_attachment=True, download_name=name)
    response.headers["X-File-Name"] = quote(name)  # for the script, which saves it
    return response


def zipped(folder: Path, files: Iterable[Path]) -> bytes:
    """A zip of some files in a folder."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", strict_timestamps=False) as archive:
        for file in files:
            archive.write(file, file.relative_to(folder))
    return data.getvalue()


def safe_path(path: str) -> str:
    """A relative path that every disk accepts. A name that is cut short keeps its suffix."""
    *folders, name = [part for part in re.split(r"[/\\]", path) if part.strip(". ")] or ["_"]
    stem, suffix = re.split(r"(?=\.\w{1,8}$|$)", name, maxsplit=1, flags=re.ASCII)
    return "/".join([*map(safe_name, folders), safe_name(stem) + suffix])
