"""Charts and text boxes: reading a workbook's own, and adding and removing ours."""

from sheetfit.xlsx.charts.description import Chart, ChartInfo, Series, Trendline
from sheetfit.xlsx.charts.placing import add_chart, move_chart, remove_chart
from sheetfit.xlsx.charts.reading import charts_in, text_boxes_in

__all__ = [
    "Chart",
    "ChartInfo",
    "Series",
    "Trendline",
    "add_chart",
    "charts_in",
    "move_chart",
    "remove_chart",
    "text_boxes_in",
]
