"""Sheet views: how a sheet's window is laid out."""

from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula.address import cell_name
from sheetfit.xlsx.container.markup import add
from sheetfit.xlsx.container.schema_order import child
from sheetfit.xlsx.loaded_file import LoadedFile


def freeze_panes(document: LoadedFile, sheet: Sheet, rows: int, columns: int) -> None:
    """Keep the first rows and columns, at least one of each, in view while the rest scrolls."""
    views = child(document.frame(sheet), "sheetViews")
    view = views[0] if len(views) else add(views, "sheetView", workbookViewId=0)
    pane = add(view, "pane", xSplit=columns, ySplit=rows, activePane="bottomRight", state="frozen")
    pane.set("topLeftCell", cell_name(rows + 1, columns + 1))
    view[:] = [pane]  # the old pane and its selections go
