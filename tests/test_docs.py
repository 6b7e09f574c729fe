"""The examples in the README and the guides run, and the docs' links and lists are current."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

from sheetfit import cli
from sheetfit.functions import catalogue
from tests.places import ROOT, WORKBOOKS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page, language):
    text = (ROOT / page).read_text("utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


@pytest.fixture(autouse=True)
def in_a_copy_of_the_examples(tmp_path, monkeypatch):
    shutil.copytree(WORKBOOKS, tmp_path / "workbooks")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", ["README.md", "docs/filling.md"])
def test_commands(page):
    lines = "".join(examples(page, "sh")).replace("\\\n", "").splitlines()
    assert lines
    for line in lines:
        program, *arguments = shlex.split(line)
        assert (program, cli.run(arguments)) == ("sheetfit", 0), line


def test_the_main_job(capsys):
    install_and_run = examples("README.md", "bash")[0]
    assert cli.run(shlex.split(install_and_run.partition("bin/sheetfit")[2])) == 0
    assert "311.2268" in capsys.readouterr().out


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_python(page, tmp_path):
    exec("\n".join(examples(page, "python")), {})
    assert (tmp_path / "ferdig.xlsx").exists()


def test_a_program_for_the_first_release_runs_unchanged():
    assert runpy.run_path(str(ROOT / "tests/programs/release_0_1.py"))["grades"].max_score > 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([\w./-]+)[#)]", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_list_of_functions_is_current():
    script = runpy.run_path(str(ROOT / "docs" / "list_functions.py"))
    assert script["PAGE"].read_text("utf-8") == script["page"]()
    assert Path(catalogue.INDEX).read_text("utf-8") == catalogue.index()
