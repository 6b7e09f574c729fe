"""Gathering the handed-in files, each under a name of its own."""

import hashlib
import io
import os
import re
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import compress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from sheetfit import limits
from sheetfit.errors import SheetfitError
from sheetfit.files import read_bytes, too_large
from sheetfit.grading.submissions.platforms import is_draft, may_name_a_student, students_of
from sheetfit.grading.submissions.roster import NamingScheme, Roster, Student
from sheetfit.i18n.messages import Message

FEEDBACK = "feedback"  # the folder for what each student gets
_WORKBOOKS = (".xlsx", ".xlsm")
_ARCHIVES = (".zip", ".rar", ".7z")
_CONVERTED = (".ods", ".xls")
MAY_HOLD_ANSWERS = (*_WORKBOOKS, *_CONVERTED, ".xlsb", ".xltx", ".numbers", *_ARCHIVES)
_CLUTTER = re.compile(r"(?i)\..*|~\$.*|__MACOSX|Thumbs\.db|desktop\.ini")
_DEEPEST_ZIP = 2  # a download, and a student's own zip in it
_LONGEST_NAME = 200  # bytes, of the 255 that disks allow; a number and a suffix are added
_MOST_FOLDERS = 6  # in the path of a student's feedback, which a disk limits too
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800  # flags of a zip's member


class Submission(NamedTuple):
    """One handed-in file, with its student and the names of its feedback."""

    file: str  # its path within the folder or zip that it came in
    data: bytes = b""
    fault: Message | None = None  # why there are no data
    stem: str = ""  # of its output, safe on any disk
    origin: PurePosixPath = PurePosixPath()  # that folder or zip
    student: Student = Student("")
    converted: bytes = b""  # an .ods or .xls file as .xlsx

    @property
    def name(self) -> str:
        return self.file.rpartition("/")[2]

    @property
    def checksum(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    @property
    def may_hold_answers(self) -> bool:
        """Whether it is a spreadsheet or an archive, and not a report or a picture."""
        return self.file.lower().endswith(MAY_HOLD_ANSWERS)

    @property
    def page_name(self) -> str:
        return f"{FEEDBACK}/{self.stem}.html"

    @property
    def copy_name(self) -> str:
        suffix = ".xlsm" if self.file.lower().endswith(".xlsm") else ".xlsx"
        return f"{FEEDBACK}/{self.stem}{suffix}"


def collect(
    paths: Sequence[Path], skipped: Sequence[Path], roster: Roster | None = None
) -> list[Submission]:
    """The submissions in files, folders and zips. Paths in `skipped` are ignored in folders."""
    found: list[Submission] = []
    for path in dict.fromkeys(paths):
        if not path.exists():
            raise SheetfitError("grading.no_such_path", path=str(path))
        if path.is_dir():
            inside = _files_in(path, set(map(Path.resolve, skipped)), (path.resolve(),))
            names = [file.relative_to(path).as_posix() for file in inside]
            found += [_read(path, name) for name in _without_clutter(names)]
        else:
            found.append(_read(path.parent, path.name))
    return _prepared(found, roster)


def from_bytes(files: Mapping[str, bytes], roster: Roster | None = None) -> list[Submission]:
    """The submissions among workbooks and zips that are given as bytes, by name."""
    return _prepared([Submission(name, read_bytes(data)) for name, data in files.items()], roster)


def unpacked(name: str, data: bytes) -> list[Submission]:
    """The files in a download, under the names that marking gives them; any other file as it is."""
    return _unpacked(Submission(name, data), _DEEPEST_ZIP)


def _prepared(given: list[Submission], roster: Roster | None) -> list[Submission]:
    """The files to mark: unpacked, with their students, and each under a name of its own."""
    files = [inner for file in given for inner in _unpacked(file, _DEEPEST_ZIP)]
    files = _without_attachments(_without_drafts(_identified(files, roster)))
    return _named(_with_distinct_names(files))


def _files_in(folder: Path, skipped: set[Path], above: tuple[Path, ...]) -> Iterator[Path]:
    """All files under a folder. `above` has the enclosing folders, to stop a loop of links."""
    for path in sorted(folder.iterdir()):
        place = path.resolve()
        if place in skipped or any(outer.is_relative_to(place) for outer in above):
            continue
        if not path.is_dir():
            if path.is_file() or not place.exists():  # a broken link gets its error
                yield path
        elif not _CLUTTER.fullmatch(path.name) and not _is_earlier_output(path):
            yield from _files_in(path, skipped, (*above, place))


def _is_earlier_output(folder: Path) -> bool:
    return all((folder / name).exists() for name in ("grades.json", "overrides.toml", FEEDBACK))


def _without_clutter(names: Sequence[str]) -> list[str]:
    """The names without hidden, system and lock files.

    A lock file stays if it is all that a student's folder has, since that is what they handed in.
    """
    paths = [PurePosixPath(name) for name in names]
    is_real = [not any(map(_CLUTTER.fullmatch, path.parts)) for path in paths]
    occupied = {folder for path in compress(paths, is_real) for folder in path.parents}

    def is_all_there_is(path: PurePosixPath) -> bool:
        is_in_clutter = any(map(_CLUTTER.fullmatch, path.parent.parts))
        is_alone = len(path.parts) > 1 and path.parent not in occupied and not is_in_clutter
        is_handed_in = path.name.lower().endswith(_WORKBOOKS) or may_name_a_student(str(path))
        return is_alone and is_handed_in

    return [
        name for name, path, real in zip(names, paths, is_real) if real or is_all_there_is(path)
    ]


def _read(folder: Path, name: str) -> Submission:
    origin = PurePosixPath(_valid_unicode(folder.resolve().as_posix()))
    try:
        return Submission(_valid_unicode(name), read_bytes(folder / name), origin=origin)
    except SheetfitError as refusal:
        return Submission(_valid_unicode(name), fault=refusal.message, origin=origin)


def _valid_unicode(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")


def _unpacked(file: Submission, depth: int) -> list[Submission]:
    """A zip's members. Those of a download are named without it, and a student's own with it."""
    if not file.file.lower().endswith(".zip") or file.fault or not depth:
        return [file]
    try:
        archive = zipfile.ZipFile(io.BytesIO(file.data))
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return [file._replace(fault=Message("grading.damaged_zip", file=file.name))]
    if "[Content_Types].xml" in archive.namelist():  # a workbook under another name
        return [file]
    members = [(_name_of(info), info) for info in archive.infolist() if not info.is_dir()]
    names = set(_without_clutter([name for name, _ in members]))
    members = sorted((member for member in members if member[0] in names), key=lambda m: m[0])
    if sum(info.file_size for _, info in members) > limits.UNPACKED_BYTES:
        return [file._replace(data=b"", fault=too_large(file.name).message)]
    prefix, origin = f"{file.file}/", file.origin
    if _is_download(file, sorted(names), depth):
        prefix, origin = "", file.origin / file.file
    inner = (_member(archive, info, prefix + n)._replace(origin=origin) for n, info in members)
    found = [submission for member in inner for submission in _unpacked(member, depth - 1)]
    return found or [file._replace(fault=Message("grading.empty_zip", file=file.name))]


def _is_download(archive: Submission, members: Sequence[str], depth: int) -> bool:
    """Whether a zip holds a class, and not one student's files."""
    is_outermost = depth == _DEEPEST_ZIP
    if may_name_a_student(archive.file):
        # What a student calls the files within it must never make them another's.
        students = students_of(members, "", None) if members else []
        named = {student.name for student in students if student.naming is not NamingScheme.PLAIN}
        return is_outermost and archive.file == archive.name and len(named) > 1
    return any(map(may_name_a_student, members)) or (is_outermost and len(members) > 1)


def _name_of(info: zipfile.ZipInfo) -> str:
    """A member's path, decoded, and without any part that could lead out of a folder."""
    name = info.filename
    with suppress(UnicodeError):  # many programs write UTF-8 without saying so
        name = name if info.flag_bits & _UTF8_NAME else name.encode("cp437").decode()
    return "/".join(part for part in re.split(r"[/\\]", name) if part.strip(".")) or "_"


def _member(archive: zipfile.ZipFile, info: zipfile.ZipInfo, name: str) -> Submission:
    if info.flag_bits & _ENCRYPTED:
        return Submission(name, fault=Message("grading.locked_zip", file=name))
    try:
        with archive.open(info) as member:
            return Submission(name, member.read(info.file_size + 1))
    except (zipfile.BadZipFile, zlib.error, NotImplementedError, EOFError, OSError, ValueError):
        return Submission(name, fault=Message("grading.cannot_unpack", file=name))


def _identified(files: list[Submission], roster: Roster | None) -> list[Submission]:
    """Each file with its student. A file that was given twice counts once."""
    downloads: dict[PurePosixPath, dict[tuple[str, bytes], Submission]] = defaultdict(dict)
    for file in files:
        downloads[file.origin][file.file, file.data] = file
    found: dict[tuple[PurePosixPath | None, str, bytes], Submission] = {}
    for origin, download in downloads.items():
        students = students_of([name for name, _ in download], str(origin), roster)
        for file, student in zip(download.values(), students):
            place = origin if student.id is None else None
            found[place, file.file, file.data] = file._replace(student=student)
    order = {(file.origin, file.file): place for place, file in enumerate(files)}
    return sorted(found.values(), key=lambda file: order[file.origin, file.file])


def _without_drafts(files: list[Submission]) -> list[Submission]:
    """The files without Teams' drafts. A student who has only a draft gets an error."""
    drafts = [
        f.student.naming is NamingScheme.TEAMS and is_draft(f.file, str(f.origin)) for f in files
    ]
    handed_in = {file.student for file, draft in zip(files, drafts) if not draft}
    kept = []
    for file, draft in zip(files, drafts):
        if not draft:
            kept.append(file)
        elif file.student not in handed_in:
            kept.append(file._replace(fault=Message("grading.draft", file=file.name)))
    return kept


def _without_attachments(files: list[Submission]) -> list[Submission]:
    """The files without the reports and pictures that lie beside a student's workbook."""
    has_workbook = {
        file.student.identity
        for file in files
        if _is_workbook(file) and file.student.naming is not NamingScheme.PLAIN
    }
    return [f for f in files if f.may_hold_answers or f.student.identity not in has_workbook]


def _with_distinct_names(files: list[Submission]) -> list[Submission]:
    """The files, with their folder or zip put before a name that occurs in several."""
    origins = Counter(name for name, _ in {(file.file, file.origin) for file in files})
    return [
        file._replace(file=f"{file.origin.name}/{file.file}") if origins[file.file] > 1 else file
        for file in files
    ]


def _is_workbook(file: Submission) -> bool:
    return file.file.lower().endswith((*_WORKBOOKS, *_CONVERTED))


def _named(files: Sequence[Submission]) -> list[Submission]:
    """The files, each with a unique name and a unique, safe stem for its feedback."""
    names: set[str] = set()
    stems: set[str] = set()
    named = []
    for file in files:
        path = PurePosixPath(file.file)
        parts = [
            safe_name(part)
            for part in (*path.parts[:-1], path.stem if _is_workbook(file) else path.name)
        ]
        if len(files) == 1 and file.student.naming is NamingScheme.PLAIN:
            parts = parts[-1:]  # there is nobody to tell it from
        name = unused_name(file.file.removesuffix(path.suffix), path.suffix, names)
        stem, student = unused_name("/".join(parts[-_MOST_FOLDERS:]), "", stems), file.student
        if student.naming is NamingScheme.PLAIN:
            student = Student(name.removesuffix(path.suffix))
        named.append(file._replace(file=name, stem=stem, student=student))
    return named


def safe_name(part: str) -> str:
    """A file or folder name that every disk accepts."""
    cleaned = re.sub(r'[<>:"/\\|?*\0-\x1f]', "_", part).strip(" .")
    cleaned = re.sub(r"(?i)^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)", r"\1_", cleaned)
    return cleaned.encode()[:_LONGEST_NAME].decode(errors="ignore") or "_"


def unused_name(stem: str, suffix: str, used: set[str]) -> str:
    """The name, numbered as in "a (2).xlsx" if it is in `used`, to which it is added."""
    name, number = stem + suffix, 1
    while name.casefold() in used:
        number += 1
        name = f"{stem} ({number}){suffix}"
    used.add(name.casefold())
    return name
