"""A class's rubric, changed setting by setting so that its comments and its order stay."""

from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from pathlib import Path

import tomlkit

from sheetfit.app.teacher.class_folder import ClassFolder
from sheetfit.errors import SheetfitError
from sheetfit.files import read_bytes, write_atomically
from sheetfit.grading.answer_key.key import Key
from sheetfit.grading.answer_key.rubric import read_rubric
from sheetfit.grading.answer_key.toml_files import VERSION, TomlFile
from sheetfit.grading.checking.handouts import open_key
from sheetfit.grading.scoring import fingerprints

_RUBRIC = "rubric.toml"


@lru_cache(maxsize=4)
def read_key(data: bytes, name: str, rubric: bytes, handout: bytes | None) -> Key:
    """The key as marking will see it, or the refusal that marking would give."""
    return open_key(data, name, read_rubric(rubric), handout)


class RubricFile:
    """The rubric of a class as it is being edited. Nothing is written until `save`."""

    def __init__(self, folder: ClassFolder) -> None:
        self._folder, self.sources = folder, folder.sources
        path = self.sources.rubric
        self._saved = TomlFile(path).text if path else f"version = {VERSION}\n"
        self._edited: tomlkit.TOMLDocument | None = None  # parsing it is slow, and seldom needed

    @property
    def revision(self) -> str:
        """A fingerprint, by which a form shows which rubric it was filled from."""
        return fingerprints.of_texts([self._saved, str(self.sources.key)])

    @property
    def text(self) -> str:
        return self._saved if self._edited is None else self._edited.as_string()

    @property
    def is_changed(self) -> bool:
        return self.text != self._saved or self.sources != self._folder.sources

    def key(self) -> Key:
        """The key under this rubric."""
        key, handout = self.sources.key, self.sources.handout
        if key is None:
            raise SheetfitError("app.no_sources")
        if handout and handout.is_dir():  # each student's differs only in its data
            handout = min(handout.glob("[!~.]*.xlsx"), default=None)
        given = read_bytes(handout) if handout else None
        return read_key(read_bytes(key), key.name, self.text.encode(), given)

    def change(self, heading: tuple[str, ...], settings: Mapping[str, object]) -> None:
        """Change settings under a heading such as ("items", "Ark1!E2"). None removes one."""
        table = self._document()
        for depth, name in enumerate(heading, 1):
            table = table.setdefault(name, tomlkit.table(is_super_table=depth < len(heading)))
        for name, value in settings.items():
            if value is None:
                table.pop(name, None)
            else:
                table[name] = value

    def leave_questions(self, item: str) -> None:
        """Take an item out of the lists of the questions."""
        for question in self._document().get("questions", {}).values():
            if item in question.get("items", ()):
                question["items"].remove(item)

    def drop_unknown_items(self) -> None:
        """Remove the rules for items that a new key does not have."""
        while True:
            before = self.text
            try:
                self.key()
                return
            except SheetfitError as refusal:
                if refusal.code != "grading.unknown_item":
                    raise
                self._document().get("items", {}).pop(refusal.fields["item"], None)
                self.leave_questions(str(refusal.fields["item"]))
                if self.text == before:
                    raise

    def save(self) -> Callable[[], object]:
        """Check and write the rubric and the sources, and mark again. Gives the undoing call."""
        self.key()
        path = self.sources.rubric or self._folder.path / _RUBRIC
        write_atomically(path, self.text.encode())
        undo = self._folder.use(self.sources._replace(rubric=path))
        return partial(_restore, path, self._saved, undo)

    def _document(self) -> tomlkit.TOMLDocument:
        if self._edited is None:
            self._edited = tomlkit.parse(self._saved)
        return self._edited


def _restore(path: Path, text: str, restore_sources: Callable[[], object]) -> None:
    write_atomically(path, text.encode())
    restore_sources()
