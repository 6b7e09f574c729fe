"""Calculation settings that come from the file: its region, and precision as displayed."""
