"""The Analysis ToolPak's output: pasted constants, which go stale without a sign."""

from sheetfit.toolpak.auditing import (
    MATCHES,
    NOT_FOUND,
    STALE,
    Audit,
    audit_blocks,
)
from sheetfit.toolpak.blocks import Block, find_blocks, output_areas
from sheetfit.toolpak.figures import printed
from sheetfit.toolpak.inputs import Inputs, matches
from sheetfit.toolpak.refitting import Refreshed, refit, refresh_blocks
from sheetfit.toolpak.summaries import StaleSummary
from sheetfit.toolpak.tracking import (
    find_sources,
    has_stale_output,
    note_appended,
    record_inputs,
    stale_summaries,
)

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
