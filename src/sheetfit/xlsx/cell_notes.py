"""Cells' notes, which Excel shows under the pointer: adding ours, and taking them out again.

A note's text is in a comments part, and its box in a VML drawing. That is often not well-formed
XML, so it is edited as bytes.
"""

import re
from collections.abc import Mapping

from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula.address import cell_name
from sheetfit.xlsx.container import markup
from sheetfit.xlsx.container.markup import DECLARATION, RELATIONSHIP_ID, SPREADSHEET, Element
from sheetfit.xlsx.container.package import SPREADSHEET_TYPE, Package
from sheetfit.xlsx.container.schema_order import child
from sheetfit.xlsx.loaded_file import LoadedFile

AUTHOR = "sheetfit"
_SIGNATURE = f"\n{AUTHOR}: "  # starts what we add to another's note
_NO_COMMENTS = f'<comments xmlns="{SPREADSHEET}"><authors/><commentList/></comments>'.encode()
_VML_TYPE = "application/vnd.openxmlformats-officedocument.vmlDrawing"
_NAMESPACES = (
    'xmlns:v="urn:schemas-microsoft-com:vml" xmlns:o="urn:schemas-microsoft-com:office:office" '
    'xmlns:x="urn:schemas-microsoft-com:office:excel"'
)
_NO_SHAPES = (
    f'<xml {_NAMESPACES}><o:shapelayout v:ext="edit"><o:idmap v:ext="edit" data="{{block}}"/>'
    '</o:shapelayout><v:shapetype id="_x0000_t202" coordsize="21600,21600" o:spt="202" '
    'path="m,l,21600r21600,l21600,xe"><v:stroke joinstyle="miter"/>'
    '<v:path gradientshapeok="t" o:connecttype="rect"/></v:shapetype></xml>'
)
_SHAPE = (
    f'<v:shape {_NAMESPACES} id="_x0000_s{{id}}" type="#_x0000_t202" fillcolor="#ffffe1" '
    'style="position:absolute;width:240pt;height:{height}pt;visibility:hidden" o:insetmode="auto">'
    '<v:fill color2="#ffffe1"/><v:shadow on="t" color="black" obscured="t"/>'
    '<v:textbox><div style="text-align:left"></div></v:textbox>'
    '<x:ClientData ObjectType="Note"><x:MoveWithCells/><x:SizeWithCells/>'
    "<x:AutoFill>False</x:AutoFill><x:Row>{row}</x:Row><x:Column>{column}</x:Column>"
    "</x:ClientData></v:shape>"
)
_ANY_SHAPE = re.compile(rb"(?s)<(\w+):shape[\s>].*?</\1:shape>")
_PLACE = re.compile(rb":Row>\s*(\d+)\s*<.*?:Column>\s*(\d+)\s*<", re.DOTALL)
_IDS_IN_A_BLOCK = 1024
_LINE_BYTES, _LINE_POINTS = 42, 14  # of the text in a box


def add_notes(document: LoadedFile, sheet: Sheet, notes: Mapping[tuple[int, int], str]) -> None:
    """Put notes on cells, by row and column. One that a cell has already is added to."""
    package, owner = document.package, document.part_of(sheet)
    root = package.edit(_comments_part(package, owner))
    authors, comments = root.find("{*}authors"), root.find("{*}commentList")
    if authors is None or comments is None:
        raise package.damaged("xlsx.bad_xml")
    if AUTHOR not in (author.text for author in authors):
        markup.add(authors, "author").text = AUTHOR
    ours = [author.text for author in authors].index(AUTHOR)
    taken = {comment.get("ref"): comment.find("{*}text") for comment in comments}
    boxes = {}
    for (row, column), text in notes.items():
        holder = taken.get(cell_name(row, column))
        if holder is None:
            comment = markup.add(comments, "comment", ref=cell_name(row, column), authorId=ours)
            holder, boxes[row, column] = markup.add(comment, "text"), text
        else:
            text = _SIGNATURE + text
        run = markup.add(markup.add(holder, "r"), "t")
        run.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
        run.text = markup.encode_controls(text)
    _add_boxes(document, sheet, boxes)


def remove_our_notes(package: Package, owner: str) -> None:
    """Take the notes that `add_notes` has made out of a sheet's part."""
    part = package.find("comments", owner)
    if part is None:
        return
    root = package.edit(part)
    authors = [author.text for author in root.iterfind("{*}authors/*")]
    ours = {str(number) for number, author in enumerate(authors) if author == AUTHOR}
    removed = set()
    for comments in root.iterfind("{*}commentList"):
        for comment in list(comments):
            if comment.get("authorId") in ours:
                removed.add(comment.get("ref"))
                comments.remove(comment)
            else:
                _cut_our_addition(comment)

    def unless_removed(shape: re.Match[bytes]) -> bytes:
        place = _PLACE.search(shape[0])
        is_removed = place and cell_name(int(place[1]) + 1, int(place[2]) + 1) in removed
        return b"" if is_removed else shape[0]

    for drawing in package.related(owner, "vmlDrawing").values():
        package.write(drawing, _ANY_SHAPE.sub(unless_removed, package.read(drawing)))


def _cut_our_addition(comment: Element) -> None:
    for text in comment.iter("{*}t"):
        text.text = (text.text or "").partition(_SIGNATURE)[0]


def _comments_part(package: Package, owner: str) -> str:
    part = package.find("comments", owner)
    if part is None:
        part, kind = package.free_name("xl/comments{}.xml"), SPREADSHEET_TYPE.format("comments")
        package.add(owner, "comments", part, DECLARATION + _NO_COMMENTS, kind)
    return part


def _add_boxes(document: LoadedFile, sheet: Sheet, notes: Mapping[tuple[int, int], str]) -> None:
    """Add the VML shapes in which Excel shows the notes."""
    package, owner = document.package, document.part_of(sheet)
    link = child(document.frame(sheet), "legacyDrawing")
    part = package.related(owner, "vmlDrawing").get(link.get(RELATIONSHIP_ID, ""))
    block = sheet.index + 1
    if part is None:
        part = package.free_name("xl/drawings/vmlDrawing{}.vml")
        empty = _NO_SHAPES.format(block=block).encode()
        link.set(RELATIONSHIP_ID, package.add(owner, "vmlDrawing", part, empty, _VML_TYPE))
    head, end, _ = package.read(part).rpartition(b"</xml>")
    last = max(map(int, re.findall(rb"_x0000_s(\d{1,9})", head)), default=block * _IDS_IN_A_BLOCK)
    shapes = (
        _SHAPE.format(id=number, row=row - 1, column=column - 1, height=_height(text))
        for number, ((row, column), text) in enumerate(notes.items(), last + 1)
    )
    if end:
        package.write(part, head + "".join(shapes).encode() + end)


def _height(text: str) -> int:
    lines = sum(1 + len(line.encode()) // _LINE_BYTES for line in text.splitlines())
    return _LINE_POINTS * (lines + 1)
