"""The catalogues, and how messages are worded from them."""

import pickle
import re
from string import Formatter

import pytest

from sheetfit.errors import SheetfitError
from sheetfit.i18n.catalogue import templates, translated_languages
from sheetfit.i18n.languages import ENGLISH, find_language
from tests.places import ROOT

SOURCE = ROOT / "src/sheetfit"
TOPICS = sorted(path.stem for path in SOURCE.glob("i18n/words/en/*.toml"))
MAKES_A_MESSAGE = r"(?:Error|Message|Data|Cells|Calculated|Unsupported)\(\s*"


def fields(template):
    parts = Formatter().parse(template)
    return {
        (name, spec if name in ("option", "command") else "") for _, name, spec, _ in parts if name
    }


@pytest.mark.parametrize("topic", TOPICS)
@pytest.mark.parametrize("language", translated_languages(), ids=lambda language: language.code)
def test_every_language_has_the_same_templates_with_the_same_fields(language, topic):
    english, translated = templates(ENGLISH, topic), templates(language, topic)
    assert translated.keys() == english.keys()
    assert [name for name in english if fields(translated[name]) != fields(english[name])] == []


def test_every_code_in_the_source_has_a_template():
    code = re.compile(rf'{MAKES_A_MESSAGE}"(\w+)\.(\w+)"')
    used = {
        found for path in SOURCE.rglob("*.py") for found in code.findall(path.read_text("utf-8"))
    }
    assert [(topic, name) for topic, name in used if name not in templates(ENGLISH, topic)] == []


def test_no_refusal_in_the_source_is_raw_english():
    raw = re.compile(r'\b(?:SheetfitError|Message|NotCalculated|Unsupported)\(\s*f?"[\w\']* ')
    assert [path for path in SOURCE.rglob("*.py") if raw.search(path.read_text("utf-8"))] == []


@pytest.mark.parametrize("code", ["nb", "no", "nb-NO", "NB_no", "nn"])
def test_a_language_is_found_by_any_of_its_codes(code):
    assert find_language(code).name == "Norwegian"


def test_a_refusal_keeps_its_code_and_fields_through_pickling():
    copy = pickle.loads(pickle.dumps(SheetfitError("topic.name", rows=3)))
    assert (copy.code, copy.fields) == ("topic.name", {"rows": 3})


@pytest.mark.parametrize("topic", sorted(set(TOPICS) - {"command", "grading"}))
def test_only_the_commands_own_templates_spell_out_flags(topic):
    """The grading topic is text for pages and files, which have no interface."""
    flag = re.compile(r"(?<![\w-])(--[a-z]{2}|-o\b)")
    assert [name for name, text in templates(ENGLISH, topic).items() if flag.search(text)] == []
