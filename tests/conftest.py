import os

from hypothesis import settings

os.environ["SHEETFIT_DEBUG"] = "1"  # our own bugs raise; see DEBUG in errors.py
os.environ["SHEETFIT_LANGUAGE"] = "en"  # whatever the system's is

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
