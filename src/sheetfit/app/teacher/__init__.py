"""The teacher's pages: a class from its key to its downloads."""

from sheetfit.app.teacher import (  # noqa: F401  (each adds its pages to the blueprint)
    download_pages,
    handout_pages,
    key_pages,
    overview_pages,
    review_pages,
    written_pages,
)
from sheetfit.app.teacher.blueprint import classes, new_class, one_class

BLUEPRINTS = (new_class, one_class)

__all__ = ["BLUEPRINTS", "classes"]
