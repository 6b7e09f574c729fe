"""Adding empty cells, and rows for them, where a chunk has none."""

import re

import numpy as np

from sheetfit.values import Ints
from sheetfit.xlsx.cells.keys import cell_names, indexes_in, row_names, rows_of
from sheetfit.xlsx.cells.scanning import scan
from sheetfit.xlsx.cells.spans import ByteSpans, Splice, spliced


def with_cells(chunk: bytes, keys: Ints) -> bytes:
    """The chunk with an empty cell for each key, in new rows where needed."""
    # ByteSpans only hint positions the columns in use, and would now be wrong.
    chunk = b"".join(re.split(rb'(<row [^<>]*?) spans="[^"]*"', chunk))
    chunk = re.sub(rb"(<row [^<>]*+)(?<=/)>", lambda row: row[1][:-1] + b"></row>", chunk)
    found, rows = scan(chunk), rows_of(keys)
    is_in_new_row = indexes_in(found.rows, rows) < 0
    row_places = found.rows.searchsorted(rows)
    next_row = np.append(found.row_tags.starts, len(chunk))[row_places]
    row_end = np.append(found.row_ends, len(chunk))[row_places]
    next_cell = np.append(found.starts, len(chunk))[found.offsets.keys.searchsorted(keys)]
    positions = np.where(is_in_new_row, next_row, np.minimum(next_cell, row_end))

    add = np.strings.add
    cells = add(add(b'<c r="', cell_names(keys)), b'"></c>')
    if is_in_new_row.any():
        edges = np.diff(rows, prepend=0, append=0) != 0
        opening = add(add(b'<row r="', row_names(rows)), b'">')
        cells = add(np.where(is_in_new_row & edges[:-1], opening, b""), cells)
        cells = add(cells, np.where(is_in_new_row & edges[1:], b"</row>", b""))
    return spliced(chunk, [Splice(positions, positions, ByteSpans.of_strings(cells))])
