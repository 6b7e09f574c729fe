"""A report as Python programs get it: as figures, text, JSON or a page."""

import os
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

from sheetfit.formula.address import Address
from sheetfit.reports.calculation import CalculatedReport, Snapshot
from sheetfit.reports.model.description import Report
from sheetfit.reports.rendering.json_data import as_json
from sheetfit.values import Value


class ReportResult:
    """A report on the data as they were when it was made. It is built when it is first shown."""

    def __init__(self, describe: Callable[[], Report], inputs: Snapshot) -> None:
        self._describe, self._inputs = describe, inputs
        self.address: Address | None = None  # its first cell, if it was put on a sheet

    @cached_property
    def report(self) -> Report:
        return self._describe()

    @cached_property
    def calculated(self) -> CalculatedReport:
        return CalculatedReport(self.report, self._inputs)

    @property
    def notes(self) -> list[str]:
        """Remarks on how the data were read."""
        return list(self.report.notes)

    def __getitem__(self, name: str) -> Value | list[Value]:
        """A named figure's value, or a list if it has several."""
        values = self.calculated.values(name)
        return values[0] if len(values) == 1 else values

    def __iter__(self) -> Iterator[str]:
        """The names of the figures."""
        return iter(self.calculated.layout.names)

    def __getstate__(self) -> dict[str, object]:
        """What is pickled: the description and its inputs, and no workbook."""
        state = {**vars(self), "report": self.report, "_describe": None}
        state.pop("calculated", None)
        return state

    def __repr__(self) -> str:
        from sheetfit.reports.rendering.terminal import as_text

        return as_text(self.calculated)

    def _repr_html_(self) -> str:
        from sheetfit.reports.rendering.page import as_fragment

        return as_fragment(self.calculated)

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        """The report as one self-contained page, which is also saved if a path is given."""
        from sheetfit.files import write_atomically
        from sheetfit.reports.rendering.page import as_page

        page = as_page(self.calculated)
        if path is not None:
            write_atomically(path, page.encode())
        return page

    def to_json(self) -> dict[str, Any]:
        """Each table and text under its key. A figure that is not defined is None."""
        address = str(self.address) if self.address else None
        return {**as_json(self.calculated), "address": address}
