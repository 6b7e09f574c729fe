"""Sets of addresses, and cells gathered into areas."""

import numpy as np

from sheetfit.formula.address import Address, AddressSet, Area, areas_of_cells, true_spans
from sheetfit.formula.parser import parse
from sheetfit.formula.tree import calls, numbers, references


def test_a_set_overlaps_only_on_the_same_sheet():
    excluded = AddressSet([Address("Data", Area.parse("B2:C3"))])
    assert excluded.overlaps(Address("Data", Area.parse("C3:D9")))
    assert not excluded.overlaps(Address("Data", Area.parse("D1:D9")))
    assert not excluded.overlaps(Address("Other", Area.parse("B2")))
    assert len(excluded | excluded) == 1


def test_adjacent_cells_are_joined():
    assert true_spans(np.array([True, True, False, True]), start=5) == [(5, 6), (8, 8)]
    areas = areas_of_cells(np.array([1, 2, 4, 5]), np.array([1, 1, 1, 2]))
    assert list(map(str, areas)) == ["A1:A2", "A4", "B5"]


def test_the_parts_of_a_tree_are_listed_from_left_to_right():
    tree = parse("ROUND(SUM(C3:A1)*2,1)+D4")
    assert [call.name for call in calls(tree)] == ["ROUND", "SUM"]
    assert [str(reference.area) for reference in references(tree)] == ["A1:C3", "D4"]
    assert numbers(tree) == [2, 1]
