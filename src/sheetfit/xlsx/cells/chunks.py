"""Reading chunks of rows. Small sheets are read together, as each pass has a high fixed cost."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from sheetfit.values import Boxed
from sheetfit.xlsx.cells import scanning
from sheetfit.xlsx.cells.scanning import NotPlain, Scan, scan, sections
from sheetfit.xlsx.cells.value_reading import ValueReader
from sheetfit.xlsx.container.archive import Damaged
from sheetfit.xlsx.container.package import Package


class Chunk(NamedTuple):
    """Some whole rows of one sheet, as read."""

    scan: Scan
    start: int  # where its bytes begin among those that were scanned
    values: Boxed  # for each cell
    row_tags: bytes


# A sheet's XML before its rows, its chunks, and its XML after them.
Sections = Iterable[bytes | Chunk]


def read_sheet(blocks: Iterable[bytes], reader: ValueReader) -> Iterator[bytes | Chunk]:
    """The sections of one sheet, each chunk read when it is asked for."""
    pieces = sections(blocks)
    yield next(pieces)
    for piece, following in pairwise(pieces):
        yield from _read_chunks([piece], reader)
        tail = following
    yield tail


def read_small_sheets(
    package: Package, parts: Iterable[str], reader: ValueReader
) -> Iterator[Sections | None]:
    """For each part its sections, or None if it is large or unusual, and must be read alone."""
    group: list[str] = []
    group_size = 0
    for part in parts:
        size = package.size_of(part)
        if group_size + size > scanning.CHUNK:
            yield from _read_together(package, group, reader)
            group, group_size = [], 0
        group.append(part)
        group_size += size
    yield from _read_together(package, group, reader)


def _read_together(
    package: Package, parts: list[str], reader: ValueReader
) -> Sequence[Sections | None]:
    alone = [None] * len(parts)
    if len(parts) < 2:
        return alone
    try:
        heads, rows, tails = zip(*(sections(package.blocks(part)) for part in parts))
        if not all(map(_starts_with_row, rows)):
            return alone
        return list(zip(heads, _read_chunks(rows, reader), tails))
    except (NotPlain, Damaged, UnicodeDecodeError):  # reading each alone tells which it is
        return alone


def _starts_with_row(xml: bytes) -> bool:
    """True unless its first cells could be taken for those of the previous sheet's last row."""
    first_tag = xml.find(b"<")
    return first_tag < 0 or xml.startswith(b"<row ", first_tag)


def _read_chunks(chunks: Sequence[bytes], reader: ValueReader) -> Iterator[Chunk]:
    """Read chunks of whole rows in one pass."""
    found = scan(b"".join(chunks))
    values, tags = reader.read(found), found.row_tags.joined()
    starts = [0, *accumulate(map(len, chunks))]
    cells, rows = found.starts.searchsorted(starts), found.row_tags.starts.searchsorted(starts)
    formulas = found.formula_tags.starts.searchsorted(starts)
    tag_starts = np.concatenate([[0], found.row_tags.lengths.cumsum()])[rows]
    edges = np.array([cells, rows, formulas, tag_starts]).T.tolist()
    for start, (firsts, stops) in zip(starts, pairwise(edges)):
        its_cells, its_rows, its_formulas, its_tags = map(slice, firsts, stops)
        part = found.part(its_cells, its_rows, its_formulas)
        yield Chunk(part, start, values[its_cells], tags[its_tags])
