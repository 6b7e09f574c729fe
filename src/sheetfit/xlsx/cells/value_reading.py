"""The constants and saved results of scanned cells, as boxed values."""

from collections.abc import Callable
from datetime import datetime, time

import numpy as np

from sheetfit.engine.workbook import Workbook
from sheetfit.formula.dates import to_serial
from sheetfit.values import BLANK, ERRORS, FALSE, TRUE, Boxed, Error, Ints
from sheetfit.xlsx.cells.scanning import NotPlain, Scan, TagTail
from sheetfit.xlsx.cells.spans import ByteSpans
from sheetfit.xlsx.cells.strings import inline_strings, plain_text
from sheetfit.xlsx.container.archive import Damaged

_ERRORS = {error.value.encode(): boxed for error, boxed in ERRORS.items()}


class ValueReader:
    """Turns the saved values of cells into boxed values."""

    def __init__(
        self, workbook: Workbook, shared: Boxed, rich_error: Callable[[bytes], Error | None]
    ) -> None:
        """`rich_error` gives the error that a cell's `vm` attribute stands for."""
        self._box, self._date1904 = workbook.texts.box, workbook.settings.date1904
        self._shared, self._rich_error = shared, rich_error

    def read(self, scan: Scan) -> Boxed:
        """The value of each cell in a chunk."""
        values = np.full(len(scan.starts), BLANK)
        tails, tail_of = scan.offsets.tails, scan.offsets.tail_of
        forms = list(map(self._form, tails))
        is_filled = scan.values.lengths > 0
        for form in dict.fromkeys(forms):
            chosen = np.array([other == form for other in forms]).take(tail_of)
            if form == b"inlineStr":
                chosen &= scan.offsets.content_end > scan.offsets.value_start
            else:
                chosen &= scan.has_value if form == b"str" else is_filled
            cells = chosen.nonzero()[0]
            if len(cells):
                values[cells] = self._values(scan, cells, form)
        return values

    def _form(self, tail: TagTail) -> bytes | Error:
        """The cell's type, or the error that it holds in a rich value."""
        if tail.type == b"e" and b"vm" in tail.attributes:
            return self._rich_error(tail.attributes[b"vm"]) or tail.type
        return tail.type

    def _values(self, scan: Scan, cells: Ints, form: bytes | Error) -> Boxed | float:
        if isinstance(form, Error):
            return ERRORS[form]
        spans = scan.values.pick(cells)
        if form == b"n":
            return _numbers(spans)
        if form == b"s":
            places = _numbers(spans)
            if places.min() < 0 or places.max() >= len(self._shared):
                raise Damaged("xlsx.missing_text")
            return self._shared[places.astype(np.int64)]
        if form == b"inlineStr":
            starts = scan.offsets.value_start[cells]
            lengths = scan.offsets.content_end[cells] - starts
            elements, which = ByteSpans(spans.data, starts, lengths).distinct()
            # A few programs put an inline string in <v>.
            elements = [e if b"<is" in e else e.replace(b"<v", b"<t") for e in elements]
            return np.array(list(map(self._box, inline_strings(elements))))[which]
        texts, which = spans.distinct()
        return np.array([self._value(text, form) for text in texts])[which]

    def _value(self, text: bytes, form: bytes) -> float:
        if form == b"b":
            return TRUE if text.strip().lower() in (b"1", b"true") else FALSE
        if form == b"e":
            return _ERRORS.get(text.strip(), ERRORS[Error.UNKNOWN])
        if form == b"d":
            return self._date(text.decode().strip())
        return self._box(plain_text(text))

    def _date(self, text: str) -> float:
        try:
            if text.startswith("T") or text[2:3] == ":":
                return to_serial(time.fromisoformat(text).replace(tzinfo=None))
            return to_serial(datetime.fromisoformat(text).replace(tzinfo=None), self._date1904)
        except ValueError:
            raise Damaged("xlsx.bad_date", text=text[:30]) from None


def _numbers(spans: ByteSpans) -> Boxed:
    try:
        return spans.numbers()
    except ValueError:
        raise NotPlain from None
