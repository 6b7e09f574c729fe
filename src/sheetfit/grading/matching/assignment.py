"""Choosing all of a submission's matches together, by the weight of their evidence."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Generic, NamedTuple, TypeVar

from sheetfit.grading.answer_key.items import Item

# The signs that something is an item's answer, with their weights. What a cell computes weighs
# most. A label outweighs it only where two items would otherwise have each other's labels.
SIGNS = {
    "right": 20,  # the right values, also on changed data
    "label": 6,  # a label that the key has for this item alone
    "value": 5,  # the right value on the unchanged data
    "scaled": 5,  # the right values but for the sign or the unit
    "mistake": 4,  # the values that a known mistake gives
    "role": 4,  # with the item's right value here, a later answer is right
    "place": 4,  # the item's place, with all around it as in the key
    "tool": 4,  # output of the same tool
    "data": 3,  # worked out from the same columns
    "common-value": 3,  # right, but a value that other cells may have by chance
    "near": 2,  # within a per cent, also on changed data
    "method": 2,  # the same functions or operators
    "kind": 2,  # the same kind of chart
    "heading": 2,  # the same words over its column or beside its row
    "use": 2,  # a formula like one in the key uses it as the item
    "other-data": -3,
    "other-label": -20,  # the key has its label for something else
}
PRESENTED = frozenset(("label", "place", "heading"))  # signs that a cell is shown as an answer
_FIRM = 4  # the weight of a sign that is enough alone

Answer = TypeVar("Answer")


class Match(NamedTuple, Generic[Answer]):
    """An item, something that may be its answer, and why."""

    item: Item
    answer: Answer
    slot: Hashable  # the same for all matches with this answer
    signs: tuple[str, ...]
    closeness: float = 0.0  # from 0 to 1; it only breaks ties

    @property
    def weight(self) -> float:
        return sum(SIGNS[sign] for sign in self.signs) + self.closeness

    @property
    def is_right(self) -> bool:
        return "right" in self.signs or "common-value" in self.signs

    @property
    def is_firm(self) -> bool:
        """Whether it has a sign that is enough alone."""
        return any(SIGNS[sign] >= _FIRM for sign in self.signs)

    @property
    def is_real(self) -> bool:
        """Whether it is firm or has two signs that support each other, and is not outweighed."""
        return (self.is_firm or len(self.reasons) > 1) and self.weight > self.closeness

    @property
    def reasons(self) -> tuple[str, ...]:
        """The signs that speak for it, the weightiest first."""
        return tuple(sign for sign in SIGNS if sign in self.signs and SIGNS[sign] > 0)


def signs_of(**signs: object) -> tuple[str, ...]:
    """The names of the signs that hold."""
    return tuple(name.replace("_", "-") for name, holds in signs.items() if holds)


def assign(offers: Iterable[Match[Answer]]) -> list[Match[Answer]]:
    """The real matches of greatest total weight, with no item and no answer in two."""
    real = sorted((offer for offer in offers if offer.is_real), key=lambda offer: offer.weight)
    favourites = {offer.item: offer for offer in real}
    if len({offer.slot for offer in favourites.values()}) == len(favourites):
        return list(favourites.values())
    return _solve(real)


def _solve(offers: Sequence[Match[Answer]]) -> list[Match[Answer]]:
    """The assignment problem's solution. Each item also has a slot of its own for no answer."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    rows: dict[Item, int] = {}
    columns: dict[Hashable, int] = {}
    edges = {
        (rows.setdefault(o.item, len(rows)), columns.setdefault(o.slot, len(columns))): o
        for o in offers
    }
    # The solver takes 0 for no edge, and may not end on costs that are not whole.
    heaviest = offers[-1].weight + 1
    costs = {edge: round(1e6 * (heaviest - offer.weight)) for edge, offer in edges.items()}
    costs |= {(row, len(columns) + row): round(1e6 * heaviest) for row in rows.values()}
    matrix = csr_array((list(map(float, costs.values())), tuple(zip(*costs))))
    chosen = zip(*(side.tolist() for side in min_weight_full_bipartite_matching(matrix)))
    return [edges[edge] for edge in chosen if edge in edges]
