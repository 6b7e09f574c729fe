"""A shape with its parameters put in is the tree that the parser gives."""

import random

import pytest

from sheetfit.formula import shapes, tree
from sheetfit.formula.parser import FormulaError, parse

OPERANDS = [
    *("A1", "$B$2", "c$3", "A1:B2", "A$1:A1", "$A:B", "1:2", "XFE1", "A1.:.B9", "A1:A1", "A01"),
    *("1", "2.5", ".5", "1.", "1E5", "1e999", "Jan", "x.1", "E5", "TRUE", "#DIV/0!", "#REF!"),
    *('"A1"', '"a""1"', "{1,2}", '{"}",1}', "T[A1]", "T[[#This Row],[1]]", "LOG10(1)", "é1"),
]
PREFIXES = ["Jan!", "'A1 1'!", "'it''s'!", "2012!", "A1!", "Jan:Dec!", "'a:b'!", "[1]S!", "#REF!"]
PREFIXES += ["[0]S!", "'[1]a b'!", "!", "-", "@", "$"]
JOINS = [*"+*:, &", ":", "%+", "#+", ""]


def with_parameters(text):
    shape, parameters = shapes.read(text)

    def put(node):
        if (place := shape.places.get(id(node))) is None:
            return node
        given = parameters[place]
        assert (type(given) is float) == (type(node) is tree.Constant)
        assert type(given) is float or given.is_cell == node.is_cell
        return tree.Constant(given) if type(given) is float else given

    return tree.transform(shape.tree, put)


def outcome(read, text):
    try:
        return repr(read(text))
    except FormulaError as error:
        return str(error)


def test_shapes_read_formulas_as_the_parser_does():
    draw = random.Random(1)

    def operand():
        prefix = draw.choice(PREFIXES) if draw.random() < 0.3 else ""
        return prefix + draw.choice(OPERANDS[: draw.choice([5, 16, None])])

    for _ in range(12_000):
        text = operand() + "".join(draw.choice(JOINS) + operand() for _ in range(draw.randrange(3)))
        assert outcome(with_parameters, text) == outcome(parse, text), text


@pytest.mark.parametrize(
    "one, other",
    [("A1*2", "'Ark 1'!$C$7*0.5"), ('IF(A1>1,SUM(A:A),"x")', 'IF(Z9>1E3,SUM(Jan!B2:C3),"x")')],
)
def test_formulas_that_differ_in_references_and_numbers_share_a_shape(one, other):
    assert shapes.read(one)[0] is shapes.read(other)[0]
