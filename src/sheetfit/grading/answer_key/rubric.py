"""The rubric: points, tolerances, questions, alternatives, and items to ignore or add."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

from sheetfit.files import Source
from sheetfit.grading.answer_key.toml_files import VERSION, Table, TomlFile, comment, quoted

Named = TypeVar("Named")


@dataclass(frozen=True)
class Rule:
    """How one item is scored."""

    points: float = 1.0
    follow_through: float = 1.0  # the share of the points that it earns
    accept_typed: bool = False
    tolerance: float = 0.0  # relative
    margin: float = 0.0  # absolute
    ignore: bool = False
    title: str = ""
    question: str = ""
    optional: bool = False  # it gets feedback, and no points
    either_sign: bool = False
    alternatives: tuple[str, ...] = ()  # formulas, and the names of other items


@dataclass(frozen=True)
class Question:
    """Items that belong together. If it has points, they are shared among its items."""

    items: tuple[str, ...] = ()
    points: float | None = None


@dataclass(frozen=True)
class Rubric:
    """The rule for all items, rules for single ones, and the settings of a run."""

    default: Rule = Rule()
    items: Mapping[str, Rule] = field(default_factory=dict)
    extra_points: float = 0.0  # that the teacher gives by hand
    seed: int = 1
    seconds: float = 10.0
    megabytes: float = 2000.0
    questions: Mapping[str, Question] = field(default_factory=dict)

    def points(self, rules: Mapping[Named, Rule]) -> dict[Named, float]:
        """What each item is worth: its own points, or its part of its question's."""
        points = {
            item: 0.0 if rule.optional else float(rule.points) for item, rule in rules.items()
        }
        for name, question in self.questions.items():
            members = [item for item, rule in rules.items() if rule.question == name]
            total = sum(points[item] for item in members)
            if question.points is not None and total:
                points |= {item: points[item] * question.points / total for item in members}
        return points


_FOR_ALL = {
    "points": float,
    "follow_through": float,
    "accept_typed": bool,
    "tolerance": float,
    "margin": float,
    "either_sign": bool,
}
_FOR_THE_CLASS = {"extra_points": float, "seed": int, "seconds": float, "megabytes": float}
_FOR_ONE = _FOR_ALL | {
    "ignore": bool,
    "title": str,
    "question": str,
    "optional": bool,
    "alternatives": list,
}
_FOR_A_QUESTION = {"items": list, "points": float}


def read_rubric(source: Source) -> Rubric:
    settings = TomlFile(source)
    top = settings.checked(
        settings.all, _FOR_ALL | _FOR_THE_CLASS | {"items": dict, "questions": dict}
    )
    default = _rule(settings, Rule(), top)
    items = {
        name: _rule(settings, default, settings.checked(entry, _FOR_ONE, name))
        for name, entry in top.get("items", {}).items()
    }
    questions = {}
    for name, entry in top.get("questions", {}).items():
        settings.checked(entry, _FOR_A_QUESTION, name)
        questions[name] = Question(tuple(entry.get("items", ())), entry.get("points"))
    for_the_class = {name: top[name] for name in _FOR_THE_CLASS if name in top}
    return Rubric(default, items, questions=questions, **for_the_class)


def rubric_text(items: Iterable[tuple[str, str]], explain: Callable[[str], str]) -> str:
    """A rubric that changes nothing, for items given by key and description."""
    defaults = {name: getattr(Rule, name) for name in _FOR_ALL}
    defaults |= {name: getattr(Rubric, name) for name in _FOR_THE_CLASS}
    lines = [comment(explain("head")), f"version = {VERSION}"]
    for name, value in defaults.items():
        spelled = str(value).lower() if isinstance(value, bool) else f"{value:g}"
        lines += ["", comment(explain(name)), f"{name} = {spelled}"]
    lines += ["", comment(explain("items"))]
    for key, description in items:
        heading = f"[items.{quoted(key)}]"
        lines += ["", comment(description), heading, "# points = 1", "# ignore = true"]
    return "\n".join(lines) + "\n"


def _rule(settings: TomlFile, base: Rule, entry: Table) -> Rule:
    """The base rule, changed by the settings of one table."""
    rule = replace(base, **{name: value for name, value in entry.items() if name in _FOR_ONE})
    rule = replace(rule, alternatives=tuple(rule.alternatives))
    if rule.follow_through > 1:
        raise settings.error("not_a_share")
    return rule
