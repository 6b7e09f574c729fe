"""Whether each block still matches its data: those that are recorded, or else the likeliest."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sheetfit.data.dataset.variables import listed
from sheetfit.data.lines import Vector
from sheetfit.formula.address import Address
from sheetfit.toolpak import growth
from sheetfit.toolpak.inputs.candidates import Column, Numbers
from sheetfit.toolpak.inputs.columns import Inputs, cells_of, columns_at, is_fit_of
from sheetfit.toolpak.inputs.evidence import evidence, unlike_listed
from sheetfit.toolpak.inputs.search import Search
from sheetfit.toolpak.output.regressions import Block, find_blocks
from sheetfit.toolpak.recording.records import Records
from sheetfit.values import is_number
from sheetfit.xlsx.document import Document

MATCHES, STALE, NOT_FOUND = "matches", "stale", "inputs-not-found"
_APPENDED = "rows have been appended"


class Audit(NamedTuple):
    block: Block
    verdict: str
    inputs: Inputs | None = None
    evidence: str = ""  # why it is stale
    longer: Inputs | None = None  # with rows that follow, and may have been held back on purpose
    notes: tuple[str, ...] = ()


@np.errstate(all="ignore")
def audit_blocks(document: Document, avoid: Sequence[Address] = ()) -> list[Audit]:
    if not (blocks := find_blocks(document, avoid)):
        return []
    document.workbook.calculate()
    numbers, records = Numbers(document.workbook), Records(document)
    output = [*avoid, *(address for block in blocks for address in block.areas)]
    audits = []
    for block in blocks:
        search, recorded = Search(numbers, block), records.inputs(block.mark)
        if recorded and len(recorded) == 1 + len(block.names):
            audit = _by_record(
                document, block, Inputs.of(recorded), next(search.exact(avoid), None)
            )
        else:
            inputs, why = search.likeliest(avoid, output)
            audit = Audit(block, STALE if why else MATCHES if inputs else NOT_FOUND, inputs, why)
        audits.append(_with_growth(document, audit, output))
    return audits


@np.errstate(all="ignore")
def is_stale(document: Document, block: Block, inputs: Inputs) -> bool:
    """For inputs that are known. Sorting them leaves the fit, but not the residual output."""
    y, x, _ = inputs.complete_rows(document)
    return not is_fit_of(block, y, x) or bool(unlike_listed(block, y, x).any())


def _by_record(document: Document, block: Block, inputs: Inputs, copy: Inputs | None) -> Audit:
    """`copy` is any columns that still give the block."""
    notes = []
    if gaps := cells_of(document, inputs, ~is_number(columns_at(document, inputs.columns))):
        notes.append(f"Rows are left out for lack of a number in {listed(gaps)}")
    if not is_stale(document, block, inputs):
        return Audit(block, MATCHES, inputs, notes=tuple(notes))
    if copy and copy.starts != inputs.starts:
        notes.append(
            f"The old numbers still stand in {listed(copy.columns)}; the columns that were edited "
            "are taken for its inputs"
        )
    return Audit(block, STALE, inputs, _change(document, block, inputs), notes=tuple(notes))


def _change(document: Document, block: Block, inputs: Inputs) -> str:
    """What has happened to the inputs, as nearly as the block's numbers tell."""
    *_, complete = inputs.complete_rows(document)
    if complete.sum() > block.points:
        return _APPENDED
    if complete.sum() < block.points:
        return "rows have been cleared or deleted"
    lines = (Vector.of(document.workbook.sheet(name), area)[0] for name, area in inputs.columns)
    y, *x = (Column(line, line.read(), "", is_whole=True) for line in lines)
    found = evidence(block, y, tuple(x)) if complete.all() else None
    return found[1] if found else "the data have changed"


def _with_growth(document: Document, audit: Audit, output: Sequence[Address]) -> Audit:
    longer = audit.inputs and growth.longer(document, audit.inputs, output)
    if longer and growth.is_outgrown(document, audit.block):
        return Audit(audit.block, STALE, longer, _APPENDED)
    return audit._replace(longer=longer)
