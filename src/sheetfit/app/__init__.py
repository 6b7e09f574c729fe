"""The web app: the teacher's and the analyst's work in a browser, on the user's own computer."""

from sheetfit.app.server import serve

__all__ = ["serve"]
