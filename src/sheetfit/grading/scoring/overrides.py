"""The teacher's own decisions. Their file is read on every run, and only ever added to.

A decision belongs to the answer that the teacher saw, which is that of the last run before it was
written. A file of our own keeps that tie, so that the teacher need not.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import orjson

from sheetfit.errors import SheetfitError
from sheetfit.files import read_bytes, write_atomically
from sheetfit.grading.answer_key.toml_files import VERSION, TomlFile, comment, quoted
from sheetfit.grading.checking.verdicts import VERDICTS
from sheetfit.grading.scoring import fingerprints
from sheetfit.grading.scoring.marks import EXTRA, Grades, SubmissionResult
from sheetfit.grading.scoring.wording import Words

OVERRIDES, TIES = "overrides.toml", "decided-answers.json"
_KINDS = {"points": float, "verdict": str, "feedback": str, "answer": str}
_UNKNOWN_ANSWER = "earlier"  # equals no fingerprint


class Decision(NamedTuple):
    """What the teacher has decided on one item of one file."""

    points: float | None = None
    verdict: str | None = None
    feedback: str | None = None
    answer: str | None = None  # the fingerprint of what it was made on, if that is known
    checksum: str | None = None  # of the file that had this answer

    @property
    def ruling(self) -> list[float | str | None]:
        return [self.points, self.verdict, self.feedback]

    def is_on(self, answer: str, checksum: str) -> bool:
        """True if it was made on this answer, or on the very same file."""
        return self.answer in (None, answer) or self.checksum == checksum


class _Seen(NamedTuple):
    """A file as the last run showed it to the teacher."""

    answers: dict[str, str | None]
    checksum: str | None = None
    copy: str | None = None


class Overrides:
    """The decisions in an output folder's overrides.toml, each tied to its answer."""

    def __init__(self, folder: Path) -> None:
        self._path, self._text = folder / OVERRIDES, ""
        self.decisions: dict[str, dict[str, Decision]] = {}  # by file, and by item
        self._tied: dict[str, dict[str, Decision]] = {}  # those that are filled in
        self._copies: dict[str, Path] = {}
        if self._path.exists():
            self._read(TomlFile(self._path))
            self._tie(folder)

    def of(self, file: str) -> dict[str, Decision]:
        """A file's decisions, by item."""
        return self._tied.get(file, {})

    def earlier_copy(self, file: str) -> bytes | None:
        """The marked copy that shows what was decided on, if the last run kept no fingerprints."""
        return read_bytes(self._copies[file]) if file in self._copies else None

    def record(self, grades: Grades) -> None:
        """Keep each decision's answer, before this run's results replace the last one's."""
        for result in grades.submissions:
            decisions, answers = self.of(result.file), result.answers
            for key in decisions.keys() & answers.keys():
                old = decisions[key]
                if key not in result.outdated:
                    decisions[key] = old._replace(answer=answers[key], checksum=result.checksum)
                elif old.answer is None:
                    decisions[key] = old._replace(answer=_UNKNOWN_ANSWER)
        ties = {
            file: {key: decision._asdict() for key, decision in decisions.items()}
            for file, decisions in self._tied.items()
        }
        path = self._path.with_name(TIES)
        if ties or path.exists():
            write_atomically(path, orjson.dumps(ties, option=orjson.OPT_INDENT_2))

    def unused(self, grades: Grades) -> list[tuple[str, str]]:
        """The (file, item) of each decision on a file or an item that this run does not have."""
        files = {result.file for result in grades.submissions}
        keys = {item.key for item in grades.items} | {EXTRA}
        decided = [(file, key) for file in self._tied for key in self._tied[file]]
        return [(file, key) for file, key in decided if file not in files or key not in keys]

    def add_blank_entries(self, grades: Grades, words: Words) -> None:
        """Add an entry to fill in for each new thing that needs a decision."""
        if self._path.exists():  # it may have been edited while the class was marked
            self._read(TomlFile(self._path))
        entries = [entry for result in grades.submissions for entry in self._entries(result, words)]
        if entries or not self._path.exists():
            head = self._text.rstrip() or f"{comment(words('overrides-head'))}\nversion = {VERSION}"
            write_atomically(self._path, "\n\n".join([head, *entries]).encode() + b"\n")

    def _tie(self, folder: Path) -> None:
        """Give each decision that is filled in the answer that it was made on."""
        ties, last_run = _earlier_records(folder)
        for file, decisions in self.decisions.items():
            seen = last_run.get(file, _Seen({}))
            for key, decision in decisions.items():
                if decision.ruling == Decision().ruling:
                    continue
                if decision.answer is None:
                    tied = ties.get((file, key), Decision())
                    fresh = decision._replace(answer=seen.answers.get(key), checksum=seen.checksum)
                    decision = tied if tied.ruling == decision.ruling else fresh
                self._tied.setdefault(file, {})[key] = decision
                if decision.answer is None and seen.copy and (folder / seen.copy).is_file():
                    self._copies[file] = folder / seen.copy

    def _read(self, toml: TomlFile) -> None:
        self._text = toml.text.replace("\r\n", "\n")
        for file, items in toml.checked(toml.all, dict.fromkeys(toml.all, dict)).items():
            self.decisions[file] = {}
            for key, entry in items.items():
                decision = Decision(**toml.checked(entry, _KINDS, f"{file} {key}"))
                if decision.verdict not in (None, *VERDICTS):
                    known = ", ".join(VERDICTS)
                    raise toml.error("unknown_verdict", verdict=decision.verdict, known=known)
                self.decisions[file][key] = decision

    def _entries(self, result: SubmissionResult, words: Words) -> Iterator[str]:
        """The blank TOML entries for a result's undecided reviews and written answers."""
        wanted = [(m.key, f"{m.title}\n{m.feedback}", m.max_points) for m in result.to_review]
        if result.written:
            wanted.append((EXTRA, words("overrides-written"), 1))
        for key, why, points in wanted:
            if key not in self.decisions.get(result.file, ()):
                heading = f"[{quoted(result.file)}.{quoted(key)}]"
                yield f'{heading}\n{comment(why)}\n# points = {points:g}\n# feedback = ""'


def _earlier_records(folder: Path) -> tuple[dict[tuple[str, str], Decision], dict[str, _Seen]]:
    """The decisions that are tied, by file and item, and what the last run saw in each file."""
    ties: dict[tuple[str, str], Decision] = {}
    last_run = {}
    try:
        if (folder / TIES).exists():
            for file, decisions in orjson.loads(read_bytes(folder / TIES)).items():
                ties |= {(file, key): Decision(**fields) for key, fields in decisions.items()}
        if (folder / "grades.json").exists():
            for result in orjson.loads(read_bytes(folder / "grades.json"))["submissions"]:
                answers = {mark["key"]: mark.get("answer") for mark in result["items"]}
                answers[EXTRA] = result.get("extra_answer")
                if answers[EXTRA] is None and not result["error"]:  # 0.1.0 kept no fingerprints
                    answers[EXTRA] = fingerprints.of_texts(w["text"] for w in result["written"])
                seen = _Seen(answers, result.get("checksum"), result["marked_copy"])
                last_run[result["file"]] = seen
    except (ValueError, KeyError, TypeError, AttributeError):
        raise SheetfitError("grading.damaged_records", ties=TIES, folder=str(folder)) from None
    return ties, last_run
