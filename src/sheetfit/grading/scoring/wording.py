"""Titles, feedback and formulas in the language of the class."""

from collections.abc import Sequence

from sheetfit.errors import SheetfitError
from sheetfit.formula.locales import locale_named
from sheetfit.formula.parser import FormulaError, parse
from sheetfit.formula.printer import to_display
from sheetfit.grading.answer_key.items import Item
from sheetfit.grading.checking.verdicts import ItemVerdict
from sheetfit.grading.scoring.marks import SubmissionResult
from sheetfit.grading.workbook.formulas import Filled
from sheetfit.i18n.catalogue import find_translated, templates, translated_languages
from sheetfit.i18n.messages import Message, Wordable
from sheetfit.i18n.wording import Wording
from sheetfit.values import Error, Value

_LONGEST_QUOTE, _LONGEST_TITLE = 400, 80  # characters that still fit a row of feedback
_MOST_LISTED = 8  # cells or names in one sentence


class Words(Wording):
    """The grading catalogue in one language, with that language's formulas and numbers."""

    def __init__(self, language: str) -> None:
        found = find_translated(language)
        if found is None:
            known = ", ".join(spoken.code for spoken in translated_languages())
            raise SheetfitError("grading.unknown_language", language=language, known=known)
        super().__init__(found, "grading")
        self.templates = {**self.templates, **templates(found, "classwork")}
        self._locale = locale_named(self.language)

    def with_cause(self, sentence: str, cause: Wordable) -> str:
        """A sentence that quotes a cause from the reader, in this language too."""
        return self(sentence, cause=cause.worded(self.language))

    def points(self, number: float) -> str:
        return self.format_number(round(number, 2))

    def score(self, result: SubmissionResult) -> str:
        return self(
            "score-of", score=self.points(result.score or 0), max=self.points(result.max_score)
        )

    def title(self, item: Item, label: str) -> str:
        name = item.tool.tool.replace(" ", "-") if item.tool else item.kind
        kind = "" if item.kind == "cells" else self(f"item-{name}")
        return self("colon").join(filter(None, (kind, _shortened(label, _LONGEST_TITLE))))

    def formula(self, filled: Filled, row: int, column: int) -> str:
        """A cell's formula as the formula bar of this language shows it."""
        cell = filled.address.area[:2] if filled.is_array else (row, column)
        text = filled.formula.text_at(*cell)
        try:
            return _shortened(to_display(parse(text), self._locale), _LONGEST_QUOTE)
        except FormulaError:
            return _shortened(f"={text}", _LONGEST_QUOTE)

    def constant(self, value: Value) -> str | None:
        """A typed number or text, as feedback quotes it."""
        if isinstance(value, str):
            return self("quotation", text=_shortened(value, _LONGEST_QUOTE))
        return self.format_number(value, 15) if isinstance(value, float) else None

    def feedback(self, finding: ItemVerdict, formula: str | None, earns_all: bool) -> str:
        """The sentence that explains a finding, after the student's formula if that is at fault."""
        details = {name: self._detail(name, value) for name, value in finding.details.items()}
        sentence = finding.reason or finding.mistake or finding.verdict
        if finding.verdict == "typed-in" and earns_all:
            sentence = "typed-accepted"
        said = self(f"say-{sentence}", **self._functions(), **details)
        is_quoted = formula and finding.verdict != "correct" and sentence != "typed-accepted"
        return self("say-quoted", formula=formula, advice=said) if is_quoted else said

    def why(self, finding: ItemVerdict) -> str:
        """The sentence that says why some cells were taken for the answer."""
        if not (finding.found and finding.signs):
            return ""
        signs = self.listing([self(f"sign-{sign}") for sign in finding.signs])
        return self("matched-by", cells=str(finding.found), signs=signs)

    def some(self, things: Sequence[object]) -> str:
        """The first few of a list."""
        names = [str(thing) for thing in things[:_MOST_LISTED]]
        if len(things) > _MOST_LISTED:
            names.append(self("list-more", count=len(things) - _MOST_LISTED))
        return self.listing(names)

    def _functions(self) -> dict[str, str]:
        names = ("CORREL", "RSQ", "SLOPE", "INTERCEPT", "LINEST", "STDEV.S", "STDEV.P", "T.INV.2T")
        return {name.replace(".", "_"): self._locale.local_name(name) for name in names}

    def _detail(self, name: str, value: object) -> str:
        """One of a finding's details, in this language."""
        if isinstance(value, Message):
            return value.worded(self.language)
        if isinstance(value, list):
            return self.some(value)
        if isinstance(value, float):
            return self.format_number(value)
        if isinstance(value, Error):
            return self._locale.error_text(value)
        return self._locale.local_name(str(value)) if name == "function" else str(value)


def _shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"
