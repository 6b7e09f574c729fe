"""Who may reach the app, and what an upload may do. All requests go to the test's own server."""

import io
import re
import zipfile

import psutil
import pytest

from sheetfit import cli
from sheetfit.app.uploads import MOST_BYTES, MOST_FILES
from tests.app.running import RunningApp
from tests.places import WORKBOOKS

KEY = (WORKBOOKS / "grading/key.xlsx").read_bytes()


def test_it_listens_on_loopback_alone_and_prints_a_secret_address(app):
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[\w-]{32}/", app.address)
    sockets = psutil.Process(app.process.pid).net_connections()
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}


@pytest.mark.parametrize("path", ["/", "/static/app.css", "/classes/", "/%C3%A6/", "/{part}/"])
def test_nothing_is_served_without_the_secret(app, path):
    response = app.request("GET", path.format(part=app.root[1:-2]))
    assert response.status == 403
    assert app.root[1:-1].encode() not in response.body


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "school.example"},
        {"Host": "127.0.0.1:1"},
        {"Origin": "http://school.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
    ids=str,
)
def test_nothing_is_served_or_changed_for_another_host_or_origin(app, headers):
    before = sorted(app.folder.rglob("*"))
    assert app.request("GET", "", headers=headers).status == 403
    assert app.upload("classes/", {"key.xlsx": KEY}, **headers).status == 403
    assert app.post("quit", **headers).status == 403
    assert sorted(app.folder.rglob("*")) == before


def test_pages_keep_the_secret_and_run_only_our_script(app):
    headers = app.request("GET", "", headers={"Origin": f"http://127.0.0.1:{app.port}"}).headers
    assert headers["Referrer-Policy"] == "same-origin"
    assert headers["Content-Security-Policy"].startswith("default-src 'self';")


def test_no_name_in_an_upload_leaves_the_class_folder(app):
    assert app.upload("classes/", {"../../term.xlsx": KEY}).status == 303
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as members:
        members.writestr("../../../a.xlsx", KEY)
        members.writestr("..\\..\\b.xlsx", KEY)
    names = ["../../c.xlsx", f"{app.folder.parent}/d.xlsx", "../grades.json", "con.xlsx"]
    files = dict.fromkeys([*names, "e" * 300 + ".xlsx"], KEY) | {"all.zip": archive.getvalue()}
    assert app.upload("classes/term/files", files).status == 303
    app.wait_for_marks("term")
    written = [path for path in app.folder.parent.rglob("*") if path.is_file()]
    assert all(path.is_relative_to(app.folder / "term") for path in written)
    assert len(list((app.folder / "term/handed-in").rglob("*.xlsx"))) == 6
    for path in ["classes/../", "classes/term/downloads/copy?file=../key/term.xlsx"]:
        assert app.request("GET", path).status == 404


def test_an_upload_past_the_limits_is_refused_with_them(app):
    refusal = app.upload("workbooks/", {f"{n}.csv": b"1" for n in range(MOST_FILES + 1)})
    assert refusal.status == 413
    assert f"{MOST_BYTES // 10**6} MB and 5,000 files" in refusal.body.decode()
    announced = {"Content-Length": str(10 * MOST_BYTES)}
    assert app.request("POST", "workbooks/", headers=announced).status == 413


def test_a_port_that_is_taken_is_named(app, capsys, tmp_path):
    assert cli.run(["app", str(tmp_path), "--no-browser", "--port", str(app.port)]) == 2
    assert f"port {app.port} cannot be used" in capsys.readouterr().err


def test_quit_ends_the_program_and_each_start_has_its_own_secret(app, tmp_path):
    with RunningApp(tmp_path) as other:
        assert other.root != app.root
        assert b"has stopped" in other.post("quit").body
        assert other.process.wait(30) == 0
