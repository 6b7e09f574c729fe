"""Probability distributions, under their present names and those from before Excel 2010."""
