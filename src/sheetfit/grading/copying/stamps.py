"""The stamp on a student's own hand-out: their name, and fingerprints of their data."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sheetfit.errors import SheetfitError
from sheetfit.grading.scoring.fingerprints import of_texts
from sheetfit.values import Floats
from sheetfit.xlsx.custom_properties import load_settings, save_settings
from sheetfit.xlsx.document import Document

_SETTING = "handout"


class Stamp(NamedTuple):
    """The student that a hand-out was made for, and fingerprints of their data."""

    student: str
    columns: list[str]  # the fingerprints of those that differ from the key's


def column_fingerprints(columns: Iterable[Floats]) -> list[str]:
    """A fingerprint of each column's numbers, which sorting and moving them does not change."""
    numbers = (np.sort(column[~np.isnan(column)]) + 0.0 for column in columns)
    with np.errstate(over="ignore"):
        return [of_texts([column.astype("<f4").tobytes().hex()]) for column in numbers]


def add_stamp(document: Document, stamp: Stamp) -> None:
    save_settings(document, {_SETTING: stamp._asdict()})


def read_stamp(document: Document) -> Stamp | None:
    """The workbook's stamp, or None if it has none that is whole."""
    try:
        stamp = Stamp(**load_settings(document)[_SETTING])
        return Stamp(str(stamp.student), list(map(str, stamp.columns)))
    except (SheetfitError, KeyError, TypeError):
        return None
