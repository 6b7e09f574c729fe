"""The constants and saved results of scanned cells, as boxed values."""

from collections.abc import Callable
from datetime import datetime, time

import numpy as np

from sheetfit.engine.workbook import Workbook
from sheetfit.formula.dates import to_serial
from sheetfit.values import BLANK, ERRORS, FALSE, TRUE, Boxed, Error, Floats, Ints
from sheetfit.xlsx.cells.scanning import NotPlain, Scan, TagTail
from sheetfit.xlsx.cells.spans import ByteSpans
from sheetfit.xlsx.cells.strings import inline_strings, plain_text
from sheetfit.xlsx.container.archive import Damaged

_ERRORS = {error.value.encode(): boxed for error, boxed in ERRORS.items()}
_NUMBER, _SHARED_TEXT = range(2)  # the forms of value that are saved as a number


class ValueReader:
    """Turns the saved values of cells into boxed values."""

    def __init__(
        self, workbook: Workbook, shared: Boxed, rich_error: Callable[[bytes], Error | None]
    ) -> None:
        """`rich_error` gives the error that a cell's `vm` attribute stands for."""
        self._workbook, self._date1904 = workbook, workbook.settings.date1904
        self._shared, self._rich_error = shared, rich_error

    def read(self, scan: Scan) -> Boxed:
        """The value of each cell in a chunk."""
        spans, tails, tail_of = scan.values, scan.offsets.tails, scan.offsets.tail_of
        values = np.full(len(tail_of), BLANK)
        forms = [self._marked_form(tail) if tail.has_marks else tail.type for tail in tails]
        codes: dict[bytes | Error, int] = {b"n": _NUMBER, b"s": _SHARED_TEXT}
        of_tails = [codes.setdefault(form, len(codes)) for form in forms]
        code_of = np.array(of_tails, np.int64)[tail_of]
        numeric = ((code_of <= _SHARED_TEXT) & (spans.lengths > 0)).nonzero()[0]
        values[numeric] = _numbers(spans.pick(numeric))
        if b"s" in forms:
            cells = numeric[code_of[numeric] == _SHARED_TEXT]
            values[cells] = self._shared_texts(values[cells])
        for form, code in codes.items():
            if code > _SHARED_TEXT:
                cells = (code_of == code).nonzero()[0]
                values[cells] = self._other_values(scan, cells, form)
        return values

    def _marked_form(self, tail: TagTail) -> bytes | Error:
        """The cell's type, or the error that it holds in a rich value."""
        if tail.type == b"e" and b"vm" in tail.attributes:
            return self._rich_error(tail.attributes[b"vm"]) or tail.type
        return tail.type

    def _shared_texts(self, numbers: Floats) -> Boxed:
        if np.count_nonzero((numbers < 0) | (numbers >= len(self._shared))):
            raise Damaged("xlsx.missing_text")
        return self._shared[numbers.astype(np.int64)]

    def _other_values(self, scan: Scan, cells: Ints, form: bytes | Error) -> Boxed | float:
        if isinstance(form, Error):
            return ERRORS[form]
        starts, ends = scan.offsets.value_start[cells], scan.offsets.content_end[cells]
        elements, which = ByteSpans(scan.values.data, starts, ends - starts).distinct()
        if form != b"inlineStr":
            return np.array([self._value(element, form) for element in elements])[which]
        # A few programs put an inline string in <v>.
        elements = [e if b"<is" in e else e.replace(b"<v", b"<t") for e in elements]
        texts = self._workbook.texts.box_all(inline_strings(elements))[which]
        return np.where(starts < ends, texts, BLANK)

    def _value(self, element: bytes, form: bytes) -> float:
        """The value in a <v> element. An empty one is a blank, unless it holds text."""
        tag, _, rest = element.partition(b">")
        text = b"" if tag.endswith(b"/") else rest.partition(b"<")[0]
        if not tag.startswith(b"<v") or not (text or form == b"str"):
            return BLANK
        if form == b"b":
            return TRUE if text.strip().lower() in (b"1", b"true") else FALSE
        if form == b"e":
            return _ERRORS.get(text.strip(), ERRORS[Error.UNKNOWN])
        if form == b"d":
            return self._date(text.decode().strip())
        return self._workbook.texts.box(plain_text(text))

    def _date(self, text: str) -> float:
        try:
            if text.startswith("T") or text[2:3] == ":":
                return to_serial(time.fromisoformat(text).replace(tzinfo=None))
            return to_serial(datetime.fromisoformat(text).replace(tzinfo=None), self._date1904)
        except ValueError:
            raise Damaged("xlsx.bad_date", text=text[:30]) from None


def _numbers(spans: ByteSpans) -> Floats:
    """The numbers in <v> elements. Raises NotPlain unless each is a bare tag and a plain number."""
    if np.count_nonzero(np.frombuffer(spans.data, np.uint8)[spans.starts - 1] != ord(">")):
        raise NotPlain
    try:
        return spans.numbers()
    except ValueError:
        raise NotPlain from None
