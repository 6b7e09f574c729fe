"""The analyst's pages: reports on a workbook, and the other jobs that are done on one."""

from sheetfit.app.analyst.forms import CHOICES
from sheetfit.app.analyst.views import pages
from sheetfit.app.analyst.workbooks import workbooks

__all__ = ["CHOICES", "pages", "workbooks"]
