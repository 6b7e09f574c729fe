"""The language of what the commands say."""

import json
import re

import pytest

import sheetfit as package
from sheetfit.cli.group import COMMANDS
from tests.commands import refusal, sheetfit
from tests.places import WORKBOOKS

CARS = WORKBOOKS / "bruktbiler.xlsx"
ENGLISH, NORWEGIAN, CHINESE = "give either -o", "oppgi enten -o", "請指定 -o"


@pytest.fixture(autouse=True)
def system(monkeypatch):
    for name in ("SHEETFIT_LANGUAGE", "LC_ALL", "LC_MESSAGES"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("LANG", "nb_NO.UTF-8")


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_takes_a_language(command):
    assert "--language" in sheetfit(command, "--help").out
    assert "en, nb, zh-TW" in refusal(sheetfit(command, "--language", "tlh"))


def test_the_option_comes_before_the_variable_and_that_before_the_system(monkeypatch):
    assert NORWEGIAN in refusal(sheetfit("recalc", CARS))
    monkeypatch.setenv("SHEETFIT_LANGUAGE", "zh-TW")
    assert ENGLISH in refusal(sheetfit("recalc", CARS, "--language", "en"))
    assert CHINESE in refusal(sheetfit("recalc", CARS))


@pytest.mark.parametrize("code", ["de_DE.UTF-8", "C", "zh_CN.UTF-8"])
def test_a_system_language_that_we_lack_gives_english(code, monkeypatch):
    monkeypatch.setenv("LC_ALL", code)
    assert ENGLISH in refusal(sheetfit("recalc", CARS))


def test_reports_and_json_follow_only_the_option():
    assert "Intercept" in sheetfit("regress", CARS).out
    assert "Skjæringspunkt" in sheetfit("regress", CARS, "--language", "nb-NO").out
    for option, words in (([], "not calculated"), (["--language", "nb"], "ikke")):
        document = json.loads(sheetfit("eval", '=WEBSERVICE("x")', "--json", *option).out)
        assert words in document["not_calculated"]


def test_a_repeated_option_is_refused_in_the_language():
    assert "2 次" in refusal(sheetfit("eval", "1", "--seed=1", "--seed=2", "--language=zh-TW"))


def test_a_batch_gives_each_files_cause_in_the_language(tmp_path):
    (tmp_path / "empty.xlsx").touch()
    outcome = sheetfit("check", CARS, tmp_path / "empty.xlsx", "--language", "zh-TW")
    assert all(re.search("[\u4e00-\u9fff]", line) for line in outcome.out.splitlines() if line)


def test_each_interface_names_options_in_its_own_way():
    assert "--x" in refusal(sheetfit("regress", CARS, "--y", "Pris"))
    with pytest.raises(package.SheetfitError, match="`x=`") as caught:
        package.open(CARS).regress(y="Pris")
    assert "--" not in str(caught.value)
