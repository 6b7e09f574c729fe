"""The key's formulas for data of another length.

The data, and the runs that follow them row by row, move to a sheet of their own, where they can
grow or shrink without meeting anything. Every reference to them is made to follow.
"""

from dataclasses import replace

from sheetfit.formula.address import Address, Area
from sheetfit.formula.tree import Call, Constant, Node, Operation, Reference, transform, walk
from sheetfit.grading.workbook import trees
from sheetfit.grading.workbook.fits import EmbeddedRegression
from sheetfit.grading.workbook.formulas import Filled, reference_to
from sheetfit.limits import COLUMNS, ROWS

_LAGS = 2  # a run of differences is this much shorter than its data, at most
_LEAST_COUNT = 4  # smaller numbers are in formulas for other reasons
_PREDICTING = ("FORECAST", "FORECAST.LINEAR", "TREND", "GROWTH")


class KeyResizing:
    """Where the key's cells and references go when its data get longer or shorter."""

    def __init__(self, growths: dict[Address, int], formulas: list[Filled]) -> None:
        """`growths` is how many cells longer each line of data gets."""
        self._growths = dict(growths)
        sizes = {line.area.size: growth for line, growth in growths.items()}
        # A formula may have the number of points, or degrees of freedom, typed into it.
        self._counts = {
            float(size - lost): growth
            for size, growth in sizes.items()
            for lost in {0, 1, 2, sum(line.area.size == size for line in growths)}
            if size - lost >= _LEAST_COUNT
        }
        waiting = [filled for filled in formulas if filled.address.area.size > 1] if growths else []
        while found := {f.address: growth for f in waiting if (growth := self._follows(f))}:
            self._growths |= found
            waiting = [filled for filled in waiting if filled.address not in found]

    @property
    def sheets(self) -> list[str]:
        return sorted({_resized_sheet(line.sheet) for line in self._growths})

    def address(self, address: Address) -> Address:
        """The new address of a formula's cells or of a line of data."""
        if (growth := self._growths.get(address)) is None:
            return address
        top, left, bottom, right = area = address.area
        down = _is_down(area)
        grown = (
            Area(top, left, bottom + growth, right)
            if down
            else Area(top, left, bottom, right + growth)
        )
        return Address(_resized_sheet(address.sheet), grown)

    def formula(self, filled: Filled, counts: bool) -> Filled:
        """The formula for the new lengths. With `counts`, a typed number of points changes too."""
        if not self._growths:
            return filled
        follows = filled.is_run and filled.address in self._growths
        counts = counts and not _is_prediction(filled.tree)

        def moved(node: Node) -> Node:
            if type(node) is Reference:
                return self._reference(node, filled.reach(node), follows)
            if counts and (number := trees.number_in(node)) and number in self._counts:
                return Constant(number + self._counts[number])
            return node

        return filled.with_tree(transform(filled.tree, moved), self.address(filled.address))

    def fit(self, fit: EmbeddedRegression) -> EmbeddedRegression:
        """The regression with its inputs at their new addresses."""
        return replace(fit, inputs=tuple(map(self.range, fit.inputs)))

    def range(self, address: Address) -> Address:
        """The new address of a range that a chart or a tool reads."""
        moved = self._reference(reference_to(address), address, False)
        return Address(str(moved.sheet), moved.area)

    def _follows(self, filled: Filled) -> int:
        """The growth of the data that a formula has a cell for each row of, or else 0."""
        own = filled.address.area
        length = max(own.height, own.width)
        if filled.is_array and trees.functions(filled.tree)[:1] in (["LINEST"], ["LOGEST"]):
            return 0
        for line, growth in self._growths.items():
            lacking = max(line.area.height, line.area.width) - length
            alongside = (line.sheet, line.area.bottom) == (filled.address.sheet, own.bottom)
            reads = any(line.overlaps(reach) for reach in filled.reaches)
            is_lagged = 0 <= lacking <= _LAGS and alongside and own.height > 1
            if length + growth > 0 and ((lacking == 0 and reads) or is_lagged):
                return growth
        return 0

    def _reference(self, reference: Reference, reach: Address, follows: bool) -> Reference:
        """The reference, made to follow the data that it reads. `follows` if its formula grows."""
        line = next((line for line in self._growths if line.overlaps(reach)), None)
        if line is None:
            return reference
        axis, growth = (0 if _is_down(line.area) else 1), self._growths[line]
        first, last = line.area[axis], line.area[axis + 2]
        edges = list(reference[:4])
        # A range's end moves if it is in the later half, and all else only if it is at the end.
        middle = last - 1 if edges[axis] == edges[axis + 2] else (first + last + 1) // 2
        for edge, threshold in ((axis, last - 1), (axis + 2, middle)):
            stays = follows and not reference.fixed[edge]
            if not stays and threshold <= edges[edge] < (ROWS, COLUMNS)[axis]:
                edges[edge] = max(edges[edge] + growth, 1)
        top, left, bottom, right = edges
        return Reference(top, left, bottom, right, reference.fixed, _resized_sheet(line.sheet))


def _is_prediction(tree: Node) -> bool:
    """True for a prediction, whose numbers are x values even if one equals the count of points."""
    root = trees.bare(tree)
    if type(root) is Call:
        return root.name in _PREDICTING
    symbols = {node.symbol for node in walk(root) if type(node) is Operation}
    return not trees.functions(root) and symbols - {"()"} == {"+", "*"}


def _resized_sheet(sheet: str) -> str:
    return f"[{sheet}] resized"


def _is_down(area: Area) -> bool:
    return area.height >= area.width
