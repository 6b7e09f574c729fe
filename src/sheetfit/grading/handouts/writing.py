"""Writing hand-outs: one for all, or one for each student of a roster."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sheetfit.data.detection.labels import cell_label
from sheetfit.data.importing.delimited import read_fields
from sheetfit.data.importing.opening import kind_of, open_data
from sheetfit.errors import SheetfitError
from sheetfit.files import FilePath, Source, name_of, read_bytes, write_atomically
from sheetfit.grading.answer_key.key import Key
from sheetfit.grading.answer_key.rubric import Rubric, read_rubric
from sheetfit.grading.copying.stamps import Stamp, add_stamp
from sheetfit.grading.handouts.exercise import UnsolvedWorkbook
from sheetfit.grading.handouts.own_data import DataDrawer, write_columns
from sheetfit.grading.submissions.collecting import safe_name, unused_name
from sheetfit.grading.submissions.roster import letters
from sheetfit.i18n.messages import Message
from sheetfit.xlsx.document import Document

# What a roster's first column may be headed, and the row that Canvas puts under that.
_HEADING = re.compile(
    r"(student|elev|pupil|full|fullt|first|last|sur|user|for|etter|bruker)?(names?|navn|id)?"
    r"|students|elever|identifier|e(mail|post)\w*|(學生)?(姓名|學號|名字)?|全名|pointspossible"
)
_HEADING_ROWS = 3


@dataclass
class Handouts:
    """The hand-outs that were written, and what was taken out of the key."""

    files: list[Path]
    formulas: int  # cells
    outputs: int  # of the ToolPak, and pivot tables
    charts: int
    removed: list[str]  # the cells whose typed numbers and words were taken for answers
    notes: list[Message]


def handout(
    key: Source,
    out: FilePath,
    *,
    roster: Source | None = None,
    rubric: Source | None = None,
    keep: str | Sequence[str] = (),
    remove: str | Sequence[str] = (),
) -> Handouts:
    """Make the exercise from its key, with no trace of the answers.

    With a `roster`, `out` is a folder, which gets a workbook with data of their own for each name
    in the roster's first column. `keep` and `remove` name cells that are to stay or to go.
    """
    data, target = read_bytes(key), Path(out)
    opened = Key(data, name_of(key), Rubric() if rubric is None else read_rubric(rubric))
    students = [] if roster is None else students_in(roster)
    if students:
        taken: set[str] = set()
        files = [target / unused_name(safe_name(name), ".xlsx", taken) for name in students]
    elif target.is_dir() or str(out).endswith(("/", os.sep)):
        files = [target / f"{Path(opened.name).stem}-handout.xlsx"]
    else:
        files = [target]
    _check_targets(files, [key, roster])
    ranges = ([cells] if isinstance(cells, str) else cells for cells in (keep, remove))
    unsolved = UnsolvedWorkbook(opened, data, *ranges)
    if students:
        unsolved.notes += _write_with_own_data(opened, unsolved, dict(zip(students, files)))
    else:
        _write(files[0], unsolved.data)
    removed = [str(address) for address in unsolved.typed]
    counts = unsolved.formulas, unsolved.outputs, unsolved.charts
    return Handouts(files, *counts, removed, unsolved.notes)


def students_in(roster: Source) -> list[str]:
    """The names in the first column of a text file or a workbook, without its heading."""
    data, file = read_bytes(roster), name_of(roster)
    if kind_of(data, file) == "text":
        names = [row[0] for row in read_fields(data, file).rows if row]
    else:
        document = open_data(data, name=file).document
        sheet, workbook = document.active_sheet, document.workbook
        area = sheet.extent
        cells = workbook.read(sheet, area._replace(right=area.left))[:, 0] if area else np.zeros(0)
        names = [cell_label(workbook, cell) for cell in cells]
    names = [" ".join(name.split()) for name in names if letters(name)]
    headings = [
        n for n, name in enumerate(names[:_HEADING_ROWS], 1) if _HEADING.fullmatch(letters(name))
    ]
    names = names[max(headings, default=0) :]
    if not names:
        raise SheetfitError("handout.no_names", file=file)
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise SheetfitError("handout.same_name", file=file, name=name)
    return names


def _check_targets(files: list[Path], inputs: list[Source | None]) -> None:
    given = [path for path in inputs if isinstance(path, str | os.PathLike)]
    for file in files:
        if file.suffix.lower() != ".xlsx":
            raise SheetfitError("handout.not_xlsx", path=str(file))
        if file.exists() and any(map(file.samefile, given)):
            raise SheetfitError("handout.is_the_key", path=str(file))


def _write_with_own_data(
    key: Key, unsolved: UnsolvedWorkbook, files: dict[str, Path]
) -> list[Message]:
    drawer, drifted = DataDrawer(key, unsolved.gone), []
    if not drawer.has_data:
        raise SheetfitError("handout.no_data", key=key.name)
    for student, file in files.items():
        draw, document = drawer.draw(student), Document.open(unsolved.data)
        write_columns(document.workbook, draw.columns)
        add_stamp(document, Stamp(student, draw.fingerprints))
        _write(file, document.to_bytes())
        if not draw.keeps_character:
            drifted.append(student)
    return [Message("handout.other_conclusions", students=drifted)] if drifted else []


def _write(file: Path, data: bytes) -> None:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
    except OSError as failure:
        folder, cause = str(file.parent), failure.strerror
        raise SheetfitError("grading.cannot_make_folder", path=folder, cause=cause) from None
    write_atomically(file, data)
