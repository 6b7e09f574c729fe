"""One template, many data files: a workbook for each, and one table of their results."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime, time
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from sheetfit import files, parallel
from sheetfit.api.book import Book
from sheetfit.api.replacing import replace_rows
from sheetfit.data.appending.blocks import FoundRows
from sheetfit.data.csv_output import as_text, csv_bytes
from sheetfit.engine.model.results import Problem
from sheetfit.errors import SheetfitError
from sheetfit.files import FilePath, Source
from sheetfit.formula.address import Address, Area
from sheetfit.formula.dates import from_serial, last_day
from sheetfit.values import Error, Value
from sheetfit.xlsx.formatting.styles import is_date

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from pandas import DataFrame  # type: ignore[import-untyped]

    from sheetfit.api.types import Content

COLLECTED = "collected.csv"
_MOST_COLLECTED = 16_000  # cells; with the files' names, they must fit a sheet's columns
Figure: TypeAlias = Value | datetime


class FilledFile(NamedTuple):
    """What became of one data file."""

    data: Path
    workbook: Path | None  # None if it was refused
    rows: int = 0
    collected: Sequence[Figure] = ()  # one for each of the batch's `columns`
    notes: Sequence[str] = ()
    problems: Sequence[str | Problem] = ()  # what could not follow the new rows, or be calculated
    error: SheetfitError | None = None


class FilledBatch(NamedTuple):
    """The outcome for each data file, in order, and the headers of what was collected."""

    files: list[FilledFile]
    columns: list[str]

    def table(self) -> list[list[Figure]]:
        """The header, and a row for each file. That of a refused file has only its name."""
        lacking = [None] * len(self.columns)
        rows = [[file.data.stem, *(file.collected or lacking)] for file in self.files]
        return [["file", *self.columns], *rows]

    def to_frame(self) -> "DataFrame":
        """What was collected, with the files' names as its index."""
        from pandas import DataFrame

        header, *rows = self.table()
        return DataFrame(rows, columns=header).set_index("file")

    def to_json(self) -> dict[str, object]:
        return {"files": [self._json_of(file) for file in self.files]}

    def _json_of(self, file: FilledFile) -> dict[str, object]:
        return {
            "data": str(file.data),
            "workbook": file.workbook and str(file.workbook),
            "rows": file.rows,
            "collected": dict(zip(self.columns, file.collected)),
            "notes": list(file.notes),
            "problems": [p if isinstance(p, str) else p.message for p in file.problems],
            "error": file.error,
        }


class _Template(NamedTuple):
    """All that the files' jobs share."""

    content: bytes
    collected: list[Address]
    sheet: str | None
    locale: str | None
    encoding: str | None
    seed: int | None
    found_rows: FoundRows  # filled by a process's first job, for its others


def fill(
    template: Source,
    data: FilePath | Iterable[FilePath],
    out: FilePath,
    *,
    collect: str | Iterable[str] = (),
    entries: Iterable[tuple[str, "Content"]] = (),
    sheet: str | None = None,
    locale: str | None = None,
    encoding: str | None = None,
    seed: int | None = None,
    executor: "Executor | None" = None,
    progress: Callable[[Iterator[FilledFile], int], Iterable[FilledFile]] | None = None,
) -> FilledBatch:
    """Put each data file's rows in place of the template's, and save it in the folder `out`.

    `collect` names cells as they are in the template; their values also go into collected.csv.
    `entries` are typed into the template first. `progress` wraps the outcomes, given their number.
    """
    sources = [Path(data)] if isinstance(data, str | os.PathLike) else list(map(Path, data))
    book = Book.open(template, locale=locale, seed=seed)
    book.fill(list(entries), sheet, add_sheets=True)
    cells = _cells_to_collect(book, [collect] if isinstance(collect, str) else collect, sheet)
    suffix = ".xlsm" if book.document.name.lower().endswith((".xlsm", ".xltm")) else ".xlsx"
    targets = [Path(out, source.stem + suffix) for source in sources]
    inputs: list[FilePath] = [*sources, *filter(None, [files.path_of(template)])]
    _check_targets([*targets, *([Path(out, COLLECTED)] if cells else [])], inputs)
    _make_folder(Path(out))
    job = _Template(book.to_bytes(), list(cells.values()), sheet, locale, encoding, seed, {})
    work = partial(_fill_one, job)
    outcomes: parallel.Outcomes[FilledFile] = parallel.results(
        work, list(zip(sources, targets)), executor
    )
    filled = (
        FilledFile(source, None, error=outcome) if isinstance(outcome, SheetfitError) else outcome
        for outcome, source in zip(outcomes, sources)
    )
    batch = FilledBatch(list(progress(filled, len(sources)) if progress else filled), list(cells))
    if cells:
        rows = (list(map(_csv_field, row)) for row in batch.table())
        files.write_atomically(Path(out, COLLECTED), csv_bytes(rows, ",", "utf-8-sig"))
    return batch


def _fill_one(template: _Template, job: tuple[Path, Path]) -> Iterator[FilledFile | None]:
    """Fill and save one workbook. It yields between the stages, for small files to share."""
    source, target = job
    book = Book.open(template.content, locale=template.locale, seed=template.seed)
    yield None
    options = template.sheet, template.locale, template.encoding, template.found_rows
    replaced = replace_rows(book.document, book._staleness, source, *options)
    yield None
    book.save(target)
    collected = [_figure(book, replaced.follow(cell)) for cell in template.collected]
    problems: list[str | Problem] = [*replaced.problems, *book.problems()]
    notes = [*replaced.notes, *book.notes]
    yield FilledFile(source, target, replaced.address.area.height, collected, notes, problems)


def _cells_to_collect(book: Book, given: Iterable[str], sheet: str | None) -> dict[str, Address]:
    """Each cell by its header: a lone cell's is as it was given, and a range has one for each."""
    document, cells = book.document, dict[str, Address]()
    home = document.workbook.sheet(sheet) if sheet else document.active_sheet
    for text in given:
        found, area = document.workbook.names.locate(text, home)
        if len(cells) + area.size > _MOST_COLLECTED:
            raise SheetfitError("template.too_many_cells", cells=text, limit=_MOST_COLLECTED)
        for row, column in area.cells():
            cell = Address(found.name, Area.cell(row, column))
            own = str(cell.area if found is home else cell)
            cells[text if area.size == 1 else own] = cell
    return cells


def _figure(book: Book, cell: Address | None) -> Figure:
    """A cell's value, with a date as a date; None if the cell went with the old rows."""
    if cell is None:
        return None
    workbook, (row, column, *_) = book.document.workbook, cell.area
    sheet, date1904 = workbook.sheet(cell.sheet), workbook.settings.date1904
    value = workbook.value(sheet, row, column)
    is_day = isinstance(value, float) and 1 <= value <= last_day(date1904)
    if isinstance(value, float) and is_day and is_date(book.document, sheet, row, column):
        return from_serial(value, date1904)
    return value


def _csv_field(figure: Figure) -> str:
    if isinstance(figure, datetime):
        return str(figure.date() if figure.time() == time() else figure)
    if isinstance(figure, bool):
        return str(figure).upper()
    if isinstance(figure, float):
        return repr(figure).removesuffix(".0")
    return figure.value if isinstance(figure, Error) else as_text(figure or "")


def _check_targets(targets: Sequence[Path], inputs: Sequence[FilePath]) -> None:
    """Refuse two data files with one name, and a result that would replace an input."""
    names = Counter(target.name.casefold() for target in targets)
    taken = {os.path.realpath(path) for path in inputs}
    for target in targets:
        if names[target.name.casefold()] > 1:
            raise SheetfitError("template.same_name", path=target)
        if os.path.realpath(target) in taken:
            raise SheetfitError("template.is_an_input", path=target)


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as failure:
        raise SheetfitError("template.no_folder", path=folder, cause=failure.strerror) from None
