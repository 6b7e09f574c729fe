"""Which of the student's cells are the variables of the key's Solver models."""

from sheetfit.grading.answer_key.key import Key
from sheetfit.grading.matching.alignment import Alignment
from sheetfit.grading.workbook.indexed import IndexedWorkbook


def variable_cells(key: Key, book: IndexedWorkbook) -> dict[int, int]:
    """The student's cell for each of the key's: by their own saved model, or else by place."""
    items = [item for item in key.items if item.model]
    if not items:
        return {}
    alignment, found = Alignment(key.book, book), dict[int, int]()
    saved = [book.variables_of(model).tolist() for model in book.solver_models]
    for item in items:
        wanted = item.indexes.tolist()
        placed = [alignment.expected_cell(index) for index in wanted]
        alike = [cells for cells in saved if len(cells) == len(wanted)]
        is_placed = not alike or any(set(cells) == set(placed) for cells in alike)
        chosen = placed if is_placed else min(alike, key=lambda own: abs(own[0] - placed[0]))
        saved = [cells for cells in saved if set(cells) != set(chosen)]
        found |= dict(zip(wanted, chosen))
    return found
