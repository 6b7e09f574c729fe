"""Real workbooks as both key and submission. The grading benchmark takes the large ones too."""

import re
import shutil

import pytest

from sheetfit import grade
from tests.grading.marking import Here
from tests.libreoffice import resave
from tests.places import SHARED, needs_shared

pytestmark = needs_shared
SMALL = [p for p in sorted(SHARED.glob("excel/coursework/*.xlsx")) if p.stat().st_size < 20_000]


@pytest.mark.parametrize("path", SMALL, ids=lambda path: path.stem)
def test_a_workbook_gets_full_marks_against_itself(path):
    grades = grade(path, path, executor=Here())
    [result] = grades.submissions
    assert (result.score, result.own_data, result.written) == (result.max_score, False, [])
    assert [mark.found for mark in result.items] == [
        re.sub(" (trendline|chart|solver)( \\d+)?$", "", m.key) for m in result.items
    ]


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_also_after_libreoffice_has_saved_it(tmp_path):
    paths = SMALL[::4]
    resave(paths, tmp_path)
    for path in paths:
        [result] = grade(path, tmp_path / path.name, executor=Here()).submissions
        assert result.score == result.max_score, path.name
