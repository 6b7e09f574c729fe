"""Saving over the file that a workbook came from."""

import io
import os

import pytest

import sheetfit
from tests.xlsx.packages import loaded, parts, written, zipped

SIGNATURE = "http://schemas.openxmlformats.org/package/2006/relationships/digital-signature"


@pytest.fixture
def path(tmp_path):
    texts = [os.urandom(20).hex() for _ in range(200)]
    (path := tmp_path / "a.xlsx").write_bytes(written(lambda _, s: s.write_column("A1", texts)))
    return path


@pytest.fixture
def signed(path):
    found = parts(path.read_bytes())
    link = '<Relationship Id="s" Type="{}" Target="{}"/></Relationships>'
    origin = link.format(f"{SIGNATURE}/origin", "_xmlsignatures/origin.sigs").encode()
    found["_rels/.rels"] = found["_rels/.rels"].replace(b"</Relationships>", origin)
    found["_xmlsignatures/origin.sigs"], found["_xmlsignatures/sig1.xml"] = "", "<Signature/>"
    found["_xmlsignatures/_rels/origin.sigs.rels"] = (
        '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
        + link.format(f"{SIGNATURE}/signature", "sig1.xml")
    )
    path.write_bytes(zipped(found))
    return path


def test_anothers_save_is_not_lost(path, monkeypatch):
    mine, theirs = sheetfit.open(path), sheetfit.open(path)
    mine["B1"], theirs["B1"] = "mine", "theirs"
    theirs.save(path)
    monkeypatch.chdir(path.parent)
    with pytest.raises(sheetfit.SheetfitError, match="saved by someone else"):
        mine.save("a.xlsx")
    with open(path, "r+b") as file, pytest.raises(sheetfit.SheetfitError, match="someone else"):
        mine.save(file)
    mine.save("b.xlsx")
    assert loaded(path.read_bytes())["B1"].value == "theirs"
    mine.save(path, overwrite=True)
    assert loaded(path.read_bytes())["B1"].value == "mine"


def test_our_own_saves_and_a_new_time_stamp_are_no_conflict(path):
    book = sheetfit.open(path)
    for value in (1, 2):
        book["B1"] = value
        book.save(path)
        os.utime(path, (0, 0))
    with open(path, "wb") as file:
        book.save(file)
    book.save(path)
    assert loaded(path.read_bytes())["B1"].value == 2


@pytest.mark.parametrize("mode", ["r+b", "a+b", "memory"])
def test_saving_to_the_handle_that_was_read_replaces_its_content(path, mode):
    with io.BytesIO(path.read_bytes()) if mode == "memory" else open(path, mode) as file:
        book = sheetfit.open(file)
        book.save(file)
        book["A1:A200"] = None  # the file gets shorter
        book.save(file)
        file.seek(0)
        assert file.read() == book.to_bytes()


def test_a_handle_for_reading_is_refused(path):
    with open(path, "rb") as file, pytest.raises(sheetfit.SheetfitError, match="not open for writ"):
        sheetfit.open(file).save(file)


def test_a_signed_workbook_is_changed_in_place_only_when_asked(signed):
    before, book = signed.read_bytes(), sheetfit.open(signed)
    book["B1"] = 1
    with pytest.raises(sheetfit.SheetfitError, match="digitally signed"):
        book.save(signed)
    assert (signed.read_bytes(), book.notes) == (before, [])
    book.save(signed, overwrite=True)
    book.save(signed)
    assert not [name for name in parts(signed.read_bytes()) if "signatures" in name]
    assert "signature is removed" in book.notes[0]


def test_a_signed_workbook_that_is_not_changed_keeps_its_signature(signed):
    before, book = parts(signed.read_bytes()), sheetfit.open(signed)
    book.recalc()
    book.save(signed)
    assert (parts(signed.read_bytes()), book.notes) == (before, [])
