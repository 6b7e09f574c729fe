"""Cell metadata: the `cm` and `vm` marks for spilling formulas and for newer errors."""

from functools import cached_property

from sheetfit.values import Error
from sheetfit.xlsx.container import markup, schema_order
from sheetfit.xlsx.container.markup import SPREADSHEET, Element, add, add_counted
from sheetfit.xlsx.container.package import SPREADSHEET_TYPE, Package

_ERRORS = list(Error)  # by the errorType of a rich value
PLAIN_ERRORS = _ERRORS[: _ERRORS.index(Error.SPILL)]

_DYNAMIC, _RICH = "XLDAPR", "XLRICHVALUE"
_OFFICE = "http://schemas.microsoft.com/office"
_RICH_DATA = f"{_OFFICE}/spreadsheetml/2017/richdata"
_EXTENSIONS = {
    _DYNAMIC: '<ext uri="{bdbb8cdc-fa1e-496e-a857-3c3f30c029c3}"><xda:dynamicArrayProperties '
    f'xmlns:xda="{_OFFICE}/spreadsheetml/2017/dynamicarray" fDynamic="1" fCollapsed="0"/></ext>',
    _RICH: '<ext uri="{3e2802c4-a4d2-4d8b-9148-e3be6c30e623}">'
    f'<xlrd:rvb xmlns:xlrd="{_RICH_DATA}"/></ext>',
}
_BEHAVIOUR = """copy pasteAll pasteValues merge splitFirst rowColShift clearFormats clearComments
    assign coerce"""


class Metadata:
    """A package's cell metadata, read and added to on demand."""

    def __init__(self, package: Package) -> None:
        self._package = package
        self._error_marks: dict[Error, int] = {}

    def error_of(self, mark: bytes) -> Error | None:
        """The error that a `vm` attribute stands for, if it is one."""
        return self._rich_errors.get(int(mark)) if mark.isdigit() else None

    def mark_of_error(self, error: Error) -> int:
        """The `vm` for a cell with this error. The package gains it if need be."""
        if error not in self._error_marks:
            known = (mark for mark, other in self._rich_errors.items() if other is error)
            self._error_marks[error] = next(known, 0) or self._add_error(error)
        return self._error_marks[error]

    @cached_property
    def dynamic_mark(self) -> int:
        """The `cm` for a formula that may spill. The package gains it if need be."""
        for mark, block in self._marks("cellMetadata", _DYNAMIC).items():
            if block.get("fDynamic") in markup.TRUTHS and block.get("fCollapsed", "0") == "0":
                return mark
        return self._add_mark("cellMetadata", _DYNAMIC)

    @cached_property
    def _rich_errors(self) -> dict[int, Error]:
        """The error that each `vm` mark stands for."""
        values, structures = self._entries("rdRichValue"), self._entries("rdRichValueStructure")
        errors = {str(code): error for code, error in enumerate(_ERRORS)}
        found = {}
        for mark, block in self._marks("valueMetadata", _RICH).items():
            value = values.get(block.get("i", ""))
            structure = None if value is None else structures.get(value.get("s", ""))
            if value is None or structure is None:
                continue
            fields = {key.get("n"): v.text for key, v in zip(structure, value.findall("{*}v"))}
            if structure.get("t") == "_error" and fields.get("errorType") in errors:
                found[mark] = errors[str(fields["errorType"])]
        return found

    def _entries(self, kind: str) -> dict[str, Element]:
        part = self._package.find(kind)
        return _numbered(self._package.xml(part), "*") if part else {}

    def _marks(self, list_tag: str, name: str) -> dict[int, Element]:
        """For each mark of this type, the element that describes it."""
        part = self._package.find("sheetMetadata")
        if part is None:
            return {}
        root = self._package.xml(part)
        found: dict[int, Element] = {}
        types = _numbered(root, "{*}metadataTypes/*", 1)
        blocks = _numbered(root, f"{{*}}futureMetadata[@name='{name}']/{{*}}bk")
        for mark, entry in enumerate(root.findall(f"{{*}}{list_tag}/{{*}}bk"), 1):
            for record in entry:
                kind, block = types.get(record.get("t", "")), blocks.get(record.get("v", ""))
                if kind is not None and kind.get("name") == name and block is not None:
                    found[mark] = next(iter(block.findall("*/*/*")), block)
        return found

    def _add_error(self, error: Error) -> int:
        fields = {"errorType": _ERRORS.index(error), "subType": 0}
        if error is Error.SPILL:
            fields = {"colOffset": 0, "errorType": fields["errorType"], "rwOffset": 0, "subType": 1}
        structures = self._rich_part("rdRichValueStructure", "rvStructures")
        values = self._rich_part("rdRichValue", "rvData")
        value = add_counted(values, "rv", s=len(structures))
        structure = add_counted(structures, "s", t="_error")
        for key, number in fields.items():
            add(structure, "k", n=key, t="i")
            add(value, "v").text = str(number)
        return self._add_mark("valueMetadata", _RICH, i=str(len(values) - 1))

    def _add_mark(self, list_tag: str, name: str, **description: str) -> int:
        """Add a record to the metadata part. Gives the number by which cells refer to it."""
        empty = f'<metadata xmlns="{SPREADSHEET}"/>'
        content_type = SPREADSHEET_TYPE.format("sheetMetadata")
        root = self._part("sheetMetadata", "xl/metadata.xml", empty, content_type)
        types = schema_order.child(root, "metadataTypes")
        if name not in [kind.get("name") for kind in types]:
            flags = dict.fromkeys(_BEHAVIOUR.split(), 1)
            if name == _DYNAMIC:
                flags["cellMeta"] = 1
            add_counted(types, "metadataType", name=name, minSupportedVersion=120000, **flags)
        if (blocks := root.find(f"{{*}}futureMetadata[@name='{name}']")) is None:
            blocks = schema_order.insert(root, "futureMetadata")
            blocks.set("name", name)
        xml = f'<extLst xmlns="{SPREADSHEET}">{_EXTENSIONS[name]}</extLst>'
        extensions = markup.parse(xml.encode())
        extensions[0][0].attrib.update(list(description.items()))
        add_counted(blocks, "bk").append(extensions)
        marks = schema_order.child(root, list_tag)
        kind = [kind.get("name") for kind in types].index(name) + 1
        add(add_counted(marks, "bk"), "rc", t=kind, v=len(blocks) - 1)
        return len(marks)

    def _rich_part(self, kind: str, tag: str) -> Element:
        return self._part(
            f"{_OFFICE}/2017/06/relationships/{kind}",
            f"xl/richData/{kind.lower()}.xml",
            f'<{tag} xmlns="{_RICH_DATA}"/>',
            f"application/vnd.ms-excel.{kind.lower()}+xml",
        )

    def _part(self, kind: str, name: str, empty: str, content_type: str) -> Element:
        """The tree to edit of the part of this kind, which is added as `empty` if need be."""
        package = self._package
        part = package.find(kind.rpartition("/")[2])
        if part is None:
            package.add(package.workbook_part, kind, name, empty.encode(), content_type)
        return package.edit(part or name)


def _numbered(root: Element, path: str, first: int = 0) -> dict[str, Element]:
    return {str(number): element for number, element in enumerate(root.findall(path), first)}
