"""Putting values, formulas and frames into cells and tables."""
