"""What was done to the data on the way in, in the report's language."""

from collections.abc import Iterable, Sequence

from sheetfit.data.dataset.variables import Note, Variable, listed
from sheetfit.formula.address import Address, Area
from sheetfit.reports.model.wording import Wording


def worded(notes: Iterable[Note], words: Wording) -> list[str]:
    return [
        words(f"note_{note.kind}", cells=listed(note.addresses), name=note.name, detail=note.detail)
        for note in notes
    ]


def as_json(notes: Iterable[Note]) -> dict[str, list[str]]:
    """Every address, by the kind of note."""
    cells: dict[str, list[str]] = {}
    for note in notes:
        cells.setdefault(note.kind, []).extend(map(str, note.addresses))
    return cells


def ranges_with_labels(variables: Sequence[Variable]) -> tuple[list[Address], bool | None]:
    """The ranges, and the `labels` setting, with which selection gives these variables again."""
    if all(v.label and _span(v).size == v.address.area.size + 1 for v in variables):
        return [v.address._replace(area=_span(v)) for v in variables], True
    return [v.address for v in variables], None if any(v.label for v in variables) else False


def _span(variable: Variable) -> Area:
    return variable.address.area.span((variable.label or variable.address).area)
