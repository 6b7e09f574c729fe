"""The Analysis ToolPak's output: pasted constants, which go stale without a sign."""

from sheetfit.toolpak.inputs.columns import Inputs, matches
from sheetfit.toolpak.output.regressions import Block, find_blocks, output_areas
from sheetfit.toolpak.output.summaries import StaleSummary
from sheetfit.toolpak.recording.tracking import (
    find_sources,
    has_stale_output,
    note_appended,
    record_inputs,
    stale_summaries,
)
from sheetfit.toolpak.recording.verdicts import (
    MATCHES,
    NOT_FOUND,
    STALE,
    Audit,
    audit_blocks,
)
from sheetfit.toolpak.refitting.figures import printed
from sheetfit.toolpak.refitting.refresh import Refreshed, refit, refresh_blocks

__all__ = [
    "MATCHES",
    "NOT_FOUND",
    "STALE",
    "Audit",
    "Block",
    "Inputs",
    "Refreshed",
    "StaleSummary",
    "audit_blocks",
    "find_blocks",
    "find_sources",
    "has_stale_output",
    "matches",
    "note_appended",
    "output_areas",
    "printed",
    "record_inputs",
    "refit",
    "refresh_blocks",
    "stale_summaries",
]
