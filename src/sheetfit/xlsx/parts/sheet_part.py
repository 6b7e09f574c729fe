"""The part that holds a worksheet: loading it into the engine, and patching it."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property

from sheetfit.engine.model.grid import Grid
from sheetfit.engine.model.sheet import Sheet, SheetSource
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Area, cell_name
from sheetfit.i18n.messages import Message
from sheetfit.xlsx.cells.changes import Changes
from sheetfit.xlsx.cells.chunks import Chunk, read_chunks
from sheetfit.xlsx.cells.formula_reading import NONE_SHARED, FormulaReader
from sheetfit.xlsx.cells.normalising import around_rows, plain_sheet, without_prefix
from sheetfit.xlsx.cells.scanning import NotPlain, Sections
from sheetfit.xlsx.cells.sheet_rows import SheetRows
from sheetfit.xlsx.cells.styles import CellStyles
from sheetfit.xlsx.cells.value_reading import ValueReader
from sheetfit.xlsx.cells.writing import CellWriter
from sheetfit.xlsx.container import markup
from sheetfit.xlsx.container.archive import Damaged
from sheetfit.xlsx.container.markup import Element
from sheetfit.xlsx.container.package import Package

_DIMENSION = re.compile(rb"""dimension\s+ref=["']([^"']*)""")


class SheetPart(SheetSource):
    """A worksheet's XML. Its rows are read in chunks; the rest of it is its frame."""

    def __init__(
        self,
        package: Package,
        part: str,
        sheet: Sheet,
        values: ValueReader,
        xml: bytes | None = None,
    ) -> None:
        """`xml` stands in for the part's own. So does a part in another form, once made plain."""
        self.part, self.sheet, self._package, self._values = part, sheet, package, values
        self._plain = xml
        self._head = self._tail = b""
        self._small_xml: bytes | None = None  # of all rows, kept if they are one chunk
        self._rows: SheetRows | None = None
        self.shared = NONE_SHARED
        self.shown_rows: set[int] = set()  # hidden in the file, and no longer
        sheet.source = self

    def saved(self) -> Grid:
        return self.load().values

    def hidden_rows(self) -> set[int]:
        return self.load().hidden

    def merged(self) -> list[Area]:
        return self._areas(b"mergeCell", "{*}mergeCells/*")

    def filtered(self) -> Area | None:
        return next(iter(self._areas(b"filterColumn", "{*}autoFilter[{*}filterColumn]")), None)

    @property
    def styles(self) -> CellStyles:
        return self.load().styles

    @cached_property
    def frame(self) -> Element:
        """The sheet's root element, with an empty `sheetData`."""
        return self._parsed_frame()

    @property
    def has_new_frame(self) -> bool:
        """True if the frame has been asked for, and edited."""
        if "frame" not in vars(self):
            return False
        return markup.serialized(self.frame) != markup.serialized(self._parsed_frame())

    @property
    def is_restyled(self) -> bool:
        return self._rows is not None and not self._rows.styles.new.is_empty

    @property
    def rules_as_saved(self) -> list[str]:
        """The XML after the rows, if its conditional formats or validations call functions."""
        has_calls = b"(" in self._tail and b"formula" in self._tail
        return [self._tail.decode(errors="replace")] if has_calls else []

    @property
    def came_with_tables(self) -> bool:
        return b"tablePart" in self._tail or b"tablePart" in self._head

    @property
    def came_with_hyperlinks(self) -> bool:
        return b"hyperlink" in self._tail

    def patched(self, changes: Changes | None, writer: CellWriter) -> Iterator[bytes]:
        """The part with the changes made, a little at a time."""
        head, tail = self._head, self._tail
        if "frame" in vars(self):
            head, tail = map(self._package.to_file_namespaces, around_rows(self.frame))
        chunks = self.chunks()
        if changes is not None:
            head = _with_dimension(head, self.load().extent_with(changes))
            chunks = self.load().patched(chunks, changes, writer)
        yield head
        yield from map(self._with_rows_shown, chunks) if self.shown_rows else chunks
        yield tail

    def chunks(self) -> Iterator[bytes]:
        """The XML of the rows. Once it has all been given, the frame is known."""
        if self._small_xml is not None:
            yield self._small_xml
            return
        blocks = self._package.blocks(self.part) if self._plain is None else [self._plain]
        sections = Sections(blocks)
        for xml in sections:
            yield xml
        self._head, self._tail = sections.head, sections.tail
        if not self._tail.rstrip().endswith(b"</worksheet>"):
            self._parsed_frame()  # to refuse one that is cut short
        self._small_xml = None if sections.is_cut else xml

    def load(self) -> SheetRows:
        """Read the rows, unless that is done. XML in another form is first made plain."""
        if self._rows:
            return self._rows
        try:
            for rewrite in (without_prefix, plain_sheet):
                with suppress(NotPlain):
                    return self.load_from(self._read_chunks())
                self._plain = rewrite(self._plain or self._package.read(self.part))
                self._small_xml = None
            return self.load_from(self._read_chunks())
        except (Damaged, NotPlain, UnicodeDecodeError) as error:
            raise self._damage(error) from None

    def load_from(self, chunks: Iterable[Chunk]) -> SheetRows:
        """Load the sheet from its chunks, and give it its formulas."""
        formulas = FormulaReader()
        self._rows = SheetRows(chunks, formulas, self._parsed_frame)
        self.shared = formulas.add_to(self.sheet)
        return self._rows

    def _read_chunks(self) -> Iterator[Chunk]:
        for xml in self.chunks():
            yield from read_chunks([xml], self._values)

    def _parsed_frame(self) -> Element:
        try:
            return markup.parse(self._package.from_file_namespaces(self._head + self._tail))
        except Damaged as error:
            raise self._damage(error) from None

    def _areas(self, word: bytes, path: str) -> list[Area]:
        """The areas of the frame's elements at a path, all of which have this word in their tag."""
        if word not in self._tail and word not in self._head:
            return []
        areas = []
        for element in self._parsed_frame().findall(path):
            with suppress(ValueError):
                areas.append(Area.parse(element.get("ref", "")))
        return areas

    def _damage(self, error: Exception) -> SheetfitError:
        cause = error.message if isinstance(error, Damaged) else Message("xlsx.bad_cells")
        return self._package.damaged("xlsx.in_sheet", sheet=self.sheet.name, cause=cause)

    def _with_rows_shown(self, chunk: bytes) -> bytes:
        def shown(row: re.Match[bytes]) -> bytes:
            return row[1] if int(row[2]) in self.shown_rows else row[0]

        return re.sub(rb'(<row r="(\d+)"[^<>]*?)\shidden="\w+"', shown, chunk)


def _with_dimension(head: bytes, extent: Area | None) -> bytes:
    found = _DIMENSION.search(head)
    if extent is None or found is None:
        return head
    corners = dict.fromkeys([cell_name(*extent[:2]), cell_name(*extent[2:])])
    return head[: found.start(1)] + ":".join(corners).encode() + head[found.end(1) :]
