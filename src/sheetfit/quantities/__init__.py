"""The quantities of a regression: their formulas, and the labels that people give them."""
