"""Recording the inputs of ToolPak output that our edits have changed.

The inputs are sought in the workbook as it was opened, where they still give the output. That is
done once, when the workbook is saved, checked or refreshed, so an edit itself costs nothing.
"""

from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from sheetfit.data.dataset.variables import listed
from sheetfit.data.detection import rows_below
from sheetfit.formula.address import Address
from sheetfit.toolpak.inputs.candidates import Numbers
from sheetfit.toolpak.inputs.columns import Inputs, columns_at
from sheetfit.toolpak.inputs.search import Search
from sheetfit.toolpak.output.regressions import Block, find_blocks
from sheetfit.toolpak.output.summaries import LIKE_DATA, StaleSummary, Summary, find_summaries
from sheetfit.toolpak.recording.records import Mark, Records
from sheetfit.toolpak.recording.verdicts import is_stale
from sheetfit.values import Floats, is_blank
from sheetfit.xlsx.document import Document

Output = Block | Summary
Columns = tuple[Address, ...]

_UNCHANGED = 1e-13  # of a value, which another order of calculation may round otherwise


class Origin(NamedTuple):
    """Columns that a piece of output may have been made from, with the numbers that they held."""

    columns: Columns
    values: Floats
    is_likely: bool  # no other columns have a better claim


_origins: WeakKeyDictionary[Document, dict[Mark, list[Origin]]] = WeakKeyDictionary()


def find_sources(document: Document, avoid: Sequence[Address] = ()) -> None:
    """Seek the inputs at once, for a converted file that cannot be looked back at."""
    _origins_of(document, _outputs(document, avoid), avoid)


def note_appended(document: Document, rows: Address, avoid: Sequence[Address] = ()) -> None:
    """Have the inputs that ended just above these new rows take them in."""
    record_inputs(document, avoid, rows)


def record_inputs(
    document: Document, avoid: Sequence[Address] = (), appended: Address | None = None
) -> list[str]:
    """Record the inputs that edits have changed, and say what they have left out of date."""
    if not document.workbook.is_edited or not (outputs := _outputs(document, avoid)):
        return []
    records, notes = Records(document), []
    origins = _origins_of(document, [o for o in outputs if not records.inputs(o.mark)], avoid)
    for output in outputs:
        if recorded := records.inputs(output.mark):
            columns = _with_rows(recorded, appended)
        else:
            possible = origins[output.mark]
            changed = [origin for origin in possible if _has_changed(document, origin, appended)]
            if not changed or not changed[0].is_likely:
                notes += _doubts(document, output, possible, changed, avoid)
                continue
            columns = _with_rows(changed[0].columns, appended)
        if columns != recorded:
            records.keep(output.mark, columns)
        notes += _staleness(document, output, columns)
        notes += _rows_left_out(document, output, columns, avoid)
    return list(dict.fromkeys(notes))


def stale_summaries(document: Document, avoid: Sequence[Address] = ()) -> list[StaleSummary]:
    """The other tools' output whose recorded inputs no longer give it."""
    records, found = Records(document), {}
    for summary in find_summaries(document, avoid) if records else ():
        columns = records.inputs(summary.mark)
        if columns and not summary.is_of(columns_at(document, columns)):
            found[summary.address] = StaleSummary(summary.address, summary.tool, columns)
    return list(found.values())


def has_stale_output(document: Document) -> bool:
    """Whether any output's recorded inputs no longer give it."""
    records = Records(document)
    return any(
        (columns := records.inputs(output.mark)) and _staleness(document, output, columns)
        for output in (_outputs(document, ()) if records else ())
    )


def _outputs(document: Document, avoid: Sequence[Address]) -> list[Output]:
    blocks = find_blocks(document, avoid)
    taken = [*avoid, *(Address(b.sheet, area) for b in blocks for area in b.cells)]
    return [*blocks, *find_summaries(document, taken)]


def _origins_of(
    document: Document, outputs: list[Output], avoid: Sequence[Address]
) -> dict[Mark, list[Origin]]:
    """Output that the file did not come with is looked up in the workbook as it is now."""
    known = _origins.setdefault(document, {})
    unknown = [output for output in outputs if output.mark not in known]
    if loaded := [output for output in unknown if _came_with_file(document, output.mark)]:
        opened = Document(document.package)
        opened.workbook.keeps_volatile = True
        opened.workbook.usual_region = document.workbook.usual_region
        known |= _search(opened, loaded, avoid)
    if newer := [output for output in unknown if output.mark not in known]:
        known |= _search(document, newer, avoid)
    return known


def _came_with_file(document: Document, mark: Mark) -> bool:
    name, area = mark.cell
    return bool(document.workbook.sheet(name).saved.get(area.top, area.left) == mark.value)


@np.errstate(all="ignore")
def _search(
    document: Document, outputs: list[Output], avoid: Sequence[Address]
) -> dict[Mark, list[Origin]]:
    document.workbook.calculate()
    numbers, found = Numbers(document.workbook), {}
    blocks = [area for block in find_blocks(document, avoid) for area in block.areas]
    for output in outputs:
        if isinstance(output, Block):
            choices = Search(numbers, output).possible_inputs(avoid, [*avoid, *blocks])
        else:
            choices = output.possible_inputs(numbers, [*avoid, output.address])
        choices.sort(key=lambda columns: _claim(output, columns), reverse=True)
        found[output.mark] = [
            Origin(
                columns,
                columns_at(document, columns),
                is_likely=_claim(output, columns) == _claim(output, choices[0]),
            )
            for columns in choices
        ]
    return found


def _claim(output: Output, columns: Columns) -> tuple[bool, bool]:
    """The ToolPak takes x as one range. And output is mostly put beside its own data."""
    ranged = columns[1:] if isinstance(output, Block) else columns
    is_one_range = all(c.area == ranged[0].area.moved(0, step) for step, c in enumerate(ranged))
    return is_one_range, columns[0].sheet == output.address.sheet


def _has_changed(document: Document, origin: Origin, appended: Address | None) -> bool:
    if _with_rows(origin.columns, appended) != origin.columns:
        return True
    now = columns_at(document, origin.columns)
    return not np.allclose(now, origin.values, rtol=_UNCHANGED, atol=0)


def _with_rows(columns: Columns, appended: Address | None) -> Columns:
    """All the columns grow alike if one of them ends just above the appended rows."""
    if appended is None:
        return columns
    above = appended.area._replace(top=appended.area.top - 1, bottom=appended.area.top - 1)
    if not any(
        name == appended.sheet and above.holds(area.bottom, area.left) for name, area in columns
    ):
        return columns
    return tuple(
        Address(name, area._replace(bottom=area.bottom + appended.area.height))
        for name, area in columns
    )


def _staleness(document: Document, output: Output, columns: Columns) -> list[str]:
    if isinstance(output, Summary):
        if output.is_of(columns_at(document, columns)):
            return []
        return [str(StaleSummary(output.address, output.tool, columns))]
    if not is_stale(document, output, Inputs.of(columns)):
        return []
    return [
        f"The ToolPak regression at {output.address} is stale, since its inputs have changed; "
        "`sheetfit refresh` updates it"
    ]


def _doubts(
    document: Document,
    output: Output,
    possible: list[Origin],
    changed: list[Origin],
    avoid: Sequence[Address],
) -> list[str]:
    """What to say of output that is not known to be stale."""
    what = f"the ToolPak output at {output.address}"
    if changed:
        return [
            f"{listed(possible[0].columns)} is taken for the inputs of {what}, and not the copy in "
            f"{listed(changed[0].columns)} that has been changed"
        ]
    if possible:
        return _rows_left_out(document, output, possible[0].columns, avoid)
    if isinstance(output, Summary) and output.tool in LIKE_DATA:
        return []
    return [f"The inputs of {what} were not found, so it may be stale"]


def _rows_left_out(
    document: Document, output: Output, columns: Columns, avoid: Sequence[Address]
) -> list[str]:
    """Rows typed under the inputs may be meant to test the model, so they are only pointed out."""
    name, area = columns[0]
    was_empty = is_blank(
        np.array(document.workbook.sheet(name).saved.get(area.bottom + 1, area.left))
    )
    if not was_empty or not rows_below(document, columns, [*avoid, output.address]):
        return []
    note = f"The ToolPak output at {output.address} lacks the new rows under {columns[0]}"
    if isinstance(output, Block):
        note += "; `sheetfit refresh --extend` takes them in"
    return [note]
