import io

import openpyxl
import pytest
from openpyxl.packaging.custom import StringProperty

from sheetfit.errors import SheetfitError
from sheetfit.xlsx.custom_properties import load_settings, save_settings
from sheetfit.xlsx.document import Document

SETTINGS = {"version": 1, "y": "'Ark 1'!Pris  <身高> _x0041_", "exclude": list(range(900))}


def with_property(name, value):
    workbook = openpyxl.Workbook()
    workbook.custom_doc_props.append(StringProperty(name, value))
    workbook.save(file := io.BytesIO())
    return Document.open(file.getvalue())


def test_a_workbook_starts_without_settings():
    assert load_settings(Document.new()) == {}


def test_settings_survive_another_program_and_fit_excels_limit():
    save_settings(document := Document.new(), SETTINGS)
    workbook = openpyxl.load_workbook(io.BytesIO(document.to_bytes()))
    assert max(len(piece.value) for piece in workbook.custom_doc_props) <= 255
    workbook.save(file := io.BytesIO())
    assert load_settings(Document.open(file.getvalue())) == SETTINGS


def test_new_settings_replace_the_old_and_spare_other_properties():
    document = with_property("Course", "STA100")
    save_settings(document, SETTINGS)
    save_settings(document, {"version": 2})
    properties = openpyxl.load_workbook(io.BytesIO(document.to_bytes())).custom_doc_props
    assert {p.name: p.value for p in properties} == {
        "Course": "STA100",
        "sheetfit.1": '{"version":2}',
    }


def test_settings_that_were_tampered_with_are_refused():
    with pytest.raises(SheetfitError, match="have been changed"):
        load_settings(with_property("sheetfit.1", '{"version"'))
