"""The Analysis ToolPak's output: pasted constants, which go stale without a sign.

The folders are the steps of keeping it right: `output`, `inputs`, `recording` and `refitting`.
"""

from sheetfit.toolpak.output import output_areas
from sheetfit.toolpak.output.regressions import RegressionBlock as Block
from sheetfit.toolpak.recording.tracking import find_sources, note_appended, record_inputs
from sheetfit.toolpak.recording.verdicts import MATCHES, audit_blocks, stale_summaries
from sheetfit.toolpak.refitting.figures import printed
from sheetfit.toolpak.refitting.refresh import refresh_blocks

__all__ = [
    "MATCHES",
    "Block",
    "audit_blocks",
    "find_sources",
    "note_appended",
    "output_areas",
    "printed",
    "record_inputs",
    "refresh_blocks",
    "stale_summaries",
]
