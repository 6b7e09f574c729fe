"""The class overview, and each student's feedback page. Both stand alone, with no other files."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path, PurePosixPath
from statistics import mean, median
from typing import TYPE_CHECKING, NamedTuple

import orjson

from sheetfit.grading.checking.verdicts import VERDICTS
from sheetfit.grading.output.gradebook import FILLS, remarks
from sheetfit.grading.scoring.marks import Grades, ItemDescription, Mark, SubmissionResult
from sheetfit.grading.scoring.wording import Words
from sheetfit.grading.workbook.labels import label_key
from sheetfit.grading.written.answers import WrittenAnswer

if TYPE_CHECKING:
    from jinja2 import Environment, Template

_MOST_ITEMS = 60  # in the table of the hardest, which more would make too long to read
_SMALLEST_CLASS, _NEARLY_ALL = 4, 0.8  # in which "nearly everyone" means something, and its share
_MOST_NAMED = 8  # items in one note


class ItemDifficulty(NamedTuple):
    """The share of an item's points that the class earned, and its verdicts."""

    item: ItemDescription
    earned: float  # the share of its points that the class got
    verdicts: dict[str, int]


class Mistake(NamedTuple):
    """A named mistake, how many made it, and the items that it was most often in."""

    name: str
    students: int
    items: list[str]


class WrittenQuestion(NamedTuple):
    """A question, with all the class's written answers to it."""

    title: str
    key_text: str
    answers: list[tuple[SubmissionResult, WrittenAnswer]]


def feedback_page(result: SubmissionResult, words: Words) -> str:
    copy = result.marked_copy and PurePosixPath(result.marked_copy).name
    return template("feedback.html").render(result=result, copy=copy, words=words, row=_mark_row)


def _mark_row(mark: Mark, words: Words) -> str:
    return _rendered_row(orjson.dumps(mark), words.language)


@lru_cache(4096)  # most rows of a class's feedback are alike
def _rendered_row(mark: bytes, language: str) -> str:
    return template("mark.html").render(mark=Mark(**orjson.loads(mark)), words=Words(language))


def class_page(grades: Grades, words: Words) -> str:
    return template("class.html").render(
        class_figures(grades),
        grades=grades,
        words=words,
        questions=written_by_question(grades),
        results={result.file: result for result in grades.submissions},
    )


def class_figures(grades: Grades) -> dict[str, object]:
    """The class's figures, for the macros of class_parts.html."""
    marked = [result for result in grades.submissions if not result.error]
    scores = [result.score or 0.0 for result in marked] or [0.0]
    return {
        "marked": marked,
        "mean": mean(scores),
        "median": median(scores),
        "hardest": hardest(grades.items, marked),
        "mistakes": mistakes(marked),
        "reviews": [(result, mark) for result in marked for mark in result.to_review],
        "remarks": remarks,
    }


def written_by_question(grades: Grades) -> list[WrittenQuestion]:
    """The written answers by their question, or else by the key's answer or the nearest item."""
    groups: dict[str, list[tuple[SubmissionResult, WrittenAnswer]]] = defaultdict(list)
    for result in grades.submissions:
        for answer in result.written:
            name = label_key(answer.question or answer.key_text) or answer.item or ""
            groups[name].append((result, answer))
    words, items = Words(grades.language), {item.key: item for item in grades.items}
    questions = []
    for name in sorted(groups, key=lambda name: not name):  # the rest last
        answers = groups[name]
        title = answers[0][1].question
        if item := items.get(name):
            title = words("written-near", item=item.question or item.title, key=item.key)
        models = dict.fromkeys(answer.key_text for _, answer in answers if answer.key_text)
        questions.append(WrittenQuestion(title, "\n".join(models), answers))
    return questions


def item_warnings(grades: Grades, words: Words) -> Iterator[str]:
    """Notes on the items that nearly everyone missed, or have right in the very same way."""
    marked = [result for result in grades.submissions if not result.error]
    if len(marked) < _SMALLEST_CLASS:
        return
    missed, free = [], []
    for item, marks in zip(grades.items, zip(*(result.items for result in marked))):
        name = f"{item.title} ({item.key})" if item.title else item.key
        if not item.optional and mean(mark.is_lacking for mark in marks) >= _NEARLY_ALL:
            missed.append(name)
        untouched = Counter((m.found, m.answer) for m in marks if m.points >= m.max_points > 0)
        if max(untouched.values(), default=0) >= _NEARLY_ALL * len(marks):
            free.append(name)
    if len(free) == len(grades.items):  # a class that has simply done well
        free = []
    for note, names in (("note-missed", missed), ("note-free", free)):
        if names:
            shown = [*names[:_MOST_NAMED], "…"] if len(names) > _MOST_NAMED else names
            yield words(note, count=len(names), items=words("comma").join(shown))


def hardest(items: list[ItemDescription], marked: list[SubmissionResult]) -> list[ItemDifficulty]:
    """The items by the share of their points that the class earned, the lowest first."""
    found = []
    for item, marks in zip(items, zip(*(result.items for result in marked))):
        counts = Counter(mark.verdict for mark in marks)
        earned = sum(mark.points for mark in marks) / (item.points * len(marks) or 1)
        found.append(ItemDifficulty(item, earned, {v: counts[v] for v in VERDICTS if counts[v]}))
    return sorted(found, key=lambda difficulty: difficulty.earned)[:_MOST_ITEMS]


def mistakes(marked: list[SubmissionResult]) -> list[Mistake]:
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
