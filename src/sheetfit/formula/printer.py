"""The printer: from a formula's tree to its text, as files spell it or as a user would type it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sheetfit.formula import syntax
from sheetfit.formula.locales import ENGLISH, Locale
from sheetfit.formula.references import range_text, sheet_prefix, table_text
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
    Reference,
    TableReference,
    Variables,
    scoped_operands,
)
from sheetfit.formula.vocabulary import DATA_TABLE, excel_functions
from sheetfit.values import Error, Value

_ATOM_RANK = 99  # the rank of what no operator can split
_AS_FUNCTIONS = {symbol: name for name, symbol in syntax.FILE_OPERATORS.items()}


def to_file(tree: Node) -> str:
    """The formula as files spell it: in English, with `_xlfn.` prefixes and without "="."""
    return _Printer(ENGLISH, in_file=True).text(tree)


def to_display(tree: Node, locale: Locale = ENGLISH) -> str:
    """The formula as the formula bar shows it in a language, with "="."""
    return "=" + _Printer(locale, in_file=False).text(tree)


_Piece = str | tuple[Node, Variables]


class _Printer(NamedTuple):
    """Writes a tree as text, in a locale or as files spell it."""

    locale: Locale
    in_file: bool

    def text(self, tree: Node) -> str:
        written: list[str] = []
        waiting: list[_Piece] = [(tree, {})]
        while waiting:
            piece = waiting.pop()
            if isinstance(piece, str):
                written.append(piece)
            else:
                waiting += reversed([*self._pieces(*piece)])
        return "".join(written)

    def _pieces(self, node: Node, variables: Variables) -> Iterator[_Piece]:
        """A node as pieces of text, and as operands that are still to be printed."""
        match node:
            case Constant():
                yield self._value(node.value)
            case Reference():
                yield sheet_prefix(node.sheet, node.last_sheet) + range_text(node)
            case Operation():
                yield from self._operation(node, variables)
            case Call():
                yield self._function(node.name, variables)
                yield from self._arguments([*scoped_operands(node, variables)])
            case Application():
                yield from self._operand(node.operands[0], variables, _ATOM_RANK)
                yield from self._arguments([(each, variables) for each in node.operands[1:]])
            case Name():
                yield self._name(node, variables)
            case ArrayConstant():
                rows = (self.locale.array_columns[0].join(map(self._value, r)) for r in node.rows)
                yield "{" + ";".join(rows) + "}"
            case TableReference():
                yield table_text(node, self.locale.separator, short=not self.in_file)
            case External():
                yield node.text

    def _value(self, value: Value) -> str:
        if isinstance(value, str):
            return '"' + value.replace('"', '""') + '"'
        if isinstance(value, bool):
            return self.locale.local_name(str(value).upper())
        if isinstance(value, Error):
            return self.locale.error_text(value)
        if value is None:
            return ""
        return re.sub(r"\.0$", "", repr(value + 0.0)).upper().replace(".", self.locale.decimal)

    def _name(self, node: Name, variables: Variables) -> str:
        if node.optional:
            return f"_xlop.{node.name}" if self.in_file else f"[{node.name}]"
        if self.in_file and not node.sheet and node.name.upper() in variables:
            return f"_xlpm.{node.name}"
        if node.name.startswith(ETA) and not self.in_file:
            return self.locale.local_name(node.name.removeprefix(ETA))
        return sheet_prefix(node.sheet) + node.name

    def _function(self, name: str, variables: Variables) -> str:
        prefix = "" if name == DATA_TABLE else excel_functions().get(name)
        if prefix is None:
            return self._name(Name(variables.get(name, name)), variables)
        return prefix + name if self.in_file else self.locale.local_name(name)

    def _arguments(self, arguments: Sequence[tuple[Node, Variables]]) -> Iterator[_Piece]:
        yield "("
        for place, (argument, variables) in enumerate(arguments):
            if place:
                yield self.locale.separator
            yield from self._operand(argument, variables, 0)
        yield ")"

    def _operation(self, node: Operation, variables: Variables) -> Iterator[_Piece]:
        symbol, first, rank = node.symbol, node.operands[0], self._rank(node)
        if symbol == "()":
            yield from ("(", (first, variables), ")")
        elif self.in_file and symbol in _AS_FUNCTIONS:
            yield "_xlfn." + _AS_FUNCTIONS[symbol]
            yield from self._arguments([(first, variables)])
        elif len(node.operands) == 2:
            yield from self._operand(first, variables, rank)
            yield self.locale.separator if symbol == "," else symbol
            yield from self._operand(node.operands[1], variables, rank + 1)
        elif symbol in syntax.POSTFIX_RANKS:
            yield from (*self._operand(first, variables, rank), symbol)
        else:
            yield from (symbol, *self._operand(first, variables, rank))

    def _operand(self, node: Node, variables: Variables, lowest: int) -> Sequence[_Piece]:
        """An operand, in parentheses if it binds more loosely than the rank `lowest`."""
        rank, union = self._rank(node), syntax.INFIX_RANKS[","]
        is_bare_union = rank == union and lowest != union  # its commas would part arguments
        if rank < lowest or is_bare_union:
            return "(", (node, variables), ")"
        return ((node, variables),)

    def _rank(self, node: Node) -> int:
        if not isinstance(node, Operation) or (self.in_file and node.symbol in _AS_FUNCTIONS):
            return _ATOM_RANK
        if len(node.operands) == 2:
            return syntax.INFIX_RANKS[node.symbol]
        return syntax.PREFIX_RANKS.get(node.symbol) or syntax.POSTFIX_RANKS.get(
            node.symbol, _ATOM_RANK
        )
