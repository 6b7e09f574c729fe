"""Typed formulas, and finding the language that they are in."""

import re
from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple

from sheetfit.errors import SheetfitError
from sheetfit.formula import syntax
from sheetfit.formula.locales import ENGLISH, LOCALES, Locale
from sheetfit.formula.printer import to_display
from sheetfit.formula.tree import Node
from sheetfit.formula.user_input.constants import TypedConstant, looks_numeric, read_constant
from sheetfit.formula.user_input.parser import TypedParser
from sheetfit.i18n.messages import Message

# English Excel on a computer whose region has the decimal comma.
_ENGLISH_ABROAD = Locale("en", "English")
_ALL = (*LOCALES, _ENGLISH_ABROAD)
# Dutch and French spell these old functions as English spells their successors.
_SUCCESSORS = {"NORMINV(": "NORM.INV(", "GAMMAINV(": "GAMMA.INV(", "VARP(": "VAR.P("}
# What word processors and Chinese keyboards make of a formula's marks.
_PLAIN_MARKS = str.maketrans("\u2212\u2013\uff1d\uff08\uff09\uff0c\uff1a\uff1b", "--=(),:;")
_QUOTED = rf"({syntax.TEXT}|{syntax.QUOTED_SHEET}|{syntax.BRACKETS})"
_CURLY = r"([\u201c-\u201e][^\u201c-\u201e\"]*+[\u201c-\u201e\"]|[\u2018\u2019][^\u2019]++\u2019)"


class TypedFormula(NamedTuple):
    """A formula that was typed, as opposed to a `TypedConstant`."""

    tree: Node


def read_formula(text: str, locale: Locale | None, names: Collection[str] = ()) -> Node:
    """Parse a typed formula. `names` are the workbook's defined names and tables.

    Without a locale, English is tried first, and then all other languages, which must agree.
    """
    text = _with_plain_marks(text)
    rounds = [[ENGLISH], _ALL[1:]] if locale is None else [[locale]]
    if locale and locale.decimal == ",":
        rounds.append([_ENGLISH_ABROAD, ENGLISH])
    tried: list[TypedParser] = []
    for locales in rounds:
        parsers = [TypedParser(text, each, names) for each in locales]
        tried += parsers
        if readings := {parser.locale: tree for parser in parsers if (tree := parser.attempt())}:
            if locale is None and _ENGLISH_ABROAD in readings:
                _refuse_thousands(text)
            return _only_reading(readings, text)
    _, likeliest = max((parser.ranked_error() for parser in tried), key=lambda pair: pair[0])
    raise likeliest


def read_entries(
    texts: Sequence[str], locale: Locale | None, names: Collection[str] = (), date1904: bool = False
) -> list[TypedFormula | TypedConstant]:
    """Read texts that are typed together. Without a locale, constants follow the formulas'."""
    trees = {text: tree for text in texts if (tree := _read_if_formula(text, locale, names))}
    locales = [locale] if locale else list(_ALL)
    if locale is None and any(text not in trees for text in texts):
        locales = _locales_of(trees, names)
    constant = partial(read_constant, locales=locales, date1904=date1904, is_inferred=not locale)
    return [TypedFormula(trees[text]) if text in trees else constant(text) for text in texts]


def _read_if_formula(text: str, locale: Locale | None, names: Collection[str]) -> Node | None:
    """The formula that a text is, or None if it is a constant."""
    start = text.lstrip()[:2].translate(_PLAIN_MARKS)
    if start.startswith(("=", "{=")):
        return read_formula(text, locale, names)
    if start.startswith(("+", "-")) and not looks_numeric(text):
        try:
            return read_formula(text, locale, names)
        except SheetfitError:
            return None  # `-A1` is a formula, but `- see the note` is text
    return None


def _locales_of(trees: dict[str, Node], names: Collection[str]) -> list[Locale]:
    """The locales that all these formulas may be in, or all of them if the formulas disagree."""
    locales = list(_ALL)
    for text, tree in trees.items():
        parsers = (TypedParser(_with_plain_marks(text), each, names) for each in locales)
        readings = ((parser.locale, parser.attempt()) for parser in parsers)
        locales = [each for each, read in readings if read and _meaning(read) == _meaning(tree)]
    return locales or list(_ALL)


def _with_plain_marks(text: str) -> str:
    """The text with plain signs and quotes, and no braces as in `{=...}`. Positions are kept."""

    def plain(match: re.Match[str]) -> str:
        if curly := match[2]:
            quote = "'" if curly[0] in "\u2018\u2019" else '"'
            return quote + curly[1:-1] + quote
        return match[1] or match[0].translate(_PLAIN_MARKS)

    if not text.isascii():
        text = re.sub(rf"{_QUOTED}|{_CURLY}|[^\0-~]", plain, text)
    bare = text.strip()
    return f" {bare[1:-1]}" if bare.startswith("{=") and bare.endswith("}") else text


def _only_reading(readings: dict[Locale, Node], text: str) -> Node:
    """The formula that all the languages read. Different readings are refused."""
    first, *others = readings
    for other in others:
        if _meaning(readings[other]) != _meaning(readings[first]):
            one, another = (_in_language(readings[each], each) for each in (first, other))
            raise SheetfitError("input.two_formulas", text=text.strip(), one=one, other=another)
    return readings[first]


def _in_language(tree: Node, locale: Locale) -> Message:
    code = "input.in_english_abroad" if locale is _ENGLISH_ABROAD else "input.in_language"
    return Message(code, formula=to_display(tree), language=locale.language, locale=locale.code)


def _meaning(tree: Node) -> str:
    """The formula's text in a form that is equal for formulas that calculate alike."""
    return re.sub(r"[\w.]+\(", lambda call: _SUCCESSORS.get(call[0], call[0]), to_display(tree))


def _refuse_thousands(text: str) -> None:
    """Refuse a number such as that of `=A1*1,000`, which may be one or a thousand."""
    bare = re.sub(_QUOTED, "", text)
    if ";" not in bare and (number := re.search(r"(?<![\w,$])[1-9]\d{0,2},\d{3}(?!\d)", bare)):
        raise SheetfitError("input.comma_in_formula", text=number[0])
