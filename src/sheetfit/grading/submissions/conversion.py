"""Converting .ods and .xls submissions to .xlsx with LibreOffice, which keeps their formulas."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from sheetfit.files import file_format
from sheetfit.grading.submissions.collecting import Submission
from sheetfit.i18n.messages import Message

# Naming the filter keeps LibreOffice from opening a file as anything else.
_FILTERS = {"ods": "calc8", "xls": "MS Excel 97"}
_SECONDS = 60  # for one file, with time for LibreOffice to start and make its profile
_AT_ONCE = 100  # files on one command line
_USUAL_PLACES = (
    "/Applications/LibreOffice.app/Contents/MacOS/soffice",
    r"C:\Program Files\LibreOffice\program\soffice.com",
)
# No macro is run, and no link is followed.
_SETTINGS = """<?xml version="1.0" encoding="UTF-8"?>
<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Common/Security/Scripting">
<prop oor:name="DisableMacrosExecution"><value>true</value></prop>
<prop oor:name="BlockUntrustedRefererLinks"><value>true</value></prop>
</item>
<item oor:path="/org.openoffice.Office.Calc/Content/Update">
<prop oor:name="Link"><value>1</value></prop>
</item>
</oor:items>
"""


def with_conversions(files: Sequence[Submission]) -> list[Submission]:
    """The files, each .ods and .xls with its conversion, or with a fault that says why not."""
    results = list(files)
    kinds = [file_format(file.data) for file in files]
    for kind in _FILTERS:
        # Word's old format starts as Excel's does.
        places = [i for i, f in enumerate(files) if kinds[i] == kind and f.may_hold_answers]
        if not places:
            continue
        program = find_libreoffice()
        copies = _convert(program, [files[i].data for i in places], kind) if program else {}
        for number, place in enumerate(places):
            file = files[place]
            if number in copies:
                results[place] = file._replace(converted=copies[number])
            else:
                code = "classwork.not_converted" if program else "classwork.no_libreoffice"
                results[place] = file._replace(fault=Message(code, file=file.name, kind=kind))
    return results


def find_libreoffice() -> str | None:
    return next(filter(None, map(shutil.which, ("soffice", "libreoffice", *_USUAL_PLACES))), None)


def _convert(program: str, files: list[bytes], kind: str) -> dict[int, bytes]:
    """The .xlsx of each file that can be converted, by its position."""
    with tempfile.TemporaryDirectory(prefix="sheetfit-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        profile = folder / "profile"
        (profile / "user").mkdir(parents=True)
        (profile / "user/registrymodifications.xcu").write_text(_SETTINGS, "utf-8")
        command = [program, f"-env:UserInstallation={profile.as_uri()}", "--headless"]
        command += ["--norestore", f"--infilter={_FILTERS[kind]}", "--convert-to", "xlsx"]
        command += ["--outdir", name]
        sources = [folder / f"{number}.{kind}" for number in range(len(files))]
        for source, data in zip(sources, files):
            source.write_bytes(data)
        waiting = sources
        while waiting:
            waiting = waiting[_run(command, waiting[:_AT_ONCE]) :]
        targets = enumerate(source.with_suffix(".xlsx") for source in sources)
        return {number: target.read_bytes() for number, target in targets if target.exists()}


def _run(command: list[str], sources: list[Path]) -> int:
    """Convert files until one hangs or crashes LibreOffice. Gives how many are done with."""

    def reached() -> int:
        made = (n for n, source in enumerate(sources, 1) if source.with_suffix(".xlsx").exists())
        return max(made, default=0)

    quiet = subprocess.DEVNULL
    process = subprocess.Popen(
        [*command, *sources], stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
    )
    try:
        done, deadline = 0, time.monotonic() + _SECONDS
        while process.poll() is None and time.monotonic() < deadline:
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)
            if reached() > done:
                done, deadline = reached(), time.monotonic() + _SECONDS
    finally:
        if process.poll() is None:
            _end(process)
    if process.returncode == 0:
        return len(sources)
    # Only the first file of a run is known to be the one at fault.
    return max(reached(), 1)


def _end(process: "subprocess.Popen[bytes]") -> None:
    """End LibreOffice's launcher, and the program that it has started."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(process.pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
