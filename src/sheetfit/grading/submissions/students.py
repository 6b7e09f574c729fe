"""A student or a group, as a file's name gives it."""

import re
import unicodedata
from enum import Enum, auto
from typing import NamedTuple


class Naming(Enum):
    """The scheme that a file's name follows. Each has ids of its own."""

    PLAIN = auto()
    CANVAS = auto()
    CANVAS_QUIZ = auto()
    CANVAS_ANONYMOUS = auto()
    MOODLE = auto()
    BLACKBOARD = auto()
    TEAMS = auto()


class Student(NamedTuple):
    name: str
    id: str | None = None
    late: bool = False
    naming: Naming = Naming.PLAIN

    @property
    def identity(self) -> "Student":
        """What all of one student's files have in common."""
        return self._replace(late=False)


def letters(name: str) -> str:
    """A name without case, spaces and punctuation, however its accents are encoded."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())
