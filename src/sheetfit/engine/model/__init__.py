"""What a workbook holds: sheets, runs of formulas, names and settings."""
