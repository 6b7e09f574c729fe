"""Reading chunks of rows. Small sheets are read together, as each pass has a high fixed cost."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from sheetfit.values import NO_RESULT, Boxed, Ints, Mask, is_blank
from sheetfit.xlsx.cells.formula_reading import FormulaCells
from sheetfit.xlsx.cells.keys import columns_of, rows_of
from sheetfit.xlsx.cells.scanning import CellOffsets, NotPlain, Scan, scan
from sheetfit.xlsx.cells.value_reading import ValueReader


class Chunk(NamedTuple):
    """Some whole rows of one sheet, as read."""

    row_numbers: Ints
    row_tags: bytes
    offsets: CellOffsets
    cells: tuple[Ints, Ints, Boxed]  # the row, column and value of each that is not empty
    formulas: FormulaCells | None


def read_chunks(chunks: Sequence[bytes], reader: ValueReader) -> list[Chunk]:
    """Read chunks of whole rows in one pass. Raises NotPlain if any is in another form."""
    if not all(map(_starts_with_row, chunks)):
        raise NotPlain
    found = scan(*chunks)
    values = reader.read(found)
    rows, columns = rows_of(found.offsets.keys), columns_of(found.offsets.keys)
    with_formula, elements = found.with_formula, found.formulas
    values[with_formula[is_blank(values[with_formula])]] = NO_RESULT
    formulas = FormulaCells(
        rows[with_formula], columns[with_formula], elements, _is_dynamic(found, with_formula)
    )
    filled = (~is_blank(values)).nonzero()[0]
    rows, columns, values = rows[filled], columns[filled], values[filled]

    starts = np.array([0, *accumulate(map(len, chunks))])
    cell_edges = found.starts.searchsorted(starts)
    row_edges = found.row_tags.starts.searchsorted(starts)
    _check_order(found.rows, row_edges)
    _check_order(found.offsets.keys, cell_edges)
    row_tags = _row_tags(found)
    tag_edges = np.concatenate([starts[:1], found.row_tags.lengths.cumsum()])[row_edges]
    filled_edges, formula_edges = (
        filled.searchsorted(cell_edges),
        with_formula.searchsorted(cell_edges),
    )
    edges = cell_edges, row_edges, tag_edges, filled_edges, formula_edges
    read = []
    for start, (firsts, stops) in zip(starts.tolist(), pairwise(np.array(edges).T.tolist())):
        its_cells, its_rows, its_tags, its_filled, its_formulas = map(slice, firsts, stops)
        chunk = Chunk(
            found.rows[its_rows],
            row_tags[its_tags],
            found.offsets.part(its_cells, start),
            (rows[its_filled], columns[its_filled], values[its_filled]),
            formulas.pick(its_formulas) if its_formulas.start < its_formulas.stop else None,
        )
        read.append(chunk)
    return read


def _starts_with_row(xml: bytes) -> bool:
    """True unless its first cells could be taken for those of the previous chunk's last row."""
    first_tag = xml.find(b"<")
    return first_tag < 0 or xml.startswith(b"<row ", first_tag)


def _check_order(numbers: Ints, edges: Ints) -> None:
    """Raise NotPlain unless the numbers ascend from each edge to the next."""
    steps_back = (numbers[1:] <= numbers[:-1]).nonzero()[0]
    if len(steps_back) and not set(edges.tolist()).issuperset((steps_back + 1).tolist()):
        raise NotPlain


def _row_tags(found: Scan) -> bytes:
    """The rows' start tags, one after another. Raises NotPlain if they are oddly written."""
    tags = found.row_tags.joined()
    if b"&" in tags or b"'" in tags or b" =" in tags or b"= " in tags:
        raise NotPlain
    return tags


def _is_dynamic(found: Scan, cells: Ints) -> Mask:
    marks = [tail.is_dynamic for tail in found.offsets.tails]
    return np.array(marks, bool)[found.offsets.tail_of[cells]]
