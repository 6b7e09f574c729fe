import os
import shutil

import pytest
from hypothesis import settings

os.environ["SHEETFIT_DEBUG"] = "1"  # our own bugs raise; see DEBUG in errors.py
os.environ["SHEETFIT_LANGUAGE"] = "en"  # whatever the system's is

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)
