"""Whatever it is given, no function fails, and a filled run agrees with its cells one by one."""

import os
import random

import pytest

from sheetfit.engine.model.formulas import Mode
from sheetfit.errors import SheetfitError
from sheetfit.formula.shifting import shifted
from sheetfit.functions.catalogue import all_functions, find
from sheetfit.values import Error
from tests.sheets import Cells

ROUNDS = int(os.environ.get("SHEETFIT_FUZZ_ROUNDS", "4"))
HEIGHT = 6
ODD = [None, True, False, "a", "", "2", "b*", Error.NA, -1, 0, 1e300, 45000.5]
SCALARS = ["A2", "B2", "C2", "D2", "A2", "$B$1", "1", "2", "0.5"]
RANGES = ["A2:A5", "B2:B5", "$A$1:$B$4", "C$1:C2", "$D$1:$D$9", "A2:C2", "{1,2;3,4}", "B$1:B$3000"]
STRANGE = [
    "",
    '"a"',
    "TRUE",
    "#REF!",
    "(A1,B2)",
    "LAMBDA(x,x+1)",
    "Z1",
    "A2:A3*2",
    "OFFSET(A2,{0;1},0)",
]


def argument(draw, kind):
    usual = SCALARS if kind.scalar or kind.branch else RANGES
    text = draw.choice(usual if draw.random() < 0.8 else SCALARS + RANGES[:-1] + STRANGE)
    # Only through another function can anything but a range reach such an argument.
    return f"IF(TRUE,{text})" if kind.demands_reference and text not in RANGES[:5] else text


def sample_call(draw, function):
    count = draw.choice([n for n in range(len(function.kinds) + 4) if not function.miscount(n)])
    arguments = [argument(draw, function.kind_at(place)) for place in range(count)]
    return f"{function.name}({','.join(arguments) or '1' * count})"


def sample_data(draw):
    def row():
        return [draw.randint(1, 5), draw.random(), draw.uniform(-3, 40), draw.choice(ODD)]

    return [[draw.choice(ODD) if draw.random() < 0.05 else v for v in row()] for _ in range(12)]


@pytest.mark.parametrize("name", [n for n, f in all_functions().items() if not f.volatile])
def test_function(name):
    draw = random.Random(name)
    for _ in range(ROUNDS):
        formula, data = sample_call(draw, all_functions()[name]), sample_data(draw)
        together, apart, cells = Cells(A1=data), Cells(A1=data), f"F2:F{HEIGHT + 1}"
        together.put(cells, f"={formula}", Mode.PLAIN)
        for down in range(HEIGHT):
            apart.put(f"F{down + 2}", f"={shifted(formula, down, 0)}", Mode.PLAIN)
        expected = [pytest.approx(v) if type(v) is float else v for v in apart.column(cells)]
        assert together.column(cells) == expected, (formula, data)


ELEMENTWISE = [n for n, f in all_functions().items() if f.elementwise and f.kinds and not f.chooses]


@pytest.mark.parametrize("name", [*ELEMENTWISE, "+", "-", "*", "/", "^", "&", "=", "<", ">="])
def test_single_values_and_arrays_agree(name):
    draw, function = random.Random(name), find(name)
    count = draw.choice([n for n in range(1, len(function.kinds) + 3) if not function.miscount(n)])
    columns, cells = draw.choices("ABCD", k=count), Cells(A1=sample_data(draw))

    def result(arguments):
        formula = f"{name}({','.join(arguments)})" if name[0].isalpha() else name.join(arguments)
        try:
            return cells.evaluate(f"={formula}")
        except SheetfitError:  # Excel's result is not known
            return None

    # Some functions refuse a range, and take the array that + makes of it.
    together = result([f"(+{column}1:{column}12)" for column in columns])
    if not isinstance(together, list):
        pytest.skip("It takes no arrays, or is not known for one of these values")
    apart = [result([f"{column}{row}" for column in columns]) for row in range(1, 13)]
    assert together == [[pytest.approx(v, rel=1e-12) if type(v) is float else v] for v in apart]
