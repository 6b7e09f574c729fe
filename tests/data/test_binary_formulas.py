"""The records of an .xlsb sheet, put together as [MS-XLSB] describes them."""

import pytest

from sheetfit.data.importing.binary_formulas import has_formulas
from tests.xlsx.packages import zipped

BEGIN_SHEET = b"\x81\x01\x00"
LONG_TEXT = b"\x06\xc8\x01" + b"\x09" * 200  # its bytes look like the start of a formula
FORMULA = b"\x09\x02\x00\x00"


@pytest.mark.parametrize(("rest", "expected"), [(b"", False), (FORMULA, True), (b"\x81", True)])
def test_only_a_formula_record_or_damage_counts(rest, expected):
    data = zipped({"xl/worksheets/sheet1.bin": BEGIN_SHEET + LONG_TEXT + rest})
    assert has_formulas(data, "xlsb") == expected
