"""Verdicts on whether ToolPak output matches its inputs: the recorded ones, or the likeliest."""

from collections.abc import Iterable
from itertools import compress
from typing import NamedTuple

import numpy as np

from sheetfit.data.detection import rows_below
from sheetfit.data.notes import list_addresses
from sheetfit.data.vectors import Vector
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Address
from sheetfit.i18n.messages import Message
from sheetfit.toolpak.inputs.candidates import CandidateColumn, Candidates
from sheetfit.toolpak.inputs.columns import (
    Columns,
    RegressionInputs,
    differs_from_residuals,
    is_fit_of,
    lengthened,
    read_columns,
)
from sheetfit.toolpak.inputs.evidence import find_evidence
from sheetfit.toolpak.inputs.search import InputSearch
from sheetfit.toolpak.output import PastedOutput
from sheetfit.toolpak.output.regressions import RegressionBlock
from sheetfit.toolpak.recording.records import InputRecords
from sheetfit.values import is_number
from sheetfit.xlsx.document import Document

MATCHES, STALE, NOT_FOUND = "matches", "stale", "inputs-not-found"


class BlockAudit(NamedTuple):
    """The verdict on one block of regression output."""

    block: RegressionBlock
    verdict: str
    inputs: RegressionInputs | None = None
    evidence: Message | None = None  # what has changed, if it is stale
    longer: RegressionInputs | None = None  # with rows that follow, which may be held back
    notes: tuple[Message, ...] = ()

    @property
    def dropped(self) -> list[str]:
        """The names of the predictors that Excel left out for being collinear."""
        return list(compress(self.block.names, self.block.dropped))

    @property
    def message(self) -> Message:
        output = self.block.address
        if self.inputs is None:
            return Message("toolpak.not_found", output=output)
        y, x = self.inputs.y, list_addresses(_joined_side_by_side(self.inputs.x))
        code = "toolpak.stale" if self.verdict == STALE else "toolpak.matches"
        verdict = Message(code, output=output, y=y, x=x, evidence=self.evidence)
        if self.longer:
            verdict = Message("toolpak.data_go_on", verdict=verdict, row=self.longer.y.area.bottom)
        if self.block.has_wrong_statistics:
            names = list(map(repr, self.dropped))
            verdict = Message("toolpak.collinear", verdict=verdict, names=names)
        for note in self.notes:
            verdict = Message("toolpak.with_note", verdict=verdict, note=note)
        return verdict

    def to_json(self) -> dict[str, object]:
        return {
            "cells": str(self.block.address),
            "verdict": self.verdict,
            "y": str(self.inputs.y) if self.inputs else None,
            "x": list(map(str, self.inputs.x)) if self.inputs else None,
            "evidence": self.evidence,
            "data_end_at_row": self.longer.y.area.bottom if self.longer else None,
            "dropped": self.dropped,
            "notes": list(self.notes),
        }


class StaleSummary(NamedTuple):
    """Output of a tool other than Regression, whose recorded inputs no longer give it."""

    address: Address
    tool: str
    inputs: Columns

    @property
    def message(self) -> Message:
        tool, inputs = Message(f"toolpak.{self.tool}"), list_addresses(self.inputs)
        return Message("toolpak.stale_summary", tool=tool, output=self.address, inputs=inputs)


@np.errstate(all="ignore")
def audit_blocks(document: Document, excluded: Iterable[Address] = ()) -> list[BlockAudit]:
    """A verdict on each block of regression output."""
    output = PastedOutput(document, excluded)
    if not output.blocks:
        return []
    candidates, records = Candidates(document.workbook), InputRecords(document)
    audits = []
    for block in output.blocks:
        search, recorded = InputSearch(output, candidates, block), records.inputs(block.key_figure)
        if recorded and len(recorded) == 1 + len(block.names):
            audit = _by_record(document.workbook, block, RegressionInputs.of(recorded), search)
        else:
            inputs, change = search.likeliest()
            verdict = STALE if change else MATCHES
            audit = BlockAudit(block, verdict if inputs else NOT_FOUND, inputs, change)
        longer = _with_rows_below(output, audit.inputs) if audit.inputs else None
        if longer and records.has_appended_rows(block.key_figure):
            audits.append(BlockAudit(block, STALE, longer, Message("toolpak.rows_appended")))
        else:
            audits.append(audit._replace(longer=longer))
    return audits


def stale_summaries(document: Document, excluded: Iterable[Address] = ()) -> list[StaleSummary]:
    """The other tools' output whose recorded inputs no longer give it."""
    records, found = InputRecords(document), {}
    if not records:
        return []
    for summary in PastedOutput(document, excluded).summaries:
        columns = records.inputs(summary.key_figure)
        if columns and not summary.matches(read_columns(document.workbook, columns)):
            found[summary.address] = StaleSummary(summary.address, summary.tool, columns)
    return list(found.values())


@np.errstate(all="ignore")
def is_stale(workbook: Workbook, block: RegressionBlock, inputs: RegressionInputs) -> bool:
    """True if the inputs no longer give the block's fit or, as after a sort, its residuals."""
    y, x, _ = inputs.complete_rows(workbook)
    return not is_fit_of(block, y, x) or bool(differs_from_residuals(block, y, x).any())


def _by_record(
    workbook: Workbook, block: RegressionBlock, inputs: RegressionInputs, search: InputSearch
) -> BlockAudit:
    notes = []
    if gaps := inputs.cells(~is_number(read_columns(workbook, inputs.columns))):
        notes.append(Message("toolpak.gaps", cells=list_addresses(gaps)))
    if not is_stale(workbook, block, inputs):
        return BlockAudit(block, MATCHES, inputs, notes=tuple(notes))
    copy = next(search.exact(), None)
    if copy and copy.starts != inputs.starts:
        notes.append(Message("toolpak.old_copy", cells=list_addresses(copy.columns)))
    return BlockAudit(block, STALE, inputs, _change(workbook, block, inputs), notes=tuple(notes))


def _change(workbook: Workbook, block: RegressionBlock, inputs: RegressionInputs) -> Message:
    """The change in the inputs, as nearly as the block's numbers tell."""
    *_, complete = inputs.complete_rows(workbook)
    if complete.sum() > block.points:
        return Message("toolpak.rows_appended")
    if complete.sum() < block.points:
        return Message("toolpak.rows_removed")
    lines = (Vector.of(workbook.sheet(name), area)[0] for name, area in inputs.columns)
    y, *x = (CandidateColumn(line, line.read(), "", is_whole_run=True) for line in lines)
    evidence = find_evidence(block, y, tuple(x)) if complete.all() else None
    return evidence.change if evidence else Message("toolpak.data_changed")


def _with_rows_below(output: PastedOutput, inputs: RegressionInputs) -> RegressionInputs | None:
    """The inputs with the rows that follow them, if any do and all hold numbers."""
    rows = rows_below(output.document, inputs.columns, output.occupied)
    columns = lengthened(inputs.columns, rows)
    if rows and is_number(read_columns(output.document.workbook, columns)).all():
        return RegressionInputs.of(columns)
    return None


def _joined_side_by_side(columns: Columns) -> list[Address]:
    """The columns, with neighbours joined into one range."""
    joined: list[Address] = []
    for sheet, area in columns:
        if joined and joined[-1].area.right + 1 == area.left:
            area = joined.pop().area.span(area)
        joined.append(Address(sheet, area))
    return joined
