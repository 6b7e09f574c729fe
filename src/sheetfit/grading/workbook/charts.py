"""Where a chart stands, and what it shows."""

from sheetfit.formula.address import Address, Area
from sheetfit.xlsx.charts import ChartInfo


def corner_of(chart: ChartInfo) -> Address:
    """The cell under a chart's top left corner, by which it is named."""
    return Address(chart.sheet, Area.cell(*(chart.anchor or (1, 1))[:2]))


def ranges_of(chart: ChartInfo) -> list[Address]:
    return [address for series in chart.series for address in (series.y, series.x) if address]
