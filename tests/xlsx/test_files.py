import errno
import io
import os
import signal
import subprocess
import sys
import zipfile

import pytest

from sheetfit import limits
from sheetfit.errors import SheetfitError
from sheetfit.files import write_atomically
from sheetfit.xlsx.container import package
from sheetfit.xlsx.document import Document
from tests.xlsx.packages import SHEET, STRINGS, parts, sheet_xml, with_parts, with_rows, zipped

GOOD = with_rows('<row r="1"><c r="A1"><v>12345</v></c></row>')
COMPOUND = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)
ENTITY = '<!DOCTYPE a [<!ENTITY a "aaaa">]>'
posix = pytest.mark.skipif(os.name != "posix", reason="it needs POSIX")


def without(part):
    return zipped({name: xml for name, xml in parts(GOOD).items() if name != part})


UNUSABLE = {
    "empty": b"",
    "truncated": GOOD[:-200],
    "encrypted": COMPOUND + "EncryptedPackage".encode("utf-16-le"),
    "old Excel format": COMPOUND,
    "OpenDocument": zipped({"mimetype": "", "content.xml": ""}),
    "binary workbook": zipped({"xl/workbook.bin": ""}),
    "Numbers": zipped({"Index/Document.iwa": ""}),
    "zip archive": zipped({"one.xlsx": GOOD}),
    "CSV": b"x;y\n1;2\n",
    "PDF": b"%PDF-1.7\n",
    "web page": b"<!DOCTYPE html><html>",
    "checksum": zipped(parts(GOOD), zipfile.ZIP_STORED).replace(b"12345", b"12346"),
    "sheet Data is missing": without(SHEET),
    "list of sheets is missing": without("xl/workbook.xml"),
    "DOCTYPE": with_parts({SHEET: ENTITY + sheet_xml("")}),
    "has a DOCTYPE": with_parts({"xl/workbook.xml": (ENTITY + "<a>&a;</a>").encode("utf-16")}),
    "texts cannot be read": with_parts({STRINGS: ENTITY + "<sst/>"}),
}


@pytest.mark.parametrize("cause", UNUSABLE)
def test_each_unusable_file_gets_its_own_line(cause):
    with pytest.raises(SheetfitError, match=rf"\Abook\.xlsx .*{cause}.*; .*\Z"):
        Document.open(UNUSABLE[cause], name="book.xlsx")


def test_any_damaged_byte_is_harmless_or_refused():
    for place in range(0, len(GOOD), 13):
        try:
            document = Document.open(GOOD[:place] + b"\xff" + GOOD[place + 1 :])
        except SheetfitError:
            continue
        assert document.workbook.value(document.active_sheet, 1, 1) == 12345


def test_the_limit_on_unpacked_size(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 5000)
    with pytest.raises(SheetfitError, match="which is the limit"):
        Document.open(GOOD)


def test_a_zip_bomb_is_refused_unopened(monkeypatch):
    monkeypatch.setattr(package, "_LARGE", 100_000)
    with pytest.raises(SheetfitError, match="unpacks to far more"):
        Document.open(with_rows(" " * 1_000_000))


def test_sources(tmp_path):
    (path := tmp_path / "a.xlsx").write_bytes(GOOD)
    assert Document.open(path).name == Document.open(str(path)).name == "a.xlsx"
    assert Document.open(io.BytesIO(GOOD)).active_sheet.name == "Data"
    with pytest.raises(SheetfitError, match="no such file"):
        Document.open(tmp_path / "b.xlsx")


def test_the_extension_must_suit_the_content(tmp_path):
    document = Document.open(GOOD)
    with pytest.raises(SheetfitError, match=r"not a \.csv file"):
        document.save(tmp_path / "a.csv")
    part = ("xl/vbaProject.bin", b"macros", "application/vnd.ms-office.vbaProject")
    document.package.add("xl/workbook.xml", "vbaProject", *part)
    with pytest.raises(SheetfitError, match=r"macros; name it a\.xlsm"):
        document.save(tmp_path / "a.xlsx")
    document.save(path := tmp_path / "a.xlsm")
    assert list(tmp_path.iterdir()) == [path]
    saved = parts(Document.open(path).to_bytes())
    assert saved["xl/vbaProject.bin"] == b"macros"
    assert b"macroEnabled" in saved["[Content_Types].xml"]


@pytest.fixture
def old(tmp_path):
    (path := tmp_path / "old.xlsx").write_bytes(b"old")
    return path


@pytest.mark.parametrize(
    ("step", "failure", "raised", "cause"),
    [
        ("fsync", OSError(errno.ENOSPC, ""), SheetfitError, "disk is full"),
        ("replace", PermissionError(errno.EACCES, ""), SheetfitError, "open in another program"),
        ("chmod", OSError(errno.EROFS, ""), SheetfitError, "read-only"),
        ("fsync", KeyboardInterrupt(), KeyboardInterrupt, None),
    ],
)
def test_a_failed_save_leaves_only_the_old_file(old, monkeypatch, step, failure, raised, cause):
    def fail(*_):
        raise failure

    monkeypatch.setattr(os, step, fail)
    with pytest.raises(raised, match=cause):
        write_atomically(old, b"new")
    assert [path.read_bytes() for path in old.parent.iterdir()] == [b"old"]


@posix
def test_a_process_killed_in_mid_write_leaves_the_old_file(old):
    script = (
        "import resource, signal, sys; from sheetfit.files import write_atomically\n"
        "signal.signal(signal.SIGXFSZ, signal.SIG_DFL)\n"
        "resource.setrlimit(resource.RLIMIT_CORE, (0, 0))\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))\n"
        "write_atomically(sys.argv[1], bytes(100_000))"
    )
    finished = subprocess.run([sys.executable, "-c", script, old], check=False)
    assert finished.returncode == -signal.SIGXFSZ
    assert old.read_bytes() == b"old"


def test_a_missing_folder(tmp_path):
    with pytest.raises(SheetfitError, match="folder does not exist"):
        write_atomically(tmp_path / "missing" / "a.xlsx", b"new")


@posix
def test_links_are_followed_and_permissions_kept(old):
    old.chmod(0o640)
    (link := old.with_name("link.xlsx")).symlink_to(old)
    write_atomically(link, b"new")
    assert (link.is_symlink(), old.read_bytes()) == (True, b"new")
    assert old.stat().st_mode & 0o777 == 0o640
