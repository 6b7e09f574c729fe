"""The package as it is installed away from the checkout, with this environment's libraries."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.app.running import RunningApp
from tests.places import ROOT, WORKBOOKS

in_git = pytest.mark.skipif(
    not ((ROOT / ".git").exists() and shutil.which("git")), reason="this is no git checkout"
)


def output_of(*command):
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    finished = subprocess.run(command, capture_output=True, encoding="utf-8", env=env)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


def installed(source, folder):
    """The folders of a new environment that has a wheel built from the source."""
    pip = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
    offline = ["--no-deps", "--no-index", "--no-cache-dir"]
    output_of(*pip, "wheel", *offline, "--no-build-isolation", "-w", folder / "wheel", source)
    venv.create(folder / "env", symlinks=os.name == "posix")
    bases = dict.fromkeys(["base", "platbase"], str(folder / "env"))
    paths = {name: Path(path) for name, path in sysconfig.get_paths("venv", bases).items()}
    output_of(*pip, "--python", folder / "env", "install", *offline, *folder.glob("wheel/*.whl"))
    libraries = [folder for folder in sys.path if folder.endswith("-packages")]
    (paths["purelib"] / "borrowed.pth").write_text("\n".join(libraries))
    return paths["scripts"], paths["purelib"] / "sheetfit"


@pytest.mark.parametrize(
    "source", [str(ROOT), pytest.param(f"git+{ROOT.as_uri()}", marks=in_git)], ids=["wheel", "git"]
)
def test_the_main_jobs_run(source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scripts, package = installed(source, tmp_path)
    where = output_of(scripts / "python", "-c", "import sheetfit; print(sheetfit.__path__[0])")
    assert package.samefile(where.strip())
    assert (package / "py.typed").exists()

    sheetfit, cars = scripts / "sheetfit", WORKBOOKS / "bruktbiler.xlsx"
    slope = output_of(sheetfit, "eval", "=STIGNINGSTALL(B2:B9;A2:A9)", cars)
    assert round(float(slope), 4) == -14.3608

    output_of(sheetfit, "regress", cars, "--language", "nb", "-o", "out.xlsx", "--html", "out.html")
    assert "Skjæringspunkt" in Path("out.html").read_text("utf-8")

    output_of(sheetfit, "grade", cars, shutil.copy(cars, "student-01.xlsx"), "-o", "marks")
    (marks,) = json.loads(Path("marks/grades.json").read_bytes())["submissions"]
    assert marks["score"] == marks["max_score"] > 0

    assert shutil.which("sheetfit-app", path=scripts)
    with RunningApp(tmp_path / "classes", [sheetfit]) as app:
        assert app.text("static/app.js") and app.post("classes/example").status == 303
        app.wait_for_marks("Example%20class")
        assert "Student 10" in app.text("classes/Example%20class/")


def test_a_typed_program_runs_and_passes_strict_mypy(tmp_path, monkeypatch):
    pytest.importorskip("mypy")
    monkeypatch.chdir(tmp_path)
    scripts, _ = installed(str(ROOT), tmp_path)
    python, program = scripts / "python", shutil.copy(ROOT / "tests/programs/typed.py", tmp_path)
    assert "api.constant_x" in output_of(
        python, "-X", "utf8", program, WORKBOOKS / "bruktbiler.xlsx"
    )
    output_of(sys.executable, "-m", "mypy", "--strict", "--python-executable", python, program)
