"""The class overview, and each student's feedback page. Both stand alone, with no other files."""

from collections import Counter
from functools import cache
from pathlib import Path, PurePosixPath
from statistics import mean, median
from typing import TYPE_CHECKING, NamedTuple

from sheetfit.grading.checking.verdicts import VERDICTS
from sheetfit.grading.output.gradebook import FILLS, remarks
from sheetfit.grading.scoring.marks import Exercise, Grades, SubmissionResult
from sheetfit.grading.scoring.wording import Words

if TYPE_CHECKING:
    from jinja2 import Environment, Template

_MOST_ITEMS = 60  # in the table of the hardest, which more would make too long to read


class Difficulty(NamedTuple):
    """How the class did on one item."""

    item: Exercise
    earned: float  # the share of its points that the class got
    verdicts: dict[str, int]


class Mistake(NamedTuple):
    """A named mistake, how many made it, and the items that it was most often in."""

    name: str
    students: int
    items: list[str]


def feedback_page(result: SubmissionResult, words: Words) -> str:
    copy = result.marked_copy and PurePosixPath(result.marked_copy).name
    return template("feedback.html").render(result=result, copy=copy, words=words)


def class_page(grades: Grades, words: Words) -> str:
    marked = [result for result in grades.submissions if not result.error]
    scores = [result.score or 0.0 for result in marked] or [0.0]
    return template("class.html").render(
        grades=grades,
        words=words,
        marked=marked,
        mean=mean(scores),
        median=median(scores),
        hardest=_hardest(grades.items, marked),
        mistakes=_mistakes(marked),
        reviews=[(result, mark) for result in marked for mark in result.to_review],
        remarks=remarks,
    )


def _hardest(items: list[Exercise], marked: list[SubmissionResult]) -> list[Difficulty]:
    """The items by the share of their points that the class earned, the lowest first."""
    found = []
    for item, marks in zip(items, zip(*(result.items for result in marked))):
        counts = Counter(mark.verdict for mark in marks)
        earned = sum(mark.points for mark in marks) / (item.points * len(marks) or 1)
        found.append(Difficulty(item, earned, {v: counts[v] for v in VERDICTS if counts[v]}))
    return sorted(found, key=lambda difficulty: difficulty.earned)[:_MOST_ITEMS]


def _mistakes(marked: list[SubmissionResult]) -> list[Mistake]:
    """The class's named mistakes, the commonest first."""
    students: Counter[str] = Counter()
    items: dict[str, Counter[str]] = {}
    for result in marked:
        named = [(mark.mistake, mark.title or mark.key) for mark in result.items if mark.mistake]
        students.update(list(dict.fromkeys(mistake for mistake, _ in named)))
        for mistake, title in named:
            items.setdefault(mistake, Counter())[title] += 1
    return [
        Mistake(name, count, [title for title, _ in items[name].most_common(3)])
        for name, count in students.most_common()
    ]


def template(name: str) -> "Template":
    """A Jinja template that escapes all that is put into it."""
    return _environment().get_template(name)


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, FileSystemLoader

    loader = FileSystemLoader(Path(__file__).with_name("templates"))
    environment = Environment(
        loader=loader, autoescape=True, auto_reload=False, trim_blocks=True, lstrip_blocks=True
    )
    environment.globals["fills"] = FILLS
    return environment
