"""Recording the inputs of ToolPak output that our edits have changed.

The inputs are sought in the workbook as it was opened, where they still give the output. That is
done once, when the workbook is saved, checked or refreshed, so an edit itself costs nothing.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from sheetfit.data.detection import rows_below
from sheetfit.data.notes import list_addresses
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Address
from sheetfit.i18n.messages import Message
from sheetfit.stats.tolerances import is_close
from sheetfit.toolpak.inputs.candidates import Candidates
from sheetfit.toolpak.inputs.columns import Columns, RegressionInputs, lengthened, read_columns
from sheetfit.toolpak.inputs.search import possible_inputs
from sheetfit.toolpak.output import PastedOutput, Piece
from sheetfit.toolpak.output.regressions import RegressionBlock
from sheetfit.toolpak.output.summaries import KeyFigure, Summary
from sheetfit.toolpak.recording.records import InputRecords
from sheetfit.toolpak.recording.verdicts import StaleSummary, is_stale
from sheetfit.values import Boxed, is_blank
from sheetfit.xlsx.document import Document

_UNCHANGED = 1e-13  # of a value, which another order of calculation may round otherwise
_LIKE_DATA = ("histogram", "ANOVA")  # a table of data may look the same, so only inputs prove them


class OriginalInputs(NamedTuple):
    """Columns that a piece of output may have been made from, with the numbers that they held."""

    columns: Columns
    values: Boxed
    is_likeliest: bool  # no other columns rank higher


Originals = dict[KeyFigure, list[OriginalInputs]]
_originals: WeakKeyDictionary[Document, Originals] = WeakKeyDictionary()


def find_sources(document: Document) -> None:
    """Seek the inputs before any edit, for a converted file that cannot be opened again."""
    output = PastedOutput(document)
    _originals_of(output, output.pieces)


def known_inputs(output: PastedOutput) -> dict[KeyFigure, Columns]:
    """The inputs of each piece of output: the recorded ones, or else the likeliest that give it."""
    if not output.pieces:
        return {}
    records = InputRecords(output.document)
    found = {piece.key_figure: records.inputs(piece.key_figure) for piece in output.pieces}
    unrecorded = [piece for piece in output.pieces if not found[piece.key_figure]]
    is_edited = output.document.workbook.is_edited
    originals = _originals_of(output, unrecorded) if is_edited else _search(output, unrecorded)
    for piece in unrecorded:
        if possible := originals[piece.key_figure]:
            found[piece.key_figure] = possible[0].columns
    _originals.setdefault(output.document, {}).update(originals)
    return {key: columns for key, columns in found.items() if columns}


def note_appended(document: Document, rows: Address, excluded: Iterable[Address] = ()) -> None:
    """Record that the inputs which end just above these new rows now include them."""
    record_inputs(document, excluded, rows)


def record_inputs(
    document: Document, excluded: Iterable[Address] = (), appended: Address | None = None
) -> list[Message]:
    """Record the inputs that edits have changed, and say what they have left out of date."""
    workbook = document.workbook
    if not workbook.is_edited:
        return []
    output = PastedOutput(document, excluded)
    if not output.pieces:
        return []
    records, notes = InputRecords(document), list[Message]()
    unrecorded = [piece for piece in output.pieces if not records.inputs(piece.key_figure)]
    originals = _originals_of(output, unrecorded)
    for piece in output.pieces:
        columns = recorded = records.inputs(piece.key_figure)
        if columns is None:
            possible = originals[piece.key_figure]
            changed = next((o for o in possible if _has_changed(workbook, o, appended)), None)
            if not changed or not changed.is_likeliest:
                notes += _notes_without_record(output, piece, possible, changed)
                continue
            columns = changed.columns
        columns = _with_appended(columns, appended)
        if columns != recorded:
            records.record(piece.key_figure, columns)
        notes += _note_if_stale(workbook, piece, columns)
        notes += _note_of_new_rows(output, piece, columns)
    return list(dict.fromkeys(notes))


def _originals_of(output: PastedOutput, pieces: list[Piece]) -> Originals:
    """The possible inputs of each piece, the likeliest first. Each piece is sought only once.

    Output that the file did not come with is looked up in the workbook as it is now.
    """
    document = output.document
    known = _originals.setdefault(document, {})
    unknown = [piece for piece in pieces if piece.key_figure not in known]
    if loaded := [p for p in unknown if _came_with_file(document.workbook, p.key_figure)]:
        opened = Document(document.package)
        opened.workbook.settings = opened.workbook.settings._replace(
            keeps_volatile=True, usual_region=document.workbook.settings.usual_region
        )
        known |= _search(PastedOutput(opened, output.excluded), loaded)
    if newer := [piece for piece in unknown if piece.key_figure not in known]:
        known |= _search(output, newer)
    return known


def _came_with_file(workbook: Workbook, key: KeyFigure) -> bool:
    name, area = key.cell
    return bool(workbook.sheet(name).saved.get(area.top, area.left) == key.value)


@np.errstate(all="ignore")
def _search(output: PastedOutput, pieces: list[Piece]) -> Originals:
    workbook = output.document.workbook
    candidates, found = Candidates(workbook), {}
    for piece in pieces:
        ranks = {c: _rank(piece, c) for c in possible_inputs(output, candidates, piece)}
        found[piece.key_figure] = [
            OriginalInputs(columns, read_columns(workbook, columns), rank == max(ranks.values()))
            for columns, rank in sorted(ranks.items(), key=lambda item: item[1], reverse=True)
        ]
    return found


def _rank(piece: Piece, columns: Columns) -> tuple[bool, bool]:
    """How likely a copy of the inputs is to be the original.

    The ToolPak takes x as one range, and its output is mostly put on the sheet of its data.
    """
    ranged = columns[1:] if isinstance(piece, RegressionBlock) else columns
    is_one_range = all(c.area == ranged[0].area.moved(0, step) for step, c in enumerate(ranged))
    return is_one_range, columns[0].sheet == piece.address.sheet


def _has_changed(workbook: Workbook, original: OriginalInputs, appended: Address | None) -> bool:
    if _with_appended(original.columns, appended) != original.columns:
        return True
    return not is_close(read_columns(workbook, original.columns), original.values, _UNCHANGED).all()


def _with_appended(columns: Columns, appended: Address | None) -> Columns:
    """The columns, all lengthened by the appended rows if one of them ends just above those."""
    if appended is None:
        return columns
    name, rows = appended
    for sheet, area in columns:
        if sheet == name and area.bottom + 1 == rows.top and rows.holds(rows.top, area.left):
            return lengthened(columns, rows.height)
    return columns


def _note_if_stale(workbook: Workbook, piece: Piece, columns: Columns) -> Iterator[Message]:
    if isinstance(piece, Summary):
        if not piece.matches(read_columns(workbook, columns)):
            yield StaleSummary(piece.address, piece.tool, columns).message
    elif is_stale(workbook, piece, RegressionInputs.of(columns)):
        yield Message("toolpak.inputs_changed", output=piece.address)


def _notes_without_record(
    output: PastedOutput,
    piece: Piece,
    possible: list[OriginalInputs],
    changed_copy: OriginalInputs | None,
) -> Iterator[Message]:
    """The notes on output whose likeliest inputs are unchanged, or were not found."""
    if changed_copy:
        inputs, copy = list_addresses(possible[0].columns), list_addresses(changed_copy.columns)
        yield Message("toolpak.copy_changed", output=piece.address, inputs=inputs, copy=copy)
    elif possible:
        yield from _note_of_new_rows(output, piece, possible[0].columns)
    elif isinstance(piece, RegressionBlock) or piece.tool not in _LIKE_DATA:
        yield Message("toolpak.may_be_stale", output=piece.address)


def _note_of_new_rows(output: PastedOutput, piece: Piece, columns: Columns) -> Iterator[Message]:
    """A note on rows typed under the inputs. They may be a test set, so they are not taken in."""
    name, area = columns[0]
    saved_below = output.document.workbook.sheet(name).saved.get(area.bottom + 1, area.left)
    if not is_blank(np.array(saved_below)):
        return
    if rows_below(output.document, columns, output.excluded | [piece.address]):
        note = Message("toolpak.lacks_rows", output=piece.address, inputs=columns[0])
        yield note if isinstance(piece, Summary) else Message("toolpak.can_extend", note=note)
