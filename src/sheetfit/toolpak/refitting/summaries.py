"""New figures for the output of Correlation, Covariance and Descriptive Statistics."""

import numpy as np

from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Area, areas_of
from sheetfit.formula.parser import parse
from sheetfit.toolpak.inputs.columns import Columns, read_columns
from sheetfit.toolpak.output.summaries import PairwiseMatrix, Summary
from sheetfit.values import DIV0, is_blank, is_number

_DESCRIPTIVE = (
    *("AVERAGE({0})", "STDEV({0})/SQRT(COUNT({0}))", "MEDIAN({0})", "MODE({0})", "STDEV({0})"),
    *("VAR({0})", "KURT({0})", "SKEW({0})", "MAX({0})-MIN({0})", "MIN({0})", "MAX({0})"),
    *("SUM({0})", "COUNT({0})"),
)


@np.errstate(all="ignore")
def recalculate_summary(workbook: Workbook, summary: Summary, inputs: Columns) -> bool:
    """Write the figures that the inputs now give. False if this output cannot be made again."""
    name, area = summary.address
    sheet = workbook.sheet(name)
    if isinstance(summary, PairwiseMatrix):
        values = read_columns(workbook, inputs)
        if not is_number(values).all():
            return False
        if summary.tool == "correlation":
            figures = np.atleast_2d(np.corrcoef(values, rowvar=False))
            np.fill_diagonal(figures, 1)
        else:
            figures = np.cov(values, rowvar=False, ddof=0)
        figures[~np.isfinite(figures)] = DIV0
        for part in areas_of(is_number(summary.triangle), area):
            first, column, last, _ = part.moved(-area.top, -area.left)
            workbook.write(sheet, part, figures[first : last + 1, column, None])
        return True
    # Rows after Count, such as the confidence level, have settings that the output does not keep.
    has_more = not is_blank(sheet.read(Area.cell(area.bottom + 1, area.left))).all()
    if summary.tool != "descriptive statistics" or len(inputs) > 1 or has_more:
        return False
    formulas = [parse(text.format(inputs[0].absolute())) for text in _DESCRIPTIVE]
    workbook.write(sheet, area, np.vstack([workbook.evaluate(tree, sheet) for tree in formulas]))
    return True
