"""Reading a formula that a person typed, in one language. Every word must mean something."""

import re
from collections.abc import Iterable, Iterator

from sheetfit.formula import syntax
from sheetfit.formula.locales import LOCALES, Locale
from sheetfit.formula.parser import TRIMS, FormulaError, Parser
from sheetfit.formula.tree import ETA, Call, Name, Node, Variables, scoped_operands
from sheetfit.formula.vocabulary import excel_functions
from sheetfit.i18n.messages import Message
from sheetfit.limits import FORMULA_TEXT_LENGTH
from sheetfit.values import Value

_TAKE_FUNCTIONS = ("BYCOL", "BYROW", "GROUPBY", "MAKEARRAY", "MAP", "PIVOTBY", "REDUCE", "SCAN")
_LEAST_LIKENESS = 0.7  # of a word and its suggested spelling; about two typos in seven letters


class TypedParser(Parser):
    """A parser that also refuses unknown functions and names, and suggests what was meant."""

    def __init__(self, text: str, locale: Locale, names: Iterable[str]) -> None:
        super().__init__(text, locale)
        self.tree: Node | None = None
        self._names = {name.upper(): name for name in names}
        self._places: dict[str, int] = {}  # where each word that stands alone first does
        self._unknown_calls: dict[str, int] = {}
        self._known_calls = 0
        self._syntax_error: FormulaError | None = None
        self._unknown = ("", 0, False)  # the word, its place, and whether it is called

    def attempt(self) -> Node | None:
        """The formula's tree, or None if it has a mistake, which `ranked_error` then gives."""
        try:
            tree = self.formula()
        except FormulaError as mistake:
            self._syntax_error = mistake
            return None
        if unknown := next(self._unknown_words(tree), None):
            self._unknown = unknown
        else:
            self.tree = tree
        return self.tree

    def ranked_error(self) -> tuple[tuple[float, ...], FormulaError]:
        """The mistake, after a rank that is higher the likelier this language was meant."""
        if self._syntax_error:
            return (self._known_calls, self._syntax_error.position, 0), self._syntax_error
        word, place, called = self._unknown
        likeness, meant = self._suggestion(word, called)
        cause = Message("input.no_function" if called else "input.no_name", word=word)
        if likeness == 1 and called:
            cause = Message("input.no_function_in", word=word, language=self.locale.language)
        if meant:
            cause = Message("input.did_you_mean", cause=cause, meant=meant)
        elif not called:
            cause = Message("input.quote_text", cause=cause)
        return (self._known_calls, len(self.text) + 1, likeness), self.error(cause, place)

    def function_name(self, word: str, position: int) -> str:
        if english := self.locale.function_named(word):
            self._known_calls += 1
        elif word not in syntax.FILE_OPERATORS and word not in TRIMS:
            self._unknown_calls.setdefault(word, position)
        return english or word

    def name(self, word: str, position: int) -> Node:
        if isinstance(node := super().name(word, position), Name):
            self._places.setdefault(node.name.upper(), position)
        return node

    def _call(self, word: str, position: int) -> Node:
        node = super()._call(word, position)
        if isinstance(node, Call) and node.name in _TAKE_FUNCTIONS:
            return Call(
                node.name, tuple(self._function_argument(each, position) for each in node.operands)
            )
        return node

    def _function_argument(self, node: Node, call_position: int) -> Node:
        """An argument, with a bare function name such as the SUM of `BYROW(A1:C9, SUM)` marked."""
        word = node.name.upper() if isinstance(node, Name) else ""
        english = self.locale.function_named(word)
        if not english or word in self._names or self._places.get(word, 0) < call_position:
            return node
        del self._places[word]
        return Name(ETA + english)

    def _value(self, match: re.Match[str]) -> Value:
        value = super()._value(match)
        if isinstance(value, str) and len(value) > FORMULA_TEXT_LENGTH:
            cause = Message("input.formula_text_too_long", limit=FORMULA_TEXT_LENGTH)
            raise self.error(cause, match.start("text"))
        return value

    def _unknown_words(self, tree: Node) -> Iterator[tuple[str, int, bool]]:
        """Each word that means nothing, with its position and whether it is called."""
        waiting: list[tuple[Node, Variables]] = [(tree, {})]
        while waiting:
            node, variables = waiting.pop()
            if isinstance(node, Call):
                waiting += reversed([*scoped_operands(node, variables)])
            else:
                waiting += ((each, variables) for each in reversed(getattr(node, "operands", ())))
            if not isinstance(node, Call | Name) or node.name.startswith(ETA):
                continue
            if (word := node.name.upper()) in variables or word in self._names:
                continue
            if isinstance(node, Name):
                yield node.name, self._places.get(word, max(0, self.text.find(node.name))), False
            elif word in self._unknown_calls:
                yield word, self._unknown_calls[word], True

    def _suggestion(self, word: str, called: bool) -> tuple[float, str | None]:
        """The known word that an unknown one is most like, after their likeness from 0 to 1."""
        from difflib import SequenceMatcher, get_close_matches

        word, locale = word.upper(), self.locale
        if not called and locale.function_named(word):
            return 1, f"{word}()"
        for other in LOCALES:
            if (english := other.function_named(word)) and (called or word in other.logicals):
                return 1, locale.local_name(english)
        words = map(locale.local_name, excel_functions()) if called else locale.logicals
        spellings = {each: each for each in words} | self._names
        if near := get_close_matches(word, spellings, 1, _LEAST_LIKENESS):
            return SequenceMatcher(None, near[0], word).ratio(), spellings[near[0]]
        return 0, None
