"""Consoles, pipes and locales other than the developer's."""

import json
import os
import shutil
import subprocess

import pytest

from sheetfit.cli.group import COMMANDS
from tests.commands import COMMAND, in_process_of_its_own, posix, sheetfit

pytestmark = pytest.mark.usefixtures("folder")

C_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help(command):
    assert command in sheetfit("--help").out
    code, out, _ = sheetfit(command, "-h")
    assert (code, out.split()[:3]) == (0, ["Usage:", "sheetfit", command])


@pytest.mark.parametrize("encoding", ["cp1252", "cp437"])
def test_a_windows_console_that_lacks_a_letter(encoding):
    assert in_process_of_its_own("eval", '="å台"', encoding=encoding).out == "å\\u53f0\n"
    out = in_process_of_its_own("eval", '="å台😀"', "--json", encoding=encoding).out
    assert json.loads(out) == {"value": "å台😀"}


@posix
def test_arguments_and_file_names_in_the_c_locale():
    shutil.copy("cars.xlsx", "blå.xlsx")
    formula = '=SKJÆRINGSPUNKT(B2:B9;A2:A9)*(A1="Kjørelengde")'
    out = in_process_of_its_own("eval", formula, "blå.xlsx", env=C_LOCALE).out
    assert round(float(out), 4) == 311.2268
    out = in_process_of_its_own("check", "blå.xlsx", "--json", env=C_LOCALE).out
    assert json.loads(out)["workbooks"][0]["file"] == "blå.xlsx"


def test_an_argument_in_windows_1252():
    assert sheetfit("eval", '="bl\udce5"').out == "blå\n"


def test_a_closed_pipe_costs_neither_the_job_nor_its_exit_code(folder):
    reading, writing = os.pipe()
    os.close(reading)
    for arguments in (["functions"], ["recalc", "cars.csv", "-o", "out.xlsx"]):
        assert (
            subprocess.run([*COMMAND, *arguments], stdout=writing, stderr=writing).returncode == 0
        )
    os.close(writing)
    assert (folder / "out.xlsx").exists()


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="it needs /dev/full")
def test_printing_to_a_full_disk():
    with open("/dev/full", "w") as full:
        finished = subprocess.run([*COMMAND, "eval", "=1"], stdout=full, stderr=subprocess.PIPE)
    assert (finished.returncode, finished.stderr.count(b"\n")) == (2, 1)
    assert b"cannot print" in finished.stderr


@posix
def test_progress_is_shown_on_a_terminal():
    screen, terminal = os.openpty()
    command = [*COMMAND, "recalc", "cars.xlsx", "gone.xlsx", "-o", "out"]
    subprocess.run(command, stderr=terminal, env=os.environ | {"TERM": "xterm"})
    os.close(terminal)
    with open(screen, "rb", buffering=0) as shown:
        start = shown.read(4096)
    assert b"Calculating" in start
    assert b"\r\x1b[2Kgone.xlsx: " in start  # a message clears the bar from its line
