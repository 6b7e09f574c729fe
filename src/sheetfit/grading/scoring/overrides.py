"""The teacher's own decisions. Their file is read on every run, which only adds to it.

A decision belongs to the answer that the teacher saw, which is that of the last run before it was
written. A file of our own keeps that tie, so that the teacher need not.
"""

import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from itertools import starmap
from pathlib import Path
from textwrap import shorten

import orjson

from sheetfit.errors import SheetfitError
from sheetfit.files import read_bytes, write_atomically
from sheetfit.grading.answer_key.toml_files import VERSION, TomlFile, comment, quoted
from sheetfit.grading.checking.verdicts import VERDICTS
from sheetfit.grading.scoring import fingerprints
from sheetfit.grading.scoring.decisions import Decision
from sheetfit.grading.scoring.marks import EXTRA, Grades, SubmissionResult
from sheetfit.grading.scoring.wording import Words

GRADES, OVERRIDES, TIES = "grades.json", "overrides.toml", "decided-answers.json"
_KINDS = {"points": float, "verdict": str, "feedback": str, "answer": str}
_UNKNOWN_ANSWER = "earlier"  # equals no fingerprint
_LONGEST_QUOTE = 300  # characters of a written answer; the overview has all of it
_TABLE_START = re.compile(r"(?m)^(?=[ \t]*\[)")
Subject = tuple[str, str]  # of a decision: a file, and an item or a written answer


class Overrides:
    """The decisions in an output folder's overrides.toml, each tied to its answer."""

    def __init__(self, folder: Path, last_run: Grades | None) -> None:
        self._path, self._text = folder / OVERRIDES, ""
        self._bytes = self._bytes_now()
        self.decisions: dict[str, dict[str, Decision]] = {}  # by file, and by item
        self._tied: dict[str, dict[str, Decision]] = {}  # those that are filled in
        self._copies: dict[str, Path] = {}
        if self._path.exists():
            self._read(TomlFile(self._path))
            self._tie(folder, last_run)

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
        results = {result.file: result for result in grades.submissions}
        replaced = {result.replaces for result in grades.submissions} - results.keys()
        keys = {item.key for item in grades.items} | {EXTRA}

        def is_used(file: str, key: str) -> bool:
            if file not in results:
                return file in replaced
            return key in keys or any(key == written.key for written in results[file].written)

        return [(f, key) for f in self._tied for key in self._tied[f] if not is_used(f, key)]

    def add_blank_entries(self, grades: Grades, words: Words) -> None:
        """Add an entry to fill in for each new thing that needs a decision."""
        if self._path.exists():  # it may have been edited while the class was marked
            self._read(TomlFile(self._path))
        entries = [entry for result in grades.submissions for entry in self._entries(result, words)]
        if entries or not self._path.exists():
            head = self._text.rstrip() or self._head(words)
            write_atomically(self._path, "\n\n".join([head, *entries]).encode() + b"\n")

    def save(self, changes: Mapping[Subject, Decision | None], words: Words) -> None:
        """Replace decisions in the file, or with None withdraw them. The rest stays as typed."""
        pieces = _TABLE_START.split(self._text or self._head(words))
        subjects = list(map(_subjects_in, pieces))
        if any(found is None or len(found) > 1 for found in subjects):  # not one to a table
            entries = {(f, k): d for f in self.decisions for k, d in self.decisions[f].items()}
            pieces = [f"{self._head(words)}\n\n", *starmap(_entry, entries.items())]
            subjects = list(map(_subjects_in, pieces))
        kept = "".join(
            p for p, about in zip(pieces, subjects) if changes.keys().isdisjoint(about or ())
        )
        added = "".join(_entry(subject, new) for subject, new in changes.items() if new)
        text = f"{kept.rstrip()}\n\n{added}".rstrip() + "\n"
        write_atomically(self._path, text.encode())
        self._text, self._bytes = text, text.encode()
        for (file, key), new in changes.items():
            for decisions in (self.decisions, self._tied):
                decisions.setdefault(file, {}).pop(key, None)
                if new:
                    decisions[file][key] = new

    @property
    def is_outdated(self) -> bool:
        """Whether the file has been changed by another since it was read."""
        return self._bytes != self._bytes_now()

    def _bytes_now(self) -> bytes:
        return read_bytes(self._path) if self._path.exists() else b""

    def _head(self, words: Words) -> str:
        return f"{comment(words('overrides-head'))}\nversion = {VERSION}"

    def _tie(self, folder: Path, last_run: Grades | None) -> None:
        """Record, for each filled-in decision, the answer that it was made on."""
        ties = _read_ties(folder)
        results = {result.file: result for result in last_run.submissions} if last_run else {}
        for file, decisions in self.decisions.items():
            seen = results.get(file, SubmissionResult(file, ""))
            copy = folder / (seen.marked_copy or "")
            answers = _answers_shown(seen, copy.is_file()) if file in results else {}
            for key, decision in decisions.items():
                if decision.ruling == Decision().ruling:
                    continue
                tied = ties.get((file, key), Decision())
                if tied.ruling == decision.ruling and decision.answer in (None, tied.answer):
                    decision = tied
                elif decision.answer is None:
                    checksum = seen.checksum or None
                    decision = decision._replace(answer=answers.get(key), checksum=checksum)
                self._tied.setdefault(file, {})[key] = decision
                if decision.answer is None and copy.is_file():
                    self._copies[file] = copy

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
        wanted += [(w.key, shorten(w.text, _LONGEST_QUOTE), 1) for w in result.written]
        if result.written:
            wanted.append((EXTRA, words("overrides-written"), 1))
        for key, why, points in wanted:
            if key not in self.decisions.get(result.file, ()):
                heading = f"[{quoted(result.file)}.{quoted(key)}]"
                yield f'{heading}\n{comment(why)}\n# points = {points:g}\n# feedback = ""'


def read_grades(folder: Path) -> Grades | None:
    """The results that the last run left in a folder, if any."""
    if not (folder / GRADES).exists():
        return None
    with refusing_damage(folder):
        return Grades.from_json(read_bytes(folder / GRADES))


def _read_ties(folder: Path) -> dict[Subject, Decision]:
    if not (folder / TIES).exists():
        return {}
    with refusing_damage(folder):
        ties = orjson.loads(read_bytes(folder / TIES))
        return {(file, key): Decision(**ties[file][key]) for file in ties for key in ties[file]}


@contextmanager
def refusing_damage(folder: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, KeyError, TypeError, AttributeError):
        raise SheetfitError("grading.damaged_records", ties=TIES, folder=str(folder)) from None


def _answers_shown(result: SubmissionResult, has_copy: bool) -> dict[str, str]:
    """The fingerprints of the answers that the last run showed the teacher, where known."""
    answers = result.answers
    if not result.checksum and not result.error and not has_copy:  # 0.1.0 kept no fingerprints
        answers[EXTRA] = fingerprints.of_texts(written.text for written in result.written)
    return {key: answer for key, answer in answers.items() if answer}


def _entry(subject: Subject, decision: Decision) -> str:
    """A decision as a table of overrides.toml."""
    lines = ["[{}.{}]".format(*map(quoted, subject))]
    for name in _KINDS:
        value = getattr(decision, name)
        if value is not None:
            lines.append(f"{name} = {quoted(value) if isinstance(value, str) else float(value)}")
    return "\n".join(lines) + "\n\n"


@lru_cache(20_000)  # a class's entries, so that a decision parses only its own
def _subjects_in(piece: str) -> list[Subject] | None:
    """The (file, item) pairs in a piece of overrides.toml; None if it is no valid TOML alone."""
    try:
        files = tomllib.loads(piece)
    except tomllib.TOMLDecodeError:
        return None
    return [(file, key) for file in files if isinstance(files[file], dict) for key in files[file]]
