"""The scanner and the writer are ours, so openpyxl is asked what the files hold."""

import io
from contextlib import suppress
from xml.sax.saxutils import escape

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.formula.translate import Translator
from openpyxl.utils import get_column_letter

from sheetfit.errors import SheetfitError
from sheetfit.formula.address import cell_name
from sheetfit.xlsx.cells import scanning
from sheetfit.xlsx.document import Document
from tests.xlsx.packages import SHEET, cells_of, loaded, put, sheet_xml, with_parts, with_rows

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
NUMBERS = st.floats(allow_nan=False, allow_infinity=False)
TEXTS = st.text("ab <>&\"'/=%å東\n", min_size=1, max_size=6).map("t{}".format)
CONTENTS = st.one_of(
    NUMBERS.map(lambda number: f"><v>{number!r}</v></c>"),
    NUMBERS.map(lambda number: f' t="n"><v>{number:.16E}</v></c>'),
    TEXTS.map(lambda text: f' t="inlineStr"><is><t>{escape(text)}</t></is></c>'),
    TEXTS.map(lambda text: f' t="str"><f>B$2</f><v>{escape(text)}</v></c>'),
    st.sampled_from(["/>", ' s="1"/>', ' s="2" />', "></c>", ' t="s"><v>0</v></c>']),
    st.sampled_from([' t="b"><v>0</v></c>', '><f ca="1">1&gt;2</f><v /></c>', "><f>2>1</f></c>"]),
)
ROW_NUMBERS = st.sampled_from([1, 2, 3, 9, 10, 11, 100, 1001])
COLUMN_NUMBERS = st.sampled_from([1, 2, 3, 26, 27, 702, 703, 16384])
SHEETS = st.dictionaries(ROW_NUMBERS, st.dictionaries(COLUMN_NUMBERS, CONTENTS, max_size=4))
FORMULAS = ["E5+$A6*F$1", 'SUM($B$2:E7)&"E5"', "'A1'!E5>LOG10(E9)", "SUM(E:E,5:5)", "E5+$A6*F$10"]


@pytest.fixture(autouse=True, scope="module")
def small_chunks():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scanning, "CHUNK", 1500)
        yield


def rows_xml(rows, gap=""):
    def row_xml(row):
        cells = [f'<c r="{get_column_letter(c)}{row}"{x}' for c, x in sorted(rows[row].items())]
        return f'<row r="{row}">{gap}{gap.join(cells)}</row>' if cells else f'<row r="{row}"/>'

    return gap.join(map(row_xml, sorted(rows)))


def contents(data, values):
    cells = loaded(data, values)._cells
    return {place: cell.value for place, cell in cells.items() if cell.value is not None}


@quick
@given(SHEETS, st.sampled_from(["", "\n  ", " " * 900, "<!---->"]))
def test_values_are_those_that_openpyxl_reads(rows, gap):
    data = with_rows(rows_xml(rows, gap))
    document = Document.open(data)
    ours = {
        (area.top + offset, area.left): value
        for area, values in document.active_sheet.saved.columns()
        for offset, value in enumerate(document.workbook.texts.unbox_all(values))
        if value is not None
    }
    assert ours == contents(data, values=True)


@quick
@given(
    st.sampled_from([(1, 40), (40, 1), (12, 12), (3, 30)]),
    st.lists(st.sampled_from(FORMULAS), min_size=1, max_size=2),
    st.dictionaries(st.integers(0, 140), st.sampled_from(FORMULAS), max_size=4),
)
def test_each_cell_keeps_its_own_formula(shape, pattern, exceptions):
    workbook, expected = openpyxl.Workbook(), {}
    for index in range(shape[0] * shape[1]):
        place = 95 + index // shape[1], 20 + index % shape[1]
        text = exceptions.get(index, pattern[place[0] % len(pattern)])
        expected[place] = Translator(f"={text}", "C3").translate_formula(cell_name(*place))
        workbook.active.cell(*place, expected[place])
    workbook.save(file := io.BytesIO())
    sheet = Document.open(file.getvalue()).active_sheet
    assert {place: f"={sheet.formula_text(*place)}" for place in expected} == expected


@quick
@given(
    SHEETS,
    st.sampled_from(["", "\n", " " * 900]),
    st.dictionaries(
        st.tuples(ROW_NUMBERS | st.just(5), COLUMN_NUMBERS),
        st.one_of(NUMBERS, TEXTS, st.booleans(), st.none(), st.just("=1+1")),
    ),
)
def test_edits_change_their_cells_and_no_others(rows, gap, edits):
    data = with_rows(rows_xml(rows, gap))
    document = Document.open(data)
    for place, content in edits.items():
        put(document, cell_name(*place), content)
    saved = document.to_bytes()
    expected = {at: x for at, x in (contents(data, False) | edits).items() if x is not None}
    assert contents(saved, values=False) == expected
    styles = {name: cell.get("s") for name, cell in cells_of(saved).items()}
    assert styles.items() >= {name: cell.get("s") for name, cell in cells_of(data).items()}.items()


@settings(quick, max_examples=200)
@given(SHEETS, st.lists(st.tuples(st.floats(0, 1), st.integers(0, 9), st.binary(max_size=2))))
def test_a_mangled_sheet_is_read_or_refused(rows, wounds):
    xml = bytearray(sheet_xml(rows_xml(rows)).encode())
    for share, length, replacement in wounds[:2]:
        start = 85 + int(share * (len(xml) - 105))
        xml[start : start + length] = replacement
    with suppress(SheetfitError):
        assert Document.open(with_parts({SHEET: bytes(xml)})).to_bytes().startswith(b"PK")
