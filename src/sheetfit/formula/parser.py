"""The parser: from a formula's text to its tree."""

import re
from functools import cache, lru_cache
from math import inf
from typing import NamedTuple

from sheetfit.errors import SheetfitError
from sheetfit.formula import syntax
from sheetfit.formula.locales import ENGLISH, Locale
from sheetfit.formula.references import range_node, sheets_in, table_node, trimmed
from sheetfit.formula.tree import (
    ETA,
    Application,
    ArrayConstant,
    Call,
    Constant,
    External,
    Name,
    Node,
    Operation,
    TableReference,
)
from sheetfit.i18n.messages import Message
from sheetfit.limits import FORMULA_LENGTH, FORMULA_NESTING
from sheetfit.values import Error, Value

_FILE_PREFIX = re.compile(r"_xl(?:fn|ws|pm|op)\.", re.IGNORECASE)
TRIMS = {"_TRO_ALL": (True, True), "_TRO_LEADING": (True, False), "_TRO_TRAILING": (False, True)}
_EXCERPT = 60  # characters that are shown on each side of a mistake
# What is wrong where one of these stands, or the text ends, in place of an operand or an operator.
_NO_OPERAND = {
    "": "formula.ends_early",
    '"': "formula.unclosed_text",
    "'": "formula.unclosed_sheet",
    "[": "formula.unclosed_bracket",
    "#": "formula.unknown_error_value",
}
_NO_OPERATOR = {"": "formula.unclosed_parenthesis", ")": "formula.unopened_parenthesis"}


class FormulaError(SheetfitError):
    """A formula that cannot be read. Its message is the cause, the formula and a caret."""

    def __init__(self, cause: Message, formula: str, position: int) -> None:
        from unicodedata import east_asian_width

        self.cause, self.formula, self.position = cause, formula, position
        line = re.sub(r"[\s\x00-\x1f]", " ", formula)
        before, after = line[:position], line[position:]
        before = before if len(before) <= _EXCERPT else "…" + before[-_EXCERPT:]
        after = after if len(after) <= _EXCERPT else after[:_EXCERPT] + "…"
        width = sum(2 if east_asian_width(character) in "WF" else 1 for character in before)
        caret = " " * width + "^"
        super().__init__("formula.unreadable", cause=cause, excerpt=before + after, caret=caret)

    def __reduce__(self):  # type: ignore[no-untyped-def]
        return type(self), (self.cause, self.formula, self.position)


@lru_cache(maxsize=4096)
def parse(text: str) -> Node:
    """Read a formula as files spell it, with or without its "="."""
    return Parser(text, ENGLISH).formula()


class _Patterns(NamedTuple):
    """One locale's regular expressions for operands, operators and array elements."""

    operand: re.Pattern[str]
    operator: re.Pattern[str]
    element: str  # compiled when it is needed, as few formulas have an array constant


@cache
def _patterns(decimal: str, array_columns: str, errors: tuple[str, ...]) -> _Patterns:
    """The regular expressions for the tokens of a locale with these marks and error values."""
    point = re.escape(decimal)
    # Where the point is a comma, `1,` is more likely a misplaced separator than a number.
    fraction = rf"{point}[0-9]{'*' if decimal == '.' else '+'}"
    number = rf"(?:[0-9]++(?:{fraction})?|{point}[0-9]++)(?:[Ee][-+]?[0-9]++)?"
    error = "(?i:" + "|".join(map(re.escape, sorted(errors, key=len, reverse=True))) + ")"
    word = f"{syntax.NAME_CHARACTER}++"
    sheets = rf"(?:\[[^\[\]]++\])?(?:(?![A-Za-z]{{1,3}}[0-9]+:){syntax.NAME}:)?(?:{word})?"
    operand = rf"""\s*+(?:
        (?P<sheet>(?:{syntax.QUOTED_SHEET}|{sheets}|\#REF(?=!(?:[$\#]|{word})))!)?
        (?: (?P<range>{syntax.RANGE})
          | (?P<name>{syntax.NAME})(?:(?P<call>\()|(?P<table>{syntax.BRACKETS}))?
          | (?P<error>{error}) )
        | (?P<number>{number}) | (?P<text>{syntax.TEXT}) | (?P<columns>{syntax.BRACKETS})
        | (?P<mark>[\s\S]?) )"""
    element = rf"""(?x)\s*+(?:(?P<number>[-+]?{number})|(?P<text>{syntax.TEXT})|(?P<error>{error})
        |(?P<name>[^\W\d]+))\s*+(?P<next>[;}}{re.escape(array_columns)}]?)"""
    operator = r"\s*+(<[=>]|>=|[\s\S]?)"
    return _Patterns(re.compile(operand, re.VERBOSE), re.compile(operator), element)


class Parser:
    """An operator-precedence parser for one formula in one language.

    Operators wait on a stack, so that only parentheses make it recurse.
    """

    def __init__(self, text: str, locale: Locale) -> None:
        self.text, self.locale = text, locale
        self.position = 0
        self._patterns = _patterns(locale.decimal, locale.array_columns, tuple(locale.errors))
        self._depths = {"functions": 0, "parentheses": 0}

    def formula(self) -> Node:
        """Parse the whole text, or raise FormulaError."""
        text = self.text
        if len(text) > FORMULA_LENGTH and len(_FILE_PREFIX.sub("", text)) > FORMULA_LENGTH:
            raise self.error(Message("formula.too_long", limit=FORMULA_LENGTH), 0)
        if text.lstrip().startswith("="):
            self.position = text.index("=") + 1
        node, end = self._expression(unions=True)
        if end:
            raise self._unexpected(end)
        return node

    def error(self, cause: Message, position: int) -> FormulaError:
        """The exception for a mistake at a position in the formula."""
        return FormulaError(cause, self.text, position)

    def function_name(self, word: str, position: int) -> str:
        """The English name for an upper-case word that is called."""
        return word

    def name(self, word: str, position: int) -> Node:
        """The node for a word that stands alone: a logical, or else a name."""
        logical = self.locale.logicals.get(word.upper())
        if logical is not None:
            return Constant(logical)
        if word.startswith(ETA):
            return Name(ETA + _FILE_PREFIX.sub("", word[len(ETA) :]).upper())
        return Name(_FILE_PREFIX.sub("", word), optional=word.startswith("_xlop."))

    def _expression(self, unions: bool) -> tuple[Node, str]:
        """An expression, and the symbol that ended it, which is empty at the end of the text."""
        waiting: list[tuple[int, str, Node | None, int]] = []  # rank, symbol, left operand, place
        while True:
            while isinstance(node := self._operand(), str):
                waiting.append((syntax.PREFIX_RANKS[node], node, None, self.position))
            while True:
                symbol, rank = self._operator(node, unions)
                while waiting and waiting[-1][0] >= rank:
                    _, earlier, left, place = waiting.pop()
                    operands = (node,) if left is None else (left, node)
                    node = self._operation(earlier, operands, place)
                if not rank:
                    return node, symbol
                if symbol not in syntax.POSTFIX_RANKS:
                    break
                node = self._operation(symbol, (node,), self.position)
            waiting.append((rank, symbol, node, self.position))

    def _operator(self, left: Node, unions: bool) -> tuple[str, int]:
        """The next symbol and its rank, which is 0 if it ends the expression."""
        match = self._patterns.operator.match(self.text, self.position)
        assert match
        symbol, start, self.position = match[1], self.position, match.end()
        if unions and symbol == self.locale.separator:
            return ",", syntax.INFIX_RANKS[","]
        if symbol in ",;)":
            return symbol, 0
        if rank := syntax.INFIX_RANKS.get(symbol) or syntax.POSTFIX_RANKS.get(symbol):
            return symbol, rank
        if match.start(1) > start and _may_be_reference(left):
            self.position = match.start(1)
            return " ", syntax.INFIX_RANKS[" "]
        return symbol, 0

    def _operation(self, symbol: str, operands: tuple[Node, ...], end: int) -> Node:
        if symbol not in syntax.REFERENCE_OPERATORS or all(map(_may_be_reference, operands)):
            return Operation(symbol, operands)
        if symbol == ",":
            raise self.error(self._misplaced(self.text[end - 1]), end - 1)
        code = "formula.missing_operator" if symbol == " " else "formula.needs_reference"
        raise self.error(Message(code, symbol=symbol), end - 1)

    def _operand(self) -> Node | str:
        """The next operand, or the symbol of a prefix operator."""
        match = self._patterns.operand.match(self.text, self.position)
        assert match
        self.position = match.end()
        kind = match.lastgroup
        if match["sheet"]:
            return self._with_argument_lists(self._qualified_operand(match), opened=kind == "call")
        if kind == "range":
            return range_node(match[kind])
        if kind in ("number", "text", "error"):
            return Constant(self._value(match))
        if kind == "call":
            return self._with_argument_lists(self._call(match["name"], match.start("name")))
        if kind == "name":
            return self.name(match[kind], match.start(kind))
        if kind == "mark":
            return self._operand_from_symbol(match[kind])
        return self._table(match)

    def _operand_from_symbol(self, mark: str) -> Node | str:
        if mark in syntax.PREFIX_RANKS:
            return mark
        if mark == "{":
            return self._array()
        if mark == "(":
            self._change_depth("parentheses", 1)
            node, end = self._expression(unions=True)
            self._close("parentheses", end)
            return self._with_argument_lists(Operation("()", (node,)))
        cause = Message(_NO_OPERAND.get(mark, "formula.missing_value"), symbol=mark)
        raise self.error(cause, self.position - len(mark))

    def _value(self, match: re.Match[str]) -> Value:
        if match["number"]:
            number = float(match["number"].replace(",", "."))
            if abs(number) == inf:
                raise self.error(Message("formula.number_too_large"), match.start("number"))
            return number
        if match["text"]:
            return match["text"][1:-1].replace('""', '"')
        if match["error"]:
            return self.locale.errors.get(match["error"].upper(), Error.NAME)
        logical = self.name(match["name"], match.start("name"))
        if isinstance(logical, Constant):
            return logical.value
        raise self.error(Message("formula.array_of_constants"), match.start("name"))

    def _qualified_operand(self, match: re.Match[str]) -> Node:
        """The node for a range, name or table that follows a sheet's name and "!"."""
        prefix = match["sheet"][:-1].removeprefix("[0]")  # [0] is this workbook
        if "[" in prefix:
            return External(match[0].lstrip().removesuffix("("))
        if match["error"] or prefix == "#REF":
            return Constant(Error.REF)
        sheet, last_sheet = sheets_in(prefix)
        if match["range"]:
            return range_node(match["range"], sheet, last_sheet)
        if last_sheet:
            raise self.error(Message("formula.needs_cells"), match.start("name"))
        return self._table(match) if match["table"] else Name(match["name"], sheet)

    def _table(self, match: re.Match[str]) -> Node:
        group = "table" if match["table"] else "columns"
        try:
            return table_node(match["name"], match[group])
        except ValueError:
            raise self.error(Message("formula.unknown_table_part"), match.start(group)) from None

    def _call(self, word: str, position: int) -> Node:
        name = self.function_name(_FILE_PREFIX.sub("", word).upper(), position)
        arguments = self._arguments()
        if name in syntax.FILE_OPERATORS and len(arguments) == 1:
            return self._operation(syntax.FILE_OPERATORS[name], arguments, position + 1)
        if name in TRIMS and len(arguments) == 1:
            return trimmed(arguments[0], *TRIMS[name])
        if name == "LAMBDA":
            arguments = (*map(_parameter, arguments[:-1]), *arguments[-1:])
        return Call(name, arguments)

    def _with_argument_lists(self, node: Node, opened: bool = False) -> Node:
        """The node with any argument lists that follow it."""
        if opened:
            node = Application((node, *self._arguments()))
        while self.text.startswith("(", self.position) and _may_be_reference(node):
            self.position += 1
            node = Application((node, *self._arguments()))
        return node

    def _arguments(self) -> tuple[Node, ...]:
        self._change_depth("functions", 1)
        arguments: list[Node] = []
        end = separator = self.locale.separator
        while end == separator:
            match = self._patterns.operator.match(self.text, self.position)
            assert match
            end = match[1]
            if end in (separator, ")"):
                self.position = match.end()
                if arguments or end == separator:
                    arguments.append(Constant(None))
            else:
                node, end = self._expression(unions=False)
                arguments.append(node)
        self._close("functions", end)
        return tuple(arguments)

    def _array(self) -> Node:
        start = self.position - 1
        rows: list[list[Value]] = [[]]
        while match := re.compile(self._patterns.element).match(self.text, self.position):
            self.position = match.end()
            rows[-1].append(self._value(match))
            if not match["next"]:
                cause = Message("formula.array_separator", separator=self.locale.array_columns[0])
                raise self.error(cause, self.position)
            if match["next"] == ";":
                rows.append([])
            elif match["next"] == "}":
                if len(set(map(len, rows))) > 1:
                    raise self.error(Message("formula.uneven_array"), start)
                return ArrayConstant(tuple(map(tuple, rows)))
        raise self.error(Message("formula.array_of_constants"), self.position)

    def _change_depth(self, what: str, step: int) -> None:
        self._depths[what] += step
        if self._depths[what] > FORMULA_NESTING + 1:  # the outermost is not nested
            cause = Message(f"formula.{what}_too_deep", limit=FORMULA_NESTING)
            raise self.error(cause, self.position - 1)

    def _close(self, what: str, end: str) -> None:
        if end != ")":
            raise self._unexpected(end)
        self._change_depth(what, -1)

    def _unexpected(self, symbol: str) -> FormulaError:
        position = self.position - len(symbol)
        if symbol in _NO_OPERATOR or symbol.isalnum():
            return self.error(
                Message(_NO_OPERATOR.get(symbol, "formula.missing_operator")), position
            )
        return self.error(self._misplaced(symbol), position)

    def _misplaced(self, symbol: str) -> Message:
        """The cause for a stray symbol. For another region's separator, it names the right ones."""
        locale = self.locale
        if symbol not in ",;." or symbol == locale.separator:
            return Message("formula.unexpected", symbol=symbol)
        marks = {"separator": locale.separator, "decimal": locale.decimal}
        return Message("formula.other_separator", symbol=symbol, language=locale.language, **marks)


def _may_be_reference(node: Node) -> bool:
    """True unless the node's form shows that it gives a plain value."""
    while isinstance(node, Operation) and node.symbol in ("()", "@"):
        node = node.operands[0]
    if isinstance(node, Operation):
        return node.symbol in syntax.REFERENCE_OPERATORS
    if isinstance(node, Constant):
        return node.value is Error.REF
    return not isinstance(node, ArrayConstant)


def _parameter(node: Node) -> Node:
    """A LAMBDA's parameter. Here `[x]` is an optional one, and not a table's column."""
    if isinstance(node, TableReference) and node.first_column and not (node.table or node.parts):
        return Name(node.first_column, optional=True)
    return node
