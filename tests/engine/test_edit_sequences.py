"""Whatever was edited, read or saved on the way, the results are those of a fresh workbook."""

import random

import numpy as np
import pytest

from sheetfit.engine.model.formulas import Mode
from sheetfit.engine.model.names import DefinedName
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Area, cell_name
from sheetfit.formula.parser import parse
from sheetfit.xlsx.document import Document

ROWS, COLUMNS = 5, 4
ALL = Area(1, 1, ROWS + 8, COLUMNS + 8)
CONSTANTS = [None, None, 0.0, 1.0, 2.0, 3.0, 2.5, "a", "2", True]
FORMULAS = [
    "{c}+1",
    "{c}*{c}",
    '{c}&"x"',
    "SUM({r})",
    "COUNTA({r})",
    "IF({c}>1,{c},{c})",
    "IFERROR({c}/{c},{c})",
    'COUNTIF({r},">1")',
    "SUM(OFFSET({c},MOD(N({c}),3),0,2,1))",
    'INDIRECT("A"&(1+MOD(N({c}),5)))',
    "INDEX({r},1,1)",
    "SUM(One:Two!$A$1:$A$3)",
    "SUM(block)+left",
    "SUBTOTAL(9,{r})",
    "ISFORMULA({c})",
    "_xlfn.LET(_xlpm.a,{c},_xlpm.a+_xlpm.a)",
    "SUM(_xlfn.ANCHORARRAY({c}))",
    "_xll.ADDIN({c})",
    "IF(N({c})>1,_xll.ADDIN(1),7)",
]
SPILLING = [
    "_xlfn.SEQUENCE(1+MOD(N({c}),4))",
    "_xlfn.SEQUENCE(1+MOD(N({c}),2),1+MOD(N({c}),3))",
    "{r}",
    "TRANSPOSE({r})",
    "_xlfn.ANCHORARRAY({c})",
]


def new_document():
    document = Document.new("One", seed=1)
    document.add_sheet("Two")
    document.workbook.define(DefinedName("block", "One!$A$1:$A$4"))
    document.workbook.define(DefinedName("left", "One!$A1"))
    return document


def random_edit(rng, loops):
    """Without `loops`, formulas look only to their left."""
    column = rng.randint(1, COLUMNS)
    row, sheet = rng.randint(1, ROWS), rng.randrange(2)
    area = Area.sized(row, column, rng.choice([1, 1, 2, 5]), 1)
    if column == 1 or rng.random() < 0.35:
        return sheet, area, rng.choice(CONSTANTS), None

    def cell():
        name = cell_name(rng.randint(1, ROWS), rng.randint(1, COLUMNS if loops else column - 1))
        return rng.choice(["", "", "One!", "Two!"]) + rng.choice(["", "$"]) + name

    def cells():
        top, left = rng.randint(1, ROWS), rng.randint(1, COLUMNS if loops else column - 1)
        return f"{cell_name(top, left)}:{cell_name(top + rng.randint(1, 3), left)}"

    spills = rng.random() < 0.3
    text = rng.choice(SPILLING if spills else FORMULAS)
    while "{" in text:
        text = text.replace("{c}", cell(), 1).replace("{r}", cells(), 1)
    mode = Mode.ARRAY if rng.random() < 0.1 else None
    return sheet, Area.cell(row, column) if spills and not mode else area, parse(text), mode


def apply(workbook, edit):
    sheet, area, content, mode = edit
    try:
        if isinstance(content, tuple):
            workbook.fill(workbook.sheets[sheet], area, content, mode)
        else:
            workbook.write(workbook.sheets[sheet], area, content)
    except SheetfitError:  # it would cut an array formula
        return False
    return True


def results(workbook):
    workbook.calculate()
    return [workbook.values(sheet, ALL) for sheet in workbook.sheets]


def play(seed, loops=False, steps=40):
    rng, document, edits = random.Random(seed), new_document(), []
    for _ in range(steps):
        workbook, action = document.workbook, rng.random()
        if action < 0.6:
            if apply(workbook, edit := random_edit(rng, loops)):
                edits.append(edit)
        elif action < 0.85:
            workbook.value(
                rng.choice(workbook.sheets), rng.randint(1, ROWS), rng.randint(1, COLUMNS)
            )
        elif action < 0.93:
            fork = workbook.fork()
            apply(fork, random_edit(rng, loops))
            results(fork)
        else:
            document = Document.open(document.to_bytes(), seed=1)
    return document, edits


def fresh(edits):
    workbook = new_document().workbook
    for edit in edits:
        apply(workbook, edit)
    return workbook


@pytest.mark.parametrize("seed", range(12))
def test_results_do_not_depend_on_history(seed):
    document, edits = play(seed)
    assert results(document.workbook) == results(fresh(edits))


@pytest.mark.parametrize("seed", range(8))
def test_circular_references_lead_to_no_other_value(seed):
    """A spill that comes into a loop holds on to its cells, so more may lack a result."""
    document, edits = play(seed, loops=True)
    ours, expected = (np.array(results(w), object) for w in (document.workbook, fresh(edits)))
    assert (np.equal(ours, expected) | np.equal(ours, None)).all()
