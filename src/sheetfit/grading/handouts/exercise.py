"""The exercise: a key with its answers taken out."""

from collections.abc import Iterator, Sequence

import numpy as np

from sheetfit.formula.address import Address, AddressSet, Area
from sheetfit.formula.tree import references
from sheetfit.grading.answer_key.key import Key
from sheetfit.grading.handouts.answers import AnswerFinder
from sheetfit.grading.handouts.stripping import strip
from sheetfit.grading.written.model_answers import task_in
from sheetfit.i18n.messages import Message
from sheetfit.values import Mask
from sheetfit.xlsx.charts import charts_in
from sheetfit.xlsx.charts.reading import address_in
from sheetfit.xlsx.container.file_types import match_content_type
from sheetfit.xlsx.container.package import Package
from sheetfit.xlsx.document import Document

_MOST_NAMED = 25  # places in one note


class UnsolvedWorkbook:
    """A key's workbook without its answers, and an account of what was taken out."""

    def __init__(self, key: Key, data: bytes, keep: Sequence[str], remove: Sequence[str]) -> None:
        self._key, self._book, self._finder = key, key.book, AnswerFinder(key)
        book, found = key.book, self._finder.cells()
        self._kept, self._removed = self._located(keep), self._located(remove)
        kept = book.mask(self._kept) | book.mask(self._given_formulas())
        for filled in book.formulas:  # an array cannot be kept in part
            if filled.is_array and kept[cells := book.cells.line(filled.address)].any():
                kept[cells] = True
        on_hidden_sheets = self._on_sheets(key.hidden_sheets)
        typed = (found.typed | found.hidden) & ~kept & ~on_hidden_sheets
        self.gone = (found.calculated & ~kept) | typed | book.mask(self._removed) | on_hidden_sheets
        self._shapes: list[Address] = []  # that are taken out
        self._stays: list[Address] = []  # text boxes
        self._sheets = self._sheets_that_stay()
        self.data = self._stripped(self._cleared(data, typed, found.outputs))

        self.formulas = int((self.gone & (book.owners >= 0)).sum())
        self.outputs = len(found.outputs) - sum(len(f.block.lists) for f in book.fits if f.block)
        self.charts = len(charts_in(book.document)) - len(charts_in(Document.open(self.data)))
        self.typed = self._places(typed)
        self.notes = list(self._notes(found.sentences & ~self.gone & ~kept, on_hidden_sheets))

    def _located(self, texts: Sequence[str]) -> AddressSet:
        document = self._book.document
        places = (document.workbook.names.locate(text, document.active_sheet) for text in texts)
        return AddressSet(Address(sheet.name, area) for sheet, area in places)

    def _given_formulas(self) -> Iterator[Address]:
        """Data that are typed as formulas, such as =3/8."""
        book, scored = self._book, {item.formula for item in self._key.scored}
        for filled in book.formulas:
            is_read = book.is_read[book.cells.line(filled.address)].any()
            if is_read and filled not in scored and not references(filled.tree):
                yield filled.address

    def _places(self, chosen: Mask) -> list[Address]:
        return self._book.cells.each(chosen) if chosen.any() else []

    def _on_sheets(self, names: set[str]) -> Mask:
        cells = self._book.cells
        chosen = np.isin(
            cells.sheets, [n for n, name in enumerate(cells.sheet_names) if name in names]
        )
        chosen[-1] = False
        return chosen

    def _sheets_that_stay(self) -> list[str]:
        """The visible sheets, but for those that held nothing but answers."""
        book = self._book
        visible = [name for name in book.sheet_names if name not in self._key.hidden_sheets]

        def stays(name: str) -> bool:
            filled = self._on_sheets({name}) & ~book.is_blank
            return not filled.any() or bool((filled & ~self.gone).any() or self._kept.on(name))

        return list(filter(stays, visible)) or visible[:1] or book.sheet_names[:1]

    def _cleared(self, data: bytes, typed: Mask, outputs: list[Address]) -> bytes:
        """The workbook with the answers' cells emptied, and its random numbers fixed."""
        book, document = self._book, Document.open(data, self._key.rubric.seed, self._key.name)
        workbook = document.workbook
        for name, area in (filled.address for filled in book.random):
            values = book.constants.values(book.constants.sheet(name), area)
            workbook.write(workbook.sheet(name), area, values)
        arrays = [
            f.address
            for f in book.formulas
            if f.is_array and self.gone[book.cells.line(f.address)].any()
        ]
        for name, area in (*arrays, *self._places(self.gone)):
            if name in book.sheet_names:
                workbook.write(workbook.sheet(name), area, None)
        for index in np.flatnonzero(typed).tolist():
            if task := task_in(book.labels.texts.get(index, ""), self._finder.results):
                name, row, column = book.cells.place(index)
                workbook.write(workbook.sheet(name), Area.cell(row, column), task)
        for name, area in self._places(book.mask(outputs) & (self.gone | book.is_blank)):
            document.restyle(workbook.sheet(name), area, 0)
        return document.to_bytes()

    def _stripped(self, data: bytes) -> bytes:
        package = Package.open(data, self._key.name)
        names = self._book.document.workbook.names.defined.values()
        harmless = {name.text for name in names if self._is_harmless(name.text)}
        strip(package, self._sheets, harmless, self._keeps_shape)
        match_content_type(package, "handout.xlsx")
        return package.to_bytes()

    def _is_harmless(self, meaning: str) -> bool:
        """Whether a defined name stands for cells that stay, or for a given number."""
        book = self._book
        if address := address_in(book.document, meaning):
            cells = book.mask([address]) & ~book.is_blank
            return address.sheet in self._sheets and bool((cells & ~self.gone).any())
        is_number = meaning.lstrip("-").replace(".", "", 1).isdecimal()
        return is_number and not self._finder.results.are_quoted_in(meaning)

    def _keeps_shape(self, sheet: str, area: Area, kind: str, text: str) -> bool:
        corner = Address(sheet, Area.cell(*area[:2]))
        if self._kept.overlaps(corner):
            return True
        is_text_box = kind == "text" and text and not self._removed.overlaps(corner)
        if is_text_box and not self._finder.is_answer(text, sheet, area.top):
            self._stays.append(corner)
            return True
        if kind == "picture" or (text and kind != "chart"):
            self._shapes.append(corner)
        return False

    def _notes(self, sentences: Mask, on_hidden_sheets: Mask) -> Iterator[Message]:
        book = self._book
        if self.typed:
            yield Message("handout.removed_typed", cells=_some(self.typed))
        if self._shapes:
            yield Message("handout.removed_shapes", cells=_some(self._shapes))
        if sheets := [name for name in book.sheet_names if name not in self._sheets]:
            yield Message("handout.removed_sheets", sheets=sheets)
        answers = book.mask(item.address for item in self._key.scored)
        needed = book.chain(np.flatnonzero(answers)).reads & book.is_typed & on_hidden_sheets
        for number in np.unique(book.cells.sheets[needed]):
            yield Message("handout.hidden_data", sheet=book.cells.sheet_names[number])
        if staying := [*self._places(sentences), *self._stays]:
            yield Message("handout.sentences_stay", cells=_some(staying))


def _some(places: Sequence[Address]) -> list[str]:
    named = [str(place) for place in places[:_MOST_NAMED]]
    if len(places) > _MOST_NAMED:
        named.append(Message("handout.and_more", count=len(places) - _MOST_NAMED))
    return named
