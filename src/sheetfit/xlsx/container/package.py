"""The parts of a workbook file, their content types and the relationships between them."""

import posixpath
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable, Iterator
from copy import copy
from functools import lru_cache
from itertools import count

from sheetfit import limits
from sheetfit.errors import SheetfitError
from sheetfit.files import file_format, too_large
from sheetfit.i18n.messages import Message
from sheetfit.xlsx.container import markup
from sheetfit.xlsx.container.archive import Damaged, Member, unzip, zipped
from sheetfit.xlsx.container.markup import Element

CONTENT_TYPES = "[Content_Types].xml"
SPREADSHEET_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.{}+xml"
_NO_RELATIONSHIPS = (
    b'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"/>'
)
# Cells have addresses that all differ, so no real sheet shrinks nearly this much.
_LARGE, _BOMB_RATIO = 100_000_000, 300
_ZIP_END = 66_000  # bytes; a zip's last record, with the longest comment that it may have
# Parts that show what kind of other file a zip archive is.
_FOREIGN_PARTS = {
    "content.xml": "ods",
    "index/document.iwa": "numbers",
    "index.zip": "numbers",
    "word/document.xml": "word",
    "ppt/presentation.xml": "powerpoint",
}
_STRICT_WORKBOOK = "http://purl.oclc.org/ooxml/officeDocument/relationships/officeDocument"
_USUAL_LISTING = 8_000  # bytes; lists of relationships up to this size recur from file to file
# By their type, by its last word, and all under None: each relationship's id and part.
_Links = dict[str | None, list[tuple[str, str]]]


class Package:
    """The parts of an .xlsx file, with their content types and relationships.

    Parts are named without a leading "/", in any letter case, and "" is the package itself.
    Trees have the transitional namespaces, also when the file is Strict Open XML.
    """

    def __init__(self, members: dict[str, Member], name: str, archive: bytes | None = None) -> None:
        """`archive` is the file that holds the members, if there is one."""
        self.name = name
        self._members, self._archive = members, archive
        self._stored_names = {part.lower(): part for part in members}
        self._trees: dict[str, Element] = {}
        self._edited: set[str] = set()
        self._links: dict[str, _Links] = {}  # by the part that lists them, unless it is edited
        self.is_strict = False
        main = self.find("officeDocument", owner="")
        if not main or main.startswith(("word/", "ppt/")):
            raise self._not_a_workbook()
        self.workbook_part = main
        self.is_strict = _STRICT_WORKBOOK in self._links_of("")

    @classmethod
    def open(cls, data: bytes, name: str) -> "Package":
        _check_is_zip(data, name)
        try:
            members = unzip(data, name)
        except Damaged as damage:
            raise SheetfitError("xlsx.damaged", name=name, cause=damage.message) from None
        size = sum([max(member.size, len(member.packed)) for member in members.values()])
        if size > limits.UNPACKED_BYTES:
            raise too_large(name)
        if size > _LARGE and any(map(_is_bomb, members.values())):
            raise SheetfitError("xlsx.damaged", name=name, cause=Message("xlsx.zip_bomb"))
        return cls(members, name, data)

    def damaged(self, code: str, /, **fields: object) -> SheetfitError:
        """The error that calls this file damaged, with the code and fields of the cause."""
        return SheetfitError("xlsx.damaged", name=self.name, cause=Message(code, **fields))

    def _not_a_workbook(self) -> SheetfitError:
        if any(part.startswith("xl/worksheets/") and part.endswith(".xml") for part in self):
            return self.damaged("xlsx.no_sheet_list")
        kind = next((kind for part, kind in _FOREIGN_PARTS.items() if part in self), "zip")
        return SheetfitError(f"xlsx.is_{kind}", name=self.name)

    def __contains__(self, part: str) -> bool:
        return part.lower() in self._stored_names

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._members))

    def copy(self) -> "Package":
        duplicate = copy(self)
        duplicate._members = self._current_members()
        duplicate._stored_names = dict(self._stored_names)
        duplicate._trees, duplicate._edited = {}, set()
        duplicate._links = dict(self._links)
        return duplicate

    def to_bytes(self) -> bytes:
        """The archive. While no part has changed, it is the very file that was opened."""
        return self._archive or zipped(self._current_members())

    def checksums(self) -> dict[str, tuple[int, int]]:
        """Each part's size and checksum, which tell whether any has changed."""
        return {part: (m.size, m.checksum) for part, m in self._current_members().items()}

    # Content

    def blocks(self, part: str) -> Iterator[bytes]:
        """The part's bytes, a little at a time."""
        part = self._stored_name(part)
        if part in self._edited:
            yield self.to_file_namespaces(markup.serialized(self._trees[part]))
            return
        try:
            yield from self._members[part].blocks()
        except Damaged as damage:
            raise self.damaged("xlsx.in_part", part=part, cause=damage.message) from None

    def size_of(self, part: str) -> int:
        """The part's size in bytes, as it was last written."""
        return self._members[self._stored_name(part)].size

    def read(self, part: str) -> bytes:
        return b"".join(self.blocks(part))

    def write(self, part: str, data: bytes | Iterable[bytes]) -> None:
        """Set a part's bytes. Data that is given in blocks keeps its namespaces as they are."""
        part = self._stored_names.get(part.lower(), part)
        blocks = [self.to_file_namespaces(data)] if isinstance(data, bytes) else data
        member = Member.of(blocks, self._members[part].size if part in self else 0)
        self._stored_names[part.lower()] = part
        self._forget(part)
        self._members[part] = member

    def add(self, owner: str, kind: str, part: str, data: bytes, content_type: str) -> str:
        """Add a part with its content type, and return the id of the owner's relationship to it."""
        self.write(part, data)
        self.declare(part, content_type)
        return self.relate(owner, kind, part)

    def xml(self, part: str) -> Element:
        """The part's tree, to read."""
        part = self._stored_name(part)
        if part not in self._trees:
            try:
                self._trees[part] = markup.parse(self.from_file_namespaces(self.read(part)))
            except Damaged as damage:
                raise self.damaged("xlsx.in_part", part=part, cause=damage.message) from None
        return self._trees[part]

    def edit(self, part: str) -> Element:
        """The part's tree. Changes to it are saved."""
        root = self.xml(part)
        self._archive = None
        self._edited.add(self._stored_name(part))
        self._links.pop(self._stored_name(part), None)
        return root

    def remove(self, part: str) -> None:
        """Take out a part, with its content type and the relationships from it and to it."""
        if part not in self:
            return
        for source in ["", *self]:
            links = self.related(source).items()
            if ids := {key for key, target in links if target == self._stored_name(part)}:
                self.unrelate(source, ids)
        self.declare(part, None)
        for gone in (part, relationships_part(part)):
            if stored := self._stored_names.pop(gone.lower(), None):
                self._forget(stored)
                del self._members[stored]

    def free_name(self, pattern: str) -> str:
        """The first name like "xl/charts/chart{}.xml" that no part has."""
        return next(name for name in map(pattern.format, count(1)) if name not in self)

    def from_file_namespaces(self, xml: bytes) -> bytes:
        return markup.from_strict(xml) if self.is_strict else xml

    def to_file_namespaces(self, xml: bytes) -> bytes:
        return markup.to_strict(xml) if self.is_strict else xml

    # Content types

    def declare(self, part: str, content_type: str | None) -> None:
        """Set a part's own content type, or with None remove it."""
        types, path = self.xml(CONTENT_TYPES), f"/{part}"
        olds = [entry for entry in types if entry.get("PartName", "").lower() == path.lower()]
        if olds and olds[0].get("ContentType") == content_type:
            return
        for old in olds:
            types.remove(old)
        if content_type:
            markup.add(types, "Override", PartName=path, ContentType=content_type)
        self.edit(CONTENT_TYPES)

    # Relationships

    def related(self, part: str, kind: str | None = None) -> dict[str, str]:
        """The parts that this one refers to, by id. `kind` is the last word of their type."""
        found = {}
        for key, path in self._links_of(part).get(kind, ()):
            if path not in self._stored_names:
                from urllib.parse import unquote

                path = unquote(path)
            if target := self._stored_names.get(path):
                found[key] = target
        return found

    def find(self, kind: str, owner: str | None = None) -> str | None:
        """The one part of a kind, such as "styles", that the owner or else the workbook has."""
        owner = self.workbook_part if owner is None else owner
        return next(iter(self.related(owner, kind).values()), None)

    def relate(self, owner: str, kind: str, part: str) -> str:
        """Add a relationship, and return its id. `kind` may also be a whole type."""
        if relationships_part(owner) not in self:
            self.write(relationships_part(owner), _NO_RELATIONSHIPS)
        links = self.edit(relationships_part(owner))
        taken = {link.get("Id") for link in links}
        key = next(key for key in map("rId{}".format, count(1)) if key not in taken)
        whole_type = kind if "/" in kind else f"{markup.RELATIONSHIPS}/{kind}"
        path = posixpath.relpath(f"/{part}", f"/{posixpath.dirname(owner)}")
        markup.add(links, "Relationship", Id=key, Type=whole_type, Target=path)
        return key

    def unrelate(self, part: str, ids: set[str]) -> None:
        links = self.edit(relationships_part(part))
        links[:] = [link for link in links if link.get("Id") not in ids]

    def external_targets(self, part: str) -> dict[str, str]:
        """The addresses outside the package that this part refers to, by id."""
        links = (link for link in self._relationships(part) if link.get("TargetMode") == "External")
        return {link.get("Id", ""): link.get("Target", "") for link in links}

    def _links_of(self, part: str) -> _Links:
        listing = self._stored_names.get(relationships_part(part).lower())
        if listing is None:
            return {}
        if listing in self._links:
            return self._links[listing]
        member = self._current(listing)
        read = (
            _read_usual_links
            if max(member.size, len(member.packed)) <= _USUAL_LISTING
            else _read_links
        )
        try:
            links = read(Member(bytes(member.packed), *member[1:]), part.rpartition("/")[0])
        except Damaged as damage:
            raise self.damaged("xlsx.in_part", part=listing, cause=damage.message) from None
        if listing not in self._edited:
            self._links[listing] = links
        return links

    def _relationships(self, part: str) -> Iterable[Element]:
        return self.xml(relationships_part(part)) if relationships_part(part) in self else ()

    def _stored_name(self, part: str) -> str:
        stored = self._stored_names.get(part.lower())
        if stored is None:
            raise self.damaged("xlsx.missing_part", part=part)
        return stored

    def _current_members(self) -> dict[str, Member]:
        return self._members | {part: self._current(part) for part in self._edited}

    def _current(self, part: str) -> Member:
        return Member.of(self.blocks(part)) if part in self._edited else self._members[part]

    def _forget(self, part: str) -> None:
        self._archive = None
        self._trees.pop(part, None)
        self._links.pop(part, None)
        self._edited.discard(part)


def _check_is_zip(data: bytes, name: str) -> None:
    """Refuse any other file, with an error that says what it is."""
    kind: str = file_format(data)
    if kind == "zip":
        if b"PK\5\6" in data[-_ZIP_END:]:
            return
        kind = "truncated"
    elif kind == "other":
        if name.startswith("~$"):
            raise SheetfitError("xlsx.is_lock_file", name=name, workbook=name[2:])
        is_text = b"\0" not in data or data.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
        kind = "text" if is_text else "unknown"
    raise SheetfitError(f"xlsx.is_{kind}", name=name)


def _is_bomb(member: Member) -> bool:
    return member.size > max(_LARGE, _BOMB_RATIO * len(member.packed))


def _read_links(listing: Member, folder: str) -> _Links:
    """The relationships, within the package, of a part in this folder."""
    links: _Links = {}
    for link in markup.parse(b"".join(listing.blocks())):
        if link.get("TargetMode") != "External":
            entry = link.get("Id", ""), _resolved(folder, link.get("Target", ""))
            whole_type = link.get("Type", "")
            for kind in {whole_type, whole_type.rpartition("/")[2], None}:
                links.setdefault(kind, []).append(entry)
    return links


_read_usual_links = lru_cache(256)(_read_links)


@lru_cache(1024)
def _resolved(folder: str, target: str) -> str:
    """The name, in lower case, of the part that a relationship from this folder points to."""
    return posixpath.normpath(posixpath.join("/", folder, target)).lstrip("/").lower()


def relationships_part(part: str) -> str:
    folder, slash, name = part.rpartition("/")
    return f"{folder}{slash}_rels/{name}.rels"
