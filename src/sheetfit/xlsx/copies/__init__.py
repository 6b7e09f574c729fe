"""The parts that keep copies of cells, which saving keeps true: charts, pivots and hyperlinks."""
