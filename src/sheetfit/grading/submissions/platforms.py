"""The names that Canvas, Moodle, Blackboard and Teams give to the files of a download.

Anyone may call a file task_1_2026_a.xlsx. So a name is read as Canvas's or Moodle's only if the
whole download, or the exported gradebook, bears that out.
"""

import os
import re
import unicodedata
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from sheetfit.grading.submissions.roster import NamingScheme, Roster, Student

_UPLOAD = r"(?:(?P<upload>\d+)_.+|(?:text|link)\.html)"
# A folder's name ends in a slash. The first scheme that fits a name is taken.
_SCHEMES = {
    NamingScheme.MOODLE: re.compile(r"(?P<name>.+?)_(?:(?P<id>\d*)_)?assignsubmission_.+"),
    NamingScheme.BLACKBOARD: re.compile(r"(?P<name>.+_.+?)_attempt_\d{4}(?:-\d\d){5}[_.].*[^/]"),
    NamingScheme.CANVAS_ANONYMOUS: re.compile(
        rf"(?P<late>LATE_)?(?P<name>anon_(?P<id>[A-Za-z\d]+))_{_UPLOAD}(?<!/)"
    ),
    NamingScheme.CANVAS_QUIZ: re.compile(
        r"(?P<name>[-\w]*?)(?P<id>\d+)_question_\d+_(?P<upload>\d+)_.+(?<!/)"
    ),
    NamingScheme.CANVAS: re.compile(
        rf"(?P<name>[^\s.]+?)(?P<late>_LATE|_late)?_(?P<id>\d+)_{_UPLOAD}(?<!/)"
    ),
}
_TEAMS = re.compile(r"(?i)(?:^|/)(?:Submitted|(?P<draft>Working)) files/(?P<name>[^/]+)")
_SUBMITTED = "/submitted files/"
_UNMISTAKABLE = (NamingScheme.BLACKBOARD, NamingScheme.TEAMS)


class _ParsedName(NamedTuple):
    """The student and upload that a platform's file name gives."""

    student: Student
    upload: str | None = None  # Canvas numbers each file that it is given
    part: str = ""  # of the path, which was read


def students_of(files: Sequence[str], within: str, roster: Roster | None) -> list[Student]:
    """The student of each file in one download. `within` is the path of its folder or zip."""
    readings = [_parse_name(file, within) for file in files]
    if not any(_SUBMITTED in f"{within}/{file}".casefold() for file in files):
        # Anyone may have a folder of "Working files".
        readings = [
            _ParsedName(_plain(file)) if reading.student.naming is NamingScheme.TEAMS else reading
            for file, reading in zip(files, readings)
        ]
    students = [reading.student for reading in readings]
    if roster:
        students = [_with_listed_id(student, roster) for student in students]
    confirmed = [bool(roster and roster.confirms(student)) for student in students]
    is_download = _is_one_scheme(readings) and (any(confirmed) or _is_distinctive(readings))
    return _with_usernames(
        [
            student if is_download or is_listed or student.naming in _UNMISTAKABLE else _plain(file)
            for file, student, is_listed in zip(files, students, confirmed)
        ],
        roster,
    )


def may_name_a_student(file: str) -> bool:
    """True if the path follows any platform's naming scheme."""
    return _parse_name(file, "").student.naming is not NamingScheme.PLAIN


def is_draft(file: str, within: str) -> bool:
    """Whether it is one of the working copies that Teams keeps beside what is handed in."""
    match = _TEAMS.search(f"{within}/{file}")
    return bool(match and match["draft"])


def _parse_name(file: str, within: str) -> _ParsedName:
    """The student in a path. Its outermost part decides, since students name those within."""
    path = unicodedata.normalize("NFC", file)
    *folders, name = path.split("/")
    parts = [part if part.lower().endswith(".zip") else f"{part}/" for part in folders]
    outer = within
    for part in (*parts, name):
        if teams := _TEAMS.search(outer):
            return _ParsedName(Student(teams["name"], naming=NamingScheme.TEAMS))
        for naming, pattern in _SCHEMES.items():
            if match := pattern.fullmatch(part):
                found = match.groupdict()
                late = bool(found.get("late"))
                student = Student(found["name"], found.get("id") or None, late, naming)
                return _ParsedName(student, found.get("upload"), part)
        outer += "/" + part.rstrip("/")
    return _ParsedName(_plain(file))


def _plain(file: str) -> Student:
    """The student of a file that follows no scheme, named after the file."""
    return Student(file.removesuffix(PurePosixPath(file).suffix))


def _is_one_scheme(readings: Sequence[_ParsedName]) -> bool:
    """Whether all names follow one scheme, with one name to an id and one file to an upload."""
    names: dict[str | None, str] = {}
    uploads: dict[str, str] = {}
    for (name, id, _, _), upload, part in readings:
        if id and names.setdefault(id, name) != name:
            return False
        if upload and uploads.setdefault(upload, part) != part:
            return False
    return len({reading.student.naming for reading in readings}) == 1


def _is_distinctive(readings: Sequence[_ParsedName]) -> bool:
    """Whether there is more to the names than a word and two numbers, which any file may have."""
    students = [reading.student for reading in readings]
    if students[0].naming is not NamingScheme.CANVAS:
        return True
    names = {student.name for student in students}
    is_lower_case = all(name == name.lower() for name in names)
    return is_lower_case and (len(names) > 1 or any(student.late for student in students))


def _with_listed_id(student: Student, roster: Roster) -> Student:
    """The student, with a quiz upload's digits split into name and id as the roster has them."""
    if student.naming is not NamingScheme.CANVAS_QUIZ or student.id is None:
        return student
    name, digits = student.name, student.id
    splits = (student._replace(name=name + digits[:n], id=digits[n:]) for n in range(len(digits)))
    return next(filter(roster.confirms, splits), student)


def _with_usernames(students: list[Student], roster: Roster | None) -> list[Student]:
    """The students, with the assignment's name cut from the front of Blackboard's names.

    Both that name and the username may hold underscores.
    """
    names = {student.name for student in students if student.naming is NamingScheme.BLACKBOARD}
    shared = os.path.commonprefix(list(names)).rfind("_") + 1  # noqa: RUF071 (not paths)

    def with_username(student: Student) -> Student:
        name = student.name
        latest = shared or name.rfind("_") + 1
        endings = [name[cut + 1 :] for cut in range(latest) if name[cut] == "_"]
        listed = list(filter(roster.has_login, endings)) if roster else []
        username = listed[0] if listed else name[latest:]
        if len(listed) > 1:  # it may be either student's, and so goes to no row
            username = name
        return student._replace(name=username, id=username)

    return [with_username(s) if s.naming is NamingScheme.BLACKBOARD else s for s in students]
