"""The parts of a workbook file, their content types and the relationships between them."""

import posixpath
from collections.abc import Iterable, Iterator
from copy import copy
from itertools import count
from typing import Any
from urllib.parse import unquote

from sheetfit import limits
from sheetfit.files import too_large
from sheetfit.xlsx import file_errors, markup
from sheetfit.xlsx.archive import Damaged, Encrypted, Member, unzip, zipped
from sheetfit.xlsx.markup import Element

CONTENT_TYPES = "[Content_Types].xml"
SPREADSHEET_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.{}+xml"
NO_RELATIONSHIPS = (
    b'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"/>'
)
# Cells have addresses that all differ, so no real sheet shrinks nearly this much.
_LARGE, _BOMB_RATIO = 100_000_000, 300


class Package:
    """Parts are named without a leading "/", in any letter case. "" is the package itself.

    Trees always have the usual namespaces, also when the file is Strict Open XML.
    """

    def __init__(self, members: dict[str, Member], name: str) -> None:
        self.name = name
        self._members = members
        self._spellings = {part.lower(): part for part in members}
        self._trees: dict[str, Element] = {}
        self._skimmed: dict[str, Any] = {}
        self._edited: set[str] = set()
        self.is_strict = False
        main = next(iter(self.related("", "officeDocument").values()), "")
        if "xl/workbook.bin" in self or main.startswith(("word/", "ppt/")) or not main:
            raise file_errors.not_a_workbook(name, self._spellings)
        self.workbook_part = main
        self.is_strict = any("purl.oclc.org" in link.get("Type", "") for link in self._links(""))

    @classmethod
    def open(cls, data: bytes, name: str) -> "Package":
        if not data.startswith(b"PK") or b"PK\5\6" not in data[-66_000:]:
            raise file_errors.not_a_zip(name, data)
        try:
            members = unzip(data)
        except Encrypted:
            raise file_errors.encrypted(name) from None
        except Damaged as how:
            raise file_errors.damaged(name, how) from None
        if sum(max(m.size, len(m.packed)) for m in members.values()) > limits.UNPACKED_BYTES:
            raise too_large(name)
        if any(m.size > _LARGE and m.size > _BOMB_RATIO * len(m.packed) for m in members.values()):
            raise file_errors.damaged(name, "it unpacks to far more than any workbook of its size")
        return cls(members, name)

    def __contains__(self, part: str) -> bool:
        return part.lower() in self._spellings

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._members))

    def copy(self) -> "Package":
        twin = copy(self)
        twin._members = self._members | self._edited_members()
        twin._spellings, twin._skimmed = dict(self._spellings), {}
        twin._trees, twin._edited = {}, set()
        return twin

    def to_bytes(self) -> bytes:
        return zipped(self._members | self._edited_members())

    def has_same_parts(self, other: "Package") -> bool:
        return self._checksums() == other._checksums()

    def _checksums(self) -> dict[str, tuple[int, int]]:
        members = self._members | self._edited_members()
        return {part: (member.size, member.checksum) for part, member in members.items()}

    # Content

    def blocks(self, part: str) -> Iterator[bytes]:
        """The part's bytes, a little at a time."""
        part = self._spelled(part)
        if part in self._edited:
            yield self.as_filed(markup.serialized(self._trees[part]))
            return
        try:
            yield from self._members[part].blocks()
        except Damaged as how:
            raise file_errors.damaged(self.name, f"in {part}, {how}") from None

    def read(self, part: str) -> bytes:
        return b"".join(self.blocks(part))

    def write(
        self, part: str, data: bytes | Iterable[bytes], content_type: str | None = None
    ) -> None:
        """Add or replace a part. Data that is given in blocks is taken exactly as it is."""
        part = self._spellings.get(part.lower(), part)
        blocks = [self.as_filed(data)] if isinstance(data, bytes) else data
        member = Member.of(blocks, self._members[part].size if part in self else 0)
        self._spellings[part.lower()] = part
        self._forget(part)
        self._members[part] = member
        if content_type and self.content_type(part) != content_type:
            self.declare(part, content_type)

    def xml(self, part: str) -> Element:
        """The part's lxml tree, to read."""
        if (part := self._spelled(part)) not in self._trees:
            self._trees[part] = self._parsed(part, markup.parse)
        return self._trees[part]

    def edit(self, part: str) -> Element:
        """The part's lxml tree. Changes to it are saved."""
        root = self.xml(part)
        self._edited.add(self._spelled(part))
        return root

    def skim(self, part: str) -> Element:
        """A tree to read with what lxml and ElementTree have in common."""
        if (part := self._spelled(part)) in self._trees:
            return self._trees[part]
        if part not in self._skimmed:
            self._skimmed[part] = self._parsed(part, markup.skim)
        return self._skimmed[part]

    def remove(self, part: str) -> None:
        """Take out a part, with its content type and the relationships from it and to it."""
        if part not in self:
            return
        for source in ["", *self]:
            ids = {
                key
                for key, target in self.related(source).items()
                if target.lower() == part.lower()
            }
            if ids:
                self.unrelate(source, ids)
        self.declare(part, None)
        for gone in (part, _links_part(part)):
            if spelled := self._spellings.pop(gone.lower(), None):
                self._forget(spelled)
                del self._members[spelled]

    def free_name(self, pattern: str) -> str:
        """The first name like "xl/charts/chart{}.xml" that no part has."""
        return next(name for name in map(pattern.format, count(1)) if name not in self)

    def as_usual(self, xml: bytes) -> bytes:
        return markup.from_strict(xml) if self.is_strict else xml

    def as_filed(self, xml: bytes) -> bytes:
        return markup.to_strict(xml) if self.is_strict else xml

    # Content types

    def content_type(self, part: str) -> str | None:
        """The type that is declared for this very part, and not just for its extension."""
        return next(
            (e.get("ContentType") for e in _overrides(self.skim(CONTENT_TYPES), part)), None
        )

    def declare(self, part: str, content_type: str | None) -> None:
        types = self.edit(CONTENT_TYPES)
        for override in _overrides(types, part):
            types.remove(override)
        if content_type:
            markup.add(types, "Override", PartName=f"/{part}", ContentType=content_type)

    # Relationships

    def related(self, part: str, kind: str | None = None) -> dict[str, str]:
        """The parts that this one refers to, by id. `kind` is the last word of their type."""
        found = {}
        for link in self._links(part):
            wanted = kind is None or link.get("Type", "").endswith(f"/{kind}")
            if wanted and link.get("TargetMode") != "External":
                path = posixpath.join("/", posixpath.dirname(part), link.get("Target", ""))
                path = posixpath.normpath(path).lstrip("/").lower()
                if target := self._spellings.get(path) or self._spellings.get(unquote(path)):
                    found[link.get("Id", "")] = target
        return found

    def find(self, kind: str) -> str | None:
        """The workbook's one part of a kind, such as "styles"."""
        return next(iter(self.related(self.workbook_part, kind).values()), None)

    def relate(self, part: str, kind: str, target: str) -> str:
        """Add a relationship, and return its id. `kind` may also be a whole type."""
        if _links_part(part) not in self:
            self.write(_links_part(part), NO_RELATIONSHIPS)
        links = self.edit(_links_part(part))
        taken = {link.get("Id") for link in links}
        key = next(key for key in map("rId{}".format, count(1)) if key not in taken)
        whole_type = kind if "/" in kind else f"{markup.RELATIONSHIPS}/{kind}"
        path = posixpath.relpath(f"/{target}", f"/{posixpath.dirname(part)}")
        markup.add(links, "Relationship", Id=key, Type=whole_type, Target=path)
        return key

    def unrelate(self, part: str, ids: set[str]) -> None:
        links = self.edit(_links_part(part))
        links[:] = [link for link in links if link.get("Id") not in ids]

    def outside_targets(self, part: str) -> dict[str, str]:
        """The addresses outside the package that this part refers to, by id."""
        links = (link for link in self._links(part) if link.get("TargetMode") == "External")
        return {link.get("Id", ""): link.get("Target", "") for link in links}

    def _links(self, part: str) -> Iterable[Element]:
        return self.skim(_links_part(part)) if _links_part(part) in self else ()

    def _spelled(self, part: str) -> str:
        if part not in self:
            raise file_errors.damaged(self.name, f"{part} is missing from it")
        return self._spellings[part.lower()]

    def _parsed(self, part: str, parser: Any) -> Element:
        data = self.read(part)
        try:
            return parser(self.as_usual(data))
        except Damaged as how:
            raise file_errors.damaged(self.name, f"in {part}, {how}") from None

    def _edited_members(self) -> dict[str, Member]:
        return {part: Member.of(self.blocks(part)) for part in self._edited}

    def _forget(self, part: str) -> None:
        self._trees.pop(part, None)
        self._skimmed.pop(part, None)
        self._edited.discard(part)


def _links_part(part: str) -> str:
    folder, slash, name = part.rpartition("/")
    return f"{folder}{slash}_rels/{name}.rels"


def _overrides(types: Element, part: str) -> list[Element]:
    return [entry for entry in types if entry.get("PartName", "").lower() == f"/{part.lower()}"]
