"""A bug in a function raises for developers, and costs users only the one cell."""

import os
import subprocess
import sys

import pytest

from tests.places import ROOT

PROGRAM = """
from sheetfit.functions.catalogue import find
from tests.sheets import Cells

def broken(number: float) -> float:
    return number.missing

find("FACT").body = broken
cells = Cells()
cells.put("A1", "=FACT(3)")
cells.put("A2", "=1+1")
print(cells.column("A1:A2"))
"""


def run(*flags, debug=""):
    environment = {**os.environ, "SHEETFIT_DEBUG": debug, "PYTHONDEVMODE": ""}
    command = [sys.executable, *flags, "-c", PROGRAM]
    return subprocess.run(command, capture_output=True, text=True, env=environment, cwd=ROOT)


def test_for_users_the_other_cells_are_calculated():
    assert run().stdout.strip() == "[None, 2.0]"


@pytest.mark.parametrize(("flags", "debug"), [(("-X", "dev"), ""), ((), "1")])
def test_for_developers_it_raises(flags, debug):
    assert "AttributeError" in run(*flags, debug=debug).stderr
