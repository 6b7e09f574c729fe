"""A class's written answers, as the pieces that the teacher reads and gives points to."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from sheetfit.grading import Grades, SubmissionResult
from sheetfit.grading.output.pages import WrittenQuestion, written_by_question
from sheetfit.grading.scoring import fingerprints
from sheetfit.grading.written.answers import WrittenAnswer


class SharedText(NamedTuple):
    """The cells that a student wrote on one question and sheet, and all who wrote the same."""

    number: int  # of the question
    question: WrittenQuestion
    copies: list[tuple[SubmissionResult, list[WrittenAnswer]]]

    @property
    def lines(self) -> list[WrittenAnswer]:
        return self.copies[0][1]

    @property
    def points(self) -> float | None:
        return _points(self.lines)

    @property
    def is_read(self) -> bool:
        return all(_points(lines) is not None for _, lines in self.copies)

    @property
    def fingerprint(self) -> str:
        return fingerprints.of_texts([self.question.title, *(line.text for line in self.lines)])


def texts_in(grades: Grades) -> list[SharedText]:
    """The class's different texts, by question."""
    texts: dict[Hashable, SharedText] = {}
    results = {result.file: result for result in grades.submissions}
    for number, question in enumerate(written_by_question(grades)):
        pieces: dict[tuple[str, str], list[WrittenAnswer]] = defaultdict(list)
        for result, answer in question.answers:
            pieces[result.file, answer.found.rpartition("!")[0]].append(answer)
        for (file, _), lines in pieces.items():
            same = number, *(line.text for line in lines)
            if same in texts and texts[same].copies[-1][0].file == file:
                texts[same].copies[-1][1].extend(lines)  # said twice, and paid once
            else:
                shared = texts.setdefault(same, SharedText(number, question, []))
                shared.copies.append((results[file], lines))
    return list(texts.values())


def _points(lines: Sequence[WrittenAnswer]) -> float | None:
    given = [line.points for line in lines if line.points is not None]
    return sum(given) if given else None
