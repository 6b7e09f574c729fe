"""Cell comments: moving and removing them, with their threads and the boxes that show them."""

import re
from collections.abc import Callable
from contextlib import suppress

from sheetfit.formula.address import Area
from sheetfit.xlsx.container.package import Package

_SHAPE = re.compile(rb"(?s)<(\w+):shape\b.*?</\1:shape>")
_NOTE_CELL = re.compile(rb'(?s)ObjectType="Note".*?:Row>(\d+)<.*?:Column>(\d+)<')
_ANCHOR = re.compile(rb"(?<=:Anchor>)[\d\s]+(?:,[\d\s]+){7}(?=<)")
_ANCHOR_ROWS = (2, 6)  # among the eight numbers that place a box


def move_comments(package: Package, sheet_part: str, place: Callable[[Area], Area | None]) -> None:
    """Put each comment in the cell that `place` gives for its own, or with None remove it."""
    is_changed = False
    for kind, tag in (("comments", "comment"), ("threadedComment", "threadedComment")):
        for part in package.related(sheet_part, kind).values():
            for comment in list(package.xml(part).iter("{*}" + tag)):
                with suppress(ValueError):
                    old = Area.parse(comment.get("ref", ""))
                    if (new := place(old)) == old:
                        continue
                    package.edit(part)
                    is_changed = True
                    if new is None:
                        next(comment.iterancestors()).remove(comment)
                    else:
                        comment.set("ref", str(new))
    if is_changed:
        for part in package.related(sheet_part, "vmlDrawing").values():
            # VML is often no well-formed XML.
            package.write(part, _SHAPE.sub(lambda box: _moved(box[0], place), package.read(part)))


def _moved(box: bytes, place: Callable[[Area], Area | None]) -> bytes:
    """A comment's box at its new cell, or nothing if the comment is gone."""
    if (cell := _NOTE_CELL.search(box)) is None:
        return box
    old = Area.cell(int(cell[1]) + 1, int(cell[2]) + 1)
    if (new := place(old)) is None:
        return b""
    rows = new.top - old.top

    def moved_anchor(anchor: re.Match[bytes]) -> bytes:
        numbers = [int(number) for number in anchor[0].split(b",")]
        for index in _ANCHOR_ROWS:
            numbers[index] = max(numbers[index] + rows, 0)
        return b", ".join(b"%d" % number for number in numbers)

    box = box[: cell.start(1)] + b"%d" % (new.top - 1) + box[cell.end(1) :]
    return _ANCHOR.sub(moved_anchor, box)
