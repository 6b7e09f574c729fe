"""One description of each report, shown on a sheet, in the terminal, as a page or as JSON."""
