"""The document: a workbook file that is opened, edited and saved."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from typing import IO, Self

from sheetfit import files
from sheetfit.engine.model.names import Table
from sheetfit.errors import SheetfitError
from sheetfit.formula.regions import Region
from sheetfit.i18n.messages import Message
from sheetfit.xlsx.container.file_types import match_content_type
from sheetfit.xlsx.container.package import Package
from sheetfit.xlsx.loaded_file import LoadedFile
from sheetfit.xlsx.parts import workbook_part

_SIGNATURE_LIST = "origin"  # the kind of part that lists them


class Document(LoadedFile):
    """A loaded file that calculates with the file's settings, and can be saved."""

    def __init__(self, package: Package, seed: int | None = None, is_lazy: bool = False) -> None:
        super().__init__(package, seed, is_lazy)
        self.notes: list[str] = []  # what saving did that the user should know
        # Of an .xls, .xlsb or .ods file it holds only the results.
        self.has_unread_formulas: Callable[[], bool] = lambda: False
        self._source: _SourceFile | None = None
        self._is_half_changed = False
        self._may_assume_region = self._has_assumed_region = False
        self._signed_checksums = package.checksums() if _is_signed(package) else None
        settings = self.workbook.settings._replace(
            has_macros=package.find("vbaProject") is not None, find_region=self._find_region
        )
        if workbook_part.rounds_as_displayed(package):
            from sheetfit.xlsx.calculation.precision import round_as_displayed

            settings = settings._replace(display_rounding=partial(round_as_displayed, self))
        self.workbook.settings = settings

    @classmethod
    def open(cls, source: files.Source, seed: int | None = None, name: str | None = None) -> Self:
        data = files.read_bytes(source)
        document = cls(Package.open(data, name or files.name_of(source)), seed)
        document.came_from(source, data)
        return document

    @classmethod
    def new(cls, sheet: str = "Sheet1", seed: int | None = None) -> Self:
        return cls(workbook_part.new_package("Book1", sheet), seed)

    def came_from(self, source: files.Source, data: bytes) -> None:
        """Remember the file that these bytes were read from."""
        self._source = _SourceFile(source, data)
        self.workbook.move(self._source.path or self.name)

    def recalculate(self) -> None:
        """Calculate every formula, RAND and NOW afresh.

        Inferring the region takes a whole calculation. So this one is first made in the usual
        region, and it stands if it gives the results that the file came with.
        """
        workbook = self.workbook
        self._may_assume_region = not workbook.is_edited
        try:
            workbook.recalculate()
            if self._has_assumed_region and self._is_region_usual():
                self._has_assumed_region = False
        finally:
            is_refuted = self._has_assumed_region
            self._may_assume_region = self._has_assumed_region = False
            if is_refuted:
                workbook.forget_region()
        if is_refuted:
            workbook.calculate()

    def update_table_headers(self, table: Table) -> None:
        """Name a table's columns after its header cells, and rewrite the formulas that use them."""
        from sheetfit.xlsx.table_headers import update_headers

        update_headers(self, table, is_new=False)

    @contextmanager
    def compound_edit(self, may_be_refused: bool = True) -> Iterator[None]:
        """Guard an edit of several steps. If it stops halfway, the document cannot be saved.

        With `may_be_refused`, a SheetfitError is known to leave the workbook in order.
        """
        before = self._edit_marks()
        try:
            yield
        except BaseException as stop:
            if not (may_be_refused and isinstance(stop, SheetfitError)):
                self._is_half_changed |= self._edit_marks() != before
            raise

    def _edit_marks(self) -> object:
        """Something that differs after any edit of cells, sheets, names or tables."""
        names = self.workbook.names
        edits = [(sheet.name, len(sheet.edited)) for sheet in self.workbook.sheets]
        return edits, dict(names.defined), dict(names.tables)

    def to_bytes(self, recalculated: bool = False) -> bytes:
        """The file's bytes. With `recalculated`, our results replace saved ones that agree too."""
        return self.to_package(recalculated).to_bytes()

    def to_package(self, recalculated: bool = False) -> Package:
        """The parts that `to_bytes` would pack, in a package that may be changed."""
        package, notes = self._patched(recalculated)
        self._add_notes(notes)
        return package

    def save(
        self, target: files.Target, recalculated: bool = False, overwrite: bool = False
    ) -> None:
        """Write the file. Only `overwrite` replaces a signed source, or one saved by another."""
        if path := files.path_of(target):
            self.workbook.move(os.path.abspath(path))
        package, notes = self._patched(recalculated)
        if isinstance(target, str | os.PathLike):
            match_content_type(package, target)
        data = package.to_bytes()
        source = self._source if self._source and self._source.is_same(target) else None
        old = source.content() if source else None
        if source and old and not overwrite:
            if old != source.known_content:
                raise SheetfitError("xlsx.saved_by_another", name=self.name)
            is_unsigned = self._signed_checksums and not _is_signed(package)
            if is_unsigned and _is_signed(Package.open(old, self.name)):
                raise SheetfitError("xlsx.signed", name=self.name)
        if isinstance(target, str | os.PathLike):
            files.write_atomically(target, data)
        else:
            files.write_to_handle(target, data, old)
        if source:
            source.known_content = data
        self._add_notes(notes)

    def _patched(self, recalculated: bool) -> tuple[Package, list[Message]]:
        from sheetfit.xlsx.saving import patched_package

        if self._is_half_changed:
            raise SheetfitError("template.half_changed", name=self.name)
        package, notes = patched_package(self, recalculated)
        if self._signed_checksums and package.checksums() != self._signed_checksums:
            _remove_signatures(package)
            notes.append(Message("xlsx.signature_removed"))
        return package, notes

    def _add_notes(self, notes: list[Message]) -> None:
        self.notes += [note for note in notes if note not in self.notes]

    def _is_region_usual(self) -> bool:
        from sheetfit.xlsx.calculation.region_inference import region_of_calculated

        self._inferred_region = region_of_calculated(self.workbook)
        return self._inferred_region == self.workbook.settings.usual_region

    def _find_region(self) -> Region:
        if not self._may_assume_region:
            return self._inferred_region
        self._has_assumed_region = True
        return self.workbook.settings.usual_region

    @cached_property
    def _inferred_region(self) -> Region:
        from sheetfit.xlsx.calculation.region_inference import infer_region

        return infer_region(self.workbook, lambda: Document(self.package, is_lazy=True).workbook)


class _SourceFile:
    """The file that was opened. Its content shows changes, as time stamps may be coarse."""

    def __init__(self, source: files.Source, data: bytes) -> None:
        path = files.path_of(source)
        # After a link, ".." leads elsewhere than it seems to.
        self.path = path and (os.path.realpath if ".." in path else os.path.abspath)(path)
        self._handle = source if hasattr(source, "read") else None
        self.known_content = data  # as last read or written here

    def is_same(self, target: files.Target) -> bool:
        """True if the target is this file, by whatever name, link or handle."""
        if target is self._handle:
            return True
        path = files.path_of(target)
        with suppress(OSError):
            if self.path and path:
                return os.path.samefile(path, self.path)
        return False

    def content(self) -> bytes:
        """The file's bytes now: none if it is gone, or was just opened for writing."""
        if self.path and os.path.isfile(self.path):
            return files.read_bytes(self.path)
        handle: IO[bytes] | None = self._handle  # type: ignore[assignment]
        if handle is None or handle.closed or not handle.seekable():
            return b""
        handle.seek(0)
        return handle.read()


def _is_signed(package: Package) -> bool:
    origin = package.find(_SIGNATURE_LIST, owner="")
    return origin is not None and package.find("signature", origin) is not None


def _remove_signatures(package: Package) -> None:
    """Remove the workbook's signatures. Its macros are not changed, and keep their own."""
    for origin in package.related("", _SIGNATURE_LIST).values():
        for signature in package.related(origin, "signature").values():
            for part in [*package.related(signature, "certificate").values(), signature]:
                package.remove(part)
        package.remove(origin)
