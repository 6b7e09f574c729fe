"""Which references follow the data when it gains or loses rows, and which cannot."""

import re
from collections.abc import Mapping

from sheetfit.data.appending.blocks import DataBlock
from sheetfit.data.appending.filled import repeats_above
from sheetfit.engine.model.names import as_reference
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import NO_ADDRESSES, Address, Area
from sheetfit.formula.parser import FormulaError
from sheetfit.formula.tree import Call, Name, Node, Reference, TableReference, references, transform
from sheetfit.functions import catalogue
from sheetfit.values import is_blank
from sheetfit.xlsx.references import ReferenceSite


class Growth:
    """The `ReferenceMapping` for `count` more rows in a block, or fewer. Ask it before writing.

    With `is_replacing` all rows are new, so a reference to the last ones keeps to the last ones.
    """

    def __init__(
        self,
        workbook: Workbook,
        block: DataBlock,
        filled: Mapping[int, int],
        count: int,
        is_replacing: bool = False,
    ) -> None:
        self.names, self.block, self.filled = workbook.names, block, filled
        self.columns = columns = sorted({*block.columns, *filled})
        self.new_area = Area(block.last + 1, columns[0], block.last + count, columns[-1])
        self.count, self.is_replacing = count, is_replacing
        # The rows that a table gains, once it has used its empty ones.
        self.shift = max(self.new_area.bottom - block.bottom, min(count, 0))
        self.totals: Area | None = None
        if block.table and block.totals_rows and self.shift:
            self.totals = block.table.area._replace(top=block.bottom + 1)
        self.missed: list[str] = []  # they ran to the end, and cannot be extended
        self.partial: list[str] = []  # they hold most of the old rows, but not the last
        self.late: list[str] = []  # they are extended, though they lack most of the old rows
        self.formulas_seen: list[tuple[Node, ReferenceSite]] = []
        self.followers: dict[Sheet, Growth] = {}  # of formulas on other sheets, which grow with it
        self.excluded = NO_ADDRESSES  # output whose charts are resized when it is refreshed
        self._in_fills: set[tuple[Sheet, int, int]] = set()

    def add_follower(self, follower: "Growth") -> None:
        """Map the references to its rows too, so that ranges on both sheets grow in one step."""
        self.followers[follower.block.sheet] = follower
        follower.formulas_seen, follower._in_fills = self.formulas_seen, self._in_fills

    def area(self, sheet: Sheet, area: Area) -> Area:
        """An area after the new rows: longer if it ran to the end, moved if it is the totals."""
        if sheet in self.followers:
            return self.followers[sheet].area(sheet, area)
        if sheet is not self.block.sheet or not self.touches(area):
            return area
        if self.totals and self.totals.overlap(area) == area:
            return area.moved(self.shift, 0)
        if area.top > self.block.last or not self._runs_to_end(area):
            return area
        if self.count < 0:
            is_own = {area.left, area.right} <= {*self.columns} and area.bottom <= self.block.last
            is_left = area.top <= self.new_area.bottom
            return area._replace(bottom=self.new_area.bottom) if is_own and is_left else area
        if self.totals and area.bottom >= self.totals.top:
            return area._replace(bottom=max(area.bottom, self.totals.bottom + self.shift))
        return area._replace(bottom=max(area.bottom, self.new_area.bottom))

    def formulas(self, trees: list[Node], site: ReferenceSite) -> list[Node]:
        """The formulas with their ranges extended.

        Ranges that are used together stay equally long: where one cannot grow, none does.
        """
        if site.name.startswith("_sheetfit.toolpak."):  # the audit extends these, all alike
            return trees
        written = {reference for tree in trees for reference in references(tree)}
        is_chart = site.sheet is None and not site.name
        if is_chart and any(
            self.excluded.overlaps(Address(r.sheet or "", r.area)) for r in written
        ):
            return trees
        if site.run and site.cells and site.cells.size == 1:
            self._note_fill(site.run.sheet, site.cells.top, site.cells.left)
        self.formulas_seen += [(tree, site) for tree in trees]
        groups = _paired_ranges(trees, site, self)
        owners = {old: self._owner(old, site) for old in written.union(*groups)}
        extended = {old: owner._extended(old, site) for old, owner in owners.items()}
        keeps_pairs = all(self._pair_up(group, extended, written, site) for group in groups)
        growing = [old for old, new in extended.items() if new.area.height > old.area.height]
        is_follower = any(follower._is_beside(site) for follower in self.followers.values())
        changed = {old for old in written if extended[old] != old and old.area.height > 1}
        late = changed if self.is_replacing else written & {*growing}
        late = {old for old in late if not owners[old]._holds_most(old.area)}
        if not keeps_pairs or any(owners[o]._takes_in_others(o, extended[o]) for o in growing):
            self.missed.append(site.label)
            extended.update({old: old for old in growing})
        elif not is_follower and any(owners[old]._cannot_follow(old, site) for old in written):
            self.missed.append(site.label)
        elif any(owners[old]._is_partial(old, site) for old in written if extended[old] == old):
            self.partial.append(site.label)
        elif late and not self._is_filled(site):
            self.late.append(site.label)
        if all(extended[old] == old for old in written):
            return trees
        return [
            transform(tree, lambda node: extended[node] if type(node) is Reference else node)
            for tree in trees
        ]

    def cannot_rewrite(self, text: str, site: ReferenceSite) -> None:
        """Record an unparsed formula as missed, if its text seems to end with the data."""
        sheet = self.block.sheet
        may_be_here = site.sheet is sheet or sheet.name.replace("'", "''").lower() in text.lower()
        ends = map(int, re.findall(r":\$?[A-Za-z]{1,3}\$?(\d+)", text))
        if may_be_here and any(self.block.last <= end <= self.new_area.bottom for end in ends):
            self.missed.append(site.label)

    def touches(self, area: Area) -> bool:
        """True if the area has any of the block's columns."""
        return any(area.left <= column <= area.right for column in self.columns)

    def falls_short(self, row: int) -> bool:
        """True if a range that ends in this row has the last old row, but not the last new one.

        Where rows go, it is true if the range ends among those.
        """
        if self.count < 0:
            return self.new_area.bottom < row <= self.block.last
        return self.block.last <= row < self.new_area.bottom

    def meaning(self, node: Node, site: ReferenceSite) -> Reference | None:
        """The range that a reference, a name or a table's column stood for."""
        found: Node | None = node
        if type(node) is Name:
            try:
                found = self.names.meaning(node, site.sheet or self.block.sheet)
            except FormulaError:
                return None
        if type(found) is TableReference and "#This Row" not in found.parts:
            table = self.names.tables.get(str(found.table).lower())
            if table and self.block.table and table.name == self.block.table.name:
                table = self.block.table
            found = as_reference(found, table, 1)
        return found if type(found) is Reference else None

    def _owner(self, reference: Reference, site: ReferenceSite) -> "Growth":
        """The growth on the sheet that the reference is to."""
        return next((f for f in self.followers.values() if f._is_here(reference, site)), self)

    def _extended(self, reference: Reference, site: ReferenceSite) -> Reference:
        """One reference as it is after the new rows."""
        if not self._is_here(reference, site):
            return reference
        old = reference.area
        if self._keeps_to_last_rows(reference, site):
            return reference._replace(top=old.top + self.count, bottom=old.bottom + self.count)
        new = self.area(self.block.sheet, old)
        if new.top != old.top:
            moves = not self._is_filled(site) or (reference.fixed[0] and reference.fixed[2])
            return reference._replace(top=new.top, bottom=new.bottom) if moves else reference
        is_cell = old.height == 1 and reference.fixed[0] == reference.fixed[2]
        is_own_part = site.name.startswith("_sheetfit.") and old.top > self.block.top
        if is_cell or is_own_part or (self._is_filled(site) and not _has_fixed_end(reference)):
            return reference
        return _ending_at(reference, new.bottom)

    def _keeps_to_last_rows(self, reference: Reference, site: ReferenceSite) -> bool:
        """True for the last cell or the last few of data that are replaced."""
        area, block = reference.area, self.block
        if not self.is_replacing or area.bottom != block.last or self._holds_most(area):
            return False
        is_fixed = reference.fixed[0] and reference.fixed[2]
        is_inside = {area.left, area.right} <= {
            *self.columns
        } and area.top + self.count >= block.top
        is_ours = site.name.startswith("_sheetfit.")
        if not is_inside or is_ours:
            return False
        if is_fixed or not self._is_filled(site):
            return True
        if site.run is None or site.cells is None or site.cells.size > 1 or self._is_beside(site):
            return False
        # A fill that starts at the last row does not read the data row by row.
        return not repeats_above(site.run.sheet, site.cells.top, site.cells.left)

    def _pair_up(
        self,
        group: set[Reference],
        extended: dict[Reference, Reference],
        written: set[Reference],
        site: ReferenceSite,
    ) -> bool:
        """Extend the lagged partners of growing ranges. False if a partner cannot be extended."""
        for leader in [old for old in group if extended[old].area.height != old.area.height]:
            lead = leader.area
            for partner in group:
                area = partner.area
                if area.height != lead.height or area.height == 1 or extended[partner] != partner:
                    continue
                is_lag = area.top <= lead.top <= area.bottom
                is_free = partner in written and (
                    _has_fixed_end(partner) or not self._is_filled(site)
                )
                owner = self._owner(leader, site)
                is_in_block = owner._is_here(partner, site) and owner.touches(area)
                if not (is_lag and is_free and is_in_block):
                    return False
                gain = extended[leader].area.height - lead.height
                extended[partner] = _ending_at(partner, max(area.bottom + gain, area.top))
        return True

    def _is_here(self, reference: Reference, site: ReferenceSite) -> bool:
        """True if the reference is to the block's sheet."""
        if reference.sheet is None:
            return site.sheet is self.block.sheet
        return reference.sheet.lower() == self.block.sheet.name.lower() and not reference.last_sheet

    def _is_filled(self, site: ReferenceSite) -> bool:
        """True if its references without $ move from row to row."""
        if site.cells is None:
            return bool(site.name)
        if site.run and site.run.block and site.run.block.size > 1:
            return False
        if site.cells.height > 1 or self._is_beside(site):
            return True
        top, left, *_ = site.cells
        return site.run is not None and (site.run.sheet, top, left) in self._in_fills

    def _note_fill(self, sheet: Sheet, row: int, column: int) -> None:
        """Record if a cell is filled from its neighbour without sharing its run, as arrays are."""
        for below in (row, row + 1):
            if repeats_above(sheet, below, column):
                self._in_fills |= {(sheet, below - 1, column), (sheet, below, column)}

    def _is_beside(self, site: ReferenceSite) -> bool:
        """True in a column of formulas that is filled on over the new rows."""
        if site.run is None or site.cells is None or site.sheet is not self.block.sheet:
            return False
        last = self.filled.get(site.cells.left, 0)
        return site.cells.bottom >= self.block.top and site.cells.top <= last

    def _runs_to_end(self, area: Area) -> bool:
        """True if it holds the last row of data, or the last value of its own columns."""
        block = self.block
        if area.bottom >= block.last:
            return True
        if area.bottom < block.top or area.height == 1:
            return False
        rest = area._replace(top=area.bottom + 1, bottom=block.last)
        if not is_blank(block.sheet.read(rest._replace(top=block.last))).all():
            return False
        return all(is_blank(values).all() for _, values in block.sheet.values.columns(rest))

    def _cannot_follow(self, reference: Reference, site: ReferenceSite) -> bool:
        """True if it reads the last old row in a way that no new end can correct.

        It spans several sheets, or is filled down somewhere else than beside the data.
        """
        area, sheet = reference.area, self.block.sheet
        if not self.touches(area):
            return False
        if reference.last_sheet:
            spans = sheet in self.names.sheets_of(reference, sheet)
            return spans and area.height > 1 and self.falls_short(area.bottom)
        if _has_fixed_end(reference) or not self._is_here(reference, site):
            return False
        if site.name:
            return area.height > 1 and self.falls_short(area.bottom)
        if not (site.run and site.cells and self._is_filled(site)) or self._is_beside(site):
            return False
        if repeats_above(site.run.sheet, site.cells.bottom + 1, site.cells.left):
            return False  # the fill goes on below
        last_read = area.bottom + site.cells.height - 1
        return area.bottom <= self.block.last and self.falls_short(last_read)

    def _is_partial(self, reference: Reference, site: ReferenceSite) -> bool:
        """True if a range holds most of the old rows, but ends before the last."""
        area = reference.area
        if not self._is_here(reference, site) or self._is_filled(site) or area.height == 1:
            return False
        return self.touches(area) and area.bottom < self.block.last and self._holds_most(area)

    def _holds_most(self, area: Area) -> bool:
        """True if the area has more than half of the old rows."""
        block = self.block
        held = min(area.bottom, block.last) - max(area.top, block.top) + 1
        return 2 * held > block.last - block.top + 1

    def _takes_in_others(self, old: Reference, new: Reference) -> bool:
        """True if a range that is wider than the data would take in something else."""
        gained = new.area._replace(top=old.area.bottom + 1)
        return any(
            part.left not in self.columns and not is_blank(values).all()
            for part, values in self.block.sheet.values.columns(gained)
        )


def _paired_ranges(trees: list[Node], site: ReferenceSite, growth: Growth) -> list[set[Reference]]:
    """The groups of ranges that are used side by side. A function with one result starts one."""
    groups: list[set[Reference]] = [set()]
    unread = [(tree, groups[0]) for tree in trees]
    for node, group in unread:
        if reference := growth.meaning(node, site):
            group.add(reference)
        elif type(node) is Call and _gives_one_value(node):
            group = set()
            groups.append(group)
        unread += [(operand, group) for operand in getattr(node, "operands", ())]
    return groups


def _gives_one_value(call: Call) -> bool:
    """True for a call that reduces ranges to one value, such as SLOPE."""
    function = catalogue.find(call.name)
    if function is None or function.may_spill or function.chooses:
        return False
    return not all(function.kind_at(place).scalar for place in range(len(call.operands)))


def _has_fixed_end(reference: Reference) -> bool:
    """True if the reference's last row has a $."""
    return reference.fixed[0 if reference.top > reference.bottom else 2]


def _ending_at(reference: Reference, row: int) -> Reference:
    """The reference with a new last row. Its corners may be written in either order."""
    if reference.top > reference.bottom:
        return reference._replace(top=row)
    return reference._replace(bottom=row)
