"""Filling in the gradebook that a teacher has exported from Canvas or Moodle."""

import codecs
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from sheetfit.data.csv_output import as_text, csv_bytes
from sheetfit.data.importing.delimited import read_fields
from sheetfit.data.text_values.text_columns import read_column
from sheetfit.errors import SheetfitError
from sheetfit.files import read_bytes
from sheetfit.grading.scoring.marks import SubmissionResult, best_of
from sheetfit.grading.scoring.wording import Words
from sheetfit.grading.submissions.roster import NamingScheme, Roster, Student, letters

FILLED = "-filled.csv"  # ends the name of the copy
_ASSIGNMENT = re.compile(r"(.*) \(\d+\)")  # in Canvas
_TOTAL_POINTS = re.compile(r"\[Total Pts: (?:up to )?([\d.,]+)")  # in a heading of Blackboard's
_GRADE = ("grade", "karakter", "vurdering", "成績", "評分")
_SCALE = ("scale", "skala", "量尺")
_NO_MARK = ("", "EX", "N/A")  # in Canvas: none yet, excused, and not assigned
_NUMBER = re.compile(r"-?\d[\d.,]*")


class LmsGradebook:
    """An exported gradebook, and the column in it that is to get the marks."""

    def __init__(self, path: Path, column: str | None, title: str) -> None:
        """Read the export, or refuse it at once. `title` names a new assignment in Canvas."""
        data, self._source = read_bytes(path), path.name
        fields = read_fields(data, path.name)
        self.name = path.stem + FILLED
        self._separator = fields.separator or ","
        self._encoding = "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8"
        rows = [row for row in fields.rows if any(row)]
        if len(rows) < 2:
            raise SheetfitError("grading.no_students", file=path.name)
        width = max(map(len, rows))
        self._headings, *self._rows = (row + [""] * (width - len(row)) for row in rows)
        self.roster = Roster(self._headings, self._rows)
        self._may_replace = bool(column)  # marks are replaced only in a column that is named
        self._column = self._named(column) if column else self._guessed(title)
        self._check_for_scale()

    def filled(self, results: Sequence[SubmissionResult], words: Words) -> tuple[bytes, list[str]]:
        """The file, with all other cells as they were, and notes on what was and was not put in."""
        files, notes = self._files_by_row(results, words)
        entered, scales = [], set()
        for place, own in files.items():
            row, best = self._rows[place], best_of(own)
            if not best.has_mark:
                continue
            most = _number(self._maximum(place)) or best.max_score
            mark, old = self._as_text(best, most, place), row[self._column].strip()
            if _may_be_too_low(best, own):
                notes.append(words("note-withheld", file=best.file, gradebook=self.name))
            elif any(map(best.may_be_passed_by, own)):
                notes.append(words("note-awaiting", file=best.file, gradebook=self.name))
            elif not old or (self._may_replace and _NUMBER.fullmatch(old)):
                row[self._column] = mark
                entered.append(best)
                scales |= {most} - {best.max_score}
            elif _number(old) != _number(mark):
                notes.append(words("note-kept", file=best.file, old=old, mark=mark))
        column = self._headings[self._column]
        notes.append(words("note-column", count=len(entered), column=column, gradebook=self.name))
        notes += [words("note-scaled", max=words.points(most)) for most in sorted(scales)]
        data = csv_bytes([self._headings, *self._rows], self._separator, self._encoding)
        return data, list(dict.fromkeys(notes))

    def _files_by_row(
        self, results: Sequence[SubmissionResult], words: Words
    ) -> tuple[dict[int, list[SubmissionResult]], list[str]]:
        """The results that belong to each row, and notes on files whose row is uncertain."""
        files: dict[int, list[SubmissionResult]] = defaultdict(list)
        notes, namesakes = [], self._groups_that_share_a_name([r.sender for r in results])
        for result in results:
            student = result.sender
            places = [] if student in namesakes else self.roster.rows_of(student)
            if not places:
                notes.append(words("note-unlisted", file=result.file, gradebook=self._source))
            elif student.naming is NamingScheme.CANVAS and not self.roster.confirms(student):
                notes.append(words("note-group", file=result.file, row=self._rows[places[0]][0]))
            if result.has_mark or result.may_hold_answers:
                for place in places:
                    files[place].append(result)
        return files, notes

    def _groups_that_share_a_name(self, students: Sequence[Student]) -> set[Student]:
        """The groups that the export cannot tell apart, since it has no ids for groups."""
        by_name = defaultdict(set)
        for group in filter(self.roster.group_of, students):
            by_name[letters(group.name)].add(group)
        return {group for groups in by_name.values() if len(groups) > 1 for group in groups}

    def _as_text(self, result: SubmissionResult, most: float, place: int) -> str:
        """The score scaled to `most` points, with the export's decimal mark."""
        mark = f"{round((result.score or 0) * most / (result.max_score or 1), 2):g}"
        uses_commas = re.fullmatch(r"\d+,\d\d?", self._maximum(place))
        return mark.replace(".", ",") if uses_commas else mark

    def _named(self, column: str) -> int:
        """The column that the teacher has named."""
        places = list(self._titled(column))
        if len(places) != 1:
            raise self._which_column("grading.no_such_column", column)
        if self.roster.identifies(self._headings[places[0]]):
            raise self._which_column("grading.identity_column", column)
        return places[0]

    def _guessed(self, title: str) -> int:
        """The column for the marks when none is named. One is added if Canvas has no assignment."""
        headings = self._headings
        assignments = [i for i, heading in enumerate(headings) if _ASSIGNMENT.fullmatch(heading)]
        if not self.roster.is_canvas:
            places = [i for i, heading in enumerate(headings) if heading.casefold() in _GRADE]
            places = places or list(self._before_a_maximum())
        elif assignments:
            students = [row for row, id in zip(self._rows, self.roster.ids) if id]
            empty = [i for i in assignments if all(row[i] in _NO_MARK for row in students)]
            places = [i for i in self._titled(title) if i in assignments] or empty
        else:
            for row in self._rows:
                row.append("")
            headings.append(as_text(title))
            places = [len(headings) - 1]
        if len(places) != 1:
            raise self._which_column("grading.unclear_column")
        return places[0]

    def _check_for_scale(self) -> None:
        """Refuse a Moodle scale, whose steps stand, a line each, where the maximum would."""
        heading = "".join(self._headings[self._column + 1 :][:1])
        is_scale = heading.casefold() in _SCALE or "\n" in self._maximum(0).strip()
        if self.roster.is_moodle and is_scale:
            raise SheetfitError("grading.graded_on_a_scale", file=self._source)

    def _titled(self, title: str) -> Iterator[int]:
        """The columns with this title, with or without Canvas's id or Blackboard's points."""
        for place, heading in enumerate(self._headings):
            match = _ASSIGNMENT.fullmatch(heading)
            name = match[1] if match else _TOTAL_POINTS.split(heading)[0].strip()
            if title.casefold() in (heading.casefold(), name.casefold()):
                yield place

    def _before_a_maximum(self) -> Iterator[int]:
        """The columns before one that has the same number in all rows, as Moodle's maximum has."""
        for place in range(2, len(self._headings)):
            cells = {row[place] for row in self._rows}
            if len(cells) == 1 and re.fullmatch(r"\d+[.,]\d+", cells.pop()):
                yield place - 1

    def _which_column(self, code: str, column: str = "") -> SheetfitError:
        """An error about the choice of column, which lists those to choose from."""
        titles = [h for h in self._headings if _ASSIGNMENT.fullmatch(h)] or self._headings
        return SheetfitError(code, file=self._source, column=column, known=", ".join(titles))

    def _maximum(self, place: int) -> str:
        """The text of the most points that a row can get, or "" if the export does not say."""
        if self.roster.is_moodle:
            return "".join(self._rows[place][self._column + 1 :][:1])
        if not self.roster.is_canvas:
            total = _TOTAL_POINTS.search(self._headings[self._column])
            return total[1] if total else ""
        above = (row[self._column] for row, id in zip(self._rows[:3], self.roster.ids) if not id)
        return next((cell for cell in above if cell[:1].isdigit()), "")


def _may_be_too_low(best: SubmissionResult, files: Sequence[SubmissionResult]) -> bool:
    """Whether sheetfit could not read or calculate something that may have earned more."""
    is_incomplete = any(result.uncalculated or not result.has_mark for result in files)
    return is_incomplete and (best.score or 0) < best.max_score


def _number(text: str) -> float | None:
    number = float(read_column([text], mark=".").values[0])
    return None if np.isnan(number) else number
