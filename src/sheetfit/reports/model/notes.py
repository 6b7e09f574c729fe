"""A report's notes on skipped and converted cells, in its language."""

from collections.abc import Iterable, Sequence

from sheetfit.data.dataset.variables import Variable
from sheetfit.data.notes import Note, list_addresses
from sheetfit.formula.address import Address, Area
from sheetfit.reports.model.sentences import ReportWording


def worded(notes: Iterable[Note], words: ReportWording) -> list[str]:
    """A sentence for each note."""
    return [
        words(
            f"note_{note.kind}",
            cells=list_addresses(note.addresses),
            name=note.name,
            detail=note.detail,
        )
        for note in notes
    ]


def as_json(notes: Iterable[Note]) -> dict[str, list[str]]:
    """The addresses of the notes, by their kind."""
    cells: dict[str, list[str]] = {}
    for note in notes:
        cells.setdefault(note.kind, []).extend(map(str, note.addresses))
    return cells


def ranges_with_labels(variables: Sequence[Variable]) -> tuple[list[Address], bool | None]:
    """The ranges, and the `labels` setting, with which selection gives these variables again."""
    if all(v.label and _span(v).size == v.address.area.size + 1 for v in variables):
        return [v.address._replace(area=_span(v)) for v in variables], True
    return [v.address for v in variables], None if any(v.label for v in variables) else False


def excluded_cells(notes: Iterable[Note]) -> list[Address]:
    """The cells that were left out on request."""
    return [cells for note in notes if note.kind == "excluded" for cells in note.addresses]


def _span(variable: Variable) -> Area:
    """The area of a variable's values and its label."""
    return variable.address.area.span((variable.label or variable.address).area)
