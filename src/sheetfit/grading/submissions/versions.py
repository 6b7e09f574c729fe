"""Which of two files from one student is the later version, as the platforms' names tell."""

import re
from typing import NamedTuple

from sheetfit.grading.submissions.roster import NamingScheme

_ATTEMPT = re.compile(r"_attempt_(\d{4}(?:-\d\d){5})")
_TEAMS_VERSION = re.compile(r"(?i)/(?:version|versjon|版本) ?(\d{1,9})/")
# Canvas numbers its uploads, and adds -1, -2 and so on to a name that it already has.
_UPLOAD = re.compile(r"_(?:question_)?\d+_(\d{1,18})_([^/]+?)(?:-\d{1,2})?\.\w+(/.*)?$")


class Version(NamedTuple):
    """A file's place among a student's uploads."""

    number: int = 0  # larger is later; 0 if the name does not say
    work: str = ""  # what all versions of one piece of work have in common


def version_of(file: str, naming: NamingScheme) -> Version:
    if naming is NamingScheme.BLACKBOARD and (found := _ATTEMPT.search(file)):
        return Version(int(found[1].replace("-", "")))
    if naming is NamingScheme.TEAMS and (found := _TEAMS_VERSION.search(file)):
        return Version(int(found[1]))
    if naming in (NamingScheme.CANVAS, NamingScheme.CANVAS_QUIZ) and (
        found := _UPLOAD.search(file)
    ):
        return Version(int(found[1]), found[2].casefold() + (found[3] or ""))
    return Version()
