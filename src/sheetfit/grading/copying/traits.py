"""A submission's traits: its own words, mistakes and formulas, whatever their place and style.

The exercise's own words, the data and the right formulas are no traits: everyone may have those.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from textwrap import shorten

import numpy as np
import orjson

from sheetfit.formula.tree import references
from sheetfit.grading.answer_key.items import Item
from sheetfit.grading.answer_key.key import Key
from sheetfit.grading.checking.attempt import Attempt
from sheetfit.grading.checking.verdicts import CORRECT, FOLLOW_THROUGH, WRONG, ItemVerdict
from sheetfit.grading.copying.stamps import Stamp, column_fingerprints, read_stamp
from sheetfit.grading.scoring.fingerprints import of_texts
from sheetfit.grading.scoring.marks import SubmissionResult
from sheetfit.grading.workbook import trees
from sheetfit.grading.workbook.indexed import IndexedWorkbook
from sheetfit.grading.workbook.labels import label_key
from sheetfit.grading.workbook.lines import lines_in, numbers_in
from sheetfit.grading.written.model_answers import exercise_words, model_answers
from sheetfit.values import Ints, is_number, is_text

TRAITS = "traits.json"  # in the output folder, so that later files are compared with earlier ones
TEXT, LABEL, MISTAKE, FORMULA = "text", "label", "mistake", "formula"
SHEETS, KEYS_OWN = "sheets", "key"
# Weights: how unlikely it is that two who work alone both have such a thing.
_SLIP, _ODD_MISTAKE, _EXTRA_FORMULA, _LABEL, _OWN_SHEET = 1.0, 2.5, 0.5, 0.25, 1.0
_FEWEST_SHEETS = 2  # of the student's own; one is what any right solution may have
_BYTES_TO_A_WEIGHT, _HEAVIEST_TEXT = 16, 6.0  # about three words weigh 1
_SHORTEST_SENTENCE = 24  # bytes; a shorter text is a phrase that anyone may choose
_SHORTEST_QUOTATION = 60  # bytes of the key's own words, which nobody repeats by chance
_MOST_OF_A_KIND, _LONGEST_SHOWN = 200, 160  # traits, and characters of each
_FIRST_CELLS = 12  # of an answer, which tell it from others


@dataclass
class Trait:
    """A text, wrong answer, formula or sheet of a submission that a copy would have too."""

    kind: str
    fingerprint: str
    weight: float
    text: str
    place: str


@dataclass
class Profile:
    """A submission's traits and data fingerprints, by which it is compared with the others."""

    traits: list[Trait] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)  # fingerprints of data that the key lacks
    stamp: Stamp | None = None
    has_invented_data: bool = False  # most numbers are not the key's, so it is not just a part
    lacked_labels: list[str] = field(default_factory=list)  # of the key's, as `label_key` has them


def profile_of(
    attempt: Attempt, findings: Mapping[Item, ItemVerdict], result: SubmissionResult
) -> Profile:
    """A submission's traits, stamp and data fingerprints, for comparing it with others."""
    key, book = attempt.key, attempt.book
    traits = [
        *_texts(key, book, result),
        *_mistakes(attempt, findings, result),
        *_extra_formulas(attempt, findings),
        *_own_sheets(key, book),
        *_key_only_texts(key, book, result),
    ]
    profile = Profile(
        list({t.fingerprint: t for t in traits}.values()), [], read_stamp(book.document)
    )
    lacked = key.book.labels.places.keys() - book.labels.places.keys()
    profile.lacked_labels = [words[:_LONGEST_SHOWN] for words in sorted(lacked)[:_MOST_OF_A_KIND]]
    if attempt.has_own_data or profile.stamp:
        columns = [trials[0] for trials in attempt.data.series]
        if profile.stamp:  # its data count also where no answer uses them
            columns += [numbers_in(book, line) for line in lines_in(book, across=False)]
        given = [numbers_in(key.book, line) for line in key.inputs.series]
        known = column_fingerprints(given)
        profile.columns = sorted(set(column_fingerprints(columns)).difference(known))
        is_new = (~np.isin(own, theirs) for own, theirs in zip(columns, given))
        profile.has_invented_data = any(new.mean() > 0.5 for new in is_new if len(new))
    return profile


def profiles_to_json(profiles: Mapping[str, Profile]) -> bytes:
    return orjson.dumps(profiles, default=list)


def profiles_from_json(data: bytes) -> dict[str, Profile]:
    profiles = {}
    for file, fields in orjson.loads(data).items():
        traits = [Trait(**trait) for trait in fields.pop("traits")]
        stamp = fields.pop("stamp")
        profiles[file] = Profile(traits, stamp=stamp and Stamp(*stamp), **fields)
    return profiles


def _trait(kind: str, identity: list[str], weight: float, text: str, place: object) -> Trait:
    shown = text if len(text) <= _LONGEST_SHOWN else shorten(text, _LONGEST_SHOWN, placeholder="…")
    return Trait(kind, of_texts([kind, *identity]), weight, shown, str(place))


def _texts(key: Key, book: IndexedWorkbook, result: SubmissionResult) -> Iterator[Trait]:
    """The student's own sentences and labels."""
    theirs, given = key.book.labels.places, exercise_words(key)
    texts = {label_key(answer.text): (answer.text, answer.found) for answer in result.written}
    own = [w for w in book.labels.places if w not in given and w not in texts]
    for words in own[:_MOST_OF_A_KIND]:
        index = book.labels.places[words][0]
        if len(words.encode()) < _SHORTEST_SENTENCE:
            texts[words] = book.labels.texts[index], str(book.cells.bounds([index]))
    longest = sorted(texts, key=len, reverse=True)[:_MOST_OF_A_KIND]
    for words in (words for words in longest if words not in theirs):
        size = len(words.encode())
        if size < _SHORTEST_SENTENCE:
            yield _trait(LABEL, [words], _LABEL, *texts[words])
        else:
            weight = min(size / _BYTES_TO_A_WEIGHT, _HEAVIEST_TEXT)
            yield _trait(TEXT, [words], weight, *texts[words])


def _mistakes(
    attempt: Attempt, findings: Mapping[Item, ItemVerdict], result: SubmissionResult
) -> Iterator[Trait]:
    """The wrong answers, each known by its item and its values."""
    book = attempt.book
    for item, mark in zip(attempt.key.scored, result.items):
        finding = findings[item]
        if finding.verdict != WRONG or finding.found is None:
            continue
        values = _values(book, book.cells.line(finding.found)) if item.has_cells else []
        is_odd = bool(values) and not finding.mistake and not finding.reason
        shown = " ".join([mark.title or mark.key, mark.formula or "".join(values[:1])])
        identity = [item.key, finding.mistake or finding.reason, *values]
        yield _trait(MISTAKE, identity, _ODD_MISTAKE if is_odd else _SLIP, shown, finding.found)


def _extra_formulas(attempt: Attempt, findings: Mapping[Item, ItemVerdict]) -> Iterator[Trait]:
    """The formulas that are no answer and lead to no right one, by their functions and values."""
    key, book = attempt.key, attempt.book
    answers = book.mask(finding.found for finding in findings.values() if finding.found)
    owners = set(book.owners[answers].tolist())
    extra = [filled for place, filled in enumerate(book.formulas) if place not in owners]
    if not extra:
        return
    right = [
        f.found for f in findings.values() if f.found and f.verdict in (CORRECT, FOLLOW_THROUGH)
    ]
    steps = set(book.chain(np.flatnonzero(book.mask(right))).formulas)
    known = key.cached(_extra_formulas, lambda: _results_in(key))
    for filled in [filled for filled in extra if filled not in steps][:_MOST_OF_A_KIND]:
        values = _values(book, book.cells.line(filled.address))
        if references(filled.tree) and values and values[0] not in known:
            text = "=" + filled.formula.text_at(*filled.address.area[:2])
            identity = [*trees.functions(filled.tree), *values]
            yield _trait(FORMULA, identity, _EXTRA_FORMULA, text, filled.address)


def _results_in(key: Key) -> set[str]:
    """The first value of each formula in the key and the hand-out."""
    return {
        value
        for book in filter(None, (key.book, key.handout))
        for filled in book.formulas
        for value in _values(book, book.cells.line(filled.address)[:1])
    }


def _own_sheets(key: Key, book: IndexedWorkbook) -> Iterator[Trait]:
    """A trait for how the numbers are spread over the sheets that the student has added."""
    books = list(filter(None, (key.book, key.handout)))
    added = set(book.sheet_names).difference(*(given.sheet_names for given in books))
    if len(added) < _FEWEST_SHEETS:
        return
    given = key.cached(_own_sheets, lambda: {c for b in books for c in _contents(b).values()})
    own = {
        n: content for n, content in _contents(book).items() if n in added and content not in given
    }
    if len(own) >= _FEWEST_SHEETS:
        identity = sorted(own.values())
        yield _trait(SHEETS, identity, _OWN_SHEET * len(own), ", ".join(own), next(iter(own)))


def _contents(book: IndexedWorkbook) -> dict[str, str]:
    """A fingerprint of the numbers on each sheet that has any, wherever they stand on it."""
    numbers = is_number(book.values)
    columns = {
        name: book.values[numbers & (book.cells.sheets == book.cells.sheet_names.index(name))]
        for name in book.sheet_names
    }
    filled = {name: values for name, values in columns.items() if len(values)}
    return dict(zip(filled, column_fingerprints(filled.values())))


def _key_only_texts(key: Key, book: IndexedWorkbook, result: SubmissionResult) -> Iterator[Trait]:
    """The texts that only the key should have: its written answers, and its hidden sheets'."""
    secrets = key.cached(_key_only_texts, lambda: _secret_words(key))
    own = {label_key(answer.text): (answer.text, answer.found) for answer in result.written}
    for words in secrets & book.labels.places.keys():
        index = book.labels.places[words][0]
        own[words] = book.labels.texts[index], str(book.cells.bounds([index]))
    for words in sorted(secrets & own.keys())[:_MOST_OF_A_KIND]:
        yield _trait(KEYS_OWN, [words], len(words.encode()) / _SHORTEST_QUOTATION, *own[words])


def _secret_words(key: Key) -> set[str]:
    labels, cells = key.book.labels, key.book.cells
    hidden = {
        words
        for words, places in labels.places.items()
        if all(cells.place(index)[0] in key.hidden_sheets for index in places)
    }
    secrets = hidden | model_answers(key)
    if key.handout:
        secrets -= exercise_words(key)
    return {words for words in secrets if len(words.encode()) >= _SHORTEST_SENTENCE}


def _values(book: IndexedWorkbook, cells: Ints) -> list[str]:
    """The first numbers and texts among some cells, to the digits that every program agrees on."""
    values = book.raw[cells]
    first = values[is_number(values) | is_text(values)][:_FIRST_CELLS]
    return [f"{v:.9g}" if isinstance(v, float) else str(v) for v in book.texts.unbox_all(first)]
