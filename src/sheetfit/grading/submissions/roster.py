"""Students' identities: the names on their files, and their rows in an exported gradebook."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

_PARTICIPANT = re.compile(r"(\D+)(\d+)")  # Moodle's identifier, in any language
# Headings, as `letters` gives them.
_GROUP = re.compile(r"gro[eu]pe?|grupp?[aeo]?|ryhmä|群組|分組|小組|小组|グループ")
_WHOLE_NAME = re.compile(r"student|elev|(full|fullt|student)?(name|navn)|姓名|全名")
_PART_OF_NAME = re.compile(r"(first|last|sur)name|(for|etter)navn")
_LOGIN = re.compile(
    r"sis(user|login)id|username|brukernavn|studentid|idnumber|e(mail|post).*|學號|電子郵件.*"
)


class NamingScheme(Enum):
    """The scheme that a file's name follows. Each has ids of its own."""

    PLAIN = auto()
    CANVAS = auto()
    CANVAS_QUIZ = auto()
    CANVAS_ANONYMOUS = auto()
    MOODLE = auto()
    BLACKBOARD = auto()
    TEAMS = auto()


class Student(NamedTuple):
    """A student, as the name of a handed-in file identifies them."""

    name: str
    id: str | None = None
    late: bool = False
    naming: NamingScheme = NamingScheme.PLAIN

    @property
    def identity(self) -> "Student":
        """What all of one student's files have in common."""
        return self._replace(late=False)


def letters(name: str) -> str:
    """A name without case, spaces and punctuation, however its accents are encoded."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


class Roster:
    """The students of an exported gradebook, each known by its position in `rows`."""

    def __init__(self, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        self._rows, self._headings = rows, [letters(heading) for heading in headings]
        is_identifier = headings[0] == "ID" or not self.identifies(headings[0])
        self.is_moodle = is_identifier and all(_PARTICIPANT.fullmatch(row[0]) for row in rows)
        self.is_canvas = not self.is_moodle and "ID" in headings[:3]
        self.ids = [""] * len(rows)
        if self.is_canvas:
            self.ids = [row[headings.index("ID")].strip() for row in rows]
        elif self.is_moodle:
            self.ids = [_PARTICIPANT.sub(r"\2", row[0]) for row in rows]
        self._names = [self._spellings(row) for row in rows]
        if self.is_canvas:  # a row without an id, such as "Points Possible", is nobody
            self._names = [names if id else set() for names, id in zip(self._names, self.ids)]
        self._by_id = _index([id] for id in self.ids)
        self._by_name = _index(self._names)
        self._by_group = _index(map(letters, self._cells(row, _GROUP)) for row in rows)
        self._by_login = _index(map(str.casefold, self._cells(row, _LOGIN)) for row in rows)

    def identifies(self, heading: str) -> bool:
        """Whether a column with this heading says who a row is."""
        kinds = (_WHOLE_NAME, _PART_OF_NAME, _LOGIN, _GROUP)
        return heading == "ID" or any(kind.fullmatch(letters(heading)) for kind in kinds)

    def confirms(self, student: Student) -> bool:
        """Whether the export has this id under this name, or a group of this name."""
        return bool(self._with_id_and_name(student) or self.group_of(student))

    def has_login(self, login: str) -> bool:
        return login.casefold() in self._by_login

    def group_of(self, student: Student) -> list[int]:
        """The members' rows, if the name is a Moodle group's. A group's id is no participant's."""
        is_moodle = self.is_moodle and student.naming is NamingScheme.MOODLE
        if not is_moodle or self._with_id_and_name(student):
            return []
        return self._by_group.get(letters(student.name), [])

    def rows_of(self, student: Student) -> list[int]:
        """The row of a student or the rows of a group. None is given if several students fit."""
        if members := self.group_of(student):
            return members
        name = letters(student.name)
        if student.naming in (NamingScheme.PLAIN, NamingScheme.TEAMS):
            by_login = self._by_login.get(student.name.casefold(), [])
            places = list({*self._by_name.get(name, []), *by_login})
        elif student.naming is NamingScheme.BLACKBOARD:
            places = self._by_login.get(student.name.casefold(), [])
        elif student.naming is NamingScheme.CANVAS and self.is_canvas and name not in self._by_name:
            places = self._by_id.get(student.id or "", [])  # a group, with one member's id
        else:
            places = self._with_id_and_name(student)
        return places if len(places) == 1 else []

    def _with_id_and_name(self, student: Student) -> list[int]:
        """The rows that have both the student's id and their name."""
        name, places = letters(student.name), self._by_id.get(student.id or "", [])
        if self.is_canvas and student.naming is NamingScheme.CANVAS:
            return [row for row in places if name in self._names[row]]
        if self.is_canvas and student.naming is NamingScheme.CANVAS_QUIZ:
            return [row for row in places if _ascii(name) in map(_ascii, self._names[row])]
        if self.is_moodle and student.naming is NamingScheme.MOODLE:
            return [row for row in places if name in self._moodle_names(row)]
        return []

    def _moodle_names(self, place: int) -> set[str]:
        """The names that Moodle may give a row's files: own, blind, or with the group's first."""
        row, names = self._rows[place], self._names[place]
        blind = {"participant", letters(_PARTICIPANT.sub(r"\1", row[0]))}
        groups = map(letters, self._cells(row, _GROUP))
        return names | blind | {group + name for group in groups for name in names}

    def _spellings(self, row: Sequence[str]) -> set[str]:
        """The row's name, with the surname first and last."""
        whole = self._cells(row, _WHOLE_NAME) or (row[1:2] if self.is_moodle else [])
        splits = [name.split(",") if "," in name else name.rsplit(maxsplit=1) for name in whole]
        splits.append(self._cells(row, _PART_OF_NAME))
        return {letters("".join(parts[::way])) for parts in splits for way in (1, -1)} - {""}

    def _cells(self, row: Sequence[str], heading: re.Pattern[str]) -> list[str]:
        """A row's cells under the headings that match."""
        return [cell for cell, above in zip(row, self._headings) if heading.fullmatch(above)]


def _index(keys_by_row: Iterable[Iterable[str]]) -> dict[str, list[int]]:
    """The rows that have each key."""
    places = defaultdict(list)
    for place, keys in enumerate(keys_by_row):
        for key in set(keys) - {""}:
            places[key].append(place)
    return dict(places)


def _ascii(name: str) -> str:
    """The name's ASCII letters, which are all that Canvas keeps in a quiz upload's name."""
    return name.encode("ascii", "ignore").decode()
