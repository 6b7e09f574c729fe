"""Values in a form that can be compared between workbooks."""

import re
import zlib
from functools import lru_cache

import numpy as np

from sheetfit.data.text_values.text_columns import read_column
from sheetfit.grading.workbook.labels import label_key
from sheetfit.values import BLANK, TEXT_TAG, Boxed, Texts, from_bits, is_text, payload

_NUMERAL = re.compile(r"\D{0,4}\d[\d\s.,'eE+%/:-]*\D{0,3}")


def comparable(values: Boxed, texts: Texts) -> Boxed:
    """The values with numerals as numbers, and other text as a hash of its `label_key`."""
    written = is_text(values)
    if not written.any():
        return values
    places, which = np.unique(payload(values[written]), return_inverse=True)
    strings = [texts.strings[place] for place in places.tolist()]
    codes = np.array(list(map(_code, strings)))
    if numerals := [place for place, text in enumerate(strings) if _NUMERAL.fullmatch(text)]:
        numbers = _numbers(tuple(strings[place] for place in numerals))
        codes[numerals] = np.where(np.isnan(numbers), codes[numerals], numbers)
    values = values.copy()
    values[written] = codes[which]
    return values


@lru_cache(4096)
def _code(text: str) -> float:
    return from_bits(TEXT_TAG + zlib.crc32(label_key(text).encode())) if text.strip() else BLANK


@lru_cache(64)
def _numbers(texts: tuple[str, ...]) -> Boxed:
    return read_column(texts, mark=".").values
